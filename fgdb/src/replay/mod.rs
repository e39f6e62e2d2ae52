//! Recomputes a lineage in scratch space, and compares the bytes. The store is only read,
//! unless results are to be restored.

mod copies;
mod difference;
mod recompute;
pub(crate) mod replayed;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use fgdb_store::files::{
    Contents, FolderEntry, KnownPaths, file_system, folder, remove_entries, retrying, structure_of,
};
use fgdb_store::places::{Scratch, guard_output};
use fgdb_store::records::{Block, FileRecord, Outcome, Params, Record, Run, RunResult};
use fgdb_store::{
    Auditor, Error, ErrorKind, Reader, Result, WithPath, Writer, listed, stop_if_cancelled,
};

use crate::blocks::function::Function;
use crate::blocks::modules::folder_beside;
use crate::config::ReplayOptions;
use crate::execute::additions::reader_of_additions;
use crate::execute::file_budget::FileBudget;
use crate::execute::pool::{Pool, PoolEvent};
use crate::execute::schedule::{Schedule, StepState};
use crate::replay::difference::{Difference, HashedFolder};
use crate::replay::recompute::Recomputation;
use crate::replay::replayed::{ReplayOutcome, Replayed};
use crate::script::environments::Environments;
use crate::script::outside::Outside;
use crate::worker::protocol::ModuleFolders;
use crate::worker::supervise::Supervisor;

/// What the way through a step's current folder adds to a path.
const CURRENT_FOLDER_LENGTH: usize = 18;

/// `restore_in` is the same store, if results are to be put back.
pub(crate) fn replay(
    store: &Reader,
    restore_in: Option<&Writer>,
    block: &Block,
    options: &ReplayOptions,
    supervisor: Supervisor,
) -> Result<Vec<Replayed>> {
    let mut lineage = store.lineage(block)?;
    lineage.reverse();
    let auditor = Auditor::thorough(store, &supervisor.observer);
    if let [Record { block, run: None }] = &lineage[..] {
        auditor.require_intact(block)?;
        if block.history_lost {
            return Err(Error::new(format!(
                "{block} cannot be replayed: the record of how it was made is lost"
            )));
        }
    }
    if let Some(folder) = &options.output {
        guard_output(folder)?;
        copies::require_unused(folder)?;
    }
    let longest_file = longest_file_name(store, &lineage)? + CURRENT_FOLDER_LENGTH;
    let scratch = Scratch::new(&store.root, &supervisor.config.temp_dir, longest_file)?;
    let environments = &Environments::new(&store.root, supervisor.config);

    let steps = &steps_of(&lineage);
    let codes = steps.iter().map(|step| step.block.code.as_str());
    let step_ids: HashMap<&str, usize> = codes.zip(0..).collect();
    let needs = |step_id: usize| {
        let inputs = steps[step_id].run.inputs.iter();
        inputs
            .filter_map(|code| step_ids.get(code.as_str()).copied())
            .collect()
    };
    let budget = FileBudget::obtain(options.jobs, supervisor.observer);
    thread::scope(|scope| {
        let replayer = Replayer {
            store,
            restore_in,
            supervisor,
            auditor,
            environments,
            scratch: scratch.path(),
            options,
            copies: HashMap::new(),
            known_paths: HashMap::new(),
            restored: HashSet::new(),
            steps,
            schedule: Schedule::new(steps.len(), &needs),
            pool: Pool::new(scope, supervisor, budget),
            functions: HashMap::new(),
            readers: reader_counts(steps),
            lost: HashSet::new(),
            replayed: BTreeMap::new(),
        };
        replayer.run()
    })
}

#[derive(Clone, Copy)]
struct RecordedStep<'a> {
    block: &'a Block,
    run: &'a Run,
}

fn steps_of(lineage: &[Record]) -> Vec<RecordedStep<'_>> {
    let mut steps = Vec::new();
    for Record { block, run } in lineage {
        if let Some(run) = run {
            steps.push(RecordedStep { block, run });
        }
    }
    steps
}

