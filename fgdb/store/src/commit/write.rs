//! The write path. Sealed blocks are synced, and then described, renamed and recorded under one
//! lock.

use crate::commit::sealed::{Sealed, publish, sync_content};
use crate::commit::unchanged::UnchangedMembers;
use crate::disk::structure::have_same_content;
use crate::folders::description::DescribedRun;
use crate::model::block::{AddEffect, Added, Block};
use crate::model::error::{Error, Result};
use crate::model::family::Member;
use crate::model::run::{Execution, Outcome, Run, RunRequest};
use crate::recovery::cleanup::LATER;
use crate::staging::failed;
use crate::{Reader, Store, Transaction};

/// A step that succeeded, and is not recorded yet.
pub struct Success {
    /// What was asked for.
    pub request: RunRequest,
    /// What running it showed.
    pub execution: Execution,
    /// Its result.
    pub product: Product,
}

/// A step that succeeded, and is recorded.
pub struct Committed {
    /// The run as it is recorded.
    pub run: Run,
    /// The block that its name now means.
    pub result: Block,
}

/// The result of a step that has succeeded.
pub enum Product {
    /// The step was executed.
    New {
        /// Its output.
        sealed: Box<Sealed>,
        /// The key under which later runs find it.
        reuse_key: String,
    },
    /// An earlier result stands for the step.
    Reused(Box<Block>),
}

impl Store {
    /// Adds a block and binds its name, unless the name's current block has the same content and
    /// `is_good`.
    pub fn commit_added(
        &self,
        mut sealed: Sealed,
        is_good: impl Fn(&Block) -> Result<bool>,
    ) -> Result<Added> {
        let code = sealed.block().code.clone();
        let added = |block: Block| Added {
            effect: if block.code == code {
                AddEffect::New
            } else {
                AddEffect::Unchanged
            },
            block,
            builtin: false,
        };
        let mut outdated = None;
        if let Some(twin) = current_twin(self, sealed.block())? {
            if is_good(&twin)? {
                self.settle_conflict(&sealed.block().name, &twin)?;
                return Ok(added(twin));
            }
            outdated = Some(twin.code);
        }
        sync_content(&mut [&mut sealed])?;
        let block = self.write(|transaction| {
            // Another process may have added the same meanwhile. That block is new, and so good.
            if let Some(twin) = current_twin(transaction, sealed.block())?
                && Some(&twin.code) != outdated.as_ref()
            {
                return Ok(twin);
            }
            let block = transaction.record_sealed(&mut sealed, None)?;
            if let Some(source) = &sealed.source {
                transaction.record_source(&block, source)?;
            }
            publish(&self.root, &mut [&mut sealed])?;
            Ok(block)
        })?;
        sealed.stage.settle();
        Ok(added(block))
    }

    /// Binds the name to its current block again, if another copy of the store has bound it too.
    fn settle_conflict(&self, name: &str, block: &Block) -> Result {
        if !self.is_in_conflict(block.category, name)? {
            return Ok(());
        }
        self.write(|transaction| {
            transaction.record_name(name, block, transaction.next_moment(), None)
        })
    }

    /// Records all the steps in one transaction, in their order. After an error, each is to
    /// be given to `rescue`.
    pub fn commit_steps(
        &self,
        steps: &mut [Success],
        unchanged: &mut UnchangedMembers,
    ) -> Result<Vec<Committed>> {
        sync_content(&mut new_blocks(steps))?;
        let results = self.write(|transaction| {
            let mut results = Vec::new();
            for step in steps.iter_mut() {
                results.push(transaction.record_step(step, unchanged)?);
            }
            publish(&self.root, &mut new_blocks(steps))?;
            Ok(results)
        })?;
        for sealed in new_blocks(steps) {
            sealed.stage.settle();
        }
        failed::remove_outdated(&self.root, steps.iter().map(|step| &*step.request.name));
        Ok(results)
    }

    /// Records a run that has failed.
    pub fn commit_failure(&self, run: &Run, unchanged: &UnchangedMembers) -> Result {
        self.write(|transaction| {
            if let Some(member) = &run.request.member {
                transaction.record_unchanged(Some(member), unchanged)?;
                transaction.record_member(member)?;
            }
            transaction.record_run_without_block(run)
        })
    }

