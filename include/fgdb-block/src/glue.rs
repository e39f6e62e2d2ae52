//! The `extern "C"` functions behind a Rust block's table: they check pointers, catch panics, and
//! enter the default floating-point state.
#![allow(unsafe_code, missing_docs)]

use std::any::Any;
use std::ffi::{CStr, CString, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::ptr;

use crate::abi::{
    FGDB_ABI_MAJOR, FGDB_ABI_MINOR, FGDB_EXT_VALIDATE, FGDB_EXT_VALUES, FgdbBuffer, FgdbHost,
    FgdbOnColumn, FgdbRequest, FgdbValidate, FgdbValues, FunctionBlock,
};
use crate::buffers::{borrow_buffers, lend_column};
use crate::call::{Call, Host, c_string};
use crate::floats::with_default_floats;
use crate::manifest::Manifest;
use crate::notation::Notation;
use crate::params::Params;
use crate::values::Values;
use crate::{Block, Result};

const SUCCESS: i32 = 0;
const FAILURE: i32 = 1;

/// Ties a block to its static strings, which a generic function cannot hold.
pub trait Table {
    type Block: Block;

    fn described() -> &'static Described;
}

/// What a block says about itself, made once.
pub struct Described {
    notation: CString,
    input_count: usize,
    manifest: Manifest,
    manifest_json: CString,
}

impl Described {
    pub fn of<B: Block>() -> Self {
        // `fgdb` refuses a malformed notation, and says why.
        let notation = Notation::parse(B::NOTATION);
        let input_count = notation.map_or(0, |notation| notation.inputs.len());
        let manifest = with_default_floats(|_| B::manifest());
        let json = serde_json::to_string(&manifest).expect("a manifest is only strings");
        Self {
            notation: c_string(B::NOTATION),
            input_count,
            manifest,
            manifest_json: c_string(&json),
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
    // SAFETY: The contract makes an id that is not NULL a C string.
    let Ok(id) = (unsafe { text(id, "id") }) else {
        return ptr::null();
    };
    if id.as_bytes() == FGDB_EXT_VALIDATE.to_bytes() {
        let extension: &'static FgdbValidate = &const {
            FgdbValidate {
                struct_size: size_of::<FgdbValidate>() as u32,
                validate: Some(validate::<T>),
            }
        };
        return ptr::from_ref(extension).cast();
    }
    if id.as_bytes() == FGDB_EXT_VALUES.to_bytes() && T::Block::VALUES.is_some() {
        let extension: &'static FgdbValues = &const {
            FgdbValues {
                struct_size: size_of::<FgdbValues>() as u32,
                columns: Some(columns::<T>),
                fill: Some(fill::<T>),
            }
        };
        return ptr::from_ref(extension).cast();
    }
    match catch_unwind(|| T::Block::extension(id)) {
        Ok(Some(table)) => ptr::from_ref(table).cast(),
        _ => ptr::null(),
    }
}

unsafe extern "C" fn validate<T: Table>(request: *const FgdbRequest) -> i32 {
    // SAFETY: The host passes a request as the header describes it.
    unsafe {
        guarded(request, |request, _| {
            checked_params::<T>(request)?;
            Ok(())
        })
    }
}

unsafe extern "C" fn run<T: Table>(request: *const FgdbRequest) -> i32 {
    // SAFETY: The host passes a request as the header describes it.
    unsafe {
        guarded(request, |request, host| {
            let output_dir = folder(request.output_dir, "output_dir")?;
            T::Block::run(&call_of::<T>(request, output_dir, host)?)
        })
    }
}

unsafe extern "C" fn columns<T: Table>(
    request: *const FgdbRequest,
    on_column: FgdbOnColumn,
    ctx: *mut c_void,
) -> i32 {
    // SAFETY: The host passes a request as the header describes it, and a callback for its `ctx`.
    unsafe {
        guarded(request, |request, host| {
            let on_column = on_column.ok_or("the request has NULL for on_column")?;
            let call = call_of::<T>(request, Path::new(""), host)?;
            for column in prepare::<T>(&call)?.columns() {
                lend_column(&column, |lent| {
                    host.floats.call_back(|| on_column(ctx, lent))
                });
            }
            Ok(())
        })
    }
}

unsafe extern "C" fn fill<T: Table>(
    request: *const FgdbRequest,
    buffers: *const FgdbBuffer,
    buffer_count: usize,
) -> i32 {
    // SAFETY: The host passes a request and buffers as the header describes them.
    unsafe {
        guarded(request, |request, host| {
            let call = call_of::<T>(request, Path::new(""), host)?;
            let values = prepare::<T>(&call)?;
            let buffers = items(buffers, buffer_count, "buffers")?;
            values.fill(&call, &mut borrow_buffers(buffers, &values.columns())?)
        })
    }
}

fn prepare<T: Table>(call: &Call) -> Result<Box<dyn Values>> {
    T::Block::VALUES.expect("only then is the extension offered")(call)
}

/// # Safety
/// The request's pointers must be as the header describes them.
unsafe fn call_of<'a, T: Table>(
    request: &'a FgdbRequest,
    output_dir: &'a Path,
    host: Host<'a>,
) -> Result<Call<'a>> {
    let expected = T::described().input_count;
    let given = request.input_count;
    if given != expected {
        let notation = T::Block::NOTATION;
        return Err(format!("`{notation}` takes {expected} input(s), not {given}").into());
    }
    // SAFETY: The request holds these C strings, and they outlive the `Call`.
    unsafe {
        let mut inputs = Vec::new();
        for &input in items(request.inputs, given, "inputs")? {
            inputs.push(folder(input, "an input")?);
        }
        Ok(Call {
            #[cfg(feature = "csv")]
            notation: T::Block::NOTATION,
            output_dir,
            inputs,
            params: checked_params::<T>(request)?,
            host,
        })
    }
}

