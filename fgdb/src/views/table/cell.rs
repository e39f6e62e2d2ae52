//! What the text of a cell stands for.

/// How pandas, NumPy, R and Excel write a value that is not there, in lower case.
const MISSING: [&str; 9] = [
    "", "na", "nan", "-nan", "n/a", "#n/a", "<na>", "null", "none",
];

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
        if MISSING.iter().any(|word| text.eq_ignore_ascii_case(word)) {
            return Self::Missing;
        }
        match text.parse::<f64>() {
            Ok(number) if number.is_finite() => Self::Number(number),
            Ok(number) if number.is_infinite() => Self::Infinite,
            _ => Self::Text,
        }
    }
}
