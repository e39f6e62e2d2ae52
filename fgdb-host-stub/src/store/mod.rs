//! The store: block folders and their index. All SQL is in this module.

mod blocks;
mod cleanup;
mod error;
mod history;
pub(crate) mod integrity;
mod resolve;
mod rows;
pub(crate) mod stage;
mod write;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, Transaction, TransactionBehavior};

use crate::model::error::{Doing, Error, ErrorKind, Result};
use crate::model::name;
use crate::store::error::damaged;
use crate::store::stage::Stage;
use crate::system::platform;

const INDEX_FILE: &str = "fgdb.sqlite";
pub(crate) const PICKLE_FILE: &str = "fgdb.pickle";
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"FGDB");
const FORMAT: i32 = 1;
/// With a pause of a millisecond each, about ten minutes.
const BUSY_TRIES: i32 = 600_000;

pub(crate) struct Store {
    pub(crate) root: PathBuf,
    index: Connection,
}

/// The codes of `MG_ROOT` and `OG_ROOT`.
pub(crate) struct Roots {
    pub(crate) mg: String,
    pub(crate) og: String,
}

impl Store {
    pub(crate) fn exists(root: &Path) -> bool {
        root.join(INDEX_FILE).exists()
    }

    pub(crate) fn open(root: &Path) -> Result<Self> {
        if !Self::exists(root) {
            refuse_python_store(root)?;
            return Err(Error::of(
                ErrorKind::NotFound,
                format!("there is no store in {}", root.display()),
            )
            .with_hint("create one with `fgdb init`, or name one with --store or FGDB_STORE"));
        }
        let store = Self::connect(root, &root.join(INDEX_FILE), OpenFlags::empty())?;
        let number = |pragma| {
            store
                .index
                .pragma_query_value(None, pragma, |row| row.get::<_, i32>(0))
        };
        match (number("application_id")?, number("user_version")?) {
            (APPLICATION_ID, FORMAT) => {}
            (APPLICATION_ID, format) if format > FORMAT => {
                let message = format!(
                    "{INDEX_FILE} has format {format}, newer than this fgdb's format {FORMAT}"
                );
                return Err(
                    Error::new(message).with_hint("upgrade fgdb; the store was not changed")
                );
            }
            _ => return Err(damaged("it is not an FGDB index")),
        }
        store.sweep();
        Ok(store)
    }

    /// Creates an empty store unless there is one, and says whether it did.
    pub(crate) fn init(root: &Path) -> Result<bool> {
        if Self::exists(root) {
            return Ok(false);
        }
        refuse_python_store(root)?;
        // Asked again, since another process may have made the index and a block meanwhile.
        if block_folders(root).is_ok_and(|codes| !codes.is_empty()) && !Self::exists(root) {
            return Err(Error::new(format!(
                "{} holds block folders, but its index {INDEX_FILE} is gone",
                root.display()
            ))
            .with_hint("restore the index from a backup, or start a store in another folder"));
        }
        let code = |name| stage::new_identity(name).map(|(_, code)| code);
        Self::create(
            root,
            &Roots {
                mg: code("mg_root_")?,
                og: code("og_root_")?,
            },
            |_| Ok(()),
        )
    }

    /// Builds an index aside and then gives it its name, so that no process sees half of one.
    /// Returns `false` if another process was first.
    pub(crate) fn create(
        root: &Path,
        roots: &Roots,
        fill: impl FnOnce(&Self) -> Result,
    ) -> Result<bool> {
        fs::create_dir_all(root).doing("create", root)?;
        let stage = Stage::new(root, "index")?;
        let draft = stage.folder.join(INDEX_FILE);
        let store = Self::connect(root, &draft, OpenFlags::SQLITE_OPEN_CREATE)?;
        store.write(|| {
            store
                .index
                .pragma_update(None, "application_id", APPLICATION_ID)?;
            store.index.pragma_update(None, "user_version", FORMAT)?;
            store.index.execute_batch(include_str!("schema.sql"))?;
            store.index.execute(
                "INSERT INTO roots VALUES ('MG_ROOT', ?), ('OG_ROOT', ?)",
                [&roots.mg, &roots.og],
            )?;
            fill(&store)
        })?;
        drop(store);
        let index = root.join(INDEX_FILE);
        match tempfile::TempPath::try_from_path(draft)
            .doing("create", &index)?
            .persist_noclobber(&index)
        {
            Err(_) if index.exists() => Ok(false),
            result => {
                result.doing("create", &index)?;
                platform::sync_folder(root)
                    .doing("write", root)
                    .map(|()| true)
            }
        }
    }

    fn connect(root: &Path, file: &Path, flags: OpenFlags) -> Result<Self> {
        if !root.is_absolute() || root.to_str().is_none() {
            return Err(Error::new(format!(
                "the store's path must be absolute and UTF-8: {}",
                root.display()
            )));
        }
        let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut index = Connection::open_with_flags(file, flags)?;
        // SQLite's own handler backs off to 100 ms, which lets a busy writer starve the others.
        index.busy_handler(Some(|tries| {
            std::thread::sleep(Duration::from_millis(1));
            tries < BUSY_TRIES
        }))?;
        // The rollback journal keeps the index one file, which can be copied, shared and read from
        // read-only media. EXTRA syncs the journal's removal, which is the commit.
        index.execute_batch("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON")?;
        index.set_prepared_statement_cache_capacity(32);
        Ok(Self {
            root: root.into(),
            index,
        })
    }

    /// One transaction that holds the write lock from its start.
    pub(crate) fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.transaction(TransactionBehavior::Immediate, work)
    }

    /// Many reads under one lock. Writers wait for it, so `work` must not wait for anything.
    pub(crate) fn snapshot<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.transaction(TransactionBehavior::Deferred, work)
    }

    fn transaction<T>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let transaction = Transaction::new_unchecked(&self.index, behavior)?;
        let result = work()?;
        transaction.commit()?;
        Ok(result)
    }

    /// Clears what dead processes left. It is tried by every command, and never fails one.
    fn sweep(&self) {
        let found = cleanup::sweep(&self.root, |code| Ok(self.by_code(code)?.is_some()));
        if found && self.root.join(format!("{INDEX_FILE}-journal")).exists() {
            // SQLite removes a journal that never became hot only when it next writes.
            let _ = self.write(|| {
                Ok(self
                    .index
                    .pragma_update(None, "application_id", APPLICATION_ID)?)
            });
        }
    }

    pub(crate) fn check_index(&self) -> Result {
        let verdict: String = self
            .index
            .query_one("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
        if verdict == "ok" {
            Ok(())
        } else {
            Err(damaged(verdict.lines().last().unwrap_or_default()))
        }
    }
}

/// The names in a folder that are codes.
fn block_folders(root: &Path) -> Result<Vec<String>> {
    let names = fs::read_dir(root)
        .doing("read", root)?
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    Ok(names.filter(|name| name::is_code(name)).collect())
}

fn refuse_python_store(root: &Path) -> Result {
    if root.join(PICKLE_FILE).exists() {
        return Err(
            Error::new(format!("{} is a store of the Python FGDB", root.display()))
                .with_hint("adopt it with `fgdb import`, which changes none of its files"),
        );
    }
    Ok(())
}
