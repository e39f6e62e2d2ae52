//! `list`.

use std::collections::HashMap;

use fgdb_host::{Block, Category, Family, Result, Workspace};
use indicatif::DecimalBytes;
use serde_json::json;

use crate::cli::args::Folding;
use crate::cli::console::Console;
use crate::wording::plural;

const PAGE: u64 = 1000;

pub(super) fn list(workspace: &Workspace, console: &Console, folding: Folding) -> Result {
    let count = workspace.block_count()?;
    let mut folded = FoldedList {
        workspace,
        console,
        totals: HashMap::new(),
        waiting: Vec::new(),
    };
    let mut offset = 0;
    while offset < count && console.is_open() {
        for (block, names) in workspace.blocks(offset, PAGE)? {
            if folding.members || console.json {
                let mut object = json!(block);
                object["names"] = json!(names);
                console.result(&object, line(&block, &names));
            } else {
                folded.add(&block, names)?;
            }
        }
        offset += PAGE;
    }
    folded.finish();
    Ok(())
}

/// A family's line stands where its first block would, so the later lines wait until the end.
struct FoldedList<'a> {
    workspace: &'a Workspace,
    console: &'a Console,
    /// By the family's name.
    totals: HashMap<String, Total>,
    waiting: Vec<ListItem>,
}

enum ListItem {
    Line(String),
    Family(String),
}

struct Total {
    family: Family,
    members: usize,
    /// How many of the members were dropped.
    dropped: usize,
    bytes: u64,
    /// The blocks that earlier definitions made, and that are no member now.
    older: usize,
}

impl FoldedList<'_> {
    fn add(&mut self, block: &Block, names: Vec<String>) -> Result {
        let mut single_names = Vec::new();
        let mut is_member = false;
        for name in names {
            if let Some(total) = self.total_for(&name)? {
                total.members += 1;
                if block.dropped {
                    total.dropped += 1;
                } else {
                    total.bytes += block.size;
                }
                is_member = true;
            } else {
                single_names.push(name);
            }
        }
        if single_names.is_empty() {
            if is_member {
                return Ok(());
            }
            if let Some(total) = self.total_for(&block.name)? {
                total.older += 1;
                return Ok(());
            }
        }
        let line = line(block, &single_names);
        if self.waiting.is_empty() {
            self.console.say(line);
        } else {
            self.waiting.push(ListItem::Line(line));
        }
        Ok(())
    }

    /// `None` unless the name is that of a member.
    fn total_for(&mut self, name: &str) -> Result<Option<&mut Total>> {
        let Some((name, _)) = name.split_once('[') else {
            return Ok(None);
        };
        if !self.totals.contains_key(name)
            && let Some(family) = self.workspace.family(name)?
        {
            let total = Total {
                family,
                members: 0,
                dropped: 0,
                bytes: 0,
                older: 0,
            };
            self.totals.insert(name.into(), total);
            self.waiting.push(ListItem::Family(name.into()));
        }
        Ok(self.totals.get_mut(name))
    }

    fn finish(self) {
        for entry in self.waiting {
            match entry {
                ListItem::Line(line) => self.console.say(line),
                ListItem::Family(name) => self.console.say(self.totals[&name].line()),
            }
        }
    }
}

impl Total {
    fn line(&self) -> String {
        let mut remark = plural(self.family.size(), "member");
        if self.members != self.family.size() {
            remark = format!("{} of {remark}", self.members);
        }
        if self.dropped > 0 {
            remark += &format!("; {} dropped", self.dropped);
        }
        if self.older > 0 {
            remark += &format!("; {} by code only", plural(self.older, "older block"));
        }
        let name = format!("{}  ({remark})", self.family);
        columns("family", Category::Data, self.bytes, &name)
    }
}

fn line(block: &Block, names: &[String]) -> String {
    let Block { name, category, .. } = block;
    let mut remark = match names {
        [] => "  (by code only)".into(),
        [only] if only == name => String::new(),
        _ => format!("  (named {})", names.join(", ")),
    };
    if block.dropped {
        remark += "  (dropped)";
    }
    columns(
        block.head(),
        *category,
        block.size,
        &format!("{name}{remark}"),
    )
}

fn columns(head: &str, category: Category, bytes: u64, name: &str) -> String {
    let size = DecimalBytes(bytes).to_string();
    format!("{head:8}  {category:8}  {size:>9}  {name}")
}
