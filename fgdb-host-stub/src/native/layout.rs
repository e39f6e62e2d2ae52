//! The `abi_stable` check of a Rust block's layout. A C block has no root module, and passes.

use std::ptr;

use abi_stable::library::{AbiHeaderRef, LibraryError, ROOT_MODULE_LOADER_NAME};
use fgdb_block::__private::RootRef;
use fgdb_block::abi::FunctionBlock;
use libloading::Library;

use crate::model::error::{Error, Result};

/// `RootModule::load_from_file` is of no use here: it returns the first library ever loaded.
pub(super) unsafe fn check(library: &Library, table: *const FunctionBlock) -> Result {
    // SAFETY: under this name abi_stable exports a static that starts with its header, and the
    // caller never unloads the library.
    let Ok(header) = (unsafe { library.get::<AbiHeaderRef>(ROOT_MODULE_LOADER_NAME) }) else {
        return Ok(());
    };
    let root: RootRef = header
        .upgrade()
        .and_then(|header| header.init_root_module())
        .map_err(|error| {
            Error::new(format!(
                "its layout differs from ABI 1: {}",
                summary(&error)
            ))
            .with_hint("rebuild it with an unchanged fgdb-block 1.x")
        })?;
    if !ptr::eq(root.table(), table) {
        return Err(Error::new(
            "its root module and its entry symbol give different tables",
        ));
    }
    Ok(())
}

/// The full report runs to hundreds of lines. This keeps the path to the first mismatch, and its kind.
fn summary(error: &LibraryError) -> String {
    let report = error.to_string();
    let Some((before, kind)) = report.split_once("Error:") else {
        return report
            .split_whitespace()
            .take(40)
            .collect::<Vec<_>>()
            .join(" ");
    };
    let section = before.rsplit("inside:").next().unwrap_or_default();
    let path = section
        .lines()
        .map(str::trim)
        .take_while(|line| !line.starts_with("Layout of"));
    let fields: Vec<_> = path
        .filter_map(|line| line.strip_prefix("field_name:"))
        .map(|name| name.trim_end_matches(','))
        .filter(|&name| name != "0")
        .collect();
    format!(
        "{} at `{}`",
        kind.lines().next().unwrap_or_default().trim(),
        fields.join(".")
    )
}
