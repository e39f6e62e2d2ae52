//! Finds and opens the functions of a plan. New ones are staged, and registered only when it runs.

use std::collections::HashMap;
use std::path::Path;

use fgdb_store::records::{Block, Category};
use fgdb_store::syntax::name;
use fgdb_store::{Auditor, ErrorKind, Reader, Result, Sealed};

use crate::blocks::function::Function;
use crate::blocks::intake::{self, BUILTIN_PREFIX};
use crate::blocks::modules::folders_for;
use crate::blocks::watch::{refuse_takeover, unchanged_copy};
use crate::plan::stale::require_current;
use crate::plan::{Pending, Purpose};
use crate::worker::supervise::Supervisor;

pub(super) struct Functions<'s> {
    purpose: Purpose<'s>,
    store: &'s Reader,
    supervisor: Supervisor<'s>,
    pub(super) opened: Vec<Function>,
    pub(super) pending: Vec<Pending>,
    /// For each reference seen so far, its position in `opened`.
    positions: HashMap<String, usize>,
}

impl<'s> Functions<'s> {
    pub(super) fn new(purpose: Purpose<'s>, store: &'s Reader, supervisor: Supervisor<'s>) -> Self {
        Self {
            purpose,
            store,
            supervisor,
            opened: Vec::new(),
            pending: Vec::new(),
            positions: HashMap::new(),
        }
    }

    /// Takes the function at that path under its own name, as `run -f` does.
    pub(super) fn add_file(&mut self, path: &Path) -> Result {
        let sealed = self.stage(path, None)?;
        refuse_takeover(self.store, &sealed)?;
        self.add_pending(sealed)?;
        Ok(())
    }

    /// Takes it under that name, as a `function` line does.
    pub(super) fn add_named(&mut self, name: &str, path: &Path) -> Result {
        match self.stored_copy(name, path)? {
            Some(block) => self.open(name, block, Some(path))?,
            None => self.add_pending(self.stage(path, Some(name))?)?,
        };
        Ok(())
    }

    /// A source that is gone, as on another machine, has not changed.
    fn stored_copy(&self, name: &str, path: &Path) -> Result<Option<Block>> {
        if self.purpose.is_run() || path.exists() {
            let observer = self.supervisor.observer;
            return unchanged_copy(self.store, Category::Function, name, path, observer);
        }
        self.store.by_name(Category::Function, name)
    }

    fn stage(&self, path: &Path, name: Option<&str>) -> Result<Sealed> {
        intake::stage(
            self.staging_root(),
            Category::Function,
            path,
            name,
            self.supervisor,
        )
    }

    fn staging_root(&self) -> &'s Path {
        match self.purpose {
            Purpose::Run => &self.store.root,
            Purpose::Compare { scratch } => scratch,
        }
    }

    /// The position of the function that a line refers to. Each is opened once.
    pub(super) fn position_of(&mut self, reference: &str) -> Result<usize> {
        if let Some(&function_id) = self.positions.get(reference) {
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
            if self.purpose.is_run() && !name::is_start_of(reference, &block.code) {
                require_current(self.store, &block, self.supervisor.observer)?;
            }
            let source = self.store.source(&block)?;
            return match self.open(reference, block, source.as_deref()) {
                Err(error) if is_builtin && error.kind() != ErrorKind::Cancelled => {
                    Err(error.with_hint(way_to_builtin(root, reference)))
                }
                added => added,
            };
        }
        if is_builtin {
            let sealed =
                intake::stage_builtin(self.staging_root(), reference, reference, self.supervisor)?;
            return self.add_pending(sealed);
        }
        let unstored = self.positions.keys().chain(builtins).map(String::as_str);
        Err(self
            .store
            .unknown(&[Category::Function], reference, unstored))
    }

    fn open(&mut self, reference: &str, block: Block, source: Option<&Path>) -> Result<usize> {
        let function_id = self.opened.len();
        let modules = folders_for(self.store, &block, source)?;
        self.opened
            .push(Function::open(block, modules, self.supervisor)?);
        self.positions.insert(reference.into(), function_id);
        Ok(function_id)
    }

    fn add_pending(&mut self, sealed: Sealed) -> Result<usize> {
        let block = sealed.block();
        let source = sealed.source.as_ref().map(|source| source.path.as_path());
        let function = self.open(&block.name, block.clone(), source)?;
        self.pending.push(Pending { function, sealed });
        Ok(function)
    }
}

/// The hint for a stored function that cannot be used here, and hides a built-in one.
fn way_to_builtin(root: &Path, name: &str) -> String {
    let root = root.display();
    let command = format!("fgdb --store \"{root}\" add-block -f {BUILTIN_PREFIX}{name}");
    format!("`{command}` gives its name to the built-in {name}, which runs on every system")
}
