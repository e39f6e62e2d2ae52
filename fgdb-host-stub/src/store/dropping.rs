//! Dropping a block: its files go, and its record stays.
//!
//! The commit in the index decides it. An empty file `.fgdb-dropped/CODE` is written last. It says
//! that the drop was finished, and lets a repair mark the block again in a new or an older index.
//!
//! Only `drop_blocks` erases a stored file. A record that a block was dropped may be older than
//! the files in its folder, so it is never a reason to erase them.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::model::block::{Block, Category};
use crate::model::error::{Error, ErrorKind, Result, WithPath};
use crate::model::observer::Observer;
use crate::store::claims::refuse_claimed;
use crate::store::format::FORMAT;
use crate::store::integrity::Auditor;
use crate::store::stage::Stage;
use crate::store::system_file::{self, is_described};
use crate::store::{INDEX_FILE, Store, erase};
use crate::system::{folder, platform};

pub(super) const MARKERS: &str = ".fgdb-dropped";

impl Store {
    /// Asks the index anew.
    pub(crate) fn is_dropped(&self, seq: i64) -> Result<bool> {
        if self.format.get() < FORMAT {
            return Ok(false);
        }
        self.value("SELECT dropped FROM blocks WHERE seq = ?", [seq])
    }

    pub(crate) fn refuse_dropped(&self, seq: i64) -> Result {
        if !self.is_dropped(seq)? {
            return Ok(());
        }
        let block = self.by_seq(seq)?;
        let origin = self.origin(&block)?;
        let hint = if origin.is_some_and(|origin| origin.run.request.function_code.is_some()) {
            format!("`fgdb replay {} --restore` computes it again", block.head())
        } else if block.category == Category::Function {
            "add the same content again, with `fgdb add-block -f`, and it is restored".into()
        } else {
            "add the same content again, with `fgdb add-block -d`, and it is restored".into()
        };
        Err(Error::of(ErrorKind::NotFound, format!("{block} was dropped")).with_hint(hint))
    }

    /// The id of the latest run.
    pub(crate) fn last_run(&self) -> Result<i64> {
        self.value("SELECT coalesce(max(id), 0) FROM runs", [])
    }

    /// Drops all of the blocks or none, and finishes those that were dropped before. With
    /// `unused_since`, it refuses if a run after that one has read or reused any.
    pub(crate) fn drop_blocks(
        &self,
        blocks: &[Block],
        unused_since: Option<i64>,
        observer: &dyn Observer,
    ) -> Result {
        let commit = || {
            self.write(|| {
                self.refuse_used(blocks, unused_since)?;
                self.mark_as_dropped(blocks)
            })
        };
        if let Err(error) = commit() {
            if !self.lacks_room_for_a_commit() {
                return Err(error);
            }
            self.erase_before_commit(blocks, unused_since)?;
            commit().map_err(unfinished)?;
        }
        self.finish_drop(blocks, observer).map_err(unfinished)
    }

    /// The dropped blocks of which something is left that `drop_blocks` would erase.
    pub(crate) fn unfinished_drops(&self) -> Result<Vec<Block>> {
        let mut unfinished = Vec::new();
        for block in self.dropped_blocks()? {
            if self.is_unfinished_drop(&block)? {
                unfinished.push(block);
            }
        }
        Ok(unfinished)
    }

    pub(crate) fn is_unfinished_drop(&self, block: &Block) -> Result<bool> {
        Ok(block.dropped && Auditor::new(self, &()).first_damage(block)?.is_some())
    }

