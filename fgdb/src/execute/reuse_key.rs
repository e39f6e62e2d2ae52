//! The key under which a later run finds a result.

use fgdb_store::files::digest;
use fgdb_store::records::{Gathered, Params};
use serde_json::json;

/// The digest of the files and parameters that decide a result. It is stored, so its form is part
/// of the store's format. `function` and `inputs` are digests of content.
pub(crate) fn key_of(
    function: &str,
    inputs: &[&str],
    gathered: &[Gathered],
    params: &Params,
) -> String {
    // The labels count too, but not the name of their family, which the block does not see.
    let mut layout = inputs.len().to_string();
    for gathered in gathered {
        layout += &json!([gathered.first, gathered.indices, gathered.labels]).to_string();
    }
    let mut texts = vec![function, &layout];
    texts.extend(inputs);
    for (name, value) in params {
        texts.push(name);
        texts.push(value);
    }
    digest::of_list(&texts)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn params(pairs: &[(&str, &str)]) -> Params {
        pairs
            .iter()
            .map(|&(name, value)| (name.into(), value.into()))
            .collect()
    }

    fn gathered(name: &str, index: &str, values: [&str; 2]) -> [Gathered; 1] {
        [Gathered {
            name: name.into(),
            first: 0,
            indices: vec![index.into()],
            labels: values.map(|value| vec![value.into()]).into(),
        }]
    }

    /// Each is the SHA-256 of the texts after their lengths, such as `1:f1:21:a1:b1:n1:3`.
    #[test]
    fn the_keys_of_stored_results_never_change() {
        assert_eq!(
            key_of("f", &["a", "b"], &[], &params(&[("n", "3")])),
            "fc7d5060c0da39b9effc568f3662406e0ff3a5577580699fd0ff99d08512d69b"
        );
        let members = gathered("s[*]", "seed", ["1", "2"]);
        assert_eq!(
            key_of("f", &["a", "b"], &members, &params(&[])),
            "732065d0d8e34ff1612fa05de387b118ee2ba7f371b3919a041a196eaed922e5"
        );
    }

    #[test]
    fn all_that_a_block_can_see_changes_the_key() {
        let none = params(&[]);
        let with_labels =
            |index, values| key_of("f", &["a", "b"], &gathered("s[*]", index, values), &none);
        let keys = [
            key_of("f", &["a", "b"], &[], &none),
            key_of("g", &["a", "b"], &[], &none),
            key_of("f", &["b", "a"], &[], &none),
            key_of("f", &["ab"], &[], &none),
            key_of("f", &[], &[], &params(&[("a", "b")])),
            key_of("f", &[], &[], &params(&[("ab", "")])),
            with_labels("seed", ["1", "2"]),
            with_labels("seed", ["2", "1"]),
            with_labels("rep", ["1", "2"]),
        ];
        assert_eq!(HashSet::from(keys.clone()).len(), keys.len());
    }

    #[test]
    fn the_name_of_a_gathered_family_does_not_change_the_key() {
        let key = |name| {
            key_of(
                "f",
                &["a", "b"],
                &gathered(name, "seed", ["1", "2"]),
                &params(&[]),
            )
        };
        assert_eq!(key("s[*]"), key("t[*]"));
    }
}
