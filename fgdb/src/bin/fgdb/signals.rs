//! The signals that the command handles. Where a handler cannot be set, the default stays.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use signal_hook::{consts, flag};

static INTERRUPTED: OnceLock<Arc<AtomicBool>> = OnceLock::new();

/// Catches SIGXFSZ, so that a write past `ulimit -f` fails with an error and does not end the
/// process.
pub(crate) fn survive_file_size_limit() {
    #[cfg(unix)]
    let _ = flag::register(consts::SIGXFSZ, Arc::default());
}

/// A flag that Ctrl-C, SIGTERM or SIGHUP sets, so that work stops in good order. A second Ctrl-C or
/// SIGTERM ends the process. A second SIGHUP does not, since a closed terminal often sends two.
pub(crate) fn interrupt_flag() -> &'static Arc<AtomicBool> {
    INTERRUPTED.get_or_init(catch_signals)
}

/// Reads the flag without starting to catch signals.
pub(crate) fn was_interrupted() -> bool {
    INTERRUPTED
        .get()
        .is_some_and(|flag| flag.load(Ordering::Relaxed))
}

fn catch_signals() -> Arc<AtomicBool> {
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [consts::SIGINT, consts::SIGTERM] {
        let _ = flag::register_conditional_shutdown(signal, 1, Arc::clone(&interrupted));
        let _ = flag::register(signal, Arc::clone(&interrupted));
    }
    #[cfg(unix)]
    {
        let is_under_nohup = ignore_hangups();
        if !is_under_nohup {
            let _ = flag::register(consts::SIGHUP, Arc::clone(&interrupted));
        }
        suspend_blocks_on_ctrl_z();
    }
    interrupted
}

#[cfg(unix)]
fn suspend_blocks_on_ctrl_z() {
    let Ok(mut signals) = signal_hook::iterator::Signals::new([consts::SIGTSTP]) else {
        return;
    };
    std::thread::spawn(move || {
        for signal in signals.forever() {
            fgdb_host::with_blocks_suspended(|| {
                // This returns once the process is resumed.
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            });
        }
    });
}

/// Makes this process ignore SIGHUP, and says whether it already did, as under `nohup`.
#[cfg(unix)]
#[allow(unsafe_code)]
fn ignore_hangups() -> bool {
    // SAFETY: SIG_IGN is no handler, so no code runs for the signal.
    unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) == libc::SIG_IGN }
}
