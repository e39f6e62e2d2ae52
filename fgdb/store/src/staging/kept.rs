//! The files that were not stored. Each set of them is one folder in `.fgdb-failed/`.
//!
//! The folder of a failed step, with its checkpoints, is named after the step. A `.reads` file
//! beside it lists the blocks that the step read. The folder goes when that name next succeeds or
//! fails, or when one of those blocks is dropped.
//!
//! A folder that may be someone's only copy is named `kept-HEAD`, and fgdb never removes it.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::disk::folder::FolderEntry;
use crate::disk::{digest, folder, retrying};
use crate::folders::identity::Identity;
use crate::folders::system_file;
use crate::layout::FAILED;
use crate::model::block::{Block, Category, SYSTEM_FILE};
use crate::model::error::{Result, WithPath};
use crate::model::name;
use crate::model::run::RunRecord;

const LASTING_PREFIX: &str = "kept-";
/// The folder in which the user repeats a name's failed step by hand.
const SCRATCH_ENDING: &str = "-again";
const READS_ENDING: &str = ".reads";
/// A folder's name is shorter than a code, so that every path which fitted in the stage fits here.
const NAME_CHARS: usize = 24;
const DIGEST_DIGITS: usize = 16;

/// What must be known of a step to keep its files.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StagedStep {
    name: String,
    /// The codes of its inputs and of its function.
    reads: Vec<String>,
}

impl StagedStep {
    pub(crate) fn new(name: &str, record: &RunRecord) -> Self {
        Self {
            name: name.into(),
            reads: record.blocks_read().cloned().collect(),
        }
    }
}

/// Moves a folder, which is named by a code, to where it stays until the user removes it.
pub(crate) fn keep_for_good(root: &Path, folder: &Path) -> Result<PathBuf> {
    let code = folder.file_name().unwrap_or_default().to_string_lossy();
    let kept = lasting_path(root, &code)?;
    retrying::rename(folder, &kept).with_path("create", &kept)?;
    Ok(kept)
}

/// The path for a new folder that stays until the user removes it.
pub(crate) fn lasting_path(root: &Path, code: &str) -> Result<PathBuf> {
    Ok(failed_folder(root)?.join(format!("{LASTING_PREFIX}{}", &code[..name::HEAD])))
}

/// The `kept-HEAD` folders in `parent`, sorted.
pub(crate) fn lasting_folders_in(parent: &Path) -> Vec<PathBuf> {
    let mut names = folder::names(parent);
    names.retain(|name| name.strip_prefix(LASTING_PREFIX).is_some_and(name::is_head));
    names.iter().map(|name| parent.join(name)).collect()
}

/// Moves a failed step's output to the folder of its name, and returns that. A step that wrote no
/// byte leaves the files of the failure before it.
pub(crate) fn keep_failed(
    root: &Path,
    output: &Path,
    step: &StagedStep,
) -> Result<Option<PathBuf>> {
    if !folder::is_real(output) || lacks_data(output) {
        return Ok(None);
    }
    let kept = make_room(root, &folder_name(&step.name), step)?;
    retrying::rename(output, &kept).with_path("create", &kept)?;
    Ok(Some(kept))
}

/// Makes an empty output for repeating a step by hand. Its parent is in `.fgdb-failed/`, and goes
/// when the name's kept files would.
pub fn scratch_output(root: &Path, name: &str, record: &RunRecord) -> Result<PathBuf> {
    let scratch_name = folder_name(name) + SCRATCH_ENDING;
    let output = make_room(root, &scratch_name, &StagedStep::new(name, record))?.join("out");
    fs::create_dir_all(&output).with_path("create", &output)?;
    let header = Identity::new(name)?.header(root, name, Category::Data);
    system_file::write(&output, &header, None)?;
    Ok(output)
}

