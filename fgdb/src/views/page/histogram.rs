//! The histogram of a column of numbers. It counts them one by one, once their ends are known.

use serde::Serialize;

use crate::views::page::columns::{Column, Number, as_whole};
use crate::views::table::cell::Cell;

const BINS: usize = 20;
/// Whole numbers within a range of this many get a bar each.
const MOST_SINGLE_BINS: u128 = 40;

#[derive(Serialize)]
pub(super) struct Histogram {
    /// The column's name, or else its number.
    pub(super) column: String,
    /// The ends are as the file has them, since a float rounds a large integer.
    min: String,
    max: String,
    bins: Vec<usize>,
    /// How many whole numbers each bin spans, if they differ by one. A bar's height is its count
    /// divided by this, so that values which are spread evenly give even bars.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    spans: Vec<u64>,
    /// How many rows it leaves out, as in "2 missing".
    #[serde(rename = "leftOut", skip_serializing_if = "Vec::is_empty")]
    left_out: Vec<String>,
    #[serde(skip)]
    range: Range,
}

#[derive(Clone, Copy)]
enum Range {
    /// It has `span` whole numbers.
    Whole { least: i128, span: u128 },
    /// These are halves, whose difference cannot overflow.
    Fractions { half_least: f64, half_span: f64 },
}

impl Histogram {
    /// It is still empty. `None` unless the column has more numbers than texts.
    pub(super) fn of(name: String, column: &Column, row_count: usize) -> Option<Self> {
        let (least, greatest) = column
            .ends
            .as_ref()
            .filter(|_| column.numbers > column.texts)?;
        let range = Range::between(least, greatest, column.has_fraction);
        let missing = row_count - column.numbers - column.infinite - column.texts;
        let kinds = [
            (missing, "missing"),
            (column.infinite, "infinite"),
            (column.texts, "with text"),
        ];
        let left_out = kinds.into_iter().filter(|&(count, _)| count > 0);
        Some(Self {
            column: name,
            min: least.text.clone(),
            max: greatest.text.clone(),
            bins: vec![0; range.bin_count()],
            spans: range.uneven_spans(),
            left_out: left_out
                .map(|(count, kind)| format!("{count} {kind}"))
                .collect(),
            range,
        })
    }

    pub(super) fn count(&mut self, cell: &str) {
        let Cell::Number(value) = Cell::of(cell) else {
            return;
        };
        let count = self.bins.len();
        let bin = match self.range {
            Range::Whole { least, span } => {
                let whole = as_whole(value, cell.trim()).unwrap_or(least);
                (whole.abs_diff(least) * count as u128 / span) as usize
            }
            Range::Fractions {
                half_least,
                half_span,
            } => ((value / 2.0 - half_least) / half_span * count as f64) as usize,
        };
        self.bins[bin.min(count - 1)] += 1;
    }
}

impl Range {
    fn between(least: &Number, greatest: &Number, has_fraction: bool) -> Self {
        match (least.whole, greatest.whole) {
            (Some(least), Some(greatest)) if !has_fraction => Self::Whole {
                least,
                span: greatest.abs_diff(least) + 1,
            },
            _ => Self::Fractions {
                half_least: least.value / 2.0,
                half_span: greatest.value / 2.0 - least.value / 2.0,
            },
        }
    }

    fn bin_count(self) -> usize {
        match self {
            Self::Whole {
                span: span @ ..=MOST_SINGLE_BINS,
                ..
            } => span as usize,
            Self::Fractions { half_span: 0.0, .. } => 1,
            _ => BINS,
        }
    }

    fn uneven_spans(self) -> Vec<u64> {
        let count = self.bin_count() as u128;
        match self {
            // In a wider range, one number more or less in a bin cannot be seen.
            Self::Whole { span, .. } if span % count != 0 && span < 1000 * count => {
                let start = |bin: u128| (bin * span).div_ceil(count) as u64;
                (0..count).map(|bin| start(bin + 1) - start(bin)).collect()
            }
            _ => Vec::new(),
        }
    }
}
