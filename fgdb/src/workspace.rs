//! The public way in to a store.

use std::iter;
use std::path::{Path, PathBuf};

use fgdb_store::places::with_long_path_hint;
use fgdb_store::records::{
    Added, Block, Category, Conflict, Family, FileRecord, Incomplete, Record, Repaired, Run,
    Verified, content_files,
};
use fgdb_store::syntax::name;
use fgdb_store::{
    Auditor, Error, ErrorKind, Reader, Reference, Result, Store, Writer, commit_study_file,
};

use crate::archive::export;
use crate::archive::export::Exported;
use crate::archive::merge;
use crate::archive::merge::Merged;
use crate::blocks::intake;
use crate::blocks::watch::refuse_takeover;
use crate::config::{Config, ReplayOptions, RunOptions};
use crate::execute::dry_run::{Planned, dry_run};
use crate::execute::runner;
use crate::observer::Observer;
use crate::plan::Plan;
use crate::plan::planner::plan;
use crate::plan::syntax::operations::Operations;
use crate::python_fgdb::import;
use crate::python_fgdb::import::Imported;
use crate::replay;
use crate::replay::replayed::Replayed;
use crate::upkeep::removal;
use crate::upkeep::removal::{Dropped, ToDrop};
use crate::views::graph::Graphs;
use crate::views::show::{self, Showing, Shown};
use crate::views::status::{self, Outdated};
use crate::views::table::family::FamilyTable;
use crate::views::table::{self, Table, Window};
use crate::views::wanted::Wanted;
use crate::views::{choice, get, page};
use crate::worker::launcher::Launcher;
use crate::worker::supervise::Supervisor;

/// About how much of a table one call returns.
const TABLE_BYTES: usize = 1 << 20;

/// An open store. Any number of processes may have the same one open. All paths are absolute.
pub struct Workspace {
    store: Store,
    config: Config,
}

impl Workspace {
    /// Creates a store in `folder` unless there is one, and says whether it did.
    pub fn init(folder: &Path) -> Result<bool> {
        Store::init(folder).map_err(|error| with_long_path_hint(error, folder))
    }

    /// Adopts the Python FGDB's store in `folder`. It changes no file of it, and can be repeated.
    pub fn import(folder: &Path, config: &Config, observer: &dyn Observer) -> Result<Imported> {
        import::import(folder, config, observer)
    }

    /// Puts back the empty folders and executable bits of the blocks in `folder`, and records the
    /// blocks that its journal lacks.
    pub fn repair(folder: &Path, config: &Config, observer: &dyn Observer) -> Result<Repaired> {
        let survey =
            |known: Option<&Reader>| import::blocks_to_adopt(folder, known, config, observer);
        fgdb_store::repair(folder, config.wait_observer.clone(), survey, &observer)
    }

    /// Opens the store in `folder`. This changes nothing, and nor does any call that only reads.
    pub fn open(folder: &Path, config: Config) -> Result<Self> {
        Ok(Self {
            store: Store::open(folder, config.wait_observer.clone())?,
            config,
        })
    }

    fn supervisor<'a>(&'a self, observer: &'a dyn Observer) -> Supervisor<'a> {
        Supervisor::new(&self.config, observer)
    }

