//! One declared parameter, and the check of a value against it.

use std::fmt::Display;
use std::num::IntErrorKind;

use serde::{Deserialize, Deserializer, Serialize};

use crate::exponent::spelled_out;
use crate::params::ParameterError;

/// One declared parameter. Every value is text, so that no client rounds a large integer.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Parameter {
    /// A letter or `_`, then letters, digits, `_` and `-`.
    pub name: String,
    /// The type of its values. A type that this version does not know reads as text.
    #[serde(rename = "type", deserialize_with = "kind_or_text")]
    pub kind: Kind,
    /// One line for the user.
    pub help: String,
    /// The value when none is given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
    /// The least value allowed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min: Option<String>,
    /// The greatest value allowed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max: Option<String>,
    /// The only values allowed, unless it is empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
    /// More long flags for it on a command line. A request always uses `name`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
}

/// The type of a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Decimal digits, with an optional sign.
    Integer,
    /// A finite floating-point number.
    Number,
    /// Any text.
    String,
}

impl Parameter {
    fn new(kind: Kind, name: &str, help: &str) -> Self {
        Self {
            name: name.into(),
            kind,
            help: help.into(),
            default: None,
            min: None,
            max: None,
            choices: vec![],
            aliases: vec![],
        }
    }

    /// A whole number.
    pub fn integer(name: &str, help: &str) -> Self {
        Self::new(Kind::Integer, name, help)
    }

    /// A finite floating-point number.
    pub fn number(name: &str, help: &str) -> Self {
        Self::new(Kind::Number, name, help)
    }

    /// Text.
    pub fn string(name: &str, help: &str) -> Self {
        Self::new(Kind::String, name, help)
    }

    /// Sets the value when none is given.
    pub fn default(self, value: impl Display) -> Self {
        Self {
            default: Some(value.to_string()),
            ..self
        }
    }

    /// Sets the least value allowed.
    pub fn min(self, value: impl Display) -> Self {
        Self {
            min: Some(value.to_string()),
            ..self
        }
    }

    /// Sets the greatest value allowed.
    pub fn max(self, value: impl Display) -> Self {
        Self {
            max: Some(value.to_string()),
            ..self
        }
    }

    /// Allows only these values.
    pub fn choices(self, values: impl IntoIterator<Item: Display>) -> Self {
        Self {
            choices: values.into_iter().map(|value| value.to_string()).collect(),
            ..self
        }
    }

    /// Adds a long flag for command lines.
    pub fn alias(mut self, flag: &str) -> Self {
        self.aliases.push(flag.into());
        self
    }

    /// A value as a host passes it on: an integer such as `1e3` has all its digits.
    pub fn as_passed(&self, value: &str) -> String {
        let digits = spelled_out(value).filter(|_| self.kind == Kind::Integer);
        digits.unwrap_or_else(|| value.into())
    }

    /// Checks its names, and that it allows each value that it mentions.
    pub(crate) fn check_declaration(&self) -> Result<(), ParameterError> {
        if !is_name(&self.name) || !self.aliases.iter().all(|alias| is_name(alias)) {
            let problem = "needs a name of letters, digits, `_` and `-` that starts with a letter";
            return Err(self.error(problem));
        }
        let mut mentioned: Vec<&String> = self.default.iter().chain(&self.choices).collect();
        if self.kind != Kind::String && self.choices.is_empty() {
            mentioned.extend(&self.min);
            mentioned.extend(&self.max);
        }
        for value in mentioned {
            self.check(value)?;
        }
        Ok(())
    }

    pub(crate) fn check(&self, value: &str) -> Result<(), ParameterError> {
        if !self.choices.is_empty() && !self.choices.iter().any(|choice| choice == value) {
            let choices = self.choices.join(", ");
            return Err(self.error(format!("must be one of {choices}, not `{value}`")));
        }
        match self.kind {
            Kind::Integer => self.check_range(value, "a whole number", parse_integer),
            Kind::Number => self.check_range(value, "a number", parse_number),
            Kind::String => Ok(()),
        }
    }

    fn check_range<N: PartialOrd>(
        &self,
        value: &str,
        expected: &str,
        parse: fn(&str) -> Option<N>,
    ) -> Result<(), ParameterError> {
        let number = |text: &str| {
            parse(text).ok_or_else(|| self.error(format!("must be {expected}, not `{text}`")))
        };
        let given = number(value)?;
        if let Some(min) = &self.min
            && given < number(min)?
        {
            return Err(self.error(format!("must be at least {min}, not {value}")));
        }
        if let Some(max) = &self.max
            && given > number(max)?
        {
            return Err(self.error(format!("must be at most {max}, not {value}")));
        }
        Ok(())
    }

    fn error(&self, problem: impl Into<String>) -> ParameterError {
        ParameterError::new(&self.name, problem)
    }
}

/// A later block may have more types. Every value travels as text, so the block can check it.
fn kind_or_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Kind, D::Error> {
    let name = String::deserialize(deserializer)?;
    Ok(serde_json::from_value(name.into()).unwrap_or(Kind::String))
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || "_-".contains(c))
}

/// A number too long for an `i128` counts as the nearest one, so that it is refused for its size.
pub(crate) fn parse_integer(text: &str) -> Option<i128> {
    match text.parse::<i128>() {
        Ok(number) => Some(number),
        Err(error) => match error.kind() {
            IntErrorKind::PosOverflow => Some(i128::MAX),
            IntErrorKind::NegOverflow => Some(i128::MIN),
            _ => None,
        },
    }
}

pub(crate) fn parse_number(text: &str) -> Option<f64> {
    let number: f64 = text.parse().ok()?;
    number.is_finite().then_some(number)
}
