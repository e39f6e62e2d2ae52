//! From values to bytes.

pub(crate) mod csv;
pub(crate) mod encoder;
pub(crate) mod npy;

use fgdb_block::ParameterError;

use crate::format::encoder::Encoding;
use crate::settings::checked::{Format, Settings};

pub(crate) fn encoding_of(settings: &Settings) -> Result<Box<dyn Encoding + '_>, ParameterError> {
    match settings.format {
        Format::Csv => Ok(Box::new(csv::table::Csv::new(settings))),
        Format::Npy => Ok(Box::new(npy::Npy::new(settings)?)),
    }
}
