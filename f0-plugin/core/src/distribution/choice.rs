//! One of the user's values, from a `count_table` with a strip for each.

use fgdb_block::{Parameter, ParameterError, Params};

use crate::cell::text_problem;
use crate::distribution::count_table::Tabled;
use crate::distribution::law::{Choice, Definition, Law, Meaning};
use crate::distribution::strips::{Counts, Strip};
use crate::syntax;

pub(super) const DEFINITION: Definition = Definition {
    name: "choice",
    parameters,
    read,
};

const MAX_VALUES: usize = 100_000;
const MAX_NUMBER_CHARS: usize = 255;

/// Each weight as a part of the largest, so that their sum is finite.
#[derive(Debug)]
struct Weights(Vec<f64>);

fn parameters() -> Vec<Parameter> {
    vec![
        Parameter::string("values", "The numbers or labels, with commas between them"),
        Parameter::string(
            "weights",
            "A weight for each value; without them, all are as likely",
        ),
    ]
}

fn read(params: &Params) -> Result<Law, ParameterError> {
    let texts = syntax::list("values", &params.get::<String>("values")?)?;
    if texts.len() > MAX_VALUES {
        return Err(ParameterError::new(
            "values",
            format!("has more than {MAX_VALUES} items"),
        ));
    }
    for text in texts.iter().filter(|text| as_real(text).is_none()) {
        if let Some(reason) = text_problem(text) {
            return Err(ParameterError::new(
                "values",
                format!("cannot have {text:?}: {reason}"),
            ));
        }
    }
    let weights = match params.optional::<String>("weights")? {
        Some(list) => read_weights(&list, texts.len())?,
        None => Weights(vec![1.0; texts.len()]),
    };
    Ok(Law::Choice(Choice {
        places: Tabled::boxed(weights),
        meaning: meaning_of(&texts),
        texts,
    }))
}

fn read_weights(list: &str, value_count: usize) -> Result<Weights, ParameterError> {
    let weights = syntax::numbers("weights", list)?;
    let largest = weights.iter().copied().fold(0.0, f64::max);
    let problem = if weights.len() != value_count {
        format!(
            "has {} item(s), and `values` has {value_count}",
            weights.len()
        )
    } else if let Some(negative) = weights.iter().find(|&&weight| weight < 0.0) {
        format!("has {negative:?}, which is below 0")
    } else if largest == 0.0 {
        "must have one that is above 0".into()
    } else {
        return Ok(Weights(
            weights.iter().map(|weight| weight / largest).collect(),
        ));
    };
    Err(ParameterError::new("weights", problem))
}

fn meaning_of(texts: &[String]) -> Meaning {
    if let Ok(integers) = texts.iter().map(|text| text.parse()).collect() {
        Meaning::Integers(integers)
    } else if let Some(reals) = texts
        .iter()
        .map(|text| as_real(text).filter(|&real| keeps_digits(text, real)))
        .collect()
    {
        Meaning::Reals(reals)
    } else {
        Meaning::Labels
    }
}

/// A long whole number, such as an id, stays text if a float would change it.
fn keeps_digits(text: &str, real: f64) -> bool {
    let digits = text.trim_start_matches(['+', '-', '0']);
    let is_whole = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    !is_whole || digits == format!("{:.0}", real.abs())
}

fn as_real(text: &str) -> Option<f64> {
    let number: f64 = text.parse().ok()?;
    (number.is_finite() && text.len() <= MAX_NUMBER_CHARS).then_some(number)
}

impl Counts for Weights {
    fn probability(&self, place: u64) -> f64 {
        self.0[place as usize]
    }

    fn strips(&self) -> Vec<Strip> {
        let places = (0..).zip(&self.0);
        places
            .map(|(place, &weight)| Strip::single(place, weight))
            .collect()
    }
}
