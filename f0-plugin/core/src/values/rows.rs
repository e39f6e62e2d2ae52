//! Up to a run of rows, column by column.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use crate::distribution::law::{Law, Meaning};
use crate::rounding::read_back;
use crate::settings::variable::Variable;
use crate::stream::run::Run;

pub(crate) struct Rows<'a> {
    /// For each column, the bits of its integers or of its real numbers.
    pub(super) runs: &'a [Run<u64>],
    pub(super) wanted: Range<usize>,
}

impl Rows<'_> {
    pub(crate) fn count(&self) -> usize {
        self.wanted.len()
    }

    /// The values of a column that is not continuous. Those of a choice are places in its list.
    pub(crate) fn integers(&self, column: usize) -> &[i64] {
        cast_slice(&self.runs[column][self.wanted.clone()])
    }

    /// The values of a continuous column, before any rounding.
    pub(crate) fn reals(&self, column: usize) -> &[f64] {
        cast_slice(&self.runs[column][self.wanted.clone()])
    }

    /// The bits of the numbers that a program would read from the column's text.
    pub(crate) fn copy_numbers(&self, column: usize, variable: &Variable, numbers: &mut [u64]) {
        if variable.law.is_continuous() {
            return read_back(
                variable.rounding,
                self.reals(column),
                cast_slice_mut(numbers),
            );
        }
        let integers = self.integers(column);
        let meanings: &[u64] = match &variable.law {
            Law::Choice(choice) => match &choice.meaning {
                Meaning::Integers(meanings) => cast_slice(meanings),
                Meaning::Reals(meanings) => cast_slice(meanings),
                Meaning::Labels => return numbers.copy_from_slice(cast_slice(integers)),
            },
            _ => return numbers.copy_from_slice(cast_slice(integers)),
        };
        for (number, &place) in numbers.iter_mut().zip(integers) {
            *number = meanings[place as usize];
        }
    }
}
