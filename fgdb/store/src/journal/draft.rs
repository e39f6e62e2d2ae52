//! The entry that a transaction writes. Giving it its name is the commit.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::disk::sync::sync_all;
use crate::disk::{file_system, retrying};
use crate::folders::git::write_git_files;
use crate::journal;
use crate::journal::entry::{EntryHeader, EntryName, LineHasher};
use crate::journal::printed;
use crate::journal::printed::Printed;
use crate::layout::{FORMAT, JOURNAL};
use crate::model::error::{Result, WithPath};
use crate::staging::stage::Stage;

const DRAFT_FILE: &str = "entry";

pub(crate) struct DraftEntry {
    // Windows removes no folder that has an open file, so this is closed first.
    file: BufWriter<File>,
    hasher: LineHasher,
    /// The keys of the runs whose printed text is in the stage.
    printed: Vec<String>,
    stage: Stage,
}

impl DraftEntry {
    /// With a store's first entry come the files for git.
    pub(crate) fn new(root: &Path, parents: Vec<EntryName>) -> Result<Self> {
        let stage = Stage::new(root, "entry")?;
        let file = File::create_new(stage.folder.join(DRAFT_FILE)).with_path("write in", root)?;
        let mut draft = Self {
            file: BufWriter::new(file),
            hasher: LineHasher::default(),
            printed: Vec::new(),
            stage,
        };
        if parents.is_empty() {
            write_git_files(root, &draft.stage.folder)?;
        }
        let format = FORMAT;
        draft.add_line(&EntryHeader { format, parents })?;
        Ok(draft)
    }

    pub(crate) fn add_line(&mut self, value: &impl Serialize) -> Result {
        let line = serde_json::to_string(value).expect("it is plain data");
        self.hasher.add(line.as_bytes());
        writeln!(self.file, "{line}").with_path("write in", &self.stage.folder)
    }

    pub(crate) fn add_printed(&mut self, run_key: &str, printed: &Printed) -> Result {
        let path = self.stage.folder.join(run_key);
        let text = serde_json::to_string(printed).expect("it is plain data");
        fs::write(&path, text).with_path("write", &path)?;
        self.printed.push(run_key.into());
        Ok(())
    }

    /// Puts the entry in the journal, so that it lasts through a loss of power.
    pub(crate) fn publish(mut self, root: &Path, timestamp: i64) -> Result<EntryName> {
        let draft = self.stage.folder.join(DRAFT_FILE);
        self.file.flush().with_path("write", &draft)?;
        drop(self.file);
        let staged = |key: &String| self.stage.folder.join(key);
        let mut files: Vec<PathBuf> = self.printed.iter().map(staged).collect();
        files.push(draft.clone());
        let metadata = fs::metadata(&draft).with_path("read", &draft)?;
        file_system::protect_file(&draft, &metadata, &self.stage.permissions);
        sync_all(&files)?;
        self.stage.require_undisturbed()?;
        printed::move_in(root, &self.stage.folder, &self.printed)?;

        let name = self.hasher.into_name(timestamp);
        let path = journal::entry_path(root, &name);
        journal::create_folder(&root.join(JOURNAL))?;
        retrying::rename(&draft, &path).with_path("create", &path)?;
        journal::sync_folder(&root.join(JOURNAL))?;
        journal::add_head(root, &name)?;
        journal::sync_folder(&journal::heads_folder(root))?;
        Ok(name)
    }
}