    /// Records the drops that the markers know and the index has lost, and returns their blocks.
    pub(crate) fn repair_drops(&self, observer: &dyn Observer) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        for marker in folder::names(&self.root.join(MARKERS)) {
            blocks.extend(self.by_code(&marker)?.filter(|block| !block.dropped));
        }
        if blocks.is_empty() {
            return Ok(blocks);
        }
        self.write(|| self.mark_as_dropped(&blocks))?;
        let mut emptied = Vec::new();
        for block in &mut blocks {
            block.dropped = true;
            if !self.is_unfinished_drop(block)? {
                emptied.push(block.clone());
            }
        }
        if !emptied.is_empty() {
            // The older index has brought back what their runs printed.
            self.erase_printed(&emptied, observer)?;
        }
        Ok(blocks)
    }

    /// The dropped blocks that have this content, newest first.
    pub(crate) fn dropped_twins(&self, new: &Block) -> Result<Vec<Block>> {
        if self.format.get() < FORMAT {
            return Ok(Vec::new());
        }
        let clauses = "WHERE b.dropped AND b.content = ? AND b.category = ? ORDER BY b.seq DESC";
        let mut found = self.select_blocks(clauses, [&new.content, new.category.as_str()])?;
        found.retain(|old| match (&old.structure, &new.structure) {
            (Some(old), Some(new)) => old.first_difference(new).is_none(),
            _ => true,
        });
        Ok(found)
    }

    fn dropped_blocks(&self) -> Result<Vec<Block>> {
        if self.format.get() < FORMAT {
            return Ok(Vec::new());
        }
        self.select_blocks("WHERE b.dropped", [])
    }

    fn refuse_used(&self, blocks: &[Block], unused_since: Option<i64>) -> Result {
        refuse_claimed(&self.root, blocks)?;
        let sql = "SELECT block FROM inputs WHERE run > ?1
                   UNION SELECT result FROM runs WHERE id > ?1 AND result IS NOT NULL";
        let used = self.rows(sql, [unused_since.unwrap_or(i64::MAX)], |row| row.get(0))?;
        let used: HashSet<i64> = used.into_iter().collect();
        if let Some(block) = blocks.iter().find(|block| used.contains(&block.seq)) {
            let error = Error::new(format!("another command has just used {block}"));
            return Err(error.with_hint("nothing was dropped; try again"));
        }
        Ok(())
    }

    /// It is called within a transaction.
    fn mark_as_dropped(&self, blocks: &[Block]) -> Result {
        let seqs = json!(blocks.iter().map(|block| block.seq).collect::<Vec<_>>()).to_string();
        for sql in [
            "UPDATE blocks SET dropped = 1 WHERE seq IN (SELECT value FROM json_each(?))",
            "DELETE FROM stamps WHERE block IN (SELECT value FROM json_each(?))",
            "DELETE FROM sources WHERE block IN (SELECT value FROM json_each(?))",
        ] {
            self.index.execute(sql, [&seqs])?;
        }
        Ok(())
    }

    /// A commit's journal may need as many bytes as the index has.
    pub(crate) fn lacks_room_for_a_commit(&self) -> bool {
        let index = fs::metadata(self.root.join(INDEX_FILE));
        index.is_ok_and(|index| folder::lacks_room(&self.root, index.len()))
    }

    /// Makes room for the commit on a full disk. The lock keeps runs from starting to read the
    /// blocks meanwhile.
    fn erase_before_commit(&self, blocks: &[Block], unused_since: Option<i64>) -> Result {
        let _lock = self.patiently(|| self.lock())?;
        self.refuse_used(blocks, unused_since)?;
        erase::files(&self.root, blocks).map_err(unfinished)
    }

    /// It can be repeated. What frees space comes before what needs some.
    fn finish_drop(&self, blocks: &[Block], observer: &dyn Observer) -> Result {
        erase::files(&self.root, blocks)?;
        let scratch = Stage::new(&self.root, "drop")?;
        for block in blocks.iter().filter(|block| block.path.is_dir()) {
            // Without a description, a rebuilt index would not know what could restore it. And a
            // file that cannot be read may have what the run printed.
            if !block.imported && !is_described(&block.path)? {
                self.describe_again(block, &scratch.folder)?;
            }
            system_file::forget_output(&block.path, &scratch.folder)?;
            platform::sync_folder(&block.path).with_path("write", &block.path)?;
        }
        self.erase_printed(blocks, observer)?;
        erase::other_copies(&self.root, blocks, observer);
        write_markers(&self.root, blocks.iter().map(|block| block.code.as_str()))
    }

    /// Takes what the blocks' runs printed out of the index, and out of those that are set aside.
    fn erase_printed(&self, blocks: &[Block], observer: &dyn Observer) -> Result {
        let had_output = self.write(|| Ok(erase::printed(&self.index, blocks)?))?;
        // An earlier attempt may have cleared the rows, and been stopped before the next statement.
        let is_repeated = blocks.iter().any(|block| block.dropped);
        if had_output || is_repeated {
            // Old copies of a row can lie in the index's unused space.
            self.patiently(|| self.index.execute_batch("VACUUM"))?;
        }
        erase::printed_in_old_indexes(&self.root, blocks, observer);
        Ok(())
    }
}

fn unfinished(error: Error) -> Error {
    error
        .and("the drop is not finished")
        .with_hint("run the same `fgdb drop` again; if the disk is full, name a larger block too")
}

pub(super) fn write_markers<'a>(root: &Path, codes: impl Iterator<Item = &'a str>) -> Result {
    let markers = root.join(MARKERS);
    folder::create_durably(&markers).with_path("create", &markers)?;
    for code in codes.filter(|code| !has_marker(root, code)) {
        File::create(markers.join(code)).with_path("write in", &markers)?;
    }
    platform::sync_folder(&markers).with_path("write", &markers)
}

pub(super) fn remove_marker(root: &Path, code: &str) -> Result {
    if !has_marker(root, code) {
        return Ok(());
    }
    fs::remove_file(marker(root, code)).with_path("remove", &marker(root, code))?;
    platform::sync_folder(&root.join(MARKERS)).with_path("write in", root)
}

pub(super) fn has_marker(root: &Path, code: &str) -> bool {
    marker(root, code).exists()
}

/// The marker's path, as seen from the block's folder.
pub(super) fn marker_name(code: &str) -> String {
    format!("../{MARKERS}/{code}")
}

fn marker(root: &Path, code: &str) -> PathBuf {
    root.join(MARKERS).join(code)
}
