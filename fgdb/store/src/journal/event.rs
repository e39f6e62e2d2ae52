//! All that can happen to a store. Their JSON is part of the store's format.
//!
//! An event that the index has already changes nothing. So two copies of a store may each record
//! the same one, as when both were migrated.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::folders::description::SizeAndHash;
use crate::folders::new_block::NewBlock;
use crate::journal::entry::EntryName;
use crate::model::block::{Category, Edge, Roots, Structure};
use crate::model::run::{RunRecord, Status};

/// The timestamp of a drop whose time is not known. Any restore is later.
pub(crate) const LONG_AGO: i64 = 1;

/// A `block` is a code. A `timestamp` is in microseconds since 1970, and is later than every timestamp
/// that its writer knew of, even if the clock is set back.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Event {
    /// The store's roots. Only the first such event counts.
    Roots(Roots),
    Block(BlockEvent),
    Run(Box<RunEvent>),
    Name(NameEvent),
    /// The name means nothing any more. `known` has the timestamps of the bindings that it ends.
    Unname {
        name: String,
        category: Category,
        #[serde(rename = "moment")]
        timestamp: i64,
        #[serde(rename = "knew")]
        known: Vec<i64>,
    },
    Family(FamilyEvent),
    Label(LabelEvent),
    /// An edge of the Python FGDB that no run explains.
    Edge {
        graph: String,
        edge: Edge,
    },
    /// The block was added from that path, which starts from the store's folder. A source outside
    /// the folder that holds the store has its `absolute` path too.
    Source {
        block: String,
        path: String,
        absolute: Option<String>,
    },
    /// The text of an operation file, to which runs refer by its SHA-256.
    Study(String),
    /// The lines of that file govern these names from now on, or else no file does. The paths are as
    /// in `Source`.
    StudyFile {
        names: Vec<(Category, String)>,
        path: Option<String>,
        absolute: Option<String>,
    },
    Drop {
        block: String,
        #[serde(rename = "moment")]
        timestamp: i64,
    },
    /// The blocks are dropped because no name needed them. If one does after all, of which the
    /// writer did not know, that block is not dropped.
    Tidy {
        blocks: Vec<String>,
        #[serde(rename = "moment")]
        timestamp: i64,
    },
    Restore {
        block: String,
        #[serde(rename = "moment")]
        timestamp: i64,
    },
    /// The user has chosen to go on without that entry, which is lost or damaged.
    GiveUp(EntryName),
}

/// A block is registered. This repeats its system.json, so that its name keeps its meaning while
/// the folder is late or damaged.
#[derive(Serialize, Deserialize)]
pub(crate) struct BlockEvent {
    pub(crate) code: String,
    pub(crate) name: String,
    pub(crate) category: Category,
    pub(crate) created: Option<String>,
    /// Its content and its system.json.
    pub(crate) files: BTreeMap<String, SizeAndHash>,
    pub(crate) structure: Option<Structure>,
    pub(crate) imported: bool,
    pub(crate) history_lost: bool,
}

/// A step has ended. What it printed, and why it failed, are kept apart so that a drop can erase
/// them.
#[derive(Serialize, Deserialize)]
pub(crate) struct RunEvent {
    /// The code of the block that it computed, or else 64 other hex digits.
    pub(crate) key: String,
    pub(crate) name: String,
    pub(crate) status: Status,
    pub(crate) result: Option<String>,
    /// Whether the step printed anything, or failed with a message.
    pub(crate) has_printed: bool,
    pub(crate) run: RunRecord,
    /// Why it failed. Only an index in memory, which has no file for that text, keeps it here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) error: Option<String>,
}

/// A name is bound to a block.
#[derive(Serialize, Deserialize)]
pub(crate) struct NameEvent {
    pub(crate) name: String,
    pub(crate) block: String,
    #[serde(rename = "moment")]
    pub(crate) timestamp: i64,
    /// For the name of a member, the definition of its family.
    pub(crate) definition: Option<i64>,
    /// The timestamps of the name's current bindings, as its writer knew them. Two bindings are in
    /// conflict if neither writer knew of the other.
    #[serde(rename = "knew")]
    pub(crate) known: Vec<i64>,
}

/// A family is defined anew.
#[derive(Serialize, Deserialize)]
pub(crate) struct FamilyEvent {
    pub(crate) name: String,
    /// The timestamp at which its line started.
    pub(crate) definition: i64,
    pub(crate) indices: Vec<String>,
    pub(crate) counts: Vec<usize>,
    /// The family's current definitions, as its writer knew them.
    #[serde(rename = "knew")]
    pub(crate) known: Vec<i64>,
}

/// A sweep has reached a value of one of its indices.
#[derive(Serialize, Deserialize)]
pub(crate) struct LabelEvent {
    pub(crate) family: String,
    pub(crate) definition: i64,
    pub(crate) axis: usize,
    pub(crate) position: usize,
    pub(crate) value: String,
}

impl From<&NewBlock> for Event {
    fn from(NewBlock { block, files }: &NewBlock) -> Self {
        Self::Block(BlockEvent {
            code: block.code.clone(),
            name: block.name.clone(),
            category: block.category,
            created: block.created.clone(),
            files: SizeAndHash::of_all(files),
            structure: block.structure.clone(),
            imported: block.imported,
            history_lost: block.history_lost,
        })
    }
}
