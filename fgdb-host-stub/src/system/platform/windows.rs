//! Windows.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::os::windows::io::{AsHandle, AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::ptr;
use std::time::Duration;

use libloading::os::windows::{LOAD_WITH_ALTERED_SEARCH_PATH, Library};
use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION};
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_FLAG_BACKUP_SEMANTICS, GetFileInformationByHandle,
};
use windows_sys::Win32::System::Console::{STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetStdHandle};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectExtendedLimitInformation, SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::CREATE_NEW_PROCESS_GROUP;

use crate::system::platform::{Channel, Stamp};

pub(crate) const LIBRARY_NAME: &str = "NAME.dll";

/// # Safety
/// Loading runs the library's initialisers.
pub(crate) unsafe fn open_library(path: &Path) -> Result<libloading::Library, libloading::Error> {
    // The loader takes only backslashes, and block.json may have `/`.
    let path: PathBuf = path.components().collect();
    // The flag finds the DLLs that lie beside the block.
    // SAFETY: The caller accepts that the initialisers run.
    let library = unsafe { Library::load_with_flags(&path, LOAD_WITH_ALTERED_SEARCH_PATH) }?;
    Ok(library.into())
}

/// Takes the worker's stdin and stdout for its channel. The block then reads nothing from stdin,
/// and what it prints goes to stderr.
pub(crate) fn take_channel() -> io::Result<Channel> {
    let channel = Channel {
        jobs: io::stdin().as_handle().try_clone_to_owned()?.into(),
        replies: io::stdout().as_handle().try_clone_to_owned()?.into(),
    };
    // The C runtime and Win32 each keep their own table of standard streams, so both are set.
    // SAFETY: The path is a C string, and the descriptors stay open for the life of the process.
    unsafe {
        let nothing = libc::open(c"NUL".as_ptr(), libc::O_RDONLY);
        require(libc::dup2(nothing, 0) == 0)?;
        require(libc::dup2(2, 1) == 0)?;
        require(SetStdHandle(STD_INPUT_HANDLE, libc::get_osfhandle(0) as _) != 0)?;
        require(SetStdHandle(STD_OUTPUT_HANDLE, libc::get_osfhandle(1) as _) != 0)?;
    }
    Ok(channel)
}

/// The system's last error, unless the call succeeded.
fn require(succeeded: bool) -> io::Result<()> {
    if succeeded {
        Ok(())
    } else {
        Err(io::Error::last_os_error())
    }
}

/// A worker and all that it starts: a job object, which also ends them if the host dies.
pub(crate) struct ProcessTree {
    job: OwnedHandle,
}

impl ProcessTree {
    /// The worker starts nothing before it is sent its job, so it joins the job object in time.
    pub(crate) fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let job = new_job_object()?;
        let child = command.creation_flags(CREATE_NEW_PROCESS_GROUP).spawn()?;
        // SAFETY: Both handles are open.
        let joined =
            unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) };
        require(joined != 0)?;
        Ok((child, Self { job }))
    }

    pub(crate) fn kill(&self) {
        // SAFETY: The handle is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) };
    }
}

fn new_job_object() -> io::Result<OwnedHandle> {
    // SAFETY: Both arguments may be NULL.
    let handle = unsafe { CreateJobObjectW(ptr::null(), ptr::null()) };
    require(!handle.is_null())?;
    // SAFETY: The handle is new, and nothing else owns it.
    let job = unsafe { OwnedHandle::from_raw_handle(handle) };

    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    // SAFETY: The handle is open, and the struct is the one that its class names.
    let limited = unsafe {
        SetInformationJobObject(
            handle,
            JobObjectExtendedLimitInformation,
            ptr::from_ref(&limits).cast(),
            size_of_val(&limits) as u32,
        )
    };
    require(limited != 0)?;
    Ok(job)
}

/// Ends the calling worker. The job object, closed with the host, ends all that it started.
pub(crate) fn kill_own_tree() -> ! {
    std::process::exit(1)
}

/// What ended a process, unless it exited by itself.
pub(crate) fn crash_cause(status: ExitStatus) -> Option<String> {
    match status.code()? as u32 {
        0xC000_0005 => Some("an access violation".into()),
        0xC000_0409 => Some("an abort".into()),
        exception @ 0xC000_0000..0xF000_0000 => Some(format!("exception {exception:#x}")),
        _ => None,
    }
}

/// Makes a file read-only, and puts it on the disk, which takes write access.
pub(crate) fn seal_file(path: &Path, metadata: &Metadata) -> io::Result<()> {
    make_writable(path, metadata)?;
    File::options().write(true).open(path)?.sync_all()?;
    set_readonly(path, metadata, true)
}

/// It fails for as long as a virus scanner or the search indexer has a file in the folder open.
pub(crate) fn rename_folder(from: &Path, to: &Path) -> io::Result<()> {
    for _ in 0..600 {
        match fs::rename(from, to) {
            Err(error) if is_in_use(&error) => std::thread::sleep(Duration::from_millis(50)),
            result => return result,
        }
    }
    fs::rename(from, to)
}

fn is_in_use(error: &io::Error) -> bool {
    let code = error.raw_os_error().unwrap_or_default() as u32;
    code == ERROR_ACCESS_DENIED || code == ERROR_SHARING_VIOLATION
}

/// A file's name decides that here.
pub(crate) fn is_executable(_: &Metadata) -> bool {
    false
}

pub(crate) fn sync_folder(path: &Path) -> io::Result<()> {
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

pub(crate) fn make_writable(path: &Path, metadata: &Metadata) -> io::Result<()> {
    set_readonly(path, metadata, false)
}

fn set_readonly(path: &Path, metadata: &Metadata, readonly: bool) -> io::Result<()> {
    let mut permissions = metadata.permissions();
    permissions.set_readonly(readonly);
    fs::set_permissions(path, permissions)
}

/// Whether the file has another name too, through which it could change.
pub(crate) fn is_hard_linked(path: &Path, _: &Metadata) -> bool {
    let Ok(file) = File::open(path) else {
        return false;
    };
    let mut information = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: The handle is open, and the struct is ours to fill.
    let filled = unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut information) };
    filled != 0 && information.nNumberOfLinks > 1
}

pub(crate) fn stamp(metadata: &Metadata) -> Stamp {
    Stamp([
        metadata.len(),
        metadata.creation_time(),
        metadata.last_write_time(),
        metadata.file_attributes().into(),
    ])
}
