//! From the path of a shared library to its block's table, one checked step at a time.

use std::error::Error as _;
use std::path::Path;

use fgdb_block::abi::{FGDB_ENTRY_SYMBOL, FunctionBlock};

use crate::error::{Error, Result};
use crate::table::{Table, check_version};
use crate::{dependencies, image, layout, platform};

type EntryFn = unsafe extern "C" fn() -> *const FunctionBlock;

/// A loaded library. With it, a host takes the steps of
/// [`NativeBlock::load`](crate::NativeBlock::load) one at a time.
pub struct Library {
    /// It is never unloaded, since `dlclose` leaves stale code behind.
    handle: &'static libloading::Library,
    table: *const FunctionBlock,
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
        let handle = Box::leak(Box::new(opened.map_err(|error| unloadable(path, &error))?));
        // SAFETY: The contract gives this symbol this type.
        let Ok(entry) = (unsafe { handle.get::<EntryFn>(FGDB_ENTRY_SYMBOL) }) else {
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
        Ok(Self { handle, table })
    }

    /// Fails unless the table has the major version of the ABI that this loader knows.
    pub fn check_version(&self) -> Result {
        // SAFETY: Whoever opened the library vouched that its entry symbol gives a table.
        unsafe { check_version(self.table) }
    }

    /// The table, once its version, its size and, for a Rust block, its layout are checked.
    pub fn table(&self) -> Result<Table> {
        self.check_version()?;
        // SAFETY: Whoever opened the library vouched for it, and its table is of our version.
        unsafe {
            layout::check(self.handle, self.table)?;
            Table::new(self.table)
        }
    }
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
