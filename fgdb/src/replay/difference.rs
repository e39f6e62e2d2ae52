//! How a recomputed result differs from the stored one.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};

use std::path::Path;

use fgdb_block::host::LineFeeds;
use fgdb_store::files::respell;
use fgdb_store::records::{FileDifference, FileRecord, content_files, first_difference};

/// The libraries that write these formats often put the time of writing in them.
const WITH_TIMES: [&str; 4] = [".gz", ".svg", ".xlsx", ".zip"];

/// A folder, and the files that were hashed in it.
#[derive(Clone, Copy)]
pub(super) struct HashedFolder<'a> {
    pub(super) folder: &'a Path,
    pub(super) files: &'a [FileRecord],
}

pub(super) enum Difference {
    /// Some files differ, but only in their line ends. This is the first of them.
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
    respell(&mut aligned, by_name.keys().copied());

    let mut with_other_line_ends = None;
    for (record, as_written) in aligned.iter_mut().zip(recomputed.files) {
        let Some(&expected) = by_name.get(record.file.as_str()) else {
            continue;
        };
        let old = stored.folder.join(&expected.file);
        let new = recomputed.folder.join(&as_written.file);
        let compare = || have_same_lines(File::open(&old)?, File::open(&new)?);
        if record != expected && compare().unwrap_or(false) {
            with_other_line_ends.get_or_insert(expected.file.clone());
            // Any other difference matters more, so this one is set aside.
            *record = expected.clone();
        }
    }
    match first_difference(stored.files, &aligned) {
        Some(difference) => Some(Difference::Other {
            how: with_usual_cause(&difference),
        }),
        None => with_other_line_ends.map(|file| Difference::LineEnds { file }),
    }
}

fn with_usual_cause(difference: &FileDifference) -> String {
    if let FileDifference::Changed(file) = difference
        && WITH_TIMES
            .iter()
            .any(|ending| file.to_lowercase().ends_with(ending))
    {
        return format!("{difference} (the usual cause is a time that is embedded in such a file)");
    }
    difference.to_string()
}

fn have_same_lines(first: impl Read, second: impl Read) -> io::Result<bool> {
    let mut second = LineFeeds::new(second).bytes();
    for byte in LineFeeds::new(first).bytes() {
        if Some(byte?) != second.next().transpose()? {
            return Ok(false);
        }
    }
    Ok(second.next().is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_ends_of_lines_are_ignored() {
        for (text, is_same) in [
            ("1\r\n2\r\n", true),
            ("1\n2\r\r\n", true),
            ("1\n2", false),
            ("1\n2\n\n", false),
            ("1\n3\n", false),
        ] {
            let compared = have_same_lines(&b"1\n2\n"[..], text.as_bytes());
            assert_eq!(compared.unwrap(), is_same, "{text:?}");
        }
    }

    #[test]
    fn an_embedded_time_is_suspected_only_in_a_changed_file_of_such_a_format() {
        let suspects = |difference| with_usual_cause(&difference).contains("usual cause");
        assert!(suspects(FileDifference::Changed("plot.SVG".into())));
        assert!(!suspects(FileDifference::Changed("data.csv".into())));
        assert!(!suspects(FileDifference::New("plot.svg".into())));
    }
}
