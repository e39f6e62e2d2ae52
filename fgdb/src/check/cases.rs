//! What the calls of a check are given: ordinary, bad and varied arguments.

use fgdb_block::host::SEED;
use fgdb_block::{Kind, Manifest, Parameter};
use fgdb_store::records::Params;

/// What one call is given.
#[derive(Clone)]
pub(super) struct Case {
    pub(super) params: Params,
    /// How many more times each input's data.csv has its last row.
    pub(super) extra_rows: usize,
    pub(super) obstacle: Option<Obstacle>,
}

/// A reason for a call to fail, other than its parameters.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Obstacle {
    EmptyInputs,
    /// The output is a file, so that nothing can be written in it.
    BlockedOutput,
}

impl Case {
    /// It has a seed if the block takes one, and a value for each parameter that has no default.
    pub(super) fn plain(manifest: &Manifest) -> Self {
        let mut params = Params::new();
        for parameter in &manifest.parameters {
            let is_needed = parameter.default.is_none() || parameter.name == SEED;
            if is_needed && let Some(value) = allowed_value(manifest, parameter) {
                params.insert(parameter.name.clone(), value.into());
            }
        }
        Self {
            params,
            extra_rows: 0,
            obstacle: None,
        }
    }

    /// The same without the parameters that `plain` has made up, which may be optional ones.
    pub(super) fn with_seed_alone(&self) -> Self {
        let mut case = self.clone();
        case.params.retain(|name, _| name == SEED);
        case
    }

    pub(super) fn with(&self, name: &str, value: &str) -> Self {
        let mut case = self.clone();
        case.params.insert(name.into(), value.into());
        case
    }

    /// Cases that differ from this one by `distance`, from the most changed to the least. A block
    /// may refuse some, such as one in which a minimum has passed a maximum.
    pub(super) fn variants(&self, manifest: &Manifest, distance: usize) -> Vec<Self> {
        let longer = Self {
            extra_rows: distance,
            ..self.clone()
        };
        let mut all_changed = longer.clone();
        let mut one_changed = Vec::new();
        for parameter in &manifest.parameters {
            let usual = self.params.get(&parameter.name);
            if let Some(usual) = usual.or(parameter.default.as_ref())
                && let Some(value) = nearby_value(manifest, parameter, usual, distance)
            {
                all_changed = all_changed.with(&parameter.name, &value);
                one_changed.push(self.with(&parameter.name, &value));
            }
        }
        // Each distance starts with another parameter.
        let first = distance % one_changed.len().max(1);
        one_changed.rotate_left(first);
        [vec![all_changed], one_changed, vec![longer]].concat()
    }
}

/// The first of its choices, 1, and its bounds that the manifest allows.
fn allowed_value<'a>(manifest: &Manifest, parameter: &'a Parameter) -> Option<&'a str> {
    let mut candidates: Vec<&str> = parameter.choices.iter().map(String::as_str).collect();
    candidates.push("1");
    candidates.extend(parameter.min.as_deref());
    candidates.extend(parameter.max.as_deref());
    let is_allowed = |value: &&str| manifest.resolve([(&*parameter.name, *value)]).is_ok();
    candidates.into_iter().find(is_allowed)
}

/// An allowed value near `usual`, so that the call takes about as long.
fn nearby_value(
    manifest: &Manifest,
    parameter: &Parameter,
    usual: &str,
    distance: usize,
) -> Option<String> {
    if !parameter.choices.is_empty() {
        return Some(parameter.choices[distance % parameter.choices.len()].clone());
    }
    let candidates = match parameter.kind {
        Kind::Integer => {
            let (usual, step): (i128, _) = (usual.parse().ok()?, distance as i128);
            [usual.saturating_add(step), usual.saturating_sub(step)].map(|near| near.to_string())
        }
        Kind::Number => {
            let usual: f64 = usual.parse().ok()?;
            let size = if usual == 0.0 { 1.0 } else { usual };
            let step = size * distance as f64 / 16.0;
            [usual + step, usual - step].map(|near| near.to_string())
        }
        Kind::String => return Some(format!("{usual}{distance}")),
    };
    let is_allowed = |value: &String| manifest.resolve([(&*parameter.name, &**value)]).is_ok();
    candidates.into_iter().find(is_allowed)
}

/// Names and values that the manifest rules out. None is above a maximum, since a block that takes
/// such a value may fill the disk.
pub(super) fn bad_values(manifest: &Manifest) -> Vec<(&str, String)> {
    let mut bad = vec![("no-such-parameter", "1".to_owned())];
    for parameter in &manifest.parameters {
        let name = parameter.name.as_str();
        let is_numeric = parameter.kind != Kind::String;
        if is_numeric || !parameter.choices.is_empty() {
            bad.push((name, "not-a-value".into()));
            bad.push((name, String::new()));
        }
        if is_numeric
            && let Some(min) = &parameter.min
            && let Ok(min) = min.parse::<i128>()
            && let Some(below) = min.checked_sub(1)
        {
            bad.push((name, below.to_string()));
        }
    }
    bad
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variant_keeps_to_the_manifest() {
        let parameters = [
            Parameter::integer("n", "").default(9).max(10),
            Parameter::number("p", "").default(1).min(0).max(1),
            Parameter::string("way", "").choices(["a", "b", "c"]),
        ];
        let manifest = Manifest::new("", "", parameters);
        let variants = Case::plain(&manifest).variants(&manifest, 2);
        let values: Vec<_> = variants[0].params.values().collect();
        assert_eq!(values, ["7", "0.875", "c"]);
        assert_eq!(variants[0].extra_rows, 2);
        assert_eq!(
            variants[1].params,
            Params::from([("way".into(), "c".into())])
        );
    }
}
