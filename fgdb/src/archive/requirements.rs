//! The Python packages that an archive's steps have imported, as pip reads them.

use std::collections::BTreeMap;

use crate::archive::manifest::Manifest;

pub(super) const REQUIREMENTS_FILE: &str = "requirements.txt";

/// Each package has the version of its latest run. Any others stand in a comment.
pub(super) fn text(manifest: &Manifest) -> String {
    let mut versions: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    let runs = manifest
        .blocks
        .iter()
        .filter_map(|block| block.run.as_ref());
    for environment in runs.filter_map(|run| run.environment.as_ref()) {
        let packages = environment.python_packages();
        for (name, version) in
            packages.filter(|(name, version)| is_plain(name) && is_plain(version))
        {
            let known = versions.entry(name).or_default();
            known.retain(|other| other != version);
            known.push(version);
        }
    }
    let mut text = String::from("# The Python packages that the steps of this archive imported.\n");
    for (name, mut versions) in versions {
        text += &format!("{name}=={}", versions.pop().expect("it has one"));
        if !versions.is_empty() {
            text += &format!("  # earlier steps had {}", versions.join(", "));
        }
        text.push('\n');
    }
    text
}

/// A record may come from another's archive, and pip would obey a line such as `--index-url`.
fn is_plain(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphanumeric())
        && word
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-+!".contains(c))
}
