//! fgdb.json: all that a store needs to know of an archive's blocks. Its form is a format.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::PathBuf;

use fgdb_store::Result;
use fgdb_store::files::digest;
use fgdb_store::records::{
    Block, Category, FileRecord, Naming, NewBlock, RunRecord, SizeAndHash, Structure,
};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value, json};

pub(super) const MANIFEST_FILE: &str = "fgdb.json";
pub(super) const FORMAT: u32 = 1;
/// The manifest is read whole, so this bounds the memory that an import takes.
pub(super) const MOST_MANIFEST_BYTES: u64 = 128 << 20;
const CHECKSUM_KEY: &str = "checksum";

/// `B` is the record of a block, which in the file has a checksum too.
#[derive(Serialize, Deserialize)]
pub(super) struct Manifest<B = PackedBlock> {
    pub(super) format: u32,
    /// Each comes after its function, its modules and its inputs.
    pub(super) blocks: Vec<B>,
    /// The texts to which the runs refer by their SHA-256.
    #[serde(default)]
    pub(super) studies: BTreeSet<String>,
}

/// A record as it is written, with its checksum.
struct Outgoing<'a>(&'a PackedBlock);

/// A record as it was read.
#[derive(Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub(super) struct Incoming {
    pub(super) packed: PackedBlock,
    pub(super) checksum: Checksum,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Checksum {
    Right,
    Wrong,
    Absent,
}

#[derive(Serialize, Deserialize)]
pub(super) struct PackedBlock {
    pub(super) code: String,
    pub(super) id: String,
    pub(super) name: String,
    pub(super) category: Category,
    pub(super) created: Option<String>,
    pub(super) history_lost: bool,
    /// The archive then lacks its files.
    pub(super) dropped: bool,
    pub(super) files: BTreeMap<String, SizeAndHash>,
    pub(super) structure: Structure,
    /// The run that made the block, without its reuse key, which the receiver computes anew.
    pub(super) run: Option<RunRecord>,
    /// The names that referred to the block in the sender's store.
    pub(super) names: Vec<Naming>,
}

impl Manifest {
    pub(super) fn write(&self, file: &mut dyn Write) -> io::Result<()> {
        let manifest = Manifest {
            format: self.format,
            blocks: self.blocks.iter().map(Outgoing).collect(),
            studies: self.studies.clone(),
        };
        Ok(serde_json::to_writer(file, &manifest)?)
    }
}

impl Serialize for Outgoing<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut record = json!(self.0);
        record[CHECKSUM_KEY] = digest::of_json(record.clone()).into();
        record.serialize(serializer)
    }
}

impl TryFrom<Map<String, Value>> for Incoming {
    type Error = serde_json::Error;

    fn try_from(mut record: Map<String, Value>) -> serde_json::Result<Self> {
        let stated = record.shift_remove(CHECKSUM_KEY);
        let record = Value::Object(record);
        Ok(Self {
            packed: PackedBlock::deserialize(&record)?,
            checksum: match stated {
                None => Checksum::Absent,
                Some(stated) if stated == digest::of_json(record) => Checksum::Right,
                Some(_) => Checksum::Wrong,
            },
        })
    }
}

impl PackedBlock {
    /// Its folder in the archive, with the last slash.
    pub(super) fn folder(&self) -> String {
        format!("blocks/{}/", self.code)
    }

    /// Sorted by name.
    pub(super) fn records(&self) -> Vec<FileRecord> {
        SizeAndHash::records(&self.files)
    }

    /// `path` is the folder that it will have.
    pub(super) fn to_block(&self, path: PathBuf) -> Block {
        Block {
            created: self.created.clone(),
            history_lost: self.history_lost,
            dropped: self.dropped,
            structure: Some(self.structure.clone()),
            ..NewBlock::new(&self.name, self.category, path, self.records()).block
        }
    }

    pub(super) fn is_executable(&self, file: &str) -> bool {
        let executables = self.structure.executables.as_ref();
        executables.is_some_and(|names| names.contains(file))
    }
}
