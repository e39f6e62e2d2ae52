//! Makes one result again in a replay's scratch space. It needs no index, so any thread can.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use fgdb_store::files::{Contents, folder, retrying, seal, structure_of};
use fgdb_store::places::{STAGING, copy_system_file, copy_system_header};
use fgdb_store::records::{Block, FileRecord, Params, Run};
use fgdb_store::{Result, WithPath};

use crate::blocks::call::{Call, Traces};
use crate::blocks::function::Function;
use crate::script::environments::Environments;
use crate::worker::protocol::{ModuleFolders, Threads};
use crate::worker::supervise::Supervisor;

pub(super) struct Recomputation<'a> {
    /// The stand-in for the store. The function and each input have a folder of their code here.
    pub(super) scratch: &'a Path,
    pub(super) function: Arc<Function>,
    pub(super) block: &'a Block,
    pub(super) recorded_files: Vec<FileRecord>,
    pub(super) run: &'a Run,
    pub(super) params: &'a Params,
    pub(super) environments: &'a Environments,
}

impl Recomputation<'_> {
    /// The names at the top of the block, as it was recorded.
    fn top_names(&self) -> BTreeSet<String> {
        let structure = structure_of(self.block);
        let files = self.recorded_files.iter().map(|record| &record.file);
        let top = |path: &String| path.split('/').next().unwrap_or_default().to_owned();
        files.chain(&structure.empty_folders).map(top).collect()
    }

    /// Returns what the new folder holds, which is then in the scratch space under its code. The
    /// arguments are the same as in the run, since a block may write them into its result.
    pub(super) fn execute(&self, supervisor: Supervisor) -> Result<Contents> {
        let Self {
            block,
            run,
            scratch: root,
            ..
        } = self;
        let output = root.join(STAGING).join(&block.code);
        let permissions = folder::create(&output).with_path("create", &output)?;
        copy_system_header(&block.path, &output)?;
        let recorded = run.environment.as_ref();
        let modules = ModuleFolders {
            stored: run.modules.as_ref().map(|code| self.scratch.join(code)),
            prefers_stored: true,
            ..self.function.modules.clone()
        };
        let threads = recorded.and_then(|recorded| recorded.threads.clone());
        let names = recorded.map(|recorded| recorded.input_names.clone());
        let call = Call {
            root,
            program: &self.function.program,
            function: &self.function.block.code,
            inputs: &run.inputs,
            names: &names.unwrap_or_default(),
            gathered: &run.gathered,
            name: &block.name,
            params: self.params,
            output: &output,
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
        copy_system_file(&block.path, &output)?;
        let contents = seal(
            &output,
            &permissions,
            &self.recorded_files,
            &supervisor.observer,
        )?;
        let destination = self.scratch.join(&block.code);
        retrying::rename(&output, &destination).with_path("rename", &output)?;
        Ok(contents)
    }
}
