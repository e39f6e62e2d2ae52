//! Opens a stored table, and reads up to its first row of data.

use std::io::{Cursor, Read};
use std::path::PathBuf;

use encoding_rs_io::DecodeReaderBytesBuilder;
use fgdb_store::records::{Block, FileRecord};
use fgdb_store::{Result, WithPath};

use crate::views::get::open_plain_file;
use crate::views::table::layout::Layout;
use crate::views::table::lines::{Row, Rows};

/// The layout is guessed from so much of the file.
const SAMPLE_BYTES: u64 = 64 << 10;

pub(super) struct OpenTable {
    pub(super) rows: Rows<Box<dyn Read>>,
    pub(super) layout: Layout,
    pub(super) path: PathBuf,
    pub(super) header: Option<Row>,
}

impl OpenTable {
    pub(super) fn new(block: &Block, file: &FileRecord) -> Result<Self> {
        let path = block.path.join(&file.file);
        let mut text = DecodeReaderBytesBuilder::new()
            .strip_bom(true)
            .utf8_passthru(true)
            .build(open_plain_file(block, file)?);
        let mut sample = Vec::new();
        let mut start = text.by_ref().take(SAMPLE_BYTES);
        start.read_to_end(&mut sample).with_path("read", &path)?;
        let layout = Layout::guess(&sample);

        let whole: Box<dyn Read> = Box::new(Cursor::new(sample).chain(text));
        let mut rows = Rows::new(whole, layout.separator);
        let mut row = Row::default();
        for _ in 0..layout.skipped_rows {
            rows.read(&mut row).with_path("read", &path)?;
        }
        let has_header = layout.header.is_some() && rows.read(&mut row).with_path("read", &path)?;
        let header = has_header.then_some(row);
        for _ in &layout.lower_header_rows {
            rows.read(&mut Row::default()).with_path("read", &path)?;
        }
        Ok(Self {
            rows,
            layout,
            path,
            header,
        })
    }
}
