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
