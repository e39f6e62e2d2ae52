//! The key under which a later run finds a result.

use fgdb_store::disk::digest;
use fgdb_store::model::family::Gathered;
use fgdb_store::model::run::Params;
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
