//! Draws the seeds of one run.
//!
//! Two steps with one seed would be the same replicate twice. Among 100,000 seeds below 2^31, that
//! would happen nine times in ten, so a seed that has come up is drawn again.

use std::collections::HashSet;

use fgdb_block::host::Seeds;
use rand::TryRng;
use rand::rngs::SysRng;

use crate::error::{Error, Result};

/// A block may allow fewer seeds than the run has steps.
const MOST_DRAWS: usize = 20;

/// The seeds that a run has drawn so far.
#[derive(Default)]
pub struct DrawnSeeds(HashSet<String>);

impl DrawnSeeds {
    /// Draws one of these seeds, and a new one where there are enough.
    pub fn draw(&mut self, seeds: &Seeds) -> Result<String> {
        let mut seed = String::new();
        for _ in 0..MOST_DRAWS {
            let random = SysRng
                .try_next_u64()
                .map_err(|error| Error::new(format!("cannot draw a seed: {error}")))?;
            seed = seeds.pick(random);
            if self.0.insert(seed.clone()) {
                break;
            }
        }
        Ok(seed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn distinct_among(draws: usize, high: i128) -> usize {
        let mut drawn = DrawnSeeds::default();
        let seeds = Seeds::Between { low: 1, high };
        let all: HashSet<_> = (0..draws).map(|_| drawn.draw(&seeds).unwrap()).collect();
        all.len()
    }

    #[test]
    fn no_seed_comes_up_twice_unless_there_are_too_few() {
        assert_eq!(distinct_among(2000, 50_000), 2000);
        assert_eq!(distinct_among(100, 2), 2);
    }
}
