//! Dropping a block: its files go, and its record stays.
//!
//! The commit in the index decides it, and a marker is written last.
//!
//! Only `drop_blocks` erases a stored file. A record that a block was dropped may be older than
//! the files in its folder, so it is never a reason to erase them.

mod erase;

use std::collections::HashSet;
use std::fs;

use serde_json::json;

use crate::disk::{file_system, folder};
use crate::folders::markers::{MARKERS, write_markers};
use crate::folders::system_file;
use crate::folders::system_file::is_described;
use crate::model::block::Block;
use crate::model::error::{Error, Result, WithPath};
use crate::model::observer::StoreObserver;
use crate::staging::claims::refuse_claimed;
use crate::staging::stage::Stage;
use crate::{INDEX_FILE, Store, Transaction};

impl Store {
    /// Drops all of the blocks or none, and finishes those that were dropped before. With
    /// `unused_since`, it refuses if a run after that one has read or reused any.
    pub fn drop_blocks(
        &self,
        blocks: &[Block],
        unused_since: Option<i64>,
        observer: &dyn StoreObserver,
    ) -> Result {
        let commit = || {
            self.write(|transaction| {
                self.refuse_used(blocks, unused_since)?;
                transaction.mark_as_dropped(blocks)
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

    /// Records the drops that the markers know and the index has lost, and returns their blocks.
    pub fn repair_drops(&self, observer: &dyn StoreObserver) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        for marker in folder::names(&self.root.join(MARKERS)) {
            blocks.extend(self.by_code(&marker)?.filter(|block| !block.dropped));
        }
        if blocks.is_empty() {
            return Ok(blocks);
        }
        self.write(|transaction| transaction.mark_as_dropped(&blocks))?;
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

    /// A commit's journal may need as many bytes as the index has.
    pub fn lacks_room_for_a_commit(&self) -> bool {
        let index = fs::metadata(self.root.join(INDEX_FILE));
        index.is_ok_and(|index| folder::lacks_room(&self.root, index.len()))
    }

    /// Makes room for the commit on a full disk. The lock keeps runs from starting to read the
    /// blocks meanwhile.
    fn erase_before_commit(&self, blocks: &[Block], unused_since: Option<i64>) -> Result {
        self.while_locked(|| {
            self.refuse_used(blocks, unused_since)?;
            erase::files(&self.root, blocks).map_err(unfinished)
        })
    }

    /// Erases what is left of the blocks. This can be repeated. What frees space comes before what
    /// needs some.
    fn finish_drop(&self, blocks: &[Block], observer: &dyn StoreObserver) -> Result {
        erase::files(&self.root, blocks)?;
        let scratch = Stage::new(&self.root, "drop")?;
        for block in blocks.iter().filter(|block| block.path.is_dir()) {
            // Without a description, a rebuilt index would not know what could restore it. And a
            // file that cannot be read may have what the run printed.
            if !block.imported && !is_described(&block.path)? {
                self.describe_again(block, &scratch.folder)?;
            }
            system_file::forget_output(&block.path, &scratch.folder)?;
            file_system::sync_folder(&block.path).with_path("write", &block.path)?;
        }
        self.erase_printed(blocks, observer)?;
        erase::other_copies(&self.root, blocks, observer);
        write_markers(&self.root, blocks.iter().map(|block| block.code.as_str()))
    }

    /// Takes what the blocks' runs printed out of the index, and out of those that are set aside.
    fn erase_printed(&self, blocks: &[Block], observer: &dyn StoreObserver) -> Result {
        let had_output = self.write(|transaction| erase::printed(transaction, blocks))?;
        // An earlier attempt may have cleared the rows, and been stopped before the next statement.
        let is_repeated = blocks.iter().any(|block| block.dropped);
        if had_output || is_repeated {
            self.vacuum()?;
        }
        erase::printed_in_old_indexes(&self.root, blocks, observer);
        Ok(())
    }
}

impl Transaction<'_> {
    fn mark_as_dropped(&self, blocks: &[Block]) -> Result {
        let seqs = json!(blocks.iter().map(|block| block.seq).collect::<Vec<_>>()).to_string();
        for sql in [
            "UPDATE blocks SET dropped = 1 WHERE seq IN (SELECT value FROM json_each(?))",
            "DELETE FROM stamps WHERE block IN (SELECT value FROM json_each(?))",
            "DELETE FROM sources WHERE block IN (SELECT value FROM json_each(?))",
        ] {
            self.execute(sql, [&seqs])?;
        }
        Ok(())
    }
}

fn unfinished(error: Error) -> Error {
    error
        .and("the drop is not finished")
        .with_hint("run the same `fgdb drop` again; if the disk is full, name a larger block too")
}
