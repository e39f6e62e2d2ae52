//! The pieces of a run, in order.

use std::ops::Range;

use fgdb_block::ParameterError;

use crate::distribution::Draw;
use crate::settings::Settings;
use crate::stream::words::Piece;
use crate::values::shuffle::Shuffle;

pub(crate) struct Pieces<'a> {
    settings: &'a Settings,
    pub(crate) chunks: Range<u64>,
    /// Without replacement, one for each column.
    shuffles: Vec<Shuffle>,
}

/// A piece that any thread can finish by itself.
pub(crate) struct Claimed {
    pub(crate) piece: Piece,
    /// Without replacement, the values of each column, since they depend on the pieces before.
    pub(crate) drawn: Vec<Vec<i64>>,
}

impl<'a> Pieces<'a> {
    pub(crate) fn new(settings: &'a Settings) -> Result<Self, ParameterError> {
        let mut chunks = Piece::chunks(settings);
        let mut shuffles = Vec::new();
        if let Draw::WithoutReplacement(range) = settings.draw {
            chunks.start = 0;
            for column in 0..settings.columns.len() {
                shuffles.push(Shuffle::new(settings, range, column).map_err(|_| too_large())?);
            }
        }
        Ok(Self {
            settings,
            chunks,
            shuffles,
        })
    }
}

impl Iterator for Pieces<'_> {
    type Item = Claimed;

    fn next(&mut self) -> Option<Claimed> {
        let piece = Piece::of(self.settings, self.chunks.next()?);
        let mut drawn = Vec::new();
        for shuffle in &mut self.shuffles {
            drawn.push(shuffle.draw(self.settings, piece));
        }
        Some(Claimed { piece, drawn })
    }
}

pub(crate) fn too_large() -> ParameterError {
    ParameterError::new("n", "is too large to hold in memory")
}
