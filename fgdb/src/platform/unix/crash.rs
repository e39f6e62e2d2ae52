//! The stack of a thread that crashes. The heap may be broken by then, so nothing is allocated.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::{mem, ptr};

use crate::platform::CRASH_FRAMES;

const SIGNALS: [c_int; 6] = [
    libc::SIGABRT,
    libc::SIGBUS,
    libc::SIGFPE,
    libc::SIGILL,
    libc::SIGSEGV,
    libc::SIGTRAP,
];
const HANDLER_STACK_BYTES: usize = 256 << 10;
/// What the unwinder is told after each frame.
const GO_ON: c_int = 0;
const END_OF_STACK: c_int = 5;

static REPORT: OnceLock<fn(usize)> = OnceLock::new();

type VisitFn = unsafe extern "C" fn(frame: *mut c_void, count: *mut c_void) -> c_int;

// The system's unwinder, which Rust's panics use too.
unsafe extern "C" {
    fn _Unwind_Backtrace(visit: VisitFn, count: *mut c_void) -> c_int;
    fn _Unwind_GetIPInfo(frame: *mut c_void, is_interrupted: *mut c_int) -> usize;
}

/// At a crash, `report` gets an address in each function on the stack, innermost first. The process
/// then ends as it would have.
pub(crate) fn report_crashes(report: fn(usize)) {
    REPORT.get_or_init(|| report);
    // After a stack overflow the handler needs a stack of its own.
    let room = vec![0_u8; HANDLER_STACK_BYTES].leak();
    let stack = libc::stack_t {
        ss_sp: room.as_mut_ptr().cast(),
        ss_flags: 0,
        ss_size: room.len(),
    };
    // SAFETY: The stack is never freed, zeros are a valid action, and the handler has this type.
    unsafe {
        libc::sigaltstack(&stack, ptr::null_mut());
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_crash as *const () as libc::sighandler_t;
        for signal in SIGNALS {
            action.sa_flags = libc::SA_RESETHAND;
            if signal == libc::SIGSEGV {
                action.sa_flags |= libc::SA_ONSTACK;
            }
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}

extern "C" fn on_crash(signal: c_int) {
    let mut count = 0_usize;
    // SAFETY: `visit` takes a pointer to a `usize`. The signal has its default action again.
    unsafe {
        _Unwind_Backtrace(visit, (&raw mut count).cast());
        libc::raise(signal);
    }
}

unsafe extern "C" fn visit(frame: *mut c_void, count: *mut c_void) -> c_int {
    let mut is_interrupted = 0;
    // SAFETY: The unwinder passes a frame, and the pointer that `on_crash` gave it.
    let (address, count) = unsafe {
        let address = _Unwind_GetIPInfo(frame, &mut is_interrupted);
        (address, &mut *count.cast::<usize>())
    };
    // A caller's address is that after its call, which may be in the next function.
    let inside = address.wrapping_sub(usize::from(is_interrupted == 0));
    if let Some(report) = REPORT.get() {
        report(inside);
    }
    *count += 1;
    if *count < CRASH_FRAMES {
        GO_ON
    } else {
        END_OF_STACK
    }
}
