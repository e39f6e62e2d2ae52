//! A worker's channel, and its tree of processes.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::{LazyLock, Mutex, MutexGuard};

use fgdb_store::Result;
use rustix::event::{self, PollFd, PollFlags, Timespec};
use rustix::process::{self, Pid, Resource, Rlimit, Signal};
use rustix::stdio;

use crate::platform::Channel;

#[cfg(target_os = "linux")]
use crate::platform::unix::mark::TreeMark;

/// The leaders of the trees that this process has started, and not yet dropped.
static LEADERS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

/// Takes the worker's stdin and stdout for its channel. The block then reads nothing from stdin,
/// and what it prints goes to stderr.
pub(crate) fn take_channel() -> io::Result<Channel> {
    let channel = Channel {
        jobs: io::stdin().as_fd().try_clone_to_owned()?.into(),
        replies: io::stdout().as_fd().try_clone_to_owned()?.into(),
    };
    stdio::dup2_stdin(File::open("/dev/null")?)?;
    stdio::dup2_stdout(io::stderr())?;
    // Orphans below this process become its children, where `descendants` finds them.
    #[cfg(target_os = "linux")]
    let _ = process::set_child_subreaper(Some(process::getpid()));
    Ok(channel)
}

/// Whether a pipe to the host is full, so that the block waits until the host reads on.
pub(crate) fn waits_for_host(replies: &File) -> bool {
    let mut pipes = [replies.as_fd(), stdio::stderr()]
        .map(|pipe| PollFd::from_borrowed_fd(pipe, PollFlags::OUT));
    let at_once = Timespec::default();
    event::poll(&mut pipes, Some(&at_once)) != Ok(pipes.len())
}

/// Writes out what a C or C++ block left in its `FILE` buffers.
pub(crate) fn flush_c_streams() {
    // SAFETY: NULL is documented to mean every open stream.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

/// A worker and all that it starts: its process group.
pub(crate) struct ProcessTree {
    leader: Pid,
    #[cfg(target_os = "linux")]
    mark: Option<TreeMark>,
}

impl ProcessTree {
    /// The worker starts nothing before it is sent its job, so it is marked in time.
    pub(crate) fn spawn(
        command: &mut Command,
        _is_interruptible: bool,
    ) -> io::Result<(Child, Self)> {
        let mut leaders = leaders();
        let child = command.process_group(0).spawn()?;
        let leader = Pid::from_child(&child);
        leaders.push(leader);
        let tree = Self {
            leader,
            #[cfg(target_os = "linux")]
            mark: TreeMark::put_on(leader),
        };
        Ok((child, tree))
    }

    pub(crate) fn kill(&self) {
        kill_tree(self.leader);
    }

    /// Asks it to end.
    pub(crate) fn terminate(&self) {
        send_to_group(self.leader, Signal::TERM);
    }

    /// Ends those that left the group of a worker which died, and so are no one's descendants.
    pub(crate) fn kill_orphans(&self) {
        #[cfg(target_os = "linux")]
        if let Some(mark) = self.mark {
            for id in mark.bearers() {
                kill(id);
            }
        }
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        leaders().retain(|&leader| leader != self.leader);
    }
}

fn leaders() -> MutexGuard<'static, Vec<Pid>> {
    LEADERS
        .lock()
        .unwrap_or_else(|poisoned| poisoned.into_inner())
}

/// No tree starts meanwhile.
pub(crate) fn with_trees_suspended(pause: impl FnOnce()) {
    let leaders = leaders();
    for &leader in leaders.iter() {
        send_to_group(leader, Signal::STOP);
    }
    pause();
    for &leader in leaders.iter() {
        send_to_group(leader, Signal::CONT);
    }
}

/// Lets the calling worker outlive `interrupt_own_tree`. Unlike ignoring the signal, a handler is
/// not passed on to its children.
pub(crate) fn survive_interrupts() {
    extern "C" fn do_nothing(_signal: libc::c_int) {}
    // SAFETY: The handler does nothing, which is safe at any moment.
    unsafe { libc::signal(libc::SIGINT, do_nothing as *const () as libc::sighandler_t) };
}

/// Does to the calling worker's tree what Ctrl-C does in a terminal.
pub(crate) fn interrupt_own_tree() {
    send_to_group(process::getpid(), Signal::INT);
}

/// Ends the calling worker and all that it started.
pub(crate) fn kill_own_tree() -> ! {
    kill_tree(process::getpid());
    std::process::exit(1)
}

/// Ends the calling worker with the status 0, and all that it started.
pub(crate) fn exit_without_children() -> ! {
    let own = process::getpid();
    // SAFETY: SIG_IGN is no handler, so no code runs for the signal.
    unsafe { libc::signal(libc::SIGTERM, libc::SIG_IGN) };
    send_to_group(own, Signal::TERM);
    for id in descendants(own) {
        kill(id);
    }
    // SAFETY: This call takes no pointer. Unlike `exit`, it runs no code of a block.
    unsafe { libc::_exit(0) }
}

