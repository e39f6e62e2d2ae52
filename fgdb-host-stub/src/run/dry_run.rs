//! Says what a plan would do.

use std::fmt::{self, Display};

use serde::Serialize;

use crate::blocks::environment::Environments;
use crate::model::block::{Block, Category};
use crate::model::error::Result;
use crate::model::run::Params;
use crate::run::plan::{Input, Plan, Step};
use crate::run::reuse::{Candidate, Decision, Finder, Wanted};
use crate::store::Store;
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
    /// The code of each stored input, and the name of each that an earlier line makes.
    pub inputs: Vec<String>,
    /// The given parameters.
    pub params: Params,
    /// Whether a seed would be drawn.
    pub draws_seed: bool,
    /// The code of the result that would be reused.
    pub reuses: Option<String>,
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
    store: &Store,
    plan: &Plan,
    reuse: bool,
    supervisor: Supervisor,
) -> Result<Vec<Planned>> {
    let finder = Finder {
        store,
        environments: &Environments::new(&store.root, supervisor.config),
        observer: supervisor.observer,
    };
    let mut planned = Vec::new();
    // Only a reused result is known ahead, so only a step whose inputs all are can be reused.
    let mut known_results: Vec<Option<Block>> = Vec::new();
    for step in &plan.steps {
        let function = &plan.functions[step.function];
        let mut reused = None;
        if reuse && let Some(inputs) = step.input_blocks(|place| known_results[place].as_ref()) {
            let current = store.by_name(Category::Data, &step.operation.output)?;
            let wanted = Wanted {
                step,
                function,
                inputs: &inputs,
            };
            if let Decision::Reuse(Candidate { block, .. }) = finder.decide(wanted, current)? {
                reused = Some(block);
            }
        }
        planned.push(describe(plan, step, reused.as_ref()));
        known_results.push(reused);
    }
    Ok(planned)
}

fn describe(plan: &Plan, step: &Step, reused: Option<&Block>) -> Planned {
    let reference = |input: &Input| match input {
        Input::Stored(block) => block.code.clone(),
        Input::Step(place) => plan.steps[*place].operation.output.clone(),
    };
    Planned {
        line: step.operation.line,
        name: step.operation.output.clone(),
        function: plan.functions[step.function].block.name.clone(),
        inputs: step.inputs.iter().map(reference).collect(),
        params: step.params.clone(),
        draws_seed: step.draws_seed,
        reuses: reused.map(|block| block.code.clone()),
        notation: step.notation(),
    }
}
