//! The words by which tables mark a value that is not there.

/// What pandas, NumPy, R, Excel and people write, in lower case.
const MISSING: [&str; 10] = [
    "", "-", "na", "nan", "-nan", "n/a", "#n/a", "<na>", "null", "none",
];

/// Whether the text of a cell, without its padding, stands for a missing value.
pub fn is_missing_value(cell: &str) -> bool {
    MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_missing_in_any_letter_case_but_only_as_a_whole_cell() {
        for cell in ["", "NA", "NaN", "#N/A", "<NA>", "None", "NULL", "-"] {
            assert!(is_missing_value(cell), "{cell}");
        }
        for cell in ["0", "name", "-1", "none left"] {
            assert!(!is_missing_value(cell), "{cell}");
        }
    }
}
