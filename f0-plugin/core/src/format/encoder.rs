//! What every format does.

use crate::values::pieces::Piece;

/// A format, for one table.
pub(crate) trait Encoding: Sync {
    /// The bytes before the first row.
    fn header(&self) -> Vec<u8>;

    /// No row has more bytes.
    fn widest_row(&self) -> usize;

    /// Each thread has an encoder of its own.
    fn encoder(&self) -> Encoder<'_>;
}

/// Adds the rows of a piece.
pub(crate) type Encoder<'a> = Box<dyn FnMut(&Piece, &mut Bytes) + 'a>;

/// Bytes that are written in place. Their memory is cleared only once, however often it is used.
#[derive(Default)]
pub(crate) struct Bytes {
    memory: Vec<u8>,
    length: usize,
}

impl Bytes {
    /// At least that much room, after the bytes so far.
    #[inline]
    pub(crate) fn room(&mut self, count: usize) -> &mut [u8] {
        if self.memory.len() < self.length + count {
            self.memory.resize(self.length + count, 0);
        }
        &mut self.memory[self.length..]
    }

    /// That many bytes at the start of the room count now.
    pub(crate) fn keep(&mut self, count: usize) {
        self.length += count;
    }

    pub(crate) fn truncate(&mut self, length: usize) {
        self.length = length;
    }

    /// The bytes, and then all the room that they have had.
    pub(crate) fn with_room(&self) -> &[u8] {
        &self.memory
    }

    pub(crate) fn as_slice(&self) -> &[u8] {
        &self.memory[..self.length]
    }
}
