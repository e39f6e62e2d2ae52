//! The one walk from some blocks to all that they were made from.

use std::collections::{BTreeMap, HashSet};

use crate::index::reader::Reader;
use crate::model::block::Block;
use crate::model::error::Result;
use crate::model::run::Record;

/// A longer lineage is read from a private copy of the index, which holds up no writer.
const LONGEST_IN_PLACE: usize = 500;

/// Gives some blocks and all their ancestors, each once, newest first. So a block comes after all
/// that were made from it.
pub struct Walk<'a> {
    store: &'a Reader,
    /// The blocks that are met and not given yet, by their `seq`.
    waiting: BTreeMap<i64, Block>,
    /// The codes of all blocks that were met.
    met: HashSet<String>,
    follows_functions: bool,
}

impl<'a> Walk<'a> {
    /// A walk along the inputs of each run. `starts` were read from `store`.
    pub fn new(store: &'a Reader, starts: impl IntoIterator<Item = Block>) -> Self {
        let mut walk = Self {
            store,
            waiting: BTreeMap::new(),
            met: HashSet::new(),
            follows_functions: false,
        };
        for block in starts {
            walk.meet(block);
        }
        walk
    }

    /// The same walk, which gives the function of each run too.
    pub fn with_functions(mut self) -> Self {
        self.follows_functions = true;
        self
    }

    fn meet(&mut self, block: Block) {
        if self.met.insert(block.code.clone()) {
            self.waiting.insert(block.seq, block);
        }
    }

    fn visit(&mut self, block: Block) -> Result<Record> {
        let record = self.store.record(block)?;
        let Some(run) = &record.run else {
            return Ok(record);
        };
        for code in &run.inputs {
            if !self.met.contains(code) {
                self.meet(self.store.block(code)?);
            }
        }
        if self.follows_functions
            && let Some(function) = self.store.function_of(&record.block, run)?
        {
            self.meet(function);
        }
        Ok(record)
    }
}

impl Iterator for Walk<'_> {
    type Item = Result<Record>;

    fn next(&mut self) -> Option<Result<Record>> {
        let (_, block) = self.waiting.pop_last()?;
        Some(self.visit(block))
    }
}

impl Reader {
    /// The block and its ancestors, each once, newest first.
    pub fn lineage(&self, block: &Block) -> Result<Vec<Record>> {
        let copy = self.copy_if_long(&[&block.code])?;
        let store = copy.as_ref().unwrap_or(self);
        store.snapshot(|| Walk::new(store, [store.block(&block.code)?]).collect())
    }

    /// A private copy, if the lineages of the blocks with these codes are too long to be read in
    /// place.
    pub fn copy_if_long(&self, codes: &[&str]) -> Result<Option<Self>> {
        let is_long = self.snapshot(|| {
            let starts = codes.iter().take(LONGEST_IN_PLACE + 1);
            let starts: Result<Vec<_>> = starts.map(|code| self.block(code)).collect();
            let mut walk = Walk::new(self, starts?);
            while walk.met.len() <= LONGEST_IN_PLACE {
                if walk.next().transpose()?.is_none() {
                    return Ok(false);
                }
            }
            Ok(true)
        })?;
        is_long.then(|| self.private_copy()).transpose()
    }
}
