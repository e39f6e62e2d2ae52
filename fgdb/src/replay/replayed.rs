//! What a replay reports of each step.

use std::fmt::{self, Display};
use std::path::PathBuf;

use fgdb_store::Result;
use fgdb_store::records::Run;
use serde::{Serialize, Serializer};
use serde_json::json;

/// One step of a replay.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Replayed {
    /// The run as it was recorded.
    #[serde(flatten)]
    pub run: Run,
    /// What happened.
    #[serde(flatten, serialize_with = "serialize_outcome")]
    pub outcome: ReplayOutcome,
    /// What differs, or why it could not be compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// The folder that has a copy of what was recomputed, if one was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copy: Option<PathBuf>,
    /// The result was dropped or damaged, and is whole again.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub restored: bool,
}

/// What replaying a step gave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ReplayOutcome {
    /// The same files, with the same bytes.
    Identical,
    /// Something else.
    Different,
    /// The block failed, or the store is damaged.
    Failed,
    /// The step was not run: it is imported, or an input failed.
    Skipped,
}

impl Display for ReplayOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Identical => "identical",
            Self::Different => "different",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
        })
    }
}

/// JSON has `identical` too, which is all that most programs ask.
fn serialize_outcome<S: Serializer>(
    outcome: &ReplayOutcome,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    json!({ "identical": *outcome == ReplayOutcome::Identical, "outcome": outcome })
        .serialize(serializer)
}
