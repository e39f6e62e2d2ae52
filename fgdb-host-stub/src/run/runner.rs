//! Carries out a plan. Each step is prepared, executed and committed before the next starts.

use fgdb_block::__private::SEED;

use crate::blocks::function::{Function, draw_seed};
use crate::blocks::intake;
use crate::model::block::Block;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::observer::stop_if_cancelled;
use crate::model::run::{Params, Run, Status, now};
use crate::run::plan::{Plan, Step};
use crate::run::reuse::{self, Decision};
use crate::run::task::{Executed, Task};
use crate::store::Store;
use crate::store::integrity::Auditor;
use crate::worker::supervise::Supervisor;

pub(crate) struct Runner<'a> {
    store: &'a Store,
    supervisor: Supervisor<'a>,
    auditor: Auditor<'a>,
    reuse: bool,
}

/// A step that has started.
struct Attempt<'p> {
    step: &'p Step<'p>,
    function: &'p Function,
    inputs: Vec<Block>,
    /// The given parameters and a drawn seed.
    params: Params,
    /// What the log will say of it.
    run: Run,
}

enum Prepared<'p> {
    Reused(Block),
    Task(Task<'p>),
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
        self.register_functions(&mut plan)?;
        let mut results = Vec::new();
        for step in &plan.steps {
            let inputs = step.input_blocks(|place| results.get(place));
            let inputs = inputs.expect("every earlier step has a result");
            match self.step(step, &plan.functions[step.function], inputs) {
                Ok(block) => results.push(block),
                Err(error) => {
                    let error = error.within(format_args!("`{}` failed", step.notation()));
                    return Err(plan.locate(step.operation, error));
                }
            }
        }
        Ok(results)
    }

    fn register_functions(&self, plan: &mut Plan) -> Result {
        let observer = self.supervisor.observer;
        for pending in plan.pending.drain(..) {
            let function = &mut plan.functions[pending.function];
            let mut added = intake::register(self.store, pending.sealed, observer)?;
            added.builtin = function.is_builtin();
            observer.registered(&added);
            function.block = added.block;
        }
        Ok(())
    }

    /// Runs or reuses one step, and records it however it ends.
    fn step(&mut self, step: &Step, function: &Function, inputs: Vec<Block>) -> Result<Block> {
        let observer = self.supervisor.observer;
        stop_if_cancelled(observer)?;
        observer.started(&step.notation());
        let mut attempt = Attempt::new(step, function, inputs)?;

        let result = match self.prepare(&mut attempt) {
            Ok(Prepared::Reused(block)) => self.commit_reuse(&mut attempt.run, block),
            Ok(Prepared::Task(task)) => {
                let executed = task.execute(self.supervisor);
                self.commit(&mut attempt, executed)
            }
            Err(error) => Err(error),
        };

        match &result {
            Ok(block) => attempt.run.set_result(block),
            Err(error) => self.commit_failure(&mut attempt.run, error),
        }
        observer.finished(&attempt.run);
        result
    }

    /// Finds a result to reuse, or else checks all that the step reads and makes its task.
    fn prepare<'p>(&mut self, attempt: &mut Attempt<'p>) -> Result<Prepared<'p>>
    where
        'a: 'p,
    {
        let Attempt { step, function, .. } = *attempt;
        if self.reuse {
            match reuse::decide(
                self.store,
                &mut self.auditor,
                step,
                function,
                &attempt.inputs,
            )? {
                Decision::Reuse(block) => return Ok(Prepared::Reused(block)),
                Decision::Run { reason } => attempt.run.reason = Some(reason),
            }
        }
        for block in attempt.blocks_read() {
            self.auditor.require_intact(block)?;
        }
        Ok(Prepared::Task(Task {
            root: &self.store.root,
            name: attempt.run.name.clone(),
            function,
            inputs: attempt.run.inputs.clone(),
            params: attempt.params.clone(),
        }))
    }

    fn commit(&mut self, attempt: &mut Attempt, executed: Executed) -> Result<Block> {
        attempt.run.output = executed.printed;
        attempt.run.finished = Some(executed.finished);
        // Damage is the graver news, so it is looked for even after a failure.
        for block in attempt.blocks_read() {
            self.auditor.require_still_intact(block)?;
        }
        let sealed = executed.result?;
        let key = reuse::key(&attempt.function.block, &attempt.inputs, &attempt.params);
        self.store.commit_result(sealed, &attempt.run, &key)
    }

    fn commit_reuse(&self, run: &mut Run, block: Block) -> Result<Block> {
        run.status = Status::Reused;
        run.finished = Some(now());
        self.store.commit_reuse(run, &block)?;
        Ok(block)
    }

    fn commit_failure(&self, run: &mut Run, error: &Error) {
        run.status = Status::Failed;
        run.error = Some(error.to_string());
        run.finished.get_or_insert_with(now);
        // An index that is damaged or locked is left alone.
        if error.kind() == ErrorKind::Index {
            return;
        }
        if let Err(error) = self.store.commit_failure(run) {
            let warning = format!("the failure is not in the log: {error}");
            self.supervisor.observer.warning(&warning);
        }
    }
}

impl<'p> Attempt<'p> {
    fn new(step: &'p Step, function: &'p Function, inputs: Vec<Block>) -> Result<Self> {
        let mut params = step.params.clone();
        if step.draws_seed
            && let Some(seeds) = function.seeds()
        {
            params.insert(SEED.into(), draw_seed(&seeds)?);
        }
        let run = Run {
            params: Some(params.clone()),
            function_code: Some(function.block.code.clone()),
            function_version: function.version(),
            started: Some(now()),
            input_names: step.input_names(),
            ..Run::new(&step.operation.output, &function.block.name, &inputs)
        };
        Ok(Self {
            step,
            function,
            inputs,
            params,
            run,
        })
    }

    fn blocks_read(&self) -> impl Iterator<Item = &Block> {
        self.inputs.iter().chain([&self.function.block])
    }
}
