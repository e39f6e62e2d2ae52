//! A worker's tree of processes.

use std::os::windows::io::{AsRawHandle, FromRawHandle, IntoRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::{io, ptr};

use fgdb_store::files::file_system::{LONGEST_PATH, path_length};
use windows_sys::Win32::Foundation::{
    ERROR_DIRECTORY, FALSE, HANDLE_FLAG_INHERIT, SetHandleInformation, TRUE,
};
use windows_sys::Win32::System::Console::{
    CTRL_C_EVENT, GenerateConsoleCtrlEvent, SetConsoleCtrlHandler,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectExtendedLimitInformation, SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, GetCurrentProcess,
};
use windows_sys::core::BOOL;

/// The status with which Visual C++'s `abort` and Rust's end a process.
pub(super) const ABORT_STATUS: u32 = 0xC000_0409;

/// The system's last error, unless the call succeeded.
pub(super) fn require(succeeded: bool) -> io::Result<()> {
    if succeeded {
        Ok(())
    } else {
        Err(io::Error::last_os_error())
    }
}

/// Starts a process that has only the streams which `command` gives it.
///
/// A child would inherit this process's own too. One whose parent is killed while it is being made
/// stays suspended for ever, and whoever reads our output would never see it end.
pub(crate) fn spawn(command: &mut Command) -> io::Result<Child> {
    // Windows refuses such a current folder too, but Wine overruns a buffer.
    if command.get_current_dir().map_or(0, path_length) >= LONGEST_PATH {
        return Err(io::Error::from_raw_os_error(ERROR_DIRECTORY as i32));
    }
    let streams = [
        io::stdin().as_raw_handle(),
        io::stdout().as_raw_handle(),
        io::stderr().as_raw_handle(),
    ];
    for stream in streams {
        // SAFETY: This call takes no pointer, and only fails for a stream that is not open.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
    command.spawn()
}

/// A worker and all that it starts: a job object, which also ends them if the host dies.
pub(crate) struct ProcessTree {
    job: OwnedHandle,
}

impl ProcessTree {
    /// The worker starts nothing before it is sent its job, so it joins the job object in time.
    pub(crate) fn spawn(
        command: &mut Command,
        is_interruptible: bool,
    ) -> io::Result<(Child, Self)> {
        let job = new_job_object()?;
        // Ctrl-C can be sent only to a whole console, so such a worker gets a hidden one of its
        // own.
        let flags = if is_interruptible {
            CREATE_NO_WINDOW
        } else {
            CREATE_NEW_PROCESS_GROUP
        };
        let child = spawn(command.creation_flags(flags))?;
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

    /// Windows has no gentler way for a process without a window.
    pub(crate) fn terminate(&self) {
        self.kill();
    }

    /// A job object keeps its processes when the worker dies, so `kill` has ended them.
    pub(crate) fn kill_orphans(&self) {}
}

pub(super) fn job_without_limits() -> io::Result<OwnedHandle> {
    // SAFETY: Both arguments may be NULL.
    let handle = unsafe { CreateJobObjectW(ptr::null(), ptr::null()) };
    require(!handle.is_null())?;
    // SAFETY: The handle is new, and nothing else owns it.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

/// Its processes end when its last handle is closed.
fn new_job_object() -> io::Result<OwnedHandle> {
    let job = job_without_limits()?;
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    // SAFETY: The handle is open, and the struct is the one that its class names.
    let limited = unsafe {
        SetInformationJobObject(
            job.as_raw_handle(),
            JobObjectExtendedLimitInformation,
            ptr::from_ref(&limits).cast(),
            size_of_val(&limits) as u32,
        )
    };
    require(limited != 0)?;
    Ok(job)
}

/// Windows has no Ctrl-Z.
pub(crate) fn with_trees_suspended(pause: impl FnOnce()) {
    pause();
}

/// Lets the calling worker outlive `interrupt_own_tree`, and its children feel it.
pub(crate) fn survive_interrupts() {
    extern "system" fn handled(_event: u32) -> BOOL {
        TRUE
    }
    // SAFETY: No handler and FALSE end an inherited deafness to Ctrl-C. Our handler does nothing.
    unsafe {
        SetConsoleCtrlHandler(None, FALSE);
        SetConsoleCtrlHandler(Some(handled), TRUE);
    }
}

/// Sends Ctrl-C to the calling worker's console, which must be its own.
pub(crate) fn interrupt_own_tree() {
    // SAFETY: This call takes no pointer.
    unsafe { GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0) };
}

/// Ends the calling worker. The job object, closed with the host, ends all that it started.
pub(crate) fn kill_own_tree() -> ! {
    std::process::exit(1)
}

/// Ends the calling worker with the status 0, and all that it started.
pub(crate) fn exit_without_children() -> ! {
    std::process::exit(0)
}

/// The job object does this already.
pub(crate) fn terminate_with_this_thread(_command: &mut Command) {}

/// Puts a worker that a launcher has started in a job object of its own, which ends with it.
pub(crate) fn lead_own_tree() {
    if let Ok(job) = new_job_object() {
        // SAFETY: Both handles are open. The job's stays so until this process ends.
        unsafe { AssignProcessToJobObject(job.into_raw_handle(), GetCurrentProcess()) };
    }
}

/// What ended a process, unless it exited by itself.
pub(crate) fn crash_cause(status: ExitStatus) -> Option<String> {
    match status.code()? as u32 {
        0xC000_0005 => Some("an access violation".into()),
        ABORT_STATUS => Some("an abort".into()),
        exception @ 0xC000_0000..0xF000_0000 => Some(format!("exception {exception:#x}")),
        _ => None,
    }
}

/// Whether a program can be started with these arguments.
pub(crate) fn fits_command_line(args: &[String]) -> bool {
    /// The limit is 32,767 characters, of which the program's path takes some.
    const ROOM: usize = 32_400;
    command_length(args) <= ROOM
}

/// How many characters the arguments take, with their spaces, quotes and escapes.
pub(super) fn command_length(args: &[String]) -> usize {
    let length = |arg: &String| {
        let quotes = if arg.contains(' ') { 2 } else { 0 };
        arg.encode_utf16().count() + quotes + arg.matches(['"', '\\']).count() + 1
    };
    args.iter().map(length).sum()
}

/// Windows allows a process millions of handles.
pub(crate) fn allow_open_files(count: usize) -> usize {
    count
}
