//! `list`.

use fgdb_host::{Block, Result, Workspace};
use indicatif::DecimalBytes;
use serde_json::json;

use crate::cli::console::Console;

const PAGE: u64 = 1000;

pub(super) fn list(workspace: &Workspace, console: &Console) -> Result {
    let count = workspace.block_count()?;
    let mut offset = 0;
    while offset < count && console.is_open() {
        for (block, names) in workspace.blocks(offset, PAGE)? {
            let mut object = json!(block);
            object["names"] = json!(names);
            console.result(&object, line(&block, &names));
        }
        offset += PAGE;
    }
    Ok(())
}

fn line(block: &Block, names: &[String]) -> String {
    let Block { name, category, .. } = block;
    let size = DecimalBytes(block.size).to_string();
    let remark = match names {
        [] => "  (by code only)".into(),
        [only] if only == name => String::new(),
        _ => format!("  (named {})", names.join(", ")),
    };
    format!("{}  {category:8}  {size:>9}  {name}{remark}", block.head())
}
