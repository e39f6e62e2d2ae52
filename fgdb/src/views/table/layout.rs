//! Guesses from the start of a file how it is laid out, and words each guess.

use crate::views::table::cell::Cell;
use crate::views::table::lines::{Row, Rows};
use crate::views::table::tall_header;

/// The layout is guessed from this many rows.
const SAMPLE_ROWS: usize = 100;
/// The library tries others too, which split the dates and names of a file with one column.
const OTHER_SEPARATORS: [(u8, &str); 3] = [(b';', "semicolons"), (b'\t', "tabs"), (b'|', "`|`")];

/// No text has this byte, so each line is one cell.
const NO_SEPARATOR: u8 = 0x1f;

pub(super) struct Layout {
    pub(super) separator: u8,
    /// How many titles and comments stand above the table. Blank lines are not counted.
    pub(super) skipped_rows: usize,
    pub(super) header: Option<HeaderAlignment>,
    /// The rows below the header's first line that belong to it.
    pub(super) lower_header_rows: Vec<Vec<String>>,
    /// Then a blank line is a missing value.
    pub(super) has_one_column: bool,
    /// The first row may belong to the header, though it has numbers.
    pub(super) is_first_row_in_doubt: bool,
    pub(super) notes: Vec<String>,
}

/// How the names of a header line up with the cells below.
#[derive(Clone, Copy)]
pub(super) enum HeaderAlignment {
    Aligned,
    /// A `#` stands before the first name, as NumPy writes it.
    AfterMark,
    /// The first column has no name, as R writes its row names.
    AfterRowNames,
}

/// A row of the sample.
pub(super) struct SampleRow {
    pub(super) cells: Vec<String>,
    follows_blank: bool,
}

impl Layout {
    /// The names of the columns, given the cells of the header.
    pub(super) fn aligned(&self, mut names: Vec<String>) -> Vec<String> {
        match self.header {
            Some(HeaderAlignment::AfterMark) => drop(names.remove(0)),
            Some(HeaderAlignment::AfterRowNames) => names.insert(0, String::new()),
            Some(HeaderAlignment::Aligned) | None => {}
        }
        tall_header::joined(names, &self.lower_header_rows)
    }

    pub(super) fn guess(sample: &[u8]) -> Self {
        let mut notes = Vec::new();
        let separator = guess_separator(sample, &mut notes);
        let layout = Self::with_separator(sample, separator, notes);
        if layout.header.is_none() || !layout.has_one_column {
            return layout;
        }
        let lines = lines_of(sample, separator);
        if lines[layout.skipped_rows..]
            .iter()
            .any(|line| line.cells.len() > 1)
        {
            let note = "The header has no separator, so each line is one cell.";
            return Self::with_separator(sample, NO_SEPARATOR, vec![note.into()]);
        }
        layout
    }

    fn with_separator(sample: &[u8], separator: u8, mut notes: Vec<String>) -> Self {
        let lines = lines_of(sample, separator);
        let mut skipped_rows = count_comments(&lines);
        skipped_rows += count_titles(&lines[skipped_rows..]);
        let (skipped, table) = lines.split_at(skipped_rows);
        if let Some(first) = skipped.first() {
            let between = char::from(separator).to_string();
            let start = format!("{:.40}", first.cells[..first.width()].join(&between));
            notes.push(match skipped_rows {
                1 => format!("A line above the table is skipped: `{start}`."),
                _ => format!("{skipped_rows} lines above the table are skipped, from `{start}`."),
            });
        }
        let header = guess_header(table, separator, &mut notes);
        let lower_header_rows = match header {
            Some(HeaderAlignment::Aligned) => tall_header::lower_rows(table, &mut notes),
            _ => Vec::new(),
        };
        let is_first_row_in_doubt = header.is_some()
            && lower_header_rows.is_empty()
            && tall_header::may_go_on_in_numbers(table, &mut notes);
        let has_semicolon = |line: &SampleRow| line.cells.iter().any(|cell| cell.contains(';'));
        let has_one_column = table.first().is_none_or(|line| line.cells.len() == 1);
        if separator == b',' && !has_one_column && table.iter().all(has_semicolon) {
            notes.push("Cells are split at commas, but every line has a semicolon too.".into());
        }
        Self {
            separator,
            skipped_rows,
            header,
            lower_header_rows,
            has_one_column,
            is_first_row_in_doubt,
            notes,
        }
    }
}

