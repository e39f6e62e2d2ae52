//! The one guard for every path at which a user asks for something to be written.
//!
//! It knows a store by its files, so it protects every store, and needs none to be open. A user's
//! own files in a store's folder are allowed.

use std::fs;
use std::path::Path;

use crate::disk::real_path::real_path;
use crate::disk::{file_system, retrying};
use crate::folders::locate::is_store;
use crate::layout::{INDEX_FILE, JOURNAL, PICKLE_FILE, STAGING};
use crate::model::error::{Error, Result, WithPath};
use crate::model::name;

/// The names of a store's own folders start so.
const OWN_PREFIX: &str = ".fgdb-";

/// Writes a file of the user's at an absolute path, in place of any that is there. It refuses a
/// path that leads to a part of a store.
pub fn write_output(path: &Path, text: &str) -> Result {
    guard_output(path)?;
    // Its other name may be in a store.
    if let Ok(metadata) = fs::metadata(path)
        && metadata.is_file()
        && file_system::is_hard_linked(path, &metadata)
    {
        retrying::remove_file(real_path(path)).with_path("replace", path)?;
    }
    fs::write(path, text).with_path("write", path)
}

/// Fails if writing at that absolute path, or making the folders on the way, would change a part of
/// a store.
pub fn guard_output(path: &Path) -> Result {
    let missing_folders = path.ancestors().skip(1).take_while(|path| !path.exists());
    for written in [path].into_iter().chain(missing_folders) {
        if let Some(part) = part_of_store(&real_path(written)) {
            let error = Error::new(format!("{} is {part}", path.display()));
            return Err(error.with_hint("writing there would damage the store; name another path"));
        }
    }
    Ok(())
}

/// The words for the part of a store that a real path is, or lies in.
fn part_of_store(real: &Path) -> Option<String> {
    let mut entries: Vec<_> = real.ancestors().collect();
    while let Some(entry) = entries.pop() {
        let (Some(store), Some(name)) = (entry.parent(), entry.file_name()) else {
            continue;
        };
        // Some file systems ignore case, and still give a path back as it was typed.
        let name = name.to_string_lossy().to_lowercase();
        // A step may run `fgdb` to write in its own output folder.
        if name == STAGING && entries.last().is_some_and(|stage| stage.is_dir()) {
            return None;
        }
        let part = if name::is_code(&name) {
            format!("within the stored block {}", &name[..name::HEAD])
        } else if name.starts_with(INDEX_FILE) || name == PICKLE_FILE {
            "the index of a store".into()
        } else if name.starts_with(OWN_PREFIX) || name == JOURNAL {
            format!("within the folder {name} of a store")
        } else {
            continue;
        };
        if is_store(store) {
            return Some(part);
        }
    }
    None
}
