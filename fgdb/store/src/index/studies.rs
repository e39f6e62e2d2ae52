//! The texts of the operation files that were run. Each is kept once, however many runs it has.

use crate::disk::digest;
use crate::journal::event::Event;
use crate::model::error::Result;
use crate::model::run::StudyLine;
use crate::{Reader, Store, Transaction};

impl Reader {
    /// The text that has this SHA-256. A run that was taken in after a kill may lack its text.
    pub fn study(&self, digest: &str) -> Result<Option<String>> {
        let sql = "SELECT text FROM studies WHERE digest = ?";
        Ok(self.rows(sql, [digest], |row| row.get(0))?.pop())
    }
}

impl Store {
    /// Returns the SHA-256 by which runs can refer to the text. It is recorded with the first such
    /// run, so a rerun that records nothing does not record its text either.
    pub fn offer_study(&self, text: String) -> String {
        let digest = digest::of_bytes(&text);
        self.offered_studies
            .borrow_mut()
            .insert(digest.clone(), text);
        digest
    }
}

impl Transaction<'_> {
    pub(crate) fn record_study(&self, line: &StudyLine) -> Result {
        if let Some(text) = self.offered_studies.borrow().get(&line.text)
            && !self.has_row("SELECT 1 FROM studies WHERE digest = ?", [&line.text])?
        {
            self.record(&Event::Study(text.clone()))?;
        }
        Ok(())
    }
}
