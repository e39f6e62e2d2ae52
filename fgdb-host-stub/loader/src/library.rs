//! From the path of a shared library to its block's table, one checked step at a time.

use std::error::Error as _;
use std::path::Path;

use abi_stable::library::{AbiHeaderRef, ROOT_MODULE_LOADER_NAME};
use fgdb_block::abi::{FGDB_ENTRY_SYMBOL, FunctionBlock};

use crate::error::{Error, Result};
use crate::table::{Table, check_version};
use crate::{dependencies, image, layout, platform};

type EntryFn = unsafe extern "C" fn() -> *const FunctionBlock;

/// A loaded library. With it, a host takes the steps of
/// [`NativeBlock::load`](crate::NativeBlock::load) one at a time.
pub struct Library {
    entry: EntryFn,
    table: *const FunctionBlock,
    /// Only a Rust block has this.
    root_module: Option<AbiHeaderRef>,
}

impl Library {
    /// Checks the file at an absolute path, loads it, and calls its entry symbol.
    ///
    /// # Safety
    ///
    /// This runs the library's code, which must keep the contract.
    pub unsafe fn open(path: &Path) -> Result<Self> {
        if !path.is_absolute() {
            let message = format!("the library's path must be absolute: {}", path.display());
            return Err(Error::new(message));
        }
        image::check(path)?;
        // SAFETY: The caller vouches for the library.
        let opened = unsafe { platform::open_library(path) };
        // It is never unloaded, since `dlclose` leaves stale code behind.
        let handle = Box::leak(Box::new(opened.map_err(|error| unloadable(path, &error))?));
        // SAFETY: The contract gives this symbol this type.
        let entry = unsafe { own_symbol::<EntryFn>(handle, path, FGDB_ENTRY_SYMBOL.to_bytes()) };
        let Some(entry) = entry else {
            let hint = "define it as fgdb_block.h declares it, \
                        or call `fgdb_block::export_block!` in Rust";
            return Err(
                Error::new("it has no entry symbol `fgdb_function_block_v1`").with_hint(hint),
            );
        };
        // SAFETY: The function takes nothing, and the library stays loaded.
        let table = unsafe { entry() };
        if table.is_null() {
            return Err(Error::new(
                "its entry symbol `fgdb_function_block_v1` returned NULL",
            ));
        }
        // SAFETY: Under this name abi_stable exports a static that starts with its header.
        let root_module = unsafe { own_symbol(handle, path, ROOT_MODULE_LOADER_NAME.as_bytes()) };
        Ok(Self {
            entry,
            table,
            root_module,
        })
    }

    /// Where its entry symbol lies in this process.
    pub fn entry_address(&self) -> usize {
        self.entry as usize
    }

    /// Fails unless the table has the major version of the ABI that this loader knows.
    pub fn check_version(&self) -> Result {
        // SAFETY: Whoever opened the library vouched that its entry symbol gives a table.
        unsafe { check_version(self.table) }
    }

    /// The table, once its version, its size and, for a Rust block, its layout are checked.
    pub fn table(&self) -> Result<Table> {
        self.check_version()?;
        if let Some(root_module) = self.root_module {
            layout::check(root_module, self.table)?;
        }
        // SAFETY: Whoever opened the library vouched for it, and its table is of our version.
        unsafe { Table::new(self.table) }
    }
}

/// A symbol of the library at `path`, and not of another block that it links against.
///
/// # Safety
/// `T` must be the type of a pointer to that symbol.
unsafe fn own_symbol<T: Copy>(handle: &libloading::Library, path: &Path, name: &[u8]) -> Option<T> {
    // SAFETY: Every symbol has an address, and the caller promises the type.
    let (address, symbol) = unsafe { (handle.get(name).ok()?, handle.get(name).ok()?) };
    platform::is_defined_in(*address, path).then_some(*symbol)
}

fn unloadable(path: &Path, error: &libloading::Error) -> Error {
    let reason = match error.source() {
        Some(system_error) => system_error.to_string(),
        None => error.to_string(),
    };
    // The path may be that of a host's own copy, which means nothing to the user.
    let reason = reason.replace(&format!("{}: ", path.display()), "");
    match platform::missing_dependency(path, &reason) {
        Some(dependency) => dependencies::missing(&dependency),
        None => Error::new(format!("the system cannot load it: {reason}")),
    }
}
