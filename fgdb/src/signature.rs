//! What a block's notation, such as `y=add(a,b)`, means to the host.

use fgdb_block::host::Notation;
use fgdb_store::syntax::{meaning, name};

#[derive(Debug, PartialEq)]
pub(crate) struct Signature {
    pub(crate) function: String,
    pub(crate) input_count: usize,
}

impl Signature {
    /// `None` unless the text is a notation of usable names that fixes the number of inputs.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let text: String = text.chars().map(meaning).collect();
        let notation = Notation::parse(&text)?;
        name::checked(notation.result).ok()?;
        for input in &notation.inputs {
            // `f(x, ...)` leaves the number open.
            if name::checked(input).ok()?.contains("..") {
                return None;
            }
        }
        Some(Self {
            function: name::checked(notation.function).ok()?,
            input_count: notation.inputs.len(),
        })
    }
}
