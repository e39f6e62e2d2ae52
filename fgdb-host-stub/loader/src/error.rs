//! Why a block could not be loaded, or has failed.

use std::fmt::{self, Display};

use fgdb_block::host::CallError;

/// The result of any call of the loader.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// What went wrong, in words for the user, and what to do about it.
#[derive(Clone, Debug)]
pub struct Error {
    message: String,
    hint: Option<String>,
    is_cancelled: bool,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            hint: None,
            is_cancelled: false,
        }
    }

    pub(crate) fn with_hint(self, hint: impl Into<String>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..self
        }
    }

    /// What the user can do about it.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    /// Whether the block has stopped because its observer cancelled it.
    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled
    }
}

impl From<CallError> for Error {
    fn from(error: CallError) -> Self {
        match error {
            CallError::Cancelled => Self {
                is_cancelled: true,
                ..Self::new("cancelled")
            },
            CallError::Failed(message) => Self::new(message),
        }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
