//! Queries about runs: lineages, the log, and results that could be reused.

use std::collections::HashSet;

use rusqlite::{Params, params};

use crate::Reader;
use crate::index::rows::{Code, Json, RunRow};
use crate::model::block::{Block, Edge};
use crate::model::error::Result;
use crate::model::family::Member;
use crate::model::name;
use crate::model::run::{Record, Run};

const LOG_PAGE: u32 = 100;
/// A longer lineage is read from a private copy of the index.
const LONGEST_UNDER_LOCK: usize = 500;

/// The run that made a block, without what it printed, and that run's inputs.
pub struct Origin {
    /// The run.
    pub run: Run,
    /// The blocks that it read, in order.
    pub inputs: Vec<Block>,
}

impl From<RunRow> for Origin {
    fn from(row: RunRow) -> Self {
        let mut run = row.run;
        run.execution.output = String::new();
        Self {
            run,
            inputs: row.inputs,
        }
    }
}

/// A result that has some reuse key.
pub struct KeyedResult {
    /// Its code.
    pub code: String,
    /// Its place in the family for which it was computed.
    pub member: Option<Member>,
}

impl Reader {
    /// `None` for a block that was added.
    pub fn origin(&self, block: &Block) -> Result<Option<Origin>> {
        self.select_origin("WHERE r.key = ?", [&block.code])
    }

    /// The last run that reused the block for that name, or else the run that made it.
    pub fn origin_as(&self, name: &str, block: &Block) -> Result<Option<Origin>> {
        let clauses = "WHERE r.id = (SELECT max(id) FROM runs INDEXED BY reuses_by_result
                                     WHERE result = ? AND name = ? AND status = 'reused')";
        match self.select_origin(clauses, params![block.seq, name])? {
            Some(reuse) => Ok(Some(reuse)),
            None => self.origin(block),
        }
    }

    /// For each name that has reused the block, the last run that did. The newest comes first.
    pub fn reuses_of(&self, block: &Block) -> Result<Vec<Origin>> {
        let clauses = "WHERE r.id IN (SELECT max(id) FROM runs INDEXED BY reuses_by_result
                                      WHERE result = ? AND status = 'reused' GROUP BY name)
                       ORDER BY r.id DESC";
        let rows = self.select_runs(clauses, [block.seq])?;
        Ok(rows.into_iter().map(Origin::from).collect())
    }

    /// Each run that has given the block that name, oldest first.
    pub fn runs_that_named(&self, block: &Block, name: &str) -> Result<Vec<Origin>> {
        let clauses = "WHERE r.id IN (SELECT id FROM runs INDEXED BY reuses_by_result
                                      WHERE result = ?1 AND name = ?2 AND status = 'reused')
                          OR r.key = ?3 AND r.name = ?2
                       ORDER BY r.id";
        let rows = self.select_runs(clauses, params![block.seq, name, block.code])?;
        Ok(rows.into_iter().map(Origin::from).collect())
    }

    /// The run that made the block, with what it printed.
    pub fn run_of(&self, block: &Block) -> Result<Option<Run>> {
        let row = self.select_runs("WHERE r.key = ?", [&block.code])?.pop();
        row.map(|row| self.with_printed(row)).transpose()
    }

    /// The latest run that has bound that name, or has failed to.
    pub fn latest_run_of(&self, name: &str) -> Result<Option<Run>> {
        let latest = self.select_origin("WHERE r.name = ? ORDER BY r.id DESC LIMIT 1", [name])?;
        Ok(latest.map(|origin| origin.run))
    }

    fn select_origin(&self, clauses: &str, values: impl Params + Copy) -> Result<Option<Origin>> {
        Ok(self.select_runs(clauses, values)?.pop().map(Origin::from))
    }

    /// The function that made `result`. The Python FGDB recorded only its name, so for an imported
    /// run this is the last imported function of that name before the result.
    pub fn function_of(&self, result: &Block, run: &Run) -> Result<Option<Block>> {
        if let Some(code) = &run.request.function_code {
            return self.by_code(code);
        }
        let clauses = "JOIN bindings n ON n.block = b.seq
                       WHERE n.category = 'function' AND n.name = ? AND b.imported AND b.seq < ?
                       ORDER BY b.seq DESC LIMIT 1";
        let values = params![name::fold(&run.request.function), result.seq];
        Ok(self.select_blocks(clauses, values)?.pop())
    }

    /// The block with the run that made it.
    pub fn record(&self, block: Block) -> Result<Record> {
        let run = self.origin(&block)?.map(|origin| origin.run);
        Ok(Record { block, run })
    }

    /// Every block with its run, in order of registration. It is called on a private copy.
    pub fn records(&self) -> Result<Vec<Record>> {
        let blocks = self.blocks(0, u64::MAX)?;
        blocks.into_iter().map(|block| self.record(block)).collect()
    }

    /// The block and its ancestors, each once, oldest first.
    pub fn lineage(&self, block: Block) -> Result<Vec<Record>> {
        let mut walk = self.snapshot(|| Ancestry::walk(self, &block, LONGEST_UNDER_LOCK))?;
        if !walk.waiting.is_empty() {
            walk = Ancestry::walk(&self.private_copy()?, &block, usize::MAX)?;
        }
        walk.records.sort_by_key(|record| record.block.seq);
        Ok(walk.records)
    }

    /// The `seq` of the block and of each ancestor.
    pub fn lineage_seqs(&self, block: &Block) -> Result<HashSet<i64>> {
        let sql = "WITH RECURSIVE lineage (seq) AS (
                     VALUES (?) UNION
                     SELECT i.block FROM lineage
                     JOIN runs r ON r.result = lineage.seq AND r.status = 'ok'
                     JOIN inputs i ON i.run = r.id)
                   SELECT seq FROM lineage";
        Ok(self
            .rows(sql, [block.seq], |row| row.get(0))?
            .into_iter()
            .collect())
    }

    /// Every run, newest first.
    pub fn log(&self) -> Log<'_> {
        Log {
            store: self,
            page: Vec::new().into_iter(),
            before: i64::MAX,
            has_failed: false,
        }
    }

    /// The results that were computed with that reuse key, oldest first.
    pub fn results_with(&self, reuse_key: &str) -> Result<Vec<KeyedResult>> {
        let sql = "SELECT key, member FROM runs WHERE reuse_key = ? AND status = 'ok' ORDER BY id";
        self.rows(sql, [reuse_key], |row| {
            let Code(code) = row.get(0)?;
            let member: Option<Json<Member>> = row.get(1)?;
            let member = member.map(|Json(member)| member);
            Ok(KeyedResult { code, member })
        })
    }

    /// Whether the run that made the block had that key.
    pub fn was_made_by(&self, block: &Block, reuse_key: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM runs WHERE key = ? AND reuse_key = ?";
        self.has_row(sql, [&block.code, reuse_key])
    }

    /// `graph` is `mg` or `og`.
    pub fn imported_edges(&self, graph: &str) -> Result<Vec<Edge>> {
        let sql = "SELECT source, target, function FROM imported_edges WHERE graph = ?";
        self.rows(sql, [graph], |row| {
            Ok(Edge {
                from: row.get(0)?,
                to: row.get(1)?,
                function: row.get(2)?,
            })
        })
    }
}

