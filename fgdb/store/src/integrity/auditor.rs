//! Comparing stored folders with what was recorded.

use std::collections::BTreeMap;
use std::slice;

use crate::disk::folder;
use crate::disk::folder::FolderEntry;
use crate::disk::stamp::{ALWAYS_HASHED, Stamp};
use crate::folders::found::FoundBlock;
use crate::folders::system_file;
use crate::index::queries::printed::runs_that_quote;
use crate::index::reader::Reader;
use crate::index::stamps::known_stamp;
use crate::integrity::damage::{Damage, DamageKind, Findings};
use crate::integrity::{structure, visits};
use crate::journal;
use crate::model::block::{Block, FileRecord, SYSTEM_FILE};
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::observer::StoreObserver;
use crate::staging::kept;

const FOUND_DAMAGED: &str = "the store has damage in";

/// Checks blocks.
pub struct Auditor<'a> {
    store: &'a Reader,
    observer: &'a dyn StoreObserver,
    /// Whether a large file counts as intact for as long as its stamp is the same.
    trusts_stamps: bool,
}

impl<'a> Auditor<'a> {
    /// An auditor that skips a large file whose stamp is unchanged.
    pub fn new(store: &'a Reader, observer: &'a dyn StoreObserver) -> Self {
        Self {
            store,
            observer,
            trusts_stamps: true,
        }
    }

    /// An auditor that reads every byte.
    pub fn thorough(store: &'a Reader, observer: &'a dyn StoreObserver) -> Self {
        Self {
            store,
            observer,
            trusts_stamps: false,
        }
    }

    /// Checks one file before it is shown.
    pub fn require_intact_file(&self, block: &Block, record: &FileRecord) -> Result {
        self.store.refuse_dropped(&block.code)?;
        let problem = match FolderEntry::named(&block.path, &record.file) {
            Ok(entry) if block.imported => self.compare(block, &entry.followed(), record)?,
            Ok(entry) => self.compare(block, &entry, record)?,
            Err(_) => Some(DamageKind::Missing),
        };
        match problem {
            Some(problem) => {
                let mut damage = [Damage::new(block, &record.file, problem)];
                self.mark_tidied(block, &mut damage)?;
                Err(refusal(FOUND_DAMAGED, &damage[0]))
            }
            None => Ok(()),
        }
    }

    /// The first damage that could change a result.
    pub fn first_damage(&self, block: &Block) -> Result<Option<Damage>> {
        Ok(self.findings(block)?.damage.into_iter().next())
    }

    /// Whether the block is neither dropped nor damaged.
    pub fn is_intact(&self, block: &Block) -> Result<bool> {
        Ok(!block.dropped && self.first_damage(block)?.is_none())
    }

    /// Whether the block is dropped, and something is left of it that a drop would erase.
    pub fn is_unfinished_drop(&self, block: &Block) -> Result<bool> {
        Ok(block.dropped && self.first_damage(block)?.is_some())
    }

    /// All blocks of which that is true.
    pub fn unfinished_drops(&self) -> Result<Vec<Block>> {
        let mut unfinished = Vec::new();
        for block in self.store.dropped_blocks()? {
            if self.is_unfinished_drop(&block)? {
                unfinished.push(block);
            }
        }
        Ok(unfinished)
    }

    /// Checks a block before it is used.
    pub fn require_intact(&self, block: &Block) -> Result {
        self.store.refuse_dropped(&block.code)?;
        self.refuse_damage(block, FOUND_DAMAGED)
    }

    /// Checks a block after a call that used it, which is then to blame.
    pub fn require_still_intact(&self, block: &Block) -> Result {
        self.refuse_damage(block, "it damaged the stored block")
    }

    fn refuse_damage(&self, block: &Block, lead: &str) -> Result {
        match self.first_damage(block)? {
            Some(damage) => Err(refusal(lead, &damage)),
            None => Ok(()),
        }
    }

    pub(crate) fn findings(&self, block: &Block) -> Result<Findings> {
        let mut differences = self.differences(block)?;
        if differences.is_empty() {
            return Ok(Findings::default());
        }
        self.mark_tidied(block, &mut differences)?;
        let is_in_use = !block.dropped && visits::find(&self.store.root, &block.code).is_some();
        Ok(Findings::sort(differences, is_in_use))
    }

    fn mark_tidied(&self, block: &Block, differences: &mut [Damage]) -> Result {
        let was_tidied = self.store.is_kept_despite_tidying(block)?;
        for damage in differences {
            damage.was_tidied = was_tidied && damage.problem == DamageKind::Missing;
        }
        Ok(())
    }

