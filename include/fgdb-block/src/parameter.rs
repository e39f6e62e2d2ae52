//! One declared parameter, and the check of a value against it.

use serde::{Deserialize, Serialize};
use std::fmt::Display;
use std::num::IntErrorKind;

/// One declared parameter. Every value is text, so that no client rounds a large integer.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Parameter {
    /// A letter or `_`, then letters, digits, `_` and `-`.
    pub name: String,
    /// The type of its values.
    #[serde(rename = "type")]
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
        let (name, help) = (name.into(), help.into());
        Self {
            name,
            kind,
            help,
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

    pub(crate) fn check_declaration(&self) -> Result<(), String> {
        let usable = |name: &String| {
            name.starts_with(|c: char| c.is_alphabetic() || c == '_')
                && name
                    .chars()
                    .all(|c| c.is_alphanumeric() || "_-".contains(c))
        };
        if !usable(&self.name) || !self.aliases.iter().all(usable) {
            return Err(
                "needs a name of letters, digits, `_` and `-` that starts with a letter".into(),
            );
        }
        let mut declared = self.default.iter().chain(&self.choices).collect::<Vec<_>>();
        if self.kind != Kind::String && self.choices.is_empty() {
            declared.extend(self.min.iter().chain(&self.max));
        }
        declared.into_iter().try_for_each(|value| self.check(value))
    }

    pub(crate) fn check(&self, value: &str) -> Result<(), String> {
        if !self.choices.is_empty() && !self.choices.iter().any(|choice| choice == value) {
            return Err(format!(
                "must be one of {}, not `{value}`",
                self.choices.join(", ")
            ));
        }
        match self.kind {
            Kind::Integer => {
                self.check_range(value, "a whole number", |text| match text.parse::<i128>() {
                    Err(error) if *error.kind() == IntErrorKind::PosOverflow => Some(i128::MAX),
                    Err(error) if *error.kind() == IntErrorKind::NegOverflow => Some(i128::MIN),
                    parsed => parsed.ok(),
                })
            }
            Kind::Number => self.check_range(value, "a number", |text| {
                text.parse::<f64>().ok().filter(|x| x.is_finite())
            }),
            Kind::String => Ok(()),
        }
    }

    fn check_range<N: PartialOrd>(
        &self,
        value: &str,
        what: &str,
        parse: fn(&str) -> Option<N>,
    ) -> Result<(), String> {
        let number =
            |text: &str| parse(text).ok_or_else(|| format!("must be {what}, not `{text}`"));
        let given = number(value)?;
        match (&self.min, &self.max) {
            (Some(min), _) if given < number(min)? => {
                Err(format!("must be at least {min}, not {value}"))
            }
            (_, Some(max)) if given > number(max)? => {
                Err(format!("must be at most {max}, not {value}"))
            }
            _ => Ok(()),
        }
    }
}
