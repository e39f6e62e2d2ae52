//! One call of a block: the request, and the callbacks that lead back to an observer.
#![allow(unsafe_code)]

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;
use std::ptr;

use crate::abi::{
    FGDB_LOG_DEBUG, FGDB_LOG_INFO, FGDB_LOG_WARNING, FgdbHost, FgdbParam, FgdbRequest,
};

/// A table's `run`, or a function that is called in the same way.
pub type RunFn = unsafe extern "C" fn(*const FgdbRequest) -> i32;

type Result<T = ()> = std::result::Result<T, CallError>;

/// Why a call has not succeeded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CallError {
    /// The block has stopped because its observer cancelled it.
    Cancelled,
    /// The block's own message, or why it could not be called.
    Failed(String),
}

/// Hears a running block, and can cancel it. It is called on the caller's thread only. `()` is the
/// observer that ignores everything.
pub trait CallObserver {
    /// The block has finished `done` of `total` units of its work.
    fn progress(&self, _done: u64, _total: u64) {}

    /// The block has logged this line, which ends with a line feed.
    fn log(&self, _line: &str) {}

    /// `true` tells the block to stop.
    fn cancelled(&self) -> bool {
        false
    }
}

impl CallObserver for () {}

/// The hosts that the contract allows.
#[derive(Clone, Copy)]
pub enum Host<'a> {
    /// The request's `host` is NULL.
    Null,
    /// Each of its callbacks is NULL.
    WithoutCallbacks,
    /// Only `cancelled` is not NULL, and it asks this observer.
    OnlyCancels(&'a dyn CallObserver),
    /// Its callbacks lead to this observer.
    Full(&'a dyn CallObserver),
}

/// What the callbacks of one call share.
struct Context<'a> {
    observer: &'a dyn CallObserver,
    /// The block's last message on why it fails.
    error: RefCell<Option<String>>,
    /// A panic of the observer, which must not unwind through the block.
    panic: RefCell<Option<Box<dyn Any + Send>>>,
}

/// Calls `function` with a request that is made of the other arguments.
///
/// # Safety
/// `function` must keep the contract of `run`.
pub unsafe fn invoke(
    function: RunFn,
    output: &Path,
    inputs: &[&Path],
    params: &BTreeMap<String, String>,
    host: Host,
) -> Result {
    // SAFETY: All that the request points to lives until the function returns.
    let call = |request: &_| unsafe { function(request) };
    with_request(output, inputs, params, host, call)
}

/// Lends a request to `call`, which returns a block's status.
pub(crate) fn with_request(
    output: &Path,
    inputs: &[&Path],
    params: &BTreeMap<String, String>,
    host: Host,
    call: impl FnOnce(&FgdbRequest) -> i32,
) -> Result {
    let mut strings = Strings::default();
    let output_dir = strings.add_path(output)?;
    let mut input_pointers = Vec::new();
    for input in inputs {
        input_pointers.push(strings.add_path(input)?);
    }
    let mut param_pointers = Vec::new();
    for (name, value) in params {
        param_pointers.push(FgdbParam {
            name: strings.add(name)?,
            value: strings.add(value)?,
        });
    }

    let context = Context::new(host);
    let callbacks = context.callbacks(host);
    let request = FgdbRequest {
        struct_size: size_of::<FgdbRequest>() as u32,
        output_dir,
        inputs: input_pointers.as_ptr(),
        input_count: input_pointers.len(),
        params: param_pointers.as_ptr(),
        param_count: param_pointers.len(),
        host: match host {
            Host::Null => ptr::null(),
            _ => &callbacks,
        },
    };
    let status = call(&request);
    context.into_result(status)
}

/// Owns the C strings of a request.
#[derive(Default)]
struct Strings(Vec<CString>);

impl Strings {
    /// The pointer is valid for as long as `self` lives.
    fn add(&mut self, text: &str) -> Result<*const c_char> {
        let Ok(string) = CString::new(text) else {
            return Err(CallError::Failed(format!("{text:?} holds a NUL character")));
        };
        Ok(self.0.push_mut(string).as_ptr())
    }