fn guess_separator(sample: &[u8], notes: &mut Vec<String>) -> u8 {
    if has_spaced_numbers(sample) {
        notes.push("The cells seem to be separated by spaces.".into());
        return b' ';
    }
    // The library takes 20 ms to start, and most results leave it nothing to choose.
    if !OTHER_SEPARATORS
        .iter()
        .any(|(byte, _)| sample.contains(byte))
    {
        return b',';
    }
    if has_only_decimal_commas(sample) {
        notes.push("The cells seem to be separated by semicolons.".into());
        return b';';
    }
    let sniffed = csv_nose::Sniffer::new().sniff_bytes(sample).ok();
    let guess = sniffed.map(|metadata| metadata.dialect.delimiter);
    match OTHER_SEPARATORS
        .iter()
        .find(|(byte, _)| Some(*byte) == guess)
    {
        Some(&(separator, name)) => {
            notes.push(format!("The cells seem to be separated by {name}."));
            separator
        }
        None => b',',
    }
}

/// Whether each line has a semicolon, and each comma lies within a number, as in `20,5;1,5`. The
/// library takes such commas for the separator.
fn has_only_decimal_commas(sample: &[u8]) -> bool {
    let lines = lines_of(sample, b';');
    let is_plain = |cell: &String| {
        !cell.contains(',') || cell.replacen(',', ".", 1).trim().parse::<f64>().is_ok()
    };
    lines
        .iter()
        .all(|line| line.cells.len() > 1 && line.cells.iter().all(is_plain))
}

/// Whether most lines have several numbers with only spaces between, as NumPy writes them. The
/// library misses these if they are padded, and splits `New York` instead.
fn has_spaced_numbers(sample: &[u8]) -> bool {
    if !sample.contains(&b' ') {
        return false;
    }
    let text = String::from_utf8_lossy(sample);
    let lines = text.split(['\r', '\n']).filter(|line| !line.is_empty());
    let lines: Vec<_> = lines.take(SAMPLE_ROWS).collect();
    let is_spaced = |line: &&&str| {
        let numbers = line.split(' ').filter(|word| word.parse::<f64>().is_ok());
        !line.contains([',', ';', '\t', '|']) && numbers.count() >= 2
    };
    2 * lines.iter().filter(is_spaced).count() > lines.len()
}

fn lines_of(sample: &[u8], separator: u8) -> Vec<SampleRow> {
    let mut rows = Rows::new(sample, separator);
    let mut row = Row::default();
    let mut lines = Vec::new();
    while lines.len() < SAMPLE_ROWS && rows.read(&mut row).expect("memory can be read") {
        lines.push(SampleRow {
            cells: row.texts(),
            follows_blank: row.blank_lines_above > 0,
        });
    }
    lines
}

/// The lines at the top that start with `#`, and Excel's `sep=;`.
fn count_comments(lines: &[SampleRow]) -> usize {
    let is_comment = |line: &SampleRow| line.cells[0].starts_with('#') || line.cells[0] == "sep=";
    let Some(count) = lines.iter().position(|line| !is_comment(line)) else {
        return 0;
    };
    // NumPy writes its header as a comment, and people name a column `#` or `# of cells`.
    let next = &lines[count];
    let is_header = |last: &SampleRow| {
        let is_mark = last.cells[0] == "#" && last.width() > 1;
        let fits = last.cells.len() == next.cells.len() && (is_mark || next.has_number());
        let fits_after_mark = is_mark && last.cells.len() == next.cells.len() + 1;
        last.cells[0].starts_with('#') && (fits || (fits_after_mark && next.is_numeric()))
    };
    match lines[..count].last() {
        Some(last) if is_header(last) => count - 1,
        _ => count,
    }
}