fn longest_file_name(store: &Reader, lineage: &[Record]) -> Result<usize> {
    let mut longest = 0;
    for record in lineage {
        for FileRecord { file, .. } in store.files(&record.block)? {
            longest = longest.max(file_system::path_length(file.as_ref()));
        }
    }
    Ok(longest)
}

fn reader_counts<'a>(steps: &[RecordedStep<'a>]) -> HashMap<&'a str, usize> {
    let mut counts = HashMap::new();
    for input in steps.iter().flat_map(|step| &step.run.inputs) {
        *counts.entry(input.as_str()).or_default() += 1;
    }
    counts
}

struct Replayer<'s, 'e> {
    store: &'s Reader,
    restore_in: Option<&'s Writer>,
    supervisor: Supervisor<'s>,
    auditor: Auditor<'s>,
    environments: &'s Environments,
    /// The stand-in for the store: each block has a folder of its code here.
    scratch: &'s Path,
    options: &'s ReplayOptions,
    /// The folders that were written for the steps that have not ended yet, by their ids.
    copies: HashMap<usize, PathBuf>,
    /// What belongs in each folder of the scratch space, by its code. Steps may add more.
    known_paths: HashMap<String, KnownPaths>,
    /// The code of each block that was put back.
    restored: HashSet<String>,
    steps: &'s [RecordedStep<'s>],
    schedule: Schedule<'s>,
    pool: Pool<'s, 'e, Result<Contents>>,
    /// The functions that were opened, by code.
    functions: HashMap<&'s str, Arc<Function>>,
    /// For the code of each input, how many steps will still read it. Its copy can go after that.
    readers: HashMap<&'s str, usize>,
    /// The codes of the results that could not be recomputed.
    lost: HashSet<&'s str>,
    replayed: BTreeMap<usize, Replayed>,
}

