//! A step's current folder: the store's, or one of its own in the staging folder.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::model::error::{Error, ErrorKind, Result};
use crate::model::litter::is_litter_name;
use crate::model::name;
use crate::store::sides::Sides;
use crate::store::stage::STAGING;

/// An error's cause is looked for in this many of the last lines that the block printed.
const LAST_LINES: usize = 6;

pub(super) struct Current<'a> {
    root: &'a Path,
    own: Option<PathBuf>,
}

impl<'a> Current<'a> {
    pub(super) fn new(
        root: &'a Path,
        is_own: bool,
        output: &Path,
        sides: &mut Sides,
    ) -> Result<Self> {
        let own = is_own.then(|| sides.create(output)).transpose()?;
        Ok(Self { root, own })
    }

    pub(super) fn path(&self) -> &Path {
        self.own.as_deref().unwrap_or(self.root)
    }

    /// The names of what a step has left in its own folder.
    pub(super) fn leftovers(&self) -> Vec<String> {
        let Some(Ok(entries)) = self.own.as_ref().map(fs::read_dir) else {
            return Vec::new();
        };
        let names = entries.flatten().map(|entry| entry.file_name());
        let mut names: Vec<String> = names.map(|name| name.to_string_lossy().into()).collect();
        names.retain(|name| !is_litter_name(name));
        names.sort();
        names
    }

    /// Adds a hint if the step's last words name a file that only the store's folder has.
    pub(super) fn explain(&self, error: Error, printed: &str) -> Error {
        if self.own.is_none() || error.kind() != ErrorKind::Other {
            return error;
        }
        let message = error.to_string();
        let lines = printed.lines().rev().take(LAST_LINES).chain([&*message]);
        // A path with a space is found between quotes, and any other between spaces too.
        let is_quote = |c| "'\"`‘’“”".contains(c);
        let is_gap = |c: char| c.is_whitespace() || ":,()".contains(c);
        let quoted = lines.flat_map(|line| line.split(is_quote));
        let mut paths = quoted.flat_map(|part| [part].into_iter().chain(part.split(is_gap)));
        match paths.find(|path| self.is_only_in_store(path)) {
            Some(path) => error.with_hint(format!(
                "`{path}` is in the store's folder, but with `-j` or `--launcher` each step has an \
                 empty current folder of its own; put it in the block, or add it as data"
            )),
            None => error,
        }
    }

    fn is_only_in_store(&self, path: &str) -> bool {
        let mut parts = Path::new(path).components();
        let Some(Component::Normal(first)) = parts.find(|part| *part != Component::CurDir) else {
            return false;
        };
        !name::is_code(&first.to_string_lossy())
            && self.root.join(first).exists()
            && !self.path().join(first).exists()
    }
}

/// The way from a step's current folder to `folder`, which is relative to the store's.
pub(crate) fn way_to(folder: &str, from_own_folder: bool) -> String {
    match folder.strip_prefix(STAGING) {
        _ if !from_own_folder => folder.into(),
        Some(beside) => format!("..{beside}"),
        None => format!("../../{folder}"),
    }
}
