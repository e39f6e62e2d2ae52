//! The tables of a family's members as one CSV text, with a column for each index.

use std::iter;
use std::ops::ControlFlow;

use fgdb_store::records::{Block, FileRecord, content_files};
use fgdb_store::{
    Auditor, Error, ErrorKind, Reader, Reference, Result, Selected, Selection, WithPath, listed,
    stop_if_cancelled,
};

use crate::observer::Observer;
use crate::views::choice;
use crate::views::table::lines::{MAX_ROW_BYTES, Row};
use crate::views::table::open::OpenTable;

/// The text is handed over in pieces of about this size.
const PIECE_BYTES: usize = 64 << 10;
const MOST_NOTES: usize = 5;

/// Members whose tables are whole, and have the same columns.
pub struct FamilyTable<'a> {
    /// The names of the first columns, which have each member's labels.
    pub indices: Vec<String>,
    /// A sentence for each thing that was guessed about the members' files.
    pub notes: Vec<String>,
    columns: Vec<String>,
    store: &'a Reader,
    members: Selection,
    /// Empty for each member's own table.
    file: String,
}

/// Rows that are not handed over yet.
struct Piece {
    writer: csv::Writer<Vec<u8>>,
}

impl<'a> FamilyTable<'a> {
    /// `None` unless the reference has a `*`. Every member is checked before any row is given.
    pub(crate) fn new(
        store: &'a Reader,
        reference: &str,
        observer: &dyn Observer,
    ) -> Result<Option<Self>> {
        let (reference, file) = store.parse_path(reference)?;
        if !reference.has_star() {
            return Ok(None);
        }
        Self::of(store, &reference, file, observer).map(Some)
    }

    /// A single block is as a family of one, with no index.
    pub(crate) fn of(
        store: &'a Reader,
        reference: &Reference,
        file: String,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let members = store.select(reference)?.whole()?;
        let roster = members.roster.as_ref();
        let mut table = Self {
            indices: roster.map_or(Vec::new(), |roster| roster.family.indices.clone()),
            notes: Vec::new(),
            columns: Vec::new(),
            store,
            members,
            file,
        };
        for position in 0..table.members.blocks.len() {
            stop_if_cancelled(&observer)?;
            table.check_member(position, observer)?;
        }
        for index in table
            .indices
            .iter()
            .filter(|index| table.columns.contains(index))
        {
            table.notes.push(format!(
                "Two columns are named `{index}`, and the first is the index."
            ));
        }
        Ok(table)
    }

