//! Queries about runs: the one that made a block, the log, and results that could be reused.

use rusqlite::{Params, params};

use crate::index::queries::printed::with_printed;
use crate::index::reader::Reader;
use crate::index::rows::{Code, Json, RunRow};
use crate::model::block::{Block, Edge};
use crate::model::error::Result;
use crate::model::family::Member;
use crate::model::name;
use crate::model::run::{Record, Run};

const LOG_PAGE: u32 = 100;

/// A result that has some reuse key.
pub struct KeyedResult {
    /// Its code.
    pub code: String,
    /// Its place in the family for which it was computed.
    pub member: Option<Member>,
}

/// Unless a query says otherwise, its runs lack what they printed.
impl Reader {
    /// The run that made the block. It is `None` for a block that was added.
    pub fn origin(&self, block: &Block) -> Result<Option<Run>> {
        Ok(self.runs("WHERE r.key = ?", [&block.code])?.pop())
    }

    /// The last run that reused the block for that name, or else the run that made it.
    pub fn origin_as(&self, name: &str, block: &Block) -> Result<Option<Run>> {
        let clauses = "WHERE r.id = (SELECT max(id) FROM runs INDEXED BY reuses_by_result
                                     WHERE result = ? AND name = ? AND status = 'reused')";
        match self.runs(clauses, params![block.seq, name])?.pop() {
            Some(reuse) => Ok(Some(reuse)),
            None => self.origin(block),
        }
    }

    /// For each name that has reused the block, the last run that did. The newest comes first.
    pub fn reuses_of(&self, block: &Block) -> Result<Vec<Run>> {
        let clauses = "WHERE r.id IN (SELECT max(id) FROM runs INDEXED BY reuses_by_result
                                      WHERE result = ? AND status = 'reused' GROUP BY name)
                       ORDER BY r.id DESC";
        self.runs(clauses, [block.seq])
    }

    /// Each run that has given the block that name, oldest first.
    pub fn runs_that_named(&self, block: &Block, name: &str) -> Result<Vec<Run>> {
        let clauses = "WHERE r.id IN (SELECT id FROM runs INDEXED BY reuses_by_result
                                      WHERE result = ?1 AND name = ?2 AND status = 'reused')
                          OR r.key = ?3 AND r.name = ?2
                       ORDER BY r.id";
        self.runs(clauses, params![block.seq, name, block.code])
    }

    /// The run that made the block, with what it printed.
    pub fn run_of(&self, block: &Block) -> Result<Option<Run>> {
        let row = self.select_runs("WHERE r.key = ?", [&block.code])?.pop();
        row.map(|row| with_printed(self, row)).transpose()
    }

    /// The latest run that has bound that name, or has failed to.
    pub fn latest_run_of(&self, name: &str) -> Result<Option<Run>> {
        Ok(self
            .runs("WHERE r.name = ? ORDER BY r.id DESC LIMIT 1", [name])?
            .pop())
    }

    /// The latest run of that name, if it has failed.
    pub fn latest_failure_of(&self, name: &str) -> Result<Option<Run>> {
        let clauses = "WHERE r.id = (SELECT max(id) FROM runs WHERE name = ?) AND r.result IS NULL";
        Ok(self.runs(clauses, [name])?.pop())
    }

    fn runs(&self, clauses: &str, values: impl Params + Copy) -> Result<Vec<Run>> {
        let mut runs = Vec::new();
        for RunRow { mut run, .. } in self.select_runs(clauses, values)? {
            run.record.output.clear();
            runs.push(run);
        }
        Ok(runs)
    }

    /// The blocks that a run has read as its inputs, in order.
    pub fn inputs_of(&self, run: &Run) -> Result<Vec<Block>> {
        self.snapshot(|| run.inputs.iter().map(|code| self.block(code)).collect())
    }

    /// The modules of the function's latest result that had any.
    pub fn latest_modules(&self, function: &Block) -> Result<Option<Block>> {
        let clauses = "WHERE b.code = (SELECT modules FROM runs
                                       WHERE function_code = ? AND modules IS NOT NULL AND status = 'ok'
                                       ORDER BY id DESC LIMIT 1)";
        Ok(self.select_blocks(clauses, [&function.code])?.pop())
    }

    /// The text of an operation file that has this SHA-256. A run that was taken in after a kill may
    /// lack its text.
    pub fn study(&self, digest: &str) -> Result<Option<String>> {
        let sql = "SELECT text FROM studies WHERE digest = ?";
        Ok(self.column(sql, [digest])?.pop())
    }

    /// The function that made `result`. The Python FGDB recorded only its name, so for an imported
    /// run this is the last imported function of that name before the result.
    pub fn function_of(&self, result: &Block, run: &Run) -> Result<Option<Block>> {
        if let Some(code) = &run.function_code {
            return self.by_code(code);
        }
        let clauses = "JOIN bindings n ON n.block = b.seq
                       WHERE n.category = 'function' AND n.name = ? AND b.imported AND b.seq < ?
                       ORDER BY b.seq DESC LIMIT 1";
        let values = params![name::fold(&run.function), result.seq];
        Ok(self.select_blocks(clauses, values)?.pop())
    }

    /// The block with the run that made it.
    pub fn record(&self, block: Block) -> Result<Record> {
        let run = self.origin(&block)?;
        Ok(Record { block, run })
    }

    /// Every run with what it printed, newest first.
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
        let sql = "SELECT key, event ->> '$.run.member' AS member FROM runs
                   WHERE reuse_key = ? AND status = 'ok' ORDER BY id";
        self.rows(sql, [reuse_key], |row| {
            let Code(code) = row.get("key")?;
            let member: Option<Json<Member>> = row.get("member")?;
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
                from: row.get("source")?,
                to: row.get("target")?,
                function: row.get("function")?,
            })
        })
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
        Some(with_printed(self.store, row))
    }
}
