//! Which installed package a file belongs to, by the records that installers keep.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use fgdb_store::files::folder;

/// Only here does a list of top-level names mean an installed package, and not a project's source.
const SITE_FOLDERS: [&str; 2] = ["site-packages", "dist-packages"];
const MODULE_ENDINGS: [&str; 4] = [".py", ".pyc", ".pyd", ".so"];

#[derive(Clone)]
pub(super) struct Package {
    pub(super) name: String,
    pub(super) version: String,
    /// The package was installed from a folder, a file or a repository, so its version may not
    /// follow its code.
    pub(super) is_local: bool,
}

/// Each folder is read once, and again if a package has come or gone.
#[derive(Default)]
pub(crate) struct Packages(HashMap<PathBuf, Site>);

/// The packages in one folder of Python's path.
#[derive(Default)]
struct Site {
    modified: Option<SystemTime>,
    /// Whether `modified` was compared with the folder since the last `look_again`.
    is_checked: bool,
    packages: Vec<Package>,
    /// For each file, or else each top-level name, the place of its package.
    owners: HashMap<String, usize>,
}

impl Packages {
    /// Makes the next look-up in each folder check whether that has changed.
    pub(crate) fn look_again(&mut self) {
        for site in self.0.values_mut() {
            site.is_checked = false;
        }
    }

    pub(super) fn owner(&mut self, root: &Path, file: &Path) -> Option<Package> {
        let site = self.0.entry(root.into()).or_default();
        if !site.is_checked {
            let modified = fs::metadata(root).and_then(|folder| folder.modified()).ok();
            if site.modified != modified {
                *site = Site::read(root, modified);
            }
            site.is_checked = true;
        }
        let name = folder::relative_name(file, root);
        let top_level = name.split(['/', '.']).next()?;
        let position = site
            .owners
            .get(&name)
            .or_else(|| site.owners.get(top_level))?;
        Some(site.packages[*position].clone())
    }
}

impl Site {
    fn read(root: &Path, modified: Option<SystemTime>) -> Self {
        let mut site = Self {
            modified,
            ..Self::default()
        };
        let entries = fs::read_dir(root).into_iter().flatten().flatten();
        let mut records: Vec<_> = entries.map(|entry| entry.path()).collect();
        records.sort();
        for record in records {
            let Some(package) = read_package(&record) else {
                continue;
            };
            for name in owned_names(root, &record, package.is_local) {
                site.owners.insert(name, site.packages.len());
            }
            site.packages.push(package);
        }
        site
    }
}

pub(crate) fn is_site_folder(root: &Path) -> bool {
    SITE_FOLDERS.iter().any(|name| root.ends_with(name))
}

fn read_package(record: &Path) -> Option<Package> {
    let metadata = match record.extension()?.to_str()? {
        "dist-info" => read_text(&record.join("METADATA")),
        "egg-info" => read_text(&record.join("PKG-INFO")),
        _ => return None,
    };
    let header = |start| metadata.lines().find_map(|line| line.strip_prefix(start));
    // conda builds its packages from local folders too.
    let is_from_conda = read_text(&record.join("INSTALLER")).trim() == "conda";
    Some(Package {
        name: header("Name:")?.trim().into(),
        version: header("Version:")?.trim().into(),
        is_local: record.join("direct_url.json").exists() && !is_from_conda,
    })
}

/// A package's modules, and if it is local its data files too. Debian's packages list no files, but
/// only their top-level names.
fn owned_names(root: &Path, record: &Path, is_local: bool) -> Vec<String> {
    let mut format = csv::ReaderBuilder::new();
    if let Ok(rows) = format
        .has_headers(false)
        .flexible(true)
        .from_path(record.join("RECORD"))
    {
        let files = rows
            .into_records()
            .flatten()
            .filter_map(|row| row.get(0).map(String::from));
        let is_module = |file: &String| MODULE_ENDINGS.iter().any(|ending| file.ends_with(ending));
        let is_data = |file: &String| !file.contains(".dist-info/") && !file.ends_with(".pth");
        return files
            .filter(|file| is_module(file) || (is_local && is_data(file)))
            .collect();
    }
    if !is_site_folder(root) {
        return Vec::new();
    }
    let names = read_text(&record.join("top_level.txt"));
    names.split_whitespace().map(String::from).collect()
}

/// Empty if the file cannot be read.
fn read_text(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}
