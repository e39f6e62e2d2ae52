//! Standard gamma values, by the method of Marsaglia and Tsang (2000), from three lanes.
//!
//! For a shape below 1, a value is one of shape + 1 times unit^(1 / shape). That factor can be too
//! small for a float, so it is given apart, as its logarithm.

use std::ops::Range;

use crate::distribution::arithmetic::{MOST_LN_OF_UNIT, exp, ln, ln_of_units, unit};
use crate::distribution::normals::{MOST_DEVIATIONS, Normals};
use crate::stream::run::{Kept, RUN, Run, keep_if};
use crate::stream::words::{Chunk, Words};
use crate::vector::vectorised;

/// The constants of the method for one shape, with the paper's names.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    pub(super) shape: f64,
    d: f64,
    c: f64,
}

impl Shape {
    pub(super) fn new(shape: f64) -> Self {
        let d = if shape < 1.0 { shape + 1.0 } else { shape } - 1.0 / 3.0;
        let c = 1.0 / (9.0 * d).sqrt();
        Self { shape, d, c }
    }

    pub(super) fn has_factor(self) -> bool {
        self.shape < 1.0
    }

    /// Every value lies in this, before any factor.
    pub(super) fn bounds(self) -> Range<f64> {
        // A try that passes the test has ln(u) / d < x² / 2d + 1 + ln(v), and one with v < 1 has
        // x² / 2d < 4.5.
        let least = exp(-MOST_LN_OF_UNIT / self.d - 5.5);
        self.d * least..self.d * self.cube(MOST_DEVIATIONS)
    }

    #[inline(always)]
    fn cube(self, x: f64) -> f64 {
        let root = 1.0 + self.c * x;
        root * root * root
    }
}

pub(super) struct Gammas {
    shape: Shape,
    normals: Normals,
    test_words: Words,
    factor_words: Words,
    kept: Kept<f64>,
}

impl Gammas {
    pub(super) fn new(shape: Shape, chunk: Chunk, first_lane: u64) -> Self {
        Self {
            shape,
            normals: Normals::new(chunk.lane(first_lane)),
            test_words: chunk.lane(first_lane + 1),
            factor_words: chunk.lane(first_lane + 2),
            kept: Kept::new(),
        }
    }

    /// The next values, before any factor. Each is above 0.
    pub(super) fn fill(&mut self, run: &mut Run<f64>) {
        self.kept.fill(run, |room| {
            self.normals.fill(room);
            keep_accepted(self.shape, self.test_words.array(), room)
        });
    }

    /// The logarithms of the next values' factors. They are 0 if the shape has none.
    pub(super) fn ln_factors(&mut self) -> Run<f64> {
        let mut logarithms = [0.0; RUN];
        if self.shape.has_factor() {
            ln_of_units(self.factor_words.array(), self.shape.shape, &mut logarithms);
        }
        logarithms
    }
}

vectorised! {
    /// Replaces normal values with the gamma values that they give, and returns their number.
    fn keep_accepted(shape: Shape, words: &Run<u64>, normals: &mut Run<f64>) -> usize {
        // A cheap bound accepts 92% of the tries, and never one whose cube is negative.
        let mut tries = [0.0; RUN];
        let mut is_doubtful = [0; RUN];
        for index in 0..RUN {
            let x = normals[index];
            tries[index] = shape.d * shape.cube(x);
            is_doubtful[index] = usize::from(unit(words[index]) >= 1.0 - 0.0331 * ((x * x) * (x * x)));
        }
        let mut places = [0_u8; RUN];
        let mut count = 0;
        for (index, is_doubtful) in is_doubtful.iter().enumerate() {
            places[count % RUN] = index as u8;
            count += is_doubtful;
        }
        for group in places[..count].chunks(TESTED_TOGETHER) {
            let (mut xs, mut test_words) = ([0.0; TESTED_TOGETHER], [0; TESTED_TOGETHER]);
            for (index, &place) in group.iter().enumerate() {
                xs[index] = normals[usize::from(place)];
                test_words[index] = words[usize::from(place)];
            }
            for (&place, factor) in group.iter().zip(full_test(shape, &xs, &test_words)) {
                tries[usize::from(place)] *= factor;
            }
        }
        keep_if(&tries, normals, |value| value.to_bits().cast_signed() > 0)
    }
}

const TESTED_TOGETHER: usize = 16;

/// 1 for each try that passes, and 0 for each other. It may be either for a negative cube.
#[inline(always)]
fn full_test(
    shape: Shape,
    xs: &[f64; TESTED_TOGETHER],
    words: &[u64; TESTED_TOGETHER],
) -> [f64; TESTED_TOGETHER] {
    let mut factors = [0.0; TESTED_TOGETHER];
    for (factor, (&x, &word)) in factors.iter_mut().zip(xs.iter().zip(words)) {
        let v = shape.cube(x).abs();
        let passes = ln(unit(word)) < 0.5 * (x * x) + shape.d * (1.0 - v + ln(v));
        *factor = if passes { 1.0 } else { 0.0 };
    }
    factors
}
