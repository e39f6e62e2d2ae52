//! One file of the journal: a line of JSON as its header, and then one for each event.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::journal::entry_path;
use crate::journal::event::Event;
use crate::layout::refuse_newer;
use crate::model::error::{Error, Result, WithPath};

/// `TIMESTAMP-HASH`. Its text sorts as its value does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct EntryName {
    pub(crate) timestamp: i64,
    /// The first 8 bytes of the SHA-256 of the entry's text.
    hash: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct EntryHeader {
    pub(crate) format: i32,
    /// The entries that its writer had, and that no other entry had named.
    #[serde(default)]
    pub(crate) parents: Vec<EntryName>,
}

/// Hashes lines as if each ended in a line feed, since git may have changed their ends.
#[derive(Default)]
pub(super) struct LineHasher(Sha256);

/// An entry that is whole, and is being read.
pub(crate) struct EntryReader {
    path: PathBuf,
    lines: io::Lines<BufReader<File>>,
    pub(crate) parents: Vec<EntryName>,
}

impl EntryName {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (timestamp, hash) = text.split_once('-')?;
        let name = Self {
            timestamp: timestamp.parse().ok()?,
            hash: u64::from_str_radix(hash, 16).ok()?,
        };
        (name.to_string() == text).then_some(name)
    }
}

impl Display for EntryName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:019}-{:016x}", self.timestamp, self.hash)
    }
}

impl From<EntryName> for String {
    fn from(name: EntryName) -> Self {
        name.to_string()
    }
}

impl TryFrom<String> for EntryName {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("not the name of an entry")
    }
}

impl LineHasher {
    pub(super) fn add(&mut self, line: &[u8]) {
        self.0.update(line.strip_suffix(b"\r").unwrap_or(line));
        self.0.update(b"\n");
    }

    pub(super) fn into_name(self, timestamp: i64) -> EntryName {
        let digest = self.0.finalize();
        let start = digest.first_chunk().expect("a digest has 32 bytes");
        let hash = u64::from_be_bytes(*start);
        EntryName { timestamp, hash }
    }
}

impl EntryReader {
    /// `None` if the file has not arrived, or not all of it, or if it is damaged.
    pub(crate) fn open(root: &Path, name: &EntryName) -> Result<Option<Self>> {
        let path = entry_path(root, name);
        let mut file = match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => BufReader::new(file.with_path("read", &path)?),
        };
        let mut hasher = LineHasher::default();
        for line in (&mut file).split(b'\n') {
            hasher.add(&line.with_path("read", &path)?);
        }
        if hasher.into_name(name.timestamp) != *name {
            return Ok(None);
        }
        file.rewind().with_path("read", &path)?;
        let mut reader = Self {
            path,
            lines: file.lines(),
            parents: Vec::new(),
        };
        if let Some(EntryHeader { format, parents }) = reader.next_line()? {
            refuse_newer(reader.path.display(), format)?;
            reader.parents = parents;
        }
        Ok(Some(reader))
    }

    pub(crate) fn next_event(&mut self) -> Result<Option<Event>> {
        self.next_line()
    }

    fn next_line<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        let Some(line) = self.lines.next() else {
            return Ok(None);
        };
        serde_json::from_str(&line.with_path("read", &self.path)?)
            .map(Some)
            .map_err(|error| Error::new(format!("{} is malformed: {error}", self.path.display())))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn the_name_of_an_entry_has_the_start_of_its_hash_whatever_its_line_ends() {
        for line in ["{}", "{}\r"] {
            let mut hasher = LineHasher::default();
            hasher.add(line.as_bytes());
            let name = hasher.into_name(42).to_string();
            assert_eq!(name, "0000000000000000042-ca3d163bab055381");
        }
    }

    /// Puts these lines in a journal under their true name.
    fn entry_with(root: &Path, lines: &[&str]) -> EntryName {
        let mut hasher = LineHasher::default();
        for line in lines {
            hasher.add(line.as_bytes());
        }
        let name = hasher.into_name(42);
        let path = entry_path(root, &name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, lines.join("\n")).unwrap();
        name
    }

    #[test]
    fn an_entry_of_a_newer_format_is_refused_and_one_that_is_cut_short_is_not_read() {
        let root = tempfile::tempdir().unwrap();
        let name = entry_with(root.path(), &[r#"{"format":999}"#, "{}"]);
        let error = EntryReader::open(root.path(), &name).err().unwrap();
        assert!(error.to_string().contains("has format 999, newer than"));

        fs::write(entry_path(root.path(), &name), r#"{"format":999}"#).unwrap();
        assert!(EntryReader::open(root.path(), &name).unwrap().is_none());
    }

    #[test]
    fn a_conflict_copy_has_no_name_of_an_entry() {
        let name = "0000000000000000042-00003bab05538101";
        assert_eq!(EntryName::parse(name).unwrap().to_string(), name);
        for ending in [" (conflicted copy)", "-LAPTOP", " 2", "0"] {
            assert_eq!(EntryName::parse(&format!("{name}{ending}")), None);
        }
    }
}
