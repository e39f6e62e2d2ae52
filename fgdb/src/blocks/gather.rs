//! The folder in which an input with `*` reaches a block.

use std::path::Path;

use fgdb_store::records::{Gathered, PATH_COLUMN};
use fgdb_store::{Result, WithPath};

const INDEX_FILE: &str = "index.csv";

/// `codes` are those of the members, and `way` leads from `folder` to the folder that has them.
pub(crate) fn write_index(
    folder: &Path,
    gathered: &Gathered,
    codes: &[String],
    way: &str,
) -> Result {
    let path = folder.join(INDEX_FILE);
    let write = || -> csv::Result<()> {
        let mut file = csv::Writer::from_path(&path)?;
        file.write_record(
            gathered
                .indices
                .iter()
                .map(String::as_str)
                .chain([PATH_COLUMN]),
        )?;
        for (values, code) in gathered.labels.iter().zip(codes) {
            file.write_record(values.iter().chain([&format!("{way}/{code}")]))?;
        }
        Ok(file.flush()?)
    };
    write().with_path("write", &path)
}
