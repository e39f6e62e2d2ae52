//! The ways in which a store can differ from what it recorded.

use std::fmt::{self, Display};
use std::path::PathBuf;

use serde::Serialize;

use crate::disk::file_names::is_left_out_by_onedrive;
use crate::folders::erased::is_erased_unrecorded;
use crate::model::block::Block;
use crate::model::litter::{Litter, is_conflict_copy};
use crate::staging::stage_lock::RemoteStage;

/// A file, or an empty folder, that is not as it was stored.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Damage {
    /// Its block.
    #[serde(flatten)]
    pub block: Block,
    /// Its path in the block's folder. That of an empty folder ends in `/`.
    pub file: String,
    /// What is wrong.
    pub problem: DamageKind,
    /// Another copy of the store has tidied the block away, not knowing that it is needed.
    #[serde(skip)]
    pub was_tidied: bool,
}

/// What is wrong with a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DamageKind {
    /// Its bytes differ.
    Changed,
    /// The file is gone.
    Missing,
    /// The file was not there when the block was stored.
    Extra,
    /// The file cannot be read.
    Unreadable,
    /// The file has gained or lost its executable bit.
    Mode,
    /// The file describes a block that the journal lacks.
    Unindexed,
}

/// The result of checking a whole store.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verified {
    /// How many blocks were checked.
    pub blocks: u64,
    /// Every file that is not as it was stored.
    pub damage: Vec<Damage>,
    /// What file managers, editors and tools have left in blocks. It stops no run.
    pub litter: Vec<Damage>,
    /// The folders with output that could not be stored, or with damaged files that were replaced.
    pub kept_folders: Vec<PathBuf>,
    /// Folders that are named like a block but are none, such as a failed run of the Python FGDB.
    pub stray_folders: Vec<String>,
    /// Whole blocks whose command ended before it could record them. The next write takes them in.
    pub waiting_blocks: Vec<Block>,
    /// Work in the staging folder that only another machine can know to have ended.
    pub remote_stages: Vec<RemoteStage>,
    /// The files of the journal that have not arrived, or are damaged.
    pub awaited_files: Vec<PathBuf>,
}

impl Display for DamageKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Changed => "changed",
            Self::Missing => "missing",
            Self::Extra => "extra",
            Self::Unreadable => "unreadable",
            Self::Mode => "mode",
            Self::Unindexed => "unindexed",
        })
    }
}

impl Damage {
    pub(crate) fn new(block: &Block, file: impl Into<String>, problem: DamageKind) -> Self {
        Self {
            block: block.clone(),
            file: file.into(),
            problem,
            was_tidied: false,
        }
    }

    /// Reads as "data.csv is missing".
    pub fn in_words(&self) -> String {
        let Self { file, problem, .. } = self;
        match problem {
            DamageKind::Mode => format!("{file} has another executable bit"),
            _ => format!("{file} is {problem}"),
        }
    }

    /// The likely cause and its remedy, if the file may be late or was erased on purpose.
    pub fn likely_cause(&self) -> Option<String> {
        if is_erased_unrecorded(&self.block) {
            let cause = "a full disk has cut a drop short, so make room and run that drop again";
            return Some(cause.into());
        }
        if self.was_tidied {
            return Some(format!(
                "`drop --superseded` in another copy of the store has removed its files; take them \
                 from a copy that has them, git's history or the sync client's bin, or run \
                 `fgdb replay {} --restore`",
                self.block.head()
            ));
        }
        if self.problem == DamageKind::Missing && is_left_out_by_onedrive(&self.file) {
            return Some(format!(
                "OneDrive never syncs a name such as {}, so copy that file here in another way",
                self.file
            ));
        }
        let is_empty = || {
            self.block
                .path
                .join(&self.file)
                .metadata()
                .is_ok_and(|file| file.len() == 0)
        };
        let may_be_late = match self.problem {
            DamageKind::Missing | DamageKind::Unindexed => true,
            DamageKind::Changed => is_empty(),
            _ => false,
        };
        let wait =
            "if the store is being copied or synced, its files have not all arrived, so wait";
        may_be_late.then(|| wait.into())
    }

    /// Whether `fgdb repair` mends it, which it can without a backup.
    pub fn is_repairable(&self) -> bool {
        matches!(self.problem, DamageKind::Unindexed | DamageKind::Mode) || self.file.ends_with('/')
    }
}

/// What is wrong with one block, and what is only litter in it.
#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) damage: Vec<Damage>,
    pub(crate) litter: Vec<Damage>,
}

impl Findings {
    /// A step may write a file with any name, so a change to a recorded file is damage even if its
    /// name is that of litter. The exception is a block with no recorded structure, whose files were
    /// recorded just as they lay there.
    ///
    /// While a run uses the block, any extra file may be one that a step has added.
    pub(crate) fn sort(differences: Vec<Damage>, is_in_use: bool) -> Self {
        let litter = Litter::among(differences.iter().map(|damage| &*damage.file));
        let mut findings = Self::default();
        for damage in differences {
            let may_be_litter =
                damage.problem == DamageKind::Extra || damage.block.structure.is_none();
            // In a dropped block, such a copy has the bytes that were to go.
            let is_copy = damage.problem == DamageKind::Extra
                && !damage.block.dropped
                && is_conflict_copy(&damage.file, |original| {
                    damage.block.path.join(original).is_file()
                });
            let is_added_by_step = is_in_use && damage.problem == DamageKind::Extra;
            if is_copy || is_added_by_step || (may_be_litter && litter.has(&damage.file)) {
                findings.litter.push(damage);
            } else {
                findings.damage.push(damage);
            }
        }
        findings
    }
}
