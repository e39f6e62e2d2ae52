//! Which of the user's files have changed since results were made from them. Each is looked at
//! once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use fgdb_store::places::project_folder;
use fgdb_store::records::{Block, Environment, is_whole_path};
use fgdb_store::{Reader, Result};

use crate::blocks::modules::folder_beside;
use crate::blocks::watch::changed_source;
use crate::observer::Observer;
use crate::script::moved::seen_from;
use crate::script::outside::Outside;

pub(super) struct Edits {
    /// For the code of each added block, its source if that has changed.
    sources: HashMap<String, Option<PathBuf>>,
    outside: Outside,
    hashes: HashMap<PathBuf, String>,
}

impl Edits {
    pub(super) fn new(store: &Reader) -> Self {
        Self {
            sources: HashMap::new(),
            outside: Outside::of_store(&store.root),
            hashes: HashMap::new(),
        }
    }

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

    /// The first that has changed among the modules beside the function, and the paths that its
    /// step used. For a result that came in an archive, one whose folder is not here has not.
    pub(super) fn changed_file(
        &mut self,
        store: &Reader,
        function: &Block,
        environment: &Environment,
        was_received: bool,
    ) -> Result<Option<PathBuf>> {
        let environment = seen_from(project_folder(&store.root), environment);
        let mut beside = None;
        if !environment.files.is_empty() {
            beside = store
                .source(function)?
                .and_then(|source| folder_beside(&source));
        }
        let is_of_this_machine =
            |path: &Path| !was_received || path.parent().is_some_and(Path::exists);
        let mut hashed = Vec::new();
        for (name, then) in &environment.files {
            match &beside {
                _ if is_whole_path(name) => hashed.push((PathBuf::from(name), then)),
                // A module that is not there was found elsewhere on Python's path.
                Some(folder) if folder.join(name).exists() => {
                    hashed.push((folder.join(name).components().collect(), then));
                }
                _ => {}
            }
        }
        for (name, then) in &environment.reads {
            hashed.push((self.outside.path_of(name), then));
        }
        for (path, then) in hashed {
            let now = self.hashes.entry(path.clone());
            let now = now.or_insert_with_key(|path| self.outside.content_of(path));
            if now != then && is_of_this_machine(&path) {
                return Ok(Some(path));
            }
        }
        for (name, then) in &environment.looked_for {
            let path = self.outside.path_of(name);
            if self.outside.state_of(&path) != *then && is_of_this_machine(&path) {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }
}
