//! Dropping a block: its files go, and its record stays.
//!
//! The commit in the index decides it. An empty file `.fgdb-dropped/CODE` then says so too, so that
//! neither a repair nor an old backup brings the block back.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::model::block::{Block, Category};
use crate::model::error::{Error, ErrorKind, Result, WithPath};
use crate::model::observer::Observer;
use crate::store::claims::claimed;
use crate::store::format::FORMAT;
use crate::store::stage::{Mark, Stage};
use crate::store::system_file::is_described;
use crate::store::{Store, erase};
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
        let hint = if origin.is_some_and(|origin| origin.run.function_code.is_some()) {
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

    /// Drops all of the blocks or none. With `unused_since`, it refuses if a run after that one has
    /// read or reused any.
    pub(crate) fn drop_blocks(
        &self,
        blocks: &[Block],
        unused_since: Option<i64>,
        observer: &dyn Observer,
    ) -> Result {
        // The claims of dead processes go.
        let _ = self.clean_up();
        let mut stage = Stage::new(&self.root, "drop")?;
        stage.promise(Mark::Dropping)?;
        let committed = self.write(|| {
            self.refuse_used(blocks, unused_since)?;
            self.mark_as_dropped(blocks)
        });
        match committed {
            Ok(had_output) => self.finish_drops(blocks, had_output, &stage, observer)?,
            Err(error) => {
                stage.settle();
                return Err(error);
            }
        }
        stage.settle();
        Ok(())
    }

    /// Brings the index into line with the markers, and the folders with both.
    pub(crate) fn repair_drops(&self, observer: &dyn Observer) -> Result {
        let mut blocks = self.dropped_blocks()?;
        for marker in fs::read_dir(self.root.join(MARKERS))
            .into_iter()
            .flatten()
            .flatten()
        {
            let block = self.by_code(&marker.file_name().to_string_lossy())?;
            if let Some(block) = block.filter(|block| !block.dropped) {
                observer.warning(&format!(
                    "the index had lost that {block} is dropped; it is so again"
                ));
                blocks.push(block);
            }
        }
        if blocks.is_empty() {
            return Ok(());
        }
        self.drop_blocks(&blocks, None, observer)
    }

    pub(super) fn finish_interrupted_drops(&self) -> Result {
        let stage = Stage::new(&self.root, "drop")?;
        self.finish_drops(&self.dropped_blocks()?, true, &stage, &())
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
        let claimed = claimed(&self.root);
        if let Some(block) = blocks
            .iter()
            .find(|block| !block.dropped && claimed.contains(&block.code))
        {
            let error = Error::new(format!("a run that has not ended reads {block}"));
            return Err(error.with_hint("nothing was dropped; try again once that run has ended"));
        }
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

    /// It is called within a transaction, and says whether anything that was printed is now gone.
    fn mark_as_dropped(&self, blocks: &[Block]) -> Result<bool> {
        let seqs = json!(blocks.iter().map(|block| block.seq).collect::<Vec<_>>()).to_string();
        for sql in [
            "UPDATE blocks SET dropped = 1 WHERE seq IN (SELECT value FROM json_each(?))",
            "DELETE FROM stamps WHERE block IN (SELECT value FROM json_each(?))",
            "DELETE FROM sources WHERE block IN (SELECT value FROM json_each(?))",
        ] {
            self.index.execute(sql, [&seqs])?;
        }
        Ok(erase::printed(&self.index, blocks)?)
    }

    /// It can be repeated. `stage` lends its folder.
    fn finish_drops(
        &self,
        blocks: &[Block],
        had_output: bool,
        stage: &Stage,
        observer: &dyn Observer,
    ) -> Result {
        if blocks.is_empty() {
            return Ok(());
        }
        write_markers(&self.root, blocks.iter().map(|block| block.code.as_str()))?;
        for block in blocks {
            // Without a description, a rebuilt index would not know what could restore it. And a
            // file that cannot be read may have what the run printed.
            if !block.imported && block.path.is_dir() && !is_described(&block.path)? {
                self.describe_again(block, &stage.folder)?;
            }
            erase::files(&block.path, &stage.folder)?;
        }
        if had_output {
            // Old copies of a row can lie in the index's unused space.
            self.patiently(|| self.index.execute_batch("VACUUM"))?;
        }
        erase::other_copies(&self.root, blocks, observer);
        Ok(())
    }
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

fn marker(root: &Path, code: &str) -> PathBuf {
    root.join(MARKERS).join(code)
}
