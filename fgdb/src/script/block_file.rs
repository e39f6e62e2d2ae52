//! The block.json of a script, which people type by hand.

use fgdb_block::Manifest;
use fgdb_store::{Error, Result};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use crate::script::flags;

/// A misspelt key would go unnoticed, so none is allowed that is unknown.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ScriptFile {
    pub(crate) notation: Option<String>,
    pub(crate) version: Option<Text>,
    pub(crate) summary: Option<String>,
    pub(crate) command: Option<Vec<Text>>,
    parameters: Option<Vec<TypedParameter>>,
    #[serde(default)]
    pub(crate) preload: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TypedParameter {
    name: String,
    #[serde(rename = "type")]
    kind: fgdb_block::Kind,
    #[serde(default)]
    help: String,
    default: Option<Text>,
    min: Option<Text>,
    max: Option<Text>,
    #[serde(default)]
    choices: Vec<Text>,
    #[serde(default)]
    aliases: Vec<String>,
}

/// A string, or a number just as it was typed, so that `1.10` is not `1.1`.
#[derive(Clone, Serialize)]
pub(crate) struct Text(pub(super) String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = <&RawValue>::deserialize(deserializer)?.get();
        if raw.starts_with(['[', '{']) {
            return Err(serde::de::Error::custom("expected a string or a number"));
        }
        Ok(Self(
            serde_json::from_str(raw).unwrap_or_else(|_| raw.into()),
        ))
    }
}

impl ScriptFile {
    /// `None` unless it declares its parameters.
    pub(crate) fn manifest(&self) -> Result<Option<Manifest>> {
        let Some(parameters) = &self.parameters else {
            return Ok(None);
        };
        if let Some(TypedParameter { name, .. }) =
            parameters.iter().find(|one| flags::is_reserved(&one.name))
        {
            return Err(Error::new(format!(
                "its parameter `{name}` would be taken for a flag that the host passes"
            )));
        }
        let manifest = json!({
            "version": self.version.clone().unwrap_or(Text(String::new())),
            "summary": self.summary.as_deref().unwrap_or_default(),
            "parameters": parameters,
        });
        match Manifest::from_json(&manifest.to_string()) {
            Ok(manifest) => Ok(Some(manifest)),
            Err(error) => Err(Error::new(error.to_string())),
        }
    }
}
