//! Turns rows of the index into blocks and runs.

use super::Store;
use crate::model::block::Block;
use crate::model::error::Result;
use crate::model::name;
use crate::model::run::Run;
use rusqlite::Row;
use rusqlite::types::Type;
use serde::de::DeserializeOwned;

const BLOCK: &str = "SELECT b.seq, b.code, b.name, b.category, b.created, b.content, b.size, b.imported FROM blocks b";

const RUN: &str =
    "SELECT r.id, r.name, r.status, b.code, r.function, r.function_code, r.function_version, r.params,
                          r.started, r.finished, r.error, r.output
                   FROM runs r LEFT JOIN blocks b ON b.seq = r.result";

impl Store {
    pub(super) fn all<T>(
        &self,
        sql: &str,
        values: impl rusqlite::Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self
            .index
            .prepare_cached(sql)?
            .query_map(values, read)?
            .collect::<rusqlite::Result<_>>()?)
    }

    pub(super) fn blocks_where(
        &self,
        rest: &str,
        values: impl rusqlite::Params,
    ) -> Result<Vec<Block>> {
        self.all(&format!("{BLOCK} {rest}"), values, |row| {
            let code: String = row.get(1)?;
            if !name::is_code(&code) {
                return Err(rusqlite::Error::InvalidColumnType(
                    1,
                    "code".into(),
                    Type::Text,
                ));
            }
            Ok(Block {
                seq: row.get(0)?,
                path: self.root.join(&code),
                code,
                name: row.get(2)?,
                category: from_json(3, &format!("{:?}", row.get::<_, String>(3)?))?,
                created: row.get(4)?,
                content: row.get(5)?,
                size: row.get(6)?,
                imported: row.get(7)?,
            })
        })
    }

    /// Each run with its id and its inputs.
    pub(super) fn runs_where(
        &self,
        rest: &str,
        values: impl rusqlite::Params,
    ) -> Result<Vec<(i64, Run, Vec<Block>)>> {
        let mut statement = self.index.prepare_cached(&format!("{RUN} {rest}"))?;
        let runs = statement.query_and_then(values, |row| {
            let id: i64 = row.get(0)?;
            let inputs = self.blocks_where(
                "JOIN inputs i ON i.block = b.seq WHERE i.run = ? ORDER BY i.position",
                [id],
            )?;
            let code: Option<String> = row.get(3)?;
            let run = Run {
                status: from_json(2, &format!("{:?}", row.get::<_, String>(2)?))?,
                path: code.as_ref().map(|code| self.root.join(code)),
                code,
                function_code: row.get(5)?,
                function_version: row.get(6)?,
                params: row
                    .get::<_, Option<String>>(7)?
                    .map(|params| from_json(7, &params))
                    .transpose()?,
                started: row.get(8)?,
                finished: row.get(9)?,
                error: row.get(10)?,
                output: row.get(11)?,
                input_names: self.all(
                    "SELECT name FROM inputs WHERE run = ? ORDER BY position",
                    [id],
                    |row| row.get(0),
                )?,
                ..Run::new(
                    &row.get::<_, String>(1)?,
                    &row.get::<_, String>(4)?,
                    &inputs,
                )
            };
            Ok((id, run, inputs))
        })?;
        runs.collect()
    }
}

fn from_json<T: DeserializeOwned>(column: usize, json: &str) -> rusqlite::Result<T> {
    serde_json::from_str(json).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into())
    })
}
