//! The user's own Python modules: where a step finds them, and the block that keeps them.
//!
//! Only a run shows what a script imports. So a step imports the files that are there now, and
//! they are stored when it has ended.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use fgdb_store::files::{digest, existing_real_path, folder};
use fgdb_store::records::{Block, Category, FileRecord, MODULES_ENDING};
use fgdb_store::{Auditor, Error, Reader, Result, Sealed, Stage, WithPath, Writer, commit_added};

use crate::blocks::single_script::SingleScript;
use crate::worker::protocol::{ModuleFolders, OwnModule};

/// The folder in which `python SOURCE` would look for modules, if the source is a single script.
pub(crate) fn folder_beside(source: &Path) -> Option<PathBuf> {
    SingleScript::at(source).filter(SingleScript::is_python)?;
    let mut script = source.to_owned();
    if source.is_symlink() {
        script = existing_real_path(source).ok()?;
    }
    script.parent().map(PathBuf::from)
}

/// For a new step of the function. Only if its source is gone, as on another machine, do the
/// modules of its latest run stand in. Otherwise a module that is missing would go unnoticed.
pub(crate) fn folders_for(
    store: &Reader,
    function: &Block,
    source: Option<&Path>,
) -> Result<ModuleFolders> {
    let mut folders = ModuleFolders::default();
    if let Some(source) = source.filter(|source| source.exists()) {
        folders.beside = folder_beside(source);
    } else if let Some(stored) = store
        .latest_modules(function)?
        .filter(|stored| !stored.dropped)
    {
        Auditor::new(store, &()).require_intact(&stored)?;
        folders.stored = Some(stored.path);
    }
    Ok(folders)
}

/// The codes of the blocks of modules that a run has used so far, by their content.
#[derive(Default)]
pub(crate) struct StoredModules(HashMap<String, String>);

impl StoredModules {
    /// The code of a block that has just these modules. It is added if there is none.
    pub(crate) fn code_of(
        &mut self,
        store: &Writer,
        function: &str,
        modules: &BTreeMap<String, OwnModule>,
    ) -> Result<String> {
        let record = |(name, module): (&String, &OwnModule)| FileRecord {
            file: name.clone(),
            size: 0,
            sha256: module.sha256.clone(),
        };
        let content = digest::of_content(&modules.iter().map(record).collect::<Vec<_>>());
        if !self.0.contains_key(&content) {
            let block = match find_intact(store, &content)? {
                Some(block) => block,
                None => add(store, function, modules, &content)?,
            };
            self.0.insert(content.clone(), block.code);
        }
        Ok(self.0[&content].clone())
    }
}

fn find_intact(store: &Reader, content: &str) -> Result<Option<Block>> {
    for block in store.modules_with(content)? {
        if Auditor::new(store, &()).is_intact(&block)? {
            return Ok(Some(block));
        }
    }
    Ok(None)
}

fn add(
    store: &Writer,
    function: &str,
    modules: &BTreeMap<String, OwnModule>,
    content: &str,
) -> Result<Block> {
    let name = format!("{function}{MODULES_ENDING}");
    let stage = Stage::new(&store.root, &name)?;
    for (file, OwnModule { path, .. }) in modules {
        let copy = stage.folder.join(file);
        let parent = copy.parent().expect("it is in the stage");
        fs::create_dir_all(parent).with_path("create", parent)?;
        folder::copy_file(path, &copy).with_path("copy", path)?;
    }
    let sealed = Sealed::new(stage, &name, Category::Function, &())?;
    if sealed.block().content != content {
        return Err(Error::new("one of them has just been edited"));
    }
    Ok(commit_added(store, sealed, |_| Ok(true))?.block)
}