    /// Makes the definition of a member that is skipped the latest of its family.
    pub fn define_family(&self, member: &Member, unchanged: &UnchangedMembers) -> Result {
        self.write(|transaction| {
            transaction.record_unchanged(Some(member), unchanged)?;
            transaction.record_member(member)
        })
    }

    /// Makes a family of blocks that were added, unless it is that already.
    pub fn bind_members(&self, members: &[(Member, Block)]) -> Result {
        let mut is_known = true;
        for (member, block) in members {
            is_known = is_known && self.has_member_already(member, &member.name(), block)?;
        }
        if is_known {
            return Ok(());
        }
        self.write(|transaction| {
            for (member, block) in members {
                transaction.record_name(
                    &member.name(),
                    block,
                    transaction.next_moment(),
                    Some(member),
                )?;
            }
            Ok(())
        })
    }

    /// Saves what a step made, which `error` kept from being recorded. Returns that error, which
    /// then says where it is.
    pub fn rescue(&self, step: Success, error: Error) -> Error {
        let Product::New {
            mut sealed,
            reuse_key,
        } = step.product
        else {
            return error;
        };
        if !sealed.stage.is_published() {
            let run = DescribedRun::new(&step.request, &step.execution, Some(&reuse_key));
            // Whatever went wrong here, the folder is either in its place now or not.
            let _ = self.publish_unrecorded(&mut sealed, run);
        }
        if !sealed.stage.is_published() {
            return sealed.keep(error);
        }
        error.and(format_args!(
            "its result is kept in {}, and joins the store {LATER}",
            self.root.join(&sealed.block().code).display()
        ))
    }

    fn publish_unrecorded(&self, sealed: &mut Sealed, run: DescribedRun) -> Result {
        sync_content(&mut [sealed])?;
        sealed.describe(self.guess_next_moment(), self.roots()?, Some(run))?;
        publish(&self.root, &mut [sealed])
    }
}

/// The block that the name of `new` means now, if that has the same content.
fn current_twin(reader: &Reader, new: &Block) -> Result<Option<Block>> {
    let current = reader.by_name(new.category, &new.name)?;
    Ok(current.filter(|current| have_same_content(current, new)))
}

impl Transaction<'_> {
    fn record_step(
        &self,
        step: &mut Success,
        unchanged: &mut UnchangedMembers,
    ) -> Result<Committed> {
        let (request, execution) = (&step.request, &step.execution);
        let run_with = |outcome| Run::new(request.clone(), execution.clone(), outcome);
        match &mut step.product {
            Product::New { sealed, reuse_key } => {
                self.record_unchanged(request.member.as_ref(), unchanged)?;
                let described = DescribedRun::new(request, execution, Some(reuse_key));
                let result = self.record_sealed(sealed, Some(described))?;
                let run = run_with(Outcome::Computed((&result).into()));
                Ok(Committed { run, result })
            }
            Product::Reused(block) => {
                let result = Block::clone(block);
                let run = run_with(Outcome::Reused((&result).into()));
                self.record_reuse(&run, &result, unchanged)?;
                Ok(Committed { run, result })
            }
        }
    }

    fn record_sealed(&self, sealed: &mut Sealed, run: Option<DescribedRun>) -> Result<Block> {
        let found = sealed.describe(self.next_moment(), self.roots()?, run)?;
        self.record_block(&found)?;
        // Nothing has written these files since, because no one else uses a staging folder.
        for (file, stamp) in sealed.stamps.iter().filter(|(_, stamp)| stamp.is_settled()) {
            self.insert_stamp(found.code(), file, &stamp.text)?;
        }
        self.block(found.code())
    }
}

fn new_blocks(steps: &mut [Success]) -> Vec<&mut Sealed> {
    let mut blocks = Vec::new();
    for step in steps {
        if let Product::New { sealed, .. } = &mut step.product {
            blocks.push(&mut **sealed);
        }
    }
    blocks
}
