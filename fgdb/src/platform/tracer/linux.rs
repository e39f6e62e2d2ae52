//! Gives a step the tracer, and reads its notes.
//!
//! The library and the notes are files in memory, which the step reaches through /proc. On a disk,
//! the library's path could have a space, at which `LD_PRELOAD` splits, or forbid execution.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::sync::LazyLock;
use std::{env, ptr, str};

use rustix::fs::{MemfdFlags, SealFlags};
use rustix::io::FdFlags;

use crate::platform::Channel;
use crate::platform::tracer::{Action, TRACE_VARIABLE, TracedCall};

const PRELOAD_VARIABLE: &str = "LD_PRELOAD";
/// In a worker that has restarted, this has the path of what it had read from its host.
const UNREAD_VARIABLE: &str = "FGDB_UNREAD";
const TEXTS_A_NOTE: usize = 5;

static LIBRARY: LazyLock<io::Result<MemoryFile>> = LazyLock::new(|| {
    let library = include_bytes!(concat!(env!("OUT_DIR"), "/tracer.so"));
    MemoryFile::new("fgdb-tracer", library)
});

/// The notes of one step.
pub(crate) struct Trace(MemoryFile);

struct MemoryFile {
    file: File,
    /// The path by which other processes open it.
    path: PathBuf,
}

impl Trace {
    /// `None` if the system lacks /proc or files in memory.
    pub(crate) fn new() -> Option<Self> {
        LIBRARY.as_ref().ok()?;
        // notes.c knows a trace by this name and this seal.
        let notes = MemoryFile::new("fgdb-trace", &[]).ok()?;
        rustix::fs::fcntl_add_seals(&notes.file, SealFlags::SHRINK).ok()?;
        Some(Self(notes))
    }

    /// The trace of a worker that has restarted, with the libraries that it has loaded by now.
    pub(crate) fn of_this_process() -> Option<Self> {
        let path = own_file_in(TRACE_VARIABLE)?;
        // SAFETY: The handle is that of the program itself, which is never unloaded. The tracer
        // notes the libraries at each dlclose.
        unsafe { libc::dlclose(libc::dlopen(ptr::null(), libc::RTLD_LAZY)) };
        let file = File::open(&path).ok()?;
        Some(Self(MemoryFile { file, path }))
    }

    /// A program that starts with these is traced. The user's own libraries stay first.
    pub(crate) fn variables(&self) -> Vec<(String, String)> {
        let library = LIBRARY.as_ref().expect("`new` has checked it");
        let mut preload = library.path.display().to_string();
        if let Ok(users) = env::var(PRELOAD_VARIABLE) {
            preload = format!("{users}:{preload}");
        }
        vec![
            (PRELOAD_VARIABLE.into(), preload),
            (TRACE_VARIABLE.into(), self.0.path.display().to_string()),
        ]
    }

    /// The calls so far, in order. `None` if a process could not note one.
    pub(crate) fn calls(self) -> Option<Vec<TracedCall>> {
        if self.0.file.metadata().ok()?.permissions().readonly() {
            return None;
        }
        let bytes = fs::read(&self.0.path).ok()?;
        let texts: Vec<_> = bytes.split(|&byte| byte == 0).collect();
        let (notes, _after_last) = texts.as_chunks::<TEXTS_A_NOTE>();
        notes.iter().map(call_of).collect()
    }
}

impl MemoryFile {
    fn new(name: &str, content: &[u8]) -> io::Result<Self> {
        let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
        let mut file = File::from(rustix::fs::memfd_create(name, flags)?);
        file.write_all(content)?;
        let path = own_descriptors()?.join(file.as_raw_fd().to_string());
        Ok(Self { file, path })
    }
}

fn call_of(&[letter, process, modified, path, detail]: &[&[u8]; 5]) -> Option<TracedCall> {
    let path_of = |bytes| PathBuf::from(OsStr::from_bytes(bytes));
    let action = match letter {
        b"r" => Action::Read,
        b"s" => Action::Look,
        b"l" => Action::List,
        b"t" => Action::ListTree,
        b"w" => Action::Write,
        b"c" => Action::Create,
        b"p" => Action::Replace,
        b"m" => Action::Made,
        b"k" => Action::Link(path_of(detail)),
        b"x" => Action::Exec,
        b"f" => Action::ExecFailed(path_of(detail)),
        b"b" => Action::Begin(path_of(detail)),
        _ => return None,
    };
    Some(TracedCall {
        action,
        process: str::from_utf8(process).ok()?.parse().ok()?,
        path: path_of(path),
        modified: str::from_utf8(modified).ok()?.parse().ok(),
    })
}

/// Replaces this worker with one that is traced, and that first reads `unread`. A native block runs
/// in the worker itself, and a library can be preloaded only as a program starts.
///
/// It returns if the worker has restarted already, or cannot be traced.
pub(crate) fn restart_traced(channel: &Channel, unread: &[u8]) {
    if own_file_in(UNREAD_VARIABLE).is_some() {
        return;
    }
    if let Some(trace) = Trace::new()
        && let Ok(unread) = MemoryFile::new("fgdb-unread", unread)
        && let Ok(mut worker) = traced_worker(channel, &trace, &unread)
    {
        let error = worker.exec();
        eprintln!("cannot restart the worker: {error}");
        process::exit(1);
    }
}

fn traced_worker(channel: &Channel, trace: &Trace, unread: &MemoryFile) -> io::Result<Command> {
    let library = LIBRARY.as_ref().expect("the trace has checked it");
    for kept in [library, &trace.0, unread] {
        rustix::io::fcntl_setfd(&kept.file, FdFlags::empty())?;
    }
    let mut worker = Command::new(env::current_exe()?);
    worker
        .args(env::args_os().skip(1))
        .envs(trace.variables())
        .env(UNREAD_VARIABLE, &unread.path)
        .stdin(channel.jobs.try_clone()?)
        .stdout(channel.replies.try_clone()?);
    Ok(worker)
}

/// What this worker had read from its host, if it has restarted.
pub(crate) fn unread_before_restart() -> Vec<u8> {
    let unread = own_file_in(UNREAD_VARIABLE).and_then(|path| fs::read(path).ok());
    unread.unwrap_or_default()
}

/// The path in that variable, unless it was inherited from another process.
fn own_file_in(variable: &str) -> Option<PathBuf> {
    let path = PathBuf::from(env::var_os(variable)?);
    path.starts_with(own_descriptors().ok()?).then_some(path)
}

/// In a container, /proc may know this process by another id than its own.
fn own_descriptors() -> io::Result<PathBuf> {
    let id = fs::read_link("/proc/self")?;
    Ok(Path::new("/proc").join(id).join("fd"))
}
