//! Puts the recorded content back into a block that is dropped or damaged.

use std::fs;
use std::path::Path;

use crate::disk::seal::seal;
use crate::disk::structure::structure_of;
use crate::disk::sync::sync_all;
use crate::disk::{file_names, folder, retrying};
use crate::folders::description::Description;
use crate::folders::identity::Identity;
use crate::folders::new_block::NewBlock;
use crate::folders::system_file;
use crate::folders::system_file::{SystemHeader, id_of};
use crate::integrity::auditor::Auditor;
use crate::integrity::damage::{Damage, DamageKind};
use crate::integrity::structure::mend_block;
use crate::journal::event::Event;
use crate::model::block::{Block, SYSTEM_FILE, content_files, first_difference};
use crate::model::error::{Error, Result, WithPath};
use crate::model::observer::StoreObserver;
use crate::staging::kept::lasting_path;
use crate::staging::stage::Stage;
use crate::writer::Writer;

/// Restores a block from the folder `from`, which is left as it is. A damaged file is set aside, since it
/// may be someone's work.
pub fn restore(store: &Writer, block: &Block, from: &Path, observer: &dyn StoreObserver) -> Result {
    let stage = Stage::new(&store.root, "restore")?;
    folder::copy(from, &stage.folder, observer)?;
    let mut recorded = store.recorded_files(block)?;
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
    let damage = Auditor::thorough(store, observer).findings(&whole)?.damage;
    keep_damaged_files(store, block, &damage, observer)?;
    let mut folders = vec![block.path.clone(), store.root.clone()];
    for record in content_files(&contents.files) {
        let destination = block.path.join(&record.file);
        let parent = destination.parent().expect("it is in the block");
        fs::create_dir_all(parent).with_path("create", parent)?;
        folders.push(parent.into());
        if !destination.exists() {
            retrying::rename(stage.folder.join(&record.file), &destination)
                .with_path("create", &destination)?;
        }
    }
    if !block.path.join(SYSTEM_FILE).exists() && !block.imported {
        describe_again(store, block, &stage.folder)?;
    }
    mend_block(&whole, &store.files(block)?, observer);
    folders.sort();
    folders.dedup();
    sync_all(&folders)?;

    store.write(|transaction| {
        if transaction.is_dropped(&block.code)? {
            transaction.record(&Event::Restore {
                block: block.code.clone(),
                timestamp: transaction.next_timestamp(),
            })?;
        }
        Ok(())
    })
}

fn keep_damaged_files(
    store: &Writer,
    block: &Block,
    damage: &[Damage],
    observer: &dyn StoreObserver,
) -> Result {
    let is_wrong_file = |damage: &&Damage| {
        let is_there = matches!(
            damage.problem,
            DamageKind::Changed | DamageKind::Extra | DamageKind::Unreadable
        );
        // A drop has taken the printed text out of that file.
        let is_ours = block.dropped && damage.file == SYSTEM_FILE;
        is_there && !is_ours && !damage.file.ends_with('/')
    };
    let wrong: Vec<_> = damage.iter().filter(is_wrong_file).collect();
    if wrong.is_empty() {
        return Ok(());
    }
    let destination = lasting_path(&store.root, &Identity::new("kept")?.code)?;
    for Damage { file, .. } in wrong {
        let target = destination.join(file);
        let parent = target.parent().expect("it is in that folder");
        fs::create_dir_all(parent).with_path("create", parent)?;
        let source = block.path.join(file);
        retrying::rename(&source, &target).with_path("move aside", &source)?;
    }
    observer.warning(&format!(
        "the damaged files of {block} are kept in {}",
        destination.display()
    ));
    Ok(())
}

/// Writes system.json from what the index knows.
pub(crate) fn describe_again(store: &Writer, block: &Block, scratch: &Path) -> Result {
    let order = store.first_named(block)?;
    let new = NewBlock {
        block: Block {
            structure: Some(structure_of(block).into_owned()),
            ..block.clone()
        },
        files: store.recorded_files(block)?,
    };
    let run = store.origin(block)?.map(|run| run.record);
    let mut description = Description::new(&new, order, store.roots()?, run);
    if !store.all_names(block)?.contains(&block.name) {
        description.received_as = Some(Vec::new());
    }
    system_file::write(
        scratch,
        &SystemHeader::with_code(&store.root, &id_of(block), block),
        Some(&description),
    )?;
    system_file::replace_from(scratch, &block.path)
}
