//! Checks a whole operation file before anything has an effect.

use std::collections::{BTreeMap, HashMap};
use std::fmt::{self, Display};

use serde::Serialize;

use crate::blocks::function::Function;
use crate::blocks::{intake, python};
use crate::model::block::{Block, Category};
use crate::model::config::RunOptions;
use crate::model::error::{Error, Result};
use crate::model::name;
use crate::model::run::{Params, notation};
use crate::store::Store;
use crate::store::integrity::Auditor;
use crate::store::stage::Sealed;
use crate::syntax::operations::{Operation, Operations, Word};
use crate::worker::protocol::{Answer, Job};
use crate::worker::supervise::Supervisor;

pub(crate) struct Plan<'a> {
    pub(crate) operations: &'a Operations,
    pub(crate) functions: Vec<Function>,
    /// The functions to register first, each with its place in `functions`.
    pub(crate) pending: Vec<(usize, Sealed)>,
    pub(crate) steps: Vec<Step<'a>>,
}

pub(crate) struct Step<'a> {
    pub(crate) operation: &'a Operation,
    /// Its place in the plan's `functions`.
    pub(crate) function: usize,
    pub(crate) inputs: Vec<Input>,
    pub(crate) params: Params,
    pub(crate) draws_seed: bool,
}

pub(crate) enum Input {
    Stored(Box<Block>),
    /// The result of that earlier step.
    Step(usize),
}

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
    pub(crate) notation: String,
}

/// Reads as the line of an operation file.
impl Display for Planned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.notation)
    }
}

impl Step<'_> {
    pub(crate) fn input_names(&self) -> Vec<String> {
        self.operation.inputs[..self.inputs.len()]
            .iter()
            .map(|word| word.text.clone())
            .collect()
    }

    pub(crate) fn notation(&self) -> String {
        notation(
            &self.operation.output,
            &self.operation.function.text,
            &self.input_names(),
            &self.params,
        )
    }
}

impl<'a> Plan<'a> {
    pub(crate) fn new(
        store: &Store,
        operations: &'a Operations,
        options: &RunOptions,
        supervisor: Supervisor,
    ) -> Result<Self> {
        let plan = Self {
            operations,
            functions: Vec::new(),
            pending: Vec::new(),
            steps: Vec::new(),
        };
        let mut planner = Planner {
            store,
            supervisor,
            plan,
            functions: HashMap::new(),
            results: HashMap::new(),
        };
        for path in &options.functions {
            planner.add_pending(intake::stage(
                &store.root,
                Category::Function,
                path,
                None,
                supervisor,
            )?)?;
        }
        for operation in &operations.lines {
            crate::model::observer::keep_going(supervisor.observer)?;
            planner.add_step(operation)?;
        }
        planner.plan.validate(supervisor)?;
        Ok(planner.plan)
    }

    /// Asks each native function, once, about all the sets of parameters that it is given.
    fn validate(&self, supervisor: Supervisor) -> Result {
        let mut sets: BTreeMap<usize, BTreeMap<&Params, &Operation>> = BTreeMap::new();
        for step in &self.steps {
            sets.entry(step.function)
                .or_default()
                .entry(&step.params)
                .or_insert(step.operation);
        }
        for (function, sets) in sets {
            let Function { block, runtime, .. } = &self.functions[function];
            let Some(source) = runtime.source(&block.path) else {
                continue;
            };
            let mut sets: Vec<_> = sets.into_iter().collect();
            sets.sort_by_key(|(_, operation)| operation.line);
            let job = Job::Validate(
                source,
                sets.iter().map(|(params, _)| (*params).clone()).collect(),
            );
            let answer = supervisor
                .ask(&job, &block.path)
                .map_err(|error| error.within(block))?;
            if let Answer::Refused(index, error) = answer {
                let operation = sets[index].1;
                return Err(self.operations.locate(
                    operation.line,
                    operation.function.column,
                    error,
                ));
            }
        }
        Ok(())
    }
}

struct Planner<'a, 's> {
    store: &'s Store,
    supervisor: Supervisor<'s>,
    plan: Plan<'a>,
    /// Each reference seen so far, to its place in the plan's `functions`.
    functions: HashMap<String, usize>,
    /// Each name that a line binds, to the latest such step.
    results: HashMap<&'a str, usize>,
}

