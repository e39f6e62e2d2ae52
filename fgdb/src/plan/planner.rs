//! Checks a whole operation file before anything has an effect.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

use fgdb_block::host::SEED;
use fgdb_store::files::real_path;
use fgdb_store::records::{Block, Category, LONGEST_NOTE, MOST_STEPS, Params};
use fgdb_store::syntax::{Mistake, Parsed, Word, name};
use fgdb_store::{Error, Reader, Result, stop_if_cancelled};

use crate::blocks::function::Function;
use crate::config::RunOptions;
use crate::plan::arguments::{check_command_length, check_inputs, check_parameter};
use crate::plan::data_lines::{DataLine, path_of};
use crate::plan::functions::Functions;
use crate::plan::replaced;
use crate::plan::scope::Scope;
use crate::plan::seeds::DerivedSeeds;
use crate::plan::selection::Input;
use crate::plan::shape::Shape;
use crate::plan::stale::require_current;
use crate::plan::sweep;
use crate::plan::syntax::operations::{Operations, line_name};
use crate::plan::syntax::parser::{Operation, Param, Reference, Value, way_to_sweep};
use crate::plan::syntax::study::SourceLine;
use crate::plan::validation::validate;
use crate::plan::{InputSource, Line, Plan, Purpose, Sweep};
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
    plan_for(
        Purpose::Run,
        store,
        operations,
        &options.functions,
        supervisor,
    )
}

/// `functions` are the paths of those that the command adds.
pub(super) fn plan_for<'a>(
    purpose: Purpose,
    store: &Reader,
    operations: &'a Operations,
    functions: &[PathBuf],
    supervisor: Supervisor,
) -> Result<Plan<'a>> {
    let mut planner = Planner {
        purpose,
        store,
        supervisor,
        plan: Plan {
            operations,
            functions: Vec::new(),
            pending: Vec::new(),
            data: Vec::new(),
            stored_inputs: BTreeSet::new(),
            lines: Vec::with_capacity(operations.lines.len()),
        },
        functions: Functions::new(purpose, store, supervisor),
        scope: Scope::new(store),
        warnings: HashSet::new(),
        current: HashSet::new(),
        declared_paths: HashSet::new(),
    };
    for path in functions {
        planner.functions.add_file(path)?;
    }
    for source in &operations.sources {
        let added = planner.add_source(source);
        added.map_err(|error| operations.locate(source.line, source.path.column, error))?;
    }
    for operation in &operations.lines {
        stop_if_cancelled(&supervisor.observer)?;
        if let Err(Mistake { column, error }) = planner.add_line(operation) {
            return Err(operations.locate(operation.line, column, error));
        }
    }
    planner.plan.functions = planner.functions.opened;
    planner.plan.pending = planner.functions.pending;
    if purpose.is_run() {
        for function in 0..planner.plan.functions.len() {
            validate(&planner.plan, function, supervisor)?;
        }
    }
    Ok(planner.plan)
}

struct Planner<'a, 's> {
    purpose: Purpose<'s>,
    store: &'s Reader,
    supervisor: Supervisor<'s>,
    plan: Plan<'a>,
    /// They join the plan at the end.
    functions: Functions<'s>,
    scope: Scope<'a, 's>,
    /// The warnings that were given, and are not repeated for later lines.
    warnings: HashSet<String>,
    /// The codes of the stored inputs whose sources were looked at.
    current: HashSet<String>,
    /// The real path of each file that a `function` or `data` line takes.
    declared_paths: HashSet<PathBuf>,
}

