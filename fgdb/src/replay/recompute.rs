//! Makes one result again in a replay's scratch space. It needs no index, so any thread can.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fgdb_store::disk::folder;
use fgdb_store::disk::patient;
use fgdb_store::disk::seal::{Contents, seal};
use fgdb_store::disk::structure::structure_of;
use fgdb_store::folders::system_file;
use fgdb_store::model::block::{Block, FileRecord};

pub(crate) use fgdb_store::model::error::{Result, WithPath};
use fgdb_store::model::run::{Params, Run};
use fgdb_store::staging::stage::STAGING;

use crate::blocks::call::{Call, Traces};
use crate::blocks::current::CurrentFolder;
use crate::blocks::function::Function;
use crate::script::environments::Environments;
use crate::worker::protocol::{ModuleFolders, Threads};
use crate::worker::supervise::Supervisor;

pub(super) struct Recomputation<'a> {
    /// The stand-in for the store. The function and each input have a folder of their code here.
    pub(super) scratch: &'a Path,
    /// A script that had the store as its current folder gets this folder as a store of its own,
    /// with links to what it reads.
    pub(super) private_root: Option<PathBuf>,
    pub(super) function: Arc<Function>,
    pub(super) block: &'a Block,
    pub(super) recorded_files: Vec<FileRecord>,
    pub(super) run: &'a Run,
    pub(super) params: &'a Params,
    pub(super) environments: &'a Environments,
}

impl Recomputation<'_> {
    /// Returns what the new folder holds, which is then in the scratch space under its code.
    pub(super) fn execute(self, supervisor: Supervisor) -> Result<Contents> {
        let Some(root) = &self.private_root else {
            return self.make_in(self.scratch, supervisor);
        };
        let made = self
            .furnish(root, supervisor)
            .and_then(|()| self.make_in(root, supervisor));
        let _ = patient::remove_folder(root);
        made
    }

    fn furnish(&self, root: &Path, supervisor: Supervisor) -> Result {
        for code in self
            .run
            .request
            .inputs
            .iter()
            .chain([&self.function.block.code])
        {
            let destination = root.join(code);
            if !destination.exists() {
                folder::link(&self.scratch.join(code), &destination, &supervisor.observer)?;
            }
        }
        Ok(())
    }

    /// The names at the top of the block, as it was recorded.
    fn top_names(&self) -> BTreeSet<String> {
        let structure = structure_of(self.block);
        let files = self.recorded_files.iter().map(|record| &record.file);
        let top = |path: &String| path.split('/').next().unwrap_or_default().to_owned();
        files.chain(&structure.empty_folders).map(top).collect()
    }

    /// The arguments are the same as in the run, since a block may write them into its result.
    fn make_in(&self, root: &Path, supervisor: Supervisor) -> Result<Contents> {
        let Self { block, run, .. } = self;
        let output = root.join(STAGING).join(&block.code);
        let permissions = folder::create(&output).with_path("create", &output)?;
        system_file::copy_header(&block.path, &output)?;
        let recorded = run.execution.environment.as_ref();
        let modules = ModuleFolders {
            stored: run
                .execution
                .modules
                .as_ref()
                .map(|code| self.scratch.join(code)),
            prefers_stored: true,
            ..self.function.modules.clone()
        };
        let threads = recorded.and_then(|recorded| recorded.threads.clone());
        let call = Call {
            root,
            program: &self.function.program,
            function: &self.function.block.code,
            inputs: &run.request.inputs,
            gathered: &run.request.gathered,
            params: self.params,
            output: &output,
            current: match self.private_root {
                Some(_) => CurrentFolder::Root,
                None => CurrentFolder::Own,
            },
            recorded: Some(&self.top_names()),
            environments: self.environments,
            // A cold start shows a module that is not safe to fork.
            servers: None,
            epoch: recorded.and_then(|recorded| recorded.source_date_epoch.as_deref()),
            modules: &modules,
            threads: threads.map_or(Threads::Inherited, Threads::Recorded),
        };
        let mut traces = Traces::default();
        call.make(supervisor, &mut traces)?;

        let _ = fs::set_permissions(&output, permissions.clone());
        system_file::copy_whole(&block.path, &output)?;
        let contents = seal(
            &output,
            &permissions,
            &self.recorded_files,
            &supervisor.observer,
        )?;
        let destination = self.scratch.join(&block.code);
        patient::rename(&output, &destination).with_path("rename", &output)?;
        Ok(contents)
    }
}
