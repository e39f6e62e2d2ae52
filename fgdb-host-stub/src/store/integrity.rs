//! Comparing stored folders with what the index recorded.

use std::collections::{BTreeMap, HashMap};
use std::fmt::{self, Display};
use std::path::PathBuf;

use serde::Serialize;

use crate::model::block::{Block, FileRecord};
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::observer::Observer;
use crate::store::Store;
use crate::system::folder::{self, Entry};
use crate::system::platform;

/// Smaller files are hashed every time: two quick writes can leave the same time stamp.
const ALWAYS_HASHED: u64 = 64 << 10;
/// What file managers leave in folders that are only looked at.
const LITTER: [&str; 3] = [".DS_Store", "Thumbs.db", "desktop.ini"];

/// A file that is not as it was stored.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Damage {
    /// Its block.
    #[serde(flatten)]
    pub block: Block,
    /// Its path in the block's folder.
    pub file: String,
    /// What is wrong.
    pub problem: DamageKind,
}

/// What is wrong with a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DamageKind {
    /// Its bytes differ.
    Changed,
    /// It is gone.
    Missing,
    /// It was not there when the block was stored.
    Extra,
    /// It cannot be read.
    Unreadable,
}

/// The result of checking a whole store.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verified {
    /// How many blocks were checked.
    pub blocks: u64,
    /// Every file that is not as it was stored.
    pub damage: Vec<Damage>,
    /// Folders that are named like a block but are none, such as a failed run of the Python FGDB.
    pub stray_folders: Vec<String>,
}

impl Display for DamageKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Changed => "changed",
            Self::Missing => "missing",
            Self::Extra => "extra",
            Self::Unreadable => "unreadable",
        })
    }
}

/// Checks blocks. It hashes a large file again only if its stamp has changed since it last did.
pub(crate) struct Auditor<'a> {
    store: &'a Store,
    observer: &'a dyn Observer,
    whole: HashMap<PathBuf, [u64; 4]>,
}

impl<'a> Auditor<'a> {
    pub(crate) fn new(store: &'a Store, observer: &'a dyn Observer) -> Self {
        Self {
            store,
            observer,
            whole: HashMap::new(),
        }
    }

    pub(crate) fn verify(mut self) -> Result<Verified> {
        self.store.check_index()?;
        let (mut blocks, mut damage) = (0, Vec::new());
        while let page @ [_, ..] = &self.store.blocks(blocks, 1000)?[..] {
            for block in page {
                damage.extend(self.damage(block)?);
            }
            blocks += page.len() as u64;
        }
        Ok(Verified {
            blocks,
            damage,
            stray_folders: self.store.stray_folders()?,
        })
    }

    /// The first damage that could change a result.
    pub(crate) fn harm(&mut self, block: &Block) -> Result<Option<Damage>> {
        let is_litter = |damage: &Damage| {
            damage.problem == DamageKind::Extra
                && LITTER.contains(&damage.file.rsplit('/').next().unwrap_or_default())
        };
        Ok(self
            .damage(block)?
            .into_iter()
            .find(|damage| !is_litter(damage)))
    }

    /// Before a block is used.
    pub(crate) fn require_whole(&mut self, block: &Block) -> Result {
        self.refuse_harm(block, "the store has damage in")
    }

    /// After a call that used it, which is then to blame.
    pub(crate) fn require_still_whole(&mut self, block: &Block) -> Result {
        self.refuse_harm(block, "it damaged the stored block")
    }

    fn refuse_harm(&mut self, block: &Block, lead: &str) -> Result {
        let Some(Damage { file, problem, .. }) = self.harm(block)? else {
            return Ok(());
        };
        Err(Error::new(format!("{lead} {block}: {file} is {problem}")).with_hint(format!(
            "`fgdb verify` lists all damage; restore {} as it was, or add or compute the block again",
            block.path.display()
        )))
    }

    fn damage(&mut self, block: &Block) -> Result<Vec<Damage>> {
        let damage = |file: &str, problem| Damage {
            block: block.clone(),
            file: file.into(),
            problem,
        };
        let listed = if block.imported {
            folder::imported_files(&block.path).map(|(files, _)| files)
        } else {
            folder::entries(&block.path)
        };
        let entries = match listed {
            Err(_) if block.path.is_dir() => return Ok(vec![damage(".", DamageKind::Unreadable)]),
            entries => entries.unwrap_or_default(),
        };
        let files = entries.into_iter().filter(|entry| !entry.metadata.is_dir());
        let mut present: BTreeMap<_, _> = files.map(|entry| (entry.name.clone(), entry)).collect();
        let mut found = Vec::new();
        for record in self.store.files(block)? {
            let problem = match present.remove(&record.file) {
                Some(entry) => self.compare(&entry, &record)?,
                None => Some(DamageKind::Missing),
            };
            found.extend(problem.map(|problem| damage(&record.file, problem)));
        }
        found.extend(present.keys().map(|file| damage(file, DamageKind::Extra)));
        Ok(found)
    }

    fn compare(&mut self, entry: &Entry, record: &FileRecord) -> Result<Option<DamageKind>> {
        if !entry.metadata.is_file() || entry.metadata.len() != record.size {
            return Ok(Some(DamageKind::Changed));
        }
        let stamp = platform::stamp(&entry.metadata);
        if self.whole.get(&entry.path) == Some(&stamp) {
            return Ok(None);
        }
        match entry.record(self.observer) {
            Err(error) if error.kind() == ErrorKind::Cancelled => Err(error),
            Err(_) => Ok(Some(DamageKind::Unreadable)),
            Ok(actual) if actual != *record => Ok(Some(DamageKind::Changed)),
            Ok(_) => {
                if record.size > ALWAYS_HASHED {
                    self.whole.insert(entry.path.clone(), stamp);
                }
                Ok(None)
            }
        }
    }
}
