//! The one way to change a store's records.

use std::cell::{RefCell, RefMut};
use std::collections::HashMap;
use std::ops::Deref;

use crate::index::locked::LockedIndex;
use crate::index::reader::Reader;
use crate::index::stamps::save_journal_stamp;
use crate::journal;
use crate::journal::draft::DraftEntry;
use crate::journal::event::Event;
use crate::journal::printed::Printed;
use crate::model::error::Result;
use crate::recording::clock::Clock;

/// What one process brings to all its transactions.
#[derive(Default)]
pub(crate) struct Author {
    pub(crate) clock: Clock,
    /// The texts of operation files to which new runs may refer, by their SHA-256.
    pub(crate) studies: RefCell<HashMap<String, String>>,
}

/// The holder of the lock on the index. Its events become one entry of the journal if it is
/// committed, and are rolled back if not. Its queries see them meanwhile.
///
/// On an index in memory it writes no file.
pub(crate) struct Transaction<'a> {
    index: LockedIndex,
    pub(crate) author: &'a Author,
    /// The entry is made for the first event.
    draft: RefCell<Option<DraftEntry>>,
    /// The stamp of the journal's folder, from before the index was compared with it.
    journal_stamp: Option<String>,
}

impl<'a> Transaction<'a> {
    pub(crate) fn new(index: LockedIndex, author: &'a Author) -> Self {
        Self {
            journal_stamp: journal::stamp(&index.root),
            index,
            author,
            draft: RefCell::default(),
        }
    }

    /// Adds an event, and says whether it is new.
    pub(crate) fn record(&self, event: &Event) -> Result<bool> {
        let is_new = self.index.apply(event)?;
        if is_new && self.reads_index_file() {
            self.draft()?.add_line(event)?;
        }
        Ok(is_new)
    }

    /// Keeps what a run that was just recorded has printed.
    pub(crate) fn record_printed(&self, run_key: &str, printed: &Printed) -> Result {
        if self.reads_index_file() {
            return self.draft()?.add_printed(run_key, printed);
        }
        let sql = "UPDATE runs SET event = json_set(event, '$.run.output', ?, '$.error', ?)
                   WHERE key = ?";
        self.execute(sql, (&printed.output, &printed.error, run_key))?;
        Ok(())
    }

    /// A timestamp that is later than every one in the journal.
    pub(crate) fn next_timestamp(&self) -> i64 {
        self.author.clock.next()
    }

    /// Makes all further timestamps later than those of the entries that the index has. An entry is
    /// later than all its events, and the latest entry is a head.
    pub(crate) fn advance_clock(&self) -> Result {
        for head in self.own_heads()? {
            self.author.clock.advance_past(head.timestamp);
        }
        Ok(())
    }

    /// Commits a transaction on an index in memory, and returns the reader of that.
    pub(crate) fn into_reader(self) -> Result<Reader> {
        self.index.commit()
    }

    /// Commits a transaction on the index file.
    pub(crate) fn commit(self) -> Result {
        let Some(draft) = self.draft.take() else {
            return self.commit_index();
        };
        let parents = self.own_heads()?;
        // An entry of another copy may have arrived meanwhile.
        let has_all_entries = journal::stamp(&self.root) == self.journal_stamp;
        let name = draft.publish(&self.root, self.next_timestamp())?;
        // The entry is the commit. An index that fails now catches up later.
        let _ = self.add_entry(&name, &parents).and_then(|()| {
            if has_all_entries {
                save_journal_stamp(&self)?;
            }
            self.commit_index()
        });
        Ok(())
    }

    fn commit_index(self) -> Result {
        self.update_heads()?;
        self.index.commit()?;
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

impl Deref for Transaction<'_> {
    type Target = LockedIndex;

    fn deref(&self) -> &LockedIndex {
        &self.index
    }
}
