//! The notation `out=name(a,b)`, in which a block states its name and its inputs.
#![allow(missing_docs)]

/// The words of a notation. Whether they are usable names is for the host to say.
pub struct Notation<'a> {
    pub result: &'a str,
    pub function: &'a str,
    pub inputs: Vec<&'a str>,
}

impl<'a> Notation<'a> {
    /// Allows spaces, a last comma and a comment, as an operation file does.
    pub fn parse(text: &'a str) -> Option<Self> {
        let code = text.split('#').next()?;
        let (result, call) = code.split_once('=')?;
        let (function, rest) = call.split_once('(')?;
        let list = rest.trim_end().strip_suffix(')')?;
        let mut inputs: Vec<_> = list.split(',').map(str::trim).collect();
        if inputs.last() == Some(&"") {
            inputs.pop();
        }
        Some(Self {
            result: result.trim(),
            function: function.trim(),
            inputs,
        })
    }
}
