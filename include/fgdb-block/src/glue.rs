//! The `extern "C"` functions behind a Rust block's table: they check pointers and catch panics.
#![allow(unsafe_code, missing_docs)]

use std::ffi::{CStr, CString, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::ptr;

use crate::abi::{
    FGDB_ABI_MAJOR, FGDB_ABI_MINOR, FGDB_EXT_VALIDATE, FgdbHost, FgdbRequest, FgdbValidate,
    FunctionBlock,
};
use crate::call::{Host, c_string};
use crate::{Block, Call, Manifest, Params, Result};

/// Ties a block to its static strings, which a generic function cannot hold.
pub trait Table {
    type Block: Block;

    fn described() -> &'static Described;
}

pub struct Described {
    notation: CString,
    input_count: usize,
    manifest: Manifest,
    manifest_json: CString,
}

impl Described {
    pub fn of<B: Block>() -> Self {
        let inputs = B::NOTATION.split(['(', ')']).nth(1).unwrap_or_default();
        let manifest = B::manifest();
        Self {
            notation: c_string(B::NOTATION),
            input_count: inputs
                .split(',')
                .filter(|input| !input.trim().is_empty())
                .count(),
            manifest_json: c_string(
                &serde_json::to_string(&manifest).expect("a manifest is only strings"),
            ),
            manifest,
        }
    }
}

pub const fn table<T: Table>() -> FunctionBlock {
    FunctionBlock {
        struct_size: size_of::<FunctionBlock>() as u32,
        abi_major: FGDB_ABI_MAJOR,
        abi_minor: FGDB_ABI_MINOR,
        describe: Some(describe::<T>),
        manifest: Some(manifest::<T>),
        run: Some(run::<T>),
        get_extension: Some(get_extension::<T>),
    }
}

extern "C" fn describe<T: Table>() -> *const c_char {
    catch_unwind(|| T::described().notation.as_ptr()).unwrap_or(ptr::null())
}

extern "C" fn manifest<T: Table>() -> *const c_char {
    catch_unwind(|| T::described().manifest_json.as_ptr()).unwrap_or(ptr::null())
}

unsafe extern "C" fn get_extension<T: Table>(id: *const c_char) -> *const c_void {
    let extension: &'static FgdbValidate = &const {
        FgdbValidate {
            struct_size: size_of::<FgdbValidate>() as u32,
            validate: Some(validate::<T>),
        }
    };
    // SAFETY: an id that is not NULL is a C string.
    let wanted = !id.is_null() && unsafe { CStr::from_ptr(id) } == FGDB_EXT_VALIDATE;
    if wanted {
        ptr::from_ref(extension).cast()
    } else {
        ptr::null()
    }
}

unsafe extern "C" fn validate<T: Table>(request: *const FgdbRequest) -> i32 {
    // SAFETY: the host passes a request as the header describes it.
    unsafe { guarded(request, |request, _| params::<T>(request).map(drop)) }
}

unsafe extern "C" fn run<T: Table>(request: *const FgdbRequest) -> i32 {
    // SAFETY: the host passes a request as the header describes it, and it outlives the `Call`.
    unsafe {
        guarded(request, |request, host| {
            let (expected, given) = (T::described().input_count, request.input_count);
            if given != expected {
                return Err(format!(
                    "`{}` takes {expected} input(s), not {given}",
                    T::Block::NOTATION
                )
                .into());
            }
            let inputs = items(request.inputs, given, "inputs")?.iter();
            T::Block::run(&Call {
                output_dir: Path::new(text(request.output_dir, "output_dir")?),
                inputs: inputs
                    .map(|&input| text(input, "an input").map(Path::new))
                    .collect::<Result<_>>()?,
                params: params::<T>(request)?,
                host,
            })
        })
    }
}

/// Runs `work`, and turns its error or panic into a status and a message for the host.
unsafe fn guarded(
    request: *const FgdbRequest,
    work: impl FnOnce(&FgdbRequest, Host) -> Result,
) -> i32 {
    // SAFETY: a request starts with its size, and so does a host.
    let Some(request) = (unsafe { sized(request) }) else {
        return 1;
    };
    // SAFETY: as above.
    let host = Host(unsafe { sized::<FgdbHost>(request.host) });
    let message = match catch_unwind(AssertUnwindSafe(|| {
        work(request, host).map_err(|e| e.to_string())
    })) {
        Ok(Ok(())) => return 0,
        Ok(Err(message)) => message,
        Err(panic) => {
            let reason = panic.downcast_ref::<String>().map(String::as_str);
            let reason = reason
                .or(panic.downcast_ref::<&str>().copied())
                .unwrap_or("no message");
            format!("the block panicked: {reason}")
        }
    };
    host.set_error(&message);
    1
}

unsafe fn params<T: Table>(request: &FgdbRequest) -> Result<Params> {
    // SAFETY: the request holds `param_count` pairs of C strings.
    let given: Vec<_> = unsafe {
        let pairs = items(request.params, request.param_count, "params")?.iter();
        pairs
            .map(|p| Ok((text(p.name, "a name")?, text(p.value, "a value")?)))
            .collect::<Result<_>>()?
    };
    let params = T::described().manifest.resolve(given)?;
    T::Block::validate(&params)?;
    Ok(params)
}

/// The struct, unless it is NULL or its leading `struct_size` says that it is too short.
unsafe fn sized<'a, S>(pointer: *const S) -> Option<&'a S> {
    // SAFETY: the size is read first, and the whole only if it is all there.
    unsafe {
        (!pointer.is_null() && pointer.cast::<u32>().read() as usize >= size_of::<S>())
            .then(|| &*pointer)
    }
}

unsafe fn items<'a, I>(first: *const I, count: usize, what: &str) -> Result<&'a [I]> {
    match count {
        0 => Ok(&[]),
        _ if first.is_null() => Err(format!("the request has NULL for {what}").into()),
        // SAFETY: the caller's request holds `count` items there.
        _ => Ok(unsafe { std::slice::from_raw_parts(first, count) }),
    }
}

unsafe fn text<'a>(pointer: *const c_char, what: &str) -> Result<&'a str> {
    if pointer.is_null() {
        return Err(format!("the request has NULL for {what}").into());
    }
    // SAFETY: the caller's request holds a C string there.
    Ok(unsafe { CStr::from_ptr(pointer) }
        .to_str()
        .map_err(|_| format!("{what} in the request is not UTF-8"))?)
}
