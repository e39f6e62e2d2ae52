//! The data alone, to a pipe or any other stream.

use std::io::{self, BufWriter, Write};
use std::sync::Mutex;

use fgdb_block::host::with_default_floats;

use crate::cell::header_line;
use crate::destination::in_order::{Stop, Target, Writing};
use crate::error::Error;
use crate::names::DEFAULT_COLUMN;
use crate::settings::checked::Settings;

/// Writes the bytes of data.csv or data.npy to `out`, and never holds many of them.
pub fn write_data(settings: &Settings, out: &mut (dyn Write + Send)) -> Result<(), Error> {
    let written = with_default_floats(|_| {
        let target = Target::Stream(Mutex::new(out));
        Writing::new(settings).map(|writing| writing.write_to(&target, &mut |_| true))
    });
    match written? {
        Ok(()) => out.flush().map_err(Error::Display),
        Err(Stop::Unwritable(cause)) => Err(Error::Display(cause)),
        Err(Stop::Cancelled) => Err(Error::Cancelled),
    }
}

/// Prints the header `data` and then the values, one a line.
pub fn display_data(data: &[i64], out: impl Write) -> Result<(), Error> {
    write_integers(data, out).map_err(Error::Display)
}

pub(super) fn write_integers(data: &[i64], out: impl Write) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    out.write_all(header_line(&[DEFAULT_COLUMN]).as_bytes())?;
    for value in data {
        writeln!(out, "{value}")?;
    }
    out.flush()
}
