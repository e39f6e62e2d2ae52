//! What one cell of a CSV file means.

/// How spreadsheets and data frames mark a missing value, in lower case.
const MISSING: [&str; 6] = ["na", "n/a", "#n/a", "null", "none", "-"];

/// A cell without its padding, the quotes that padding hid, and empty cells after `;` or a tab.
pub(crate) fn trim_cell(cell: &str) -> &str {
    let is_padding = |c: char| c.is_whitespace() || c == '\u{feff}';
    let cell = cell.trim_start_matches(is_padding);
    let cell = cell.trim_end_matches(|c| is_padding(c) || c == ';');
    let quoted = cell
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    match quoted {
        Some(inner) => inner.trim(),
        None => cell,
    }
}

/// Whether taking this cell for a header could drop a value: `1.5`, `12x`, `$3`, `N/A`, `#DIV/0!`.
pub(crate) fn resembles_value(cell: &str) -> bool {
    let is_spreadsheet_error = cell.starts_with('#') && cell.ends_with(['!', '?']);
    let is_missing = MISSING.iter().any(|mark| cell.eq_ignore_ascii_case(mark));
    cell.split([';', '\t']).any(starts_with_digit)
        || cell.parse::<f64>().is_ok()
        || is_spreadsheet_error
        || is_missing
}

/// Signs and symbols before the digit do not count.
fn starts_with_digit(text: &str) -> bool {
    let first = text.chars().find(|c| c.is_alphanumeric());
    first.is_some_and(char::is_numeric)
}
