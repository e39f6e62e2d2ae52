//! Turns rows of the index into blocks and runs.

use std::path::Path;

use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use rusqlite::{Params, Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::index::reader::Reader;
use crate::journal::entry::EntryName;
use crate::journal::event::RunEvent;
use crate::model::block::{Block, Category, FileRecord, Structure};
use crate::model::error::Result;
use crate::model::name;
use crate::model::run::{Outcome, Run, RunResult, Status};

/// A row of `runs`.
pub(crate) struct RunRow {
    pub(crate) id: i64,
    pub(crate) key: String,
    pub(crate) has_printed: bool,
    pub(crate) run: Run,
}

impl Reader {
    /// `clauses` follow `FROM blocks b`.
    pub(crate) fn select_blocks(
        &self,
        clauses: &str,
        values: impl Params + Copy,
    ) -> Result<Vec<Block>> {
        let sql = format!("SELECT b.* FROM blocks b {clauses}");
        self.rows(&sql, values, |row| read_block(&self.root, row))
    }

    /// `clauses` follow `FROM runs r`.
    pub(crate) fn select_runs(
        &self,
        clauses: &str,
        values: impl Params + Copy,
    ) -> Result<Vec<RunRow>> {
        let sql = format!(
            "SELECT r.id, r.key, r.event, b.code, b.dropped
             FROM runs r LEFT JOIN blocks b ON b.seq = r.result {clauses}"
        );
        let mut rows = self.rows(&sql, values, |row| read_run(&self.root, row))?;
        for RunRow { run, .. } in &mut rows {
            if run.function_code.is_none() {
                run.uncertain_inputs = self.uncertain_inputs(run)?;
            }
        }
        Ok(rows)
    }

    /// The names of an imported run's inputs that had a newer version when it ran.
    fn uncertain_inputs(&self, run: &Run) -> Result<Vec<String>> {
        // A `+` keeps SQLite from using the index of that column, which would be the slower one.
        let sql = "SELECT 1 FROM bindings
                   WHERE block > ? AND block < (SELECT seq FROM blocks WHERE code = ?)
                     AND +category = 'data' AND +name = ?
                     AND (SELECT imported FROM blocks WHERE seq = block)
                   LIMIT 1";
        let mut names = Vec::new();
        for input in self.inputs_of(run)? {
            if self.has_row(sql, params![input.seq, run.code(), name::fold(&input.name)])? {
                names.push(input.name);
            }
        }
        Ok(names)
    }
}

pub(crate) fn read_block(root: &Path, row: &Row) -> rusqlite::Result<Block> {
    let Code(code) = row.get("code")?;
    let structure: Option<Json<Structure>> = row.get("structure")?;
    Ok(Block {
        seq: row.get("seq")?,
        path: root.join(&code),
        code,
        name: row.get("name")?,
        category: row.get("category")?,
        created: row.get("created")?,
        content: row.get("content")?,
        size: row.get("size")?,
        imported: row.get("imported")?,
        structure: structure.map(|Json(structure)| structure),
        history_lost: row.get("history_lost")?,
        dropped: row.get("dropped")?,
    })
}

fn read_run(root: &Path, row: &Row) -> rusqlite::Result<RunRow> {
    let Code(key) = row.get("key")?;
    let Json::<RunEvent>(event) = row.get("event")?;
    let outcome = read_outcome(root, row, event.status, event.error)?;
    Ok(RunRow {
        id: row.get("id")?,
        key,
        has_printed: event.has_printed,
        run: Run::new(&event.name, event.run, outcome),
    })
}

/// The row has the `code` of the result, and whether that is `dropped`.
pub(crate) fn read_outcome(
    root: &Path,
    row: &Row,
    status: Status,
    error: Option<String>,
) -> rusqlite::Result<Outcome> {
    let result = || -> rusqlite::Result<RunResult> {
        let Code(code) = row.get("code")?;
        Ok(RunResult {
            path: root.join(&code),
            code,
            dropped: row.get("dropped")?,
        })
    };
    Ok(match status {
        Status::Ok => Outcome::Computed(result()?),
        Status::Reused => Outcome::Reused(result()?),
        Status::Failed => Outcome::Failed {
            error: error.unwrap_or_default(),
        },
    })
}

pub(crate) fn read_file_record(row: &Row) -> rusqlite::Result<FileRecord> {
    Ok(FileRecord {
        file: row.get("file")?,
        size: row.get("size")?,
        sha256: row.get("sha256")?,
    })
}

pub(super) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("it is plain data")
}

/// A code is checked as it is read, since it becomes part of a path.
pub(crate) struct Code(pub(crate) String);

impl FromSql for Code {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let text = value.as_str()?;
        if !name::is_code(text) {
            return Err(FromSqlError::InvalidType);
        }
        Ok(Self(text.into()))
    }
}

/// The value of a column that holds JSON.
pub(crate) struct Json<T>(pub(crate) T);

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let parsed = serde_json::from_str(value.as_str()?).map_err(FromSqlError::other)?;
        Ok(Self(parsed))
    }
}

impl FromSql for Category {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        match value.as_str()? {
            "function" => Ok(Self::Function),
            "data" => Ok(Self::Data),
            _ => Err(FromSqlError::InvalidType),
        }
    }
}

impl FromSql for Status {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        match value.as_str()? {
            "ok" => Ok(Self::Ok),
            "reused" => Ok(Self::Reused),
            "failed" => Ok(Self::Failed),
            _ => Err(FromSqlError::InvalidType),
        }
    }
}

impl FromSql for EntryName {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Self::parse(value.as_str()?).ok_or(FromSqlError::InvalidType)
    }
}

impl ToSql for EntryName {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        self.to_string().to_sql(assign)
    }
}