/// The lines above a header that are narrower than the table, or that a blank line sets apart.
fn count_titles(lines: &[SampleRow]) -> usize {
    let mut widths: Vec<_> = lines.iter().map(SampleRow::width).collect();
    widths.sort_unstable();
    let usual_width = widths.get(widths.len() * 2 / 3).copied().unwrap_or(0);
    let first_wide = lines.iter().position(|line| line.width() >= usual_width);
    let first_with_numbers = lines.iter().position(SampleRow::has_number);
    let is_set_apart = |&position: &usize| {
        let follows_gap = lines[position].follows_blank || lines[position - 1].width() == 0;
        follows_gap && lines[position].width() >= usual_width
    };
    let above_numbers = first_with_numbers
        .filter(|&position| position >= 2)
        .map(|position| position - 1);
    // Among rows of text, being narrow is too weak a sign.
    let first_wide = first_wide.filter(|position| {
        *position == 0 || first_with_numbers == Some(position + 1) || is_set_apart(position)
    });
    match above_numbers.filter(is_set_apart).or(first_wide) {
        Some(header) if !lines[header].has_number() && header + 1 < lines.len() => header,
        _ => 0,
    }
}

fn guess_header(
    table: &[SampleRow],
    separator: u8,
    notes: &mut Vec<String>,
) -> Option<HeaderAlignment> {
    let (first, below) = table.split_first()?;
    if first.is_numeric() && !is_header_of_pandas(first, below) {
        notes
            .push("The first row has only numbers, so it is read as data, not as a header.".into());
        return None;
    }
    if first.has_number() || first.cells[0].starts_with('#') {
        notes.push("The first row is read as the header, but it may not be one.".into());
    }
    // The sample's last line may be cut.
    let top = &below[..below.len().min(10)];
    let all_have = |count| !top.is_empty() && top.iter().all(|line| line.cells.len() == count);
    let count = first.cells.len();
    if first.cells[0] == "#" && all_have(count - 1) {
        return Some(HeaderAlignment::AfterMark);
    }
    // Between commas, one cell more may as well come from a decimal comma.
    if separator != b',' && count > 1 && all_have(count + 1) {
        notes
            .push("The header is one name short, so the first column is read as row names.".into());
        return Some(HeaderAlignment::AfterRowNames);
    }
    Some(HeaderAlignment::Aligned)
}

/// pandas names its columns 0, 1, 2 and so on, perhaps after an index that has no name.
fn is_header_of_pandas(first: &SampleRow, below: &[SampleRow]) -> bool {
    let has_index = first.cells[0].is_empty();
    let names = &first.cells[usize::from(has_index)..];
    let counts_up = (0..).zip(names).all(|(n, name)| *name == n.to_string());
    let is_integer = |cell: &String| cell.trim().parse::<i128>().is_ok();
    let differs_below = below.iter().any(|line| !line.cells.iter().all(is_integer));
    counts_up && (has_index || differs_below)
}

impl SampleRow {
    /// Spreadsheets pad a title with empty cells, which do not count.
    pub(super) fn width(&self) -> usize {
        let last = self.cells.iter().rposition(|cell| !cell.trim().is_empty());
        last.map_or(0, |last| last + 1)
    }

    /// A decimal comma is as good a sign of data as a point.
    pub(super) fn value(&self, column: usize) -> Option<Cell> {
        Some(Cell::of(&self.cells.get(column)?.replacen(',', ".", 1)))
    }

    pub(super) fn values(&self) -> impl Iterator<Item = Cell> {
        (0..).map_while(|column| self.value(column))
    }

    pub(super) fn has_number(&self) -> bool {
        self.values().any(|cell| matches!(cell, Cell::Number(_)))
    }

    /// Whether it has no text, and some number, `nan` or `inf`.
    fn is_numeric(&self) -> bool {
        let is_float = |cell: &String| cell.trim().parse::<f64>().is_ok();
        let has_value = self.has_number() || self.cells.iter().any(is_float);
        has_value && self.values().all(|cell| cell != Cell::Text)
    }
}
