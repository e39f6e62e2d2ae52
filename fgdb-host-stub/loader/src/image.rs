//! A look at a library's file before the system loads it. A truncated one raises SIGBUS inside
//! `dlopen`, or even loads, and one for another system gives a message that misleads.

use std::fs::File;
use std::path::Path;

use object::{Architecture, BinaryFormat, FileKind, Object, ObjectSegment, ReadCache};

use crate::error::{Error, Result};
use crate::platform;
use crate::target::Target;

pub(super) fn check(path: &Path) -> Result {
    let unreadable = |cause| Error::new(format!("cannot read {}: {cause}", path.display()));
    let file = File::open(path).map_err(unreadable)?;
    let length = file.metadata().map_err(unreadable)?.len();
    let bytes = &ReadCache::new(file);
    match FileKind::parse(bytes) {
        // A universal binary's slices are checked by the macOS loader.
        Ok(FileKind::MachOFat32 | FileKind::MachOFat64) => {
            return require_ours(Target {
                format: BinaryFormat::MachO,
                processor: Architecture::Unknown,
            });
        }
        Ok(_) => {}
        Err(_) => {
            let hint = format!(
                "a native block is a library such as {}; `fgdb` also takes a .py file, or a folder with func.py",
                platform::LIBRARY_NAME
            );
            return Err(Error::new("it is not a shared library").with_hint(hint));
        }
    }
    let image = object::File::parse(bytes).map_err(truncated)?;
    require_ours(Target {
        format: image.format(),
        processor: image.architecture(),
    })?;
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

fn require_ours(target: Target) -> Result {
    let ours = Target::ours();
    if target.matches(ours) {
        return Ok(());
    }
    let message = format!("it was built for {target}, and this machine runs {ours}");
    let hint = format!(
        "get or make a build for {ours}, named like {}, and register that",
        platform::LIBRARY_NAME
    );
    Err(Error::new(message).with_hint(hint))
}

fn truncated(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("it is truncated or damaged: {cause}")).with_hint("build or copy it again")
}
