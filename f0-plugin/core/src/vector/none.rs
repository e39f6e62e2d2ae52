//! A processor for which there are no kernels.

use crate::distribution::Integers;
use crate::format::csv::Written;
use crate::stream::words::Words;
use crate::vector::ShortRange;

#[derive(Clone, Copy)]
pub(crate) enum Vectors {}

impl Vectors {
    pub(crate) fn detect() -> Option<Self> {
        None
    }

    pub(crate) fn run<T>(self, _work: impl FnOnce() -> T) -> T {
        match self {}
    }

    pub(crate) fn squeeze(self, _slots: &[u64], _out: &mut [u8]) -> usize {
        match self {}
    }

    pub(crate) fn cut(self, _range: Integers, _words: &Words, _values: &mut [i64]) -> usize {
        match self {}
    }

    pub(crate) fn short_lines(
        self,
        _range: &ShortRange,
        _words: &Words,
        _out: &mut [u8],
    ) -> Written {
        match self {}
    }
}
