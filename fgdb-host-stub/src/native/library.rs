//! From the path of a shared library to its block's table, one checked step at a time.

use std::error::Error as _;
use std::path::Path;

use fgdb_block::abi::{FGDB_ENTRY_SYMBOL, FunctionBlock};
use serde::{Deserialize, Serialize};

use crate::model::error::{Error, Result};
use crate::native::table::{Table, check_version};
use crate::native::{dependencies, image, layout};
use crate::system::platform;

type EntryFn = unsafe extern "C" fn() -> *const FunctionBlock;

/// The steps of loading, in order. `fgdb check` reports on each.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum LoadStep {
    Entry,
    Version,
    Layout,
    Describe,
    Manifest,
}

/// A loaded library, and what its entry symbol returned.
pub(super) struct Library {
    /// It is never unloaded, since `dlclose` leaves stale code behind.
    handle: &'static libloading::Library,
    table: *const FunctionBlock,
}

impl Library {
    /// # Safety
    /// This runs the library's code, which must keep the contract.
    pub(super) unsafe fn open(path: &Path) -> Result<Self> {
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

    fn check_version(&self) -> Result {
        // SAFETY: Whoever opened the library vouched that its entry symbol gives a table.
        unsafe { check_version(self.table) }
    }

    pub(super) fn table(&self) -> Result<Table> {
        self.check_version()?;
        // SAFETY: Whoever opened the library vouched for it, and its table is of our version.
        unsafe {
            layout::check(self.handle, self.table)?;
            Table::new(self.table)
        }
    }
}

/// Loads a library only as far as `last`.
///
/// # Safety
/// This runs the library's code, which must keep the contract.
pub(crate) unsafe fn probe(path: &Path, last: LoadStep) -> Result {
    // SAFETY: The caller vouches for the library.
    let library = unsafe { Library::open(path) }?;
    match last {
        LoadStep::Entry => {}
        LoadStep::Version => library.check_version()?,
        LoadStep::Layout => {
            library.table()?.validate()?;
        }
        LoadStep::Describe => {
            library.table()?.notation()?;
        }
        LoadStep::Manifest => {
            library.table()?.interface()?;
        }
    }
    Ok(())
}

fn unloadable(path: &Path, error: &libloading::Error) -> Error {
    let reason = match error.source() {
        Some(system_error) => system_error.to_string(),
        None => error.to_string(),
    };
    // The path is that of our own copy, which means nothing to the user.
    let reason = reason.replace(&format!("{}: ", path.display()), "");
    match platform::missing_dependency(path, &reason) {
        Some(dependency) => dependencies::missing(&dependency),
        None => Error::new(format!("the system cannot load it: {reason}")),
    }
}
