//! The seeds that are drawn for a user who gives none.

use crate::manifest::Manifest;
use crate::parameter::{Kind, Parameter, parse_integer, parse_number};

/// The name of the parameter for which a host draws a value.
pub const SEED: &str = "seed";
/// JSON clients round larger integers.
const MAX_SAFE: i128 = (1 << 53) - 1;
/// R's `set.seed` takes no larger integer, and `numpy.random.seed` only twice as many.
const MAX_OF_SCRIPT: i128 = (1 << 31) - 1;

/// The seeds to draw from. The manifest allows each of them.
#[derive(Clone, Debug, PartialEq)]
pub enum Seeds {
    /// These, as they are written.
    OneOf(Vec<String>),
    /// At most 2^53 integers, both ends included.
    Between {
        /// The least.
        low: i128,
        /// The greatest.
        high: i128,
    },
}

impl Seeds {
    /// `None` if the block takes no seed.
    pub fn of(manifest: &Manifest) -> Option<Self> {
        Self::new(manifest, MAX_SAFE)
    }

    /// The same for a script, whose libraries may take only small seeds.
    pub fn of_script(manifest: &Manifest) -> Option<Self> {
        Self::new(manifest, MAX_OF_SCRIPT)
    }

    /// `usual_max` holds for a seed that declares no `max`.
    fn new(manifest: &Manifest, usual_max: i128) -> Option<Self> {
        let seed = manifest
            .parameters
            .iter()
            .find(|known| known.name == SEED)?;
        if !seed.choices.is_empty() {
            return Some(Self::OneOf(seed.choices.clone()));
        }
        let min = bound(seed, &seed.min, f64::ceil).unwrap_or(i128::MIN);
        let max = bound(seed, &seed.max, f64::floor).unwrap_or(i128::MAX);
        if min > max || min == i128::MAX || max == i128::MIN {
            // No `i128` lies within the bounds, but the bounds themselves are allowed.
            let bounds = seed.min.iter().chain(&seed.max);
            return Some(Self::OneOf(bounds.cloned().collect()));
        }
        let limit = if seed.max.is_some() {
            MAX_SAFE
        } else {
            usual_max
        };
        // The seeds are those from 0 to `limit`, or else as near to them as the bounds allow.
        let low = if max < 0 {
            min.max(max.saturating_sub(limit))
        } else {
            min.max(0)
        };
        let high = if min > limit {
            max.min(min.saturating_add(limit))
        } else {
            max.min(limit)
        };
        Some(Self::Between { low, high })
    }

    /// The seed that 64 random bits choose.
    pub fn pick(&self, random: u64) -> String {
        match self {
            Self::OneOf(choices) => {
                let index = random % choices.len() as u64;
                choices[index as usize].clone()
            }
            Self::Between { low, high } => {
                let count = high - low + 1;
                (low + i128::from(random) % count).to_string()
            }
        }
    }
}

/// A bound as an integer. `inward` rounds one that has a fraction.
fn bound(seed: &Parameter, text: &Option<String>, inward: fn(f64) -> f64) -> Option<i128> {
    let text = text.as_deref()?;
    match seed.kind {
        Kind::Number => Some(inward(parse_number(text)?) as i128),
        Kind::Integer | Kind::String => parse_integer(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seeds(seed: Parameter) -> Seeds {
        let manifest = Manifest::new("1", "", [seed]);
        let seeds = Seeds::of(&manifest).unwrap();
        for random in [0, 1, MAX_SAFE as u64, u64::MAX] {
            manifest.resolve([(SEED, &*seeds.pick(random))]).unwrap();
        }
        seeds
    }

    #[test]
    fn seeds_keep_within_the_bounds_and_below_2_to_the_53_where_they_can() {
        let integer = || Parameter::integer(SEED, "");
        let large = (1_i128 << 60) + 1;
        for (seed, low, high) in [
            (integer(), 0, MAX_SAFE),
            (integer().min(0).max(u64::MAX), 0, MAX_SAFE),
            (integer().min(1).max(6), 1, 6),
            (integer().min(-9).max(-5), -9, -5),
            (integer().min(large).max(large + 2), large, large + 2),
            (integer().min(large), large, large + MAX_SAFE),
            (Parameter::number(SEED, "").min("0.5").max("1e3"), 1, 1000),
        ] {
            assert_eq!(seeds(seed), Seeds::Between { low, high });
        }
    }

    #[test]
    fn a_script_gets_seeds_below_2_to_the_31_unless_it_declares_more() {
        let integer = || Parameter::integer(SEED, "");
        for (seed, low, high) in [
            (integer(), 0, 2_147_483_647),
            (integer().min(1), 1, 2_147_483_647),
            (Parameter::string(SEED, ""), 0, 2_147_483_647),
            (integer().max(u32::MAX), 0, 4_294_967_295),
        ] {
            let seeds = Seeds::of_script(&Manifest::new("1", "", [seed]));
            assert_eq!(seeds, Some(Seeds::Between { low, high }));
        }
    }

    #[test]
    fn without_a_range_of_integers_a_declared_value_is_taken() {
        let huge = "9".repeat(50);
        for (seed, choices) in [
            (
                Parameter::string(SEED, "").choices(["a", "b"]),
                vec!["a", "b"],
            ),
            (
                Parameter::number(SEED, "").min(0.25).max(0.75),
                vec!["0.25", "0.75"],
            ),
            (Parameter::integer(SEED, "").min(&huge), vec![&huge]),
        ] {
            let choices = choices.into_iter().map(String::from).collect();
            assert_eq!(seeds(seed), Seeds::OneOf(choices));
        }
    }
}
