//! Checks a whole operation file before anything has an effect.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use fgdb_block::host::SEED;
use fgdb_store::Reader;
use fgdb_store::commit::sealed::Sealed;
use fgdb_store::integrity::auditor::Auditor;

pub(crate) use fgdb_store::model::block::{Block, Category};
pub(crate) use fgdb_store::model::error::{Error, ErrorKind, Result};
use fgdb_store::model::family::MOST_STEPS;
use fgdb_store::model::observer::stop_if_cancelled;
use fgdb_store::model::run::{LONGEST_NOTE, Params};
use fgdb_store::references::cursor::{Mistake, Parsed, Word};

use crate::blocks::function::Function;
use crate::blocks::intake::{self, BUILTIN_PREFIX};
use crate::blocks::watch::changed_source;
use crate::config::RunOptions;
use crate::plan::arguments::{check_command_length, check_inputs, check_parameter};
use crate::plan::scope::Scope;
use crate::plan::selection::Input;
use crate::plan::shape::Shape;
use crate::plan::sweep;
use crate::plan::syntax::operations::Operations;
use crate::plan::syntax::parser::{Operation, Param, Value, way_to_sweep};
use crate::plan::validation::validate;
use crate::plan::{InputSource, Line, Pending, Plan, Sweep};
use crate::worker::supervise::Supervisor;

pub(crate) fn plan<'a>(
    store: &Reader,
    operations: &'a Operations,
    options: &RunOptions,
    supervisor: Supervisor,
) -> Result<Plan<'a>> {
    if options
        .note
        .as_ref()
        .is_some_and(|note| note.chars().count() > LONGEST_NOTE)
    {
        let error = Error::new("the note is longer than the limit of 1,000 characters");
        return Err(error.with_hint("add a longer text as a data block"));
    }
    let mut planner = Planner {
        store,
        supervisor,
        plan: Plan {
            operations,
            functions: Vec::new(),
            pending: Vec::new(),
            lines: Vec::with_capacity(operations.lines.len()),
        },
        functions: HashMap::new(),
        scope: Scope::new(store),
        warnings: HashSet::new(),
    };
    for path in &options.functions {
        let sealed = intake::stage(&store.root, Category::Function, path, None, supervisor)?;
        planner.add_pending(sealed)?;
    }
    for operation in &operations.lines {
        stop_if_cancelled(&supervisor.observer)?;
        if let Err(Mistake { column, error }) = planner.add_line(operation) {
            return Err(operations.locate(operation.line, column, error));
        }
    }
    for function in 0..planner.plan.functions.len() {
        validate(&planner.plan, function, supervisor)?;
    }
    Ok(planner.plan)
}

struct Planner<'a, 's> {
    store: &'s Reader,
    supervisor: Supervisor<'s>,
    plan: Plan<'a>,
    /// For each reference seen so far, its position in the plan's `functions`.
    functions: HashMap<String, usize>,
    scope: Scope<'a, 's>,
    /// The warnings that were given, and are not repeated for later lines.
    warnings: HashSet<String>,
}

