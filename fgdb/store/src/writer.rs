//! Opens the index for reading, and does each write in a transaction of its own.

use std::cell::Cell;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::disk::{digest, folder};
use crate::folders::identity::new_roots;
use crate::index::file;
use crate::index::locked::LockedIndex;
use crate::index::reader::Reader;
use crate::journal;
use crate::journal::event::Event;
use crate::layout::{INDEX_FILE, JOURNAL};
use crate::migration::old_index::catch_up_and_migrate;
use crate::migration::refuse_lost_records;
use crate::model::block::Roots;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::observer::WaitObserver;
use crate::recording::transaction::{Author, Transaction};

/// A store that may be changed. It is a [`Reader`] too, which sees its own writes.
pub struct Writer {
    reader: Reader,
    author: Author,
    /// Whether `reader` has an index. It has none at first, and while the file is set aside.
    is_open: Cell<bool>,
    has_reported_awaited: Cell<bool>,
}

impl Deref for Writer {
    type Target = Reader;

    fn deref(&self) -> &Reader {
        &self.reader
    }
}

impl Writer {
    /// The store that is in the folder, or that its first write will make there.
    pub(crate) fn at(root: &Path, wait_observer: Option<Arc<dyn WaitObserver>>) -> Result<Self> {
        if !root.is_absolute() || root.to_str().is_none() {
            let root = root.display();
            let message = format!("the store's path must be absolute and UTF-8: {root}");
            return Err(Error::new(message));
        }
        Ok(Self {
            reader: Reader::empty(root, wait_observer)?,
            author: Author::default(),
            is_open: Cell::new(false),
            has_reported_awaited: Cell::new(false),
        })
    }

    /// A timestamp that is later than every one that this process has given or seen.
    pub fn guess_next_timestamp(&self) -> i64 {
        self.author.clock.next()
    }

    /// Returns the SHA-256 by which runs can refer to the text of an operation file. The text is
    /// recorded with the first such run, so a rerun that records nothing does not record it either.
    pub fn offer_study(&self, text: String) -> String {
        let digest = digest::of_bytes(&text);
        let mut studies = self.author.studies.borrow_mut();
        studies.insert(digest.clone(), text);
        digest
    }

    /// Fails unless a commit could succeed now. It syncs nothing, unless the index is behind.
    pub fn require_writable(&self) -> Result {
        self.update_index()?;
        // This is rolled back, once it has made a file in the store's folder.
        self.lock_index()?.touch()?;
        // With the roots known, a result can be described even if the index fails later.
        self.roots()?;
        Ok(())
    }

    /// Whether the disk is too full for a commit, which may need as many bytes as the index has.
    pub fn lacks_room_for_a_commit(&self) -> bool {
        let index = self.root.join(INDEX_FILE).metadata();
        index.is_ok_and(|index| folder::lacks_room(&self.root, index.len()))
    }

    /// Catches up from a list of the whole journal, and so with an entry that has no head too.
    pub fn catch_up_thoroughly(&self) -> Result {
        self.write(catch_up_and_migrate)
    }

    pub(crate) fn is_open(&self) -> bool {
        self.is_open.get()
    }

    /// Lets the next query see all entries that the journal has now.
    pub(crate) fn refresh(&self) -> Result {
        // Only a write changes what a store without a journal says, and that makes the journal.
        if self.is_open()
            && (self.is_current().unwrap_or(false) || !journal::has_entries(&self.root))
        {
            return Ok(());
        }
        self.reader.switch_to(self.open_reader()?);
        self.is_open.set(true);
        self.report_awaited(self)
    }

    /// Chooses the index that answers queries: the file if that is current, else a copy in memory
    /// that has caught up, and else one that is made from the journal alone.
    fn open_reader(&self) -> Result<Reader> {
        let from_journal = || self.caught_up(self.with_connection(file::in_memory()?));
        if !self.root.join(INDEX_FILE).exists() {
            return from_journal();
        }
        match self.read_index_file() {
            Err(error)
                if error.kind() == ErrorKind::IndexDamaged
                    || (error.kind().is_of_index() && journal::has_entries(&self.root)) =>
            {
                let reader = from_journal()?;
                reader.note_failure(&error);
                Ok(reader)
            }
            opened => opened,
        }
    }

    fn read_index_file(&self) -> Result<Reader> {
        let connection = if journal::has_entries(&self.root) {
            file::connect_to_read(&self.root)?
        } else {
            // The index is then all that there is, so SQLite must undo any unfinished write in it.
            file::connect_to_write(&self.root, self.wait_observer.as_deref())?
        };
        let reader = self.with_connection(connection);
        if reader.is_current()? {
            return Ok(reader);
        }
        self.caught_up(reader.copy_to_memory()?)
    }

