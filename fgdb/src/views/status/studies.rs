//! Asks the planner what the study files say now. Each is planned once, however many names it has.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use fgdb_store::records::{Block, Category, Incomplete};
use fgdb_store::{Error, Reader, Result, listed};
use tempfile::TempDir;

use crate::config::Config;
use crate::plan::comparison::{Comparison, LineChange, line_of};
use crate::plan::syntax::operations::{Operations, line_name};
use crate::worker::supervise::Supervisor;

/// `Incomplete` names this many of the missing members.
const MOST_NAMED: usize = 1000;

/// For each block, under the name that it has here, why it is not what its study file says.
pub(super) fn reasons_in_lines(
    store: &Reader,
    blocks: &[Block],
    config: &Config,
) -> Result<Vec<Option<LineReason>>> {
    let lines = blocks
        .iter()
        .map(|block| (block.category, line_of(&block.name).0));
    let mut reasons = Vec::from_iter(blocks.iter().map(|_| None));
    for (file, positions) in by_study_file(store, lines)? {
        let shown = file_name(&file);
        let compared = with_comparison(store, &file, config, |comparison| {
            for &position in &positions {
                let block = &blocks[position];
                let change = comparison.change_of(&block.name, block)?;
                reasons[position] = change.map(|change| {
                    LineReason::Changed(match change {
                        LineChange::Removed => format!("its line was removed from {shown}"),
                        LineChange::Edited => {
                            format!("its line in {shown} says something else now")
                        }
                        LineChange::LeftOut => format!("its line in {shown} leaves it out now"),
                    })
                });
            }
            Ok(())
        })?;
        if let Err(mistake) = compared {
            for position in positions {
                let reason = format!("its study file cannot be run: {mistake}");
                reasons[position] = Some(LineReason::Unknown(reason));
            }
        }
    }
    Ok(reasons)
}

pub(super) enum LineReason {
    Changed(String),
    /// The file has a mistake, so what it says is not known.
    Unknown(String),
}

/// Those of the families to which their study files would now add members.
pub(super) fn grown_families(
    store: &Reader,
    families: &[String],
    config: &Config,
) -> Result<Vec<Incomplete>> {
    let lines = families
        .iter()
        .map(|family| (Category::Data, line_name(family, true)));
    let mut grown = Vec::new();
    for (file, positions) in by_study_file(store, lines)? {
        // A mistake in the file is reported for each member.
        let _ = with_comparison(store, &file, config, |comparison| {
            for family in positions.iter().map(|&position| &families[position]) {
                let mut new = comparison.new_members(family)?;
                let count = new.len();
                if count > 0 {
                    let reason =
                        format!("{} now has {} too", file_name(&file), listed(new.clone()));
                    new.truncate(MOST_NAMED);
                    grown.push(Incomplete::of_grown_family(family, new, count, reason));
                }
            }
            Ok(())
        })?;
    }
    Ok(grown)
}

/// The positions of the lines that each file governs. A file that is gone, as on another machine,
/// says nothing.
fn by_study_file(
    store: &Reader,
    lines: impl Iterator<Item = (Category, String)>,
) -> Result<BTreeMap<PathBuf, Vec<usize>>> {
    let mut positions_of_lines: BTreeMap<_, (Category, Vec<usize>)> = BTreeMap::new();
    for (position, (category, name)) in lines.enumerate() {
        let entry = positions_of_lines.entry((category.as_str(), name));
        entry.or_insert((category, Vec::new())).1.push(position);
    }
    let mut files: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for ((_, name), (category, positions)) in positions_of_lines {
        if let Some(file) = store.study_file(category, &name)? {
            files.entry(file).or_default().extend(positions);
        }
    }
    files.retain(|file, _| file.is_file());
    Ok(files)
}

/// The inner error is the file's own.
fn with_comparison(
    store: &Reader,
    file: &Path,
    config: &Config,
    ask: impl FnOnce(&Comparison) -> Result,
) -> Result<Result<(), Error>> {
    // Only a new function needs it, so a full disk stops no `cat`.
    let scratch = tempfile::tempdir_in(&config.temp_dir);
    let scratch = scratch.as_ref().map_or(&*config.temp_dir, TempDir::path);
    let operations = match Operations::open(file) {
        Ok(operations) => operations,
        Err(mistake) => return Ok(Err(mistake)),
    };
    match Comparison::new(store, &operations, scratch, Supervisor::new(config, &())) {
        Ok(comparison) => ask(&comparison).map(Ok),
        Err(mistake) => Ok(Err(mistake)),
    }
}

fn file_name(file: &Path) -> String {
    file.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}
