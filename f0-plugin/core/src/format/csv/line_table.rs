//! Renders a narrow range by copying finished lines from a table.

use crate::distribution::Integers;
use crate::format::csv::Written;
use crate::format::csv::decimal::{self, LINE_ROOM};
use crate::stream::words::{BATCH, Words};

/// A table of 2^12 lines still fits in a first-level cache.
const MAX_BITS: u32 = 12;
const MAX_LINE: usize = 8;
/// One word gives at most 64 lines of 8 bytes, so an offset in its text is below this.
const WORD_ROOM: usize = 1024;
/// How far beyond its last line [`LineTable::write`] needs room.
const BATCH_SPILL: usize = WORD_ROOM + MAX_LINE;
pub(super) const BATCH_ROOM: usize = BATCH * 64 * MAX_LINE + BATCH_SPILL;

/// The finished line for each field.
pub(super) struct LineTable {
    lines: [[u8; MAX_LINE]; 1 << MAX_BITS],
    /// A line's length plus `WORD_ROOM`, so that one sum counts both bytes and values. A field
    /// that is dropped has a step of 0.
    steps: [u16; 1 << MAX_BITS],
    kernel: Kernel,
}

type Kernel = fn(&LineTable, &Words, &mut [u8]) -> Written;

/// The kernel for each width of a field, from 1 bit.
const KERNELS: [Kernel; MAX_BITS as usize] = [
    write_fields::<1>,
    write_fields::<2>,
    write_fields::<3>,
    write_fields::<4>,
    write_fields::<5>,
    write_fields::<6>,
    write_fields::<7>,
    write_fields::<8>,
    write_fields::<9>,
    write_fields::<10>,
    write_fields::<11>,
    write_fields::<12>,
];

impl LineTable {
    /// `None` if the range is too wide, or its lines are too long.
    pub(super) fn new(range: Integers) -> Option<Box<Self>> {
        let longest_line = range.min.to_string().len().max(range.max.to_string().len()) + 1;
        if range.bits() > MAX_BITS || longest_line > MAX_LINE {
            return None;
        }
        let mut table = Box::new(Self {
            lines: [[0; MAX_LINE]; _],
            steps: [0; _],
            kernel: KERNELS[range.bits() as usize - 1],
        });
        for (field, value) in (range.min..=range.max).enumerate() {
            let mut line = [0; LINE_ROOM];
            let length = decimal::write_line::<1>(value, &mut line);
            table.lines[field].copy_from_slice(&line[..MAX_LINE]);
            table.steps[field] = (length + WORD_ROOM) as u16;
        }
        Some(table)
    }

    /// Writes the lines of a batch at the start of `out`.
    pub(super) fn write(&self, words: &Words, out: &mut [u8]) -> Written {
        (self.kernel)(self, words, out)
    }
}

/// Since the width is a constant, the inner loop unrolls, and its remainders leave no bounds to
/// check.
fn write_fields<const BITS: u32>(table: &LineTable, words: &Words, out: &mut [u8]) -> Written {
    let mut bytes = 0;
    let mut values = 0;
    for word in words {
        let word = u64::from_le_bytes(*word);
        let window: &mut [u8; BATCH_SPILL] = out[bytes..].first_chunk_mut().expect("there is room");
        let mut sum = 0;
        for index in 0..u64::BITS / BITS {
            let field = (word >> (index * BITS)) as usize % (1 << BITS);
            let start = sum % WORD_ROOM;
            window[start..start + MAX_LINE].copy_from_slice(&table.lines[field]);
            sum += usize::from(table.steps[field]);
        }
        bytes += sum % WORD_ROOM;
        values += sum / WORD_ROOM;
    }
    Written { bytes, values }
}
