//! NumPy's format: one dimension, little-endian, and with named fields if there are several columns.

use fgdb_block::ParameterError;

use crate::format::encoder::{Bytes, Encoder, Encoding};
use crate::settings::checked::Settings;
use crate::settings::variable::Kind;
use crate::stream::run::RUN;
use crate::values::rows::Rows;

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";
/// `numpy.load` refuses a longer header, unless it may run pickles.
pub(crate) const MAX_HEADER_CHARS: usize = 10_000;
/// The rows start at a multiple of this.
const ALIGNMENT: usize = 64;
pub(crate) const NUMBER_BYTES: usize = 8;
/// A label is UTF-32, with zeros after it up to the length of the longest.
pub(crate) const CHAR_BYTES: usize = 4;

pub(crate) struct Npy<'a> {
    settings: &'a Settings,
    header: Vec<u8>,
    /// The number of bytes that each column has in a row.
    widths: Vec<usize>,
}

impl<'a> Npy<'a> {
    pub(crate) fn new(settings: &'a Settings) -> Result<Self, ParameterError> {
        let fields = settings
            .variables
            .iter()
            .map(|variable| field(variable.kind()));
        let (types, widths): (Vec<_>, Vec<_>) = fields.unzip();
        let description = if let [only] = &types[..] {
            format!("'{only}'")
        } else {
            let named = settings
                .columns()
                .iter()
                .zip(&types)
                .map(|(name, of_type)| {
                    let name = name.replace('\\', r"\\").replace('\'', r"\'");
                    format!("('{name}', '{of_type}')")
                });
            format!("[{}]", Vec::from_iter(named).join(", "))
        };
        let rows = settings.count();
        let text =
            format!("{{'descr': {description}, 'fortran_order': False, 'shape': ({rows},), }}");
        if text.chars().count() + ALIGNMENT > MAX_HEADER_CHARS {
            let problem = format!(
                "cannot be npy with such long names: NumPy reads a header of at most {MAX_HEADER_CHARS} characters"
            );
            return Err(ParameterError::new("format", problem));
        }
        Ok(Self {
            settings,
            header: framed(&text),
            widths,
        })
    }

    fn write_rows(&self, rows: &Rows, row_bytes: usize, out: &mut Bytes) {
        let room = &mut out.room(rows.count() * row_bytes)[..rows.count() * row_bytes];
        let mut numbers = [0; RUN];
        let numbers = &mut numbers[..rows.count()];
        let mut start = 0;
        for (column, (variable, &width)) in
            self.settings.variables.iter().zip(&self.widths).enumerate()
        {
            rows.copy_numbers(column, variable, numbers);
            if let Kind::Labels(labels) = variable.kind() {
                for (row, &place) in room.chunks_exact_mut(row_bytes).zip(&*numbers) {
                    write_label(&labels[place as usize], &mut row[start..start + width]);
                }
            } else if width == row_bytes {
                for (row, number) in room.as_chunks_mut().0.iter_mut().zip(&*numbers) {
                    *row = number.to_le_bytes();
                }
            } else {
                for (row, number) in room.chunks_exact_mut(row_bytes).zip(&*numbers) {
                    row[start..start + NUMBER_BYTES].copy_from_slice(&number.to_le_bytes());
                }
            }
            start += width;
        }
        out.keep(rows.count() * row_bytes);
    }
}

impl Encoding for Npy<'_> {
    fn header(&self) -> Vec<u8> {
        self.header.clone()
    }

    fn widest_row(&self) -> usize {
        self.widths.iter().sum()
    }

    fn encoder(&self) -> Encoder<'_> {
        let row_bytes = self.widest_row();
        Box::new(move |piece, out| {
            piece.for_each_run(|rows| self.write_rows(&rows, row_bytes, out))
        })
    }
}

/// NumPy's name for a column's type, and its number of bytes.
fn field(kind: Kind) -> (String, usize) {
    match kind {
        Kind::Integers => ("<i8".into(), NUMBER_BYTES),
        Kind::Reals => ("<f8".into(), NUMBER_BYTES),
        Kind::Labels(labels) => {
            let longest = labels
                .iter()
                .map(|label| label.chars().count())
                .max()
                .unwrap_or(0);
            (format!("<U{longest}"), longest * CHAR_BYTES)
        }
    }
}

/// Only version 3 of the format takes UTF-8. Version 1 is the one that most programs read.
fn framed(text: &str) -> Vec<u8> {
    let (version, length_bytes) = if text.is_ascii() { (1, 2) } else { (3, 4) };
    let start = MAGIC.len() + 2 + length_bytes;
    let end = (start + text.len() + 1).next_multiple_of(ALIGNMENT);
    let length = (end - start).to_le_bytes();
    let mut header = [
        MAGIC,
        &[version, 0],
        &length[..length_bytes],
        text.as_bytes(),
    ]
    .concat();
    header.resize(end - 1, b' ');
    header.push(b'\n');
    header
}

fn write_label(label: &str, cell: &mut [u8]) {
    let mut chars = label.chars();
    for room in cell.as_chunks_mut::<CHAR_BYTES>().0 {
        *room = chars.next().map_or(0, u32::from).to_le_bytes();
    }
}
