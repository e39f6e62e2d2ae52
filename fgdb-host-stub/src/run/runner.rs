//! Carries out a plan, one step after another.

use std::thread;

use fgdb_block::__private::SEED;

use crate::blocks::call::epoch_of;
use crate::blocks::environment::Environments;
use crate::blocks::function::{Function, draw_seed};
use crate::blocks::intake;
use crate::model::block::{Block, Category};
use crate::model::error::{ErrorKind, Result, listed};
use crate::model::observer::stop_if_cancelled;
use crate::model::run::{Run, Status, now};
use crate::run::ledger::Ledger;
use crate::run::plan::{Plan, Step};
use crate::run::reuse::{self, Candidate, Decision, Finder};
use crate::run::running::{Event, Running};
use crate::run::selection::Input;
use crate::run::task::{Executed, SlowToCancel, Task};
use crate::store::Store;
use crate::store::integrity::Auditor;
use crate::store::strays::StrayWatch;
use crate::store::write::{Product, Success};
use crate::worker::supervise::Supervisor;

pub(crate) struct Runner<'a> {
    store: &'a Store,
    supervisor: Supervisor<'a>,
    auditor: Auditor<'a>,
    environments: &'a Environments<'a>,
    ledger: Ledger<'a>,
    /// It starts with the first step that is not built in.
    strays: Option<StrayWatch>,
    reuse: bool,
}

/// A step that has started.
struct Attempt<'p> {
    step: &'p Step<'p>,
    inputs: Vec<Block>,
    /// It counts a drawn seed too.
    reuse_key: String,
    started: jiff::Timestamp,
    /// What the log will say of it.
    run: Run,
}

enum Prepared<'p> {
    Reused(Box<Block>),
    Task(Box<Task<'p>>),
}

impl<'a> Runner<'a> {
    pub(crate) fn new(
        store: &'a Store,
        environments: &'a Environments<'a>,
        supervisor: Supervisor<'a>,
        reuse: bool,
    ) -> Self {
        Self {
            store,
            supervisor,
            auditor: Auditor::new(store, supervisor.observer),
            environments,
            ledger: Ledger::new(store, supervisor.observer),
            strays: None,
            reuse,
        }
    }

    pub(crate) fn run(mut self, mut plan: Plan) -> Result<Vec<Block>> {
        self.store.require_writable()?;
        self.register_functions(&mut plan)?;
        for sweep in plan.lines.iter_mut().filter_map(|line| line.sweep.as_mut()) {
            sweep.definition = self.store.guess_next_moment();
        }
        if let Err(error) = self.steps(&plan) {
            let step = plan.step(self.ledger.committed_count());
            let error = error.within(format_args!("`{}` failed", step.notation()));
            return Err(plan.locate(step.line, error));
        }
        Ok(self.ledger.into_results())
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

    fn steps(&mut self, plan: &Plan) -> Result {
        let ended = (0..plan.step_count()).try_for_each(|place| self.step(&plan.step(place)));
        self.ledger.commit()?;
        ended
    }

    /// Runs or reuses one step, and records it however it ends.
    fn step(&mut self, step: &Step) -> Result {
        stop_if_cancelled(self.supervisor.observer)?;
        let inputs = self.stored_inputs(step)?;
        let mut attempt = Attempt::new(step, inputs)?;
        if self.reuse && self.ledger.hides(&attempt.run.name, &attempt.reuse_key) {
            self.ledger.commit()?;
        }
        self.ledger.start(step.notation());

        let product = match self.prepare(&mut attempt) {
            Ok(Prepared::Reused(block)) => {
                attempt.run.status = Status::Reused;
                attempt.run.finished = Some(now());
                Ok(Product::Reused(block))
            }
            Ok(Prepared::Task(task)) => {
                self.watch_for_strays(step.function);
                let (executed, earlier_commits) = self.execute(*task);
                let product = self.accept(&mut attempt, executed);
                self.warn_of_strays(step);
                if let Err(error) = earlier_commits {
                    self.ledger.abandon(attempt.run, product, &error);
                    return Err(error);
                }
                product
            }
            Err(error) => Err(error),
        };
        let run = attempt.run;
        match product {
            Ok(result) => self.ledger.succeed(Success { run, result }),
            Err(error) => Err(self.ledger.fail(run, error)),
        }
    }

    /// A block reads its inputs in the store, so any that still wait are committed first.
    fn stored_inputs(&mut self, step: &Step) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        for input in &step.inputs {
            blocks.push(match *input {
                Input::Stored(seq) => self.store.by_seq(seq)?,
                Input::Step(place) => {
                    if self.ledger.result(place).is_none() {
                        self.ledger.commit()?;
                    }
                    let result = self.ledger.result(place);
                    result.expect("every earlier step has a result").clone()
                }
            });
        }
        Ok(blocks)
    }

