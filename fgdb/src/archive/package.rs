//! The files of an archive, be it as `export` wrote it, unpacked, or packed again by another
//! program.

use std::collections::HashMap;
use std::fmt::Display;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use fgdb_store::files::{composed, folder, is_litter_name};
use fgdb_store::{Error, Result, WithPath};
use zip::ZipArchive;
use zip::result::ZipError;

use crate::archive::manifest::MANIFEST_FILE;
use crate::archive::vet;

pub(super) struct Package {
    container: Container,
    /// By the path below the manifest's folder, with `/`.
    files: HashMap<String, PackedFile>,
    /// For the composed form of a name that is not composed, that name. A Mac decomposes names.
    spellings: HashMap<String, String>,
    /// A ZIP file has names that are not UTF-8.
    has_unreadable_names: bool,
}

enum Container {
    Zip(ZipArchive<BufReader<File>>),
    Folder(PathBuf),
}

struct PackedFile {
    size: u64,
    /// Its position in a ZIP file.
    position: usize,
}

impl Package {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let mut package = if path.is_dir() {
            Self::of_folder(path)?
        } else {
            Self::of_zip(path)?
        };
        for name in package.files.keys().filter(|name| !name.is_ascii()) {
            package.spellings.insert(composed(name), name.clone());
        }
        Ok(package)
    }

    /// The number of bytes that the archive says the file has.
    pub(super) fn size_of(&self, name: &str) -> Result<u64> {
        Ok(self.find(name)?.1.size)
    }

    pub(super) fn read(&mut self, name: &str) -> Result<Box<dyn Read + '_>> {
        let (name, file) = self.find(name)?;
        let (name, position) = (name.clone(), file.position);
        Ok(match &mut self.container {
            Container::Zip(zip) => Box::new(zip.by_index(position).map_err(unreadable)?),
            Container::Folder(top) => {
                let path = top.join(name);
                Box::new(File::open(&path).with_path("read", &path)?)
            }
        })
    }

    fn find(&self, name: &str) -> Result<(&String, &PackedFile)> {
        let respelled = || {
            self.files
                .get_key_value(self.spellings.get(&composed(name))?)
        };
        if let Some(found) = self.files.get_key_value(name).or_else(respelled) {
            return Ok(found);
        }
        if self.has_unreadable_names && !name.is_ascii() {
            let message = format!(
                "{name} cannot be found, since the ZIP file's names are not UTF-8 but in an older \
                 encoding, such as Shift_JIS (CP932)"
            );
            let hint = "unpack it on the system that packed it, and import that folder; \
                        or import the ZIP file that `fgdb export` wrote";
            return Err(Error::new(message).with_hint(hint));
        }
        Err(damaged(format_args!("it lacks {name}")))
    }

    /// Other programs will unpack it too, so a bad entry is refused even if fgdb would not read it.
    fn of_zip(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|error| Error::new(error.to_string()))?;
        let mut zip = ZipArchive::new(BufReader::new(file)).map_err(unreadable)?;
        if zip.has_duplicate_names() || zip.has_overlapping_entries().map_err(unreadable)? {
            return Err(repeated_entry());
        }
        let mut files = HashMap::new();
        let mut has_unreadable_names = false;
        for position in 0..zip.len() {
            let entry = zip.by_index_data(position).map_err(unreadable)?;
            // Many programs write UTF-8 without the flag that says so.
            has_unreadable_names |= str::from_utf8(entry.name_raw()).is_err();
            let written = String::from_utf8_lossy(entry.name_raw());
            let name = plain_path(&written);
            if !name.is_empty() && !vet::stays_inside(name.strip_suffix('/').unwrap_or(&name)) {
                return Err(Error::new(format!(
                    "its entry {written:?} would leave the folder"
                )));
            }
            if entry.is_symlink() {
                return Err(a_link(&written));
            }
            let is_readable = !name.contains(char::REPLACEMENT_CHARACTER);
            let size = entry.size();
            if files.insert(name, PackedFile { size, position }).is_some() && is_readable {
                return Err(repeated_entry());
            }
        }
        let top = folder_of_manifest(files.keys())?;
        let below_top = |(name, file): (String, _)| Some((name.strip_prefix(&top)?.into(), file));
        Ok(Self {
            container: Container::Zip(zip),
            files: files.into_iter().filter_map(below_top).collect(),
            spellings: HashMap::new(),
            has_unreadable_names,
        })
    }

    fn of_folder(path: &Path) -> Result<Self> {
        let mut top = path.to_owned();
        while !top.join(MANIFEST_FILE).is_file() {
            let mut names = folder::names(&top);
            names.retain(|name| !is_litter_name(name));
            match &names[..] {
                [only] if folder::is_real(&top.join(only)) => top.push(only),
                _ => return Err(no_manifest()),
            }
        }
        let mut files = HashMap::new();
        for entry in folder::entries(&top)? {
            if entry.metadata.is_symlink() {
                return Err(a_link(&entry.name));
            }
            if entry.metadata.is_file() {
                let size = entry.metadata.len();
                files.insert(entry.name, PackedFile { size, position: 0 });
            }
        }
        Ok(Self {
            container: Container::Folder(top),
            files,
            spellings: HashMap::new(),
            has_unreadable_names: false,
        })
    }
}

