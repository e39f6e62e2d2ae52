//! A look at a library's file before the system loads it: a truncated one raises SIGBUS inside
//! `dlopen`, or even loads.

use std::fs::File;
use std::path::Path;

use object::{FileKind, Object, ObjectSegment, ReadCache};

use crate::model::error::{Doing, Error, Result};
use crate::system::platform;

pub(super) fn check(path: &Path) -> Result {
    let file = File::open(path).doing("read", path)?;
    let length = file.metadata().doing("read", path)?.len();
    let bytes = &ReadCache::new(file);
    match FileKind::parse(bytes) {
        // A universal binary's slices are checked by the macOS loader.
        Ok(FileKind::MachOFat32 | FileKind::MachOFat64) => return Ok(()),
        Ok(_) => {}
        Err(_) => {
            let hint = format!(
                "a function block is a library ({}) or a folder with func.py",
                platform::LIBRARY_NAME
            );
            return Err(Error::new("it is not a shared library").with_hint(hint));
        }
    }
    let truncated = |cause| {
        Error::new(format!("it is truncated or damaged: {cause}"))
            .with_hint("build or copy it again")
    };
    let image = object::File::parse(bytes).map_err(|error| truncated(error.to_string()))?;
    let ends = image
        .segments()
        .map(|segment| segment.file_range())
        .map(|(start, size)| start.saturating_add(size));
    match ends.max() {
        Some(end) if end > length => Err(truncated(format!(
            "it has {length} bytes, and its segments need {end}"
        ))),
        _ => Ok(()),
    }
}
