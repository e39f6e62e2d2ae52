//! The write path. A block is staged, hashed and synced, then renamed and committed under one lock.

use crate::model::block::{Added, Block};
use crate::model::error::Result;
use crate::model::run::Run;
use crate::store::Store;
use crate::store::new_block::NewBlock;
use crate::store::stage::Sealed;
use crate::system::structure::have_same_content;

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
            self.bind(&run.name, reused, self.next_moment()?)?;
            self.insert_run(run, Some(reused), None)
        })
    }

    pub(crate) fn commit_failure(&self, run: &Run) -> Result {
        self.write(|| self.insert_run(run, None, None))
    }

    /// The block that the name of `new` means now, if that has the same content.
    fn current_twin(&self, new: &Block) -> Result<Option<Block>> {
        let current = self.by_name(new.category, &new.name)?;
        Ok(current.filter(|current| have_same_content(current, new)))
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
        self.bind(&block.name, &block, self.next_moment()?)?;
        Ok(block)
    }
}
