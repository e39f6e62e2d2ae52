//! Carries out a plan, committing each step before the next starts.

use crate::blocks::call::Call;
use crate::blocks::function::{self, Function, Runtime};
use crate::model::block::{Added, Block, Category};
use crate::model::error::{ErrorKind, Result};
use crate::model::run::{Params, Run, Status, now};
use crate::run::plan::{Input, Plan, Planned, Step};
use crate::run::reuse::{self, Reuse};
use crate::store::Store;
use crate::store::integrity::Auditor;
use crate::store::stage::{Sealed, Stage};
use crate::system::folder;
use crate::worker::supervise::Supervisor;
use crate::worker::transcript::Transcript;

pub(crate) struct Runner<'a> {
    store: &'a Store,
    supervisor: Supervisor<'a>,
    auditor: Auditor<'a>,
    reuse: bool,
}

/// Registers a staged block. Equal content still replaces a block that is damaged, or whose helper
/// script has since been made executable.
pub(crate) fn register(store: &Store, sealed: Sealed, supervisor: Supervisor) -> Result<Added> {
    let executables = folder::executables(&sealed.block.path)?;
    store.commit_added(sealed, |block| {
        let is_whole = Auditor::new(store, supervisor.observer)
            .harm(block)?
            .is_none();
        Ok(is_whole && folder::executables(&block.path)?.is_superset(&executables))
    })
}

impl<'a> Runner<'a> {
    pub(crate) fn new(store: &'a Store, supervisor: Supervisor<'a>, reuse: bool) -> Self {
        Self {
            store,
            supervisor,
            auditor: Auditor::new(store, supervisor.observer),
            reuse,
        }
    }

    pub(crate) fn run(mut self, mut plan: Plan) -> Result<Vec<Block>> {
        for (index, sealed) in plan.pending {
            let function = &mut plan.functions[index];
            let builtin = matches!(function.runtime, Runtime::Builtin(_));
            let added = Added {
                builtin,
                ..register(self.store, sealed, self.supervisor)?
            };
            self.supervisor.observer.registered(&added);
            function.block = added.block;
        }
        let mut results: Vec<Block> = Vec::new();
        for step in &plan.steps {
            let inputs = inputs(step, |index| Some(&results[index]))
                .expect("every earlier step has a result");
            results.push(
                self.step(step, &plan.functions[step.function], &inputs)
                    .map_err(|error| {
                        let error = error.within(format_args!("`{}` failed", step.notation()));
                        plan.operations.locate(
                            step.operation.line,
                            step.operation.function.column,
                            error,
                        )
                    })?,
            );
        }
        Ok(results)
    }

    pub(crate) fn dry_run(mut self, plan: &Plan) -> Result<Vec<Planned>> {
        let (mut planned, mut reused) = (Vec::new(), Vec::<Option<Block>>::new());
        for step in &plan.steps {
            let function = &plan.functions[step.function];
            let found = match inputs(step, |index| reused[index].as_ref()).filter(|_| self.reuse) {
                Some(inputs) => {
                    match reuse::find(self.store, &mut self.auditor, step, function, &inputs)? {
                        Reuse::Found(block) => Some(block),
                        Reuse::None(_) => None,
                    }
                }
                None => None,
            };
            let reference = |input: &Input| match input {
                Input::Stored(block) => block.code.clone(),
                Input::Step(index) => plan.steps[*index].operation.output.clone(),
            };
            planned.push(Planned {
                line: step.operation.line,
                name: step.operation.output.clone(),
                function: function.block.name.clone(),
                inputs: step.inputs.iter().map(reference).collect(),
                params: step.params.clone(),
                draws_seed: step.draws_seed,
                reuses: found.as_ref().map(|block| block.code.clone()),
                notation: step.notation(),
            });
            reused.push(found);
        }
        Ok(planned)
    }

    /// Runs or reuses one step, and records it however it ends.
    fn step(&mut self, step: &Step, function: &Function, inputs: &[Block]) -> Result<Block> {
        let observer = self.supervisor.observer;
        crate::model::observer::keep_going(observer)?;
        observer.started(&step.notation());
        let mut params = step.params.clone();
        if let Some(seed) = function.seed().filter(|_| step.draws_seed) {
            params.insert(seed.name.clone(), function::draw_seed(seed)?);
        }
        let mut run = Run {
            params: Some(params.clone()),
            function_code: Some(function.block.code.clone()),
            function_version: function.version(),
            started: Some(now()),
            input_names: step.input_names(),
            ..Run::new(&step.operation.output, &function.block.name, inputs)
        };
        let found = self
            .reuse
            .then(|| reuse::find(self.store, &mut self.auditor, step, function, inputs));
        let result = match found.transpose()? {
            Some(Reuse::Found(block)) => {
                (run.status, run.finished) = (Status::Reused, Some(now()));
                self.store.commit_run(&run, Some(&block)).map(|()| block)
            }
            not_found => {
                if let Some(Reuse::None(reason)) = not_found {
                    run.reason = Some(reason);
                }
                let mut transcript = Transcript::default();
                let made = self.make(&run, function, inputs, &params, &mut transcript);
                (run.output, run.finished) = (transcript.text(), Some(now()));
                made.and_then(|sealed| {
                    self.store.commit_result(
                        sealed,
                        &run,
                        &reuse::key(&function.block, inputs, &params),
                    )
                })
            }
        };
        match &result {
            Ok(block) => run.set_result(block),
            Err(error) => {
                (run.status, run.error) = (Status::Failed, Some(error.to_string()));
                if error.kind() != ErrorKind::Index
                    && let Err(error) = self.store.commit_run(&run, None)
                {
                    observer.warning(&format!("the failure is not in the log: {error}"));
                }
            }
        }
        observer.finished(&run);
        result
    }

    fn make(
        &mut self,
        run: &Run,
        function: &Function,
        inputs: &[Block],
        params: &Params,
        transcript: &mut Transcript,
    ) -> Result<Sealed> {
        let used = || inputs.iter().chain([&function.block]);
        used().try_for_each(|block| self.auditor.require_whole(block))?;
        let stage = Stage::new(&self.store.root, &run.name)?;
        stage.write_system_file(&run.name, Category::Data)?;
        let call = Call {
            root: &self.store.root,
            function,
            inputs: &run.inputs,
            params,
            output: &stage.folder,
        };
        let called = call.make(self.supervisor, transcript);
        // Damage is the graver news, so it is looked for even after a failure.
        used().try_for_each(|block| self.auditor.require_still_whole(block))?;
        called?;
        stage.seal(&run.name, Category::Data, self.supervisor.observer)
    }
}

/// The step's inputs, if those that earlier steps make are known.
fn inputs<'b>(step: &Step, result: impl Fn(usize) -> Option<&'b Block>) -> Option<Vec<Block>> {
    let block = |input: &Input| match input {
        Input::Stored(block) => Some(Block::clone(block)),
        Input::Step(index) => result(*index).cloned(),
    };
    step.inputs.iter().map(block).collect()
}
