//! Of a study file, an archive has only the lines that made its results.

use std::collections::{BTreeMap, BTreeSet};

use fgdb_store::files::digest;
use fgdb_store::records::StudyLine;
use fgdb_store::{Reader, Result};

use crate::archive::manifest::PackedBlock;
use crate::plan::syntax::operations::Operations;

struct Excerpt {
    text: String,
    digest: String,
    /// For the number of each line that is kept, its new one.
    numbers: BTreeMap<usize, usize>,
}

/// Makes the blocks' runs refer to excerpts, and returns those.
pub(super) fn cut_down(store: &Reader, blocks: &mut [PackedBlock]) -> Result<BTreeSet<String>> {
    let mut lines: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for study in blocks
        .iter()
        .filter_map(|block| block.run.as_ref()?.study.as_ref())
    {
        lines
            .entry(study.text.clone())
            .or_default()
            .insert(study.line);
    }
    let mut excerpts = BTreeMap::new();
    for (digest, lines) in lines {
        if let Some(excerpt) = store
            .study(&digest)?
            .and_then(|text| Excerpt::new(&text, &lines))
        {
            excerpts.insert(digest, excerpt);
        }
    }
    for run in blocks.iter_mut().filter_map(|block| block.run.as_mut()) {
        run.study = run.study.take().and_then(|old| {
            let excerpt = excerpts.get(&old.text)?;
            Some(StudyLine {
                text: excerpt.digest.clone(),
                line: *excerpt.numbers.get(&old.line)?,
            })
        });
    }
    Ok(excerpts.into_values().map(|excerpt| excerpt.text).collect())
}

impl Excerpt {
    /// `None` for a text that this release cannot read, which a later one may have sent.
    fn new(whole: &str, operations: &BTreeSet<usize>) -> Option<Self> {
        let kept = Operations::read("", whole.as_bytes())
            .ok()?
            .lines_needed_by(operations);
        let mut text = String::new();
        for (_, line) in (1..)
            .zip(whole.lines())
            .filter(|(number, _)| kept.contains(number))
        {
            text += line;
            text.push('\n');
        }
        Some(Self {
            digest: digest::of_bytes(&text),
            text,
            numbers: kept.into_iter().zip(1..).collect(),
        })
    }
}
