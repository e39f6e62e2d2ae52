//! `REF/FILE`.

use crate::references::cursor::meaning;

/// Splits it at the first slash outside a member's brackets. The file is empty if there is none.
pub fn split_file(text: &str) -> (&str, String) {
    let mut is_in_brackets = false;
    let mut open_quote = None;
    for (offset, c) in text.char_indices() {
        match meaning(c) {
            sign if open_quote == Some(sign) => open_quote = None,
            _ if open_quote.is_some() => {}
            sign @ ('"' | '\'') if is_in_brackets => open_quote = Some(sign),
            '[' => is_in_brackets = true,
            ']' => is_in_brackets = false,
            '/' | '\\' if !is_in_brackets => {
                let mut file = text[offset + c.len_utf8()..].to_owned();
                if cfg!(windows) {
                    file = file.replace('\\', "/");
                }
                return (&text[..offset], file.trim_end_matches('/').into());
            }
            _ => {}
        }
    }
    (text, String::new())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_slash_outside_brackets_starts_the_file() {
        for (text, block, file) in [
            ("y", "y", ""),
            ("y/plots/", "y", "plots"),
            ("x[1/2]/a/b.csv", "x[1/2]", "a/b.csv"),
            ("x[']/']/b.csv", "x[']/']", "b.csv"),
        ] {
            assert_eq!(split_file(text), (block, file.into()));
        }
    }
}
