//! A staged block whose content is final, on its way into the store.

use std::fs;
use std::path::{Path, PathBuf};

use crate::disk::folder::FolderEntry;
use crate::disk::seal::{Contents, seal};
use crate::disk::stamp::Stamp;
use crate::disk::sync::sync_all;
use crate::disk::{file_names, file_system};
use crate::folders::description::Description;
use crate::folders::found::FoundBlock;
use crate::folders::new_block::NewBlock;
use crate::folders::system_file;
use crate::index::queries::sources::BlockSource;
use crate::index::stamps::save_stamp;
use crate::layout::STAGING;
use crate::model::block::{Block, Category, FileRecord, Roots, SYSTEM_FILE};
use crate::model::error::{Error, Result, WithPath};
use crate::model::observer::StoreObserver;
use crate::model::run::{RunRecord, now};
use crate::recording::transaction::Transaction;
use crate::staging::stage::Stage;
use crate::writer::Writer;

const SHOWN_PROBLEMS: usize = 3;

/// A staged block that is hashed and read-only.
pub struct Sealed {
    pub(crate) stage: Stage,
    pub(crate) new: NewBlock,
    pub(crate) stamps: Vec<(String, Stamp)>,
    /// What it is a copy of, if a user gave it.
    pub source: Option<BlockSource>,
    /// The files and subfolders that may not be on the disk yet.
    unsynced: Vec<PathBuf>,
}

/// What a result's description needs from the index. It is read when the step starts, so that the
/// step's thread can do without the index.
pub struct DescriptionBasis {
    order: i64,
    roots: Roots,
}

impl DescriptionBasis {
    /// Reads it for a step that starts now.
    pub fn read(store: &Writer) -> Result<Self> {
        Ok(Self {
            order: store.guess_next_timestamp(),
            roots: store.roots()?,
        })
    }
}

impl Sealed {
    /// Seals a copy of what a user gave.
    pub fn new(
        stage: Stage,
        name: &str,
        category: Category,
        observer: &dyn StoreObserver,
    ) -> Result<Self> {
        let contents = seal_contents(&stage, name, category, observer)?;
        Ok(Self::with_contents(stage, name, category, contents))
    }

    /// Seals and describes the output of a step, or else keeps it. So a clean-up can take it in if
    /// the host dies before the commit, which writes the description once more.
    pub fn of_step(
        stage: Stage,
        name: &str,
        record: &RunRecord,
        basis: DescriptionBasis,
        observer: &dyn StoreObserver,
    ) -> Result<Self> {
        let mut sealed = match seal_contents(&stage, name, Category::Data, observer) {
            Ok(contents) => Self::with_contents(stage, name, Category::Data, contents),
            Err(error) => return Err(stage.keep(error)),
        };
        match sealed.describe(basis.order, basis.roots, Some(record.clone())) {
            Ok(_) => Ok(sealed),
            Err(error) => Err(sealed.keep(error)),
        }
    }

    fn with_contents(stage: Stage, name: &str, category: Category, contents: Contents) -> Self {
        let mut new = NewBlock::new(name, category, stage.folder.clone(), contents.files);
        new.block.created = Some(now());
        new.block.structure = Some(contents.structure);
        // system.json is written once more, and synced then.
        let system_file = stage.folder.join(SYSTEM_FILE);
        let mut unsynced = contents.paths;
        unsynced.retain(|path| *path != system_file);
        Self {
            stage,
            new,
            stamps: contents.stamps,
            source: None,
            unsynced,
        }
    }

    /// The block, whose `path` is still the staging folder.
    pub fn block(&self) -> &Block {
        &self.new.block
    }

    /// Keeps the folder for the user, since `error` keeps it from being stored. Returns that error,
    /// which then says where the folder is.
    pub fn keep(self, error: Error) -> Error {
        self.stage.keep(error)
    }

    /// Describes the block for the last time, and records it.
    pub(crate) fn record(
        &mut self,
        transaction: &Transaction,
        run: Option<RunRecord>,
    ) -> Result<Block> {
        let found = self.describe(transaction.next_timestamp(), transaction.roots()?, run)?;
        transaction.record_block(&found)?;
        // Nothing has written these files since, because no one else uses a staging folder.
        for (file, stamp) in self.stamps.iter().filter(|(_, stamp)| stamp.is_settled()) {
            save_stamp(transaction, found.code(), file, &stamp.text)?;
        }
        transaction.block(found.code())
    }

    /// Completes system.json. From then on the folder is a block, with or without the journal.
    pub(crate) fn describe(
        &mut self,
        order: i64,
        roots: Roots,
        run: Option<RunRecord>,
    ) -> Result<FoundBlock> {
        let Self { stage, new, .. } = self;
        let header = stage.header(&new.block.name, new.block.category);
        let description = Description::new(new, order, roots, run);
        system_file::write(&stage.folder, &header, Some(&description))?;
        let entry = FolderEntry::named(&stage.folder, SYSTEM_FILE)?;
        file_system::protect_file(&entry.path, &entry.metadata, &stage.permissions);
        new.set_system_file(entry.record(&())?);
        Ok(FoundBlock {
            new: new.clone(),
            description: Some(description),
            order,
        })
    }
}

fn seal_contents(
    stage: &Stage,
    name: &str,
    category: Category,
    observer: &dyn StoreObserver,
) -> Result<Contents> {
    // A block that copies a tree may copy its mode too. FAT and many shares refuse this.
    let _ = fs::set_permissions(&stage.folder, stage.permissions.clone());
    stage.write_system_file(name, category)?;
    let contents = seal(&stage.folder, &stage.permissions, &[], observer)?;
    warn_of_unportable_names(name, &contents.files, observer);
    Ok(contents)
}

/// Puts the content of the blocks on the disk. This may take long, so it comes before any lock.
pub(crate) fn sync_content(blocks: &mut [&mut Sealed]) -> Result {
    let mut paths = Vec::new();
    for sealed in blocks.iter() {
        paths.extend_from_slice(&sealed.unsynced);
    }
    sync_all(&paths)?;
    for sealed in blocks {
        sealed.unsynced.clear();
    }
    Ok(())
}

/// Gives described blocks their place in the store, so that it lasts through a loss of power.
pub(crate) fn publish(root: &Path, blocks: &mut [&mut Sealed]) -> Result {
    if blocks.is_empty() {
        return Ok(());
    }
    // The staging folder has the lock files, which must last for as long as the blocks do.
    let mut paths = vec![root.join(STAGING)];
    for sealed in blocks.iter() {
        paths.push(sealed.stage.folder.join(SYSTEM_FILE));
        paths.push(sealed.stage.folder.clone());
    }
    sync_all(&paths)?;
    for sealed in blocks {
        sealed.stage.publish()?;
    }
    file_system::sync_folder(root).with_path("write", root)
}

fn warn_of_unportable_names(block: &str, files: &[FileRecord], observer: &dyn StoreObserver) {
    let mut problems = file_names::portability_problems(files);
    if problems.len() > SHOWN_PROBLEMS {
        let more = problems.split_off(SHOWN_PROBLEMS).len();
        problems.push(format!("and {more} more"));
    }
    if !problems.is_empty() {
        let problems = problems.join("; ");
        observer.warning(&format!(
            "`{block}` cannot be copied to every system: {problems}"
        ));
    }
}
