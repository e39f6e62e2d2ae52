//! Takes in the blocks of an archive, all or none.
//!
//! They are made as subfolders of one stage. Once that is marked, a clean-up finishes the work.

use std::fs::{self, Permissions};
use std::path::{Path, PathBuf};

use crate::commit::LATER;
use crate::disk::sync::sync_all;
use crate::disk::{file_system, folder, retrying};
use crate::folders::description::{Description, Naming};
use crate::folders::found::{FoundBlock, block_folders};
use crate::folders::new_block::NewBlock;
use crate::folders::system_file;
use crate::folders::system_file::SystemHeader;
use crate::model::block::{Block, FileRecord};
use crate::model::error::{Error, Result, WithPath};
use crate::model::run::RunRecord;
use crate::staging::stage::Stage;
use crate::staging::stage_lock::StageMark;
use crate::writer::Writer;

/// The new blocks of one archive, gathered in a stage until all are committed together.
pub struct Delivery<'a> {
    store: &'a Writer,
    stage: Stage,
    /// The codes of the new blocks, each after its inputs.
    codes: Vec<String>,
    unsynced: Vec<PathBuf>,
    /// The names for blocks that the store has already.
    for_held: Vec<(Block, Vec<Naming>)>,
}

/// A block whose files are in its folder in the delivery.
pub struct Arrival {
    /// The block's record.
    pub block: Block,
    /// The `id` of its system.json.
    pub id: String,
    /// Its content, sorted by name.
    pub files: Vec<FileRecord>,
    /// The run that made it, unless it was added.
    pub run: Option<RunRecord>,
    /// The names that it gets in this store.
    pub names: Vec<Naming>,
}

impl<'a> Delivery<'a> {
    /// Starts an empty delivery.
    pub fn new(store: &'a Writer) -> Result<Self> {
        Ok(Self {
            store,
            stage: Stage::new(&store.root, "archive")?,
            codes: Vec::new(),
            unsynced: Vec::new(),
            for_held: Vec::new(),
        })
    }

    /// Makes the folder for a block's files.
    pub fn folder_for(&self, code: &str) -> Result<PathBuf> {
        let destination = self.store.root.join(code);
        if destination.exists() {
            let message = format!("the store has a folder {code}, which its journal lacks");
            return Err(
                Error::new(message).with_hint("`fgdb repair` takes it in, if it is a block")
            );
        }
        let folder = self.stage.folder.join(code);
        fs::create_dir(&folder).with_path("create", &folder)?;
        Ok(folder)
    }

    /// Describes and protects a block whose files are in place.
    pub fn add(
        &mut self,
        Arrival {
            block,
            id,
            files,
            run,
            names,
        }: Arrival,
    ) -> Result {
        let folder = self.stage.folder.join(&block.code);
        let header = SystemHeader::with_code(&self.store.root, &id, &block);
        let is_dropped = block.dropped;
        self.codes.push(block.code.clone());
        let order = self.store.guess_next_timestamp();
        let mut description =
            Description::new(&NewBlock { block, files }, order, self.store.roots()?, run);
        description.received_as = Some(names);
        description.received_dropped = is_dropped;
        system_file::write(&folder, &header, Some(&description))?;
        self.unsynced
            .extend(protect(&folder, &self.stage.permissions)?);
        Ok(())
    }

    /// Gives names to a block that the store has already.
    pub fn name_held(&mut self, block: Block, names: Vec<Naming>) {
        if !names.is_empty() {
            self.for_held.push((block, names));
        }
    }

    /// Moves all the blocks into the store, and records them.
    pub fn commit(mut self) -> Result {
        let store = self.store;
        if self.codes.is_empty() && self.for_held.is_empty() {
            return Ok(());
        }
        self.unsynced.push(self.stage.folder.clone());
        sync_all(&self.unsynced)?;
        let mut is_promised = false;
        let committed = store.write(|transaction| {
            self.stage.promise(StageMark::Receiving)?;
            is_promised = true;
            publish_received(&store.root, &self.stage.folder)?;
            for code in &self.codes {
                let found = FoundBlock::read(&store.root.join(code))?;
                let found = found.ok_or_else(|| Error::new("a block cannot be described"))?;
                transaction.record_block(&found)?;
            }
            for (block, names) in &self.for_held {
                transaction.record_free_names(block, names, transaction.next_timestamp())?;
            }
            Ok(())
        });
        match committed {
            Err(error) if is_promised => {
                Err(error.and(format_args!("its blocks join the store {LATER}")))
            }
            _ => {
                self.stage.settle();
                committed
            }
        }
    }
}

/// Makes the files read-only, and returns the paths of the folder and of all that is in it.
fn protect(folder: &Path, usual: &Permissions) -> Result<Vec<PathBuf>> {
    let mut paths = vec![folder.into()];
    for entry in folder::entries(folder)? {
        if entry.metadata.is_file() {
            file_system::protect_file(&entry.path, &entry.metadata, usual);
        }
        paths.push(entry.path);
    }
    Ok(paths)
}

/// Moves each block of a delivery to its place, unless it is there already.
pub(crate) fn publish_received(root: &Path, stage: &Path) -> Result {
    for code in block_folders(stage)? {
        let destination = root.join(&code);
        if !destination.exists() {
            retrying::rename(stage.join(code), &destination).with_path("create", &destination)?;
        }
    }
    file_system::sync_folder(root).with_path("write", root)
}