/// In these functions the failure of a step is no error, but its outcome.
impl<'s> Replayer<'s, '_> {
    fn run(mut self) -> Result<Vec<Replayed>> {
        let observer = self.supervisor.observer;
        loop {
            if let Some(event) = self.pool.poll() {
                match event {
                    PoolEvent::Progress { done, total } => observer.progress(done, total),
                    PoolEvent::Said(message) => message.tell(observer),
                    PoolEvent::Ended { step_id, result } => self.judge(step_id, result)?,
                }
            } else if self.pool.has_room()
                && let Some(next) = self.schedule.next()
            {
                stop_if_cancelled(&observer)?;
                self.start(next.step_id)?;
            } else if self.pool.running() == 0 {
                return Ok(self.replayed.into_values().collect());
            } else {
                self.pool.wait();
            }
            if observer.cancelled() {
                self.pool.cancel();
            }
            observer.tally(&self.schedule.tally(self.pool.running()));
        }
    }

    fn start(&mut self, step_id: usize) -> Result {
        let RecordedStep { block, run } = self.steps[step_id];
        let (Some(function), Some(params)) = (&run.function_code, &run.params) else {
            let detail = "it is imported, and the Python FGDB recorded only the function's name";
            self.end(step_id, ReplayOutcome::Skipped, Some(detail.into()));
            return Ok(());
        };
        if run
            .inputs
            .iter()
            .any(|input| self.lost.contains(input.as_str()))
        {
            self.lost.insert(&block.code);
            let detail = "an input could not be recomputed";
            self.end(step_id, ReplayOutcome::Skipped, Some(detail.into()));
            return Ok(());
        }
        let running = self
            .pool
            .running_ids()
            .map(|id| (id, &self.steps[id].run.record));
        let has_additions = |code: &str| !self.additions_to(code).is_empty();
        if let Some(reader) = reader_of_additions(run, running, has_additions) {
            self.schedule.postpone(step_id, reader);
            return Ok(());
        }
        self.supervisor.observer.started(&run.to_string());
        let task = match self.prepare(step_id, function, params) {
            Ok(task) => task,
            Err(error) => return self.judge(step_id, Err(error)),
        };
        self.schedule.count_execution();
        self.pool.start(step_id, &run.name, move |supervisor| {
            task.execute(supervisor)
        });
        Ok(())
    }

    fn additions_to(&self, code: &str) -> Vec<FolderEntry> {
        self.known_paths[code].others_in(&self.scratch.join(code))
    }

    fn prepare(
        &mut self,
        step_id: usize,
        function: &'s str,
        params: &'s Params,
    ) -> Result<Recomputation<'s>> {
        let RecordedStep { block, run } = self.steps[step_id];
        if !self.functions.contains_key(function) {
            let block = self.fetch(function)?;
            let modules = ModuleFolders {
                beside: self
                    .store
                    .source(&block)?
                    .and_then(|source| folder_beside(&source)),
                ..ModuleFolders::default()
            };
            let opened = Function::open(block, modules, self.supervisor)?;
            self.functions.insert(function, Arc::new(opened));
        }
        for input in run.inputs.iter().chain(&run.modules) {
            if !self.known_paths.contains_key(input) {
                self.fetch(input)?;
            }
        }
        for code in run.blocks_read() {
            remove_entries(&self.additions_to(code))?;
        }
        Ok(Recomputation {
            scratch: self.scratch,
            function: Arc::clone(&self.functions[function]),
            block,
            recorded_files: self.store.recorded_files(block)?,
            run,
            params,
            environments: self.environments,
        })
    }

    fn judge(&mut self, step_id: usize, recomputed: Result<Contents>) -> Result {
        let RecordedStep { block, run } = self.steps[step_id];
        if let Ok(contents) = &recomputed {
            let known = KnownPaths::of(&contents.files, Some(&contents.structure));
            self.known_paths.insert(block.code.clone(), known);
        }
        if let (Ok(contents), Some(output)) = (&recomputed, &self.options.output) {
            let from = self.scratch.join(&block.code);
            let copy = copies::write(block, &from, contents, output, self.supervisor.observer)?;
            self.copies.insert(step_id, copy);
        }
        let mut outcome = ReplayOutcome::Different;
        let mut detail = match recomputed.and_then(|contents| self.compare(block, &contents)) {
            Ok(Some(difference)) => difference,
            Ok(None) => {
                self.end(step_id, ReplayOutcome::Identical, None);
                return Ok(());
            }
            Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
            Err(error) => {
                self.lost.insert(&block.code);
                outcome = ReplayOutcome::Failed;
                match error.hint() {
                    Some(hint) => format!("{error} ({hint})"),
                    None => error.to_string(),
                }
            }
        };
        if let Some(missing) = self.missing_files(run) {
            detail +=
                &format!("; it read {missing} from outside the store, which this machine lacks");
        }
        if let Some(changes) = self.changed_environment(run) {
            detail += &format!("; the environment differs: {changes}");
        }
        self.end(step_id, outcome, Some(detail));
        Ok(())
    }

    fn end(&mut self, step_id: usize, outcome: ReplayOutcome, detail: Option<String>) {
        let run = self.steps[step_id].run;
        for input in &run.inputs {
            let readers = self
                .readers
                .get_mut(input.as_str())
                .expect("it was counted");
            *readers -= 1;
            if *readers == 0 {
                let _ = retrying::remove_folder(&self.scratch.join(input));
                self.known_paths.remove(input);
            }
        }
        let state = match outcome {
            ReplayOutcome::Identical => StepState::Done,
            ReplayOutcome::Different | ReplayOutcome::Failed => StepState::Failed,
            ReplayOutcome::Skipped => StepState::Skipped,
        };
        self.schedule.end(step_id, state);
        let block = self.steps[step_id].block;
        let restored = self.restored.contains(&block.code);
        let result = RunResult {
            dropped: block.dropped && !restored,
            ..block.into()
        };
        let replayed = Replayed {
            run: Run {
                outcome: Outcome::Computed(result),
                ..run.clone()
            },
            restored,
            outcome,
            detail,
            copy: self.copies.remove(&step_id),
        };
        self.replayed.insert(step_id, replayed);
    }

    fn missing_files(&self, run: &Run) -> Option<String> {
        let outside = Outside::of_store(&self.store.root);
        let read = run.environment.as_ref()?.outside_files();
        let missing: Vec<_> = read
            .filter(|name| !outside.path_of(name).exists())
            .cloned()
            .collect();
        (!missing.is_empty()).then(|| listed(missing))
    }

    fn changed_environment(&self, run: &Run) -> Option<String> {
        let function = self.functions.get(run.function_code.as_deref()?)?;
        let mut recorded = run.environment.clone()?;
        // The stored modules have run, whatever has become of their files.
        if let Some(code) = &run.modules {
            let stored = self
                .store
                .recorded_files(&self.store.by_code(code).ok()??)
                .ok()?;
            recorded
                .files
                .retain(|_, hash| stored.iter().all(|file| file.sha256 != *hash));
            recorded.module_folders.clear();
        }
        let runtime = function.runtime();
        let changes = self
            .environments
            .changes(&runtime, &function.modules, &recorded, self.supervisor)
            .ok()?;
        (!changes.is_empty()).then(|| listed(changes))
    }

    /// How the recomputed folder differs from the stored one, if it does.
    fn compare(&mut self, block: &Block, contents: &Contents) -> Result<Option<String>> {
        let stored = HashedFolder {
            folder: &block.path,
            files: &self.store.files(block)?,
        };
        let recomputed = HashedFolder {
            folder: &self.scratch.join(&block.code),
            files: &contents.files,
        };
        let in_structure = || {
            let how = block
                .structure
                .as_ref()?
                .first_difference(&contents.structure)?;
            Some(Difference::Other { how })
        };
        let detail = match difference::find(stored, recomputed).or_else(in_structure) {
            Some(Difference::Other { how }) => how,
            // The lines were compared with the stored copy, which says nothing if that is damaged.
            Some(Difference::LineEnds { file }) if !self.auditor.is_intact(block)? => {
                format!("{file} differs")
            }
            Some(Difference::LineEnds { file }) => format!(
                "{file} differs only in its line ends (CRLF and LF); \
                 in Python, `open(..., newline=\"\")` writes the same on every system"
            ),
            None => return self.check_stored(block),
        };
        Ok(Some(detail))
    }

    /// For a result that came out as recorded, says how its stored files differ, or puts them back.
    fn check_stored(&mut self, block: &Block) -> Result<Option<String>> {
        let Some(store) = self.restore_in else {
            let damage = self.auditor.first_damage(block)?;
            return Ok(damage.map(|damage| {
                format!(
                    "it gives the recorded bytes, but in the store {}; `--restore` puts them back",
                    damage.in_words()
                )
            }));
        };
        if !self.auditor.is_intact(block)? {
            let recomputed = self.scratch.join(&block.code);
            fgdb_store::restore(store, block, &recomputed, &self.supervisor.observer)?;
            self.restored.insert(block.code.clone());
        }
        Ok(None)
    }

    /// Copies a stored block into the scratch space, where a block that misbehaves can do no harm.
    fn fetch(&mut self, code: &str) -> Result<Block> {
        let Some(block) = self.store.by_code(code)? else {
            let hint = "if its folder is in the store, `fgdb repair` takes it in";
            return Err(Error::new(format!("the store lacks the block {code}")).with_hint(hint));
        };
        self.auditor.require_intact(&block)?;
        let path = self.scratch.join(code);
        retrying::remove_folder(&path).with_path("remove", &path)?;
        folder::copy(&block.path, &path, &self.supervisor.observer)?;
        let files = self.store.recorded_files(&block)?;
        let known = KnownPaths::of(&files, Some(&structure_of(&block)));
        self.known_paths.insert(code.into(), known);
        Ok(Block { path, ..block })
    }
}
