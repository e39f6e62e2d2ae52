//! Where blocks were added from, and where study files are. A path starts from the store, so that it survives a move.

use std::path::{Path, PathBuf};

use rusqlite::Params;

use crate::disk::relative_path::{follow_path, relative_path};
use crate::index::reader::Reader;
use crate::index::stamps::known_stamp;
use crate::model::block::{Block, Category};
use crate::model::error::Result;

/// Among a block's stamps, this name has the fingerprint of its source. No stored file has it.
pub(crate) const SOURCE_STAMP: &str = "/";

/// The file or folder from which a block is added.
#[derive(Clone)]
pub struct BlockSource {
    /// Its absolute path.
    pub path: PathBuf,
    /// While this stays the same, so do its files. Only the index keeps it.
    pub fingerprint: Option<String>,
}

impl Reader {
    /// The absolute path from which the block was last added, if that is known. Nothing may be
    /// there now.
    pub fn source(&self, block: &Block) -> Result<Option<PathBuf>> {
        let sql = "SELECT path, absolute FROM sources
                   WHERE block = (SELECT seq FROM blocks WHERE code = ?)";
        self.recorded_path(sql, [&block.code])
    }

    /// The study file whose line governs that name. A family is named as `x[*]`.
    pub fn study_file(&self, category: Category, name: &str) -> Result<Option<PathBuf>> {
        let sql = "SELECT path, absolute FROM study_files WHERE category = ? AND name = ?";
        self.recorded_path(sql, [category.as_str(), name])
    }

    /// Whether just that file is recorded as the name's study file.
    pub fn is_governed_by(&self, category: Category, name: &str, file: &Path) -> Result<bool> {
        let sql = "SELECT 1 FROM study_files WHERE category = ? AND name = ? AND path = ?";
        self.has_row(
            sql,
            [category.as_str(), name, &relative_path(&self.root, file)],
        )
    }

    fn recorded_path(&self, sql: &str, values: impl Params + Copy) -> Result<Option<PathBuf>> {
        let mut found = self.rows(sql, values, |row| {
            Ok((row.get("path")?, row.get("absolute")?))
        })?;
        let Some((way, absolute)): Option<(String, Option<String>)> = found.pop() else {
            return Ok(None);
        };
        let path = follow_path(&self.root, Path::new(&way));
        Ok(Some(match absolute {
            // The project has moved, and a file that lay elsewhere has not.
            Some(absolute) if !path.exists() => absolute.into(),
            _ => path,
        }))
    }

    /// Whether the block was last added from that absolute path. `None` if its source is not known.
    pub fn is_source_of(&self, block: &Block, path: &Path) -> Result<Option<bool>> {
        let way = relative_path(&self.root, path);
        Ok(self
            .source(block)?
            .map(|source| relative_path(&self.root, &source) == way))
    }

    /// Whether just this source is recorded for the block.
    pub(crate) fn knows_source(&self, block: &Block, source: &BlockSource) -> Result<bool> {
        let sql = "SELECT 1 FROM sources
                   WHERE block = (SELECT seq FROM blocks WHERE code = ?) AND path = ?";
        let path = relative_path(&self.root, &source.path);
        Ok(self.has_row(sql, [&block.code, &path])?
            && (source.fingerprint.is_none()
                || self.source_fingerprint(block)? == source.fingerprint))
    }

    /// Whether the block's source has since been added under another name, with other content.
    pub fn source_has_other_name(&self, block: &Block) -> Result<bool> {
        let sql = "SELECT 1 FROM blocks own JOIN sources s ON s.block = own.seq
                   JOIN sources later ON later.path = s.path AND later.block > s.block
                   JOIN blocks b ON b.seq = later.block
                   WHERE own.code = ? AND b.name != own.name AND b.content != own.content LIMIT 1";
        self.has_row(sql, [&block.code])
    }

    /// The fingerprint that the block's source had when it was last found unchanged.
    pub fn source_fingerprint(&self, block: &Block) -> Result<Option<String>> {
        known_stamp(self, block, SOURCE_STAMP)
    }

    /// Notes that the source is unchanged while it has this fingerprint. The next write saves that.
    pub fn remember_fingerprint(&self, block: &Block, fingerprint: String) {
        self.unsaved_stamps
            .remember(block, SOURCE_STAMP, fingerprint);
    }
}