/// A walk from a block to all its ancestors.
struct Ancestry {
    records: Vec<Record>,
    waiting: Vec<Block>,
}

impl Ancestry {
    /// Goes on until it is done, or has `most` records.
    fn walk(store: &Reader, block: &Block, most: usize) -> Result<Self> {
        let mut seen = HashSet::new();
        let mut records = Vec::new();
        // The block is read again, so that all have their `seq` from one index.
        let mut waiting = vec![store.block(&block.code)?];
        while records.len() < most
            && let Some(block) = waiting.pop()
        {
            if !seen.insert(block.seq) {
                continue;
            }
            let mut run = None;
            if let Some(origin) = store.origin(&block)? {
                waiting.extend(origin.inputs);
                run = Some(origin.run);
            }
            records.push(Record { block, run });
        }
        Ok(Self { records, waiting })
    }
}

/// Every run, newest first, read a page at a time. It ends after an error.
pub struct Log<'a> {
    store: &'a Reader,
    page: std::vec::IntoIter<RunRow>,
    /// The id of the run that was returned last.
    before: i64,
    has_failed: bool,
}

impl Iterator for Log<'_> {
    type Item = Result<Run>;

    fn next(&mut self) -> Option<Result<Run>> {
        if self.page.len() == 0 && !self.has_failed {
            let clauses = "WHERE r.id < ? ORDER BY r.id DESC LIMIT ?";
            match self
                .store
                .select_runs(clauses, params![self.before, LOG_PAGE])
            {
                Ok(page) => self.page = page.into_iter(),
                Err(error) => {
                    self.has_failed = true;
                    return Some(Err(error));
                }
            }
        }
        let row = self.page.next()?;
        self.before = row.id;
        Some(self.store.with_printed(row))
    }
}
