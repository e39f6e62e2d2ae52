//! How a recomputed result differs from the stored one.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use fgdb_store::disk::file_names;
use fgdb_store::model::block::{FileRecord, content_files, first_difference};

/// The libraries that write these formats often put the time of writing in them.
const WITH_TIMES: [&str; 4] = [".gz", ".svg", ".xlsx", ".zip"];

/// A folder, and the files that were hashed in it.
#[derive(Clone, Copy)]
pub(super) struct HashedFolder<'a> {
    pub(super) folder: &'a Path,
    pub(super) files: &'a [FileRecord],
}

pub(super) enum Difference {
    /// The first of the files that differ, all of which do so only in CRLF against LF.
    LineEnds {
        file: String,
    },
    Other {
        how: String,
    },
}

pub(super) fn find(stored: HashedFolder, recomputed: HashedFolder) -> Option<Difference> {
    let by_name: HashMap<&str, &FileRecord> = content_files(stored.files)
        .map(|record| (record.file.as_str(), record))
        .collect();
    let mut aligned = recomputed.files.to_vec();
    file_names::respell(&mut aligned, by_name.keys().copied());

    let mut with_other_line_ends = None;
    for (record, as_written) in aligned.iter_mut().zip(recomputed.files) {
        let Some(&expected) = by_name.get(record.file.as_str()) else {
            continue;
        };
        let old = stored.folder.join(&expected.file);
        let new = recomputed.folder.join(&as_written.file);
        if record != expected && have_same_lines(&old, &new).unwrap_or(false) {
            with_other_line_ends.get_or_insert(expected.file.clone());
            // Any other difference matters more, so this one is set aside.
            *record = expected.clone();
        }
    }
    match first_difference(stored.files, &aligned) {
        Some(how) => Some(Difference::Other {
            how: with_usual_cause(how),
        }),
        None => with_other_line_ends.map(|file| Difference::LineEnds { file }),
    }
}

fn with_usual_cause(how: String) -> String {
    let file = how
        .strip_suffix(" differs")
        .unwrap_or_default()
        .to_lowercase();
    if WITH_TIMES.iter().any(|ending| file.ends_with(ending)) {
        return how + " (the usual cause is a time that is embedded in such a file)";
    }
    how
}

fn have_same_lines(first: &Path, second: &Path) -> io::Result<bool> {
    let mut first = BufReader::new(File::open(first)?);
    let mut second = BufReader::new(File::open(second)?);
    loop {
        let byte = next_byte(&mut first)?;
        if byte != next_byte(&mut second)? {
            return Ok(false);
        }
        if byte.is_none() {
            return Ok(true);
        }
    }
}

/// The next byte, without any carriage return before a line feed or before another carriage return.
/// Python's `csv` writes two of them on Windows.
fn next_byte(file: &mut BufReader<File>) -> io::Result<Option<u8>> {
    loop {
        let Some(&byte) = file.fill_buf()?.first() else {
            return Ok(None);
        };
        file.consume(1);
        let is_skipped = byte == b'\r' && matches!(file.fill_buf()?.first(), Some(b'\n' | b'\r'));
        if !is_skipped {
            return Ok(Some(byte));
        }
    }
}
