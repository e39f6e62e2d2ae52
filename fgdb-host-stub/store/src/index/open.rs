//! Creating a store, and opening one.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use crate::disk::{file_system, folder};
use crate::folders::found::{FoundBlock, block_folders};
use crate::folders::outputs::guard_output;
use crate::index::error::gone;
use crate::model::error::{Error, ErrorKind, Result, WithPath};
use crate::model::observer::WaitObserver;
use crate::staging::stage::{Identity, Stage};
use crate::{INDEX_FILE, PICKLE_FILE, Reader, Roots, Store, Transaction};

impl Store {
    /// Whether the folder has an index.
    pub fn exists(root: &Path) -> bool {
        root.join(INDEX_FILE).exists()
    }

    /// Opens the store in the absolute folder `root`. This changes nothing.
    pub fn open(root: &Path, wait_observer: Option<Arc<dyn WaitObserver>>) -> Result<Self> {
        if !Self::exists(root) {
            Self::refuse_lost_index(root)?;
            refuse_python_store(root)?;
            let message = format!("there is no store in {}", root.display());
            let hint = "create one with `fgdb init`, or name one with --store or FGDB_STORE";
            return Err(Error::of(ErrorKind::NotFound, message).with_hint(hint));
        }
        let reader = Reader::connect(root, &root.join(INDEX_FILE), wait_observer)?;
        reader.adapt_to_format()?;
        Ok(Self::new(reader))
    }

    /// Creates an empty store unless there is one, and says whether it did.
    pub fn init(root: &Path) -> Result<bool> {
        if Self::exists(root) {
            return Ok(false);
        }
        guard_output(root)?;
        Self::refuse_lost_index(root)?;
        refuse_python_store(root)?;
        DraftIndex::new(root, &Roots::new()?, |_| Ok(()))?.install()
    }

    /// Fails if the folder has no index, but block folders that no pickle could account for.
    pub fn refuse_lost_index(root: &Path) -> Result {
        let has_pickle = root.join(PICKLE_FILE).exists();
        let is_ours =
            |code: &String| !has_pickle || !matches!(FoundBlock::read(&root.join(code)), Ok(None));
        let has_blocks = block_folders(root).is_ok_and(|codes| codes.iter().any(is_ours));
        // Another process may have made the index and a block meanwhile, so this asks last.
        if has_blocks && !Self::exists(root) {
            return Err(gone(root));
        }
        Ok(())
    }
}

/// A new index, which is built aside so that no process sees half of one.
pub(crate) struct DraftIndex<'a> {
    root: &'a Path,
    stage: Stage,
}

impl<'a> DraftIndex<'a> {
    pub(crate) fn new(
        root: &'a Path,
        roots: &Roots,
        fill: impl FnOnce(&Transaction) -> Result,
    ) -> Result<Self> {
        folder::create_durably(root).with_path("create", root)?;
        let stage = Stage::new(root, "index")?;
        let file = stage.folder.join(INDEX_FILE);
        // SQLite would create it with mode 0644, whatever the umask allows a group.
        File::create_new(&file).with_path("write in", root)?;
        Store::new(Reader::connect(root, &file, None)?).write_first(roots, fill)?;
        Ok(Self { root, stage })
    }

    /// Makes it the store's index. Returns `false` if another process was first.
    pub(crate) fn install(self) -> Result<bool> {
        let index = self.root.join(INDEX_FILE);
        let named = file_system::rename_new(&self.stage.folder.join(INDEX_FILE), &index);
        if named.is_err() && index.exists() {
            return Ok(false);
        }
        named.with_path("create", &index)?;
        file_system::sync_folder(self.root).with_path("write", self.root)?;
        Ok(true)
    }
}

impl Roots {
    pub(crate) fn new() -> Result<Self> {
        Ok(Self {
            mg: Identity::new("mg_root_")?.code,
            og: Identity::new("og_root_")?.code,
        })
    }
}

fn refuse_python_store(root: &Path) -> Result {
    if root.join(PICKLE_FILE).exists() {
        let message = format!("{} is a store of the Python FGDB", root.display());
        let hint = "adopt it with `fgdb import`, which changes none of its files; \
                    `fgdb repair` does the same if it was adopted before";
        return Err(Error::new(message).with_hint(hint));
    }
    Ok(())
}
