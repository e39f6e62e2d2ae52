//! Draws the rows of a table in order, a run at a time.

use std::ops::Range;

use bytemuck::{Pod, cast_mut, cast_ref};
use fgdb_block::ParameterError;

use crate::distribution::arithmetic::scale_and_shift;
use crate::distribution::law::{Distribution, Law};
use crate::distribution::normals::Normals;
use crate::settings::checked::Settings;
use crate::stream::run::{RUN, Run, Source};
use crate::stream::words::{CHUNK, Chunk};
use crate::values::shuffle::Shuffle;
use crate::vector::vectorised;

pub(super) struct Generator<'a> {
    settings: &'a Settings,
    wanted: Range<u64>,
    /// The first row of the next run. It comes before `wanted` while rows are being skipped.
    next_row: u64,
    /// For each column, the source of the current chunk, from the first chunk with wanted rows on.
    sources: Vec<Option<Source<'a, u64>>>,
    /// The columns without replacement, whose values depend on all before them.
    shuffles: Vec<Shuffle>,
    normal_columns: Vec<NormalColumn>,
}

struct NormalColumn {
    column: usize,
    mean: f64,
    sd: f64,
}

impl<'a> Generator<'a> {
    pub(super) fn new(settings: &'a Settings, wanted: Range<u64>) -> Result<Self, ParameterError> {
        let mut shuffles = Vec::new();
        let mut normal_columns = Vec::new();
        for (column, variable) in settings.variables.iter().enumerate() {
            match variable.law {
                Law::WithoutReplacement(range) => {
                    shuffles.push(Shuffle::new(range, settings.chunk(column, 0), wanted.end)?);
                }
                Law::Normal { mean, sd } => normal_columns.push(NormalColumn { column, mean, sd }),
                _ => {}
            }
        }
        Ok(Self {
            settings,
            next_row: if shuffles.is_empty() {
                wanted.start / CHUNK * CHUNK
            } else {
                0
            },
            wanted,
            sources: Vec::new(),
            shuffles,
            normal_columns,
        })
    }

    pub(super) fn has_ended(&self) -> bool {
        self.next_row >= self.wanted.end
    }

    /// Draws the next run of each column, and returns the places of its wanted rows.
    pub(super) fn draw(&mut self, runs: &mut [Run<u64>]) -> Range<usize> {
        let chunk = self.next_row / CHUNK;
        if self.next_row.is_multiple_of(CHUNK) && chunk >= self.wanted.start / CHUNK {
            self.sources.clear();
            for (column, variable) in self.settings.variables.iter().enumerate() {
                self.sources
                    .push(open(&variable.law, self.settings.chunk(column, chunk)));
            }
        }
        for (source, run) in self.sources.iter_mut().zip(&mut *runs) {
            if let Some(source) = source {
                source(run);
            }
        }
        for shuffle in &mut self.shuffles {
            let column = shuffle.column();
            shuffle.draw(cast_mut(&mut runs[column]));
        }

        let place_of = |row: u64| row.saturating_sub(self.next_row).min(RUN as u64) as usize;
        let wanted = place_of(self.wanted.start)..place_of(self.wanted.end);
        self.next_row = self.next_row.saturating_add(RUN as u64);
        if !wanted.is_empty() {
            self.correlate(runs);
            for &NormalColumn { column, mean, sd } in &self.normal_columns {
                scale_and_shift(cast_mut::<_, Run<f64>>(&mut runs[column]), sd, mean);
            }
        }
        wanted
    }

    /// The last column comes first, since each is made of those before it.
    fn correlate(&self, runs: &mut [Run<u64>]) {
        let weights = &self.settings.correlation.weights;
        for (mixed, weights) in self.normal_columns.iter().zip(weights).rev() {
            let mut sums = [0.0; RUN];
            for (part, &weight) in self.normal_columns.iter().zip(weights) {
                add_weighted(&mut sums, weight, cast_ref(&runs[part.column]));
            }
            *cast_mut(&mut runs[mixed.column]) = sums;
        }
    }
}

/// A normal column's source gives standard values. A column without replacement has none.
fn open(law: &Law, chunk: Chunk) -> Option<Source<'_, u64>> {
    match law {
        Law::Integers(range) => Some(as_bits(range.source(chunk))),
        Law::WithoutReplacement(_) => None,
        Law::Counts(counts) => Some(as_bits(counts.source(chunk))),
        Law::Choice(choice) => Some(as_bits(choice.places.source(chunk))),
        Law::Reals(reals) => Some(as_bits(reals.distribution.source(chunk))),
        Law::Normal { .. } => {
            let mut normals = Normals::new(chunk.lane(0));
            Some(Box::new(move |run| normals.fill(cast_mut(run))))
        }
    }
}

fn as_bits<'a, T: Pod>(mut source: Source<'a, T>) -> Source<'a, u64> {
    Box::new(move |run| source(cast_mut(run)))
}

vectorised! {
    fn add_weighted(sums: &mut Run<f64>, weight: f64, values: &Run<f64>) {
        for (sum, value) in sums.iter_mut().zip(values) {
            *sum += weight * value;
        }
    }
}
