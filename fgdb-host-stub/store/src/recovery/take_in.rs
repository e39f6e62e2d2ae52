//! Records blocks that are in the store's folder, but not in its index.

use std::path::Path;

use crate::folders::found::{FoundBlock, block_folders};
use crate::folders::markers::has_marker;
use crate::model::block::Block;
use crate::model::error::Result;
use crate::model::name;
use crate::model::observer::{StoreObserver, stop_if_cancelled};
use crate::model::run::{Outcome, Run};
use crate::{Reader, Transaction};

/// The folders that are named like a block, but that the index does not know.
#[derive(Default)]
pub struct Unindexed {
    /// The folders that fgdb made, oldest first.
    pub blocks: Vec<FoundBlock>,
    /// The names of the others.
    pub strays: Vec<String>,
}

impl Unindexed {
    /// Without a store, every folder is unknown.
    pub fn find(root: &Path, store: Option<&Reader>, observer: &dyn StoreObserver) -> Result<Self> {
        let mut unindexed = Self::default();
        for code in block_folders(root)? {
            stop_if_cancelled(observer)?;
            // A writer renames a folder under its lock, so this waits for the commit of that block.
            if let Some(store) = store
                && store.by_code(&code)?.is_some()
            {
                continue;
            }
            match FoundBlock::read(&root.join(&code))? {
                Some(found) => unindexed.blocks.push(found),
                None => unindexed.strays.push(code),
            }
        }
        FoundBlock::sort(&mut unindexed.blocks);
        Ok(unindexed)
    }
}

impl Reader {
    /// Whether the index has every input of the run that made the block.
    pub(crate) fn has_inputs_of(&self, found: &FoundBlock) -> Result<bool> {
        let run = found
            .description
            .as_ref()
            .and_then(|description| description.run.as_ref());
        self.has_all(run.map_or(&[], |run| &run.inputs))
    }

    pub(crate) fn has_all(&self, codes: &[String]) -> Result<bool> {
        for code in codes {
            if self.by_code(code)?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Transaction<'_> {
    /// Returns the block as it is stored, or `None` if another process was first. A run whose input
    /// is gone cannot be recorded.
    pub(crate) fn take_in(&self, found: &FoundBlock) -> Result<Option<Block>> {
        if self.by_code(found.code())?.is_some() {
            return Ok(None);
        }
        let mut new = found.new.clone();
        new.block.history_lost |= !self.has_inputs_of(found)?;
        new.block.dropped = has_marker(&self.root, found.code());
        let block = self.insert_block(&new)?;
        let description = found.description.as_ref();
        let described = description.and_then(|description| description.run.as_ref());
        let received_as = description.and_then(|description| description.received_as.as_ref());
        match (received_as, described.and_then(|run| run.member.as_ref())) {
            (Some(namings), _) => self.bind_free_names(&block, namings, found.order)?,
            // A member's name belongs to its own definition, so no other version can hide it.
            (None, Some(member)) => self.bind(&block.name, &block, found.order, Some(member))?,
            (None, None) => self.bind_unless_superseded(&block, found.order)?,
        }
        if let Some(described) = described.filter(|_| !block.history_lost) {
            let outcome = Outcome::Computed((&block).into());
            let run = Run::new(
                described.request(&block.name),
                described.execution(),
                outcome,
            );
            self.insert_run(&run, described.reuse_key.as_deref())?;
        }
        Ok(Some(block))
    }

    fn bind_unless_superseded(&self, block: &Block, moment: i64) -> Result {
        let name = name::fold(&block.name);
        let sql = "SELECT moment FROM bindings WHERE category = ? AND name = ?
                   ORDER BY seq DESC LIMIT 1";
        let current: Vec<i64> =
            self.rows(sql, [block.category.as_str(), &name], |row| row.get(0))?;
        if current.iter().any(|&current| current > moment) {
            return Ok(());
        }
        self.bind(&name, block, moment, None)
    }
}
