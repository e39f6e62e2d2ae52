//! Checks a manifest, which comes from someone else, before anything is done with it.

use std::collections::{HashMap, HashSet};

use fgdb_store::files::digest;
use fgdb_store::records::{Category, RunRecord, SYSTEM_FILE};
use fgdb_store::syntax::name;
use fgdb_store::{Error, Result};

use crate::archive::manifest::{Manifest, PackedBlock};

/// No store has room for a block of this size, and the index holds no much larger number.
const MOST_BYTES: u64 = 1 << 60;
/// A member's name has up to 255 characters for its family, and as many for each value.
const LONGEST_NAME: usize = 8 << 10;

pub(super) fn check(manifest: &Manifest) -> Result {
    let studies: HashSet<_> = manifest.studies.iter().map(digest::of_bytes).collect();
    let mut earlier = HashMap::new();
    for block in &manifest.blocks {
        if !name::is_code(&block.code) {
            return Err(Error::new(format!(
                "{:?} is not a code",
                block.code.chars().take(80).collect::<String>()
            )));
        }
        let study = block.run.as_ref().and_then(|run| run.study.as_ref());
        let has_study = study.is_none_or(|study| studies.contains(&study.text));
        check_block(block, &earlier)
            .and_then(|()| {
                require(
                    has_study,
                    "the text of its study file is missing or changed",
                )
            })
            .map_err(|error| error.within(format_args!("the block {}", block.code)))?;
        earlier.insert(block.code.as_str(), block.category);
    }
    Ok(())
}

/// Whether it stays within the folder that it is joined to, on every system.
pub(super) fn stays_inside(path: &str) -> bool {
    let is_plain = |part: &str| !matches!(part, "" | "." | "..") && !part.contains(['\\', '\0']);
    let has_drive =
        matches!(path.as_bytes(), [letter, b':', b'/', ..] if letter.is_ascii_alphabetic());
    path.split('/').all(is_plain) && !has_drive
}

fn check_block(block: &PackedBlock, earlier: &HashMap<&str, Category>) -> Result {
    require(
        !earlier.contains_key(block.code.as_str()),
        "it is listed twice",
    )?;
    require(
        block.category != Category::Root,
        "it is neither a function nor data",
    )?;
    require(is_printable(&block.name), "its name cannot be printed")?;
    require(is_time(&block.created), "its time is malformed")?;
    let sizes = block.files.values().map(|hashed| hashed.size);
    require(
        sizes.fold(0, u64::saturating_add) < MOST_BYTES,
        "it is too large",
    )?;
    for path in block.files.keys().chain(&block.structure.empty_folders) {
        let top = path.split('/').next().unwrap_or(path);
        if !stays_inside(path) || top.eq_ignore_ascii_case(SYSTEM_FILE) {
            return Err(Error::new(format!(
                "the path {path:?} is not safe to write on every system"
            )));
        }
    }
    require(
        block
            .files
            .values()
            .all(|hashed| name::is_code(&hashed.sha256)),
        "a hash is malformed",
    )?;
    match &block.run {
        Some(run) => check_run(run, block, earlier),
        None => Ok(()),
    }
}

fn check_run(run: &RunRecord, block: &PackedBlock, earlier: &HashMap<&str, Category>) -> Result {
    let is_earlier = |code: &String, category| earlier.get(code.as_str()) == Some(&category);
    require(
        run.inputs
            .iter()
            .all(|code| is_earlier(code, Category::Data))
            && run
                .function_code
                .iter()
                .chain(&run.modules)
                .all(|code| is_earlier(code, Category::Function)),
        "its function or an input does not come before it, so its lineage has a gap or a cycle",
    )?;
    let mut names = run
        .input_names
        .iter()
        .chain([&run.function])
        .chain(&run.machine);
    require(
        block.category == Category::Data
            && !block.history_lost
            && run.input_names.len() == run.inputs.len()
            && (run.function_code.is_none() || run.params.is_some())
            && names.all(|name| is_printable(name))
            && is_time(&run.started)
            && is_time(&run.finished),
        "its run is malformed",
    )
}

fn require(holds: bool, problem: &str) -> Result {
    if holds {
        return Ok(());
    }
    Err(Error::new(problem))
}

fn is_printable(name: &str) -> bool {
    name.len() <= LONGEST_NAME && !name.contains(char::is_control)
}

fn is_time(text: &Option<String>) -> bool {
    text.as_ref()
        .is_none_or(|text| text.parse::<jiff::Timestamp>().is_ok())
}
