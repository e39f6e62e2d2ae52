//! Checked values of parameters, and the error of one that cannot be used.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::str::FromStr;

/// Checked values, by name.
#[derive(Clone, Debug)]
pub struct Params {
    pub(crate) values: BTreeMap<String, String>,
    pub(crate) given: BTreeSet<String>,
}

/// A parameter that cannot be used, and why.
#[derive(Clone, Debug)]
pub struct ParameterError {
    name: String,
    problem: String,
}

impl Params {
    /// The value of `name`; an error if it has neither a value nor a default.
    pub fn get<T: FromStr<Err: Display>>(&self, name: &str) -> Result<T, ParameterError> {
        let value = self.optional(name)?;
        value.ok_or_else(|| ParameterError::new(name, "is required"))
    }

    /// Whether the caller gave `name`, and did not leave it to its default.
    pub fn is_given(&self, name: &str) -> bool {
        self.given.contains(name)
    }

    /// The value of `name`, if it has one.
    pub fn optional<T: FromStr<Err: Display>>(
        &self,
        name: &str,
    ) -> Result<Option<T>, ParameterError> {
        let Some(text) = self.values.get(name) else {
            return Ok(None);
        };
        match text.parse() {
            Ok(value) => Ok(Some(value)),
            Err(error) => {
                let problem = format!("cannot be `{text}`: {error}");
                Err(ParameterError::new(name, problem))
            }
        }
    }
}

impl ParameterError {
    /// Reads as "parameter \`name\` problem".
    pub fn new(name: &str, problem: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            problem: problem.into(),
        }
    }

    /// The parameter at fault.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl Display for ParameterError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "parameter `{}` {}", self.name, self.problem)
    }
}

impl std::error::Error for ParameterError {}
