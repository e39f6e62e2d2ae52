//! Which of the user's files have changed since results were made from them. Each is looked at
//! once.

use std::collections::HashMap;
use std::path::PathBuf;

use fgdb_store::records::{Block, Environment, is_whole_path};
use fgdb_store::{Reader, Result};

use crate::blocks::modules::folder_beside;
use crate::blocks::watch::changed_source;
use crate::observer::Observer;
use crate::script::outside::hash_of;

/// A larger file from outside the store would hold up every `cat`, so only a run looks at it.
const MOST_BYTES: u64 = 64 << 20;

#[derive(Default)]
pub(super) struct Edits {
    /// For the code of each added block, its source if that has changed.
    sources: HashMap<String, Option<PathBuf>>,
    /// `None` for a file that is not looked at.
    hashes: HashMap<PathBuf, Option<String>>,
}

impl Edits {
    pub(super) fn changed_source(
        &mut self,
        store: &Reader,
        block: &Block,
        observer: &dyn Observer,
    ) -> Result<Option<PathBuf>> {
        if !self.sources.contains_key(&block.code) {
            self.sources
                .insert(block.code.clone(), changed_source(store, block, observer)?);
        }
        Ok(self.sources[&block.code].clone())
    }

    /// The first that has changed among the modules beside the function, and the files that its
    /// step knew by their paths. One that is gone, as on another machine, has not.
    pub(super) fn changed_file(
        &mut self,
        store: &Reader,
        function: &Block,
        environment: &Environment,
    ) -> Result<Option<PathBuf>> {
        let mut beside = None;
        if !environment.files.is_empty() {
            beside = store
                .source(function)?
                .and_then(|source| folder_beside(&source));
        }
        for (name, then) in environment.files.iter().chain(&environment.reads) {
            let path: PathBuf = match &beside {
                _ if is_whole_path(name) => name.into(),
                Some(folder) => folder.join(name).components().collect(),
                None => continue,
            };
            let now = self.hashes.entry(path.clone()).or_insert_with_key(|path| {
                let is_small = path.metadata().is_ok_and(|file| file.len() <= MOST_BYTES);
                is_small.then(|| hash_of(path))
            });
            if now.as_ref().is_some_and(|now| now != then) {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }
}