impl<'a> Planner<'a, '_> {
    fn add_source(&mut self, source: &'a SourceLine) -> Result {
        let (operations, observer) = (self.plan.operations, self.supervisor.observer);
        if source.category == Category::Data {
            let mut data = DataLine::new(operations, source)?;
            if self.purpose.is_run() {
                data.find_stored_copies(self.store, observer)?;
            }
            self.declared_paths
                .extend(data.files.iter().map(|file| real_path(&file.path)));
            if let Some(shape) = &data.shape {
                self.warn_of_lost_members(source.line, &source.indices[0], shape)?;
            }
            self.scope.bind_files(&data, self.plan.data.len());
            self.plan.data.push(data);
            return Ok(());
        }
        let path = path_of(operations, source)?;
        self.declared_paths.insert(real_path(&path));
        self.functions.add_named(&source.name.text, &path)
    }

    fn add_line(&mut self, operation: &'a Operation) -> Parsed<()> {
        let at_function = |error| operation.function.blame(error);
        let known_functions = self.functions.opened.len();
        let function_id = self
            .functions
            .position_of(&operation.function.text)
            .map_err(at_function)?;
        if function_id == known_functions {
            let block = self.functions.opened[function_id].block.clone();
            self.warn_of_undefined(operation, &operation.function, &block)
                .map_err(at_function)?;
        }
        let sources = self.sources(operation, function_id)?;

        let first = self.plan.step_count();
        if first == MOST_STEPS {
            return Err(sweep::too_many_steps(operation.function.column));
        }
        let mut shape = None;
        if !operation.indices.is_empty() {
            let function = &self.functions.opened[function_id];
            let new = sweep::shape_of(operation, function, &sources, MOST_STEPS - first)?;
            self.warn_of_lost_members(operation.line, &operation.indices[0], &new)
                .map_err(at_function)?;
            shape = Some(new);
        }
        for (source, reference) in sources.iter().zip(&operation.inputs) {
            let stored = self.require_stored(source, reference, shape.as_ref());
            stored.map_err(|error| reference.name.blame(error))?;
        }

        let longest_params = self.check_params(operation, function_id)?;
        let function = &self.functions.opened[function_id];
        check_command_length(function, sources.len(), &longest_params).map_err(at_function)?;

        let mut unseeded = function
            .seeds()
            .filter(|_| !longest_params.contains_key(SEED));
        let mut derived_seeds = None;
        if let Some(line) = self.plan.operations.seed
            && let Some(seeds) = unseeded.take()
        {
            let derived = DerivedSeeds::of_line(line.seed, operation, shape.as_ref(), seeds);
            derived_seeds = Some(Box::new(derived.map_err(at_function)?));
        }
        if longest_params.contains_key(SEED) {
            self.warn_of_equal_replicates(operation);
        }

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
            draws_seed: unseeded.is_some(),
            derived_seeds,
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
            self.note_stored_input(operation, reference, &source)
                .map_err(|error| name.blame(error))?;
            sources.push(source);
        }
        let accepted = check_inputs(&self.functions.opened[function], &operation.inputs)
            .map_err(|error| operation.function.blame(error))?;
        sources.truncate(accepted.used);
        if let Some(warning) = accepted.warning {
            self.warn(operation.line, &operation.function, warning);
        }
        Ok(sources)
    }

    /// A study that reads what it does not make has probably lost, moved or renamed a line.
    fn note_stored_input(
        &mut self,
        operation: &Operation,
        reference: &Reference,
        source: &InputSource,
    ) -> Result {
        let name = &reference.name;
        let (code, stored) = match source {
            InputSource::One(Input::Stored(code)) if !name::is_start_of(&name.text, code) => {
                (code.clone(), reference.to_string())
            }
            InputSource::Members(selection)
                if let Some(code) = selection.family.some_stored_member() =>
            {
                (code, format!("{}[*]", name.text))
            }
            _ => return Ok(()),
        };
        if !self.plan.stored_inputs.insert(stored) {
            return Ok(());
        }
        self.warn_of_undefined(operation, name, &self.store.block(&code)?)
    }

    /// `block` is what a name means that no earlier line of the study has.
    fn warn_of_undefined(&mut self, operation: &Operation, name: &Word, block: &Block) -> Result {
        if name::is_start_of(&name.text, &block.code) {
            return Ok(());
        }
        let is_declared_now = |path: PathBuf| self.declared_paths.contains(&path);
        let what = if self.had_line(block.category, &name.text)? {
            "the stored block of a line that was removed"
        } else if !self.plan.operations.has_sources() {
            return Ok(());
        } else if self.store.origin(block)?.is_some() {
            "a stored result"
        } else if self
            .store
            .source(block)?
            .map(|path| real_path(&path))
            .is_some_and(is_declared_now)
        {
            "an earlier copy of a file that now has another name"
        } else {
            return Ok(());
        };
        let warning = format!(
            "no earlier line makes `{}`, so it is {what}, which a fresh clone lacks",
            name.text
        );
        self.warn_once(operation, name, warning);
        Ok(())
    }

    /// Whether this same file has had a line for the name, or for a family of that name.
    fn had_line(&self, category: Category, name: &str) -> Result<bool> {
        let Some(file) = &self.plan.operations.file else {
            return Ok(false);
        };
        Ok(self.store.is_governed_by(category, name, file)?
            || self
                .store
                .is_governed_by(category, &line_name(name, true), file)?)
    }

    /// Refuses an input of which a stored block is missing, dropped or behind its source.
    fn require_stored(
        &mut self,
        source: &InputSource,
        reference: &Reference,
        shape: Option<&Shape>,
    ) -> Result {
        let codes = match source {
            InputSource::One(Input::Stored(code)) => vec![code.clone()],
            InputSource::One(Input::Step(_) | Input::File { .. }) => Vec::new(),
            InputSource::Members(selection) => sweep::stored_members(selection, shape)?,
        };
        for code in codes.into_iter().filter(|_| self.purpose.is_run()) {
            self.store.refuse_dropped(&code)?;
            if !name::is_start_of(&reference.name.text, &code) && !self.current.contains(&code) {
                require_current(
                    self.store,
                    &self.store.block(&code)?,
                    self.supervisor.observer,
                )?;
                self.current.insert(code);
            }
        }
        Ok(())
    }

    fn warn_of_lost_members(&self, line: usize, index: &Word, shape: &Shape) -> Result {
        if let Some(old) = self.scope.replaced_family(&shape.family)?
            && let Some(warning) = replaced::warning(self.store, &old, shape)?
        {
            self.warn(line, index, warning);
        }
        Ok(())
    }

    /// The step's seed is given, by the line or by `wrap --set`.
    fn warn_of_equal_replicates(&self, operation: &Operation) {
        let seed = operation
            .params
            .iter()
            .find(|param| param.name.text == SEED);
        let place = seed.map_or(&operation.function, |seed| &seed.name);
        if let Some(replicates) = operation.replicates.first()
            && operation
                .inputs
                .iter()
                .all(|input| input.subscripts.is_empty())
        {
            let warning = format!(
                "every value of `{}` gets the same seed, and so the same result; a line such as \
                 `seed 42` gives each its own",
                replicates.index
            );
            self.warn(operation.line, place, warning);
        }
    }

    /// Checks every value, and returns the longest of each parameter.
    fn check_params(&mut self, operation: &Operation, function: usize) -> Parsed<Params> {
        let mut longest = self.functions.opened[function].program.fixed_params();
        for Param { name, value } in &operation.params {
            let function = &self.functions.opened[function];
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
                self.warn(operation.line, name, warning);
            }
        }
        Ok(longest)
    }

    fn warn(&self, line: usize, word: &Word, warning: String) {
        let located = self
            .plan
            .operations
            .locate(line, word.column, Error::new(warning));
        self.supervisor.observer.warning(&located.to_string());
    }

    fn warn_once(&mut self, operation: &Operation, word: &Word, warning: String) {
        if self.warnings.insert(warning.clone()) {
            self.warn(operation.line, word, warning);
        }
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
