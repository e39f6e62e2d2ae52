//! A function that is one `.py` or `.R` file. `sim.block.json` beside `sim.py` is its block.json.

use std::path::{Path, PathBuf};

use fgdb_store::files::folder;
use fgdb_store::{Error, Result, WithPath};

use crate::blocks::declaration::Declaration;
use crate::observer::Observer;
use crate::script::declared::{BLOCK_FILE, R_SCRIPT_FILE, SCRIPT_FILE};

pub(crate) struct SingleScript<'a> {
    path: &'a Path,
    /// What the file is called in its block.
    stored_name: &'static str,
}

impl<'a> SingleScript<'a> {
    /// `None` for any other source.
    pub(crate) fn at(path: &'a Path) -> Option<Self> {
        let stored_name = match path.extension()?.to_ascii_lowercase().to_str()? {
            "py" => SCRIPT_FILE,
            "r" => R_SCRIPT_FILE,
            _ => return None,
        };
        path.is_file().then_some(Self { path, stored_name })
    }

    pub(crate) fn is_python(&self) -> bool {
        self.stored_name == SCRIPT_FILE
    }

    pub(crate) fn stored_name(&self) -> &'static str {
        self.stored_name
    }

    /// The name in the block and the path of each of its files, in the order of those names.
    pub(super) fn files(&self) -> Vec<(&'static str, PathBuf)> {
        let mut files = vec![
            (BLOCK_FILE, self.declaration()),
            (self.stored_name, self.path.into()),
        ];
        files.retain(|(_, path)| path.is_file());
        files
    }

    /// Makes `target` its block's folder.
    pub(super) fn copy_to(&self, target: &Path, observer: &dyn Observer) -> Result {
        for (name, path) in self.files() {
            folder::copy_file(&path, &target.join(name)).with_path("copy", &path)?;
        }
        let (declaration, of_folder) = (self.declaration(), self.path.with_file_name(BLOCK_FILE));
        if !declaration.is_file() {
            if of_folder.is_file() {
                observer.warning(&format!(
                    "{} declares its folder, and is not used for a single script; that takes {}",
                    of_folder.display(),
                    declaration.display()
                ));
            }
            return Ok(());
        }
        let checked = self.check_command(target);
        checked.map_err(|error| error.within(declaration.display()))
    }

    fn check_command(&self, target: &Path) -> Result {
        if let Declaration::Command(script) = Declaration::read(target)?
            && script.label() == self.stored_name
        {
            return Ok(());
        }
        let hint = format!("in `command`, the script is called {}", self.stored_name);
        Err(Error::new("its command does not run the script").with_hint(hint))
    }

    fn declaration(&self) -> PathBuf {
        self.path.with_extension(BLOCK_FILE)
    }
}
