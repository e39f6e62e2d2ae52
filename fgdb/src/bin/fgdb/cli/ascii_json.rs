//! JSON that is all ASCII. PowerShell on Japanese Windows decodes a pipe as CP932, which would
//! garble anything else.

use serde::Serialize;

/// The value on one line, without the line's end.
pub(super) fn to_string(value: &impl Serialize) -> serde_json::Result<String> {
    let json = serde_json::to_string(value)?;
    if json.is_ascii() {
        return Ok(json);
    }
    // In JSON, other characters occur only within strings, where an escape means the same.
    let mut escaped = String::with_capacity(2 * json.len());
    for character in json.chars() {
        if character.is_ascii() {
            escaped.push(character);
            continue;
        }
        for unit in character.encode_utf16(&mut [0; 2]) {
            escaped += &format!("\\u{unit:04x}");
        }
    }
    Ok(escaped)
}
