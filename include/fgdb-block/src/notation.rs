//! The notation `out=name(a,b)`, in which a block states its name and its inputs.

/// The words of a notation. Whether they are usable names is for the host to say.
#[derive(Clone, Debug, PartialEq)]
pub struct Notation<'a> {
    /// The word before the `=`.
    pub result: &'a str,
    /// The block's name.
    pub function: &'a str,
    /// A word for each input.
    pub inputs: Vec<&'a str>,
}

impl<'a> Notation<'a> {
    /// Allows spaces, full-width signs, a last comma and a comment, as an operation file does.
    pub fn parse(text: &'a str) -> Option<Self> {
        let code = text.split(['#', '＃']).next()?;
        let (result, call) = code.split_once(['=', '＝'])?;
        let (function, rest) = call.split_once(['(', '（'])?;
        let list = rest.trim_end().strip_suffix([')', '）'])?;
        let mut inputs: Vec<_> = list.split([',', '，', '、', '､']).map(str::trim).collect();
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn full_width_signs_mean_the_same() {
        let plain = Notation::parse("y=f(a,b)");
        assert_eq!(plain.as_ref().unwrap().inputs, ["a", "b"]);
        assert_eq!(Notation::parse("y　＝f（a、b，）　＃ 説明"), plain);
    }
}
