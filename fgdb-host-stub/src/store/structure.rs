//! Damage to a stored block's empty folders and executable bits, which git and ZIP files often lose.

use std::collections::HashSet;

use crate::model::block::{Block, FileRecord, Structure};
use crate::store::damage::{Damage, DamageKind};
use crate::system::file_names::composed;
use crate::system::folder::Entry;

/// `files` are those that were recorded, and `entries` all that is in the folder now.
pub(super) fn damage(block: &Block, files: &[FileRecord], entries: &[Entry]) -> Vec<Damage> {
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
    let recorded_folders = all_folders(files, recorded);
    for name in &actual.empty_folders {
        if !recorded_folders.contains(&composed(name)) {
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

/// The composed names of all folders that the block had.
fn all_folders(files: &[FileRecord], structure: &Structure) -> HashSet<String> {
    let file_names = files.iter().map(|record| &record.file);
    let mut folders = HashSet::new();
    for path in file_names.chain(&structure.empty_folders) {
        folders.extend(
            path.match_indices('/')
                .map(|(end, _)| composed(&path[..end])),
        );
    }
    folders.extend(structure.empty_folders.iter().map(|name| composed(name)));
    folders
}