/// Runs `work`, and turns its error or panic into a status and a message for the host.
///
/// # Safety
/// `request` must be NULL or as the header describes it.
unsafe fn guarded(
    request: *const FgdbRequest,
    work: impl FnOnce(&FgdbRequest, Host) -> Result,
) -> i32 {
    // SAFETY: A request starts with its size.
    let Some(request) = (unsafe { sized(request) }) else {
        return FAILURE;
    };
    // SAFETY: A host starts with its size.
    let callbacks = unsafe { sized::<FgdbHost>(request.host) };
    with_default_floats(|floats| {
        let host = Host { callbacks, floats };
        // An error's `Display` is the block's own code too, so it runs inside the guard.
        let work = || work(request, host).map_err(|error| error.to_string());
        let message = match catch_unwind(AssertUnwindSafe(work)) {
            Ok(Ok(())) => return SUCCESS,
            Ok(Err(message)) => message,
            Err(panic) => format!("the block panicked: {}", panic_message(&*panic)),
        };
        host.set_error(&message);
        FAILURE
    })
}

fn panic_message(panic: &dyn Any) -> &str {
    if let Some(message) = panic.downcast_ref::<String>() {
        message
    } else if let Some(message) = panic.downcast_ref::<&str>() {
        message
    } else {
        "no message"
    }
}

/// The request's parameters, once the manifest and the block have accepted them.
///
/// # Safety
/// The request must hold `param_count` pairs of C strings.
unsafe fn checked_params<T: Table>(request: &FgdbRequest) -> Result<Params> {
    let mut given = Vec::new();
    // SAFETY: The caller promises these pairs and their strings.
    unsafe {
        for param in items(request.params, request.param_count, "params")? {
            let name = text(param.name, "a name")?;
            let value = text(param.value, "a value")?;
            given.push((name, value));
        }
    }
    let params = T::described().manifest.resolve(given)?;
    T::Block::validate(&params)?;
    Ok(params)
}

/// The struct, unless it is NULL or its leading `struct_size` says that it is too short.
///
/// # Safety
/// `pointer` must be NULL, or lead to a struct that starts with its true size as a `u32`.
pub unsafe fn sized<'a, S>(pointer: *const S) -> Option<&'a S> {
    if pointer.is_null() {
        return None;
    }
    // SAFETY: The caller promises that the struct starts with its size.
    let size = unsafe { pointer.cast::<u32>().read() } as usize;
    if size < size_of::<S>() {
        return None;
    }
    // SAFETY: The size says that all of the struct is there.
    Some(unsafe { &*pointer })
}

/// # Safety
/// `first` must be NULL, or lead to `count` items.
unsafe fn items<'a, I>(first: *const I, count: usize, what: &str) -> Result<&'a [I]> {
    if count == 0 {
        return Ok(&[]);
    }
    if first.is_null() {
        return Err(format!("the request has NULL for {what}").into());
    }
    // SAFETY: The caller promises `count` items there.
    Ok(unsafe { std::slice::from_raw_parts(first, count) })
}

/// An empty path is refused, since a file's name joined to it would lie in the current folder.
///
/// # Safety
/// `pointer` must be NULL or a C string.
unsafe fn folder<'a>(pointer: *const c_char, what: &str) -> Result<&'a Path> {
    // SAFETY: The caller promises NULL or a C string.
    match unsafe { text(pointer, what) }? {
        "" => Err(format!("{what} in the request is empty").into()),
        path => Ok(Path::new(path)),
    }
}

/// # Safety
/// `pointer` must be NULL or a C string.
unsafe fn text<'a>(pointer: *const c_char, what: &str) -> Result<&'a str> {
    if pointer.is_null() {
        return Err(format!("the request has NULL for {what}").into());
    }
    // SAFETY: The caller promises a C string there.
    match unsafe { CStr::from_ptr(pointer) }.to_str() {
        Ok(text) => Ok(text),
        Err(_) => Err(format!("{what} in the request is not UTF-8").into()),
    }
}
