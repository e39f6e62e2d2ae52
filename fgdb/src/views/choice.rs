//! Which of a block's files stands for it.

use fgdb_store::files::{Litter, composed};
use fgdb_store::records::{Block, DATA_FILE, FileRecord};
use fgdb_store::{Error, ErrorKind, Result};

use crate::script::declared::NOTATION_FILE;

/// How many files an error names.
const NAMED_FILES: usize = 20;

/// The block's table: data.csv, else its first CSV file, else its first TSV file.
pub(crate) fn table_file(files: &[FileRecord]) -> Option<&FileRecord> {
    let first_with = |ending| {
        let mut visible = without_litter(files).into_iter();
        visible.find(|record| record.file.to_lowercase().ends_with(ending))
    };
    named(files, DATA_FILE)
        .or_else(|| first_with(".csv"))
        .or_else(|| first_with(".tsv"))
}

pub(crate) fn without_litter(files: &[FileRecord]) -> Vec<&FileRecord> {
    let litter = Litter::among(files.iter().map(|record| &*record.file));
    files
        .iter()
        .filter(|record| !litter.has(&record.file))
        .collect()
}

/// data.csv, else func.txt, else the block's table, else its only file. `files` are its content.
pub(crate) fn main_file<'a>(block: &Block, files: &'a [FileRecord]) -> Result<&'a FileRecord> {
    let usual = named(files, DATA_FILE).or(named(files, NOTATION_FILE));
    if let Some(file) = usual.or(table_file(files)) {
        return Ok(file);
    }
    if let [only] = without_litter(files)[..] {
        return Ok(only);
    }
    let hint = format!(
        "its files are in {}; name one, as in `REF/FILE`: {}",
        block.path.display(),
        some_names(files)
    );
    Err(Error::new(format!("{block} has no CSV or TSV file")).with_hint(hint))
}

/// The file that a user has named.
pub(crate) fn named_file<'a>(
    block: &Block,
    files: &'a [FileRecord],
    name: &str,
) -> Result<&'a FileRecord> {
    let is_spelled_otherwise = |record: &&FileRecord| composed(&record.file) == composed(name);
    let found = named(files, name).or_else(|| files.iter().find(is_spelled_otherwise));
    found.ok_or_else(|| {
        let error = Error::of(ErrorKind::NotFound, format!("{block} has no file `{name}`"));
        error.with_hint(format!("its files are {}", some_names(files)))
    })
}

fn some_names(files: &[FileRecord]) -> String {
    let names = files.iter().take(NAMED_FILES).map(|record| &*record.file);
    names.collect::<Vec<_>>().join(", ")
}

fn named<'a>(files: &'a [FileRecord], name: &str) -> Option<&'a FileRecord> {
    files.iter().find(|record| record.file == name)
}
