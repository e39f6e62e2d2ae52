//! Finds what a run has printed. The index file never has that text.

use crate::folders::system_file;
use crate::index::reader::Reader;
use crate::index::rows::{Code, RunRow};
use crate::journal;
use crate::journal::printed::Printed;
use crate::model::block::Block;
use crate::model::error::Result;
use crate::model::run::{Outcome, Run};

const ERASED_CAUSE: &str = "the cause is no longer kept, since a block that it read was dropped";
const MISSING_CAUSE: &str = "the cause is not here: a drop has erased it, or it has not arrived";

/// The run with what it printed and why it failed. Text that a drop should have erased is not shown,
/// even if another copy of the store has brought it back.
pub(crate) fn with_printed(store: &Reader, row: RunRow) -> Result<Run> {
    let mut run = row.run;
    let is_in_memory = !run.output.is_empty() || run.error().is_some_and(|error| !error.is_empty());
    if !row.has_printed || is_in_memory {
        return Ok(run);
    }
    let mut printed = Printed::default();
    if is_text_erased(store, &run)? {
        printed.error = Some(ERASED_CAUSE.into());
    } else if let Some(in_journal) = journal::printed::read(&store.root, &row.key) {
        printed = in_journal;
    } else if let Some(result) = run.result() {
        printed.output = system_file::printed(&result.path);
    }
    run.record.output = printed.output;
    if let Outcome::Failed { error } = &mut run.outcome {
        *error = printed.error.unwrap_or_else(|| MISSING_CAUSE.into());
    }
    Ok(run)
}

/// Whether a drop has taken the run's text. That goes with its result. The text of a failed run goes
/// with any input or its function, since a traceback quotes data.
pub(crate) fn is_text_erased(store: &Reader, run: &Run) -> Result<bool> {
    let mut codes = Vec::from_iter(run.code());
    if codes.is_empty() {
        codes.extend(
            run.inputs
                .iter()
                .chain(&run.function_code)
                .map(String::as_str),
        );
    }
    for code in codes {
        if store.has_row("SELECT 1 FROM blocks WHERE code = ? AND dropped", [code])? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The keys of the runs whose text goes when this block is dropped.
pub(crate) fn runs_that_quote(store: &Reader, block: &Block) -> Result<Vec<String>> {
    let sql = "SELECT key FROM runs WHERE key = ?1 AND event ->> '$.has_printed'
               UNION SELECT key FROM runs WHERE function_code = ?1 AND status = 'failed'
               UNION SELECT r.key FROM blocks b JOIN inputs i ON i.block = b.seq
                     JOIN runs r ON r.id = i.run WHERE b.code = ?1 AND +r.status = 'failed'";
    let keys = store.column(sql, [&block.code])?;
    Ok(keys.into_iter().map(|Code(key)| key).collect())
}