/// On Linux, the command gets SIGTERM when the calling thread ends, even by a kill.
pub(crate) fn terminate_with_this_thread(command: &mut Command) {
    let ask_for_signal = || {
        set_signal_at_parents_death(Some(Signal::TERM));
        Ok(())
    };
    // SAFETY: The closure makes one system call, which is safe after a fork.
    unsafe { command.pre_exec(ask_for_signal) };
}

/// Gives a worker that a launcher has started a group of its own, which it alone will end.
pub(crate) fn lead_own_tree() {
    set_signal_at_parents_death(None);
    // This fails only for the leader of a session, which has a group of its own already.
    let _ = process::setpgid(None, None);
}

fn set_signal_at_parents_death(_signal: Option<Signal>) {
    #[cfg(target_os = "linux")]
    let _ = process::set_parent_process_death_signal(_signal);
}

fn kill_tree(leader: Pid) {
    for id in descendants(leader) {
        kill(id);
    }
    send_to_group(leader, Signal::KILL);
}

/// A process that has ended meanwhile is no error.
fn kill(id: Pid) {
    let _ = process::kill_process(id, Signal::KILL);
}

fn send_to_group(leader: Pid, signal: Signal) {
    let _ = process::kill_process_group(leader, signal);
}

/// This finds the processes that have left the group too. Only Linux lists any.
pub(super) fn descendants(ancestor: Pid) -> Vec<Pid> {
    let mut found = Vec::new();
    let mut waiting = vec![ancestor];
    while let Some(parent) = waiting.pop() {
        let Ok(threads) = fs::read_dir(format!("/proc/{parent}/task")) else {
            continue;
        };
        for thread in threads.flatten() {
            let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            for child in children.split_whitespace().filter_map(parse_id) {
                found.push(child);
                waiting.push(child);
            }
        }
    }
    found
}

pub(super) fn parse_id(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok()?)
}

/// What ended a process, unless it exited by itself.
pub(crate) fn crash_cause(status: ExitStatus) -> Option<String> {
    Some(match Signal::from_named_raw(status.signal()?) {
        Some(Signal::SEGV) => "a segmentation fault (SIGSEGV)".into(),
        Some(Signal::ABORT) => "an abort (SIGABRT)".into(),
        Some(Signal::KILL) => "SIGKILL, perhaps for lack of memory".into(),
        _ => status.to_string(),
    })
}

/// Whether a program can be started with these arguments, beside this process's variables.
pub(crate) fn fits_command_line(args: &[String]) -> bool {
    /// Each string has a terminator and a pointer.
    const OVERHEAD: usize = 9;
    /// This leaves room for the program's name, and for the variables that the host adds.
    const RESERVE: usize = 16 << 10;
    /// Linux limits each argument too.
    const LONGEST_ARGUMENT: usize = (128 << 10) - 1;
    static ROOM: LazyLock<usize> = LazyLock::new(|| {
        // SAFETY: This call takes no pointer.
        let limit = unsafe { libc::sysconf(libc::_SC_ARG_MAX) } as usize;
        let variables =
            std::env::vars_os().map(|(name, value)| name.len() + value.len() + 1 + OVERHEAD);
        // Linux allows 6 MiB at most, whatever it says.
        limit
            .min(6 << 20)
            .saturating_sub(variables.sum::<usize>() + RESERVE)
    });
    let needed: usize = args.iter().map(|arg| arg.len() + OVERHEAD).sum();
    needed <= *ROOM && args.iter().all(|arg| arg.len() <= LONGEST_ARGUMENT)
}

/// Starts a process that has only the streams which `command` gives it, as is always so here.
pub(crate) fn spawn(command: &mut Command) -> io::Result<Child> {
    command.spawn()
}

/// Raises this process's limit on open files to `count`, as far as it may, and returns the limit.
pub(crate) fn allow_open_files(count: usize) -> usize {
    let limit = process::getrlimit(Resource::Nofile);
    let current = limit.current.unwrap_or(u64::MAX);
    let wanted = limit.maximum.unwrap_or(u64::MAX).min(count as u64);
    let raised = Rlimit {
        current: Some(wanted),
        ..limit
    };
    if wanted > current && process::setrlimit(Resource::Nofile, raised).is_ok() {
        return wanted as usize;
    }
    current as usize
}

/// A terminal here takes a program's bytes as they are.
pub(crate) fn console_text(bytes: &[u8]) -> Vec<u8> {
    bytes.into()
}

/// No shell stands between the worker and a program here.
pub(crate) fn program_to_start(program: &Path, _: &[String], _: &Path) -> Result<PathBuf> {
    Ok(program.into())
}
