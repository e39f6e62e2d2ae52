//! Brings the index into line with the folders. The index from before is kept beside it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::Connection;

use crate::commit::adopt::{Adoption, moment_of};
use crate::folders::found::FoundBlock;
use crate::index::open::DraftIndex;
use crate::index::transaction::journal_of;
use crate::model::block::Block;
use crate::model::error::{ErrorKind, Result, WithPath};
use crate::model::observer::{StoreObserver, WaitObserver};
use crate::{INDEX_FILE, Roots, Store, Transaction};

pub(crate) const ASIDE_PREFIX: &str = "fgdb.sqlite.before-repair-";

/// The blocks that the index lacks.
pub struct MissingBlocks {
    /// Oldest first.
    own: Vec<FoundBlock>,
    imported: Option<Adoption>,
}

/// What was taken into the index.
#[derive(Default)]
pub struct Recovered {
    /// How many blocks.
    pub count: usize,
    /// The blocks whose run is lost.
    pub without_history: Vec<Block>,
    /// Where the index from before is kept.
    pub old_index: Option<PathBuf>,
}

impl MissingBlocks {
    /// Hashes the files of those blocks that have recorded no hashes.
    pub fn new(
        mut own: Vec<FoundBlock>,
        imported: Option<Adoption>,
        observer: &dyn StoreObserver,
    ) -> Result<Self> {
        for found in &mut own {
            found.hash_if_undescribed(observer)?;
        }
        Ok(Self { own, imported })
    }

    /// How many of them have no recorded hashes.
    pub fn undescribed_count(&self) -> usize {
        let own = self.own.iter().filter(|found| found.description.is_none());
        own.count() + self.imported_count()
    }

    fn imported_count(&self) -> usize {
        self.imported
            .as_ref()
            .map_or(0, |adoption| adoption.blocks.len())
    }

    fn roots(&self) -> Result<Roots> {
        let mut descriptions = self
            .own
            .iter()
            .filter_map(|found| found.description.as_ref());
        match (descriptions.next_back(), &self.imported) {
            (Some(newest), _) => Ok(newest.roots.clone()),
            (None, Some(adoption)) => Ok(adoption.roots.clone()),
            (None, None) => Roots::new(),
        }
    }

    /// Records the blocks of both kinds in the order of their times.
    fn insert(&self, transaction: &Transaction) -> Result<Recovered> {
        let mut recovered = Recovered {
            count: self.own.len() + self.imported_count(),
            ..Recovered::default()
        };
        let mut own = self.own.iter().peekable();
        let mut take_in_before = |moment: i64| -> Result {
            while let Some(found) = own.next_if(|found| found.order < moment) {
                let block = transaction.take_in(found)?;
                recovered
                    .without_history
                    .extend(block.filter(|block| block.history_lost));
            }
            Ok(())
        };
        if let Some(adoption) = &self.imported {
            for new in &adoption.blocks {
                take_in_before(moment_of(&new.block))?;
                transaction.insert_adopted(new, adoption)?;
            }
            transaction.insert_loops(adoption)?;
        }
        take_in_before(i64::MAX)?;
        Ok(recovered)
    }
}

impl Store {
    /// `None` if the index is gone or damaged. It reads all of it, and changes nothing.
    pub fn open_if_sound(
        root: &Path,
        wait_observer: Option<Arc<dyn WaitObserver>>,
        observer: &dyn StoreObserver,
    ) -> Result<Option<Self>> {
        let checked = Self::open(root, wait_observer).and_then(|store| {
            store.checked_blocks(observer)?;
            Ok(store)
        });
        match checked {
            Ok(store) => Ok(Some(store)),
            Err(error) if error.kind() == ErrorKind::IndexDamaged => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Adds to a sound index what it lacks. Other processes may go on using it.
    pub fn complete(&self, missing: &MissingBlocks) -> Result<Recovered> {
        if missing.own.is_empty() && missing.imported_count() == 0 {
            return Ok(Recovered::default());
        }
        let aside = path_aside(&self.root);
        File::create_new(&aside).with_path("create", &aside)?;
        self.copy_index(&mut Connection::open(&aside)?)?;
        Ok(Recovered {
            old_index: Some(aside),
            ..self.write(|transaction| missing.insert(transaction))?
        })
    }

    /// Makes a new index. The old one is moved only once that is ready.
    pub fn rebuild(root: &Path, missing: &MissingBlocks) -> Result<Recovered> {
        let mut recovered = Recovered::default();
        let draft = DraftIndex::new(root, &missing.roots()?, |transaction| {
            recovered = missing.insert(transaction)?;
            Ok(())
        })?;
        let aside = path_aside(root);
        if move_if_there(&root.join(INDEX_FILE), &aside)? {
            recovered.old_index = Some(aside.clone());
        }
        // SQLite would play the old journal back into the new index.
        move_if_there(&journal_of(&root.join(INDEX_FILE)), &journal_of(&aside))?;
        draft.install()?;
        Ok(recovered)
    }
}

fn path_aside(root: &Path) -> PathBuf {
    let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%3f");
    root.join(format!("{ASIDE_PREFIX}{time}"))
}

fn move_if_there(from: &Path, to: &Path) -> Result<bool> {
    match fs::rename(from, to) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(error)
            .with_path("move aside", from)
            .map_err(|error| error.with_hint("end every other program that uses the store")),
    }
}
