//! Checks a whole operation file before anything has an effect.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use fgdb_block::__private::SEED;

use crate::blocks::function::{Function, Program};
use crate::blocks::intake::{self, BUILTIN_PREFIX};
use crate::model::block::{Block, Category};
use crate::model::config::RunOptions;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::name;
use crate::model::observer::stop_if_cancelled;
use crate::model::run::Params;
use crate::run::arguments::{
    check_command_length, check_inputs, check_parameter, misread_parameter,
};
use crate::run::plan::{Input, Pending, Plan, Step};
use crate::store::Store;
use crate::store::integrity::Auditor;
use crate::store::sealed::Sealed;
use crate::syntax::cursor::Word;
use crate::syntax::operations::Operations;
use crate::syntax::parser::{Operation, Param};
use crate::worker::protocol::{Answer, Job};
use crate::worker::supervise::Supervisor;

pub(crate) fn plan<'a>(
    store: &Store,
    operations: &'a Operations,
    options: &RunOptions,
    supervisor: Supervisor,
) -> Result<Plan<'a>> {
    let mut planner = Planner {
        store,
        supervisor,
        plan: Plan {
            operations,
            functions: Vec::new(),
            pending: Vec::new(),
            steps: Vec::new(),
        },
        functions: HashMap::new(),
        results: HashMap::new(),
        warnings: HashSet::new(),
    };
    for path in &options.functions {
        let sealed = intake::stage(&store.root, Category::Function, path, None, supervisor)?;
        planner.add_pending(sealed)?;
    }
    for operation in &operations.lines {
        stop_if_cancelled(supervisor.observer)?;
        planner.add_step(operation)?;
    }
    for function in 0..planner.plan.functions.len() {
        planner.validate(function)?;
    }
    Ok(planner.plan)
}

struct Planner<'a, 's> {
    store: &'s Store,
    supervisor: Supervisor<'s>,
    plan: Plan<'a>,
    /// For each reference seen so far, its place in the plan's `functions`.
    functions: HashMap<String, usize>,
    /// For each name that a line binds, the place of the latest such step.
    results: HashMap<&'a str, usize>,
    /// Those that are given only for the first line that they concern.
    warnings: HashSet<String>,
}

impl<'a> Planner<'a, '_> {
    fn add_step(&mut self, operation: &'a Operation) -> Result {
        let operations = self.plan.operations;
        let at = |word: &Word, error| operations.locate(operation.line, word.column, error);
        let at_function = |error| at(&operation.function, error);

        let place = self
            .function(&operation.function.text)
            .map_err(at_function)?;
        let function = &self.plan.functions[place];

        let mut inputs = Vec::new();
        for word in &operation.inputs {
            inputs.push(self.input(&word.text).map_err(|error| at(word, error))?);
        }
        let accepted = check_inputs(function, &operation.inputs).map_err(at_function)?;
        inputs.truncate(accepted.used);
        if let Some(warning) = accepted.warning {
            let located = at_function(Error::new(warning));
            self.supervisor.observer.warning(&located.to_string());
        }

        let mut params = Params::new();
        for Param { name, value } in &operation.params {
            check_parameter(function, &name.text, value).map_err(|error| at(name, error))?;
            params.insert(name.text.clone(), value.clone());
            if let Some(warning) = misread_parameter(function, &name.text)
                && self.warnings.insert(warning.clone())
            {
                let located = at(name, Error::new(warning));
                self.supervisor.observer.warning(&located.to_string());
            }
        }
        check_command_length(function, inputs.len(), &params).map_err(at_function)?;

        let draws_seed = function.seeds().is_some() && !params.contains_key(SEED);
        self.results
            .insert(&operation.output, self.plan.steps.len());
        self.plan.steps.push(Step {
            operation,
            function: place,
            inputs,
            params,
            draws_seed,
        });
        Ok(())
    }

    /// The place of the function that a line refers to. Each is opened once.
    fn function(&mut self, reference: &str) -> Result<usize> {
        if let Some(&place) = self.functions.get(reference) {
            return Ok(place);
        }
        let root = &self.store.root;
        let builtins = &self.supervisor.config.builtins;
        let is_builtin = builtins.iter().any(|builtin| builtin == reference);
        if let Some(block) = self.store.resolve(&[Category::Function], reference)? {
            Auditor::new(self.store, self.supervisor.observer).require_intact(&block)?;
            return match self.add_function(reference, block) {
                Err(error) if is_builtin && error.kind() != ErrorKind::Cancelled => {
                    Err(error.with_hint(way_to_builtin(root, reference)))
                }
                added => added,
            };
        }
        if is_builtin {
            let sealed = intake::stage_builtin(root, reference, reference, self.supervisor)?;
            return self.add_pending(sealed);
        }
        let unstored = self.functions.keys().chain(builtins).map(String::as_str);
        Err(self
            .store
            .unknown(&[Category::Function], reference, unstored))
    }

    fn add_function(&mut self, reference: &str, block: Block) -> Result<usize> {
        let place = self.plan.functions.len();
        self.plan
            .functions
            .push(Function::open(block, self.supervisor)?);
        self.functions.insert(reference.into(), place);
        Ok(place)
    }

    fn add_pending(&mut self, sealed: Sealed) -> Result<usize> {
        let block = sealed.block();
        let function = self.add_function(&block.name, block.clone())?;
        self.plan.pending.push(Pending { function, sealed });
        Ok(function)
    }

    fn input(&self, reference: &str) -> Result<Input> {
        let is_stored_code = name::is_code(reference) && self.store.by_code(reference)?.is_some();
        if !is_stored_code && let Some(&step) = self.results.get(reference) {
            return Ok(Input::Step(step));
        }
        if let Some(block) = self.store.resolve(&[Category::Data], reference)? {
            return Ok(Input::Stored(Box::new(block)));
        }
        let unstored = self.results.keys().copied();
        let error = self.store.unknown(&[Category::Data], reference, unstored);
        let is_number = reference.parse::<f64>().is_ok() && reference.len() < name::HEAD;
        if is_number {
            let hint = format!("a parameter is given by name, as in `n={reference}`");
            return Err(error.with_hint(hint));
        }
        Err(error)
    }

    /// Asks a native function, once, about all the sets of parameters that it is given.
    fn validate(&self, place: usize) -> Result {
        let Function { block, program } = &self.plan.functions[place];
        let Program::Native { code, .. } = program else {
            return Ok(());
        };
        let mut seen = HashSet::new();
        let mut first_uses = Vec::new();
        for step in &self.plan.steps {
            if step.function == place && seen.insert(&step.params) {
                first_uses.push(step);
            }
        }
        if first_uses.is_empty() {
            return Ok(());
        }
        let job = Job::Validate {
            source: code.source(&block.path),
            sets: first_uses.iter().map(|step| step.params.clone()).collect(),
        };
        match self.supervisor.ask(&job, &block.path) {
            Ok(Answer::Refused { set, error }) => {
                Err(self.plan.locate(first_uses[set].operation, error))
            }
            Ok(_) => Ok(()),
            Err(error) => Err(error.within(block)),
        }
    }
}

/// The hint for a stored function that cannot be used here, and hides a built-in one.
fn way_to_builtin(root: &Path, name: &str) -> String {
    let root = root.display();
    let command = format!("fgdb --store \"{root}\" add-block -f {BUILTIN_PREFIX}{name}");
    format!("`{command}` gives its name to the built-in {name}, which runs on every system")
}
