//! Where blocks were added from.

use std::path::PathBuf;

use crate::journal::event::Event;
use crate::model::block::Block;
use crate::model::error::Result;
use crate::{Reader, Store};

/// The file or folder from which a block was added.
#[derive(PartialEq)]
pub struct BlockSource {
    /// Its absolute path.
    pub path: PathBuf,
    /// While this stays the same, so do its files. Only the index has it.
    pub fingerprint: Option<String>,
}

impl Reader {
    /// Where the block was last added from, if that is known.
    pub fn source(&self, block: &Block) -> Result<Option<BlockSource>> {
        let sql = "SELECT s.path, f.fingerprint FROM blocks b JOIN sources s ON s.block = b.seq
                   LEFT JOIN fingerprints f ON f.code = b.code AND f.path = s.path
                   WHERE b.code = ?";
        let mut found = self.rows(sql, [&block.code], |row| {
            Ok(BlockSource {
                path: row.get::<_, String>(0)?.into(),
                fingerprint: row.get(1)?,
            })
        })?;
        Ok(found.pop())
    }
}

impl Store {
    /// Records where the block was added from.
    pub fn remember_source(&self, block: &Block, source: &BlockSource) -> Result {
        if self.source(block)?.as_ref() == Some(source) {
            return Ok(());
        }
        let path = source.path.to_string_lossy();
        self.write(|transaction| {
            transaction.record(&Event::Source {
                block: block.code.clone(),
                path: path.to_string(),
            })?;
            let sql = "INSERT OR REPLACE INTO fingerprints VALUES (?, ?, ?)";
            transaction.execute(sql, (&block.code, &path, &source.fingerprint))?;
            Ok(())
        })
    }
}
