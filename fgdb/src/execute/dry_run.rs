//! Says what a plan would do.

use std::fmt::{self, Display};

use fgdb_store::records::{Block, Category, Member, Params, serialize_briefly};
use fgdb_store::{Reader, Result, stop_if_cancelled};
use serde::Serialize;

use crate::execute::replicates::Replicates;
use crate::execute::reuse::{Candidate, Decision, Finder, ReadyStep};
use crate::plan::selection::Input;
use crate::plan::{Plan, Step};
use crate::script::environments::Environments;
use crate::worker::supervise::Supervisor;

/// One step, as a dry run shows it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Planned {
    /// Its line in the file.
    pub line: usize,
    /// The name of its result.
    pub name: String,
    /// The function's name.
    pub function: String,
    /// The code of each stored input, and the name of each that a line adds or makes.
    pub inputs: Vec<String>,
    /// The given parameters.
    pub params: Params,
    /// Whether a seed would be drawn.
    pub draws_seed: bool,
    /// The code of the result that would be reused.
    pub reuses: Option<String>,
    /// Its place in a family, if its line is a sweep.
    #[serde(flatten, serialize_with = "serialize_briefly")]
    pub member: Option<Member>,
    #[serde(skip)]
    notation: String,
}

/// Reads as the line of an operation file.
impl Display for Planned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.notation)
    }
}

pub(crate) fn dry_run(
    store: &Reader,
    plan: &Plan,
    reuse: bool,
    supervisor: Supervisor,
    each: &mut dyn FnMut(Planned),
) -> Result {
    let mut finder = Finder {
        store,
        environments: &Environments::new(&store.root, supervisor.config),
        supervisor,
        replicates: Replicates::new(plan),
    };
    // Only a reused result is known ahead, so only a step whose inputs all are can be reused.
    let mut reused_codes: Vec<Option<String>> = Vec::new();
    for step_id in 0..plan.step_count() {
        stop_if_cancelled(&supervisor.observer)?;
        let step = plan.step(step_id);
        let mut reused = None;
        if reuse {
            reused = would_reuse(&mut finder, plan, &step, &reused_codes)?;
        }
        reused_codes.push(reused.as_ref().map(|block| block.code.clone()));
        each(describe(plan, step, reused));
    }
    Ok(())
}

fn would_reuse(
    finder: &mut Finder,
    plan: &Plan,
    step: &Step,
    reused_codes: &[Option<String>],
) -> Result<Option<Block>> {
    let mut inputs = Vec::new();
    for input in &step.inputs {
        let code = match input {
            Input::Stored(code) => Some(code),
            Input::File { line, file } => plan.data[*line].files[*file].code.as_ref(),
            Input::Step(step_id) => reused_codes[*step_id].as_ref(),
        };
        let Some(code) = code else {
            return Ok(None);
        };
        inputs.push(finder.store.block(code)?);
    }
    let current = finder.store.by_name(Category::Data, &step.name)?;
    let inputs = &inputs;
    match finder.decide(ReadyStep { step, inputs }, current)? {
        Decision::Reuse(Candidate { block, .. }) => Ok(Some(block)),
        Decision::Run { .. } => Ok(None),
    }
}

fn describe(plan: &Plan, step: Step, reused: Option<Block>) -> Planned {
    let mut inputs = Vec::new();
    for input in &step.inputs {
        inputs.push(match input {
            Input::Stored(code) => code.clone(),
            Input::File { line, file } => {
                let file = &plan.data[*line].files[*file];
                file.code.as_ref().unwrap_or(&file.name).clone()
            }
            Input::Step(step_id) => plan.line_of(*step_id).name(*step_id),
        });
    }
    Planned {
        notation: step.notation(),
        line: step.line.operation.line,
        name: step.name,
        function: step.function.block.name.clone(),
        inputs,
        params: step.params,
        draws_seed: step.line.draws_seed,
        reuses: reused.map(|block| block.code),
        member: step.member,
    }
}
