//! The `abi_stable` check of a Rust block's layout.

use std::ptr;

use abi_stable::library::{AbiHeaderRef, LibraryError};
use fgdb_block::abi::FunctionBlock;
use fgdb_block::host::RootRef;

use crate::error::{Error, Result};

/// `RootModule::load_from_file` is of no use here: it returns the first library ever loaded.
pub(super) fn check(header: AbiHeaderRef, table: *const FunctionBlock) -> Result {
    let header = header.upgrade().map_err(mismatch)?;
    let root: RootRef = header.init_root_module().map_err(mismatch)?;
    if !ptr::eq(root.table(), table) {
        return Err(Error::new(
            "its root module and its entry symbol give different tables",
        ));
    }
    Ok(())
}

fn mismatch(error: LibraryError) -> Error {
    let summary = summarize(&error.to_string());
    Error::new(format!("its layout differs from ABI 1: {summary}"))
        .with_hint("rebuild it with an unchanged fgdb-block 1.x")
}

/// The full report runs to hundreds of lines. This keeps the kind of the first mismatch, and the
/// fields that lead to it.
fn summarize(report: &str) -> String {
    let Some((before, after)) = report.split_once("Error:") else {
        let words: Vec<_> = report.split_whitespace().take(40).collect();
        return words.join(" ");
    };
    let kind = after.lines().next().unwrap_or_default().trim();
    let path = before.rsplit("inside:").next().unwrap_or_default();
    let mut fields = Vec::new();
    for line in path.lines().map(str::trim) {
        if line.starts_with("Layout of") {
            break;
        }
        if let Some(field) = line.strip_prefix("field_name:") {
            fields.push(field.trim_end_matches(','));
        }
    }
    // A wrapper, such as `Option`, has only the field 0.
    fields.retain(|&field| field != "0");
    format!("{kind} at `{}`", fields.join("."))
}
