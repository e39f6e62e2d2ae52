//! Carries out a plan: it starts each step when its inputs are ready, and records how it ends.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::thread;

use fgdb_loader::DrawnSeeds;
use fgdb_store::records::Block;
use fgdb_store::{Claims, Error, ErrorKind, Result, Writer, listed, stop_if_cancelled};

use crate::blocks::modules::StoredModules;
use crate::config::RunOptions;
use crate::execute::additions::reader_of_additions;
use crate::execute::attempt::Attempt;
use crate::execute::file_budget::FileBudget;
use crate::execute::ledger::{EndedStep, Ledger};
use crate::execute::pool::{Pool, PoolEvent};
use crate::execute::register::register_all;
use crate::execute::replicates::{Replicates, may_vary};
use crate::execute::reuse::Finder;
use crate::execute::schedule::{Next, Schedule, StepState};
use crate::execute::task::Executed;
use crate::execute::{by_hand, failures};
use crate::observer::Observer;
use crate::plan::selection::Input;
use crate::plan::{Plan, Step};
use crate::script::environments::Environments;
use crate::script::python::preload::ForkServers;
use crate::script::python::preload_hint::PreloadHint;
use crate::worker::protocol::Threads;
use crate::worker::supervise::Supervisor;

pub(crate) fn run(
    store: &Writer,
    mut plan: Plan,
    options: &RunOptions,
    supervisor: Supervisor,
) -> Result<Vec<Block>> {
    let observer = supervisor.observer;
    store.require_writable()?;
    register_all(store, &mut plan, options.reuse, supervisor)?;
    for sweep in plan.lines.iter_mut().filter_map(|line| line.sweep.as_mut()) {
        sweep.definition = store.guess_next_timestamp();
    }
    let plan = &plan;
    let environments = &Environments::new(&store.root, supervisor.config);
    let servers = &ForkServers::default();
    let needs = |step_id| plan.needs(step_id);
    let budget = FileBudget::obtain(options.jobs, observer);
    thread::scope(|scope| {
        let runner = Runner {
            plan,
            options,
            study: plan
                .operations
                .text
                .clone()
                .map(|text| store.offer_study(text)),
            observer,
            store,
            finder: Finder {
                store,
                environments,
                supervisor,
                replicates: Replicates::new(plan),
            },
            servers,
            // A launcher gives each step processors of its own.
            threads: Threads::for_jobs(if options.launcher.is_empty() {
                budget.jobs
            } else {
                1
            }),
            modules: StoredModules::default(),
            schedule: Schedule::new(plan.step_count(), &needs),
            pool: Pool::new(scope, supervisor, budget),
            ledger: Ledger::new(store, observer, budget.waiting),
            budget,
            attempts: HashMap::new(),
            held: BTreeMap::new(),
            claims: Claims::default(),
            seeds: DrawnSeeds::default(),
            noted_functions: HashSet::new(),
            preload_hint: PreloadHint::default(),
            is_stopping: false,
        };
        runner.run()
    })
}

struct Runner<'s, 'e> {
    plan: &'s Plan<'s>,
    options: &'s RunOptions,
    /// The SHA-256 of the text that is run.
    study: Option<String>,
    observer: &'s dyn Observer,
    store: &'s Writer,
    finder: Finder<'s>,
    servers: &'s ForkServers,
    threads: Threads,
    modules: StoredModules,
    schedule: Schedule<'s>,
    pool: Pool<'s, 'e, Executed>,
    ledger: Ledger<'s>,
    budget: FileBudget,
    /// The steps in the pool, by their ids.
    attempts: HashMap<usize, Attempt<'s>>,
    /// The versions of a name are recorded in the order of their lines. So a step that ends before
    /// the last one of its name is held back here, under that step's id.
    held: BTreeMap<usize, StepEnd>,
    /// No further step starts.
    is_stopping: bool,
    claims: Claims,
    seeds: DrawnSeeds,
    /// The functions whose joined files were named, since every step of a sweep leaves the same.
    noted_functions: HashSet<usize>,
    preload_hint: PreloadHint,
}

enum StepEnd {
    Tried(Box<EndedStep>),
    /// The step failed before there was anything to log.
    Refused {
        step_id: usize,
        error: Error,
    },
    Skipped {
        step_id: usize,
    },
}

