//! What one cell of a CSV file means.

/// A cell without its padding, the quotes that padding hid, and empty cells after `;` or a tab.
pub(crate) fn tidy(cell: &str) -> &str {
    let padding = |c: char| c.is_whitespace() || c == '\u{feff}';
    let cell = cell
        .trim_start_matches(padding)
        .trim_end_matches(|c| padding(c) || c == ';');
    cell.strip_prefix('"')
        .and_then(|cell| cell.strip_suffix('"'))
        .map_or(cell, str::trim)
}

/// Whether taking this cell for a header could drop a value: `1.5`, `12x`, `$3`, `N/A`, `#DIV/0!`.
pub(crate) fn resembles_value(cell: &str) -> bool {
    const MISSING: [&str; 6] = ["na", "n/a", "#n/a", "null", "none", "-"];
    let starts_with_digit = |part: &str| {
        part.chars()
            .find(|c| c.is_alphanumeric())
            .is_some_and(char::is_numeric)
    };
    cell.split([';', '\t']).any(starts_with_digit)
        || cell.parse::<f64>().is_ok()
        || (cell.starts_with('#') && cell.ends_with(['!', '?']))
        || MISSING
            .iter()
            .any(|marker| cell.eq_ignore_ascii_case(marker))
}
