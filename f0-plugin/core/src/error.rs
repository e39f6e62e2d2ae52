use std::io;
use std::path::PathBuf;

use fgdb_block::ParameterError;

/// Why f0 failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter cannot be used.
    #[error(transparent)]
    Parameter(#[from] ParameterError),
    /// A file or folder cannot be written.
    #[error("cannot write {path}: {error}", path = .0.display(), error = .1)]
    Write(PathBuf, io::Error),
    /// The path of the output folder is empty.
    #[error("the path of the output folder is empty; `.` is the current folder")]
    NoFolder,
    /// A file cannot be read.
    #[error("cannot read {path}: {error}", path = .0.display(), error = .1)]
    Read(PathBuf, io::Error),
    /// A CSV file has, on that line, something other than one column of integers.
    #[error("{path}: line {line}: {problem}", path = .0.display(), line = .1, problem = .2)]
    Csv(PathBuf, u64, String),
    /// A file is not an array as f0 writes one.
    #[error("{path}: {problem}", path = .0.display(), problem = .1)]
    Npy(PathBuf, String),
    /// The values cannot be printed.
    #[error("cannot print the values: {0}")]
    Display(io::Error),
    /// The system has no seed to give.
    #[error("cannot draw a seed: {0}")]
    Seed(io::Error),
    /// The caller stopped the run.
    #[error("cancelled: no file has changed")]
    Cancelled,
}

pub(crate) fn too_large() -> ParameterError {
    ParameterError::new("n", "is too large to hold in memory")
}