    /// Does work that uses staging folders, whose paths are the longest in a store.
    fn staging<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        work().map_err(|error| with_long_path_hint(error, self.store.root()))
    }

    /// Does work that changes the store, once what dead processes left there is finished or
    /// cleared.
    fn writing<T>(
        &self,
        observer: &dyn Observer,
        work: impl FnOnce(&Writer) -> Result<T>,
    ) -> Result<T> {
        let store = self.store.writer(&observer)?;
        self.staging(|| work(store))
    }

    /// Registers a copy of a folder or a file, under `name` or else its own.
    /// The path `builtin:NAME` stands for a built-in function. Without `name`, it fails if its own
    /// means a result or another file.
    pub fn add(
        &self,
        category: Category,
        source: &Path,
        name: Option<&str>,
        observer: &dyn Observer,
    ) -> Result<Added> {
        let supervisor = self.supervisor(observer);
        let name = name.map(name::checked).transpose()?;
        self.writing(observer, |store| {
            let sealed = intake::stage(&store.root, category, source, name.as_deref(), supervisor)?;
            if name.is_none() {
                refuse_takeover(store, &sealed)?;
            }
            let added = intake::register(store, sealed, observer)?;
            commit_study_file(store, vec![(category, added.block.name.clone())], None)?;
            Ok(added)
        })
    }

    /// Checks every line, then runs them, and returns the result of each step in their order. After
    /// a failure the finished steps stay recorded; the observer hears of each as it is committed.
    pub fn run(
        &self,
        operations: &Operations,
        options: &RunOptions,
        observer: &dyn Observer,
    ) -> Result<Vec<Block>> {
        let launcher = Launcher::find(&options.launcher)?;
        let supervisor = Supervisor {
            timeout: options.timeout,
            launcher: launcher.as_ref(),
            ..self.supervisor(observer)
        };
        self.writing(observer, |store| {
            let plan = checked_plan(store, operations, options, supervisor)?;
            runner::run(store, plan, options, supervisor)
        })
    }

    /// Checks every line as [`run`](Self::run) does, and hands over each step in turn. Nothing is
    /// recorded.
    pub fn dry_run(
        &self,
        operations: &Operations,
        options: &RunOptions,
        observer: &dyn Observer,
        mut each: impl FnMut(Planned),
    ) -> Result {
        let launcher = Launcher::find(&options.launcher)?;
        let supervisor = Supervisor {
            timeout: options.timeout,
            launcher: launcher.as_ref(),
            ..self.supervisor(observer)
        };
        let store = self.store.latest()?;
        let plan = self.staging(|| checked_plan(store, operations, options, supervisor))?;
        dry_run(store, &plan, options.reuse, supervisor, &mut each)
    }

    /// The latest definition of the family with that name, which has no brackets.
    pub fn family(&self, name: &str) -> Result<Option<Family>> {
        self.store.latest()?.family(&name::fold(name))
    }

    /// The block of a full code, else a name, else a unique prefix of 8 or more digits. Data wins
    /// over a function of the same name. `y~1` is the version of `y` before the current one.
    pub fn find(&self, reference: &str) -> Result<Block> {
        self.store.latest()?.find(&Reference::parse(reference))
    }

    /// The block of `REF` or `REF/FILE`, and that path in it, which is empty if there is none.
    pub fn find_path(&self, reference: &str) -> Result<(Block, String)> {
        let store = self.store.latest()?;
        let (reference, path) = store.parse_path(reference)?;
        Ok((store.find(&reference)?, path))
    }

    /// The block with its names, files and run. A native function is loaded, to hear what it takes.
    pub fn show(&self, block: Block, observer: &dyn Observer) -> Result<Shown> {
        show::show(self.store.reader()?, block, self.supervisor(observer))
    }

    /// Shows each block of a reference. One such as `x[10,*]` gives those members in sweep
    /// order, each under its name in that family, and `x[*]` gives all.
    pub fn show_all(&self, reference: &str, observer: &dyn Observer) -> Result<Showing> {
        show::show_all(self.store.latest()?, reference, self.supervisor(observer))
    }

    /// Writes checked, writable copies of a block, or of the file or folder `path` in it, and
    /// returns their paths. A single file goes into `target` if that is a folder, or ends in a
    /// separator. It replaces only an unedited copy of some version of the block.
    pub fn get(
        &self,
        block: &Block,
        path: &str,
        target: &Path,
        observer: &dyn Observer,
    ) -> Result<Vec<PathBuf>> {
        self.store.reader()?.refuse_dropped(&block.code)?;
        get::get(
            self.store.reader()?,
            block,
            &self.files(block)?,
            path,
            target,
            observer,
        )
    }

    /// Each name whose result is out of date, or whose source has changed since it was added.
    pub fn status(&self, observer: &dyn Observer) -> Result<Vec<Outdated>> {
        status::status(
            &self.store.latest()?.private_copy()?,
            &self.config,
            observer,
        )
    }

    /// A warning if [`status`](Self::status) would list a block of these references, which may name
    /// a file too.
    pub fn warning_if_outdated(
        &self,
        references: &[String],
        observer: &dyn Observer,
    ) -> Result<Option<String>> {
        status::warning(self.store.latest()?, references, &self.config, observer)
    }

    /// Each name that two copies of the store have bound to different content.
    pub fn conflicts(&self) -> Result<Vec<Conflict>> {
        self.store.latest()?.conflicts()
    }

    /// The blocks that are in the store's folder but not in its journal, and that only
    /// [`repair`](Self::repair) or the arrival of their entry would record.
    pub fn unrecorded_blocks(&self, observer: &dyn Observer) -> Result<Vec<Block>> {
        Ok(fgdb_store::unrecorded_folders(self.store.latest()?, &observer)?.forgotten)
    }

    /// Each family that lacks members, unless all that it has are dropped.
    pub fn incomplete_families(&self) -> Result<Vec<Incomplete>> {
        status::incomplete_families(self.store.latest()?, &self.config)
    }

    /// How many blocks there are.
    pub fn block_count(&self) -> Result<u64> {
        self.store.latest()?.block_count()
    }

    /// Up to `limit` blocks after the first `offset`, in order of registration, each with the names
    /// that refer to it now.
    pub fn blocks(&self, offset: u64, limit: u64) -> Result<Vec<(Block, Vec<String>)>> {
        self.store.latest()?.named_blocks(offset, limit)
    }

    /// The files of a block's content.
    pub fn files(&self, block: &Block) -> Result<Vec<FileRecord>> {
        Ok(content_files(&self.store.reader()?.files(block)?)
            .cloned()
            .collect())
    }

    /// The file that stands for a block: its data.csv, else its func.txt, its table or its only
    /// file.
    pub fn main_file(&self, block: &Block) -> Result<FileRecord> {
        self.store.reader()?.refuse_dropped(&block.code)?;
        choice::main_file(block, &self.files(block)?).cloned()
    }

    /// The file with that path in the block.
    pub fn file(&self, block: &Block, path: &str) -> Result<FileRecord> {
        choice::named_file(block, &self.files(block)?, path).cloned()
    }

    /// Fails unless the file has the bytes that were stored. Call it before you read the file.
    pub fn check_file(&self, block: &Block, file: &FileRecord, observer: &dyn Observer) -> Result {
        Auditor::new(self.store.reader()?, &observer).require_intact_file(block, file)
    }

    /// Up to `limit` rows, and about 1 MiB, after the first `offset` of the block's table:
    /// data.csv, else its first CSV or TSV file. It fails if that file is damaged.
    pub fn table(
        &self,
        block: &Block,
        offset: u64,
        limit: usize,
        observer: &dyn Observer,
    ) -> Result<Table> {
        let files = self.store.reader()?.files(block)?;
        let Some(file) = choice::table_file(&files) else {
            let message = format!("{block} has no CSV or TSV file");
            return Err(Error::of(ErrorKind::NotFound, message));
        };
        self.check_file(block, file, observer)?;
        let window = Window {
            offset,
            rows: limit,
            bytes: TABLE_BYTES,
        };
        table::read(block, file, window, observer)
    }

    /// The tables of the members that a reference such as `x[*]` or `x[10,*]/FILE` means, as one.
    /// `None` if the reference has no `*`.
    pub fn family_table(
        &self,
        reference: &str,
        observer: &dyn Observer,
    ) -> Result<Option<FamilyTable<'_>>> {
        FamilyTable::new(self.store.latest()?, reference, observer)
    }

    /// Whether a family has that name.
    pub fn is_family(&self, name: &str) -> Result<bool> {
        Ok(self.store.latest()?.family(&name::fold(name))?.is_some())
    }

    /// As [`family_table`](Self::family_table), for any reference. A single block has no index.
    pub fn whole_table(&self, reference: &str, observer: &dyn Observer) -> Result<FamilyTable<'_>> {
        let store = self.store.latest()?;
        let (reference, file) = store.parse_path(reference)?;
        FamilyTable::of(store, &reference, file, observer)
    }

    /// The runs, newest first, failed ones too. They are read as the iterator advances.
    pub fn runs(&self) -> impl Iterator<Item = Result<Run>> {
        let runs: Box<dyn Iterator<Item = _>> = match self.store.latest() {
            Ok(store) => Box::new(store.log()),
            Err(error) => Box::new(iter::once(Err(error))),
        };
        runs
    }

    /// The block with the run that made it.
    pub fn record(&self, block: Block) -> Result<Record> {
        self.store.reader()?.record(block)
    }

    /// The block and all its ancestors, each once, newest first.
    pub fn lineage(&self, block: Block) -> Result<Vec<Record>> {
        self.store.reader()?.lineage(&block)
    }

    /// Recomputes the block's lineage in scratch space. The steps are returned oldest first, in
    /// whatever order they ran.
    pub fn replay(
        &self,
        block: Block,
        options: &ReplayOptions,
        observer: &dyn Observer,
    ) -> Result<Vec<Replayed>> {
        let mut restore_in = None;
        if options.restore {
            restore_in = Some(self.store.writer(&observer)?);
        }
        let supervisor = self.supervisor(observer);
        let replayed = replay::replay(
            self.store.reader()?,
            restore_in,
            &block,
            options,
            supervisor,
        );
        self.store.remove_false_stamps();
        replayed
    }

    /// Writes the blocks of these references, with their whole lineages, to a new ZIP file, which
    /// is an RO-Crate. One such as `x[10,*]` means those members.
    pub fn export(
        &self,
        references: &[String],
        archive: &Path,
        observer: &dyn Observer,
    ) -> Result<Exported> {
        let copy = self.store.latest()?.private_copy()?;
        export::export(
            &copy,
            Wanted::find_all(&copy, references)?,
            archive,
            observer,
        )
    }

    /// Merges such a file, or the folder that it unpacks to, into the store, all or nothing, and
    /// runs none of its code. A name that is taken keeps its meaning; `prefix` is put before each
    /// of the archive's names.
    pub fn import_archive(
        &self,
        archive: &Path,
        prefix: Option<&str>,
        observer: &dyn Observer,
    ) -> Result<Merged> {
        self.writing(observer, |store| {
            merge::merge(store, archive, prefix, &self.config, observer)
        })
        .map_err(|error| error.within(format_args!("cannot import {}", archive.display())))
    }

    /// Deletes the files of blocks for good, and keeps their records. It drops all or none.
    pub fn drop_blocks(&self, which: ToDrop, observer: &dyn Observer) -> Result<Dropped> {
        self.writing(observer, |store| removal::drop(store, &which, observer))
    }

    /// Says what [`drop_blocks`](Self::drop_blocks) would do.
    pub fn dry_drop(&self, which: ToDrop) -> Result<Dropped> {
        removal::dry_drop(self.store.latest()?, &which)
    }

    /// The dropped blocks of which something is left, since the drop was interrupted or a backup
    /// has brought their files back. Dropping them again erases it.
    pub fn unfinished_drops(&self) -> Result<Vec<Block>> {
        Auditor::new(self.store.latest()?, &()).unfinished_drops()
    }

    /// Checks the journal and the index, and every stored file against them.
    pub fn verify(&self, observer: &dyn Observer) -> Result<Verified> {
        let verified = fgdb_store::verify(self.store.latest()?, &observer);
        self.store.remove_false_stamps();
        verified
    }

    /// Both graphs, of the whole store or of one block's lineage.
    pub fn graphs(&self, only: Option<Block>) -> Result<Graphs> {
        let copy = self.store.latest()?.private_copy()?;
        match only {
            Some(block) => Graphs::of_lineage(&copy, vec![copy.block(&block.code)?]),
            None => Graphs::of_blocks(&copy, &copy.blocks(0, u64::MAX)?),
        }
    }

    /// Both graphs of a reference's lineage. The reference may have a `*`.
    pub fn graphs_of(&self, reference: &str) -> Result<Graphs> {
        let copy = self.store.latest()?.private_copy()?;
        let wanted = Wanted::find_all(&copy, &[reference.into()])?;
        Graphs::of_lineage(&copy, wanted.into_iter().map(|one| one.block).collect())
    }

    /// Both graphs, of the whole store or of one reference's lineage, as one HTML file.
    pub fn page(&self, reference: Option<&str>, observer: &dyn Observer) -> Result<String> {
        page::render(&self.store.latest()?.private_copy()?, reference, observer)
    }
}

/// Plans the operations, and warns if a stored input is out of date.
fn checked_plan<'a>(
    store: &Reader,
    operations: &'a Operations,
    options: &RunOptions,
    supervisor: Supervisor,
) -> Result<Plan<'a>> {
    let plan = plan(store, operations, options, supervisor)?;
    let inputs = Vec::from_iter(plan.stored_inputs.iter().cloned());
    if let Some(warning) = status::warning(store, &inputs, supervisor.config, supervisor.observer)?
    {
        supervisor.observer.warning(&format!("the input {warning}"));
    }
    Ok(plan)
}
