//! A table cut into pieces, which threads claim in order and then finish by themselves.

use std::ops::Range;

use fgdb_block::ParameterError;

use crate::distribution::law::Law;
use crate::settings::checked::Settings;
use crate::stream::run::{RUN, Run};
use crate::stream::words::CHUNK;
use crate::values::generator::Generator;
use crate::values::rows::Rows;

/// A piece that is drawn ahead has about this many values, which fit in a core's cache.
const VALUES_DRAWN_AHEAD: usize = 16_384;

pub(crate) struct Pieces<'a> {
    settings: &'a Settings,
    /// The rows that no piece has yet.
    rows: Range<u64>,
    /// If the pieces cannot be whole chunks, this draws each as it is claimed.
    shared: Option<Generator<'a>>,
}

pub(crate) struct Piece<'a> {
    settings: &'a Settings,
    /// Its wanted rows, all in one chunk unless they are drawn already.
    rows: Range<u64>,
    drawn: Option<Drawn>,
}

struct Drawn {
    /// A run of each column, and again.
    runs: Vec<Run<u64>>,
    /// For each such set of runs, the places of its wanted rows.
    wanted: Vec<Range<usize>>,
}

impl<'a> Pieces<'a> {
    /// `in_chunks` asks for whole chunks, which threads draw at the same time. Otherwise, and
    /// without replacement, the pieces are smaller and are drawn in turn.
    pub(crate) fn new(settings: &'a Settings, in_chunks: bool) -> Result<Self, ParameterError> {
        let mut laws = settings.variables.iter().map(|variable| &variable.law);
        let has_shuffle = laws.any(|law| matches!(law, Law::WithoutReplacement(_)));
        let rows = settings.rows.clone();
        let shared = (has_shuffle || !in_chunks).then(|| Generator::new(settings, rows.clone()));
        Ok(Self {
            settings,
            rows,
            shared: shared.transpose()?,
        })
    }

    pub(crate) fn are_whole_chunks(&self) -> bool {
        self.shared.is_none()
    }

    pub(crate) fn rows_left(&self) -> u64 {
        self.rows.end - self.rows.start
    }
}

impl<'a> Iterator for Pieces<'a> {
    type Item = Piece<'a>;

    /// A piece has no rows while the values before `offset` are being drawn.
    fn next(&mut self) -> Option<Piece<'a>> {
        if self.rows.is_empty() {
            return None;
        }
        let width = self.settings.variables.len();
        let drawn = self
            .shared
            .as_mut()
            .map(|generator| draw_ahead(generator, width));
        let count = match &drawn {
            Some(drawn) => drawn.wanted.iter().map(|places| places.len() as u64).sum(),
            None => self.rows_left().min(CHUNK - self.rows.start % CHUNK),
        };
        let rows = self.rows.start..self.rows.start + count;
        self.rows.start = rows.end;
        Some(Piece {
            settings: self.settings,
            rows,
            drawn,
        })
    }
}

fn draw_ahead(generator: &mut Generator, width: usize) -> Drawn {
    let sets = VALUES_DRAWN_AHEAD.div_ceil(RUN * width);
    let mut runs = Vec::with_capacity(sets * width);
    let mut wanted = Vec::new();
    while wanted.len() < sets && !generator.has_ended() {
        let start = runs.len();
        runs.resize(start + width, [0; RUN]);
        wanted.push(generator.draw(&mut runs[start..]));
    }
    Drawn { runs, wanted }
}

impl Piece<'_> {
    pub(crate) fn row_count(&self) -> usize {
        (self.rows.end - self.rows.start) as usize
    }

    /// Gives its rows to `take`, in order.
    pub(crate) fn for_each_run(&self, mut take: impl FnMut(Rows)) {
        let width = self.settings.variables.len();
        let mut give = |runs: &[Run<u64>], wanted: Range<usize>| {
            if !wanted.is_empty() {
                take(Rows { runs, wanted });
            }
        };
        if let Some(drawn) = &self.drawn {
            for (runs, wanted) in drawn.runs.chunks(width).zip(&drawn.wanted) {
                give(runs, wanted.clone());
            }
            return;
        }
        let generator = Generator::new(self.settings, self.rows.clone());
        let mut generator = generator.expect("only a shuffle can fail");
        let mut runs = vec![[0; RUN]; width];
        while !generator.has_ended() {
            let wanted = generator.draw(&mut runs);
            give(&runs, wanted);
        }
    }

    /// The number of its chunk, if it starts where that does and nothing is drawn yet.
    pub(crate) fn undrawn_chunk(&self) -> Option<u64> {
        let is_undrawn = self.drawn.is_none() && self.rows.start.is_multiple_of(CHUNK);
        is_undrawn.then_some(self.rows.start / CHUNK)
    }
}
