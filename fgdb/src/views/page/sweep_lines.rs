//! The line of a sweep as its study had it. A member's record has that only with its lists cut short,
//! and lacks the study's seed.

use std::collections::HashMap;

use fgdb_block::host::SEED;
use fgdb_store::records::{Member, Run};
use fgdb_store::{Reader, Result};

use crate::plan::syntax::operations::Operations;
use crate::plan::syntax::parser::Operation;

pub(super) struct SweepLine {
    pub(super) text: String,
    pub(super) seeds: Seeds,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Seeds {
    /// The line has them, or its function takes none.
    InLine,
    /// They come from the study's `seed` line.
    Derived(u64),
    Drawn,
}

/// Parses each study once.
pub(super) struct SweepLines<'a> {
    store: &'a Reader,
    /// By the hash of their text.
    studies: HashMap<String, Option<Operations>>,
}

impl<'a> SweepLines<'a> {
    pub(super) fn new(store: &'a Reader) -> Self {
        Self {
            store,
            studies: HashMap::new(),
        }
    }

    /// `renamed` has the new name of each result or family that the list knows by another.
    pub(super) fn of(
        &mut self,
        run: &Run,
        member: &Member,
        renamed: &HashMap<String, String>,
    ) -> Result<SweepLine> {
        let Some((mut operation, study_seed)) = self.find(run)? else {
            return Ok(SweepLine {
                text: member.line.clone(),
                seeds: Seeds::InLine,
            });
        };
        for input in &mut operation.inputs {
            if let Some(new) = renamed.get(&input.name.text) {
                input.name.text.clone_from(new);
            }
        }
        let has_seed = run.params.iter().any(|params| params.contains_key(SEED));
        let gives_seed = operation.params.iter().any(|one| one.name.text == SEED);
        let seeds = match study_seed {
            _ if gives_seed || !has_seed => Seeds::InLine,
            Some(seed) => Seeds::Derived(seed),
            None => Seeds::Drawn,
        };
        Ok(SweepLine {
            text: format!("{operation:#}"),
            seeds,
        })
    }

    /// The run's line, and its study's seed. An old record has no study.
    fn find(&mut self, run: &Run) -> Result<Option<(Operation, Option<u64>)>> {
        let Some(place) = &run.study else {
            return Ok(None);
        };
        if !self.studies.contains_key(&place.text) {
            let text = self.store.study(&place.text)?;
            let parsed = text.and_then(|text| Operations::read("", text.as_bytes()).ok());
            self.studies.insert(place.text.clone(), parsed);
        }
        let Some(study) = &self.studies[&place.text] else {
            return Ok(None);
        };
        let operation = study.lines.iter().find(|one| one.line == place.line);
        Ok(operation.map(|one| (one.clone(), study.seed.map(|line| line.seed))))
    }
}
