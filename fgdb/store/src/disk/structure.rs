//! Empty folders and executable bits: reading them from a folder, and comparing them.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};

use crate::disk::file_names::composed;
use crate::disk::folder::FolderEntry;
use crate::disk::{file_system, folder};
use crate::model::block::{Block, SYSTEM_FILE, Structure};

impl Structure {
    /// `entries` are all that is in a block's folder.
    pub fn of(entries: &[FolderEntry]) -> Self {
        let mut parents = HashSet::new();
        for entry in entries {
            parents.extend(entry.name.rsplit_once('/').map(|(parent, _)| parent));
        }
        let is_empty =
            |entry: &FolderEntry| entry.metadata.is_dir() && !parents.contains(&*entry.name);
        let is_executable = |entry: &FolderEntry| file_system::is_executable(&entry.metadata);
        // FAT and many shares call every file executable, system.json too.
        let is_plain_system_file =
            |entry: &FolderEntry| entry.name == SYSTEM_FILE && !is_executable(entry);
        let has_bits = cfg!(unix) && entries.iter().any(is_plain_system_file);
        Self {
            empty_folders: names_where(entries, is_empty),
            executables: has_bits.then(|| names_where(entries, is_executable)),
        }
    }

    /// The files that are executable in only one of the two, if both have such bits.
    pub(crate) fn other_modes<'a>(&'a self, other: &'a Self) -> Vec<&'a str> {
        let (Some(own), Some(others)) = (&self.executables, &other.executables) else {
            return Vec::new();
        };
        [only_in(own, others), only_in(others, own)].concat()
    }

    /// The first way in which `actual` differs.
    pub fn first_difference(&self, actual: &Self) -> Option<String> {
        if let Some(name) = only_in(&self.empty_folders, &actual.empty_folders).first() {
            return Some(format!("the empty folder {name} was not made"));
        }
        if let Some(name) = only_in(&actual.empty_folders, &self.empty_folders).first() {
            return Some(format!("the empty folder {name} is new"));
        }
        let name = *self.other_modes(actual).first()?;
        Some(format!("{name} differs in whether it is executable"))
    }
}

/// Whether no function could tell the content of two blocks apart.
pub fn have_same_content(first: &Block, second: &Block) -> bool {
    if first.code == second.code {
        return true;
    }
    first.content == second.content
        && structure_of(first)
            .first_difference(&structure_of(second))
            .is_none()
}

/// Where none was recorded, the folder as it is now is all that there is to go by.
pub fn structure_of(block: &Block) -> Cow<'_, Structure> {
    match &block.structure {
        Some(recorded) => Cow::Borrowed(recorded),
        None => Cow::Owned(Structure::of(
            &folder::entries(&block.path).unwrap_or_default(),
        )),
    }
}

fn names_where(entries: &[FolderEntry], holds: impl Fn(&FolderEntry) -> bool) -> BTreeSet<String> {
    let chosen = entries.iter().filter(|entry| holds(entry));
    chosen.map(|entry| entry.name.clone()).collect()
}

/// A name that a Mac has decomposed is still the same name.
fn only_in<'a>(names: &'a BTreeSet<String>, others: &BTreeSet<String>) -> Vec<&'a str> {
    let others: HashSet<_> = others.iter().map(|name| composed(name)).collect();
    let names = names.iter().map(String::as_str);
    names
        .filter(|name| !others.contains(&composed(name)))
        .collect()
}