    fn add_path(&mut self, path: &Path) -> Result<*const c_char> {
        match path.to_str() {
            Some(text) => self.add(text),
            None => Err(CallError::Failed(format!("{path:?} is not UTF-8"))),
        }
    }
}

impl<'a> Context<'a> {
    fn new(host: Host<'a>) -> Self {
        let observer = match host {
            Host::Full(observer) | Host::OnlyCancels(observer) => observer,
            Host::Null | Host::WithoutCallbacks => &(),
        };
        Self {
            observer,
            error: RefCell::new(None),
            panic: RefCell::new(None),
        }
    }

    fn callbacks(&self, host: Host) -> FgdbHost {
        let is_full = matches!(host, Host::Full(_));
        let cancels = is_full || matches!(host, Host::OnlyCancels(_));
        FgdbHost {
            struct_size: size_of::<FgdbHost>() as u32,
            ctx: ptr::from_ref(self).cast_mut().cast(),
            log: is_full.then_some(log),
            progress: is_full.then_some(progress),
            cancelled: cancels.then_some(cancelled),
            set_error: is_full.then_some(set_error),
            get_extension: None,
        }
    }

    /// # Safety
    /// `ctx` must be the one in `callbacks`, during the call that it was made for.
    unsafe fn from_ctx(ctx: *mut c_void) -> &'a Self {
        // SAFETY: The caller promises that `ctx` points to a live context.
        unsafe { &*ctx.cast() }
    }

    /// Calls the observer. `None` if it panics, or has panicked before.
    fn tell<T>(&self, call: impl FnOnce(&dyn CallObserver) -> T) -> Option<T> {
        if self.panic.borrow().is_some() {
            return None;
        }
        match catch_unwind(AssertUnwindSafe(|| call(self.observer))) {
            Ok(answer) => Some(answer),
            Err(panic) => {
                self.panic.replace(Some(panic));
                None
            }
        }
    }

    fn into_result(self, status: i32) -> Result {
        if let Some(panic) = self.panic.into_inner() {
            resume_unwind(panic);
        }
        if status == 0 {
            return Ok(());
        }
        if self.observer.cancelled() {
            return Err(CallError::Cancelled);
        }
        let unexplained = || format!("the block returned status {status} without a message");
        let message = self.error.into_inner().unwrap_or_else(unexplained);
        Err(CallError::Failed(message))
    }
}

/// # Safety
/// `message` must be NULL or a C string.
unsafe fn lossy_text(message: *const c_char) -> Option<String> {
    if message.is_null() {
        return None;
    }
    // SAFETY: The caller promises a C string.
    let message = unsafe { CStr::from_ptr(message) };
    Some(message.to_string_lossy().into_owned())
}

unsafe extern "C" fn log(ctx: *mut c_void, level: i32, message: *const c_char) {
    let label = match level {
        ..=FGDB_LOG_DEBUG => return,
        FGDB_LOG_INFO => "",
        FGDB_LOG_WARNING => "warning: ",
        _ => "error: ",
    };
    // SAFETY: The block passes our `ctx` back.
    let context = unsafe { Context::from_ctx(ctx) };
    // SAFETY: The block passes a C string.
    let message = unsafe { lossy_text(message) }.unwrap_or_default();
    let line = format!("{label}{message}\n");
    context.tell(|observer| observer.log(&line));
}

unsafe extern "C" fn progress(ctx: *mut c_void, done: u64, total: u64) {
    // SAFETY: The block passes our `ctx` back.
    let context = unsafe { Context::from_ctx(ctx) };
    context.tell(|observer| observer.progress(done, total));
}

unsafe extern "C" fn cancelled(ctx: *mut c_void) -> i32 {
    // SAFETY: The block passes our `ctx` back.
    let context = unsafe { Context::from_ctx(ctx) };
    let answer = context.tell(|observer| observer.cancelled());
    answer.unwrap_or(true).into()
}

unsafe extern "C" fn set_error(ctx: *mut c_void, message: *const c_char) {
    // SAFETY: The block passes our `ctx` back.
    let context = unsafe { Context::from_ctx(ctx) };
    // SAFETY: The block passes a C string.
    context.error.replace(unsafe { lossy_text(message) });
}
