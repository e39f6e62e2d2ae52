//! A processor for which there are no kernels.

use crate::vector::fields::{Fields, ShortFields, Written};

#[derive(Clone, Copy)]
pub(crate) enum Kernels {}

impl Kernels {
    pub(crate) fn detect() -> Option<Self> {
        None
    }

    pub(crate) fn cut(self, _range: Fields, _words: &[u64], _values: &mut [i64]) -> usize {
        match self {}
    }

    pub(crate) fn short_lines(
        self,
        _range: &ShortFields,
        _words: &[u64],
        _out: &mut [u8],
    ) -> Written {
        match self {}
    }
}
