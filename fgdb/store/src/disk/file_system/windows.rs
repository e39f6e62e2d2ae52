//! Syncing, renaming and protecting files.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::time::SystemTime;

use tempfile::TempPath;
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_FLAG_BACKUP_SEMANTICS, GetFileInformationByHandle,
};

/// The longest path that a block can open, unless both it and the system have opted for more.
pub const LONGEST_PATH: usize = 259;
/// With the way from a step's current folder to its output, this leaves 11 characters for the name
/// of a file.
pub const LONGEST_STORE_PATH: usize = 150;
/// What `path_length` counts.
pub const PATH_UNIT: &str = "characters";

/// The length that the system's limits apply to.
pub fn path_length(path: &Path) -> usize {
    path.as_os_str().encode_wide().count()
}

/// Makes a file read-only if the file system can. Who may read it is inherited from its folder.
pub fn protect_file(path: &Path, metadata: &Metadata, _usual: &Permissions) {
    // Some shares refuse this. The hashes show a change all the same.
    let _ = set_readonly(path, metadata, true);
}

/// This takes write access, so a read-only file is writable meanwhile.
pub fn sync_file(path: &Path) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    let is_readonly = metadata.permissions().readonly();
    if is_readonly {
        make_writable(path, &metadata)?;
    }
    File::options().write(true).open(path)?.sync_all()?;
    if is_readonly {
        set_readonly(path, &metadata, true)?;
    }
    Ok(())
}

/// Renames a file, and fails if its new name is taken.
pub(crate) fn try_rename_new(from: &Path, to: &Path) -> io::Result<()> {
    let mut file = TempPath::try_from_path(from)?;
    // After a failure the file must stay, for the next attempt.
    file.disable_cleanup(true);
    Ok(file.persist_noclobber(to)?)
}

/// Every file system of Windows has locks.
pub fn is_lack_of_locks(_: &io::Error) -> bool {
    false
}

/// A file's name decides that here.
pub fn is_executable(_: &Metadata) -> bool {
    false
}

/// Fails, since Windows has no such bit.
pub fn flip_executable_bit(_: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Puts a folder's entries on the disk, where the file system can.
pub fn sync_folder(path: &Path) -> io::Result<()> {
    // Not every file system can flush a folder; NTFS journals its entries in any case.
    let folder = File::options()
        .write(true)
        .custom_flags(FILE_FLAG_BACKUP_SEMANTICS)
        .open(path);
    if let Ok(folder) = folder {
        let _ = folder.sync_all();
    }
    Ok(())
}

/// Takes the read-only attribute off a file or a folder.
pub fn make_writable(path: &Path, metadata: &Metadata) -> io::Result<()> {
    set_readonly(path, metadata, false)
}

fn set_readonly(path: &Path, metadata: &Metadata, readonly: bool) -> io::Result<()> {
    let mut permissions = metadata.permissions();
    permissions.set_readonly(readonly);
    fs::set_permissions(path, permissions)
}

/// Whether the file has another name too, through which it could change.
#[allow(unsafe_code)]
pub fn is_hard_linked(path: &Path, _: &Metadata) -> bool {
    let Ok(file) = File::open(path) else {
        return false;
    };
    let mut information = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: The handle is open, and the struct is ours to fill.
    let filled = unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut information) };
    filled != 0 && information.nNumberOfLinks > 1
}

/// The time of the last write, since the standard library gives no time of change here.
pub fn last_change(metadata: &Metadata) -> SystemTime {
    metadata.modified().unwrap_or_else(|_| SystemTime::now())
}

/// A text that mostly changes when another file takes this file's name.
pub fn file_identity(metadata: &Metadata) -> String {
    metadata.creation_time().to_string()
}

/// Makes `link` lead to `target`, if the user has the right to make links.
pub fn leave_link(link: &Path, target: &Path) {
    let _ = if target.is_dir() {
        std::os::windows::fs::symlink_dir(target, link)
    } else {
        std::os::windows::fs::symlink_file(target, link)
    };
}
