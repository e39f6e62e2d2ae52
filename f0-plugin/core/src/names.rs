//! The names that the specification fixes.

pub(crate) const NOTATION: &str = "y=f0()";
pub(crate) const NOTATION_FILE: &str = "func.txt";
pub(crate) const CSV_FILE: &str = "data.csv";
pub(crate) const NPY_FILE: &str = "data.npy";
pub(crate) const DEFAULT_COLUMN: &str = "data";