impl<'s> Runner<'s, '_> {
    fn run(mut self) -> Result<Vec<Block>> {
        let observer = self.observer;
        loop {
            if let Some(event) = self.pool.poll() {
                self.handle(event);
            } else if let Some(next) = self.next_step() {
                self.start(next);
            } else if self.pool.running() == 0 {
                break;
            } else if self.ledger.is_overdue() {
                self.ledger.commit();
            } else {
                self.pool.wait();
            }
            if observer.cancelled() || self.ledger.is_broken() {
                self.pool.cancel();
            }
            observer.tally(&self.schedule.tally(self.pool.running()));
        }
        // The steps that are still held wait for others that will not run any more.
        while let Some((_, ending)) = self.held.pop_first() {
            self.record(ending);
        }
        let summary = self.ledger.close();
        self.claims.release(self.store, &observer);
        // Behind a launcher the key changes nothing.
        if self.options.launcher.is_empty()
            && let Some(hint) = self.preload_hint.text()
        {
            observer.note(&hint);
        }
        if summary.failures.is_empty() {
            return Ok(summary.results.into_values().collect());
        }
        let command = summary.to_repeat.as_ref().and_then(|failed| {
            let function = self.plan.step(failed.step_id).function;
            by_hand::prepare(self.store, function, &failed.run, self.finder.supervisor).ok()
        });
        let error = failures::summarize(
            &self.store.root,
            self.plan,
            &self.schedule,
            summary,
            self.options.keep_going,
        );
        Err(match command {
            Some(command) => error.clone().reworded(format!("{error}\n{command}")),
            None => error,
        })
    }

    fn is_serial(&self) -> bool {
        self.options.jobs <= 1
    }

    fn next_step(&mut self) -> Option<Next> {
        // Running steps report a cancellation themselves. Without any, the next step does.
        let is_ending = self.pool.running() > 0 && self.observer.cancelled();
        if self.is_stopping || is_ending || self.ledger.takes_no_more() || !self.pool.has_room() {
            return None;
        }
        self.schedule.next()
    }

    fn start(
        &mut self,
        Next {
            step_id,
            has_inputs,
        }: Next,
    ) {
        if !has_inputs {
            return self.end(StepEnd::Skipped { step_id });
        }
        // What is reused depends on the block that the name means by then.
        if let Some(earlier) = self.unfinished_namesake(step_id)
            && (self.options.reuse || self.held.len() >= self.budget.waiting)
        {
            return self.schedule.postpone(step_id, earlier);
        }
        let attempt = match self.attempt(self.plan.step(step_id)) {
            Ok(attempt) => attempt,
            Err(error) => return self.end(StepEnd::Refused { step_id, error }),
        };
        if self.options.reuse {
            // A replicate takes no other step's result, so it need not wait for one.
            let key = attempt
                .record
                .reuse_key
                .as_deref()
                .filter(|_| !may_vary(&attempt.step));
            let mut running = self.attempts.values();
            if let Some(twin) = running.find(|other| other.record.reuse_key.as_deref() == key) {
                return self.schedule.postpone(step_id, twin.step.id);
            }
            if self.ledger.has_uncommitted(&attempt.step.name, key) {
                self.ledger.commit();
            }
        }
        let running = self.attempts.iter().map(|(&id, other)| (id, &other.record));
        // An index that fails here fails the step's own check too.
        let has_additions =
            |code: &str| self.claims.has_additions(self.store, code).unwrap_or(false);
        if let Some(reader) = reader_of_additions(&attempt.record, running, has_additions) {
            return self.schedule.postpone(step_id, reader);
        }
        if !self.ledger.is_broken() {
            self.reuse_or_execute(attempt);
        }
    }

    fn attempt(&mut self, step: Step<'s>) -> Result<Attempt<'s>> {
        stop_if_cancelled(&self.observer)?;
        let mut inputs = Vec::new();
        for input in &step.inputs {
            inputs.push(match input {
                Input::Stored(code) => self.store.block(code)?,
                Input::File { line, file } => {
                    let code = &self.plan.data[*line].files[*file].code;
                    self.store.block(code.as_ref().expect("it was added"))?
                }
                Input::Step(step_id) => {
                    let result = self.ledger.stored_result(*step_id);
                    result.ok_or_else(|| Error::new("an input could not be committed"))?
                }
            });
        }
        Attempt::new(
            step,
            inputs,
            self.options,
            self.study.as_deref(),
            &mut self.seeds,
        )
    }

    fn reuse_or_execute(&mut self, mut attempt: Attempt<'s>) {
        self.observer.started(&attempt.step.notation());
        if self.options.reuse {
            let bound = self.ledger.reused_as(&attempt.step.name);
            if let Some(product) = attempt.reuse(&mut self.finder, bound).transpose() {
                self.end(StepEnd::Tried(Box::new(attempt.end(product))));
                return self.ledger.commit_overdue_work();
            }
        }
        let task = match attempt.task(
            self.store,
            &self.finder,
            self.servers,
            self.threads.clone(),
            &mut self.claims,
        ) {
            Ok(task) => task,
            Err(error) => return self.end(StepEnd::Tried(Box::new(attempt.end(Err(error))))),
        };
        let step = &attempt.step;
        self.schedule.count_execution();
        self.pool
            .start(step.id, &step.name, |supervisor| task.execute(supervisor));
        self.attempts.insert(step.id, attempt);
    }

    fn handle(&mut self, event: PoolEvent<Executed>) {
        let observer = self.observer;
        match event {
            PoolEvent::Progress { done, total } if self.ledger.is_empty() => {
                observer.progress(done, total);
            }
            PoolEvent::Progress { .. } => {}
            PoolEvent::Said(message) => {
                // What a step says comes after the reports of those before it.
                if self.is_serial() {
                    self.ledger.commit();
                }
                message.tell(observer);
            }
            PoolEvent::Ended {
                step_id,
                mut result,
            } => {
                let attempt = self.attempts.remove(&step_id).expect("it was started");
                self.note_joined_files(&attempt.step, &result.joined);
                self.count_for_preload_hint(&attempt, &result);
                if let Ok(sealed) = &result.result {
                    self.finder
                        .replicates
                        .take(&attempt.step, &sealed.block().code);
                    self.store_modules(&attempt.step, &mut result);
                }
                let ended = attempt.accept(result, self.store, observer);
                self.end(StepEnd::Tried(Box::new(ended)));
                // Otherwise the next step is started first, and the commit follows meanwhile.
                if self.is_serial() {
                    self.ledger.commit_overdue_work();
                }
            }
        }
    }

    /// A result is worth keeping even if its modules cannot be.
    fn store_modules(&mut self, step: &Step, executed: &mut Executed) {
        if executed.modules.is_empty() {
            return;
        }
        match self.modules.code_of(self.store, &step.function.block.name, &executed.modules) {
            Ok(code) => executed.record.modules = Some(code),
            Err(error) => self.observer.warning(&format!(
                "the modules that `{}` imported are not stored, so a replay needs their files: {error}",
                step.name
            )),
        }
    }

    fn count_for_preload_hint(&mut self, attempt: &Attempt, executed: &Executed) {
        let function = attempt.step.function;
        if executed.result.is_ok()
            && let Some(script) = function.script()
            && let Some(environment) = &executed.record.environment
        {
            let time = attempt.start.elapsed();
            self.preload_hint
                .count(&function.block.name, script, time, environment);
        }
    }

    fn note_joined_files(&mut self, step: &Step, joined: &[String]) {
        if !joined.is_empty() && self.noted_functions.insert(step.line.function) {
            self.observer.note(&format!(
                "`{}` left this in its current folder, and it is now in its result: {}",
                step.notation(),
                listed(joined.into())
            ));
        }
    }

    /// The last step before this one that binds the same name, unless that has ended.
    fn unfinished_namesake(&self, step_id: usize) -> Option<usize> {
        let earlier = self.plan.line_of(step_id).rebinds?;
        (!self.schedule.has_ended(earlier)).then_some(earlier)
    }

    fn end(&mut self, ending: StepEnd) {
        if let Some(error) = ending.error() {
            let is_fatal = error.kind().is_of_index() || error.kind() == ErrorKind::Cancelled;
            self.is_stopping |= is_fatal || !self.options.keep_going;
        }
        if let Some(earlier) = self.unfinished_namesake(ending.step_id()) {
            self.held.insert(earlier, ending);
            return;
        }
        let mut next = Some(ending);
        while let Some(ending) = next {
            next = self.held.remove(&ending.step_id());
            self.record(ending);
        }
    }

    fn record(&mut self, ending: StepEnd) {
        let state = match ending {
            StepEnd::Skipped { .. } => StepState::Skipped,
            _ if ending.error().is_some() => StepState::Failed,
            _ => StepState::Done,
        };
        self.schedule.end(ending.step_id(), state);
        match ending {
            StepEnd::Tried(ended) => self.ledger.enter(*ended),
            StepEnd::Refused { step_id, error } => self.ledger.refuse(step_id, error),
            StepEnd::Skipped { step_id } => self.skip(step_id),
        }
    }

    fn skip(&mut self, step_id: usize) {
        if let Some(member) = self.plan.line_of(step_id).member(step_id)
            && let Err(error) = self.ledger.skip_member(&member)
        {
            self.is_stopping = true;
            self.ledger.refuse(step_id, error);
        }
    }
}

impl StepEnd {
    fn step_id(&self) -> usize {
        match self {
            Self::Tried(ended) => ended.step_id,
            Self::Refused { step_id, .. } | Self::Skipped { step_id } => *step_id,
        }
    }

    fn error(&self) -> Option<&Error> {
        match self {
            Self::Tried(ended) => ended.product.as_ref().err(),
            Self::Refused { error, .. } => Some(error),
            Self::Skipped { .. } => None,
        }
    }
}
