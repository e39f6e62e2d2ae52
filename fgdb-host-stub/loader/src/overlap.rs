//! A block that wrote where it reads would destroy its input.

use std::path::{self, Component, Path, PathBuf};

use crate::error::{Error, Result};

/// Fails if the output is an input, or lies in one.
pub(crate) fn refuse_overlap(output: &Path, inputs: &[&Path]) -> Result {
    for input in inputs {
        if resolve(output)?.starts_with(resolve(input)?) {
            let (output, input) = (output.display(), input.display());
            let error = Error::new(format!("the output {output} overlaps the input {input}"));
            return Err(error.with_hint("name a folder of its own"));
        }
    }
    Ok(())
}

/// The path without `..` or links, as it would be once its missing folders were made.
fn resolve(path: &Path) -> Result<PathBuf> {
    let absolute = path::absolute(path)
        .map_err(|cause| Error::new(format!("cannot use the path {}: {cause}", path.display())))?;
    let mut resolved = PathBuf::new();
    for part in absolute.components() {
        if part == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(part);
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    Ok(resolved)
}
