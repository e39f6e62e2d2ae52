//! Finds what a run has printed. The index on the disk never has that text.

use crate::Reader;
use crate::folders::system_file;
use crate::index::rows::{Code, RunRow};
use crate::journal::printed::{self, Printed};
use crate::model::block::Block;
use crate::model::error::Result;
use crate::model::run::{Outcome, Run};

const ERASED_CAUSE: &str = "the cause is no longer kept, since a block that it read was dropped";
const MISSING_CAUSE: &str = "the cause is not here: a drop has erased it, or it has not arrived";

impl Reader {
    /// The run with what it printed and why it failed. Text that a drop should have erased is not
    /// shown, even if another copy of the store has brought it back.
    pub(super) fn with_printed(&self, row: RunRow) -> Result<Run> {
        let RunRow {
            mut run,
            key,
            has_printed,
            ..
        } = row;
        let is_in_memory =
            !run.execution.output.is_empty() || run.error().is_some_and(|error| !error.is_empty());
        if !has_printed || is_in_memory {
            return Ok(run);
        }
        let Printed { output, error } = if self.is_erased(&run)? {
            Printed {
                output: String::new(),
                error: Some(ERASED_CAUSE.into()),
            }
        } else {
            self.read_printed(&run, &key)
        };
        run.execution.output = output;
        if let Outcome::Failed { error: cause } = &mut run.outcome {
            *cause = error.unwrap_or_else(|| MISSING_CAUSE.into());
        }
        Ok(run)
    }

    /// Whether a drop has taken the run's text: that of its result, or if it failed, of anything
    /// that it read. A traceback quotes data.
    pub(crate) fn is_erased(&self, run: &Run) -> Result<bool> {
        let mut codes = Vec::from_iter(run.code());
        if codes.is_empty() {
            let request = &run.request;
            codes.extend(
                request
                    .inputs
                    .iter()
                    .chain(&request.function_code)
                    .map(String::as_str),
            );
        }
        for code in codes {
            if self.has_row("SELECT 1 FROM blocks WHERE code = ? AND dropped", [code])? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The keys of the runs whose text goes when this block is dropped.
    pub(crate) fn runs_that_quote(&self, block: &Block) -> Result<Vec<String>> {
        let sql = "SELECT key FROM runs WHERE key = ?1 AND has_printed
                   UNION SELECT key FROM runs WHERE function_code = ?1 AND status = 'failed'
                   UNION SELECT r.key FROM blocks b JOIN inputs i ON i.block = b.seq
                         JOIN runs r ON r.id = i.run WHERE b.code = ?1 AND +r.status = 'failed'";
        let keys = self.rows(sql, [&block.code], |row| row.get(0))?;
        Ok(keys.into_iter().map(|Code(key)| key).collect())
    }

    fn read_printed(&self, run: &Run, key: &str) -> Printed {
        printed::read(&self.root, key).unwrap_or_else(|| Printed {
            output: run
                .result()
                .map(|result| system_file::printed(&result.path))
                .unwrap_or_default(),
            error: None,
        })
    }
}
