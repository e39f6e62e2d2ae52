//! Linux and macOS.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

use crate::system::platform::{Channel, Stamp};

pub(crate) const LIBRARY_NAME: &str = if cfg!(target_os = "macos") {
    "libNAME.dylib"
} else {
    "libNAME.so"
};

/// # Safety
/// Loading runs the library's initialisers.
pub(crate) unsafe fn open_library(path: &Path) -> Result<libloading::Library, libloading::Error> {
    // Lazy binding would turn a missing import into a death in the middle of a run.
    // SAFETY: The caller accepts that the initialisers run.
    let library = unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) }?;
    Ok(library.into())
}

/// Takes the worker's stdin and stdout for its channel. The block then reads nothing from stdin,
/// and what it prints goes to stderr.
pub(crate) fn take_channel() -> io::Result<Channel> {
    let channel = Channel {
        jobs: io::stdin().as_fd().try_clone_to_owned()?.into(),
        replies: io::stdout().as_fd().try_clone_to_owned()?.into(),
    };
    let nothing = File::open("/dev/null")?;
    redirect(libc::STDIN_FILENO, nothing.as_raw_fd())?;
    redirect(libc::STDOUT_FILENO, libc::STDERR_FILENO)?;
    adopt_orphans();
    Ok(channel)
}

fn redirect(stream: RawFd, target: RawFd) -> io::Result<()> {
    // SAFETY: Both descriptors are open, and the standard stream stays open.
    if unsafe { libc::dup2(target, stream) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}

/// On Linux, orphans below this process become its children, where `descendants` finds them.
fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    // SAFETY: This call takes no pointer.
    unsafe {
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong);
    }
}

/// A worker and all that it starts: its process group.
pub(crate) struct ProcessTree {
    leader: i32,
}

impl ProcessTree {
    pub(crate) fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let child = command.process_group(0).spawn()?;
        let leader = child.id() as i32;
        Ok((child, Self { leader }))
    }

    pub(crate) fn kill(&self) {
        let mut targets = descendants(self.leader);
        // A negative id means a whole group.
        targets.push(-self.leader);
        for target in targets {
            // SAFETY: This call takes no pointer.
            unsafe { libc::kill(target, libc::SIGKILL) };
        }
    }
}

/// Ends the calling worker and all that it started.
pub(crate) fn kill_own_tree() -> ! {
    let leader = std::process::id() as i32;
    ProcessTree { leader }.kill();
    std::process::exit(1)
}

/// This finds the processes that have left the group too. Only Linux lists any.
fn descendants(ancestor: i32) -> Vec<i32> {
    let mut found = Vec::new();
    let mut waiting = vec![ancestor];
    while let Some(parent) = waiting.pop() {
        let Ok(threads) = fs::read_dir(format!("/proc/{parent}/task")) else {
            continue;
        };
        for thread in threads.flatten() {
            let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            for child in children.split_whitespace().flat_map(str::parse::<i32>) {
                found.push(child);
                waiting.push(child);
            }
        }
    }
    found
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