    fn check_member(&mut self, position: usize, observer: &dyn Observer) -> Result {
        let member = &self.members.blocks[position];
        let name = name_of(member);
        let (block, file) = self.file_of(&member.code)?;
        Auditor::new(self.store, &observer).require_intact_file(&block, &file)?;
        let mut opened = OpenTable::new(&block, &file)?;
        let columns =
            columns_of(&mut opened).map_err(|error| error.within(format_args!("`{name}`")))?;
        if position == 0 {
            self.columns = columns;
        } else if columns != self.columns {
            let first = name_of(&self.members.blocks[0]);
            return Err(Error::new(format!(
                "`{name}` has the columns {}, but `{first}` has {}",
                listed(columns),
                listed(self.columns.clone())
            ))
            .with_hint("one table needs the same columns, in the same order, in every member"));
        }
        for note in opened.layout.notes {
            if self.notes.len() < MOST_NOTES && !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
        Ok(())
    }

    fn file_of(&self, code: &str) -> Result<(Block, FileRecord)> {
        self.store.refuse_dropped(code)?;
        let block = self.store.block(code)?;
        let files: Vec<_> = content_files(&self.store.files(&block)?).cloned().collect();
        let file = if self.file.is_empty() {
            choice::table_file(&files).ok_or_else(|| {
                Error::of(
                    ErrorKind::NotFound,
                    format!("{block} has no CSV or TSV file"),
                )
                .with_hint("name the file, as in `x[*]/FILE`")
            })?
        } else {
            choice::named_file(&block, &files, &self.file)?
        };
        Ok((block.clone(), file.clone()))
    }

    /// Hands over the text in pieces of whole rows, until `each` has had enough.
    pub fn write_csv(&self, mut each: impl FnMut(&str) -> ControlFlow<()>) -> Result {
        let mut piece = Piece::new();
        piece.add(
            self.indices
                .iter()
                .chain(&self.columns)
                .map(String::as_bytes),
        );
        let mut row = Row::default();
        for member in &self.members.blocks {
            let name = name_of(member);
            let labels = self
                .members
                .member(member)
                .map_or(Vec::new(), |member| member.values());
            let labels = || labels.iter().map(String::as_bytes);
            let (block, file) = self.file_of(&member.code)?;
            let OpenTable {
                mut rows,
                layout,
                path,
                header,
            } = OpenTable::new(&block, &file)?;
            let mut is_below_start = header.is_some();
            while rows.read(&mut row).with_path("read", &path)? {
                check_row(&row, self.columns.len())
                    .map_err(|error| error.within(format_args!("`{name}`")))?;
                if !layout.has_one_column && row.has_only_spaces() {
                    continue;
                }
                // In one column, a blank line is a missing value.
                if layout.has_one_column && is_below_start {
                    for _ in 0..row.blank_lines_above {
                        piece.add(labels().chain([&b""[..]]));
                    }
                }
                is_below_start = true;
                let cells = row.cells().chain(iter::repeat(&b""[..]));
                piece.add(labels().chain(cells.take(self.columns.len())));
                if piece.is_full() && each(&piece.take()).is_break() {
                    return Ok(());
                }
            }
        }
        let _ = each(&piece.take());
        Ok(())
    }
}

fn name_of(member: &Selected) -> &str {
    member.name.as_deref().unwrap_or(&member.code)
}

/// A table with no header gets the names `column_1`, `column_2` and so on.
fn columns_of(opened: &mut OpenTable) -> Result<Vec<String>> {
    if let Some(header) = &opened.header {
        check_row(header, usize::MAX)?;
        return Ok(opened.layout.aligned(header.texts()));
    }
    let mut row = Row::default();
    opened.rows.read(&mut row).with_path("read", &opened.path)?;
    Ok((1..=row.cells().count())
        .map(|number| format!("column_{number}"))
        .collect())
}

/// Refuses a row that could not be passed on as it was meant.
fn check_row(row: &Row, width: usize) -> Result {
    let error = if row.is_cut {
        Error::new(format!(
            "a row is longer than the limit of {} MiB",
            MAX_ROW_BYTES >> 20
        ))
    } else if row.has_open_quote {
        Error::new("a quote is never closed")
    } else if row.cells().any(|cell| str::from_utf8(cell).is_err()) {
        Error::new("its table is not UTF-8 text").with_hint(
            "write it with the encoding UTF-8, not Shift_JIS (CP932); \
             in Excel, use Save As with the file type `CSV UTF-8`",
        )
    } else if row.cells().skip(width).any(|cell| !cell.is_empty()) {
        Error::new(format!(
            "a row has more cells than the {width} of the first"
        ))
        .with_hint("a value that has a comma, as a decimal comma does, needs quotes")
    } else {
        return Ok(());
    };
    Err(error)
}

impl Piece {
    fn new() -> Self {
        Self {
            writer: csv::Writer::from_writer(Vec::new()),
        }
    }

    fn add<'c>(&mut self, cells: impl Iterator<Item = &'c [u8]>) {
        self.writer
            .write_record(cells)
            .expect("all rows are as wide, and go to memory");
    }

    fn is_full(&self) -> bool {
        self.writer.get_ref().len() >= PIECE_BYTES
    }

    fn take(&mut self) -> String {
        let Self { writer } = std::mem::replace(self, Self::new());
        let bytes = writer.into_inner().expect("it goes to memory");
        String::from_utf8(bytes).expect("each cell was checked")
    }
}
