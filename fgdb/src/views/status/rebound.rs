//! A study may give one name to several results. A line between them reads an earlier version on
//! purpose.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use fgdb_store::records::Category;
use fgdb_store::{Reader, Result};

use crate::plan::comparison::line_of;
use crate::plan::syntax::operations::{Operations, line_name};

/// For each name, with a family as `x[*]`, the numbers of its first line and its last.
type LinesOfNames = HashMap<String, RangeInclusive<usize>>;

/// Reads each study file once, when it is first asked about.
#[derive(Default)]
pub(super) struct Rebound(HashMap<PathBuf, LinesOfNames>);

impl Rebound {
    /// Whether the study file of `result` makes `input` both before and after it.
    pub(super) fn is_around(&mut self, store: &Reader, input: &str, result: &str) -> Result<bool> {
        let (input, result) = (line_of(input).0, line_of(result).0);
        let Some(file) = store.study_file(Category::Data, &result)? else {
            return Ok(false);
        };
        let lines = self.0.entry(file).or_insert_with_key(|file| lines_in(file));
        Ok(match (lines.get(&input), lines.get(&result)) {
            (Some(input), Some(result)) => input.contains(result.end()),
            _ => false,
        })
    }
}

/// A file that cannot be read has none.
fn lines_in(file: &Path) -> LinesOfNames {
    let mut lines = LinesOfNames::new();
    let Ok(operations) = Operations::open(file) else {
        return lines;
    };
    for operation in &operations.lines {
        let name = line_name(&operation.output, !operation.indices.is_empty());
        let first = lines
            .get(&name)
            .map_or(operation.line, |so_far| *so_far.start());
        lines.insert(name, first..=operation.line);
    }
    lines
}
