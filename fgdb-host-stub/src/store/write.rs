//! The write path. A block is staged, hashed and synced, then renamed and committed under one lock.

use rusqlite::params;

use super::{Sealed, Store};
use crate::{Added, Block, Category, Edge, FileRecord, Result, Run, name};

impl Store {
    /// Adds a block and binds its name, unless the name's current block has the same content and
    /// `is_whole`.
    pub(crate) fn commit_added(
        &self,
        sealed: Sealed,
        is_whole: impl Fn(&Block) -> Result<bool>,
    ) -> Result<Added> {
        let Block { category, name, content, .. } = sealed.block.clone();
        let same =
            || Ok::<_, crate::Error>(self.by_name(category, &name)?.filter(|block| block.content == content));
        // Hashing takes long, so it is done before the lock; a block that is newer than that is whole.
        let damaged = match same()? {
            Some(block) if !is_whole(&block)? => Some(block.code),
            _ => None,
        };
        self.commit(sealed, |sealed| {
            Ok(match same()?.filter(|block| Some(&block.code) != damaged.as_ref()) {
                Some(block) => Added { block, unchanged: true, builtin: false },
                None => Added { block: self.publish(sealed)?, unchanged: false, builtin: false },
            })
        })
    }

    pub(crate) fn commit_result(&self, sealed: Sealed, run: &Run, reuse_key: &str) -> Result<Block> {
        self.commit(sealed, |sealed| {
            let block = self.publish(sealed)?;
            self.insert_run(run, Some(&block), Some(reuse_key))?;
            Ok(block)
        })
    }

    /// Records a run that made no block: a failed one, or one that binds its name to `reused`.
    pub(crate) fn commit_run(&self, run: &Run, reused: Option<&Block>) -> Result {
        self.write(|| {
            reused.iter().try_for_each(|block| self.bind(Category::Data, &run.name, block))?;
            self.insert_run(run, reused, None)
        })
    }

    fn commit<T>(&self, mut sealed: Sealed, work: impl FnOnce(&mut Sealed) -> Result<T>) -> Result<T> {
        let result = self.write(|| work(&mut sealed));
        if result.is_ok() {
            sealed.stage.settle();
        } else {
            // A commit that reports an error may still have happened; the sweep asks the index.
            drop(sealed);
            self.sweep();
        }
        result
    }

    fn publish(&self, sealed: &mut Sealed) -> Result<Block> {
        self.insert_block(Block { path: sealed.stage.publish()?, ..sealed.block.clone() }, &sealed.files)
    }

    /// Within a transaction: appends a block to MG, and binds its name.
    pub(crate) fn insert_block(&self, mut block: Block, files: &[FileRecord]) -> Result<Block> {
        let Block { code, name, category, created, content, size, imported, .. } = &block;
        let mut insert =
            self.index.prepare_cached("INSERT INTO blocks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)")?;
        block.seq =
            insert.insert(params![code, name, category.as_str(), created, content, size, imported])?;
        let mut insert = self.index.prepare_cached("INSERT INTO files VALUES (?, ?, ?, ?)")?;
        for file in files {
            insert.execute(params![block.seq, file.file, file.size, file.sha256])?;
        }
        // An imported block may have a name that cannot be written; it is reached by its code.
        if let Ok(name) = name::checked(&block.name) {
            self.bind(block.category, &name, &block)?;
        }
        Ok(block)
    }

    fn bind(&self, category: Category, name: &str, block: &Block) -> Result {
        let mut insert = self.index.prepare_cached("INSERT INTO bindings VALUES (NULL, ?, ?, ?)")?;
        insert.execute(params![category.as_str(), name, block.seq])?;
        Ok(())
    }

    /// Within a transaction.
    pub(crate) fn insert_run(&self, run: &Run, result: Option<&Block>, reuse_key: Option<&str>) -> Result {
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
            run.params.as_ref().map(|params| serde_json::json!(params).to_string()),
            reuse_key,
            run.started,
            run.finished,
            run.error,
            run.output,
        ])?;
        let mut insert = self
            .index
            .prepare_cached("INSERT INTO inputs VALUES (?, ?, (SELECT seq FROM blocks WHERE code = ?))")?;
        for (position, code) in run.inputs.iter().enumerate() {
            insert.execute(params![id, position, code])?;
        }
        Ok(())
    }

    /// Within a transaction. `graph` is `mg` or `og`.
    pub(crate) fn insert_imported_edge(&self, graph: &str, edge: &Edge) -> Result {
        let mut insert =
            self.index.prepare_cached("INSERT OR IGNORE INTO imported_edges VALUES (?, ?, ?, ?)")?;
        insert.execute(params![graph, edge.from, edge.to, edge.function])?;
        Ok(())
    }
}
