//! A word gives low + (high − low) · unit, unless rounding has made that `high`.

use fgdb_block::{Parameter, ParameterError, Params};

use crate::distribution::arithmetic::unit;
use crate::distribution::law::{Definition, Distribution, Law, Reals, overflow};
use crate::stream::run::{Kept, RUN, Run, Source, keep_if};
use crate::stream::words::Chunk;
use crate::vector::vectorised;

pub(super) const DEFINITION: Definition = Definition {
    name: "uniform",
    parameters,
    read,
};

#[derive(Debug)]
struct Uniform {
    low: f64,
    high: f64,
}

fn parameters() -> Vec<Parameter> {
    vec![
        Parameter::number("low", "The least value").default(0),
        Parameter::number("high", "The values are below this").default(1),
    ]
}

fn read(params: &Params) -> Result<Law, ParameterError> {
    let low: f64 = params.get("low")?;
    let high: f64 = params.get("high")?;
    if low >= high {
        let problem = format!("is {low:?}, which is not below `high`, {high:?}");
        return Err(ParameterError::new("low", problem));
    }
    if !(high - low).is_finite() {
        return Err(overflow("high"));
    }
    Ok(Law::Reals(Reals {
        distribution: Box::new(Uniform { low, high }),
        bounds: low..high,
        keeps_bounds: true,
    }))
}

impl Distribution<f64> for Uniform {
    fn source(&self, chunk: Chunk) -> Source<'_, f64> {
        let (mut words, mut kept) = (chunk.lane(0), Kept::new());
        Box::new(move |run| kept.fill(run, |room| spread(words.array(), self.low, self.high, room)))
    }
}

vectorised! {
    fn spread(words: &Run<u64>, low: f64, high: f64, room: &mut Run<f64>) -> usize {
        let mut kept = 0;
        for (value, &word) in room.iter_mut().zip(words) {
            *value = low + (high - low) * unit(word);
            kept += usize::from(*value < high);
        }
        if kept < RUN {
            let all = *room;
            keep_if(&all, room, |value| value < high);
        }
        kept
    }
}
