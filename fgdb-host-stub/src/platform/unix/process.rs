//! A worker's channel, and its tree of processes.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::sync::{LazyLock, Mutex, MutexGuard};

use crate::platform::Channel;

#[cfg(target_os = "linux")]
use crate::platform::unix::mark::TreeMark;

/// The leaders of the trees that this process has started, and not yet dropped.
static LEADERS: Mutex<Vec<i32>> = Mutex::new(Vec::new());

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

/// Whether a pipe to the host is full, so that the block waits until the host reads on.
pub(crate) fn waits_for_host(replies: &File) -> bool {
    let mut pipes = [replies.as_raw_fd(), libc::STDERR_FILENO].map(|fd| libc::pollfd {
        fd,
        events: libc::POLLOUT,
        revents: 0,
    });
    // SAFETY: The array has as many entries as the call is told.
    let ready = unsafe { libc::poll(pipes.as_mut_ptr(), pipes.len() as libc::nfds_t, 0) };
    ready < pipes.len() as i32
}

/// On Linux, orphans below this process become its children, where `descendants` finds them.
fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    // SAFETY: This call takes no pointer.
    unsafe {
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong);
    }
}

/// Writes out what a C or C++ block left in its `FILE` buffers.
pub(crate) fn flush_c_streams() {
    // SAFETY: NULL is documented to mean every open stream.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

/// A worker and all that it starts: its process group.
pub(crate) struct ProcessTree {
    leader: i32,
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
        let leader = child.id() as i32;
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
        send(-self.leader, libc::SIGTERM);
    }

    /// Ends those that left the group of a worker which died, and so are no one's descendants.
    pub(crate) fn kill_orphans(&self) {
        #[cfg(target_os = "linux")]
        if let Some(mark) = self.mark {
            for process in mark.bearers() {
                send(process, libc::SIGKILL);
            }
        }
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        leaders().retain(|&leader| leader != self.leader);
    }
}

fn leaders() -> MutexGuard<'static, Vec<i32>> {
    LEADERS
        .lock()
        .unwrap_or_else(|poisoned| poisoned.into_inner())
}

/// No tree starts meanwhile.
pub(crate) fn with_trees_suspended(pause: impl FnOnce()) {
    let leaders = leaders();
    for leader in leaders.iter() {
        send(-leader, libc::SIGSTOP);
    }
    pause();
    for leader in leaders.iter() {
        send(-leader, libc::SIGCONT);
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
    send(-(std::process::id() as i32), libc::SIGINT);
}

/// Ends the calling worker and all that it started.
pub(crate) fn kill_own_tree() -> ! {
    kill_tree(std::process::id() as i32);
    std::process::exit(1)
}

/// Ends the calling worker with the status 0, and all that it started.
pub(crate) fn exit_without_children() -> ! {
    let own = std::process::id() as i32;
    // SAFETY: SIG_IGN is no handler, so no code runs for the signal.
    unsafe { libc::signal(libc::SIGTERM, libc::SIG_IGN) };
    send(-own, libc::SIGTERM);
    for process in descendants(own) {
        send(process, libc::SIGKILL);
    }
    // SAFETY: This call takes no pointer. Unlike `exit`, it runs no code of a block.
    unsafe { libc::_exit(0) }
}

/// On Linux, the command gets SIGTERM when the calling thread ends, even by a kill.
pub(crate) fn terminate_with_this_thread(command: &mut Command) {
    let ask_for_signal = || {
        set_signal_at_parents_death(libc::SIGTERM);
        Ok(())
    };
    // SAFETY: The closure makes one system call, which is safe after a fork.
    unsafe { command.pre_exec(ask_for_signal) };
}

/// Gives a worker that a launcher has started a group of its own, which it alone will end.
pub(crate) fn lead_own_tree() {
    set_signal_at_parents_death(0);
    // SAFETY: This call takes no pointer. It fails only for a leader of a session, which has one.
    unsafe { libc::setpgid(0, 0) };
}

fn set_signal_at_parents_death(_signal: libc::c_int) {
    #[cfg(target_os = "linux")]
    // SAFETY: This call takes no pointer.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, _signal as libc::c_ulong);
    }
}

fn kill_tree(leader: i32) {
    for process in descendants(leader) {
        send(process, libc::SIGKILL);
    }
    send(-leader, libc::SIGKILL);
}

/// A negative id means a whole group.
fn send(target: i32, signal: i32) {
    // SAFETY: This call takes no pointer.
    unsafe { libc::kill(target, signal) };
}

/// This finds the processes that have left the group too. Only Linux lists any.
pub(super) fn descendants(ancestor: i32) -> Vec<i32> {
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
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: The struct is ours to fill.
    if unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) } != 0 {
        return count;
    }
    let raised = libc::rlimit {
        rlim_cur: limit.rlim_max.min(count as libc::rlim_t),
        ..limit
    };
    if limit.rlim_cur >= raised.rlim_cur {
        return limit.rlim_cur as usize;
    }
    // SAFETY: The struct is ours, and the call only reads it.
    if unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &raised) } == 0 {
        limit = raised;
    }
    limit.rlim_cur as usize
}
