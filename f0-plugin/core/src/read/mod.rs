//! Reading: one column of integers as people save it, and all that f0 itself writes.

mod integers;
mod npy;
mod plain;
mod rows;
mod table;
mod text;

use std::fs::File;
use std::io::{self, Cursor, Read, Write};
use std::path::{Path, PathBuf};

use fgdb_block::host::with_default_floats;

use crate::error::Error;
use crate::format::npy::MAGIC;
use crate::names::{CSV_FILE, NPY_FILE};
use crate::read::rows::Rows;
use crate::read::table::Start;

/// This much of a file decides how it is read. A pipe could not be read a second time.
const HEAD_BYTES: u64 = 1 << 20;

/// Loads the values of a CSV file, or of the data.csv in a folder.
///
/// The header may be `data` or `x` in any case, with title lines above it; any other single line;
/// or missing. Anything else that is not one whole number a row is an error that gives its line.
pub fn load_data_from_csv(path: impl AsRef<Path>) -> Result<Vec<i64>, Error> {
    with_default_floats(|_| integers::load(open_csv(path.as_ref())?))
}

/// Prints as CSV any file that f0 can write, or what [`load_data_from_csv`] would load under its
/// header. It does not hold the file in memory.
pub fn display_csv(path: impl AsRef<Path>, mut out: impl Write) -> Result<(), Error> {
    with_default_floats(|_| display(&data_file(path.as_ref())?, &mut out))
}

pub(crate) fn display_integers(path: &Path, out: &mut dyn Write) -> Result<(), Error> {
    integers::display(open_csv(path)?, Start::NotOfF0, out)
}

fn display(path: &Path, out: &mut dyn Write) -> Result<(), Error> {
    let mut file = open(path)?;
    let mut head = Vec::new();
    let read = (&mut file).take(HEAD_BYTES).read_to_end(&mut head);
    read.map_err(|error| Error::Read(path.into(), error))?;
    if head.starts_with(MAGIC) {
        return npy::display(path, &mut head.chain(file), out);
    }
    let mut whole_lines = head.clone();
    if head.len() as u64 == HEAD_BYTES {
        whole_lines.truncate(memchr::memrchr2(b'\n', b'\r', &head).unwrap_or(0));
    }
    let first_rows = || Rows::new(path, Cursor::new(whole_lines.clone()));
    let start = table::start_of(first_rows());
    let is_table = match start {
        Start::SeveralColumns => {
            !integers::load(first_rows()).is_ok_and(|values| !values.is_empty())
        }
        Start::OtherValues => true,
        Start::WholeNumbersSoFar | Start::NotOfF0 => false,
    };
    let rows = Rows::new(path, Cursor::new(head).chain(file));
    if is_table {
        return table::display(rows, out);
    }
    integers::display(rows, start, out)
}

/// The file itself, or the one that a folder holds.
fn data_file(path: &Path) -> Result<PathBuf, Error> {
    if !path.is_dir() {
        return Ok(path.into());
    }
    let [csv, npy] = [CSV_FILE, NPY_FILE].map(|name| path.join(name));
    match (csv.exists(), npy.exists()) {
        (true, true) => {
            let problem = format!("it has both {CSV_FILE} and {NPY_FILE}; name one of them");
            Err(Error::Read(path.into(), io::Error::other(problem)))
        }
        (false, true) => Ok(npy),
        (_, false) => Ok(csv),
    }
}

fn open_csv(path: &Path) -> Result<Rows, Error> {
    let path = if path.is_dir() {
        &path.join(CSV_FILE)
    } else {
        path
    };
    Ok(Rows::new(path, open(path)?))
}

fn open(path: &Path) -> Result<File, Error> {
    File::open(path).map_err(|error| Error::Read(path.into(), error))
}
