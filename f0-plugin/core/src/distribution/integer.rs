//! Each word is cut into fields from its low end. A field above `max - min` is dropped, and any
//! other gives `min + field`.

use fgdb_block::{Parameter, ParameterError, Params};

use crate::distribution::{Definition, Distribution, Draw};
use crate::stream::words::Words;
use crate::vector::Vectors;

pub(super) const DEFINITION: Definition = Definition {
    name: "integer",
    parameters,
    read,
};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Integers {
    pub(crate) min: i64,
    pub(crate) max: i64,
}

fn parameters() -> Vec<Parameter> {
    let signed = |name, help| Parameter::integer(name, help).min(i64::MIN).max(i64::MAX);
    vec![
        signed("min", "The least integer").default(0),
        signed("max", "The greatest integer").default(999),
        Parameter::string("replace", "Whether an integer may come more than once")
            .choices([true, false])
            .default(true),
    ]
}

fn read(params: &Params) -> Result<Draw, ParameterError> {
    let min = params.get("min")?;
    let max = params.get("max")?;
    if min > max {
        let problem = format!("is {min}, which is above `max`, {max}");
        return Err(ParameterError::new("min", problem));
    }
    if params.get("replace")? {
        Ok(Draw::Integers(Integers { min, max }))
    } else {
        Ok(Draw::WithoutReplacement(Integers { min, max }))
    }
}

impl Integers {
    /// The largest field that gives a value.
    pub(crate) fn span(self) -> u64 {
        self.max.abs_diff(self.min)
    }

    /// The width of a field.
    pub(crate) fn bits(self) -> u32 {
        (u64::BITS - self.span().leading_zeros()).max(1)
    }

    pub(crate) fn fields_in_a_word(self) -> usize {
        (u64::BITS / self.bits()) as usize
    }

    /// With `FIELDS` in a word, or any number if that is 0. A constant lets the loop unroll.
    fn cut<const FIELDS: usize>(self, words: &Words, values: &mut [i64]) -> usize {
        let (span, bits) = (self.span(), self.bits());
        let fields = if FIELDS == 0 {
            self.fields_in_a_word()
        } else {
            FIELDS
        };
        let mask = u64::MAX >> (u64::BITS - bits);
        let mut kept = 0;
        for word in words {
            let mut word = u64::from_le_bytes(*word);
            for _ in 0..fields {
                let field = word & mask;
                // A dropped field is written too, and then overwritten. A branch on a random
                // field would often be mispredicted.
                values[kept] = self.min.wrapping_add_unsigned(field);
                kept += usize::from(field <= span);
                word = word.wrapping_shr(bits);
            }
        }
        kept
    }
}

impl Distribution<i64> for Integers {
    fn convert(&self, words: &Words, values: &mut [i64]) -> usize {
        let fields = self.fields_in_a_word();
        if fields <= 8
            && let Some(vectors) = Vectors::detect()
        {
            return vectors.cut(*self, words, values);
        }
        match fields {
            1 => self.cut::<1>(words, values),
            2 => self.cut::<2>(words, values),
            3 => self.cut::<3>(words, values),
            4 => self.cut::<4>(words, values),
            _ => self.cut::<0>(words, values),
        }
    }

    fn most_from_a_word(&self) -> usize {
        self.fields_in_a_word()
    }
}
