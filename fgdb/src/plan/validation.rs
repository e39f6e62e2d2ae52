//! Asks a native function about every set of parameters that a plan gives it.

use std::collections::HashSet;

use fgdb_store::Result;
use fgdb_store::records::Params;

use crate::blocks::function::{Function, Program};
use crate::plan::Plan;
use crate::worker::protocol::{Answer, Job};
use crate::worker::supervise::Supervisor;

/// One worker is asked about this many sets, which bounds the memory that they take.
const SETS_A_JOB: usize = 2000;

/// `function` is its position in the plan's `functions`.
pub(super) fn validate(plan: &Plan, function: usize, supervisor: Supervisor) -> Result {
    let Function { block, program, .. } = &plan.functions[function];
    let Program::Native { code, .. } = program else {
        return Ok(());
    };
    let lines = plan.lines.iter().filter(|line| line.function == function);
    let mut step_ids = lines.flat_map(|line| line.steps.clone()).peekable();
    while step_ids.peek().is_some() {
        let mut seen = HashSet::new();
        let mut sets: Vec<Params> = Vec::new();
        let mut first_uses = Vec::new();
        while sets.len() < SETS_A_JOB
            && let Some(step_id) = step_ids.next()
        {
            let params = plan.params(step_id);
            if seen.insert(params.clone()) {
                sets.push(params);
                first_uses.push(step_id);
            }
        }
        let source = code.source(&block.path);
        let answer = supervisor.ask(&Job::Validate { source, sets }, &block.path);
        if let Answer::Refused { set, mut error } = answer.map_err(|error| error.within(block))? {
            let step_id = first_uses[set];
            let line = plan.line_of(step_id);
            if line.sweep.is_some() {
                error = error.within(format_args!("`{}`", line.name(step_id)));
            }
            return Err(plan.locate(line, error));
        }
    }
    Ok(())
}
