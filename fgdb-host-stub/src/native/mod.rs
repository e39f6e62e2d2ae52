//! Loading a native block into this process. All FFI with blocks is in this module.
#![allow(unsafe_code)]

mod image;
mod layout;
mod request;

use std::error::Error as _;
use std::ffi::{CStr, c_char};
use std::mem::ManuallyDrop;
use std::path::Path;

use fgdb_block::Manifest;
use fgdb_block::abi::{
    FGDB_ABI_MAJOR, FGDB_ENTRY_SYMBOL, FGDB_EXT_VALIDATE, FgdbValidate, FunctionBlock,
};
use libloading::Library;
use serde::{Deserialize, Serialize};

pub(crate) use self::request::Host;
use self::request::{RunFn, invoke};
use crate::model::error::{Error, Result};
use crate::model::observer::Observer;
use crate::model::run::Params;
use crate::syntax::operations;
use crate::system::platform;

/// A native block in this process. A crash of the block is a crash of the process, which is why
/// [`Workspace`](crate::Workspace) loads blocks only in a worker.
pub struct NativeBlock {
    pub(crate) interface: Interface,
    run: RunFn,
    validate: Option<RunFn>,
}

/// What a block says about itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Interface {
    pub(crate) notation: String,
    pub(crate) name: String,
    pub(crate) input_count: usize,
    pub(crate) manifest: Manifest,
}

/// The steps of loading, in order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum LoadStep {
    Entry,
    Version,
    Layout,
    Describe,
    Manifest,
}

impl NativeBlock {
    /// Loads the library at an absolute path. It is never unloaded: `dlclose` leaves stale code behind.
    ///
    /// # Safety
    ///
    /// This runs the library's code, which must keep the contract in `fgdb_block.h`. The file must
    /// not be overwritten while the process lives.
    pub unsafe fn load(path: &Path) -> Result<Self> {
        // SAFETY: the caller's.
        Ok(unsafe { Self::load_until(path, LoadStep::Manifest) }?.expect("every step was taken"))
    }

    /// Takes the steps up to `last`; only the last of all gives a block.
    pub(crate) unsafe fn load_until(path: &Path, last: LoadStep) -> Result<Option<Self>> {
        // SAFETY: the caller vouches for the library, and each step checks what the next relies on.
        unsafe {
            let (library, table) = entry(path)?;
            if last == LoadStep::Entry {
                return Ok(None);
            }
            check_version(table)?;
            if last == LoadStep::Version {
                return Ok(None);
            }
            layout::check(&library, table)?;
            Self::from_table(table, last)
        }
    }

    /// A block that is linked into this program.
    pub(crate) fn builtin(table: &'static FunctionBlock) -> Result<Self> {
        // SAFETY: `serve_worker`'s caller vouches for its tables.
        Ok(unsafe { Self::from_table(table, LoadStep::Manifest) }?.expect("every step was taken"))
    }

    unsafe fn from_table(table: *const FunctionBlock, last: LoadStep) -> Result<Option<Self>> {
        // SAFETY: every version of the table starts with its size.
        let size = unsafe { table.cast::<u32>().read() } as usize;
        if size < size_of::<FunctionBlock>() {
            let least = size_of::<FunctionBlock>();
            return Err(Error::new(format!(
                "its table's struct_size is {size}, below the {least} of ABI 1"
            )));
        }
        // SAFETY: the table is static, and all there.
        let table = unsafe { &*table };
        let null = |name| Error::new(format!("`{name}` in its table is NULL"));
        let describe = table.describe.ok_or_else(|| null("describe"))?;
        let manifest = table.manifest.ok_or_else(|| null("manifest"))?;
        let run = table.run.ok_or_else(|| null("run"))?;
        if last == LoadStep::Layout {
            return Ok(None);
        }

        // SAFETY: by the contract it returns a static C string.
        let notation = unsafe { text(describe(), "describe") }?;
        let (name, input_count) = operations::signature(notation).ok_or_else(|| {
            Error::new(format!(
                "its `describe` is {notation:?}, not of the form `y=name(a,b)`"
            ))
        })?;
        if last == LoadStep::Describe {
            return Ok(None);
        }

        // SAFETY: by the contract it returns a static C string.
        let manifest = Manifest::from_json(unsafe { text(manifest(), "manifest") }?)
            .map_err(|error| Error::new(format!("its manifest is malformed: {error}")))?;
        // SAFETY: by the contract this id gives NULL or a static `FgdbValidate`.
        let validate = table.get_extension.and_then(|get| unsafe {
            get(FGDB_EXT_VALIDATE.as_ptr())
                .cast::<FgdbValidate>()
                .as_ref()?
                .validate
        });
        let interface = Interface {
            notation: notation.into(),
            name,
            input_count,
            manifest,
        };
        Ok(Some(Self {
            interface,
            run,
            validate,
        }))
    }

