//! The hashes of files outside the store, and of variables.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use fgdb_store::files::{Stamp, digest, folder, is_litter_name};
use fgdb_store::places::Identity;
use fgdb_store::records::ABSENT;
use tempfile::NamedTempFile;

use crate::worker::protocol::Variables;

/// The key of the variables' hashes is in this file of the user's home, and so in no store.
const KEY_FILE: &str = ".fgdb-key";
/// The hash of a file of this size is kept in the user's cache, for later commands.
const LARGE_FILE: u64 = 1 << 20;

/// Hashes each file once while it is unchanged, however many steps use it.
#[derive(Default)]
pub(super) struct Hashes {
    files: HashMap<PathBuf, HashedFile>,
    key: Option<String>,
}

#[derive(Clone)]
struct HashedFile {
    stamp: String,
    sha256: String,
}

impl Hashes {
    /// The hash of a file, or of the names in a folder. What cannot be read counts as absent.
    pub(super) fn of_path(&mut self, path: &Path) -> String {
        match fs::metadata(path) {
            Ok(metadata) if metadata.is_dir() => of_names_in(path),
            Ok(metadata) if metadata.is_file() => {
                let hash = self.of_file(path, &metadata);
                hash.unwrap_or_else(|| ABSENT.into())
            }
            _ => ABSENT.into(),
        }
    }

    fn of_file(&mut self, path: &Path, metadata: &fs::Metadata) -> Option<String> {
        let stamp = Stamp::of(metadata);
        let cache_file = (metadata.len() >= LARGE_FILE).then(|| cache_file_of(path));
        let cache_file = cache_file.flatten();
        let is_current = |known: &HashedFile| known.stamp == stamp.text;
        let known = self.files.get(path).cloned().filter(is_current);
        let cached = || HashedFile::read(cache_file.as_ref()?).filter(is_current);
        if let Some(known) = known.or_else(cached) {
            return Some(known.sha256);
        }
        let is_settled = stamp.is_settled();
        let hashed = HashedFile {
            stamp: stamp.text,
            sha256: digest::of_whole_file(path).ok()?,
        };
        if is_settled {
            if let Some(cache_file) = cache_file {
                // Without the cache, the next command only takes longer.
                let _ = hashed.write(&cache_file);
            }
            self.files.insert(path.into(), hashed.clone());
        }
        Some(hashed.sha256)
    }

    /// `added` is what a wrapper of Python sets.
    pub(super) fn of_variable(&mut self, name: &str, added: &Variables) -> String {
        let value = added.get(name).cloned().flatten().map(OsString::from);
        let Some(value) = value.or_else(|| env::var_os(name)) else {
            return ABSENT.into();
        };
        let key = self.key.get_or_insert_with(users_key);
        digest::of_list(&[key, name, &digest::of_bytes(value.as_encoded_bytes())])
    }
}

impl HashedFile {
    fn read(cache_file: &Path) -> Option<Self> {
        let text = fs::read_to_string(cache_file).ok()?;
        let (sha256, stamp) = text.split_once(' ')?;
        Some(Self {
            stamp: stamp.into(),
            sha256: sha256.into(),
        })
    }

    fn write(&self, cache_file: &Path) -> io::Result<()> {
        let folder = cache_file.parent().expect("it is in the cache");
        fs::create_dir_all(folder)?;
        let mut draft = NamedTempFile::new_in(folder)?;
        write!(draft, "{} {}", self.sha256, self.stamp)?;
        draft.persist(cache_file)?;
        Ok(())
    }
}

fn of_names_in(path: &Path) -> String {
    let names = folder::names(path);
    let names = names.iter().map(String::as_str);
    digest::of_list(&Vec::from_iter(names.filter(|name| !is_litter_name(name))))
}

/// The folder in which the user's programs keep their caches.
pub(super) fn users_cache() -> Option<PathBuf> {
    let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let named = named.filter(|folder| folder.is_absolute());
    named.or_else(|| Some(env::home_dir()?.join(".cache")))
}

fn cache_file_of(path: &Path) -> Option<PathBuf> {
    let name = digest::of_bytes(path.as_os_str().as_encoded_bytes());
    Some(users_cache()?.join("fgdb").join(name))
}

/// Where no key can be kept, a new one stands in, and a step that reads a variable is not reused.
fn users_key() -> String {
    let new = Identity::new("key")
        .expect("the system has random numbers")
        .code;
    let Some(home) = env::home_dir() else {
        return new;
    };
    let path = home.join(KEY_FILE);
    // Only the user can read a temporary file. If two commands race, the first one's key stays.
    if !path.exists()
        && let Ok(mut draft) = NamedTempFile::new_in(home)
        && draft.write_all(new.as_bytes()).is_ok()
    {
        let _ = draft.persist_noclobber(&path);
    }
    fs::read_to_string(path)
        .ok()
        .filter(|key| !key.is_empty())
        .unwrap_or(new)
}
