//! Turns a piece of the stream into CSV lines.

use crate::Settings;
use crate::decimal::{self, ROOM};
use crate::stream::{CHUNK, Piece, Reader, Words};

/// Ranges of up to 2^12 values get a table, which then fits in a first-level cache.
const TABLE_BITS: u32 = 12;
/// The most that one word gives is 64 lines of 8 bytes, so an offset in it is below this.
const WORD_ROOM: usize = 1024;
/// Added to a line's length, so that one sum counts both bytes and values.
const ONE_VALUE: u16 = WORD_ROOM as u16;

/// The finished line for each field. A dropped field has a step of 0.
struct Table {
    lines: [[u8; 8]; 1 << TABLE_BITS],
    steps: [u16; 1 << TABLE_BITS],
}

/// Writes a batch's lines; returns how many bytes and how many values that was.
type TableKernel = fn(&Table, &Words, &mut [u8]) -> (usize, usize);

pub(crate) struct Renderer<'a> {
    settings: &'a Settings,
    longest_line: usize,
    lines: fn(&[i64], &mut [u8]) -> usize,
    table: Option<(Box<Table>, TableKernel)>,
}

impl<'a> Renderer<'a> {
    pub(crate) fn new(settings: &'a Settings) -> Self {
        let Settings { min, max, .. } = *settings;
        let longest_line = min.to_string().len().max(max.to_string().len()) + 1;
        let tabled =
            settings.bits() <= TABLE_BITS && longest_line <= 8 && settings.count >= CHUNK / 4;
        Self {
            settings,
            longest_line,
            lines: [lines::<1>, lines::<2>, lines::<3>][decimal::groups(min, max) - 1],
            table: tabled.then(|| (Table::new(min, max), table_kernel(settings.bits()))),
        }
    }

    /// Writes the piece at the start of `out`, which grows to fit, and returns its length.
    pub(crate) fn render(&self, piece: Piece, out: &mut Vec<u8>) -> usize {
        out.resize(
            out.len()
                .max(piece.take * self.longest_line + WORD_ROOM + ROOM),
            0,
        );
        let mut reader = Reader::new(self.settings, piece);
        let mut end = 0;
        if let Some((table, kernel)) = &self.table {
            reader.whole_batches(|words| {
                let (bytes, values) = kernel(table, words, &mut out[end..]);
                end += bytes;
                values
            });
        }
        while let Some(values) = reader.next_values() {
            end += (self.lines)(values, &mut out[end..]);
        }
        end
    }
}

fn lines<const GROUPS: usize>(values: &[i64], out: &mut [u8]) -> usize {
    values.iter().fold(0, |end, &value| {
        end + decimal::write_line::<GROUPS>(
            value,
            out[end..].first_chunk_mut().expect("the buffer has room"),
        )
    })
}

impl Table {
    fn new(min: i64, max: i64) -> Box<Self> {
        let mut table = Box::new(Self {
            lines: [[0; 8]; _],
            steps: [0; _],
        });
        for (field, value) in (min..=max).enumerate() {
            let mut line = [0; ROOM];
            table.steps[field] = decimal::write_line::<1>(value, &mut line) as u16 + ONE_VALUE;
            table.lines[field].copy_from_slice(&line[..8]);
        }
        table
    }

    /// With the width a constant the fields unroll, and the masks leave no bounds to check.
    fn render<const BITS: u32>(&self, words: &Words, out: &mut [u8]) -> (usize, usize) {
        let (mut end, mut values) = (0, 0);
        for word in words {
            let word = u64::from_le_bytes(*word);
            let window: &mut [u8; WORD_ROOM + 8] =
                out[end..].first_chunk_mut().expect("the buffer has room");
            let mut sum = 0;
            for index in 0..u64::BITS / BITS {
                let field = (word >> (index * BITS)) as usize % (1 << BITS);
                window[sum % WORD_ROOM..][..8].copy_from_slice(&self.lines[field]);
                sum += usize::from(self.steps[field]);
            }
            end += sum % WORD_ROOM;
            values += sum / WORD_ROOM;
        }
        (end, values)
    }
}

fn table_kernel(bits: u32) -> TableKernel {
    macro_rules! kernels {
        ($($bits:literal)*) => { [$(Table::render::<$bits>),*] };
    }
    let kernels: [TableKernel; TABLE_BITS as usize] = kernels!(1 2 3 4 5 6 7 8 9 10 11 12);
    kernels[bits as usize - 1]
}
