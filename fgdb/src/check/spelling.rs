//! A host ignores the keys and types of a manifest that it does not know, since a later release may
//! have more. So only a check can catch one that is misspelt.

use fgdb_store::syntax::name;
use fgdb_store::{Error, Result};
use serde_json::Value;

const MANIFEST_KEYS: [&str; 3] = ["version", "summary", "parameters"];
const PARAMETER_KEYS: [&str; 8] = [
    "name", "type", "help", "default", "min", "max", "choices", "aliases",
];
const TYPES: [&str; 3] = ["integer", "number", "string"];

/// Fails on an unknown word that resembles a known one, and returns the other unknown words.
pub(super) fn unknown_words(manifest_json: &str) -> Result<Vec<String>> {
    let manifest: Value =
        serde_json::from_str(manifest_json).map_err(|error| Error::new(error.to_string()))?;
    let mut unknown = Vec::new();
    let mut look_up = |word: &str, known: &[&str]| {
        if known.contains(&word) {
            return Ok(());
        }
        if let Some(meant) = meant_word(word, known) {
            let message = format!("it has `{word}`, which a host ignores; did you mean `{meant}`?");
            return Err(Error::new(message));
        }
        unknown.push(word.to_owned());
        Ok(())
    };
    for key in keys(&manifest) {
        look_up(key, &MANIFEST_KEYS)?;
    }
    for parameter in manifest["parameters"].as_array().into_iter().flatten() {
        for key in keys(parameter) {
            look_up(key, &PARAMETER_KEYS)?;
        }
        look_up(parameter["type"].as_str().unwrap_or_default(), &TYPES)?;
    }
    unknown.sort();
    unknown.dedup();
    Ok(unknown)
}

fn keys(object: &Value) -> impl Iterator<Item = &String> {
    object.as_object().into_iter().flat_map(|map| map.keys())
}

/// The known word of which this is a misspelling, a short form or a long form.
fn meant_word<'a>(word: &str, known: &[&'a str]) -> Option<&'a str> {
    let shares_start = |known: &&str| word.starts_with(known) || known.starts_with(word);
    let known = || known.iter().copied();
    name::nearest(word, known()).or_else(|| known().find(shares_start))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_parameter(members: &str) -> Result<Vec<String>> {
        unknown_words(&format!(r#"{{"parameters": [{{{members}}}]}}"#))
    }

    #[test]
    fn a_word_that_resembles_a_known_one_is_refused() {
        for (members, meant) in [
            (r#""type": "string", "defualt": "1""#, "default"),
            (r#""type": "string", "Max": "1""#, "max"),
            (r#""type": "string", "minimum": "1""#, "min"),
            (r#""type": "string", "alias": []"#, "aliases"),
            (r#""type": "int""#, "integer"),
        ] {
            let error = of_parameter(members).unwrap_err().to_string();
            assert!(error.ends_with(&format!("`{meant}`?")), "{error}");
        }
    }

    #[test]
    fn other_unknown_words_are_listed() {
        let unknown = of_parameter(r#""type": "duration", "unit": "s""#);
        assert_eq!(unknown.unwrap(), ["duration", "unit"]);
    }
}
