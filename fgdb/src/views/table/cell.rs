//! What the text of a cell stands for.

use fgdb_block::host::is_missing_value;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cell {
    Number(f64),
    Infinite,
    Missing,
    Text,
}

impl Cell {
    pub(crate) fn of(text: &str) -> Self {
        let text = text.trim();
        if is_missing_value(text) {
            return Self::Missing;
        }
        match text.parse::<f64>() {
            Ok(number) if number.is_finite() => Self::Number(number),
            Ok(number) if number.is_infinite() => Self::Infinite,
            _ => Self::Text,
        }
    }
}
