//! Puts the recorded content back into a block that is dropped or damaged.

use std::fs;
use std::path::Path;

use crate::Store;
use crate::commit::receive::id_of;
use crate::disk::patient;
use crate::disk::seal::seal;
use crate::disk::structure::structure_of;
use crate::disk::sync::sync_all;
use crate::disk::{file_names, folder};
use crate::folders::description::{DescribedRun, Description};
use crate::folders::new_block::NewBlock;
use crate::folders::system_file;
use crate::folders::system_file::SystemHeader;
use crate::integrity::auditor::Auditor;
use crate::integrity::damage::{Damage, DamageKind};
use crate::integrity::structure::mend_block;
use crate::journal::event::Event;
use crate::model::block::{Block, SYSTEM_FILE, content_files, first_difference};
use crate::model::error::{Error, Result, WithPath};
use crate::model::observer::StoreObserver;
use crate::staging::stage::{Identity, Stage, kept_path};

impl Store {
    /// `from` has the block's content, and is left as it is. A damaged file is set aside, since it
    /// may be someone's work.
    pub fn restore(&self, block: &Block, from: &Path, observer: &dyn StoreObserver) -> Result {
        let stage = Stage::new(&self.root, "restore")?;
        folder::copy(from, &stage.folder, observer)?;
        let mut recorded = self.recorded_files(block)?;
        let contents = seal(&stage.folder, &stage.permissions, &recorded, observer)?;
        file_names::respell(
            &mut recorded,
            contents.files.iter().map(|record| &*record.file),
        );
        if let Some(how) = first_difference(&recorded, &contents.files) {
            return Err(Error::new(format!("cannot restore {block}: {how}")));
        }
        sync_all(&contents.paths)?;

        // A dropped block stays so until the commit.
        let whole = Block {
            dropped: false,
            ..block.clone()
        };
        let damage = Auditor::thorough(self, observer).findings(&whole)?.damage;
        self.set_aside(block, &damage, observer)?;
        let mut folders = vec![block.path.clone(), self.root.clone()];
        for record in content_files(&contents.files) {
            let destination = block.path.join(&record.file);
            let parent = destination.parent().expect("it is in the block");
            fs::create_dir_all(parent).with_path("create", parent)?;
            folders.push(parent.into());
            if !destination.exists() {
                patient::rename(stage.folder.join(&record.file), &destination)
                    .with_path("create", &destination)?;
            }
        }
        if !block.path.join(SYSTEM_FILE).exists() && !block.imported {
            self.describe_again(block, &stage.folder)?;
        }
        mend_block(&whole, &self.files(block)?, observer);
        folders.sort();
        folders.dedup();
        sync_all(&folders)?;

        self.write(|transaction| {
            if transaction.is_dropped(&block.code)? {
                transaction.record(&Event::Restore {
                    block: block.code.clone(),
                    moment: transaction.next_moment(),
                })?;
            }
            Ok(())
        })
    }

    fn set_aside(&self, block: &Block, damage: &[Damage], observer: &dyn StoreObserver) -> Result {
        let is_wrong_file = |damage: &&Damage| {
            let is_there = matches!(
                damage.problem,
                DamageKind::Changed | DamageKind::Extra | DamageKind::Unreadable
            );
            // Dropping has changed that file itself.
            let is_ours = block.dropped && damage.file == SYSTEM_FILE;
            is_there && !is_ours && !damage.file.ends_with('/')
        };
        let wrong: Vec<_> = damage.iter().filter(is_wrong_file).collect();
        if wrong.is_empty() {
            return Ok(());
        }
        let destination = kept_path(&self.root, &Identity::new("kept")?.code);
        for Damage { file, .. } in wrong {
            let target = destination.join(file);
            let parent = target.parent().expect("it is in that folder");
            fs::create_dir_all(parent).with_path("create", parent)?;
            let source = block.path.join(file);
            patient::rename(&source, &target).with_path("move aside", &source)?;
        }
        observer.warning(&format!(
            "the damaged files of {block} are kept in {}",
            destination.display()
        ));
        Ok(())
    }

    /// Writes system.json from what the index knows.
    pub(crate) fn describe_again(&self, block: &Block, scratch: &Path) -> Result {
        let sql = "SELECT coalesce(min(moment), 0) FROM bindings
                   WHERE block = (SELECT seq FROM blocks WHERE code = ?)";
        let order = self.value(sql, [&block.code])?;
        let new = NewBlock {
            block: Block {
                structure: Some(structure_of(block).into_owned()),
                ..block.clone()
            },
            files: self.recorded_files(block)?,
        };
        let sql = "SELECT reuse_key FROM runs WHERE key = ?";
        let mut run = None;
        if let Some(origin) = self.origin(block)? {
            let reuse_key: Option<String> = self.value(sql, [&block.code])?;
            run = Some(DescribedRun::new(
                &origin.run.request,
                &origin.run.execution,
                reuse_key.as_deref(),
            ));
        }
        let mut description = Description::new(&new, order, self.roots()?, run);
        if !self.all_names(block)?.contains(&block.name) {
            description.received_as = Some(Vec::new());
        }
        system_file::write(
            scratch,
            &SystemHeader::with_code(&self.root, &id_of(block), block),
            Some(&description),
        )?;
        system_file::replace_from(scratch, &block.path)
    }
}
