//! Queries. Each look-up uses an index, so that it costs the same in a store of any size.

use std::collections::{BTreeSet, HashSet};

use rusqlite::types::Type;
use rusqlite::{Row, params};
use serde::de::DeserializeOwned;

use super::{Roots, Store};
use crate::model::block::{Block, Category, Edge, FileRecord};
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::name;
use crate::model::run::{Record, Run};

const BLOCK: &str = "SELECT b.seq, b.code, b.name, b.category, b.created, b.content, b.size, b.imported FROM blocks b";
const RUN: &str =
    "SELECT r.id, r.name, r.status, b.code, r.function, r.function_code, r.function_version, r.params,
                          r.started, r.finished, r.error, r.output
                   FROM runs r LEFT JOIN blocks b ON b.seq = r.result";

impl Store {
    fn all<T>(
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

    fn blocks_where(&self, rest: &str, values: impl rusqlite::Params) -> Result<Vec<Block>> {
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
    fn runs_where(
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

    pub(crate) fn roots(&self) -> Result<Roots> {
        let code = |name| {
            self.index
                .query_one("SELECT code FROM roots WHERE name = ?", [name], |row| {
                    row.get(0)
                })
        };
        Ok(Roots {
            mg: code("MG_ROOT")?,
            og: code("OG_ROOT")?,
        })
    }

    pub(crate) fn block_count(&self) -> Result<u64> {
        Ok(self
            .index
            .query_one("SELECT coalesce(max(seq), 0) FROM blocks", [], |row| {
                row.get(0)
            })?)
    }

    /// In order of registration. `seq` has no gaps, since no row is ever deleted.
    pub(crate) fn blocks(&self, offset: u64, limit: u64) -> Result<Vec<Block>> {
        let clamp = |n: u64| i64::try_from(n).unwrap_or(i64::MAX);
        self.blocks_where(
            "WHERE b.seq > ? ORDER BY b.seq LIMIT ?",
            [clamp(offset), clamp(limit)],
        )
    }

    pub(crate) fn by_code(&self, code: &str) -> Result<Option<Block>> {
        Ok(self.blocks_where("WHERE b.code = ?", [code])?.pop())
    }

    pub(crate) fn by_name(&self, category: Category, name: &str) -> Result<Option<Block>> {
        let latest = "WHERE b.seq = (SELECT block FROM bindings WHERE category = ? AND name = ? ORDER BY seq DESC LIMIT 1)";
        Ok(self.blocks_where(latest, [category.as_str(), name])?.pop())
    }

    /// A full code, else a name, else a unique prefix. Earlier categories win on a name.
    pub(crate) fn resolve(
        &self,
        categories: &[Category],
        reference: &str,
    ) -> Result<Option<Block>> {
        let wanted = |block: &Block| categories.contains(&block.category);
        let digits = reference.to_ascii_lowercase();
        if name::is_code(&digits)
            && let Some(block) = self.by_code(&digits)?.filter(wanted)
        {
            return Ok(Some(block));
        }
        for &category in categories {
            if let Some(block) = self.by_name(category, reference)? {
                return Ok(Some(block));
            }
        }
        if !name::is_prefix(&digits) {
            return Ok(None);
        }
        let mut found =
            self.blocks_where("WHERE b.code >= ?1 AND b.code < ?1 || 'g'", [&digits])?;
        found.retain(wanted);
        if let [first, second, ..] = &found[..] {
            let hint = format!(
                "give more digits: it starts both {} and {}",
                first.code, second.code
            );
            return Err(
                Error::new(format!("`{reference}` is the start of more than one code"))
                    .with_hint(hint),
            );
        }
        Ok(found.pop())
    }

    /// The error for a reference that resolves to nothing. `more` are names that are not stored yet.
    pub(crate) fn unknown<'a>(
        &self,
        categories: &[Category],
        reference: &str,
        more: impl IntoIterator<Item = &'a str>,
    ) -> Error {
        let mut known: BTreeSet<String> = more.into_iter().map(Into::into).collect();
        for category in categories {
            let sql = "SELECT DISTINCT name FROM bindings WHERE category = ?";
            known.extend(
                self.all(sql, [category.as_str()], |row| row.get::<_, String>(0))
                    .unwrap_or_default(),
            );
        }
        let other = self
            .resolve(&[Category::Data, Category::Function], reference)
            .ok()
            .flatten();
        let guess = match (
            other,
            name::nearest(reference.trim_end_matches(".csv"), known),
        ) {
            (Some(other), _) => format!("{other} is a {} block; ", other.category),
            (None, Some(near)) => format!("did you mean `{near}`? "),
            (None, None) => String::new(),
        };
        let what = if let [only] = categories {
            format!("{only} block")
        } else {
            "block".into()
        };
        Error::of(
            ErrorKind::NotFound,
            format!("no {what} is named `{reference}`"),
        )
        .with_hint(guess + "`fgdb list` shows all blocks")
    }

    /// The names that refer to the block now.
    pub(crate) fn current_names(&self, block: &Block) -> Result<Vec<String>> {
        let sql = "SELECT name FROM bindings n WHERE block = ?
                   AND seq = (SELECT max(seq) FROM bindings WHERE category = n.category AND name = n.name)";
        self.all(sql, [block.seq], |row| row.get(0))
    }

    /// Sorted by name, system.json included.
    pub(crate) fn files(&self, block: &Block) -> Result<Vec<FileRecord>> {
        self.all(
            "SELECT file, size, sha256 FROM files WHERE block = ? ORDER BY file",
            [block.seq],
            |row| {
                Ok(FileRecord {
                    file: row.get(0)?,
                    size: row.get(1)?,
                    sha256: row.get(2)?,
                })
            },
        )
    }

    /// The block with the run that made it, and that run's inputs.
    pub(crate) fn record(&self, block: Block) -> Result<(Record, Vec<Block>)> {
        let made = self
            .runs_where("WHERE r.result = ? AND r.status = 'ok'", [block.seq])?
            .pop();
        let (run, inputs) = made
            .map(|(_, run, inputs)| {
                (
                    Run {
                        output: String::new(),
                        ..run
                    },
                    inputs,
                )
            })
            .unzip();
        Ok((Record { block, run }, inputs.unwrap_or_default()))
    }

    /// The block and its ancestors, each once, oldest first.
    pub(crate) fn lineage(&self, block: Block) -> Result<Vec<Record>> {
        self.snapshot(|| {
            let (mut records, mut seen, mut waiting) = (Vec::new(), HashSet::new(), vec![block]);
            while let Some(block) = waiting.pop() {
                let (record, inputs) = self.record(block)?;
                waiting.extend(inputs.into_iter().filter(|input| seen.insert(input.seq)));
                records.push(record);
            }
            records.sort_by_key(|record| record.block.seq);
            Ok(records)
        })
    }

    /// Up to `limit` runs before that id, newest first, each with its id.
    pub(crate) fn runs_before(&self, id: i64, limit: u32) -> Result<Vec<(i64, Run)>> {
        let runs = self.runs_where(
            "WHERE r.id < ? ORDER BY r.id DESC LIMIT ?",
            params![id, limit],
        )?;
        Ok(runs.into_iter().map(|(id, run, _)| (id, run)).collect())
    }

    /// The newest result of that key that was registered before `seq`.
    pub(crate) fn result_before(&self, reuse_key: &str, seq: i64) -> Result<Option<Block>> {
        let rest = "JOIN runs r ON r.result = b.seq WHERE r.reuse_key = ? AND r.status = 'ok' AND b.seq < ?
                    ORDER BY r.id DESC LIMIT 1";
        Ok(self.blocks_where(rest, params![reuse_key, seq])?.pop())
    }

    pub(crate) fn was_made_by(&self, block: &Block, reuse_key: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM runs INDEXED BY runs_by_result WHERE result = ? AND status = 'ok' AND reuse_key = ?";
        Ok(self
            .index
            .prepare_cached(sql)?
            .exists(params![block.seq, reuse_key])?)
    }

    pub(crate) fn imported_edges(&self, graph: &str) -> Result<Vec<Edge>> {
        self.all(
            "SELECT source, target, function FROM imported_edges WHERE graph = ?",
            [graph],
            |row| {
                Ok(Edge {
                    from: row.get(0)?,
                    to: row.get(1)?,
                    function: row.get(2)?,
                })
            },
        )
    }

    /// The folders that are named like a block, but that the index does not know.
    pub(crate) fn stray_folders(&self) -> Result<Vec<String>> {
        let mut strays = Vec::new();
        for code in super::block_folders(&self.root)? {
            // In this order, a block that another process is committing just now is no stray.
            if !self.is_staged(&code)
                && self.by_code(&code)?.is_none()
                && self.root.join(&code).exists()
            {
                strays.push(code);
            }
        }
        strays.sort();
        Ok(strays)
    }
}

fn from_json<T: DeserializeOwned>(column: usize, json: &str) -> rusqlite::Result<T> {
    serde_json::from_str(json).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into())
    })
}
