//! Damage to a stored block's empty folders and executable bits, which git and ZIP files often
//! lose.

use std::collections::HashSet;
use std::path::{Component, Path};
use std::{fs, io};

use crate::disk::additions::KnownPaths;
use crate::disk::file_names::composed;
use crate::disk::folder::FolderEntry;
use crate::disk::{file_system, folder, retrying};
use crate::index::reader::Reader;
use crate::integrity::damage::{Damage, DamageKind};
use crate::model::block::{Block, FileRecord, Structure};
use crate::model::error::Result;
use crate::model::observer::{StoreObserver, stop_if_cancelled};

/// Puts back what was recorded, and returns the damage that is gone. No file is removed.
pub(crate) fn mend_structures(store: &Reader, observer: &dyn StoreObserver) -> Result<Vec<Damage>> {
    let copy = store.private_copy()?;
    let mut mended = Vec::new();
    for block in copy.blocks(0, u64::MAX)? {
        stop_if_cancelled(observer)?;
        if block.structure.is_some() && !block.dropped {
            mended.extend(mend_block(&block, &copy.files(&block)?, observer));
        }
    }
    Ok(mended)
}

pub(crate) fn mend_block(
    block: &Block,
    files: &[FileRecord],
    observer: &dyn StoreObserver,
) -> Vec<Damage> {
    let mut tried = HashSet::new();
    let mut mended = Vec::new();
    // Removing an extra folder can leave its parent empty, so this looks again.
    while let Ok(entries) = folder::entries(&block.path) {
        let mut untried = damage(block, files, &entries);
        untried.retain(|damage| tried.insert(damage.file.clone()));
        if untried.is_empty() {
            break;
        }
        for damage in untried {
            match mend(&damage) {
                Ok(()) => mended.push(damage),
                Err(error) => {
                    observer.warning(&format!("cannot mend {} of {block}: {error}", damage.file))
                }
            }
        }
    }
    mended
}

fn mend(damage: &Damage) -> io::Result<()> {
    let name = Path::new(&damage.file);
    if !name
        .components()
        .all(|part| matches!(part, Component::Normal(_)))
    {
        return Err(io::ErrorKind::InvalidFilename.into());
    }
    let path = damage.block.path.join(name);
    match damage.problem {
        DamageKind::Missing => fs::create_dir_all(path),
        DamageKind::Extra => retrying::remove_empty_folder(&path),
        _ => file_system::flip_executable_bit(&path),
    }
}

/// `files` are those that were recorded, and `entries` all that is in the folder now.
pub(crate) fn damage(block: &Block, files: &[FileRecord], entries: &[FolderEntry]) -> Vec<Damage> {
    let Some(recorded) = &block.structure else {
        return Vec::new();
    };
    let actual = Structure::of(entries);
    if actual == *recorded {
        return Vec::new();
    }
    let names_on_disk = |is_folder| -> HashSet<String> {
        let chosen = entries
            .iter()
            .filter(|entry| entry.metadata.is_dir() == is_folder);
        chosen.map(|entry| composed(&entry.name)).collect()
    };
    let mut found = Vec::new();

    let present_folders = names_on_disk(true);
    for name in &recorded.empty_folders {
        if !present_folders.contains(&composed(name)) {
            found.push(Damage::new(block, format!("{name}/"), DamageKind::Missing));
        }
    }
    let recorded_paths = KnownPaths::of(files, Some(recorded));
    for name in &actual.empty_folders {
        if !recorded_paths.has(name) {
            found.push(Damage::new(block, format!("{name}/"), DamageKind::Extra));
        }
    }

    // A file that is missing or extra is reported as that.
    let present_files = names_on_disk(false);
    let other_modes = recorded.other_modes(&actual).into_iter();
    let other_modes: HashSet<_> = other_modes.map(composed).collect();
    for FileRecord { file, .. } in files {
        if other_modes.contains(&composed(file)) && present_files.contains(&composed(file)) {
            found.push(Damage::new(block, file, DamageKind::Mode));
        }
    }
    found
}
