//! Creating a store, and opening one.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use rusqlite::{Connection, OpenFlags};

use crate::model::config::Config;
use crate::model::error::{Error, ErrorKind, Result, WithPath};
use crate::model::observer::WaitObserver;
use crate::store::error::gone;
use crate::store::found::{Found, block_folders};
use crate::store::locking::keep_trying;
use crate::store::outputs::guard_output;
use crate::store::stage::{Identity, Stage};
use crate::store::{INDEX_FILE, PICKLE_FILE, Roots, Store, long_path};
use crate::system::{folder, platform};

impl Store {
    pub(crate) fn exists(root: &Path) -> bool {
        root.join(INDEX_FILE).exists()
    }

    pub(crate) fn open(root: &Path, config: &Config) -> Result<Self> {
        if !Self::exists(root) {
            Self::refuse_lost_index(root)?;
            refuse_python_store(root)?;
            let message = format!("there is no store in {}", root.display());
            let hint = "create one with `fgdb init`, or name one with --store or FGDB_STORE";
            return Err(Error::of(ErrorKind::NotFound, message).with_hint(hint));
        }
        let store = Self::connect(root, &root.join(INDEX_FILE), config.wait_observer.clone())?;
        store.format.set(store.read_format()?);
        Ok(store)
    }

    /// Creates an empty store unless there is one, and says whether it did.
    pub(crate) fn init(root: &Path) -> Result<bool> {
        if Self::exists(root) {
            return Ok(false);
        }
        guard_output(root)?;
        Self::refuse_lost_index(root)?;
        refuse_python_store(root)?;
        Draft::new(root, &Roots::new()?, |_| Ok(()))?.install()
    }

    /// Fails if the folder has no index, but block folders that no pickle could account for.
    pub(crate) fn refuse_lost_index(root: &Path) -> Result {
        let has_pickle = root.join(PICKLE_FILE).exists();
        let is_ours =
            |code: &String| !has_pickle || !matches!(Found::read(&root.join(code)), Ok(None));
        let has_blocks = block_folders(root).is_ok_and(|codes| codes.iter().any(is_ours));
        // Another process may have made the index and a block meanwhile, so this asks last.
        if has_blocks && !Self::exists(root) {
            return Err(gone(root));
        }
        Ok(())
    }

    fn connect(
        root: &Path,
        file: &Path,
        wait_observer: Option<Arc<dyn WaitObserver>>,
    ) -> Result<Self> {
        if !root.is_absolute() || root.to_str().is_none() {
            let root = root.display();
            let message = format!("the store's path must be absolute and UTF-8: {root}");
            return Err(Error::new(message));
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut index = Connection::open_with_flags(file, flags).map_err(|error| {
            let Some(hint) = long_path::hint(root) else {
                return error.into();
            };
            Error::new(format!("cannot open the index {INDEX_FILE}")).with_hint(hint)
        })?;
        index.busy_handler(Some(keep_trying))?;
        let store = Self::new(root, index, wait_observer);
        // The rollback journal keeps the index one file, which can be copied, shared and read from
        // read-only media. EXTRA syncs the journal's removal, which is the commit.
        let sql = "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON";
        store.patiently(|| store.index.execute_batch(sql))?;
        Ok(store)
    }
}

/// A new index, which is built aside so that no process sees half of one.
pub(super) struct Draft<'a> {
    root: &'a Path,
    stage: Stage,
}

impl<'a> Draft<'a> {
    pub(super) fn new(
        root: &'a Path,
        roots: &Roots,
        fill: impl FnOnce(&Store) -> Result,
    ) -> Result<Self> {
        folder::create_durably(root).with_path("create", root)?;
        let stage = Stage::new(root, "index")?;
        let file = stage.folder.join(INDEX_FILE);
        // SQLite would create it with mode 0644, whatever the umask allows a group.
        File::create_new(&file).with_path("write in", root)?;
        let store = Store::connect(root, &file, None)?;
        let transaction = store.patiently(|| store.lock())?;
        store.create_tables(roots)?;
        store.migrate()?;
        fill(&store)?;
        transaction.commit()?;
        Ok(Self { root, stage })
    }

    /// Makes it the store's index. Returns `false` if another process was first.
    pub(super) fn install(self) -> Result<bool> {
        let index = self.root.join(INDEX_FILE);
        let named = platform::rename_new(&self.stage.folder.join(INDEX_FILE), &index);
        if named.is_err() && index.exists() {
            return Ok(false);
        }
        named.with_path("create", &index)?;
        platform::sync_folder(self.root).with_path("write", self.root)?;
        Ok(true)
    }
}

impl Roots {
    pub(super) fn new() -> Result<Self> {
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
