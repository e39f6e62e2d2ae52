//! The one error type: a kind, a message and a hint.

use std::fmt::Display;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// The result of any call of this library.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// What went wrong, in words for the user, and what to do about it.
#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
}

/// The errors that a caller may want to tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// The command line is wrong.
    Usage,
    /// There is no such store, block or file.
    NotFound,
    /// The observer cancelled the work.
    Cancelled,
    /// A block passed its time limit.
    TimedOut,
    /// A block ended its process.
    Crashed,
    /// The index is damaged or gone, and must be rebuilt.
    IndexDamaged,
    /// The index cannot be used now. For example, another program keeps it locked.
    IndexUnavailable,
    /// Any other failure.
    Other,
}

impl ErrorKind {
    /// Whether the index is the cause, so that any other step would fail too.
    pub fn is_of_index(self) -> bool {
        matches!(self, Self::IndexDamaged | Self::IndexUnavailable)
    }
}

impl Error {
    /// An error of the kind [`ErrorKind::Other`].
    pub fn new(message: impl Into<String>) -> Self {
        Self::of(ErrorKind::Other, message)
    }

    /// An error of any kind.
    pub fn of(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            hint: None,
        }
    }

    /// The error of work that an observer has cancelled.
    pub fn cancelled() -> Self {
        Self::of(ErrorKind::Cancelled, "cancelled")
    }

    /// Sets what the user can do about it.
    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..self
        }
    }

    /// Puts where it happened before the message.
    pub fn within(self, context: impl Display) -> Self {
        Self {
            message: format!("{context}: {}", self.message),
            ..self
        }
    }

    /// Puts what came of it after the message.
    pub fn and(self, sequel: impl Display) -> Self {
        Self {
            message: format!("{}; {sequel}", self.message),
            ..self
        }
    }

    /// The same kind and hint with another message.
    pub fn reworded(self, message: String) -> Self {
        Self { message, ..self }
    }

    /// Its kind.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What the user can do about it.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }
}

/// Names the action and the path of a failed file operation.
pub trait WithPath<T> {
    /// The error reads "cannot ACTION PATH: CAUSE".
    fn with_path(self, action: &str, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> WithPath<T> for std::result::Result<T, E> {
    fn with_path(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|error| {
            let cause: io::Error = error.into();
            Error::new(format!("cannot {action} {}: {cause}", path.display()))
        })
    }
}

/// Joins the first few items, for a message.
pub fn listed(mut items: Vec<String>) -> String {
    const SHOWN: usize = 6;
    if items.len() > SHOWN {
        let more = items.split_off(SHOWN).len();
        items.push(format!("and {more} more"));
    }
    items.join(", ")
}

/// The error of a file system on which files cannot be locked.
pub(crate) fn no_locks(cause: impl Display) -> Error {
    let message = format!("the store's file system has no working file locks: {cause}");
    let hint = "mount it with locks (for NFS without `nolock`, for Lustre with `flock`), \
                or move the store to a local disk";
    Error::of(ErrorKind::IndexUnavailable, message).with_hint(hint)
}
