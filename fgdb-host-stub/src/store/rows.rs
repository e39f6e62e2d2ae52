//! Turns rows of the index into blocks and runs.

use rusqlite::Row;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};

use crate::model::block::{Block, Category};
use crate::model::error::Result;
use crate::model::name;
use crate::model::run::{Params, Run, Status};
use crate::store::Store;

const BLOCK_COLUMNS: &str =
    "b.seq, b.code, b.name, b.category, b.created, b.content, b.size, b.imported";
const RUN_COLUMNS: &str = "r.id, r.name, r.status, b.code, r.function, r.function_code,
    r.function_version, r.params, r.started, r.finished, r.error, r.output";

/// A row of `runs`, with the blocks that it read.
pub(super) struct RunRow {
    pub(super) id: i64,
    pub(super) run: Run,
    pub(super) inputs: Vec<Block>,
}

impl Store {
    /// Every row of a query.
    pub(super) fn rows<T>(
        &self,
        sql: &str,
        values: impl rusqlite::Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut statement = self.index.prepare_cached(sql)?;
        let rows = statement.query_map(values, read)?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    /// `clauses` follow `FROM blocks b`.
    pub(super) fn select_blocks(
        &self,
        clauses: &str,
        values: impl rusqlite::Params,
    ) -> Result<Vec<Block>> {
        let sql = format!("SELECT {BLOCK_COLUMNS} FROM blocks b {clauses}");
        self.rows(&sql, values, |row| self.read_block(row))
    }

    /// `clauses` follow `FROM runs r`.
    pub(super) fn select_runs(
        &self,
        clauses: &str,
        values: impl rusqlite::Params,
    ) -> Result<Vec<RunRow>> {
        let tables = "runs r LEFT JOIN blocks b ON b.seq = r.result";
        let sql = format!("SELECT {RUN_COLUMNS} FROM {tables} {clauses}");
        let mut statement = self.index.prepare_cached(&sql)?;
        let rows = statement.query_and_then(values, |row| self.read_run(row))?;
        rows.collect()
    }

    /// The row starts with `BLOCK_COLUMNS`.
    fn read_block(&self, row: &Row) -> rusqlite::Result<Block> {
        let Code(code) = row.get(1)?;
        Ok(Block {
            seq: row.get(0)?,
            path: self.root.join(&code),
            code,
            name: row.get(2)?,
            category: row.get(3)?,
            created: row.get(4)?,
            content: row.get(5)?,
            size: row.get(6)?,
            imported: row.get(7)?,
        })
    }

    fn read_run(&self, row: &Row) -> Result<RunRow> {
        let id = row.get(0)?;
        let (inputs, input_names) = self.inputs_of(id)?;
        let code: Option<String> = row.get(3)?;
        let params: Option<JsonParams> = row.get(7)?;
        let run = Run {
            name: row.get(1)?,
            status: row.get(2)?,
            path: code.as_ref().map(|code| self.root.join(code)),
            code,
            category: Category::Data,
            function: row.get(4)?,
            function_code: row.get(5)?,
            function_version: row.get(6)?,
            params: params.map(|JsonParams(params)| params),
            started: row.get(8)?,
            finished: row.get(9)?,
            error: row.get(10)?,
            output: row.get(11)?,
            inputs: inputs.iter().map(|input| input.code.clone()).collect(),
            input_names,
            reason: None,
        };
        Ok(RunRow { id, run, inputs })
    }

    /// A run's inputs, and the names by which its operation referred to them.
    fn inputs_of(&self, run: i64) -> Result<(Vec<Block>, Vec<String>)> {
        let sql = format!(
            "SELECT {BLOCK_COLUMNS}, i.name FROM inputs i JOIN blocks b ON b.seq = i.block
             WHERE i.run = ? ORDER BY i.position"
        );
        let read = |row: &Row| Ok((self.read_block(row)?, row.get::<_, String>(8)?));
        Ok(self.rows(&sql, [run], read)?.into_iter().unzip())
    }
}

/// A code is checked as it is read, since it becomes part of a path.
struct Code(String);

impl FromSql for Code {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let text = value.as_str()?;
        if !name::is_code(text) {
            return Err(FromSqlError::InvalidType);
        }
        Ok(Self(text.into()))
    }
}

struct JsonParams(Params);

impl FromSql for JsonParams {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let params = serde_json::from_str(value.as_str()?).map_err(FromSqlError::other)?;
        Ok(Self(params))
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
