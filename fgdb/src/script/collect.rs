//! Makes the record of a step that has ended, from its notes.

use std::collections::HashSet;
use std::env;
use std::fs::File;
use std::path::{Path, PathBuf};

use fgdb_store::files::real_path;
use fgdb_store::records::{ABSENT, Environment, PYTHON, SYSTEM_FILE};
use object::{Object, ReadCache};

use crate::platform::tracer::{self, Trace};
use crate::script::left_out::{LeftOut, RealPaths, is_of_system};
use crate::script::outside::{LOCALE_VARIABLES, Outside, without_dots};
use crate::script::python::imports;
use crate::script::python::packages::{Packages, is_site_folder};
use crate::script::r::{self, RLibraries};
use crate::script::record::{self, Modified, Note};
use crate::script::traced::{self, FirstProcess};
use crate::worker::protocol::{Usage, Variables};

/// fgdb or the shell sets these anew for each step, so their values say nothing.
const PASSING_VARIABLES: [&str; 9] = [
    "FGDB_IMPORTS",
    "FGDB_TRACE",
    "LD_PRELOAD",
    "OLDPWD",
    "PWD",
    "PYTHONPATH",
    "SHLVL",
    "SOURCE_DATE_EPOCH",
    "_",
];

/// All that is known of what a step has used.
pub(super) struct Evidence<'a> {
    /// Those of the hooks, and of the step's arguments.
    pub(super) notes: Vec<Note>,
    pub(super) trace: Option<Trace>,
    pub(super) first_process: FirstProcess,
    /// The folders of its blocks, and its current folder.
    pub(super) own_folders: &'a [PathBuf],
    /// What a wrapper of Python sets.
    pub(super) added_variables: &'a Variables,
}

struct Collector<'a> {
    usage: &'a mut Usage,
    outside: &'a mut Outside,
    packages: &'a mut Packages,
    left_out: LeftOut<'a>,
    r_libraries: RLibraries,
    /// The paths that were found from the folder of R's profile.
    from_project: HashSet<PathBuf>,
    folders_of_programs: Vec<PathBuf>,
    /// The paths that were tested for being links.
    passed: HashSet<PathBuf>,
}

/// A note for each argument that is the whole path of a file, before the step starts.
pub(super) fn named_files(args: &[String]) -> Vec<Note> {
    let mut notes = Vec::new();
    for arg in args {
        let value = arg.strip_prefix("--").and_then(|flag| flag.split_once('='));
        let path = Path::new(value.map_or(arg.as_str(), |(_, value)| value));
        if path.is_absolute() && path.is_file() {
            notes.push(Note::Read {
                path: path.into(),
                modified: record::modified(path),
            });
        }
    }
    notes
}

/// Adds to `usage` all that the evidence shows.
pub(super) fn collect(
    usage: &mut Usage,
    evidence: Evidence,
    outside: &mut Outside,
    packages: &mut Packages,
    real_paths: &mut RealPaths,
) {
    packages.look_again();
    let mut collector = Collector {
        usage,
        outside,
        packages,
        left_out: LeftOut::new(evidence.own_folders, real_paths),
        r_libraries: RLibraries::default(),
        from_project: HashSet::new(),
        passed: HashSet::new(),
        folders_of_programs: env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect(),
    };
    let mut notes = evidence.notes;
    if tracer::IS_AVAILABLE {
        collector.add_traced(evidence.trace, evidence.first_process, &mut notes);
    }
    if notes.iter().any(|note| matches!(note, Note::RLibrary(_))) {
        collector.add_r_profile(&mut notes);
    }
    // Modules and installations come first, since they say which files are recorded already.
    for note in &notes {
        collector.add_installed(note);
    }
    for note in notes {
        collector.add_used(note, evidence.added_variables);
    }
}

