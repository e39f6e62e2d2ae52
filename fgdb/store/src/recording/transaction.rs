//! The one way to change a store's records.

use std::cell::{Cell, RefCell, RefMut};
use std::ops::Deref;
use std::time::{Duration, Instant};

use rusqlite::Params;

use crate::index::connection::rollback_file;
use crate::index::open::refuse_lost_records;
use crate::index::reader::View;
use crate::journal::draft::DraftEntry;
use crate::journal::event::Event;
use crate::journal::printed::Printed;
use crate::model::error::{ErrorKind, Result};
use crate::{FORMAT, INDEX_FILE, Reader, Roots, Store, journal};

/// A shorter catch-up is not cancelled, so that a cancelled run can still log its end.
const CANCELLABLE_AFTER: Duration = Duration::from_millis(500);

/// The holder of the lock on the index. Its events become one entry of the journal if it is
/// committed, and are rolled back if not. Its [`Reader`] sees them meanwhile.
///
/// On an index in memory it writes no file.
pub(crate) struct Transaction<'a> {
    reader: &'a Reader,
    /// It is made for the first event.
    draft: RefCell<Option<DraftEntry>>,
    start: Instant,
    /// The stamp of the journal's folder, from before the index was compared with it.
    journal_stamp: Option<String>,
    is_committed: Cell<bool>,
}

impl<'a> Transaction<'a> {
    /// Locks the index against readers and writers. Only this waits.
    pub(super) fn begin(reader: &'a Reader) -> Result<Self> {
        reader.patiently(|| reader.connection.borrow().execute_batch("BEGIN EXCLUSIVE"))?;
        Ok(Self {
            reader,
            draft: RefCell::default(),
            start: Instant::now(),
            journal_stamp: journal::stamp(&reader.root),
            is_committed: Cell::new(false),
        })
    }

    /// Adds an event, and says whether it is new.
    pub(crate) fn record(&self, event: &Event) -> Result<bool> {
        let is_new = self.apply(event)?;
        if is_new && self.view.get() == View::File {
            self.draft()?.add_line(event)?;
        }
        Ok(is_new)
    }

    /// Keeps what a run that was just recorded has printed.
    pub(crate) fn record_printed(&self, run_key: &str, printed: &Printed) -> Result {
        if self.view.get() == View::File {
            return self.draft()?.add_printed(run_key, printed);
        }
        let sql = "UPDATE runs SET output = ?, error = ? WHERE key = ?";
        self.execute(sql, (&printed.output, &printed.error, run_key))?;
        Ok(())
    }

    /// Gives a store with no records these roots. Without any it gets new ones, unless its folder
    /// shows that it once had records.
    pub(super) fn require_roots(&self, roots: Option<&Roots>) -> Result {
        if self.has_row("SELECT 1 FROM roots", [])? {
            return Ok(());
        }
        let roots = match roots {
            Some(roots) => roots.clone(),
            None => {
                refuse_lost_records(&self.root)?;
                Roots::new()?
            }
        };
        self.record(&Event::Roots(roots))?;
        Ok(())
    }

    /// Runs a statement that changes rows, and returns their number.
    pub(crate) fn execute(&self, sql: &str, values: impl Params) -> Result<usize> {
        let connection = self.connection.borrow();
        Ok(connection.prepare_cached(sql)?.execute(values)?)
    }

    /// Runs a statement that adds one row, and returns that row's id.
    pub(super) fn insert(&self, sql: &str, values: impl Params) -> Result<i64> {
        let connection = self.connection.borrow();
        Ok(connection.prepare_cached(sql)?.insert(values)?)
    }

    pub(crate) fn execute_batch(&self, sql: &str) -> Result {
        Ok(self.connection.borrow().execute_batch(sql)?)
    }

    pub(super) fn is_long_under_way(&self) -> bool {
        self.start.elapsed() > CANCELLABLE_AFTER
    }

    pub(super) fn commit(self) -> Result {
        let Some(draft) = self.draft.take() else {
            return self.commit_index();
        };
        let parents = self.own_heads()?;
        // An entry of another copy may have arrived meanwhile.
        let has_all_entries = journal::stamp(&self.root) == self.journal_stamp;
        let name = draft.publish(&self.root, self.next_moment())?;
        // The entry is the commit. An index that fails now catches up later.
        let _ = self.add_entry(&name, &parents).and_then(|()| {
            if has_all_entries {
                self.save_journal_stamp()?;
            }
            self.commit_index()
        });
        Ok(())
    }

    fn commit_index(&self) -> Result {
        if self.view.get() == View::File {
            self.update_heads()?;
        }
        self.execute_batch("COMMIT")?;
        self.is_committed.set(true);
        Ok(())
    }

