//! The write path. A block is staged, hashed and synced, then renamed and committed under one lock.

use rusqlite::params;

use crate::model::block::{Added, Block};
use crate::model::error::Result;
use crate::model::run::Run;
use crate::store::Store;
use crate::store::stage::{NewBlock, Sealed};

impl Store {
    /// Adds a block and binds its name, unless the name's current block has the same content and
    /// `is_good`.
    pub(crate) fn commit_added(
        &self,
        sealed: Sealed,
        is_good: impl Fn(&Block) -> Result<bool>,
    ) -> Result<Added> {
        let code = sealed.block().code.clone();
        // `is_good` takes long, so it is asked before the lock. A block newer than that is good.
        let mut outdated = None;
        if let Some(twin) = self.current_twin(sealed.block())?
            && !is_good(&twin)?
        {
            outdated = Some(twin.seq);
        }
        let block = self.commit(sealed, |new| match self.current_twin(&new.block)? {
            Some(twin) if Some(twin.seq) != outdated => Ok(twin),
            _ => self.insert_and_bind(new),
        })?;
        Ok(Added {
            unchanged: block.code != code,
            block,
            builtin: false,
        })
    }

    pub(crate) fn commit_result(
        &self,
        sealed: Sealed,
        run: &Run,
        reuse_key: &str,
    ) -> Result<Block> {
        self.commit(sealed, |new| {
            let block = self.insert_and_bind(new)?;
            self.insert_run(run, Some(&block), Some(reuse_key))?;
            Ok(block)
        })
    }

    /// Records a run that binds its name to an earlier result.
    pub(crate) fn commit_reuse(&self, run: &Run, reused: &Block) -> Result {
        self.write(|| {
            self.bind(&run.name, reused)?;
            self.insert_run(run, Some(reused), None)
        })
    }

    pub(crate) fn commit_failure(&self, run: &Run) -> Result {
        self.write(|| self.insert_run(run, None, None))
    }

    /// The block that the name of `new` means now, if that has the same content.
    fn current_twin(&self, new: &Block) -> Result<Option<Block>> {
        let current = self.by_name(new.category, &new.name)?;
        Ok(current.filter(|current| current.content == new.content))
    }

    /// If `insert` returns the sealed block, and not an earlier one, its folder takes its place.
    /// That comes last, so an index that refuses the rows leaves the store as it was.
    fn commit(
        &self,
        mut sealed: Sealed,
        insert: impl FnOnce(&NewBlock) -> Result<Block>,
    ) -> Result<Block> {
        let result = self.write(|| {
            let block = insert(&sealed.new)?;
            if block.code == sealed.block().code {
                sealed.stage.publish()?;
            }
            Ok(block)
        });
        if result.is_ok() {
            sealed.stage.settle();
        } else {
            // A commit that reports an error may still have happened; the clean-up asks the index.
            drop(sealed);
            self.clean_up();
        }
        result
    }

    // The functions below are called within a transaction.

    fn insert_and_bind(&self, new: &NewBlock) -> Result<Block> {
        let block = self.insert_block(new)?;
        self.bind(&block.name, &block)?;
        Ok(block)
    }

    /// Appends a block to MG, and returns it as it is stored.
    pub(super) fn insert_block(&self, NewBlock { block, files }: &NewBlock) -> Result<Block> {
        let sql = "INSERT INTO blocks (code, name, category, created, content, size, imported)
                   VALUES (?, ?, ?, ?, ?, ?, ?)";
        let seq = self.index.prepare_cached(sql)?.insert(params![
            block.code,
            block.name,
            block.category.as_str(),
            block.created,
            block.content,
            block.size,
            block.imported,
        ])?;
        let sql = "INSERT INTO files (block, file, size, sha256) VALUES (?, ?, ?, ?)";
        let mut insert_file = self.index.prepare_cached(sql)?;
        for file in files {
            insert_file.execute(params![seq, file.file, file.size, file.sha256])?;
        }
        Ok(Block {
            seq,
            path: self.root.join(&block.code),
            ..block.clone()
        })
    }

    /// `name` is folded.
    pub(super) fn bind(&self, name: &str, block: &Block) -> Result {
        let sql = "INSERT INTO bindings (category, name, block) VALUES (?, ?, ?)";
        let mut insert = self.index.prepare_cached(sql)?;
        insert.execute(params![block.category.as_str(), name, block.seq])?;
        Ok(())
    }

    pub(super) fn insert_run(
        &self,
        run: &Run,
        result: Option<&Block>,
        reuse_key: Option<&str>,
    ) -> Result {
        let params = run
            .params
            .as_ref()
            .map(|params| serde_json::json!(params).to_string());
        let sql =
            "INSERT INTO runs (name, status, result, function, function_code, function_version,
                                     params, reuse_key, started, finished, error, output)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let id = self.index.prepare_cached(sql)?.insert(params![
            run.name,
            run.status.as_str(),
            result.map(|block| block.seq),
            run.function,
            run.function_code,
            run.function_version,
            params,
            reuse_key,
            run.started,
            run.finished,
            run.error,
            run.output,
        ])?;
        let sql = "INSERT INTO inputs (run, position, block, name)
                   VALUES (?, ?, (SELECT seq FROM blocks WHERE code = ?), ?)";
        let mut insert_input = self.index.prepare_cached(sql)?;
        for (position, (code, name)) in run.inputs.iter().zip(&run.input_names).enumerate() {
            insert_input.execute(params![id, position, code, name])?;
        }
        Ok(())
    }
}