    fn caught_up(&self, in_memory: Reader) -> Result<Reader> {
        let transaction = Transaction::new(LockedIndex::new(in_memory)?, &self.author);
        catch_up_and_migrate(&transaction)?;
        require_roots(&transaction, None)?;
        transaction.into_reader()
    }

    /// Tells the observer, once, if some entries are awaited.
    fn report_awaited(&self, index: &Reader) -> Result {
        if let Some(observer) = &self.wait_observer
            && !self.has_reported_awaited.get()
            && !index.awaited_entries()?.is_empty()
        {
            self.has_reported_awaited.set(true);
            observer.waiting(&format!(
                "files of {JOURNAL} have not all arrived, or are damaged, so a name may mean an \
                 older version; `fgdb verify` names them"
            ));
        }
        Ok(())
    }

    /// Does the work in one transaction, on an index that has caught up. If that index proves
    /// damaged, it is set aside, and the work is done again on a new one.
    ///
    /// The work must query the transaction. The writer's own reader would wait for the lock.
    pub(crate) fn write<T>(&self, work: impl FnMut(&Transaction) -> Result<T>) -> Result<T> {
        self.write_with_roots(None, work)
    }

    /// Like `write`, but a store that has no records gets these roots.
    pub(crate) fn write_with_roots<T>(
        &self,
        roots: Option<&Roots>,
        mut work: impl FnMut(&Transaction) -> Result<T>,
    ) -> Result<T> {
        let was_open = self.is_open();
        let mut attempt = |is_index_damaged: bool| -> Result<T> {
            if is_index_damaged {
                refuse_lost_records(&self.root)?;
                self.set_index_aside()?;
            }
            let transaction = self.begin(roots)?;
            let result = work(&transaction)?;
            transaction.commit()?;
            Ok(result)
        };
        let result = match attempt(self.has_met_damage()) {
            Err(error) if error.kind() == ErrorKind::IndexDamaged => attempt(true),
            result => result,
        };
        if result.is_ok() || (was_open && !self.is_open()) {
            // A failure to read must not hide how the write has ended. The next query meets it.
            let _ = self.refresh();
        }
        result
    }

    fn begin(&self, roots: Option<&Roots>) -> Result<Transaction<'_>> {
        let transaction = Transaction::new(self.lock_index()?, &self.author);
        if transaction.is_current()? {
            transaction.advance_clock()?;
        } else {
            catch_up_and_migrate(&transaction)?;
        }
        require_roots(&transaction, roots)?;
        self.report_awaited(&transaction)?;
        self.unsaved_stamps.save_in(&transaction)?;
        Ok(transaction)
    }

    /// Brings the index file up to date.
    pub(crate) fn update_index(&self) -> Result {
        self.write(|transaction| {
            // SQLite removes the rollback file of a killed process only when it next writes.
            if file::has_rollback_file(&self.root) {
                transaction.touch()?;
            }
            Ok(())
        })
    }

    /// Keeps all other processes out of the index. This needs no free space.
    pub(crate) fn lock_index(&self) -> Result<LockedIndex> {
        // The rollback file may be another copy's, and the journal has all that the index had.
        if file::has_unfinished_write(&self.root)
            && journal::has_entries(&self.root)
            && let Some(aside) = self.set_index_aside()?
        {
            file::remove(&aside);
        }
        file::create(&self.root)?;
        let connection = file::connect_to_write(&self.root, self.wait_observer.as_deref())?;
        LockedIndex::new(self.with_connection(connection))
    }

    /// Gives the index file another name, and returns that path unless there is no such file.
    pub(crate) fn set_index_aside(&self) -> Result<Option<PathBuf>> {
        // Windows renames no file that is open.
        self.reader
            .switch_to(self.with_connection(file::in_memory()?));
        self.is_open.set(false);
        file::set_aside(&self.root)
    }
}

/// Gives a store with no records these roots. Without any it gets new ones, unless its folder shows
/// that it once had records.
fn require_roots(transaction: &Transaction, roots: Option<&Roots>) -> Result {
    if transaction.has_row("SELECT 1 FROM roots", [])? {
        return Ok(());
    }
    let roots = match roots {
        Some(roots) => roots.clone(),
        None => {
            refuse_lost_records(&transaction.root)?;
            new_roots()?
        }
    };
    transaction.record(&Event::Roots(roots))?;
    Ok(())
}
