//! What the columns of a whole table hold, and so which of them can be plotted.

use crate::views::table::Doubts;
use crate::views::table::cell::Cell;

/// Only so many of the first columns are looked at.
pub(super) const MOST_COLUMNS: usize = 40;

/// It takes the rows one by one, and keeps none.
pub(super) struct Survey {
    pub(super) columns: Vec<Column>,
    pub(super) row_count: usize,
    /// How many cells the header has, or else the first row.
    width: usize,
    has_longer_row: bool,
}

/// The cells of one column, by what they stand for.
#[derive(Default)]
pub(super) struct Column {
    pub(super) numbers: usize,
    pub(super) infinite: usize,
    pub(super) texts: usize,
    /// The least and the greatest number.
    pub(super) ends: Option<(Number, Number)>,
    pub(super) has_fraction: bool,
    /// Some cell reads like `20,5` or `1,500`.
    has_comma: bool,
    /// Some cell reads like `1.200`.
    has_point_before_thousands: bool,
    /// Some cell reads like `0.5`, whose point cannot mark the thousands.
    has_decimal_point: bool,
}

#[derive(Clone)]
pub(super) struct Number {
    pub(super) value: f64,
    /// The exact value of a whole number, which a float may round.
    pub(super) whole: Option<i128>,
    pub(super) text: String,
}

impl Survey {
    pub(super) fn new(header: &[String]) -> Self {
        Self {
            columns: Vec::new(),
            row_count: 0,
            width: header.len(),
            has_longer_row: false,
        }
    }

    pub(super) fn add(&mut self, row: &[String]) {
        if self.width == 0 {
            self.width = row.len();
        }
        self.row_count += 1;
        self.has_longer_row |= row.iter().skip(self.width).any(|cell| !cell.is_empty());
        self.columns
            .resize_with(self.width.min(MOST_COLUMNS), Column::default);
        for (column, text) in self.columns.iter_mut().zip(row) {
            column.add(text.trim());
        }
    }

    /// Why no column can be plotted, as the end of a sentence.
    pub(super) fn doubt(&self, doubts: Doubts) -> Option<&'static str> {
        if self.has_longer_row {
            return Some("the rows do not line up");
        }
        doubts
            .about_first_row
            .then_some("line 2 may be a part of the header")
    }
}

impl Column {
    fn add(&mut self, text: &str) {
        if text.contains('.') {
            let may_mark_thousands = has_points_before_thousands(text);
            self.has_point_before_thousands |= may_mark_thousands;
            self.has_decimal_point |= !may_mark_thousands && text.parse::<f64>().is_ok();
        }
        match Cell::of(text) {
            Cell::Number(value) => self.add_number(value, text),
            Cell::Infinite => self.infinite += 1,
            Cell::Missing => {}
            Cell::Text if is_number_with_comma(text) => self.has_comma = true,
            Cell::Text => self.texts += 1,
        }
    }

    /// Of equal numbers the first is kept, so that an axis never runs backwards.
    fn add_number(&mut self, value: f64, text: &str) {
        let whole = as_whole(value, text);
        self.numbers += 1;
        self.has_fraction |= whole.is_none();
        let number = || Number {
            value,
            whole,
            text: text.into(),
        };
        let (least, greatest) = self.ends.get_or_insert_with(|| (number(), number()));
        if (value, whole) < (least.value, least.whole) {
            *least = number();
        }
        if (value, whole) > (greatest.value, greatest.whole) {
            *greatest = number();
        }
    }

    /// Why its numbers have two meanings, as the end of a sentence.
    pub(super) fn doubt(&self, doubts: Doubts) -> Option<&'static str> {
        if self.has_comma {
            return Some("a comma in a number could be a decimal point or mark the thousands");
        }
        let is_in_doubt =
            doubts.about_points && self.has_point_before_thousands && !self.has_decimal_point;
        is_in_doubt.then_some("a point in a number such as 1.200 could mark the thousands")
    }
}

/// The exact value of a number such as `3` or `3.0`, within the range of 64-bit integers.
pub(super) fn as_whole(value: f64, text: &str) -> Option<i128> {
    let is_whole = value.fract() == 0.0 && value.abs() <= u64::MAX as f64;
    is_whole.then(|| text.parse().unwrap_or(value as i128))
}

/// Whether a text is a number but for its commas.
fn is_number_with_comma(text: &str) -> bool {
    text.contains(',') && matches!(Cell::of(&text.replace([',', '.'], "")), Cell::Number(_))
}

/// Whether it reads like `1.200` or `-12.400.000`.
fn has_points_before_thousands(text: &str) -> bool {
    let mut groups = text.trim_start_matches('-').split('.');
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let first = groups.next().unwrap_or_default();
    (1..=3).contains(&first.len())
        && is_digits(first)
        && !first.starts_with('0')
        && groups.all(|group| group.len() == 3 && is_digits(group))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn doubt_of(cells: &[&str], about_points: bool) -> Option<&'static str> {
        let mut column = Column::default();
        for cell in cells {
            column.add(cell);
        }
        column.doubt(Doubts {
            about_first_row: false,
            about_points,
        })
    }

    #[test]
    fn a_point_is_in_doubt_only_between_semicolons_and_while_no_cell_settles_it() {
        assert!(doubt_of(&["1.200", "950", "12.400"], true).is_some());
        assert!(doubt_of(&["1.200.000", "950"], true).is_some());
        assert_eq!(doubt_of(&["1.200", "950"], false), None);
        assert_eq!(doubt_of(&["1.200", "0.125"], true), None);
        assert_eq!(doubt_of(&["1.200", "2.5"], true), None);
        assert!(doubt_of(&["20", "99,5"], false).is_some());
    }
}