impl<'a> Planner<'a, '_> {
    fn add_function(&mut self, reference: &str, block: Block) -> Result<usize> {
        self.plan
            .functions
            .push(Function::open(block, self.supervisor)?);
        self.functions
            .insert(reference.into(), self.plan.functions.len() - 1);
        Ok(self.plan.functions.len() - 1)
    }

    fn add_pending(&mut self, sealed: Sealed) -> Result<usize> {
        let index = self.add_function(&sealed.block.name, sealed.block.clone())?;
        self.plan.pending.push((index, sealed));
        Ok(index)
    }

    fn function(&mut self, reference: &str) -> Result<usize> {
        if let Some(&index) = self.functions.get(reference) {
            return Ok(index);
        }
        let builtins = &self.supervisor.config.builtins;
        match self.store.resolve(&[Category::Function], reference)? {
            Some(block) => {
                Auditor::new(self.store, self.supervisor.observer).require_whole(&block)?;
                self.add_function(reference, block)
            }
            None if builtins.iter().any(|builtin| builtin == reference) => self.add_pending(
                intake::stage_builtin(&self.store.root, reference, self.supervisor)?,
            ),
            None => {
                let more = self.functions.keys().chain(builtins).map(String::as_str);
                Err(self.store.unknown(&[Category::Function], reference, more))
            }
        }
    }

    fn input(&self, reference: &str) -> Result<Input> {
        let is_stored_code = name::is_code(reference) && self.store.by_code(reference)?.is_some();
        if let Some(&step) = self.results.get(reference).filter(|_| !is_stored_code) {
            return Ok(Input::Step(step));
        }
        let block = self.store.resolve(&[Category::Data], reference)?;
        block
            .map(|block| Input::Stored(block.into()))
            .ok_or_else(|| {
                let error =
                    self.store
                        .unknown(&[Category::Data], reference, self.results.keys().copied());
                if reference.parse::<f64>().is_ok() && reference.len() < name::HEAD {
                    return error.with_hint(format!(
                        "a parameter is given by name, as in `n={reference}`"
                    ));
                }
                error
            })
    }

    fn add_step(&mut self, operation: &'a Operation) -> Result {
        let operations = self.plan.operations;
        let at = |word: &Word, error| operations.locate(operation.line, word.column, error);
        let index = self
            .function(&operation.function.text)
            .map_err(|error| at(&operation.function, error))?;
        let inputs = operation
            .inputs
            .iter()
            .map(|word| self.input(&word.text).map_err(|error| at(word, error)));
        let mut inputs: Vec<_> = inputs.collect::<Result<_>>()?;

        let function = &self.plan.functions[index];
        let (name, is_python) = (&function.block.name, function.interface.is_none());
        let warn = |message: String| {
            self.supervisor
                .observer
                .warning(&at(&operation.function, Error::new(message)).to_string())
        };
        match (function.input_count, inputs.len()) {
            (Some(0), 1) => {
                warn(format!(
                    "`{name}` takes no input, so `{}` is neither used nor recorded",
                    operation.inputs[0].text
                ));
                inputs.clear();
            }
            // func.txt is free text, and one input is what the Python FGDB gave every block.
            (Some(taken @ 2..), 1) if is_python => warn(format!(
                "the func.txt of `{name}` names {taken} inputs; it gets one"
            )),
            (Some(taken), given) if taken != given => {
                let error = Error::new(format!(
                    "`{name}` takes {taken} input{}, not {given}",
                    if taken == 1 { "" } else { "s" }
                ));
                let hint = match &function.interface {
                    Some(interface) => format!("its notation is `{}`", interface.notation),
                    None => {
                        "the first line of its func.txt says so; `y=f(x, ...)` there allows any number".into()
                    }
                };
                return Err(at(&operation.function, error.with_hint(hint)));
            }
            _ => {}
        }

        for (key, value) in &operation.params {
            check_parameter(function, &key.text, value).map_err(|error| at(key, error))?;
        }
        let params: Params = operation
            .params
            .iter()
            .map(|(key, value)| (key.text.clone(), value.clone()))
            .collect();
        let draws_seed = function.seed().is_some() && !params.contains_key("seed");
        self.results
            .insert(&operation.output, self.plan.steps.len());
        self.plan.steps.push(Step {
            operation,
            function: index,
            inputs,
            params,
            draws_seed,
        });
        Ok(())
    }
}

fn check_parameter(function: &Function, name: &str, value: &str) -> Result {
    let Some(manifest) = function
        .interface
        .as_ref()
        .map(|interface| &interface.manifest)
    else {
        return python::reserved_flag(name).map_or(Ok(()), |flag| {
            Err(Error::new(format!(
                "parameter `{name}` would be taken for `-{}` or `--{flag}`",
                &flag[..1]
            ))
            .with_hint("the host passes those itself; give the parameter another name"))
        });
    };
    manifest
        .resolve([(name, value)])
        .map(drop)
        .map_err(|refusal| {
            let error = Error::new(refusal.to_string());
            let aliased = manifest
                .parameters
                .iter()
                .find(|known| known.aliases.iter().any(|alias| alias == name));
            let near = || name::nearest(name, manifest.parameters.iter().map(|known| &known.name));
            match aliased.map(|known| &known.name).or_else(near) {
                Some(near) if near != name => error.with_hint(format!("did you mean `{near}`?")),
                _ => error,
            }
        })
}
