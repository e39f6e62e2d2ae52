//! The stack of a thread that crashes. The heap may be broken by then, so nothing is allocated.

use std::ptr;
use std::sync::OnceLock;

use windows_sys::Win32::System::Diagnostics::Debug::{
    EXCEPTION_EXECUTE_HANDLER, EXCEPTION_POINTERS, RtlCaptureStackBackTrace,
    SetUnhandledExceptionFilter,
};

use crate::platform::CRASH_FRAMES;

static REPORT: OnceLock<fn(usize)> = OnceLock::new();

/// At a crash, `report` gets an address in each function on the stack, innermost first. The process
/// then ends as it would have.
pub(crate) fn report_crashes(report: fn(usize)) {
    REPORT.get_or_init(|| report);
    // SAFETY: The filter has the type that Windows asks for.
    unsafe { SetUnhandledExceptionFilter(Some(on_crash)) };
}

unsafe extern "system" fn on_crash(exception: *const EXCEPTION_POINTERS) -> i32 {
    // SAFETY: Windows passes the exception with its record.
    let address = unsafe { (*(*exception).ExceptionRecord).ExceptionAddress };
    if let Some(report) = REPORT.get() {
        report(address as usize);
    }
    report_callers();
    // This ends the process with the exception's code.
    EXCEPTION_EXECUTE_HANDLER
}

pub(super) fn report_callers() {
    let Some(report) = REPORT.get() else {
        return;
    };
    let mut frames = [ptr::null_mut(); CRASH_FRAMES];
    // SAFETY: The array has room for that many frames.
    let count = unsafe {
        RtlCaptureStackBackTrace(0, CRASH_FRAMES as u32, frames.as_mut_ptr(), ptr::null_mut())
    };
    for &frame in &frames[..count.into()] {
        // A caller's address is that after its call, which may be in the next function.
        report((frame as usize).wrapping_sub(1));
    }
}
