//! Comparing stored folders with what the index recorded.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use crate::model::block::{Block, FileRecord, SYSTEM_FILE};
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::observer::Observer;
use crate::store::damage::{Damage, DamageKind, Verified};
use crate::store::take_in::Unindexed;
use crate::store::{Store, structure};
use crate::system::folder::{self, Entry};
use crate::system::platform::{self, Stamp};

/// Smaller files are hashed every time: two quick writes can leave the same time stamp.
const ALWAYS_HASHED: u64 = 64 << 10;

/// Checks blocks. It hashes a large file again only if its stamp has changed since it last did.
pub(crate) struct Auditor<'a> {
    store: &'a Store,
    observer: &'a dyn Observer,
    /// The large files that were found intact, with their stamps at that time.
    intact: HashMap<PathBuf, Stamp>,
}

impl<'a> Auditor<'a> {
    pub(crate) fn new(store: &'a Store, observer: &'a dyn Observer) -> Self {
        Self {
            store,
            observer,
            intact: HashMap::new(),
        }
    }

    pub(crate) fn verify(mut self) -> Result<Verified> {
        self.store.private_copy()?.check_index()?;
        let mut blocks = 0;
        let mut damage = Vec::new();
        loop {
            let page = self.store.blocks(blocks, 1000)?;
            if page.is_empty() {
                break;
            }
            for block in &page {
                damage.extend(self.all_damage(block)?);
            }
            blocks += page.len() as u64;
        }
        let unindexed = Unindexed::find(&self.store.root, Some(self.store), self.observer)?;
        for found in &unindexed.blocks {
            damage.push(Damage::new(
                &found.new.block,
                SYSTEM_FILE,
                DamageKind::Unindexed,
            ));
        }
        Ok(Verified {
            blocks,
            damage,
            stray_folders: unindexed.strays,
        })
    }

    /// The first damage that could change a result.
    pub(crate) fn first_damage(&mut self, block: &Block) -> Result<Option<Damage>> {
        let all = self.all_damage(block)?;
        Ok(all.into_iter().find(|damage| !damage.is_litter()))
    }

    pub(crate) fn is_intact(&mut self, block: &Block) -> Result<bool> {
        Ok(self.first_damage(block)?.is_none())
    }

    /// Checks a block before it is used.
    pub(crate) fn require_intact(&mut self, block: &Block) -> Result {
        self.refuse_damage(block, "the store has damage in")
    }

    /// Checks a block after a call that used it, which is then to blame.
    pub(crate) fn require_still_intact(&mut self, block: &Block) -> Result {
        self.refuse_damage(block, "it damaged the stored block")
    }

    fn refuse_damage(&mut self, block: &Block, lead: &str) -> Result {
        match self.first_damage(block)? {
            Some(damage) => Err(refusal(lead, &damage)),
            None => Ok(()),
        }
    }

    fn all_damage(&mut self, block: &Block) -> Result<Vec<Damage>> {
        let entries = match present_entries(block) {
            Ok(entries) => entries,
            Err(_) if block.path.is_dir() => {
                return Ok(vec![Damage::new(block, ".", DamageKind::Unreadable)]);
            }
            Err(_) => Vec::new(),
        };
        let mut present = BTreeMap::new();
        for entry in entries.iter().filter(|entry| !entry.metadata.is_dir()) {
            present.insert(entry.name.as_str(), entry);
        }
        let files = self.store.files(block)?;
        let mut found = Vec::new();
        for record in &files {
            let problem = match present.remove(record.file.as_str()) {
                Some(entry) => self.compare(entry, record)?,
                None => Some(DamageKind::Missing),
            };
            if let Some(problem) = problem {
                found.push(Damage::new(block, &record.file, problem));
            }
        }
        for file in present.into_keys() {
            found.push(Damage::new(block, file, DamageKind::Extra));
        }
        found.extend(structure::damage(block, &files, &entries));
        Ok(found)
    }

    fn compare(&mut self, entry: &Entry, record: &FileRecord) -> Result<Option<DamageKind>> {
        if !entry.metadata.is_file() || entry.metadata.len() != record.size {
            return Ok(Some(DamageKind::Changed));
        }
        let stamp = platform::stamp(&entry.metadata);
        if self.intact.get(&entry.path) == Some(&stamp) {
            return Ok(None);
        }
        let actual = match entry.record(self.observer) {
            Ok(actual) => actual,
            Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
            Err(_) => return Ok(Some(DamageKind::Unreadable)),
        };
        if actual != *record {
            return Ok(Some(DamageKind::Changed));
        }
        if record.size > ALWAYS_HASHED {
            self.intact.insert(entry.path.clone(), stamp);
        }
        Ok(None)
    }
}

fn refusal(lead: &str, damage: &Damage) -> Error {
    let block = &damage.block;
    let hint = if damage.is_repairable() {
        "`fgdb repair` puts empty folders and executable bits back as they were".into()
    } else {
        format!(
            "`fgdb verify` lists all damage; restore {} as it was, \
             or add or compute the block again",
            block.path.display()
        )
    };
    Error::new(format!("{lead} {block}: {}", damage.in_words())).with_hint(hint)
}

fn present_entries(block: &Block) -> Result<Vec<Entry>> {
    if block.imported {
        return Ok(folder::imported_files(&block.path)?.files);
    }
    folder::entries(&block.path)
}
