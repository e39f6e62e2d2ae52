//! The seeds that follow from a `seed` line. Results depend on this formula, so it never changes.
//! docs/fgdb/studies.md has it in Python.
//!
//! A plain hash of each member's name would give two of 100,000 members the same seed below 2^31
//! nine times in ten. So the labels are summed, each with a weight, which keeps replicates apart.
//! The sum is then scrambled, since some generators start alike from seeds at equal distances.

use std::collections::HashMap;

use fgdb_block::host::Seeds;
use fgdb_store::files::digest;
use fgdb_store::syntax::name;
use fgdb_store::{Error, Result};

use crate::plan::shape::Shape;
use crate::plan::syntax::parser::Operation;

const MULTIPLIER: u128 = 0x9E37_79B9_7F4A_7C15;
const ROUNDS: usize = 3;

/// The seeds of one line.
pub(crate) struct DerivedSeeds {
    seeds: Seeds,
    count: u128,
    start: u128,
    /// One for each index.
    weights: Vec<u128>,
}

impl DerivedSeeds {
    /// Fails if two members would have the same seed. Another seed for one of them would make a
    /// member's seed depend on which other members there are.
    pub(super) fn of_line(
        seed: u64,
        operation: &Operation,
        shape: Option<&Shape>,
        seeds: Seeds,
    ) -> Result<Self> {
        let indices: Vec<_> = operation
            .indices
            .iter()
            .map(|index| index.text.as_str())
            .collect();
        let derived = Self::new(seed, &operation.output, &indices, seeds);
        let Some(shape) = shape else {
            return Ok(derived);
        };
        let mut members = HashMap::new();
        for member in 0..shape.size() {
            if let Some(other) = members.insert(derived.position(&shape.values(member)), member) {
                let (first, second) = (shape.member_name(other), shape.member_name(member));
                let message = format!("`{first}` and `{second}` would get the same seed");
                let hint =
                    "give the `seed` line another number, or let the function take more seeds";
                return Err(Error::new(message).with_hint(hint));
            }
        }
        Ok(derived)
    }

    /// `result` is the line's name, without brackets.
    fn new(seed: u64, result: &str, indices: &[&str], seeds: Seeds) -> Self {
        let count = match &seeds {
            Seeds::OneOf(choices) => choices.len() as u128,
            Seeds::Between { low, high } => high.abs_diff(*low) + 1,
        };
        let weight = |index| hash(&format!("{seed} {result} {index}")) | 1;
        Self {
            seeds,
            count,
            start: hash(&format!("{seed} {result}")),
            weights: indices.iter().map(weight).collect(),
        }
    }

    /// The seed of the member that has these labels.
    pub(super) fn seed(&self, labels: &[&str]) -> String {
        self.seeds.pick(self.position(labels))
    }

    /// The place of that seed among all that the block takes.
    fn position(&self, labels: &[&str]) -> u64 {
        let mut sum = self.start % self.count;
        for (weight, label) in self.weights.iter().zip(labels) {
            sum = (sum + weight % self.count * number_of(label)) % self.count;
        }
        scramble(sum, self.count) as u64
    }
}

/// The first 64 bits of the SHA-256.
fn hash(text: &str) -> u128 {
    u128::from_str_radix(&digest::of_bytes(text)[..16], 16).expect("it is hex")
}

fn number_of(label: &str) -> u128 {
    let label = name::fold(label);
    match label.parse::<u32>() {
        Ok(number) if number.to_string() == label => number.into(),
        _ => hash(&label),
    }
}

/// A permutation of the numbers below `count`.
fn scramble(mut number: u128, count: u128) -> u128 {
    let bits = u128::BITS - (count - 1).leading_zeros();
    loop {
        for _ in 0..ROUNDS {
            number = (number ^ (number >> (bits / 2 + 1))) * MULTIPLIER % (1 << bits);
        }
        if number < count {
            return number;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn of_a_script(indices: &[&str]) -> DerivedSeeds {
        let seeds = Seeds::Between {
            low: 0,
            high: (1 << 31) - 1,
        };
        DerivedSeeds::new(42, "x", indices, seeds)
    }

    #[test]
    fn the_formula_never_changes() {
        assert_eq!(of_a_script(&[]).seed(&[]), "2145212943");
        assert_eq!(of_a_script(&["n", "rep"]).seed(&["0.5", "7"]), "1653822607");
    }

    #[test]
    fn a_hundred_thousand_members_have_as_many_seeds() {
        let derived = of_a_script(&["n", "rep"]);
        let mut seen = HashSet::new();
        for n in ["10", "100", "small", "0.5"] {
            for rep in 1..=25_000 {
                assert!(seen.insert(derived.position(&[n, &rep.to_string()])));
            }
        }
    }

    #[test]
    fn scrambling_is_a_permutation_of_any_count() {
        for count in [1, 2, 3, 100, 1024, 1025] {
            let mut all: Vec<_> = (0..count).map(|number| scramble(number, count)).collect();
            all.sort_unstable();
            assert!(all.into_iter().eq(0..count));
        }
    }
}
