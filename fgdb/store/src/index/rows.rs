//! Turns rows of the index into blocks and runs.

use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use rusqlite::{Row, params};
use serde::de::DeserializeOwned;

use crate::Reader;
use crate::journal::entry::EntryName;
use crate::model::block::{Block, Category, FileRecord, Structure};
use crate::model::environment::Environment;
use crate::model::error::Result;
use crate::model::family::{Gathered, Member};
use crate::model::name;
use crate::model::run::{
    Execution, Outcome, Params, Run, RunRequest, RunResult, Status, StudyLine,
};

pub(crate) const BLOCK_COLUMNS: &str =
    "b.seq, b.code, b.name, b.category, b.created, b.content, b.size,
    b.imported, b.structure, b.history_lost, b.dropped";
/// Those that an index of every format has.
pub(crate) const RUN_COLUMNS: &str = "r.id, r.name, r.status, b.code, r.function, r.function_code,
    r.function_version, r.params, r.started, r.finished, r.error, r.output, r.environment, r.member,
    r.gathered, r.own_folder, r.machine, r.note, r.comment, b.dropped";

/// A row of `runs`, with the blocks that it read.
pub(super) struct RunRow {
    pub(super) id: i64,
    pub(super) key: String,
    pub(super) has_printed: bool,
    pub(super) run: Run,
    pub(super) inputs: Vec<Block>,
}

impl Reader {
    /// `clauses` follow `FROM blocks b`.
    pub(super) fn select_blocks(
        &self,
        clauses: &str,
        values: impl rusqlite::Params + Copy,
    ) -> Result<Vec<Block>> {
        let sql = format!("SELECT {BLOCK_COLUMNS} FROM blocks b {clauses}");
        self.rows(&sql, values, |row| self.read_block(row))
    }

    /// `clauses` follow `FROM runs r`.
    pub(super) fn select_runs(
        &self,
        clauses: &str,
        values: impl rusqlite::Params + Copy,
    ) -> Result<Vec<RunRow>> {
        let tables = "runs r LEFT JOIN blocks b ON b.seq = r.result";
        let newer_columns = "r.key, r.has_printed, r.study, r.modules";
        let sql = format!("SELECT {RUN_COLUMNS}, {newer_columns} FROM {tables} {clauses}");
        self.snapshot(|| {
            let mut rows = self.rows(&sql, values, |row| {
                let Code(key) = row.get(20)?;
                let study: Option<Json<StudyLine>> = row.get(22)?;
                let modules: Option<Code> = row.get(23)?;
                let mut run = self.read_run(row)?;
                run.request.study = study.map(|Json(study)| study);
                run.execution.modules = modules.map(|Code(code)| code);
                Ok(RunRow {
                    id: row.get(0)?,
                    key,
                    has_printed: row.get(21)?,
                    run,
                    inputs: Vec::new(),
                })
            })?;
            for row in &mut rows {
                let (inputs, names) = self.inputs_of(row.id)?;
                row.run.request.inputs = inputs.iter().map(|input| input.code.clone()).collect();
                row.run.request.input_names = names;
                row.inputs = inputs;
                row.run.uncertain_inputs = self.uncertain_inputs(row)?;
            }
            Ok(rows)
        })
    }

    /// The row starts with `BLOCK_COLUMNS`.
    pub(crate) fn read_block(&self, row: &Row) -> rusqlite::Result<Block> {
        let Code(code) = row.get(1)?;
        let structure: Option<Json<Structure>> = row.get(8)?;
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
            structure: structure.map(|Json(structure)| structure),
            history_lost: row.get(9)?,
            dropped: row.get(10)?,
        })
    }

    /// Reads a run without its inputs. The row has `RUN_COLUMNS`.
    pub(crate) fn read_run(&self, row: &Row) -> rusqlite::Result<Run> {
        let params: Option<Json<Params>> = row.get(7)?;
        let environment: Option<Json<Box<Environment>>> = row.get(12)?;
        let member: Option<Json<Member>> = row.get(13)?;
        let gathered: Option<Json<Vec<Gathered>>> = row.get(14)?;
        let request = RunRequest {
            name: row.get(1)?,
            function: row.get(4)?,
            function_code: row.get(5)?,
            function_version: row.get(6)?,
            inputs: Vec::new(),
            input_names: Vec::new(),
            gathered: gathered.map(|Json(gathered)| gathered).unwrap_or_default(),
            params: params.map(|Json(params)| params),
            member: member.map(|Json(member)| member),
            note: row.get(17)?,
            comment: row.get(18)?,
            study: None,
        };
        let execution = Execution {
            started: row.get(8)?,
            finished: row.get(9)?,
            environment: environment.map(|Json(environment)| environment),
            modules: None,
            machine: row.get(16)?,
            output: row.get(11)?,
            own_folder: row.get(15)?,
        };
        let outcome = match row.get(2)? {
            Status::Ok => Outcome::Computed(self.read_result(row)?),
            Status::Reused => Outcome::Reused(self.read_result(row)?),
            Status::Failed => Outcome::Failed {
                error: row.get::<_, Option<String>>(10)?.unwrap_or_default(),
            },
        };
        Ok(Run::new(request, execution, outcome))
    }

    fn read_result(&self, row: &Row) -> rusqlite::Result<RunResult> {
        let Code(code) = row.get(3)?;
        Ok(RunResult {
            path: self.root.join(&code),
            code,
            dropped: row.get(19)?,
        })
    }

    fn uncertain_inputs(&self, RunRow { run, inputs, .. }: &RunRow) -> Result<Vec<String>> {
        let mut names = Vec::new();
        if run.request.function_code.is_some() {
            return Ok(names);
        }
        // A `+` keeps SQLite from using the index of that column, which would be the slower one.
        let sql = "SELECT 1 FROM bindings
                   WHERE block > ? AND block < (SELECT seq FROM blocks WHERE code = ?)
                     AND +category = 'data' AND +name = ?
                     AND (SELECT imported FROM blocks WHERE seq = block)
                   LIMIT 1";
        for input in inputs {
            let values = params![input.seq, run.code(), name::fold(&input.name)];
            if self.has_row(sql, values)? {
                names.push(input.name.clone());
            }
        }
        Ok(names)
    }

    /// A run's inputs, and the names by which its operation referred to them.
    fn inputs_of(&self, run: i64) -> Result<(Vec<Block>, Vec<String>)> {
        let sql = format!(
            "SELECT {BLOCK_COLUMNS}, i.name FROM inputs i JOIN blocks b ON b.seq = i.block
             WHERE i.run = ? ORDER BY i.position"
        );
        let read = |row: &Row| Ok((self.read_block(row)?, row.get::<_, String>(11)?));
        Ok(self.rows(&sql, [run], read)?.into_iter().unzip())
    }
}

/// The row has the name, the size and the hash.
pub(crate) fn read_file_record(row: &Row) -> rusqlite::Result<FileRecord> {
    Ok(FileRecord {
        file: row.get(0)?,
        size: row.get(1)?,
        sha256: row.get(2)?,
    })
}

/// A code is checked as it is read, since it becomes part of a path.
pub(super) struct Code(pub(super) String);

impl FromSql for Code {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let text = value.as_str()?;
        if !name::is_code(text) {
            return Err(FromSqlError::InvalidType);
        }
        Ok(Self(text.into()))
    }
}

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
