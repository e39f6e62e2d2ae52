//! For `fgdb check`: tries a block's extension `fgdb.values/1`. An error is a broken rule.

use std::path::{Path, PathBuf};

use fgdb_loader::{Array, Buffer, Column, NativeBlock, ValueType};
use fgdb_store::records::DATA_FILE;
use fgdb_store::{Error, Result};

use crate::serve::native::from_loader;
use crate::worker::protocol::{Answer, NativeRequest};

/// How the last of a call's buffers is wrong.
#[derive(Clone, Copy, PartialEq)]
enum Mistake {
    Missing,
    Short,
    OfOtherType,
}

pub(super) fn try_values(block: &NativeBlock, request: &NativeRequest) -> Result<Answer> {
    if !block.offers_values() {
        return Ok(Answer::OffersNoValues);
    }
    let inputs = Vec::from_iter(request.inputs.iter().map(PathBuf::as_path));
    let params = &request.params;
    let columns = block.table(&inputs, params, &()).map_err(from_loader)?;
    let Some(last) = columns.last() else {
        return Err(Error::new("it gives no column"));
    };
    for (mistake, words) in [
        (Mistake::Missing, "too few buffers"),
        (Mistake::Short, "a buffer that is too short"),
        (Mistake::OfOtherType, "a buffer of the wrong type"),
    ] {
        if mistake == Mistake::Short && last.info.rows == 0 {
            continue;
        }
        let memory_for = |column: &Column| vec![0; column.info.rows as usize];
        let mut memory = Vec::from_iter(columns.iter().map(memory_for));
        let mut buffers = wrong_buffers(&columns, &mut memory, mistake);
        if block.fill(&inputs, params, &mut buffers, &()).is_ok() {
            return Err(Error::new(format!("`fill` accepted {words}")));
        }
    }
    block
        .run(&request.output, &inputs, params, &())
        .map_err(from_loader)?;
    let file = request.output.join(DATA_FILE);
    if file.exists() {
        compare(&columns, &file)?;
    }
    Ok(Answer::Done)
}

/// Each buffer has memory for all its rows, so a block that trusts it does no harm.
fn wrong_buffers<'a>(
    columns: &[Column],
    memory: &'a mut [Vec<i64>],
    mistake: Mistake,
) -> Vec<Buffer<'a>> {
    let mut buffers = Vec::new();
    for (column, memory) in columns.iter().zip(memory) {
        let mut rows = memory.len();
        let mut is_real = column.info.value_type == ValueType::F64;
        if buffers.len() + 1 == columns.len() {
            match mistake {
                Mistake::Missing => break,
                Mistake::Short => rows -= 1,
                Mistake::OfOtherType => is_real = !is_real,
            }
        }
        buffers.push(match is_real {
            true => Buffer::F64(bytemuck::cast_slice_mut(&mut memory[..rows])),
            false => Buffer::I64(&mut memory[..rows]),
        });
    }
    buffers
}

fn compare(columns: &[Column], file: &Path) -> Result {
    let unreadable = |error| Error::new(format!("cannot read its {DATA_FILE}: {error}"));
    let differs = |what| Err(Error::new(format!("{what} is not as in its {DATA_FILE}")));
    let mut reader = csv::Reader::from_path(file).map_err(unreadable)?;
    let names = columns.iter().map(|column| column.info.name.as_str());
    if !reader.headers().map_err(unreadable)?.iter().eq(names) {
        return differs("the name of a column".into());
    }
    let mut rows = 0;
    for record in reader.records() {
        for (column, cell) in columns.iter().zip(&record.map_err(unreadable)?) {
            if !holds(column, rows, cell) {
                return differs(format!("row {} of `{}`", rows + 1, column.info.name));
            }
        }
        rows += 1;
    }
    if columns.iter().any(|column| column.info.rows != rows as u64) {
        return differs("the number of rows".into());
    }
    Ok(())
}

fn holds(column: &Column, row: usize, cell: &str) -> bool {
    let labels = &column.info.labels;
    match &column.values {
        Array::I64(values) if labels.is_empty() => values
            .get(row)
            .is_some_and(|&value| cell.parse() == Ok(value)),
        Array::I64(places) => {
            let label = places
                .get(row)
                .and_then(|&place| labels.get(place as usize));
            label.is_some_and(|label| label == cell)
        }
        Array::F64(values) => {
            // An empty cell, like `NA`, is no number.
            let read = cell.parse().unwrap_or(f64::NAN);
            values
                .get(row)
                .is_some_and(|&value| value == read || (value.is_nan() && read.is_nan()))
        }
    }
}
