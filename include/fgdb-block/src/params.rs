//! Checked values of parameters, and the error of one that cannot be used.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::str::FromStr;

/// Checked values, by name.
#[derive(Clone, Debug)]
pub struct Params(pub(crate) BTreeMap<String, String>);

/// A parameter that cannot be used, and why.
#[derive(Clone, Debug)]
pub struct ParameterError {
    name: String,
    problem: String,
}

impl Params {
    /// The value of `name`; an error if it has neither a value nor a default.
    pub fn get<T: FromStr<Err: Display>>(&self, name: &str) -> Result<T, ParameterError> {
        self.optional(name)?
            .ok_or_else(|| ParameterError::new(name, "is required"))
    }

    /// The value of `name`, if it has one.
    pub fn optional<T: FromStr<Err: Display>>(
        &self,
        name: &str,
    ) -> Result<Option<T>, ParameterError> {
        let parse = |value: &String| {
            value
                .parse()
                .map_err(|error| ParameterError::new(name, format!("cannot be `{value}`: {error}")))
        };
        self.0.get(name).map(parse).transpose()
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
