//! How the values of a column are made: their law, and their rounding.

use std::sync::Arc;

use fgdb_block::ParameterError;

use crate::distribution::law::{Law, Meaning, overflow};
use crate::distribution::normals::MOST_DEVIATIONS;
use crate::rounding::Rounding;
use crate::settings::manifest::Declared;

/// A correlated value is a sum of up to 256 normal values, whose weights have squares that add up
/// to 1. So it can be this many times as large as each.
const MOST_GROWTH: f64 = 16.0;

/// The columns of one `columns` list share it.
#[derive(Debug)]
pub(crate) struct Variable {
    pub(crate) law: Law,
    pub(crate) rounding: Option<Rounding>,
    /// No value of a continuous law is further from 0.
    pub(crate) reach: f64,
}

/// What the settings as a whole say about each variable.
#[derive(Clone, Copy)]
pub(super) struct Shared {
    /// For a continuous variable that gives none.
    pub(super) decimals: Option<u8>,
    pub(super) is_correlated: bool,
}

impl Variable {
    pub(super) fn read<'a>(
        declared: &Declared,
        given: impl IntoIterator<Item = (&'a str, &'a str)>,
        shared: Shared,
    ) -> Result<Arc<Self>, ParameterError> {
        let params = declared.manifest.resolve(given)?;
        let law = (declared.definition.read)(&params)?;
        let decimals = params.optional("decimals")?;
        let (bounds, keeps_bounds) = match &law {
            Law::Reals(reals) => (reals.bounds.clone(), reals.keeps_bounds),
            Law::Normal { mean, sd } => {
                let growth = if shared.is_correlated {
                    MOST_GROWTH
                } else {
                    1.0
                };
                let spread = growth * MOST_DEVIATIONS * sd;
                if !(mean.abs() + spread).is_finite() {
                    return Err(overflow("sd"));
                }
                (mean - spread..mean + spread, false)
            }
            _ if decimals.is_some() => {
                let problem = format!("is not for distribution={}", declared.definition.name);
                return Err(ParameterError::new("decimals", problem));
            }
            _ => (0.0..0.0, false),
        };
        let reach = bounds.start.abs().max(bounds.end.abs());
        let decimals = decimals.or(shared.decimals).filter(|_| law.is_continuous());
        let rounding = decimals.map(|decimals| Rounding::new(decimals, bounds, keeps_bounds));
        Ok(Arc::new(Self {
            law,
            rounding: rounding.transpose()?,
            reach,
        }))
    }

    /// What its values are in memory.
    pub(crate) fn kind(&self) -> Kind<'_> {
        match &self.law {
            Law::Choice(choice) => match choice.meaning {
                Meaning::Integers(_) => Kind::Integers,
                Meaning::Reals(_) => Kind::Reals,
                Meaning::Labels => Kind::Labels(&choice.texts),
            },
            law if law.is_continuous() => Kind::Reals,
            _ => Kind::Integers,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind<'a> {
    Integers,
    Reals,
    /// Integers, which are places in this list.
    Labels(&'a [String]),
}
