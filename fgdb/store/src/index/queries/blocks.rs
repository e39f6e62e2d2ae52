//! Queries about blocks.

use crate::disk::folder;
use crate::index::error::damaged;
use crate::index::reader::Reader;
use crate::index::rows::read_file_record;
use crate::model::block::{Block, Category, FileRecord, Roots};
use crate::model::error::{Error, ErrorKind, Result};

impl Reader {
    /// The codes of the two roots, which are read once.
    pub fn roots(&self) -> Result<Roots> {
        if let Some(roots) = self.roots.get() {
            return Ok(roots.clone());
        }
        let sql = "SELECT code FROM roots WHERE name = ?";
        let roots = Roots {
            mg: self.value(sql, ["MG_ROOT"])?,
            og: self.value(sql, ["OG_ROOT"])?,
        };
        Ok(self.roots.get_or_init(|| roots).clone())
    }

    /// How many blocks there are, dropped ones too.
    pub fn block_count(&self) -> Result<u64> {
        let sql = "SELECT coalesce(max(seq), 0) FROM blocks";
        self.value(sql, [])
    }

    /// Blocks in order of registration. `seq` has no gaps, since no row is ever deleted.
    pub fn blocks(&self, offset: u64, limit: u64) -> Result<Vec<Block>> {
        let values = [offset, limit].map(|number| i64::try_from(number).unwrap_or(i64::MAX));
        self.select_blocks("WHERE b.seq > ? ORDER BY b.seq LIMIT ?", values)
    }

    /// Blocks in order of registration, each with the names that refer to it now.
    pub fn named_blocks(&self, offset: u64, limit: u64) -> Result<Vec<(Block, Vec<String>)>> {
        self.snapshot(|| {
            let mut named = Vec::new();
            for block in self.blocks(offset, limit)? {
                let names = self.current_names(&block)?;
                named.push((block, names));
            }
            Ok(named)
        })
    }

    /// The block of a code that the store is known to have.
    pub fn block(&self, code: &str) -> Result<Block> {
        self.recovering(|| {
            self.by_code(code)?
                .ok_or_else(|| damaged("a block is missing"))
        })
    }

    /// The block that has this full code.
    pub fn by_code(&self, code: &str) -> Result<Option<Block>> {
        Ok(self.select_blocks("WHERE b.code = ?", [code])?.pop())
    }

    /// The block's files, system.json included, sorted by name.
    pub fn recorded_files(&self, block: &Block) -> Result<Vec<FileRecord>> {
        let sql = "SELECT file, size, sha256 FROM files
                   WHERE block = (SELECT seq FROM blocks WHERE code = ?) ORDER BY file";
        self.snapshot(|| {
            let files = self.rows(sql, [&block.code], read_file_record)?;
            // An older index may have been put in the place of the one that gave this block.
            if files.is_empty() {
                self.block(&block.code)?;
            }
            Ok(files)
        })
    }

    /// The block's files, with each name spelled as it is on the disk now.
    pub fn files(&self, block: &Block) -> Result<Vec<FileRecord>> {
        let mut files = self.recorded_files(block)?;
        folder::respell(&mut files, &block.path);
        Ok(files)
    }

    /// The blocks of the user's own modules that have this digest of content, newest first.
    pub fn modules_with(&self, content: &str) -> Result<Vec<Block>> {
        let clauses = "WHERE b.category = 'function' AND b.content = ? ORDER BY +b.seq DESC";
        let mut found = self.select_blocks(clauses, [content])?;
        found.retain(Block::is_modules);
        Ok(found)
    }

    /// Whether the block is dropped now. A `Block` that was read earlier may not know that.
    pub fn is_dropped(&self, code: &str) -> Result<bool> {
        self.value("SELECT dropped FROM blocks WHERE code = ?", [code])
    }

    /// Fails if the block is dropped, with a hint on how to restore it.
    pub fn refuse_dropped(&self, code: &str) -> Result {
        if !self.is_dropped(code)? {
            return Ok(());
        }
        let block = self.block(code)?;
        let origin = self.origin(&block)?;
        let hint = if origin.is_some_and(|origin| origin.function_code.is_some()) {
            format!("`fgdb replay {} --restore` computes it again", block.head())
        } else if block.category == Category::Function {
            "add the same content again, with `fgdb add-block -f`, and it is restored".into()
        } else {
            "add the same content again, with `fgdb add-block -d`, and it is restored".into()
        };
        Err(Error::of(ErrorKind::NotFound, format!("{block} was dropped")).with_hint(hint))
    }

    /// The dropped blocks that have this content, newest first.
    pub fn dropped_twins(&self, new: &Block) -> Result<Vec<Block>> {
        let clauses = "WHERE b.dropped AND b.content = ? AND b.category = ? ORDER BY b.seq DESC";
        let mut found = self.select_blocks(clauses, [&new.content, new.category.as_str()])?;
        found.retain(|old| match (&old.structure, &new.structure) {
            (Some(old), Some(new)) => old.first_difference(new).is_none(),
            _ => true,
        });
        Ok(found)
    }

    pub(crate) fn dropped_blocks(&self) -> Result<Vec<Block>> {
        self.select_blocks("WHERE b.dropped ORDER BY +b.seq", [])
    }

    /// Whether one copy of the store has tidied the block away, while another needed it. Git or a
    /// sync client may have removed its files here too.
    pub fn is_kept_despite_tidying(&self, block: &Block) -> Result<bool> {
        let sql = "SELECT 1 FROM blocks WHERE code = ? AND tidied AND NOT dropped";
        self.has_row(sql, [&block.code])
    }
}
