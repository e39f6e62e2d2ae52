//! Which folder is the store.

use std::path::{Path, PathBuf};

use crate::layout::{INDEX_FILE, JOURNAL, PICKLE_FILE, STAGING};
use crate::model::error::{Error, ErrorKind};

/// The store of a project, within the project's folder.
pub(crate) const HIDDEN_STORE: &str = ".fgdb";

/// The store that a user means who names this folder: its `.fgdb/` if it has one, and else itself.
pub fn named_store(folder: &Path) -> PathBuf {
    store_at(folder).unwrap_or_else(|| folder.into())
}

/// The nearest folder, from this one upwards, that is a store or has one in `.fgdb/`.
pub fn nearest_store(folder: &Path) -> Option<PathBuf> {
    folder.ancestors().find_map(store_at)
}

/// The store that is in this very folder, or else the `.fgdb/` that a new one would be.
pub fn own_store(folder: &Path) -> PathBuf {
    store_at(folder).unwrap_or_else(|| folder.join(HIDDEN_STORE))
}

/// The folder by which users know a store: its own, or the project's for a `.fgdb/`.
pub fn project_folder(root: &Path) -> &Path {
    root.parent()
        .filter(|_| root.ends_with(HIDDEN_STORE))
        .unwrap_or(root)
}

/// Any one of these is enough, since a store may have lost the others.
pub(crate) fn is_store(folder: &Path) -> bool {
    let signs = [JOURNAL, INDEX_FILE, PICKLE_FILE, STAGING];
    signs.iter().any(|name| folder.join(name).exists())
}

fn store_at(folder: &Path) -> Option<PathBuf> {
    let hidden = folder.join(HIDDEN_STORE);
    if hidden.is_dir() {
        return Some(hidden);
    }
    is_store(folder).then(|| folder.into())
}

pub(crate) fn no_store(root: &Path) -> Error {
    let message = format!("there is no store in {}", root.display());
    let hint = "create one with `fgdb init`, or name one with --store or FGDB_STORE";
    Error::of(ErrorKind::NotFound, message).with_hint(hint)
}
