//! A block's declared parameters, and the check of given values against them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::parameter::Parameter;
use crate::params::{ParameterError, Params};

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
        let mut names = BTreeSet::new();
        for parameter in &manifest.parameters {
            if !names.insert(&parameter.name) {
                return Err(ParameterError::new(&parameter.name, "is declared twice").into());
            }
            parameter.check_declaration()?;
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
            let parameter = self.parameter(name)?;
            let value = parameter.as_passed(value);
            parameter.check(&value)?;
            let earlier = values.insert(name.to_owned(), value);
            if earlier.is_some() {
                return Err(ParameterError::new(name, "is given twice"));
            }
        }
        let given = values.keys().cloned().collect();
        for parameter in &self.parameters {
            if let Some(default) = &parameter.default
                && !values.contains_key(&parameter.name)
            {
                values.insert(parameter.name.clone(), default.clone());
            }
        }
        Ok(Params { values, given })
    }

    fn parameter(&self, name: &str) -> Result<&Parameter, ParameterError> {
        if let Some(parameter) = self.parameters.iter().find(|known| known.name == name) {
            return Ok(parameter);
        }
        let mut names: Vec<_> = self.parameters.iter().map(|known| &*known.name).collect();
        if names.is_empty() {
            names.push("none");
        }
        let problem = format!("is unknown (this block takes {})", names.join(", "));
        Err(ParameterError::new(name, problem))
    }
}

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
            (r#"{"name":"a","type":7,"help":""}"#, "expected a string"),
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
    fn a_parameter_of_a_later_type_is_text() {
        let declared = r#"{"name":"day","type":"date","help":"","min":"2000-01-01"}"#;
        let manifest = declaring(declared).unwrap();
        let params = manifest.resolve([("day", "2024-03-01")]).unwrap();
        assert_eq!(params.get::<String>("day").unwrap(), "2024-03-01");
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
