//! Whole rows. Each column of a run is written by itself, and its cells are then copied in turn.

use std::sync::Arc;

use crate::cell::{as_cell, header_line, is_number, is_plain_number, quoted};
use crate::distribution::law::Law;
use crate::format::csv::digits::WINDOW;
use crate::format::csv::line_table::Lines;
use crate::format::csv::numbers::{NumberWriter, SPILL, WIDEST_NUMBER};
use crate::format::encoder::{Bytes, Encoder, Encoding};
use crate::settings::checked::Settings;
use crate::settings::variable::Variable;
use crate::stream::run::RUN;
use crate::values::rows::Rows;
use crate::vector::vectorised;

/// The cells of a range up to this wide are looked up, if there are more rows than it has values.
const MAX_LISTED_SPAN: u64 = 4096;
/// No further range is listed once the lists have this many cells, which fill a core's cache.
const MAX_LISTED_CELLS: usize = 32_768;

pub(crate) struct Csv<'a> {
    settings: &'a Settings,
    columns: Vec<Column>,
    /// The text of every cell that is looked up.
    listed_text: Vec<u8>,
    listed_cells: Vec<Span>,
    /// What follows each cell. The last comma of a row becomes its line feed.
    terminator: u8,
    /// For one column of a narrow range.
    lines: Option<Lines>,
}

#[derive(Clone, Copy)]
struct Column {
    method: Method,
    /// The most bytes of a cell, with its terminator.
    widest: usize,
}

#[derive(Clone, Copy)]
enum Method {
    Integers,
    Reals,
    /// The cell of the value `least` is at `first` in `listed_cells`, and the others follow.
    Listed {
        least: i64,
        first: usize,
    },
}

/// Where a cell's text is.
#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    length: u32,
}

impl<'a> Csv<'a> {
    pub(crate) fn new(settings: &'a Settings) -> Self {
        let variables = &settings.variables;
        let mut csv = Self {
            settings,
            columns: Vec::new(),
            listed_text: Vec::new(),
            listed_cells: Vec::new(),
            terminator: if variables.len() == 1 { b'\n' } else { b',' },
            lines: Lines::new(settings),
        };
        for (number, variable) in variables.iter().enumerate() {
            let is_as_first = number > 0 && Arc::ptr_eq(variable, &variables[0]);
            let column = if is_as_first {
                csv.columns[0]
            } else {
                csv.plan(variable)
            };
            csv.columns.push(column);
        }
        csv
    }

    fn plan(&mut self, variable: &Variable) -> Column {
        let (method, widest) = match (&variable.law, variable.rounding) {
            (Law::Choice(choice), _) => return self.list(0, cells_of_choice(&choice.texts)),
            (Law::Integers(range), _)
                if range.span() < MAX_LISTED_SPAN.min(self.settings.count())
                    && self.listed_cells.len() < MAX_LISTED_CELLS =>
            {
                return self.list(
                    range.min,
                    (range.min..=range.max).map(|value| value.to_string()),
                );
            }
            (Law::Integers(range) | Law::WithoutReplacement(range), _) => {
                let [least, greatest] = [range.min, range.max].map(|end| end.to_string().len());
                (Method::Integers, least.max(greatest) + 1)
            }
            (Law::Counts(_), _) => (Method::Integers, "9007199254740991,".len()),
            (_, None) => (Method::Reals, WIDEST_NUMBER),
            (_, Some(rounding)) => {
                // Rounding up may add a digit.
                let whole_digits = format!("{:.0}", variable.reach).len() + 1;
                (
                    Method::Reals,
                    whole_digits + usize::from(rounding.decimals) + "-.,".len(),
                )
            }
        };
        Column { method, widest }
    }

    fn list(&mut self, least: i64, cells: impl Iterator<Item = String>) -> Column {
        let first = self.listed_cells.len();
        let mut widest = 0;
        for cell in cells {
            let (start, length) = (self.listed_text.len() as u32, cell.len() as u32 + 1);
            self.listed_cells.push(Span { start, length });
            self.listed_text.extend(cell.as_bytes());
            self.listed_text.push(self.terminator);
            widest = widest.max(cell.len() + 1);
        }
        let method = Method::Listed { least, first };
        Column { method, widest }
    }
}

/// Beside a number, any other value is quoted. So no reader takes it for a mistyped number.
fn cells_of_choice(texts: &[String]) -> impl Iterator<Item = String> {
    let has_number = texts.iter().any(|text| is_number(text));
    texts
        .iter()
        .map(move |text| match has_number && !is_plain_number(text) {
            true => quoted(text),
            false => as_cell(text),
        })
}

