//! A block's declared parameters, and the check of given values against them.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::num::IntErrorKind;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// What a block says about itself.
///
/// ```
/// use fgdb_block::{Manifest, Parameter};
///
/// let n = Parameter::integer("n", "How many").default(5).min(1);
/// let manifest = Manifest::new("1.0.0", "Counts", [n]);
/// assert_eq!(manifest.resolve([])?.get::<u32>("n")?, 5);
/// let refusal = manifest.resolve([("n", "0")]).unwrap_err();
/// assert_eq!(refusal.to_string(), "parameter `n` must be at least 1, not 0");
/// # Ok::<(), fgdb_block::ParameterError>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Manifest {
    /// The block's own version, which is recorded with each run.
    pub version: String,
    /// One line on what the block does.
    pub summary: String,
    /// The parameters that it takes.
    pub parameters: Vec<Parameter>,
}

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

/// Checked values, by name.
#[derive(Clone, Debug)]
pub struct Params(BTreeMap<String, String>);

/// A parameter that cannot be used, and why.
#[derive(Clone, Debug)]
pub struct ParameterError {
    name: String,
    problem: String,
}

impl Manifest {
    /// A manifest with these parameters.
    pub fn new(
        version: &str,
        summary: &str,
        parameters: impl IntoIterator<Item = Parameter>,
    ) -> Self {
        Self {
            version: version.into(),
            summary: summary.into(),
            parameters: parameters.into_iter().collect(),
        }
    }

    /// Reads a block's manifest, and refuses one that contradicts itself.
    pub fn from_json(json: &str) -> crate::Result<Self> {
        let manifest: Self = serde_json::from_str(json)?;
        for (index, parameter) in manifest.parameters.iter().enumerate() {
            if manifest.parameters[..index]
                .iter()
                .any(|earlier| earlier.name == parameter.name)
            {
                return Err(ParameterError::new(&parameter.name, "is declared twice").into());
            }
            parameter
                .check_declaration()
                .map_err(|problem| ParameterError::new(&parameter.name, problem))?;
        }
        Ok(manifest)
    }

    /// Checks the given names and values, and adds the defaults.
    pub fn resolve<'a>(
        &self,
        given: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Params, ParameterError> {
        let mut values = BTreeMap::new();
        for (name, value) in given {
            let Some(parameter) = self
                .parameters
                .iter()
                .find(|parameter| parameter.name == name)
            else {
                let known: Vec<_> = self
                    .parameters
                    .iter()
                    .map(|parameter| parameter.name.as_str())
                    .collect();
                let known = if known.is_empty() {
                    "none".into()
                } else {
                    known.join(", ")
                };
                return Err(ParameterError::new(
                    name,
                    format!("is unknown (this block takes {known})"),
                ));
            };
            parameter
                .check(value)
                .map_err(|problem| ParameterError::new(name, problem))?;
            if values.insert(name.to_owned(), value.to_owned()).is_some() {
                return Err(ParameterError::new(name, "is given twice"));
            }
        }
        for parameter in &self.parameters {
            if let Some(default) = &parameter.default {
                values
                    .entry(parameter.name.clone())
                    .or_insert_with(|| default.clone());
            }
        }
        Ok(Params(values))
    }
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

    fn check_declaration(&self) -> Result<(), String> {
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

    fn check(&self, value: &str) -> Result<(), String> {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn declaring(parameters: &str) -> crate::Result<Manifest> {
        Manifest::from_json(&format!(
            r#"{{"version":"1","summary":"s","later":1,"parameters":[{parameters}]}}"#
        ))
    }

    #[test]
    fn a_manifest_that_contradicts_itself_is_refused() {
        for (parameters, cause) in [
            (
                r#"{"name":"a","type":"integer","help":"","default":"x"}"#,
                "whole number",
            ),
            (
                r#"{"name":"a","type":"integer","help":"","min":"5","max":"1"}"#,
                "at most 1",
            ),
            (
                r#"{"name":"a","type":"integer","help":"","default":5}"#,
                "expected a string",
            ),
            (r#"{"name":"a","type":"bool","help":""}"#, "unknown variant"),
            (
                r#"{"name":"a b","type":"string","help":""}"#,
                "needs a name",
            ),
            (
                r#"{"name":"a","type":"string","help":""},{"name":"a","type":"string","help":""}"#,
                "twice",
            ),
        ] {
            let error = declaring(parameters).unwrap_err().to_string();
            assert!(error.contains(cause), "{parameters}: {error}");
        }
    }

    #[test]
    fn values_are_checked_by_type_range_and_choice() {
        let manifest = declaring(
            r#"{"name":"i","type":"integer","help":"","max":"18446744073709551615","unit":"m"},
               {"name":"x","type":"number","help":"","min":"0.5"},
               {"name":"s","type":"string","help":"","choices":["a","b"]}"#,
        )
        .unwrap();
        let params = manifest
            .resolve([("i", "18446744073709551615"), ("x", "1e3")])
            .unwrap();
        assert_eq!(params.get::<u64>("i").unwrap(), u64::MAX);
        assert_eq!(params.get::<f64>("x").unwrap(), 1000.0);
        assert_eq!(
            params.get::<String>("s").unwrap_err().to_string(),
            "parameter `s` is required"
        );
        let huge = "9".repeat(60);
        for given in [
            ("i", huge.as_str()),
            ("i", "1.5"),
            ("x", "NaN"),
            ("x", "0.4"),
            ("s", "c"),
            ("q", "1"),
        ] {
            assert_eq!(manifest.resolve([given]).unwrap_err().name(), given.0);
        }
        assert!(
            manifest
                .resolve([("i", "1"), ("i", "1")])
                .unwrap_err()
                .to_string()
                .contains("twice")
        );
    }
}
