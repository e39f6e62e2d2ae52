//! Reads a block from its folder alone.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use crate::disk::folder::FolderEntry;
use crate::disk::{file_names, folder};
use crate::folders::description::Description;
use crate::folders::identity::Identity;
use crate::folders::new_block::NewBlock;
use crate::folders::system_file::SystemFile;
use crate::model::block::{Category, FileRecord, SYSTEM_FILE};
use crate::model::error::{Result, WithPath};
use crate::model::name;
use crate::model::observer::StoreObserver;
use crate::model::run::RunRecord;

/// A folder that fgdb made.
pub(crate) struct FoundBlock {
    /// Without a description, it has no files until `hash_if_undescribed` is called.
    pub(crate) new: NewBlock,
    pub(crate) description: Option<Description>,
    /// The timestamp at which its name was bound to it, as nearly as that is known.
    pub(crate) order: i64,
}

impl FoundBlock {
    /// `None` for any other folder, such as one of the Python FGDB.
    pub(crate) fn read(folder: &Path) -> Result<Option<Self>> {
        let Some(SystemFile {
            header,
            description,
            stated_order,
        }) = SystemFile::read(folder)?
        else {
            return Ok(None);
        };
        let started = Identity::time_of(&header.id);
        if started.is_none() && description.is_none() {
            return Ok(None);
        }
        let started = started.unwrap_or_default();
        let files = description.as_ref().map(Description::files);
        let mut new = NewBlock::new(
            &header.name,
            header.category,
            folder.into(),
            files.unwrap_or_default(),
        );
        let order = stated_order.unwrap_or(started.as_microsecond());
        if let Some(description) = &description {
            new.block.created.clone_from(&description.created);
            new.block.history_lost = description.history_lost;
            new.block.structure = Some(description.structure.clone());
            new.set_system_file(FolderEntry::named(folder, SYSTEM_FILE)?.record(&())?);
        } else {
            new.block.created = Some(format!("{started:.3}"));
            new.block.history_lost = header.category == Category::Data;
        }
        Ok(Some(Self {
            new,
            description,
            order,
        }))
    }

    pub(crate) fn code(&self) -> &str {
        &self.new.block.code
    }

    /// A folder without a description has no recorded hashes, so its files are taken as they are now.
    pub(crate) fn hash_if_undescribed(&mut self, observer: &dyn StoreObserver) -> Result {
        if self.description.is_some() {
            return Ok(());
        }
        let block = &self.new.block;
        let files = hash_files(&block.path, observer)?;
        let mut new = NewBlock::new(&block.name, block.category, block.path.clone(), files);
        new.block.created.clone_from(&block.created);
        new.block.history_lost = block.history_lost;
        self.new = new;
        Ok(())
    }

    /// Whether the folder describes itself, and has every file that it lists. It hashes them all.
    pub(crate) fn is_whole(folder: &Path) -> Result<bool> {
        let Some(Self {
            mut new,
            description: Some(_),
            ..
        }) = Self::read(folder)?
        else {
            return Ok(false);
        };
        let present = hash_files(folder, &())?;
        file_names::respell(&mut new.files, present.iter().map(|record| &*record.file));
        let has = |record: &FileRecord| {
            let position = present.binary_search_by(|other| other.file.cmp(&record.file));
            position.is_ok_and(|position| present[position] == *record)
        };
        Ok(new.files.iter().all(has))
    }

    /// Sorts the oldest first. The folders without a description count as older. They know their time
    /// only to the second, so the time of their system.json decides within a second.
    pub(crate) fn sort(found: &mut [Self]) {
        found.sort_by_cached_key(|one| {
            let written =
                fs::metadata(one.new.block.path.join(SYSTEM_FILE)).and_then(|file| file.modified());
            let written = written.unwrap_or(SystemTime::UNIX_EPOCH);
            (one.description.is_some(), one.order, written)
        });
    }

    /// The run that made the block, if its description has one.
    pub(crate) fn run(&self) -> Option<&RunRecord> {
        self.description.as_ref()?.run.as_ref()
    }
}

/// The names in a folder that are codes, sorted.
pub(crate) fn block_folders(root: &Path) -> Result<Vec<String>> {
    let mut codes = Vec::new();
    for entry in fs::read_dir(root).with_path("read", root)?.flatten() {
        if let Ok(name) = entry.file_name().into_string()
            && name::is_code(&name)
        {
            codes.push(name);
        }
    }
    codes.sort();
    Ok(codes)
}

fn hash_files(folder: &Path, observer: &dyn StoreObserver) -> Result<Vec<FileRecord>> {
    let mut entries = folder::entries(folder)?;
    entries.retain(|entry| entry.metadata.is_file() && entry.path.to_str().is_some());
    entries.iter().map(|entry| entry.record(observer)).collect()
}
