//! The result's data.csv, which appears whole or not at all.

use std::fmt::Display;
use std::fs::{self, File};
use std::path::Path;

use csv::{Writer, WriterBuilder};

use crate::held::when_released;
use crate::table::{DATA_FILE, Error, ROWS_A_REPORT};
use crate::{Call, Result};

impl Call<'_> {
    /// Writes the header, and then lets `write_row` write each item.
    pub(super) fn write_table<T>(
        &self,
        header: &[&str],
        items: impl Iterator<Item = Result<T>>,
        write_row: impl FnMut(&mut Writer<File>, T) -> Result,
    ) -> Result {
        let path = self.output_dir().join(DATA_FILE);
        let draft = path.with_extension("csv.part");
        let mut written = self.write_draft(&draft, header, items, write_row);
        if written.is_ok() {
            written = when_released(|| fs::rename(&draft, &path)).map_err(unwritable);
        }
        if written.is_err() {
            let _ = when_released(|| fs::remove_file(&draft));
        }
        written
    }

    fn write_draft<T>(
        &self,
        path: &Path,
        header: &[&str],
        items: impl Iterator<Item = Result<T>>,
        mut write_row: impl FnMut(&mut Writer<File>, T) -> Result,
    ) -> Result {
        let (least, most) = items.size_hint();
        let total = most.filter(|&most| most == least);
        let mut writer = WriterBuilder::new()
            .has_headers(false)
            .from_path(path)
            .map_err(unwritable)?;
        writer.write_record(header).map_err(unwritable)?;
        for (done, item) in (0..).zip(items) {
            if done % ROWS_A_REPORT == 0 {
                match total {
                    Some(total) => self.progress(done, total as u64)?,
                    None => self.stop_if_cancelled()?,
                }
            }
            write_row(&mut writer, item?)?;
        }
        writer.flush().map_err(unwritable)?;
        match total {
            Some(total) => self.progress(total as u64, total as u64),
            None => Ok(()),
        }
    }
}

pub(super) fn unwritable(cause: impl Display) -> Error {
    format!("cannot write {DATA_FILE}: {cause}").into()
}
