//! The part of a study file that has made some results.

use std::collections::{BTreeSet, HashSet};

use fgdb_store::records::Category;

use crate::plan::syntax::operations::Operations;

impl Operations {
    /// The numbers of these operations' lines, and of the `function`, `data` and `seed` lines that
    /// they use.
    pub(crate) fn lines_needed_by(&self, operations: &BTreeSet<usize>) -> BTreeSet<usize> {
        let mut functions = HashSet::new();
        let mut inputs = HashSet::new();
        let mut needed = BTreeSet::from_iter(self.seed.map(|seed| seed.line));
        for operation in self
            .lines
            .iter()
            .filter(|one| operations.contains(&one.line))
        {
            needed.insert(operation.line);
            functions.insert(&operation.function.text);
            inputs.extend(operation.inputs.iter().map(|input| &input.name.text));
        }
        for source in &self.sources {
            let used = match source.category {
                Category::Function => &functions,
                _ => &inputs,
            };
            if used.contains(&source.name.text) {
                needed.insert(source.line);
            }
        }
        needed
    }
}
