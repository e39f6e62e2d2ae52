//! Failures that the length of the store's path may have caused. Such a path is not refused ahead,
//! since some systems and blocks do take it.

use std::path::Path;

use crate::disk::file_system;
use crate::disk::file_system::{LONGEST_STORE_PATH, PATH_UNIT};
use crate::disk::real_path::existing_real_path;
use crate::model::error::{Error, ErrorKind};

/// `None` unless the path is longer than what works for sure.
pub(crate) fn hint(root: &Path) -> Option<String> {
    // SQLite follows links on Unix, and a canonical path has a prefix on Windows.
    let real = existing_real_path(root).ok().filter(|_| cfg!(unix));
    let length = file_system::path_length(real.as_deref().unwrap_or(root));
    if length <= LONGEST_STORE_PATH {
        return None;
    }
    Some(format!(
        "the store's path has {length} {PATH_UNIT}, and only up to {LONGEST_STORE_PATH} are sure \
         to work on this system; move the store to a shorter path"
    ))
}

/// On Windows nearly any failure can come from a long path, so the hint joins the error's own.
pub fn with_long_path_hint(error: Error, root: &Path) -> Error {
    let may_be_the_cause =
        cfg!(windows) && matches!(error.kind(), ErrorKind::Other | ErrorKind::Crashed);
    let Some(hint) = hint(root).filter(|_| may_be_the_cause) else {
        return error;
    };
    let joined = match error.hint() {
        Some(own) if own == hint => hint,
        Some(own) => format!("{own}; also, {hint}"),
        None => hint,
    };
    error.with_hint(joined)
}
