//! Queries about runs: lineages, the log, and results that could be reused.

use super::Store;
use crate::model::block::{Block, Edge};
use crate::model::error::Result;
use crate::model::run::{Record, Run};
use rusqlite::params;
use std::collections::HashSet;

impl Store {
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
}
