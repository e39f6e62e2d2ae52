use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

pub(crate) const PYTHON: &str = "python3";
pub(crate) const LIBRARY_NAME: &str = if cfg!(target_os = "macos") {
    "libNAME.dylib"
} else {
    "libNAME.so"
};

/// # Safety
/// Loading runs the library's initialisers.
pub(crate) unsafe fn open_library(path: &Path) -> Result<libloading::Library, libloading::Error> {
    // SAFETY: the caller's. Lazy binding would turn a missing import into a death in mid-run.
    unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) }.map(Into::into)
}

/// Takes the worker's stdin and stdout for its channel. The block then reads nothing from stdin,
/// and what it prints goes to stderr.
pub(crate) fn take_channel() -> io::Result<(File, File)> {
    let channel = (
        io::stdin().as_fd().try_clone_to_owned()?.into(),
        io::stdout().as_fd().try_clone_to_owned()?.into(),
    );
    let nothing = File::open("/dev/null")?;
    // SAFETY: all four descriptors are open, and 0 and 1 stay open.
    if unsafe { libc::dup2(nothing.as_raw_fd(), 0) < 0 || libc::dup2(2, 1) < 0 } {
        return Err(io::Error::last_os_error());
    }
    #[cfg(target_os = "linux")]
    // SAFETY: it takes no pointer. Orphans become the worker's children, where `kill_tree` finds them.
    unsafe {
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong)
    };
    Ok(channel)
}

/// A worker and all that it starts: its process group.
pub(crate) struct ProcessTree(u32);

impl ProcessTree {
    pub(crate) fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let child = command.process_group(0).spawn()?;
        let tree = Self(child.id());
        Ok((child, tree))
    }

    pub(crate) fn kill(&self) {
        kill_tree(self.0);
    }
}

/// Ends the calling worker and all that it started.
pub(crate) fn kill_own_tree() -> ! {
    kill_tree(std::process::id());
    std::process::exit(1)
}

fn kill_tree(leader: u32) {
    // Linux lists descendants, which finds those that left the group. Elsewhere the list is empty.
    let mut found = vec![leader];
    let mut next = 0;
    while let Some(&pid) = found.get(next) {
        for task in fs::read_dir(format!("/proc/{pid}/task"))
            .into_iter()
            .flatten()
            .flatten()
        {
            let children = fs::read_to_string(task.path().join("children")).unwrap_or_default();
            found.extend(
                children
                    .split_whitespace()
                    .filter_map(|child| child.parse::<u32>().ok()),
            );
        }
        next += 1;
    }
    for target in found[1..]
        .iter()
        .map(|&pid| pid as i32)
        .chain([-(leader as i32)])
    {
        // SAFETY: it takes no pointer.
        unsafe { libc::kill(target, libc::SIGKILL) };
    }
}

/// What ended a process, unless it exited by itself.
pub(crate) fn crash_cause(status: ExitStatus) -> Option<String> {
    Some(match status.signal()? {
        libc::SIGSEGV => "a segmentation fault (SIGSEGV)".into(),
        libc::SIGABRT => "an abort (SIGABRT)".into(),
        libc::SIGKILL => "SIGKILL, perhaps for lack of memory".into(),
        _ => status.to_string(),
    })
}

/// Makes a file read-only, and puts it on the disk.
pub(crate) fn seal_file(path: &Path, metadata: &Metadata) -> io::Result<()> {
    fs::set_permissions(
        path,
        Permissions::from_mode(metadata.mode() & 0o555 | 0o400),
    )?;
    File::open(path)?.sync_all()
}

pub(crate) fn rename_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to)
}

pub(crate) fn is_executable(metadata: &Metadata) -> bool {
    metadata.is_file() && metadata.mode() & 0o100 != 0
}

pub(crate) fn sync_folder(path: &Path) -> io::Result<()> {
    match File::open(path)?.sync_all() {
        // Some network and shared-folder file systems cannot sync a folder.
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported
            ) =>
        {
            Ok(())
        }
        result => result,
    }
}

pub(crate) fn make_writable(path: &Path, metadata: &Metadata) -> io::Result<()> {
    fs::set_permissions(
        path,
        Permissions::from_mode(metadata.mode() | if metadata.is_dir() { 0o700 } else { 0o600 }),
    )
}

/// Whether the file has another name too, through which it could change.
pub(crate) fn is_hard_linked(_: &Path, metadata: &Metadata) -> bool {
    metadata.nlink() > 1
}

/// Differs after any write to the file.
pub(crate) fn stamp(metadata: &Metadata) -> [u64; 4] {
    [
        metadata.len(),
        metadata.ino(),
        metadata.ctime() as u64,
        metadata.ctime_nsec() as u64,
    ]
}