/// Removes the folder of that name, notes what its next one is made from, and returns its path.
fn make_room(root: &Path, name: &str, step: &StagedStep) -> Result<PathBuf> {
    let failed = failed_folder(root)?;
    let path = failed.join(name);
    retrying::remove_folder(&path).with_path("remove", &path)?;
    fs::write(reads_file(&path), step.reads.join("\n")).with_path("write in", &failed)?;
    Ok(path)
}

fn failed_folder(root: &Path) -> Result<PathBuf> {
    let failed = root.join(FAILED);
    fs::create_dir_all(&failed).with_path("create", &failed)?;
    Ok(failed)
}

/// Removes the files of these names, which have now succeeded.
pub(crate) fn remove_outdated<'a>(root: &Path, names: impl Iterator<Item = &'a str>) {
    let failed = root.join(FAILED);
    let kept: HashSet<_> = folder::names(&failed).into_iter().collect();
    if kept.is_empty() {
        return;
    }
    let with_scratch = |name: String| [name.clone() + SCRATCH_ENDING, name];
    for folder_name in names
        .map(folder_name)
        .flat_map(with_scratch)
        .filter(|name| kept.contains(name))
    {
        // The name's next success tries again.
        let _ = remove(&failed.join(folder_name));
    }
}

/// Erases the files of each step that read one of these blocks.
pub(crate) fn erase_readers_of(root: &Path, blocks: &[Block]) -> Result {
    for kept in readers_of(root, blocks)? {
        remove(&kept)?;
    }
    Ok(())
}

/// The folders of the steps that read one of these blocks.
pub(crate) fn readers_of(root: &Path, blocks: &[Block]) -> Result<Vec<PathBuf>> {
    let failed = root.join(FAILED);
    let mut folders = Vec::new();
    let codes: HashSet<_> = blocks.iter().map(|block| block.code.as_str()).collect();
    for file_name in folder::names(&failed) {
        let Some(folder_name) = file_name.strip_suffix(READS_ENDING) else {
            continue;
        };
        let reads = fs::read_to_string(failed.join(&file_name)).with_path("read", &failed)?;
        if reads.lines().any(|code| codes.contains(code)) {
            folders.push(failed.join(folder_name));
        }
    }
    Ok(folders)
}

/// The folders with the files of failed steps that read one of these blocks. Those in which a step
/// is repeated by hand are left out.
pub fn failed_steps_that_read(root: &Path, blocks: &[Block]) -> Result<Vec<PathBuf>> {
    let mut folders = readers_of(root, blocks)?;
    folders.retain(|folder| !folder.to_string_lossy().ends_with(SCRATCH_ENDING));
    Ok(folders)
}

/// Says where these folders of failed steps are, in one line however many they are.
pub fn where_files_are_kept(root: &Path, folders: &[PathBuf]) -> Option<String> {
    match folders {
        [] => None,
        [only] => Some(format!(
            "the files of 1 step are kept in {}",
            only.display()
        )),
        _ => Some(format!(
            "the files of {} steps are kept in {}",
            folders.len(),
            root.join(FAILED).display()
        )),
    }
}

/// Whether a step has written no byte. An output that cannot be read counts as having data.
fn lacks_data(output: &Path) -> bool {
    let has_data = |entry: &FolderEntry| {
        entry.metadata.is_file() && entry.metadata.len() > 0 && entry.name != SYSTEM_FILE
    };
    folder::entries(output).is_ok_and(|entries| !entries.iter().any(has_data))
}

fn remove(kept: &Path) -> Result {
    retrying::remove_folder(kept).with_path("remove", kept)?;
    retrying::remove_file(reads_file(kept)).with_path("remove", &reads_file(kept))
}

/// The digest keeps apart names that differ only in case, or in what a file's name cannot have.
fn folder_name(name: &str) -> String {
    let readable = name::for_file(name);
    let digest = digest::of_bytes(name);
    format!("{readable:.NAME_CHARS$}-{digest:.DIGEST_DIGITS$}")
}

fn reads_file(kept: &Path) -> PathBuf {
    let mut path = kept.as_os_str().to_owned();
    path.push(READS_ENDING);
    path.into()
}
