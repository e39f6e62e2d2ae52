//! Syncing, renaming and protecting files.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::io::Errno;
use tempfile::TempPath;

/// The longest path that a block can open. Linux allows more.
pub const LONGEST_PATH: usize = 1023;
/// SQLite takes paths of up to 512 bytes, with the name of its own journal.
pub const LONGEST_STORE_PATH: usize = 480;
/// What `path_length` counts.
pub const PATH_UNIT: &str = "bytes";

/// The length that the system's limits apply to.
pub fn path_length(path: &Path) -> usize {
    path.as_os_str().len()
}

/// Makes a file read-only if the file system can. Those may read it who may read a new folder,
/// whose permissions are `usual`.
pub fn protect_file(path: &Path, metadata: &Metadata, usual: &Permissions) {
    let wanted = if is_executable(metadata) {
        0o555
    } else {
        0o444
    };
    let mode = (usual.mode() | 0o500) & wanted;
    // FAT and many shares refuse this. The hashes show a change all the same.
    let _ = fs::set_permissions(path, Permissions::from_mode(mode));
}

/// Puts a file's bytes on the disk.
pub fn sync_file(path: &Path) -> io::Result<()> {
    sync(&File::open(path)?)
}

fn sync(file: &File) -> io::Result<()> {
    match file.sync_all() {
        // On macOS that was F_FULLFSYNC, which SMB and others refuse.
        Err(error) if cfg!(target_os = "macos") && is_unsupported(&error) => {
            Ok(rustix::fs::fsync(file)?)
        }
        result => result,
    }
}

fn is_unsupported(error: &io::Error) -> bool {
    let refusals = [
        Errno::INVAL,
        Errno::NOSYS,
        Errno::NOTSUP,
        Errno::NOTTY,
        Errno::OPNOTSUPP,
    ];
    Errno::from_io_error(error).is_some_and(|code| refusals.contains(&code))
}

/// Whether the file system has no locks to give, as NFS without its lock service.
pub fn is_lack_of_locks(error: &io::Error) -> bool {
    Errno::from_io_error(error) == Some(Errno::NOLCK)
}

/// Renames a file, and fails if its new name is taken.
pub(crate) fn try_rename_new(from: &Path, to: &Path) -> io::Result<()> {
    let draft = match TempPath::try_from_path(from)?.persist_noclobber(to) {
        Ok(()) => return Ok(()),
        Err(failure) => failure.path,
    };
    // exFAT through FUSE has neither such a rename nor links, so its writers take turns instead.
    let folder = File::open(to.parent().unwrap_or(to))?;
    folder.lock()?;
    if to.try_exists()? {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    Ok(draft.persist(to)?)
}

/// Makes `link` lead to `target`, if the file system can.
pub fn leave_link(link: &Path, target: &Path) {
    let _ = std::os::unix::fs::symlink(target, link);
}

/// Whether it is a file that its owner may run.
pub fn is_executable(metadata: &Metadata) -> bool {
    metadata.is_file() && metadata.mode() & 0o100 != 0
}

/// Whoever may read the file may then run it, or else no one may.
pub fn flip_executable_bit(path: &Path) -> io::Result<()> {
    let before = fs::symlink_metadata(path)?;
    let mode = if is_executable(&before) {
        before.mode() & !0o111
    } else {
        before.mode() | (before.mode() & 0o444) >> 2
    };
    if before.is_file() {
        fs::set_permissions(path, Permissions::from_mode(mode))?;
    }
    // Some file systems accept the call and do nothing.
    if is_executable(&fs::symlink_metadata(path)?) == is_executable(&before) {
        return Err(io::ErrorKind::Unsupported.into());
    }
    Ok(())
}

/// Puts a folder's entries on the disk, where the file system can.
pub fn sync_folder(path: &Path) -> io::Result<()> {
    match sync(&File::open(path)?) {
        // Some network and shared-folder file systems cannot sync a folder.
        Err(error) if is_unsupported(&error) => Ok(()),
        result => result,
    }
}

/// Lets its owner change or remove a file or a folder.
pub fn make_writable(path: &Path, metadata: &Metadata) -> io::Result<()> {
    let owners_rights = if metadata.is_dir() { 0o700 } else { 0o600 };
    let mode = metadata.mode() | owners_rights;
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// Whether the file has another name too, through which it could change.
pub fn is_hard_linked(_: &Path, metadata: &Metadata) -> bool {
    metadata.nlink() > 1
}

/// No program can set this time back.
pub fn last_change(metadata: &Metadata) -> SystemTime {
    let seconds = metadata.ctime().max(0) as u64;
    SystemTime::UNIX_EPOCH + Duration::new(seconds, metadata.ctime_nsec() as u32)
}

/// A text that changes when another file takes this file's name. FAT has no true time of change, so
/// the time of the last write is part of it.
pub fn file_identity(metadata: &Metadata) -> String {
    format!("{}/{}", metadata.ino(), metadata.mtime())
}