    /// Finds a result to reuse, or else checks all that the step reads and makes its task.
    fn prepare<'p>(&mut self, attempt: &mut Attempt<'p>) -> Result<Prepared<'p>>
    where
        'a: 'p,
    {
        let step = attempt.step;
        if self.reuse {
            let name = &step.name;
            let current = match self.ledger.reused_as(name) {
                Some(block) => Some(block.clone()),
                None => self.store.by_name(Category::Data, name)?,
            };
            let wanted = reuse::Wanted {
                step,
                inputs: &attempt.inputs,
            };
            let finder = Finder {
                store: self.store,
                environments: self.environments,
                observer: self.supervisor.observer,
            };
            match finder.decide(wanted, current)? {
                Decision::Reuse(Candidate { block, run }) => {
                    attempt.run.environment = run.environment;
                    return Ok(Prepared::Reused(Box::new(block)));
                }
                Decision::Run { reason } => attempt.run.reason = Some(reason),
            }
        }
        for block in attempt.blocks_read() {
            self.auditor.require_intact(block)?;
        }
        Ok(Prepared::Task(Box::new(Task {
            root: &self.store.root,
            function: step.function,
            run: attempt.run.clone(),
            outlook: self.store.outlook(attempt.reuse_key.clone())?,
            epoch: epoch_of(attempt.started),
            environments: self.environments,
        })))
    }

    /// Executes a task, and commits earlier steps meanwhile. It also returns how that went; a
    /// failure there cancels the task.
    fn execute(&mut self, task: Task) -> (Executed, Result) {
        let observer = self.supervisor.observer;
        let mut earlier_commits = Ok(());
        thread::scope(|scope| {
            let running = Running::start(scope, task, self.supervisor);
            loop {
                let event = running.next_event();
                // What a step says comes after the reports of those before it.
                let speaks = matches!(event, Event::Output(_) | Event::Warning(_));
                let has_ended = matches!(event, Event::Ended(_));
                if earlier_commits.is_ok() && !has_ended && (speaks || self.ledger.is_overdue()) {
                    earlier_commits = self.ledger.commit();
                }
                match event {
                    Event::Ended(executed) => return (*executed, earlier_commits),
                    Event::Output(bytes) => observer.output(&bytes),
                    Event::Warning(message) => observer.warning(&message),
                    Event::Progress { done, total } if self.ledger.is_empty() => {
                        observer.progress(done, total)
                    }
                    Event::Progress { .. } | Event::Silence => {}
                }
                if observer.cancelled() || earlier_commits.is_err() {
                    running.cancel();
                }
            }
        })
    }

    fn watch_for_strays(&mut self, function: &Function) {
        match &self.strays {
            // What was written so far is not this step's doing.
            Some(watch) => drop(watch.take()),
            None if function.is_builtin() => {}
            None => self.strays = StrayWatch::start(&self.store.root),
        }
    }

    fn warn_of_strays(&self, step: &Step) {
        let names = self
            .strays
            .as_ref()
            .map(StrayWatch::take)
            .unwrap_or_default();
        if !names.is_empty() {
            self.supervisor.observer.warning(&format!(
                "while `{}` ran, this was written in the store's folder, and is not recorded: {}; \
                 a block writes its files in its output folder",
                step.notation(),
                listed(names.into_iter().collect())
            ));
        }
    }

    /// Checks that the step has left all that it read as it was.
    fn accept(&mut self, attempt: &mut Attempt, executed: Executed) -> Result<Product> {
        attempt.run = executed.run;
        // Damage is the graver news, so it is looked for even after a failure.
        let slow_to_cancel = SlowToCancel::new(self.supervisor.observer);
        let auditor = Auditor::new(self.store, &slow_to_cancel);
        let checked = attempt
            .blocks_read()
            .try_for_each(|block| auditor.require_still_intact(block));
        let product = |sealed| Product::New {
            sealed: Box::new(sealed),
            reuse_key: attempt.reuse_key.clone(),
        };
        match (executed.result, checked) {
            (Ok(sealed), Ok(())) => Ok(product(sealed)),
            // Nothing is known against the result, so it keeps its history.
            (Ok(sealed), Err(error))
                if matches!(error.kind(), ErrorKind::Index | ErrorKind::Cancelled) =>
            {
                Err(self.store.rescue(&attempt.run, product(sealed), error))
            }
            (Ok(sealed), Err(damage)) => Err(sealed.keep(damage)),
            (Err(error), Ok(())) => Err(error),
            (Err(error), Err(damage)) => Err(damage.and(error)),
        }
    }
}

impl<'p> Attempt<'p> {
    fn new(step: &'p Step, inputs: Vec<Block>) -> Result<Self> {
        let function = step.function;
        let mut params = step.params.clone();
        if step.line.draws_seed
            && let Some(seeds) = function.seeds()
        {
            params.insert(SEED.into(), draw_seed(&seeds)?);
        }
        let started = jiff::Timestamp::now();
        let run = Run {
            params: Some(params.clone()),
            function_code: Some(function.block.code.clone()),
            function_version: function.version(),
            started: Some(format!("{started:.3}")),
            member: step.member.clone(),
            input_names: step.input_names.clone(),
            gathered: step.gathered.clone(),
            ..Run::new(&step.name, &function.block.name, &inputs)
        };
        Ok(Self {
            step,
            reuse_key: reuse::key(
                reuse::Wanted {
                    step,
                    inputs: &inputs,
                },
                &params,
            ),
            inputs,
            started,
            run,
        })
    }

    fn blocks_read(&self) -> impl Iterator<Item = &Block> {
        self.inputs.iter().chain([&self.step.function.block])
    }
}
