//! Turns a piece of the stream into CSV lines.

mod decimal;
mod line_table;

use crate::render::decimal::LINE_ROOM;
use crate::render::line_table::{BATCH_SPILL, LineTable};
use crate::settings::Settings;
use crate::stream::{CHUNK, Piece, Reader};

/// For fewer values than this, filling a table costs more than it saves.
const MIN_VALUES_FOR_TABLE: u64 = CHUNK / 4;

pub(crate) struct Renderer<'a> {
    settings: &'a Settings,
    longest_line: usize,
    write_lines: decimal::WriteLines,
    table: Option<Box<LineTable>>,
}

impl<'a> Renderer<'a> {
    pub(crate) fn new(settings: &'a Settings) -> Self {
        let Settings { min, max, .. } = *settings;
        let longest_line = min.to_string().len().max(max.to_string().len()) + 1;
        let table = if settings.count >= MIN_VALUES_FOR_TABLE {
            LineTable::new(settings, longest_line)
        } else {
            None
        };
        Self {
            settings,
            longest_line,
            write_lines: decimal::writer_for(min, max),
            table,
        }
    }

    /// Writes the piece at the start of `out`, which grows to fit, and returns its length.
    pub(crate) fn render(&self, piece: Piece, out: &mut Vec<u8>) -> usize {
        let room = piece.take * self.longest_line + BATCH_SPILL + LINE_ROOM;
        if out.len() < room {
            out.resize(room, 0);
        }
        let mut reader = Reader::new(self.settings, piece);
        let mut end = 0;
        if let Some(table) = &self.table {
            reader.whole_batches(|words| {
                let written = table.write(words, &mut out[end..]);
                end += written.bytes;
                written.values
            });
        }
        while let Some(values) = reader.next_values() {
            end += (self.write_lines)(values, &mut out[end..]);
        }
        end
    }
}
