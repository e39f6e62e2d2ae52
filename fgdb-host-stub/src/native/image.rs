//! A look at a library's file before the system loads it: a truncated one raises SIGBUS inside
//! `dlopen`, or even loads.

use std::fs::File;
use std::path::Path;

use object::{FileKind, Object, ObjectSegment, ReadCache};

use crate::model::error::{Error, Result, WithPath};
use crate::system::platform;

pub(super) fn check(path: &Path) -> Result {
    let file = File::open(path).with_path("read", path)?;
    let length = file.metadata().with_path("read", path)?.len();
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
    let image = object::File::parse(bytes).map_err(truncated)?;
    let mut needed = 0;
    for segment in image.segments() {
        let (start, size) = segment.file_range();
        needed = start.saturating_add(size).max(needed);
    }
    if needed > length {
        let cause = format!("it has {length} bytes, and its segments need {needed}");
        return Err(truncated(cause));
    }
    Ok(())
}

fn truncated(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("it is truncated or damaged: {cause}")).with_hint("build or copy it again")
}