    /// Its notation, such as `y=f0()`.
    pub fn notation(&self) -> &str {
        &self.interface.notation
    }

    /// Its version and parameters.
    pub fn manifest(&self) -> &Manifest {
        &self.interface.manifest
    }

    /// Runs it, to write in the existing folder `output`. Several threads may do so at once.
    pub fn run(
        &self,
        output: &Path,
        inputs: &[&Path],
        params: &Params,
        observer: &dyn Observer,
    ) -> Result {
        let Interface {
            notation,
            input_count,
            ..
        } = &self.interface;
        if inputs.len() != *input_count {
            return Err(Error::new(format!(
                "`{notation}` takes {input_count} input(s), not {}",
                inputs.len()
            )));
        }
        self.run_with(output, inputs, params, Host::Full(observer))
    }

    pub(crate) fn run_with(
        &self,
        output: &Path,
        inputs: &[&Path],
        params: &Params,
        host: Host,
    ) -> Result {
        // SAFETY: whoever loaded the block vouched for it.
        unsafe { invoke(self.run, output, inputs, params, host) }
    }

    /// Asks a block that offers it whether it would accept these parameters.
    pub(crate) fn validate(&self, params: &Params) -> Result {
        // SAFETY: whoever loaded the block vouched for it.
        self.validate.map_or(Ok(()), |validate| unsafe {
            invoke(validate, Path::new(""), &[], params, Host::Full(&()))
        })
    }
}

unsafe fn entry(path: &Path) -> Result<(ManuallyDrop<Library>, *const FunctionBlock)> {
    if !path.is_absolute() {
        return Err(Error::new(format!(
            "the library's path must be absolute: {}",
            path.display()
        )));
    }
    image::check(path)?;
    // SAFETY: the caller vouches for the library.
    let library = ManuallyDrop::new(unsafe { platform::open_library(path) }.map_err(|error| {
        let reason = error
            .source()
            .map_or_else(|| error.to_string(), ToString::to_string);
        let reason = reason.replace(&format!("{}: ", path.display()), "");
        Error::new(format!("the system cannot load it: {reason}"))
    })?);
    // SAFETY: the contract gives this symbol this type.
    let entry =
        unsafe { library.get::<unsafe extern "C" fn() -> *const FunctionBlock>(FGDB_ENTRY_SYMBOL) };
    let entry = entry.map_err(|_| {
        Error::new("it has no entry symbol `fgdb_function_block_v1`").with_hint(
            "define it as fgdb_block.h declares it, or call `fgdb_block::export_block!` in Rust",
        )
    })?;
    // SAFETY: it takes nothing, and the library stays loaded.
    match unsafe { entry() } {
        table if table.is_null() => Err(Error::new(
            "its entry symbol `fgdb_function_block_v1` returned NULL",
        )),
        table => Ok((library, table)),
    }
}

unsafe fn check_version(table: *const FunctionBlock) -> Result {
    // SAFETY: every version of the table starts with its size and its version.
    match unsafe { (&raw const (*table).abi_major).read() } {
        FGDB_ABI_MAJOR => Ok(()),
        major => Err(Error::new(format!(
            "it has ABI major version {major}, and this host loads {FGDB_ABI_MAJOR}"
        ))),
    }
}

unsafe fn text(pointer: *const c_char, function: &str) -> Result<&'static str> {
    if pointer.is_null() {
        return Err(Error::new(format!("its `{function}` returned NULL")));
    }
    // SAFETY: the caller passes a static C string.
    unsafe { CStr::from_ptr(pointer) }
        .to_str()
        .map_err(|_| Error::new(format!("its `{function}` is not UTF-8")))
}
