//! Prints a file of NumPy's format as CSV, if it is an array as f0 writes one.

use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::path::Path;

use crate::cell::{as_cell, header_line};
use crate::error::Error;
use crate::format::csv::numbers::{NumberWriter, SPILL, WIDEST_NUMBER};
use crate::format::npy::{CHAR_BYTES, MAGIC, MAX_HEADER_CHARS, NUMBER_BYTES};
use crate::names::DEFAULT_COLUMN;
use crate::stream::run::RUN;

const MAX_ROW_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
enum Field {
    Integer,
    Real,
    Label { chars: usize },
}

struct Header {
    names: Vec<String>,
    fields: Vec<Field>,
    rows: u64,
}

pub(super) fn display(path: &Path, file: &mut dyn Read, out: &mut dyn Write) -> Result<(), Error> {
    let problem = |problem: &str| Error::Npy(path.into(), problem.into());
    let unreadable = |error: io::Error| match error.kind() {
        ErrorKind::UnexpectedEof => problem("it is cut short"),
        _ => Error::Read(path.into(), error),
    };
    let text = read_header_text(file).map_err(unreadable)?;
    let Some(header) = parse_header(&text) else {
        return Err(problem(
            "it is not one dimension of int64, float64 or text, as f0 writes it",
        ));
    };
    let mut out = BufWriter::new(out);
    out.write_all(header_line(&header.names).as_bytes())
        .map_err(Error::Display)?;

    let row_bytes: usize = header.fields.iter().map(|field| field.bytes()).sum();
    let most_rows = (MAX_ROW_BYTES / row_bytes).min(RUN) as u64;
    let mut numbers = NumberWriter::new(b'\n');
    let mut rows_left = header.rows;
    while rows_left > 0 {
        let count = rows_left.min(most_rows) as usize;
        rows_left -= count as u64;
        let mut rows = vec![0; count * row_bytes];
        file.read_exact(&mut rows).map_err(unreadable)?;
        let mut lines = vec![String::new(); count];
        let mut start = 0;
        for field in &header.fields {
            let cells = rows
                .chunks(row_bytes)
                .map(|row| &row[start..start + field.bytes()]);
            let texts = field.texts(cells, &mut numbers);
            let texts = texts.ok_or_else(|| problem("a value is not finite, or not text"))?;
            for (line, text) in lines.iter_mut().zip(texts) {
                line.extend([if start == 0 { "" } else { "," }, &text]);
            }
            start += field.bytes();
        }
        writeln!(out, "{}", lines.join("\n")).map_err(Error::Display)?;
    }
    out.flush().map_err(Error::Display)?;
    if file.read(&mut [0]).map_err(unreadable)? > 0 {
        return Err(problem("it goes on after its last row"));
    }
    Ok(())
}

impl Field {
    fn named(name: &str) -> Option<Self> {
        match name {
            "<i8" => Some(Self::Integer),
            "<f8" => Some(Self::Real),
            _ => {
                let chars: std::num::NonZeroU8 = name.strip_prefix("<U")?.parse().ok()?;
                Some(Self::Label {
                    chars: chars.get().into(),
                })
            }
        }
    }

    fn bytes(self) -> usize {
        match self {
            Self::Integer | Self::Real => NUMBER_BYTES,
            Self::Label { chars } => chars * CHAR_BYTES,
        }
    }

    /// The text of up to a run of cells. `None` if one is no value.
    fn texts<'a>(
        self,
        cells: impl Iterator<Item = &'a [u8]>,
        numbers: &mut NumberWriter,
    ) -> Option<Vec<String>> {
        let bytes_of = |cell: &[u8]| cell.try_into().expect("a number has 8 bytes");
        let mut text = [0; RUN * WIDEST_NUMBER + SPILL];
        let length = match self {
            Self::Label { .. } => return cells.map(label_text).collect(),
            Self::Integer => {
                let values = Vec::from_iter(cells.map(bytes_of).map(i64::from_le_bytes));
                numbers.integers(&values, &mut text)
            }
            Self::Real => {
                let values = Vec::from_iter(cells.map(bytes_of).map(f64::from_le_bytes));
                if !values.iter().all(|value| value.is_finite()) {
                    return None;
                }
                numbers.reals(&values, None, &mut text)
            }
        };
        Some(
            str::from_utf8(&text[..length])
                .ok()?
                .lines()
                .map(String::from)
                .collect(),
        )
    }
}

fn label_text(cell: &[u8]) -> Option<String> {
    let codes = cell
        .as_chunks::<CHAR_BYTES>()
        .0
        .iter()
        .map(|code| u32::from_le_bytes(*code));
    let label: Option<String> = codes.map(char::from_u32).collect();
    Some(as_cell(label?.trim_end_matches('\0')))
}

fn read_header_text(file: &mut dyn Read) -> io::Result<String> {
    let mut start = [0; MAGIC.len() + 2];
    file.read_exact(&mut start)?;
    let mut length = [0; 4];
    let length_bytes = if start[MAGIC.len()] == 1 { 2 } else { 4 };
    file.read_exact(&mut length[..length_bytes])?;
    let mut text = vec![0; (u32::from_le_bytes(length) as usize).min(4 * MAX_HEADER_CHARS)];
    file.read_exact(&mut text)?;
    String::from_utf8(text).map_err(io::Error::other)
}

/// Reads `{'descr': [('a', '<i8'), ('b', '<U4')], 'fortran_order': False, 'shape': (5,), }`.
fn parse_header(text: &str) -> Option<Header> {
    let text = text
        .trim_end()
        .strip_prefix("{'descr': ")?
        .strip_suffix(",), }")?;
    let (description, rows) = text.rsplit_once(", 'fortran_order': False, 'shape': (")?;
    let mut header = Header {
        names: Vec::new(),
        fields: Vec::new(),
        rows: rows.parse().ok()?,
    };
    let Some(mut rest) = description.strip_prefix("[(") else {
        header.names.push(DEFAULT_COLUMN.into());
        header
            .fields
            .push(Field::named(&python_string(description)?.0)?);
        return Some(header);
    };
    loop {
        let (name, after_name) = python_string(rest)?;
        let (field, after_field) = python_string(after_name.strip_prefix(", ")?)?;
        header.names.push(name);
        header.fields.push(Field::named(&field)?);
        if after_field == ")]" {
            let row_bytes: usize = header.fields.iter().map(|field| field.bytes()).sum();
            return (row_bytes <= MAX_ROW_BYTES).then_some(header);
        }
        rest = after_field.strip_prefix("), (")?;
    }
}

/// The string in single quotes at the start of the text, and what follows it.
fn python_string(text: &str) -> Option<(String, &str)> {
    let mut chars = text.strip_prefix('\'')?.chars();
    let mut string = String::new();
    loop {
        match chars.next()? {
            '\'' => return Some((string, chars.as_str())),
            '\\' => string.push(chars.next().filter(|c| matches!(c, '\\' | '\''))?),
            c => string.push(c),
        }
    }
}
