//! What a check finds.

use std::fmt::{self, Display};

use fgdb_store::Error;
use serde::Serialize;

/// One check of a block.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// Its name.
    pub check: &'static str,
    /// Its verdict.
    pub status: Verdict,
    /// Why.
    pub reason: String,
}

/// The verdict of a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The block keeps the rule.
    Pass,
    /// The block works, but in some hosts it gives other results or disturbs them.
    Warning,
    /// The block breaks it.
    Fail,
    /// The rule does not concern this block, or an earlier failure is in the way.
    #[serde(rename = "not applicable")]
    NotApplicable,
}

impl Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "pass",
            Self::Warning => "warning",
            Self::Fail => "fail",
            Self::NotApplicable => "not applicable",
        })
    }
}

/// A verdict and its reason.
pub(super) struct Finding {
    pub(super) verdict: Verdict,
    pub(super) reason: String,
}

impl Finding {
    pub(super) fn pass(reason: impl Into<String>) -> Self {
        Self {
            verdict: Verdict::Pass,
            reason: reason.into(),
        }
    }

    pub(super) fn warning(reason: impl Into<String>) -> Self {
        Self {
            verdict: Verdict::Warning,
            reason: reason.into(),
        }
    }

    pub(super) fn fail(error: Error) -> Self {
        Self {
            verdict: Verdict::Fail,
            reason: error.to_string(),
        }
    }

    pub(super) fn not_applicable(reason: impl Into<String>) -> Self {
        Self {
            verdict: Verdict::NotApplicable,
            reason: reason.into(),
        }
    }
}