    /// A head whose entry the index lacks is left, since that entry may yet arrive.
    fn update_heads(&self) -> Result {
        let own = self.own_heads()?;
        let present = journal::heads(&self.root)?;
        for head in own.iter().filter(|head| !present.contains(head)) {
            journal::add_head(&self.root, head)?;
        }
        for head in present.iter().filter(|head| !own.contains(head)) {
            if self.has_entry(head)? {
                journal::remove_head(&self.root, head);
            }
        }
        Ok(())
    }

    fn draft(&self) -> Result<RefMut<'_, DraftEntry>> {
        let mut draft = self.draft.borrow_mut();
        if draft.is_none() {
            *draft = Some(DraftEntry::new(&self.root, self.own_heads()?)?);
        }
        Ok(RefMut::map(draft, |draft| {
            draft.as_mut().expect("it was just made")
        }))
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        if !self.is_committed.get() {
            // After some errors SQLite has rolled back by itself.
            let _ = self.execute_batch("ROLLBACK");
            // What the index had caught up with is undone too.
            self.view.set(View::Unopened);
        }
    }
}

impl Deref for Transaction<'_> {
    type Target = Reader;

    fn deref(&self) -> &Reader {
        self.reader
    }
}

impl Store {
    /// Does the work in one transaction, on an index that has caught up. If that index proves
    /// damaged, it is set aside, and the work is done again on a new one.
    pub(crate) fn write<T>(&self, work: impl FnMut(&Transaction) -> Result<T>) -> Result<T> {
        self.write_with_roots(None, work)
    }

    /// Like `write`, but a store that has no records gets these roots.
    pub(crate) fn write_with_roots<T>(
        &self,
        roots: Option<&Roots>,
        mut work: impl FnMut(&Transaction) -> Result<T>,
    ) -> Result<T> {
        let mut attempt = || -> Result<T> {
            let transaction = self.lock()?;
            if transaction.is_current()? {
                transaction.learn_last_moment()?;
            } else {
                transaction.catch_up(&journal::entry_names(&self.root)?)?;
            }
            transaction.require_roots(roots)?;
            transaction.report_awaited()?;
            transaction.save_stamps()?;
            let result = work(&transaction)?;
            transaction.commit()?;
            Ok(result)
        };
        match attempt() {
            Err(error) if error.kind() == ErrorKind::IndexDamaged => {
                self.has_met_damage.set(true);
                attempt()
            }
            result => result,
        }
    }

    /// Brings the file of the index up to date, and migrates an older store.
    pub(crate) fn update_index(&self) -> Result {
        self.write(|transaction| {
            // SQLite removes the rollback file of a killed process only when it next writes.
            if rollback_file(&self.root.join(INDEX_FILE)).exists() {
                transaction.change_nothing()?;
            }
            Ok(())
        })
    }

    /// Keeps all other processes out of the index during the work. This needs no free space.
    pub(crate) fn while_locked(&self, work: impl FnOnce() -> Result) -> Result {
        let _lock = self.lock()?;
        work()
    }

    /// Fails unless a commit could succeed now. It syncs nothing, unless the index is behind.
    pub fn require_writable(&self) -> Result {
        self.update_index()?;
        // The transaction is rolled back, once it has made a file in the store's folder.
        Transaction::begin(self)?.change_nothing()?;
        // With the roots known, a result can be described even if the index fails later.
        self.roots()?;
        Ok(())
    }

    fn lock(&self) -> Result<Transaction<'_>> {
        if self.has_met_damage.get() {
            // The index of an older format is all that there is to know.
            refuse_lost_records(&self.root)?;
            self.set_index_aside()?;
        }
        if self.has_unfinished_write() {
            self.discard_index()?;
        }
        self.create_index_file()?;
        self.connect()?;
        Transaction::begin(self).inspect_err(|_| self.view.set(View::Unopened))
    }
}

impl Transaction<'_> {
    /// Makes SQLite write, with no change to any answer.
    fn change_nothing(&self) -> Result {
        self.execute_batch(&format!("PRAGMA user_version = {FORMAT}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::journal::event::FamilyEvent;
    use crate::model::error::Error;

    #[test]
    fn a_transaction_sees_its_own_events_and_leaves_none_if_it_fails() {
        let folder = tempfile::tempdir().unwrap();
        Store::init(folder.path()).unwrap();
        let store = Store::open(folder.path(), None).unwrap();
        let failed: Result = store.write(|transaction| {
            transaction.record(&Event::Family(FamilyEvent {
                name: "x".into(),
                definition: 1,
                indices: Vec::new(),
                counts: Vec::new(),
                knew: Vec::new(),
            }))?;
            assert_eq!(transaction.family_names()?, ["x"]);
            Err(Error::new("a later statement fails"))
        });
        assert_eq!(failed.unwrap_err().to_string(), "a later statement fails");
        assert_eq!(store.family_names().unwrap(), [""; 0]);
        assert_eq!(journal::entry_names(folder.path()).unwrap().len(), 1);
    }
}
