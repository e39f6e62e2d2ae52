//! Real numbers as lines: Python's `repr`, or a fixed number of decimals. Both never change.

use std::io::Write;

use fgdb_block::ParameterError;

use crate::distribution::Reals;
use crate::format::csv::fixed::Fixed;
use crate::format::csv::{Format, shortest};

/// The largest float has 309 digits before its point.
pub(super) const MOST_LINE_ROOM: usize = 352;
pub(super) type Room = [u8; MOST_LINE_ROOM];

pub(crate) enum RealFormat {
    Shortest,
    Fixed(Fixed),
}

impl RealFormat {
    pub(crate) fn new(reals: &Reals, decimals: Option<u8>) -> Result<Self, ParameterError> {
        match decimals {
            None => Ok(Self::Shortest),
            Some(decimals) => Ok(Self::Fixed(Fixed::for_values(reals, decimals)?)),
        }
    }

    /// What a program reads from the value's text.
    pub(crate) fn read_back(&self, value: f64) -> f64 {
        match self {
            // The sum takes the sign from a zero.
            Self::Shortest => value + 0.0,
            Self::Fixed(fixed) => fixed.read_back(value),
        }
    }
}

impl Format<f64> for RealFormat {
    fn line_room(&self) -> usize {
        MOST_LINE_ROOM
    }

    fn write_lines(&self, values: &[f64], out: &mut [u8]) -> usize {
        match self {
            Self::Shortest => shortest::write_lines(values, out),
            Self::Fixed(fixed) => fixed.write_lines(values, out),
        }
    }
}

pub(super) fn room_at(out: &mut [u8], start: usize) -> &mut Room {
    out[start..].first_chunk_mut().expect("there is room")
}

pub(super) fn write_text(room: &mut Room, text: std::fmt::Arguments) -> usize {
    let mut rest = &mut room[..];
    writeln!(rest, "{text}").expect("there is room");
    MOST_LINE_ROOM - rest.len()
}