impl<'a> Planner<'a, '_> {
    fn add_line(&mut self, operation: &'a Operation) -> Parsed<()> {
        let at_function = |error| operation.function.blame(error);
        let function_id = self
            .function(&operation.function.text)
            .map_err(at_function)?;
        let sources = self.sources(operation, function_id)?;

        let first = self.plan.step_count();
        if first == MOST_STEPS {
            return Err(sweep::too_many_steps(operation.function.column));
        }
        let mut shape = None;
        if !operation.indices.is_empty() {
            shape = Some(sweep::shape_of(operation, &sources, MOST_STEPS - first)?);
        }
        for (source, reference) in sources.iter().zip(&operation.inputs) {
            let stored = self.require_stored(source, shape.as_ref());
            stored.map_err(|error| reference.name.blame(error))?;
        }

        let longest_params = self.check_params(operation, function_id)?;
        let function = &self.plan.functions[function_id];
        check_command_length(function, sources.len(), &longest_params).map_err(at_function)?;

        let line = Line {
            operation,
            function: function_id,
            sources,
            rebinds: self.scope.last_binder(operation),
            steps: first..first + shape.as_ref().map_or(1, Shape::size),
            sweep: shape.map(|shape| {
                Box::new(Sweep {
                    shape: Rc::new(shape),
                    notation: operation.to_string(),
                    definition: 0,
                })
            }),
            draws_seed: function.seeds().is_some() && !longest_params.contains_key(SEED),
        };
        self.scope.bind(&line);
        self.plan.lines.push(line);
        Ok(())
    }

    fn sources(&mut self, operation: &Operation, function: usize) -> Parsed<Vec<InputSource>> {
        let mut sources = Vec::with_capacity(operation.inputs.len());
        for reference in &operation.inputs {
            let source = self.scope.source(operation, reference)?;
            let name = &reference.name;
            if matches!(source, InputSource::One(Input::Stored(_)))
                && reference.subscripts.is_empty()
                && self
                    .scope
                    .is_family(&name.text)
                    .map_err(|error| name.blame(error))?
            {
                let warning = format!(
                    "`{}` without brackets is the stored block of that name, and not the family",
                    name.text
                );
                self.warn_once(operation, name, warning);
            }
            sources.push(source);
        }
        let accepted = check_inputs(&self.plan.functions[function], &operation.inputs)
            .map_err(|error| operation.function.blame(error))?;
        sources.truncate(accepted.used);
        if let Some(warning) = accepted.warning {
            self.warn(operation, &operation.function, warning);
        }
        Ok(sources)
    }

    /// Refuses an input of which a stored block is missing or dropped.
    fn require_stored(&self, source: &InputSource, shape: Option<&Shape>) -> Result {
        let codes = match source {
            InputSource::One(Input::Stored(code)) => vec![code.clone()],
            InputSource::One(Input::Step(_)) => Vec::new(),
            InputSource::Members(selection) => sweep::stored_members(selection, shape)?,
        };
        codes
            .into_iter()
            .try_for_each(|code| self.store.refuse_dropped(&code))
    }

    /// Checks every value, and returns the longest of each parameter.
    fn check_params(&mut self, operation: &Operation, function: usize) -> Parsed<Params> {
        let mut longest = Params::new();
        for Param { name, value } in &operation.params {
            let function = &self.plan.functions[function];
            let longest = longest.entry(name.text.clone()).or_default();
            match value {
                Value::One(value) => {
                    check_single(function, name, value)?;
                    longest.clone_from(value);
                }
                Value::List(items) => {
                    for item in items {
                        for value in item.expand() {
                            let column = item.column;
                            check_parameter(function, &name.text, &value)
                                .map_err(|error| Mistake { column, error })?;
                            if value.len() > longest.len() {
                                *longest = value;
                            }
                        }
                    }
                }
            }
            if let Value::One(value) = value
                && operation.indices.iter().any(|index| index.text == *value)
            {
                let warning = format!(
                    "`{}` gets the text `{value}`, and not the value of that index",
                    name.text
                );
                self.warn(operation, name, warning);
            }
        }
        Ok(longest)
    }

    fn warn(&self, operation: &Operation, word: &Word, warning: String) {
        let located = self
            .plan
            .operations
            .locate(operation.line, word.column, Error::new(warning));
        self.supervisor.observer.warning(&located.to_string());
    }

    fn warn_once(&mut self, operation: &Operation, word: &Word, warning: String) {
        if self.warnings.insert(warning.clone()) {
            self.warn(operation, word, warning);
        }
    }

    /// The position of the function that a line refers to. Each is opened once.
    fn function(&mut self, reference: &str) -> Result<usize> {
        if let Some(&function_id) = self.functions.get(reference) {
            return Ok(function_id);
        }
        let root = &self.store.root;
        let builtins = &self.supervisor.config.builtins;
        let is_builtin = builtins.iter().any(|builtin| builtin == reference);
        if let Some(block) = self.store.resolve(&[Category::Function], reference)? {
            match Auditor::new(self.store, &self.supervisor.observer).require_intact(&block) {
                Err(error) if is_builtin && block.dropped => {
                    return Err(error.with_hint(way_to_builtin(root, reference)));
                }
                checked => checked?,
            }
            // The path stays out of this warning, since that may be passed on.
            if changed_source(self.store, &block, self.supervisor.observer)?.is_some() {
                self.supervisor.observer.warning(&format!(
                    "the source of the function {block} has changed since it was added, and the \
                     stored code runs; `fgdb add-block -f` takes the change, and `fgdb status` \
                     says where it is"
                ));
            }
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
        let function_id = self.plan.functions.len();
        self.plan
            .functions
            .push(Function::open(block, self.supervisor)?);
        self.functions.insert(reference.into(), function_id);
        Ok(function_id)
    }

    fn add_pending(&mut self, sealed: Sealed) -> Result<usize> {
        let block = sealed.block();
        let function = self.add_function(&block.name, block.clone())?;
        self.plan.pending.push(Pending { function, sealed });
        Ok(function)
    }
}

fn check_single(function: &Function, name: &Word, value: &str) -> Parsed<()> {
    check_parameter(function, &name.text, value).map_err(|error| {
        let mistake = name.blame(error);
        if value.starts_with('[') && mistake.error.hint().is_none() {
            return mistake.with_hint(&way_to_sweep(&name.text));
        }
        mistake
    })
}

/// The hint for a stored function that cannot be used here, and hides a built-in one.
fn way_to_builtin(root: &Path, name: &str) -> String {
    let root = root.display();
    let command = format!("fgdb --store \"{root}\" add-block -f {BUILTIN_PREFIX}{name}");
    format!("`{command}` gives its name to the built-in {name}, which runs on every system")
}