/// An entry's name with `/`, and without `./` at its start.
fn plain_path(written: &str) -> String {
    written.replace('\\', "/").trim_start_matches("./").into()
}

/// The path of the highest folder that has a manifest, with its last slash.
fn folder_of_manifest<'a>(names: impl Iterator<Item = &'a String>) -> Result<String> {
    let is_folder = |start: &&str| start.is_empty() || start.ends_with('/');
    let mut folders: Vec<_> = names
        .filter_map(|name| name.strip_suffix(MANIFEST_FILE))
        .filter(is_folder)
        .collect();
    let depth = |folder: &&str| folder.matches('/').count();
    folders.sort_by_key(depth);
    match &folders[..] {
        [] => Err(no_manifest()),
        [first, second, ..] if depth(first) == depth(second) => {
            Err(Error::new("it holds more than one archive")
                .with_hint("unpack it, and import each folder"))
        }
        [first, ..] => Ok(first.to_string()),
    }
}

fn no_manifest() -> Error {
    Error::new(format!("it has no {MANIFEST_FILE}")).with_hint(
        "import what `fgdb export` wrote: the ZIP file, or the folder that it unpacks to",
    )
}

fn a_link(name: &str) -> Error {
    Error::new(format!("its entry {name:?} is a link"))
}

fn repeated_entry() -> Error {
    damaged("two of its entries have the same name or the same bytes")
}

fn unreadable(error: ZipError) -> Error {
    damaged(format_args!("it cannot be read as a ZIP file: {error}"))
}

pub(super) fn damaged(cause: impl Display) -> Error {
    Error::new(cause.to_string()).with_hint("it is damaged, or was changed; ask for it again")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn top_of(written: &[&str]) -> Result<String> {
        let names: Vec<_> = written.iter().map(|name| plain_path(name)).collect();
        folder_of_manifest(names.iter())
    }

    #[test]
    fn the_manifest_is_found_in_an_enclosing_folder_but_not_among_a_blocks_files() {
        assert_eq!(
            top_of(&["./blocks/a/fgdb.json", "./fgdb.json"]).unwrap(),
            ""
        );
        let from_a_mac = ["__MACOSX/paper/._fgdb.json", "paper/fgdb.json"];
        assert_eq!(top_of(&from_a_mac).unwrap(), "paper/");
        assert_eq!(top_of(&[r"論文\v2\fgdb.json"]).unwrap(), "論文/v2/");
        let two = top_of(&["a/fgdb.json", "b/fgdb.json"]).unwrap_err();
        assert_eq!(two.to_string(), "it holds more than one archive");
    }
}
