//! The write path. A block is staged, hashed and synced, then renamed and committed under one lock.

use rusqlite::params;

use crate::model::block::{Added, Block, Edge, FileRecord};
use crate::model::error::{Error, Result};
use crate::model::run::Run;
use crate::store::Store;
use crate::store::stage::Sealed;

impl Store {
    /// Adds a block and binds its name, unless the name's current block has the same content and
    /// `is_good`.
    pub(crate) fn commit_added(
        &self,
        sealed: Sealed,
        is_good: impl Fn(&Block) -> Result<bool>,
    ) -> Result<Added> {
        let Block {
            category,
            name,
            content,
            ..
        } = sealed.block.clone();
        let same = || {
            Ok::<_, Error>(
                self.by_name(category, &name)?
                    .filter(|block| block.content == content),
            )
        };
        // Hashing takes long, so it is done before the lock; a block that is newer than that is good.
        let outdated = match same()? {
            Some(block) if !is_good(&block)? => Some(block.code),
            _ => None,
        };
        let (block, is_new) = self.commit(sealed, |sealed| {
            let current = same()?.filter(|block| Some(&block.code) != outdated.as_ref());
            current.map_or_else(|| self.insert_sealed(sealed), Ok)
        })?;
        Ok(Added {
            block,
            unchanged: !is_new,
            builtin: false,
        })
    }

    pub(crate) fn commit_result(
        &self,
        sealed: Sealed,
        run: &Run,
        reuse_key: &str,
    ) -> Result<Block> {
        let insert = |sealed: &Sealed| {
            let block = self.insert_sealed(sealed)?;
            self.insert_run(run, Some(&block), Some(reuse_key))
                .map(|()| block)
        };
        Ok(self.commit(sealed, insert)?.0)
    }

    /// Records a run that made no block: a failed one, or one that binds its name to `reused`.
    pub(crate) fn commit_run(&self, run: &Run, reused: Option<&Block>) -> Result {
        self.write(|| {
            reused
                .iter()
                .try_for_each(|block| self.bind(&run.name, block))?;
            self.insert_run(run, reused, None)
        })
    }

    /// If `insert` returns the sealed block, and not an earlier one, its folder takes its place. That
    /// comes last, so an index that refuses the rows leaves the store as it was.
    fn commit(
        &self,
        mut sealed: Sealed,
        insert: impl FnOnce(&Sealed) -> Result<Block>,
    ) -> Result<(Block, bool)> {
        let result = self.write(|| {
            let block = insert(&sealed)?;
            let is_new = block.code == sealed.block.code;
            if is_new {
                sealed.stage.publish()?;
            }
            Ok((block, is_new))
        });
        if result.is_ok() {
            sealed.stage.settle();
        } else {
            // A commit that reports an error may still have happened; the sweep asks the index.
            drop(sealed);
            self.sweep();
        }
        result
    }

    fn insert_sealed(&self, Sealed { block, files, .. }: &Sealed) -> Result<Block> {
        let block = self.insert_block(
            Block {
                path: self.root.join(&block.code),
                ..block.clone()
            },
            files,
        )?;
        self.bind(&block.name, &block).map(|()| block)
    }

    /// Within a transaction: appends a block to MG.
    pub(crate) fn insert_block(&self, mut block: Block, files: &[FileRecord]) -> Result<Block> {
        let Block {
            code,
            name,
            category,
            created,
            content,
            size,
            imported,
            ..
        } = &block;
        let mut insert = self
            .index
            .prepare_cached("INSERT INTO blocks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)")?;
        block.seq = insert.insert(params![
            code,
            name,
            category.as_str(),
            created,
            content,
            size,
            imported
        ])?;
        let mut insert = self
            .index
            .prepare_cached("INSERT INTO files VALUES (?, ?, ?, ?)")?;
        for file in files {
            insert.execute(params![block.seq, file.file, file.size, file.sha256])?;
        }
        Ok(block)
    }

    /// Within a transaction. `name` is folded.
    pub(crate) fn bind(&self, name: &str, block: &Block) -> Result {
        let mut insert = self
            .index
            .prepare_cached("INSERT INTO bindings VALUES (NULL, ?, ?, ?)")?;
        insert.execute(params![block.category.as_str(), name, block.seq])?;
        Ok(())
    }

    /// Within a transaction.
    pub(crate) fn insert_run(
        &self,
        run: &Run,
        result: Option<&Block>,
        reuse_key: Option<&str>,
    ) -> Result {
        let mut insert = self
            .index
            .prepare_cached("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
        let id = insert.insert(params![
            run.name,
            run.status.as_str(),
            result.map(|block| block.seq),
            run.function,
            run.function_code,
            run.function_version,
            run.params
                .as_ref()
                .map(|params| serde_json::json!(params).to_string()),
            reuse_key,
            run.started,
            run.finished,
            run.error,
            run.output,
        ])?;
        let mut insert = self.index.prepare_cached(
            "INSERT INTO inputs VALUES (?, ?, (SELECT seq FROM blocks WHERE code = ?), ?)",
        )?;
        for (position, (code, name)) in run.inputs.iter().zip(&run.input_names).enumerate() {
            insert.execute(params![id, position, code, name])?;
        }
        Ok(())
    }

    /// Within a transaction. `graph` is `mg` or `og`.
    pub(crate) fn insert_imported_edge(&self, graph: &str, edge: &Edge) -> Result {
        let mut insert = self
            .index
            .prepare_cached("INSERT OR IGNORE INTO imported_edges VALUES (?, ?, ?, ?)")?;
        insert.execute(params![graph, edge.from, edge.to, edge.function])?;
        Ok(())
    }
}
