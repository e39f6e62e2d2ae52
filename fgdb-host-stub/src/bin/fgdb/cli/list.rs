//! `list`.

use super::console::Console;
use fgdb_host::{Result, Workspace};
use indicatif::DecimalBytes;
use serde_json::json;

pub(super) fn list(workspace: &Workspace, console: &Console) -> Result {
    for offset in (0..workspace.block_count()?)
        .step_by(1000)
        .take_while(|_| console.is_open())
    {
        for (block, names) in workspace.blocks(offset, 1000)? {
            let remark = match &names[..] {
                [] => "  (by code only)".into(),
                [only] if *only == block.name => String::new(),
                _ => format!("  (named {})", names.join(", ")),
            };
            let mut object = json!(block);
            object["names"] = json!(names);
            let size = DecimalBytes(block.size).to_string();
            console.result(
                &object,
                format_args!(
                    "{}  {:8}  {size:>9}  {}{remark}",
                    block.head(),
                    block.category,
                    block.name
                ),
            );
        }
    }
    Ok(())
}
