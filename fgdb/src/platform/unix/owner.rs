//! Whose a file is.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// `false` if that cannot be told.
pub(crate) fn belongs_to_another_user(path: &Path) -> bool {
    let user = rustix::process::geteuid().as_raw();
    path.metadata().is_ok_and(|metadata| metadata.uid() != user)
}
