//! The names that a step finds in system.json. A script may label its result with them.
//!
//! A reused result keeps the system.json of its first name. So a step that reads that file gets a
//! copy of the input, which has the name that a fresh run would have given it.

use std::collections::BTreeMap;

use fgdb_store::syntax::name;

/// A name for each of some inputs, by their positions as text.
pub(crate) type InputNames = BTreeMap<String, String>;

/// The name that a line gives each input. One that it means by its code, or as `y~1`, has none.
pub(crate) fn names_in_line<'a>(
    references: &[String],
    codes: impl IntoIterator<Item = &'a String>,
) -> InputNames {
    let mut names = InputNames::new();
    for (position, (reference, code)) in references.iter().zip(codes).enumerate() {
        let is_earlier_version = reference.contains('~') && !reference.ends_with(']');
        if !name::is_start_of(reference, code) && !is_earlier_version {
            names.insert(position.to_string(), reference.clone());
        }
    }
    names
}

/// The first name that a step has read, and the name that its line gives that input instead.
pub(crate) fn first_misnamed<'a>(
    read: &'a InputNames,
    in_line: &'a InputNames,
) -> Option<(&'a String, &'a String)> {
    let pairs = read
        .iter()
        .filter_map(|(position, name)| Some((name, in_line.get(position)?)));
    pairs.into_iter().find(|(read, given)| read != given)
}
