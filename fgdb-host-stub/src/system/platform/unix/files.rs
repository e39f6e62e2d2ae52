//! Syncing, renaming and protecting files.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use crate::system::platform::Stamp;

/// Makes a file read-only, and puts it on the disk.
pub(crate) fn seal_file(path: &Path, metadata: &Metadata) -> io::Result<()> {
    let mode = (metadata.mode() & 0o555) | 0o400;
    fs::set_permissions(path, Permissions::from_mode(mode))?;
    File::open(path)?.sync_all()
}

pub(crate) fn rename_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to)
}

pub(crate) fn is_executable(metadata: &Metadata) -> bool {
    metadata.is_file() && metadata.mode() & 0o100 != 0
}

pub(crate) fn sync_folder(path: &Path) -> io::Result<()> {
    let Err(error) = File::open(path)?.sync_all() else {
        return Ok(());
    };
    match error.kind() {
        // Some network and shared-folder file systems cannot sync a folder.
        io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported => Ok(()),
        _ => Err(error),
    }
}

pub(crate) fn make_writable(path: &Path, metadata: &Metadata) -> io::Result<()> {
    let owners_rights = if metadata.is_dir() { 0o700 } else { 0o600 };
    let mode = metadata.mode() | owners_rights;
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// Whether the file has another name too, through which it could change.
pub(crate) fn is_hard_linked(_: &Path, metadata: &Metadata) -> bool {
    metadata.nlink() > 1
}

pub(crate) fn stamp(metadata: &Metadata) -> Stamp {
    Stamp([
        metadata.len(),
        metadata.ino(),
        metadata.ctime() as u64,
        metadata.ctime_nsec() as u64,
    ])
}
