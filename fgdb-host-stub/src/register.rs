//! Loading a library, and adding a copy of it or of a data folder to the store.

use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fgdb_loader::NativeBlock;
use walkdir::WalkDir;

use crate::ONLY_IN_FGDB;
use crate::console::note;
use crate::draft::{Draft, file_name};
use crate::operations::checked_name;
use crate::store::{Category, Origin, SYSTEM_FILE, Store};

/// A native block in this process.
pub(crate) struct Library {
    path: PathBuf,
    pub(crate) name: String,
    pub(crate) block: NativeBlock,
}

impl Library {
    #[allow(unsafe_code)]
    pub(crate) fn load(path: &Path) -> Result<Self> {
        let shown = path.display();
        let is_script = path.is_dir() || path.extension().is_some_and(|ending| ending == "py");
        ensure!(
            !is_script,
            "{shown} is not a shared library; {ONLY_IN_FGDB}"
        );
        let path = path::absolute(path)?;
        // SAFETY: The user has vouched for the library by naming it.
        let block = unsafe { NativeBlock::load(&path) };
        let block = block.with_context(|| format!("cannot load {shown}"))?;
        let name = checked_name(block.name())?;
        Ok(Self { path, name, block })
    }

    /// Loads the library that is registered under this name.
    pub(crate) fn stored(store: &Store, name: &str) -> Result<Self> {
        let path = store
            .find(Category::Function, name)
            .and_then(|found| store.library_of(found));
        let hint = "register its library with `-f`";
        Self::load(&path.with_context(|| format!("no function block is named `{name}`; {hint}"))?)
    }

    pub(crate) fn named_block(&self) -> (String, NativeBlock) {
        (self.name.clone(), self.block.clone())
    }
}

/// Returns the block's folder. Adds nothing if the name means this very library already.
pub(crate) fn add_library(store: &mut Store, library: &Library) -> Result<PathBuf> {
    let bytes = fs::read(&library.path)?;
    if let Some(current) = store.find(Category::Function, &library.name)
        && let Some(path) = store.library_of(current)
        && fs::read(path).is_ok_and(|stored| stored == bytes)
    {
        return Ok(store.root.join(&current.code));
    }
    let file = file_name(&library.path);
    let notation = format!("{}\n", library.block.notation());
    let draft = Draft::new(&store.root)?;
    fs::write(draft.folder.join(&file), bytes)?;
    fs::write(draft.folder.join("func.txt"), notation)?;
    store.add(draft, &library.name, Origin::Library { file })
}

/// The block gets the name of `folder`. Returns the block's own folder.
pub(crate) fn add_data(store: &mut Store, folder: &Path) -> Result<PathBuf> {
    ensure!(folder.is_dir(), "it is not a folder");
    let folder = path::absolute(folder)?;
    let name = checked_name(&file_name(&folder))?;
    let draft = Draft::new(&store.root)?;
    for entry in WalkDir::new(&folder).min_depth(1).follow_links(true) {
        let entry = entry?;
        let (below, kind) = (entry.path().strip_prefix(&folder)?, entry.file_type());
        ensure!(*entry.file_name() != *draft.name, "it contains the store");
        if kind.is_dir() {
            fs::create_dir(draft.folder.join(below))?;
        } else if below == SYSTEM_FILE {
            note("warning: system.json is left out, since the host writes its own");
        } else {
            ensure!(kind.is_file(), "{} is not a plain file", below.display());
            fs::copy(entry.path(), draft.folder.join(below))?;
        }
    }
    store.add(draft, &name, Origin::Added)
}
