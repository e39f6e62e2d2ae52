//! One call of a block: the request, and the callbacks that lead back to an observer.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::path::Path;
use std::ptr;

use fgdb_block::abi::{
    FGDB_LOG_DEBUG, FGDB_LOG_INFO, FGDB_LOG_WARNING, FgdbHost, FgdbParam, FgdbRequest,
};

use crate::model::error::{Error, Result};
use crate::model::observer::Observer;
use crate::model::run::Params;

pub(super) type RunFn = unsafe extern "C" fn(*const FgdbRequest) -> i32;

/// The hosts that the contract allows.
#[derive(Clone, Copy)]
pub(crate) enum Host<'a> {
    Null,
    WithoutCallbacks,
    Full(&'a dyn Observer),
}

struct Context<'a> {
    observer: &'a dyn Observer,
    error: RefCell<Option<String>>,
}

/// # Safety
/// `function` must keep the contract of `run`.
pub(super) unsafe fn invoke(
    function: RunFn,
    output: &Path,
    inputs: &[&Path],
    params: &Params,
    host: Host,
) -> Result {
    let c_text = |text: &str| {
        CString::new(text).map_err(|_| Error::new(format!("{text:?} holds a NUL character")))
    };
    let c_path = |path: &Path| {
        c_text(
            path.to_str()
                .ok_or_else(|| Error::new(format!("{path:?} is not UTF-8")))?,
        )
    };
    let output = c_path(output)?;
    let inputs: Vec<_> = inputs
        .iter()
        .map(|input| c_path(input))
        .collect::<Result<_>>()?;
    let params: Vec<_> = params
        .iter()
        .map(|(name, value)| Ok((c_text(name)?, c_text(value)?)))
        .collect::<Result<_>>()?;
    let input_pointers: Vec<_> = inputs.iter().map(|input| input.as_ptr()).collect();
    let param_pointers: Vec<_> = params
        .iter()
        .map(|(name, value)| FgdbParam {
            name: name.as_ptr(),
            value: value.as_ptr(),
        })
        .collect();

    let (observer, full): (&dyn Observer, _) = if let Host::Full(observer) = host {
        (observer, true)
    } else {
        (&(), false)
    };
    let context = Context {
        observer,
        error: RefCell::new(None),
    };
    let callbacks = FgdbHost {
        struct_size: size_of::<FgdbHost>() as u32,
        ctx: ptr::from_ref(&context).cast_mut().cast(),
        log: full.then_some(log),
        progress: full.then_some(progress),
        cancelled: full.then_some(cancelled),
        set_error: full.then_some(set_error),
        get_extension: None,
    };
    let request = FgdbRequest {
        struct_size: size_of::<FgdbRequest>() as u32,
        output_dir: output.as_ptr(),
        inputs: input_pointers.as_ptr(),
        input_count: input_pointers.len(),
        params: param_pointers.as_ptr(),
        param_count: param_pointers.len(),
        host: if matches!(host, Host::Null) {
            ptr::null()
        } else {
            &callbacks
        },
    };
    // SAFETY: all that the request points to lives until this function returns.
    match unsafe { function(&request) } {
        0 => Ok(()),
        _ if observer.cancelled() => Err(Error::cancelled()),
        status => Err(Error::new(context.error.take().unwrap_or_else(|| {
            format!("the block returned status {status} without a message")
        }))),
    }
}

/// # Safety
/// `ctx` is the one that `invoke` made, during its call.
unsafe fn context<'a>(ctx: *mut c_void) -> &'a Context<'a> {
    // SAFETY: the caller's.
    unsafe { &*ctx.cast() }
}

unsafe fn lossy(message: *const c_char) -> Option<String> {
    // SAFETY: a message that is not NULL is a C string.
    (!message.is_null()).then(|| {
        unsafe { CStr::from_ptr(message) }
            .to_string_lossy()
            .into_owned()
    })
}

unsafe extern "C" fn log(ctx: *mut c_void, level: i32, message: *const c_char) {
    let label = match level {
        ..=FGDB_LOG_DEBUG => return,
        FGDB_LOG_INFO => "",
        FGDB_LOG_WARNING => "warning: ",
        _ => "error: ",
    };
    // SAFETY: the block passes our `ctx` and a C string.
    let (context, message) = unsafe { (context(ctx), lossy(message).unwrap_or_default()) };
    context
        .observer
        .output(format!("{label}{message}\n").as_bytes());
}

unsafe extern "C" fn progress(ctx: *mut c_void, done: u64, total: u64) {
    // SAFETY: the block passes our `ctx`.
    unsafe { context(ctx) }.observer.progress(done, total);
}

unsafe extern "C" fn cancelled(ctx: *mut c_void) -> i32 {
    // SAFETY: the block passes our `ctx`.
    unsafe { context(ctx) }.observer.cancelled().into()
}

unsafe extern "C" fn set_error(ctx: *mut c_void, message: *const c_char) {
    // SAFETY: the block passes our `ctx` and a C string.
    unsafe { context(ctx).error.replace(lossy(message)) };
}
