//! A block that wrote where it reads would destroy its input.

use std::path::{self, Component, Path, PathBuf};

use crate::error::{Error, Result};

/// Fails if a path is empty, or if the output is an input, holds one or lies in one.
pub(crate) fn refuse_overlap(output: &Path, inputs: &[&Path]) -> Result {
    let real_output = resolve(output)?;
    for input in inputs {
        let real_input = resolve(input)?;
        if real_output.starts_with(&real_input) || real_input.starts_with(&real_output) {
            let (output, input) = (output.display(), input.display());
            let error = Error::new(format!("the output {output} overlaps the input {input}"));
            return Err(error.with_hint("name a folder of its own"));
        }
    }
    Ok(())
}

/// The path without `..` or links, as it would be once its missing folders were made.
fn resolve(path: &Path) -> Result<PathBuf> {
    if path.as_os_str().is_empty() {
        let error = Error::new("the path of a folder is empty");
        return Err(error.with_hint("`.` is the current folder"));
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(output: &str, input: &str) -> Option<String> {
        let checked = refuse_overlap(Path::new(output), &[Path::new(input)]);
        checked.err().map(|error| error.to_string())
    }

    #[test]
    fn an_output_must_be_apart_from_each_input() {
        for output in ["a/x", "a/x/", "a", ".", "a/x/below", "b/../a/x"] {
            assert!(refusal(output, "a/x").unwrap().contains("overlaps"));
        }
        assert_eq!(refusal("a/x2", "a/x"), None);
    }

    #[test]
    fn an_empty_path_is_not_the_current_folder() {
        for (output, input) in [("", "../a"), ("../a", "")] {
            let refusal = refusal(output, input).unwrap();
            assert_eq!(refusal, "the path of a folder is empty");
        }
    }
}
