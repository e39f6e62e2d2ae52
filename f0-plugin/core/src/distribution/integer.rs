//! Each word is cut into fields from its low end. A field above `max - min` is dropped, and any
//! other gives `min + field`.

use fgdb_block::{Parameter, ParameterError, Params};

use crate::distribution::law::{Definition, Distribution, Law};
use crate::stream::run::{Kept, RUN, Run, Source};
use crate::stream::words::Chunk;
use crate::vector::{Fields, Kernels, vectorised};

pub(super) const DEFINITION: Definition = Definition {
    name: "integer",
    parameters,
    read,
};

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

fn read(params: &Params) -> Result<Law, ParameterError> {
    let min = params.get("min")?;
    let max = params.get("max")?;
    if min > max {
        let problem = format!("is {min}, which is above `max`, {max}");
        return Err(ParameterError::new("min", problem));
    }
    if params.get("replace")? {
        Ok(Law::Integers(Fields { min, max }))
    } else {
        Ok(Law::WithoutReplacement(Fields { min, max }))
    }
}

impl Distribution<i64> for Fields {
    fn source(&self, chunk: Chunk) -> Source<'_, i64> {
        let (mut words, mut kept) = (chunk.lane(0), Kept::new());
        let word_count = 1 << (RUN / self.in_a_word()).ilog2();
        let kernels = Kernels::detect().filter(|_| self.in_a_word() <= 8);
        let plain_cut = match self.in_a_word() {
            1 => cut::<1>,
            2 => cut::<2>,
            3 => cut::<3>,
            4 => cut::<4>,
            5 => cut::<5>,
            6 => cut::<6>,
            7 => cut::<7>,
            8 => cut::<8>,
            _ => cut::<0>,
        };
        Box::new(move |run| {
            kept.fill(run, |room| match kernels {
                Some(kernels) => kernels.cut(*self, words.take(word_count), room),
                None => plain_cut(*self, words.take(word_count), room),
            });
        })
    }
}

vectorised! {
    /// With `FIELDS` in a word, or any number if that is 0. A constant lets the loop unroll.
    fn cut<const FIELDS: usize>(range: Fields, words: &[u64], room: &mut Run<i64>) -> usize {
        let (span, bits) = (range.span(), range.bits());
        let fields = if FIELDS == 0 { range.in_a_word() } else { FIELDS };
        let mask = u64::MAX >> (u64::BITS - bits);
        let mut kept = 0;
        for &word in words {
            let mut rest = word;
            for _ in 0..fields {
                let field = rest & mask;
                room[kept % RUN] = range.min.wrapping_add_unsigned(field);
                kept += usize::from(field <= span);
                rest = rest.wrapping_shr(bits);
            }
        }
        kept
    }
}