impl Encoding for Csv<'_> {
    fn header(&self) -> Vec<u8> {
        header_line(self.settings.columns()).into()
    }

    fn widest_row(&self) -> usize {
        self.columns.iter().map(|column| column.widest).sum()
    }

    fn encoder(&self) -> Encoder<'_> {
        let mut writer = RowWriter::new(self);
        Box::new(
            move |piece, out| match (&self.lines, piece.undrawn_chunk()) {
                (Some(lines), Some(chunk)) => {
                    let words = self.settings.chunk(0, chunk).lane(0);
                    lines.write(words, piece.row_count(), out);
                }
                _ => piece.for_each_run(|rows| writer.write(&rows, out)),
            },
        )
    }
}

struct RowWriter<'a> {
    csv: &'a Csv<'a>,
    widest_row: usize,
    widest_cell: usize,
    numbers: NumberWriter,
    /// The listed text, and then that of each other column of the run.
    text: Bytes,
    /// The cells of the run, row after row.
    cells: Vec<Span>,
}

impl<'a> RowWriter<'a> {
    fn new(csv: &'a Csv) -> Self {
        let mut text = Bytes::default();
        let length = csv.listed_text.len();
        text.room(length + SPILL)[..length].copy_from_slice(&csv.listed_text);
        Self {
            csv,
            widest_row: csv.widest_row(),
            widest_cell: csv
                .columns
                .iter()
                .map(|column| column.widest)
                .max()
                .unwrap_or(0),
            numbers: NumberWriter::new(csv.terminator),
            text,
            cells: vec![Span::default(); RUN * csv.columns.len()],
        }
    }

    fn write(&mut self, rows: &Rows, out: &mut Bytes) {
        let csv = self.csv;
        if let [
            Column {
                method: Method::Integers | Method::Reals,
                ..
            },
        ] = csv.columns[..]
        {
            return write_numbers(csv, 0, rows, &mut self.numbers, out);
        }
        let width = csv.columns.len();
        let cells = &mut self.cells[..rows.count() * width];
        self.text.truncate(csv.listed_text.len());
        for (number, column) in csv.columns.iter().enumerate() {
            let own_cells = cells.chunks_exact_mut(width).map(|row| &mut row[number]);
            if let Method::Listed { least, first } = column.method {
                let listed = &csv.listed_cells[first..];
                for (cell, &value) in own_cells.zip(rows.integers(number)) {
                    *cell = listed[value.wrapping_sub(least) as usize];
                }
                continue;
            }
            let first_start = self.text.as_slice().len() as u32;
            write_numbers(csv, number, rows, &mut self.numbers, &mut self.text);
            let mut start = 0;
            for (cell, &end) in own_cells.zip(&self.numbers.ends) {
                *cell = Span {
                    start: first_start + start,
                    length: end - start,
                };
                start = end;
            }
        }
        let join = match self.widest_cell {
            ..=8 => join_cells::<8>,
            9..=16 => join_cells::<16>,
            17..=WINDOW => join_cells::<WINDOW>,
            _ => join_cells::<0>,
        };
        let room = out.room(rows.count() * self.widest_row + SPILL);
        let length = join(self.text.with_room(), cells, width, room);
        out.keep(length);
    }
}

fn write_numbers(
    csv: &Csv,
    column: usize,
    rows: &Rows,
    numbers: &mut NumberWriter,
    out: &mut Bytes,
) {
    let Column { method, widest } = csv.columns[column];
    let room = out.room(rows.count() * widest + SPILL);
    let length = match method {
        Method::Reals => numbers.reals(
            rows.reals(column),
            csv.settings.variables[column].rounding,
            room,
        ),
        _ => numbers.integers(rows.integers(column), room),
    };
    out.keep(length);
}

vectorised! {
    /// Copies `COPIED` bytes for each cell, which is quicker than its own length. 0 stands for that.
    fn join_cells<const COPIED: usize>(text: &[u8], cells: &[Span], width: usize, out: &mut [u8]) -> usize {
        // A sum of two `u32` needs no check for overflow.
        let mut end = 0_u32;
        for row in cells.chunks_exact(width) {
            for cell in row {
                let count = if COPIED == 0 { cell.length as usize } else { COPIED };
                let (from, to) = (cell.start as usize, end as usize);
                out[to..to + count].copy_from_slice(&text[from..from + count]);
                end += cell.length;
            }
            out[end as usize - 1] = b'\n';
        }
        end as usize
    }
}