impl Collector<'_> {
    fn add_traced(&mut self, trace: Option<Trace>, first: FirstProcess, notes: &mut Vec<Note>) {
        let mut searched = Vec::new();
        for note in notes.iter() {
            if let Note::Searched(folder) = note {
                searched.push(folder.as_path());
            }
        }
        let calls = trace.and_then(Trace::calls);
        let Some(traced) = calls.and_then(|calls| traced::notes_of(calls, first, &searched)) else {
            let program = self.usage.program.clone();
            return self.add_unseen(&program);
        };
        for name in &traced.unseen_programs {
            self.add_unseen(name.as_ref());
        }
        notes.extend(traced.notes);
        self.from_project = traced
            .of_r_start
            .iter()
            .map(|path| without_dots(path))
            .collect();
    }

    fn add_unseen(&mut self, program: &Path) {
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        self.usage.environment.unseen_programs.insert(name.into());
        self.usage.environment.complete = false;
    }

    /// R reads these in ways that neither the hook nor the tracer sees.
    fn add_r_profile(&mut self, notes: &mut Vec<Note>) {
        for file in r::PROFILE_FILES {
            let path = self.outside.r_project.join(file);
            self.from_project.insert(path.clone());
            notes.push(match path.exists() {
                true => Note::Visited(path),
                false => Note::Missed(path),
            });
        }
    }

    fn add_installed(&mut self, note: &Note) {
        let environment = &mut self.usage.environment;
        match note {
            Note::Import(import) if self.left_out.in_own_folder(&import.file).is_none() => {
                imports::add_noted(self.usage, import, self.packages);
                // An installed package has hundreds of modules, of which the tracer notes none.
                if !is_site_folder(&import.root) {
                    self.left_out.add_recorded(&import.file);
                }
            }
            Note::Sought(module) if environment.program == PYTHON => {
                environment.sought_modules.insert(module.clone());
            }
            Note::Searched(folder) => self.left_out.add_way_to(folder),
            // Python's own file is left out only where its version stands for it.
            Note::Installation(path) if !path.is_file() || environment.program == PYTHON => {
                self.left_out.add_recorded(&without_dots(path))
            }
            Note::RLibrary(folder) => {
                self.left_out.add_way_to(folder);
                self.r_libraries.add_library(folder);
            }
            Note::RPackage {
                name,
                library,
                is_usual,
            } if self.left_out.in_own_folder(library).is_none() => {
                r::add_package(environment, name, library, *is_usual);
                self.r_libraries.add_package(name, library);
            }
            _ => {}
        }
    }

    fn add_used(&mut self, note: Note, added_variables: &Variables) {
        if let Note::Read { path, .. } | Note::Visited(path) | Note::Found(path) = &note
            && self.counts(&without_dots(path))
            && !self.left_out.is_recorded(&real_path(path))
        {
            self.add_links_in(path);
        }
        match note {
            Note::Read { path, modified } => self.add_read(&without_dots(&path), modified),
            // A program may keep its state among the user's settings, as Octave does its history.
            Note::Updated { path, .. } if self.outside.is_among_settings(&path) => {}
            Note::Updated {
                path,
                modified: None,
            } if path.exists() => self.add_visited(&without_dots(&path)),
            // Another program may leave such a file, as one does the log of an SQLite database.
            Note::Updated {
                path,
                modified: None,
            } => self.add_missed(&without_dots(&path)),
            Note::Updated { path, modified } => self.add_read(&without_dots(&path), modified),
            Note::Visited(path) => self.add_visited(&without_dots(&path)),
            Note::Found(path) => self.add_found(&without_dots(&path)),
            Note::Missed(path) => self.add_missed(&without_dots(&path)),
            Note::Program(path) => self.add_program(&without_dots(&path)),
            Note::Interpreter(path) => self.add_interpreter(&path),
            Note::NoProgram(name) => {
                let hash = self.outside.program(&name);
                self.usage.environment.programs.insert(name, hash);
            }
            Note::Variable(name)
                if !PASSING_VARIABLES.contains(&&*name) && !LOCALE_VARIABLES.contains(&&*name) =>
            {
                let hash = self.outside.hashes.of_variable(&name, added_variables);
                self.usage.environment.variables.insert(name, hash);
            }
            _ => {}
        }
    }

    /// Records each link on the way to a path, since the step may go on from where that has led.
    fn add_links_in(&mut self, path: &Path) {
        for way in path.ancestors() {
            if !self.passed.insert(way.into()) {
                return;
            }
            let Ok(target) = way.read_link() else {
                continue;
            };
            let link = without_dots(way);
            let state = self.outside.state_of(&link);
            if state != ABSENT && !self.left_out.is_on_the_way(&link) && self.counts(&link) {
                self.add_state(&link, state);
                self.add_links_in(&link.with_file_name(target));
            }
        }
    }

    fn add_read(&mut self, path: &Path, then: Modified) {
        if path.ends_with(SYSTEM_FILE)
            && let Some(real) = self.left_out.in_own_folder(path)
        {
            self.usage.system_files.insert(real);
        }
        if !self.counts(path) {
            return;
        }
        let Some(now) = record::modified(path) else {
            // Only the tracer tells the step's temporary files from one that was taken away meanwhile.
            self.usage.environment.complete &= !tracer::IS_AVAILABLE;
            return;
        };
        if path.is_file() || (path.is_dir() && tracer::IS_AVAILABLE) {
            self.usage.environment.complete &= record::is_same_time(then, now);
            self.add_content(path);
        }
        if is_shared_library(path) {
            self.add_used(Note::Variable("LD_LIBRARY_PATH".into()), &Variables::new());
        }
    }

    fn add_visited(&mut self, path: &Path) {
        if self.counts(path) && path.exists() {
            self.add_content(path);
        }
    }

    fn add_found(&mut self, path: &Path) {
        if !self.counts(path) || self.left_out.is_recorded(&real_path(path)) {
            return;
        }
        let state = self.outside.state_of(path);
        // A Python that lacks the hook only looks at a module's source, and reads its bytecode.
        if path.extension().is_some_and(|ending| ending == "py") && path.is_file() {
            self.add_content(path);
        } else if let Some(name) = self.program_on_path(path) {
            self.add_program_named(name);
        } else if state != ABSENT && !self.is_usual_folder(path) {
            self.add_state(path, state);
        }
    }

    /// Any step may look at such a folder in passing.
    fn is_usual_folder(&self, path: &Path) -> bool {
        let is_on_path = self.folders_of_programs.iter().any(|folder| folder == path);
        path.is_dir() && (is_on_path || self.left_out.is_on_the_way(path))
    }

    fn add_missed(&mut self, path: &Path) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // Python tries each kind of module for a package's first file.
        if !self.counts(path) || name.starts_with("__init__.") {
            return;
        }
        match self.program_on_path(path) {
            Some(name) => self.add_program_named(name),
            None => self.add_state(path, ABSENT.into()),
        }
    }

    /// The name of the program that was sought there, if that is a folder of the PATH. The name then
    /// stands for the search, so that another PATH with the same programs is no change.
    fn program_on_path(&self, path: &Path) -> Option<String> {
        let (folder, name) = (path.parent()?, path.file_name()?);
        if !self.folders_of_programs.iter().any(|known| known == folder) {
            return None;
        }
        let found = which::which(name).ok()?;
        let is_that_one = !path.exists() || real_path(&found) == real_path(path);
        is_that_one.then(|| name.to_string_lossy().into())
    }

    /// A program that the user's PATH leads to is known by its name, so that another which takes
    /// its place there is noticed.
    fn add_program(&mut self, path: &Path) {
        let is_own = self.left_out.in_own_folder(path).is_some();
        let is_recorded = self.left_out.is_recorded(path) || self.left_out.is_cache(path);
        if is_own || is_recorded || !path.is_file() {
            return;
        }
        let is_found_by = |name: &&str| {
            which::which(name).is_ok_and(|found| real_path(&found) == real_path(path))
        };
        // On Windows a program is called without its ending, so one with another may take its place.
        let names = [path.file_stem().filter(|_| cfg!(windows)), path.file_name()];
        let mut names = names.into_iter().flatten().filter_map(|name| name.to_str());
        let name = names.find(is_found_by);
        self.usage.environment.complete &= !record::is_garbled(path);
        self.add_program_named(name.map_or_else(|| path.to_string_lossy().into(), String::from));
    }

    /// `running` has no links, so it may be a program that is known under another name.
    fn add_interpreter(&mut self, running: &Path) {
        if is_in_go(running) {
            self.add_unseen(running);
        }
        if self.left_out.is_recorded(running) {
            return;
        }
        let hash = self.outside.content_of(running);
        let Environment {
            programs, sha256, ..
        } = &self.usage.environment;
        if !programs.values().chain(sha256).any(|known| *known == hash) {
            self.add_program(running);
        }
    }

    fn add_program_named(&mut self, name: String) {
        if !self.usage.environment.programs.contains_key(&name) {
            let hash = self.outside.program(&name);
            self.usage.environment.programs.insert(name, hash);
        }
    }

    fn add_content(&mut self, path: &Path) {
        let (name, hash) = (self.name_of(path), self.outside.content_of(path));
        self.usage.environment.reads.insert(name, hash);
    }

    fn add_state(&mut self, path: &Path, state: String) {
        let name = self.name_of(path);
        self.usage.environment.looked_for.insert(name, state);
    }

    fn name_of(&mut self, path: &Path) -> String {
        self.usage.environment.complete &= !record::is_garbled(path);
        self.outside.name_of(path, self.from_project.contains(path))
    }

    /// Whether the path is to be recorded by itself. For a file of a Python package, this records the
    /// package.
    fn counts(&mut self, path: &Path) -> bool {
        if is_of_system(path)
            || self.left_out.is_cache(path)
            || self.left_out.in_own_folder(path).is_some()
        {
            return false;
        }
        if let Some(site) = path.ancestors().find(|folder| is_site_folder(folder)) {
            let environment = &mut self.usage.environment;
            return imports::add_package_of(environment, site, path, self.packages);
        }
        let in_r_library = self.r_libraries.counts(path);
        in_r_library.unwrap_or_else(|| !self.left_out.is_recorded(path))
    }
}

/// Another such library may be found in its place, by a search that the tracer does not see.
fn is_shared_library(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    tracer::IS_AVAILABLE && name.split('.').skip(1).any(|ending| ending == "so")
}

/// A program in Go may load the tracer, but it calls the kernel without the C library.
fn is_in_go(program: &Path) -> bool {
    let Ok(file) = File::open(program) else {
        return false;
    };
    let bytes = ReadCache::new(file);
    object::File::parse(&bytes).is_ok_and(|image| image.section_by_name(".go.buildinfo").is_some())
}
