//! The histograms of a table's columns of numbers.

use fgdb_store::listed;
use serde::Serialize;

use crate::views::page::preview::clip;
use crate::views::table::Table;
use crate::views::table::cell::Cell;

const BINS: usize = 20;
const MOST_HISTOGRAMS: usize = 12;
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
}

/// The cells of one column, by what they stand for.
#[derive(Default)]
struct Column<'a> {
    numbers: Vec<Sample<'a, f64>>,
    missing: usize,
    infinite: usize,
    texts: usize,
    /// How many cells read like `20,5` or `1,500`.
    with_comma: usize,
}

struct Sample<'a, T> {
    value: T,
    text: &'a str,
}

/// What can be drawn of one table.
pub(super) struct Histograms {
    pub(super) drawn: Vec<Histogram>,
    /// A sentence that says why the table, or a column of numbers, has none.
    pub(super) why_not: Option<String>,
}

pub(super) fn of(table: &Table) -> Histograms {
    if !table.is_regular() {
        return Histograms::none("the rows do not line up");
    }
    let mut drawn = Vec::new();
    let mut with_commas = Vec::new();
    let width = table.rows.iter().map(Vec::len).max().unwrap_or(0);
    for column_index in 0..width {
        let name = table.columns.get(column_index);
        // pandas writes its row index first, and gives it no name.
        if column_index == 0 && width > 1 && name.is_some_and(String::is_empty) {
            continue;
        }
        let name = name.filter(|name| !name.is_empty());
        let name = name.map_or_else(|| format!("column {}", column_index + 1), |name| clip(name));
        let column = Column::read(table, column_index);
        if column.with_comma > 0 {
            with_commas.push(name);
        } else if column.numbers.len() > column.texts && drawn.len() < MOST_HISTOGRAMS {
            drawn.push(column.histogram(name));
        }
    }
    let mut why_not = None;
    if !with_commas.is_empty() {
        why_not = Some(format!(
            "There is no histogram of {}, since a comma in a number could be a decimal point or \
             mark the thousands.",
            listed(with_commas)
        ));
    } else if drawn.is_empty() {
        return Histograms::none("no column is mostly finite numbers");
    }
    // One row is seen whole in the table.
    if table.rows.len() == 1 {
        drawn.clear();
    }
    Histograms { drawn, why_not }
}

impl Histograms {
    fn none(reason: &str) -> Self {
        Self {
            drawn: Vec::new(),
            why_not: Some(format!("There is no histogram, since {reason}.")),
        }
    }
}

/// Whether a text is a number but for its commas.
fn is_number_with_comma(text: &str) -> bool {
    text.contains(',') && matches!(Cell::of(&text.replace([',', '.'], "")), Cell::Number(_))
}

impl<'a> Column<'a> {
    fn read(table: &'a Table, column_index: usize) -> Self {
        let mut column = Self::default();
        for row in &table.rows {
            let text = row.get(column_index).map_or("", |cell| cell.trim());
            match Cell::of(text) {
                Cell::Number(value) => column.numbers.push(Sample { value, text }),
                Cell::Infinite => column.infinite += 1,
                Cell::Missing => column.missing += 1,
                Cell::Text if is_number_with_comma(text) => column.with_comma += 1,
                Cell::Text => column.texts += 1,
            }
        }
        column
    }

    /// The column has at least one number.
    fn histogram(&self, name: String) -> Histogram {
        let whole: Option<Vec<_>> = self.numbers.iter().map(as_whole).collect();
        let mut histogram = match whole {
            Some(samples) => of_whole_numbers(&samples),
            None => of_fractions(&self.numbers),
        };
        histogram.column = name;
        let kinds = [
            (self.missing, "missing"),
            (self.infinite, "infinite"),
            (self.texts, "with text"),
        ];
        for (count, kind) in kinds {
            if count > 0 {
                histogram.left_out.push(format!("{count} {kind}"));
            }
        }
        histogram
    }
}

/// The exact value of a number such as `3` or `3.0`, within the range of 64-bit integers.
fn as_whole<'a>(&Sample { value, text }: &Sample<'a, f64>) -> Option<Sample<'a, i128>> {
    if value.fract() != 0.0 || value.abs() > u64::MAX as f64 {
        return None;
    }
    let value = text.parse().unwrap_or(value as i128);
    Some(Sample { value, text })
}

fn of_whole_numbers(samples: &[Sample<i128>]) -> Histogram {
    let (least, greatest) = ends(samples);
    let span = greatest.value.abs_diff(least.value) + 1;
    let count = if span <= MOST_SINGLE_BINS {
        span
    } else {
        BINS as u128
    };
    let mut histogram = Histogram::between(least, greatest, count as usize);
    for sample in samples {
        histogram.bins[(sample.value.abs_diff(least.value) * count / span) as usize] += 1;
    }
    // Beyond this, one number more or less in a bin cannot be seen.
    if span % count != 0 && span < 1000 * count {
        let start = |bin: u128| (bin * span).div_ceil(count) as u64;
        histogram.spans = (0..count).map(|bin| start(bin + 1) - start(bin)).collect();
    }
    histogram
}

fn of_fractions(samples: &[Sample<f64>]) -> Histogram {
    let (least, greatest) = ends(samples);
    // The difference of two halves cannot overflow.
    let above_least = |value: f64| value / 2.0 - least.value / 2.0;
    let span = above_least(greatest.value);
    let count = if span > 0.0 { BINS } else { 1 };
    let mut histogram = Histogram::between(least, greatest, count);
    for sample in samples {
        let bin = above_least(sample.value) / span * count as f64;
        histogram.bins[(bin as usize).min(count - 1)] += 1;
    }
    histogram
}

/// The least and the greatest. Of equal ones the first is taken, so the axis never runs backwards.
fn ends<'a, T: PartialOrd>(samples: &'a [Sample<'a, T>]) -> (&'a Sample<'a, T>, &'a Sample<'a, T>) {
    let mut least = &samples[0];
    let mut greatest = &samples[0];
    for sample in samples {
        if sample.value < least.value {
            least = sample;
        }
        if sample.value > greatest.value {
            greatest = sample;
        }
    }
    (least, greatest)
}

impl Histogram {
    fn between<T>(least: &Sample<T>, greatest: &Sample<T>, bin_count: usize) -> Self {
        Self {
            column: String::new(),
            min: clip(least.text),
            max: clip(greatest.text),
            bins: vec![0; bin_count],
            spans: Vec::new(),
            left_out: Vec::new(),
        }
    }
}
