//! Writing files, each of which appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use fgdb_block::host::{when_released, with_default_floats};
use tempfile::NamedTempFile;

use crate::destination::in_order::{Stop, Target, Writing};
use crate::destination::stream::write_integers;
use crate::destination::threads::KeepGoing;
use crate::error::Error;
use crate::names::{CSV_FILE, NOTATION, NOTATION_FILE, NPY_FILE};
use crate::settings::checked::{Format, Settings};

/// Writes data.csv or data.npy, and func.txt, in `folder`, which it creates if needed. Returns the
/// path of the data.
///
/// `keep_going` is told how many rows are written so far, on the calling thread. Once it returns
/// `false` the result is [`Error::Cancelled`]. After any error an earlier file is as it was,
/// and no new folder is left empty.
pub fn write_folder(
    settings: &Settings,
    folder: impl AsRef<Path>,
    mut keep_going: impl FnMut(u64) -> bool,
) -> Result<PathBuf, Error> {
    let folder = folder.as_ref();
    if folder.as_os_str().is_empty() {
        return Err(Error::NoFolder);
    }
    let new_folders: Vec<_> = folder.ancestors().take_while(|one| !one.exists()).collect();
    let written = with_default_floats(|caller| {
        let mut keep_going = |done| caller.call_back(|| keep_going(done));
        write_files(settings, folder, &mut keep_going)
    });
    if written.is_err() {
        for new_folder in new_folders {
            let _ = when_released(|| fs::remove_dir(new_folder));
        }
    }
    written
}

fn write_files(
    settings: &Settings,
    folder: &Path,
    keep_going: KeepGoing,
) -> Result<PathBuf, Error> {
    let path = folder.join(match settings.format {
        Format::Csv => CSV_FILE,
        Format::Npy => NPY_FILE,
    });
    let writing = Writing::new(settings)?;
    let draft = Draft::beside(&path)?;
    match writing.write_to(&Target::File(draft.file.as_file()), keep_going) {
        Ok(()) if keep_going(settings.count()) => {}
        Ok(()) | Err(Stop::Cancelled) => return Err(Error::Cancelled),
        Err(Stop::Unwritable(cause)) => return Err(Error::Write(path, cause)),
    }
    write_function_notation(folder.join(NOTATION_FILE))?;
    draft.publish()?;
    Ok(path)
}

/// Saves values as a CSV file with the header `data`, creating its folder if needed.
pub fn save_data_to_csv(data: &[i64], path: impl AsRef<Path>) -> Result<(), Error> {
    let mut draft = Draft::beside(path.as_ref())?;
    draft.write(|file| write_integers(data, file))?;
    draft.publish()
}

/// Writes `y=f0()` and a line feed to a file, creating its folder if needed.
pub fn write_function_notation(path: impl AsRef<Path>) -> Result<(), Error> {
    let mut draft = Draft::beside(path.as_ref())?;
    draft.write(|file| file.write_all(format!("{NOTATION}\n").as_bytes()))?;
    draft.publish()
}

/// A temporary file that takes its name when it is complete, and is removed otherwise.
struct Draft<'a> {
    file: NamedTempFile,
    path: &'a Path,
}

impl<'a> Draft<'a> {
    fn beside(path: &'a Path) -> Result<Self, Error> {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder).map_err(|error| Error::Write(folder.into(), error))?;
        // The file is created here, because tempfile's own are readable by their owner alone.
        let file = tempfile::Builder::new()
            .prefix(".f0-")
            .suffix(".tmp")
            .make_in(folder, |path| File::create_new(path))
            .map_err(|error| Error::Write(path.into(), error))?;
        Ok(Self { file, path })
    }

    fn write<T>(&mut self, write: impl FnOnce(&mut File) -> io::Result<T>) -> Result<T, Error> {
        write(self.file.as_file_mut()).map_err(|error| Error::Write(self.path.into(), error))
    }

    fn publish(mut self) -> Result<(), Error> {
        when_released(|| fs::rename(self.file.path(), self.path))
            .map_err(|error| Error::Write(self.path.into(), error))?;
        self.file.disable_cleanup(true);
        Ok(())
    }
}
