//! One column of a narrow range, as the default is. Its lines come straight from the words, since
//! making the values first would take longer than writing the file.

use std::io::Write;

use memchr::memrchr_iter;

use crate::distribution::law::Law;
use crate::format::encoder::Bytes;
use crate::settings::checked::Settings;
use crate::stream::words::{CHUNK, Words};
use crate::vector::{Fields, Kernels, ShortFields, Written};

/// For fewer values than this, filling a table costs more than it saves.
const MIN_ROWS: u64 = CHUNK / 4;
/// This many words become lines in one go.
const BATCH: usize = 64;
/// A table of 2^12 lines still fits in a first-level cache.
const MAX_BITS: u32 = 12;
const MAX_LINE: usize = 8;
/// One word gives at most 64 lines of 8 bytes, so an offset in its text is below this.
const WORD_ROOM: usize = 1024;
/// How far beyond its last line a kernel needs room.
const BATCH_SPILL: usize = WORD_ROOM + MAX_LINE;
const BATCH_ROOM: usize = BATCH * 64 * MAX_LINE + BATCH_SPILL;

pub(super) enum Lines {
    Computed(Kernels, Box<ShortFields>),
    Copied(Box<LineTable>),
}

impl Lines {
    /// `None` for any other settings.
    pub(super) fn new(settings: &Settings) -> Option<Self> {
        let [variable] = &settings.variables[..] else {
            return None;
        };
        let Law::Integers(range) = variable.law else {
            return None;
        };
        if settings.count() < MIN_ROWS {
            return None;
        }
        if let Some(kernels) = Kernels::detect()
            && let Some(short) = ShortFields::new(range)
        {
            return Some(Self::Computed(kernels, Box::new(short)));
        }
        LineTable::new(range).map(Self::Copied)
    }

    /// Adds the first `count` lines of a chunk.
    pub(super) fn write(&self, mut words: Words, count: usize, out: &mut Bytes) {
        let mut lines = 0;
        while lines < count {
            let (words, room) = (words.array::<BATCH>(), out.room(BATCH_ROOM));
            let written = match self {
                Self::Computed(kernels, short) => kernels.short_lines(short, words, room),
                Self::Copied(table) => (table.kernel)(table, words, room),
            };
            out.keep(written.bytes);
            lines += written.values;
        }
        let last_line_feed = memrchr_iter(b'\n', out.as_slice()).nth(lines - count);
        out.truncate(last_line_feed.expect("there are that many lines") + 1);
    }
}

/// The finished line for each field.
pub(super) struct LineTable {
    lines: [[u8; MAX_LINE]; 1 << MAX_BITS],
    /// A line's length plus `WORD_ROOM`, so that one sum counts both bytes and values. A field
    /// that is dropped has a step of 0.
    steps: [u16; 1 << MAX_BITS],
    kernel: Kernel,
}

type Kernel = fn(&LineTable, &[u64; BATCH], &mut [u8]) -> Written;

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
    fn new(range: Fields) -> Option<Box<Self>> {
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
            let mut room = &mut table.lines[field][..];
            writeln!(room, "{value}").expect("the line fits");
            let length = MAX_LINE - room.len();
            table.steps[field] = (length + WORD_ROOM) as u16;
        }
        Some(table)
    }
}

/// Since the width is a constant, the inner loop unrolls, and its remainders leave no bounds to
/// check.
fn write_fields<const BITS: u32>(
    table: &LineTable,
    words: &[u64; BATCH],
    out: &mut [u8],
) -> Written {
    let mut bytes = 0;
    let mut values = 0;
    for word in words {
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