    fn differences(&self, block: &Block) -> Result<Vec<Damage>> {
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
        if block.dropped {
            present.remove(SYSTEM_FILE);
            let extra = |file| Damage::new(block, file, DamageKind::Extra);
            let mut found: Vec<_> = present.into_keys().map(extra).collect();
            found.extend(self.printed_leftovers(block)?);
            return Ok(found);
        }
        let files = self.store.files(block)?;
        let mut found = Vec::new();
        for record in &files {
            let problem = match present.remove(record.file.as_str()) {
                Some(entry) => self.compare(block, entry, record)?,
                None => Some(DamageKind::Missing),
            };
            if problem == Some(DamageKind::Changed)
                && record.file == SYSTEM_FILE
                && describes(block)?
            {
                continue;
            }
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

    /// The files that still have what a dropped block's runs have printed, or its failed readers
    /// have written.
    fn printed_leftovers(&self, block: &Block) -> Result<Vec<Damage>> {
        let mut found = Vec::new();
        let run_keys = runs_that_quote(self.store, block)?;
        for key in &run_keys {
            let file = journal::printed::file_name(key);
            if self.store.root.join(&file).exists() {
                found.push(Damage::new(block, format!("../{file}"), DamageKind::Extra));
            }
        }
        if run_keys.iter().any(|key| *key != block.code) {
            for reader in kept::readers_of(&self.store.root, slice::from_ref(block))? {
                let folder = folder::relative_name(&reader, &self.store.root);
                found.push(Damage::new(
                    block,
                    format!("../{folder}"),
                    DamageKind::Extra,
                ));
            }
        }
        let may_quote = run_keys.contains(&block.code)
            && block.structure.is_some()
            && block.path.join(SYSTEM_FILE).exists();
        if may_quote
            && (!system_file::is_described(&block.path)?
                || !system_file::printed(&block.path).is_empty())
        {
            found.push(Damage::new(block, SYSTEM_FILE, DamageKind::Changed));
        }
        Ok(found)
    }

    fn compare(
        &self,
        block: &Block,
        entry: &FolderEntry,
        record: &FileRecord,
    ) -> Result<Option<DamageKind>> {
        if !entry.metadata.is_file() || entry.metadata.len() != record.size {
            return Ok(Some(DamageKind::Changed));
        }
        if record.size <= ALWAYS_HASHED {
            return self.compare_bytes(entry, record);
        }
        let stamp = Stamp::of(&entry.metadata);
        let is_known = known_stamp(self.store, block, &record.file)?.as_ref() == Some(&stamp.text);
        if is_known && self.trusts_stamps {
            return Ok(None);
        }
        let was_settled = stamp.is_settled();
        let problem = self.compare_bytes(entry, record)?;
        if problem.is_some() && is_known {
            self.store.unsaved_stamps.distrust(block, &record.file);
        } else if problem.is_none() && was_settled && !is_known {
            self.store
                .unsaved_stamps
                .remember(block, &record.file, stamp.text);
        }
        Ok(problem)
    }

    fn compare_bytes(
        &self,
        entry: &FolderEntry,
        record: &FileRecord,
    ) -> Result<Option<DamageKind>> {
        match entry.record(self.observer) {
            Ok(actual) if actual == *record => Ok(None),
            Ok(_) => Ok(Some(DamageKind::Changed)),
            Err(error) if error.kind() == ErrorKind::Cancelled => Err(error),
            Err(_) => Ok(Some(DamageKind::Unreadable)),
        }
    }
}

fn refusal(lead: &str, damage: &Damage) -> Error {
    let block = &damage.block;
    let hint = if damage.is_repairable() {
        "`fgdb repair` puts empty folders and executable bits back as they were".into()
    } else {
        format!(
            "{}`fgdb verify` lists all damage; restore {} as it was, \
             or add or compute the block again",
            damage
                .likely_cause()
                .map(|hint| format!("{hint}; else "))
                .unwrap_or_default(),
            block.path.display()
        )
    };
    Error::new(format!("{lead} {block}: {}", damage.in_words())).with_hint(hint)
}

/// Whether the block's system.json passes its checksum and lists the block's content. Its bytes may
/// differ from the recorded ones after a drop, or if two copies of the store imported the block.
fn describes(block: &Block) -> Result<bool> {
    let found = FoundBlock::read(&block.path)?.filter(|found| found.description.is_some());
    Ok(found.is_some_and(|found| found.new.block.content == block.content))
}

fn present_entries(block: &Block) -> Result<Vec<FolderEntry>> {
    if block.imported {
        return Ok(folder::imported_files(&block.path)?.files);
    }
    folder::entries(&block.path)
}
