//! A loaded block, ready to be called.

use std::collections::BTreeMap;
use std::path::Path;

use fgdb_block::host::{
    CallObserver, Host, Notation, RunFn, SEED, Seeds, ValuesFns, invoke, table_of,
};
use fgdb_block::testing::Trial;
use fgdb_block::{Block, Manifest};

use crate::error::{Error, Result};
use crate::library::Library;
use crate::overlap::refuse_overlap;
use crate::seeds::DrawnSeeds;
use crate::table::Table;

/// Parameters by name, each value as text.
pub type Params = BTreeMap<String, String>;

/// A native block in this process. A crash of the block is a crash of the process.
#[derive(Clone)]
pub struct NativeBlock {
    notation: &'static str,
    input_count: usize,
    manifest: Manifest,
    run: RunFn,
    validate: Option<RunFn>,
    pub(crate) values: Option<ValuesFns>,
}

impl NativeBlock {
    /// Loads the library at an absolute path. It is never unloaded.
    ///
    /// # Safety
    ///
    /// This runs the library's code, which must keep the contract in `fgdb_block.h`. The file must
    /// not be overwritten while the process lives.
    pub unsafe fn load(path: &Path) -> Result<Self> {
        // SAFETY: The caller vouches for the library.
        let library = unsafe { Library::open(path) }?;
        Self::from_table(&library.table()?)
    }

    /// A Rust block that is linked into this program.
    pub fn linked<B: Block + 'static>() -> Result<Self> {
        // SAFETY: The table that `fgdb_block` makes for a `Block` keeps the contract.
        Self::from_table(&unsafe { Table::new(table_of::<B>()) }?)
    }

    /// The last step of [`load`](Self::load), which reads the notation and the manifest.
    pub fn from_table(table: &Table) -> Result<Self> {
        Ok(Self {
            notation: table.notation()?,
            input_count: table.input_count()?,
            manifest: table.manifest()?,
            run: table.run,
            // A block can run without its extensions, so a broken one is no reason to refuse it.
            validate: table.validate().unwrap_or(None),
            values: table.values().unwrap_or(None),
        })
    }

    /// Its notation, such as `y=f0()`.
    pub fn notation(&self) -> &str {
        self.notation
    }

    /// Its version and parameters.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The name of the block, which is the function in its notation.
    pub fn name(&self) -> &str {
        Notation::parse(self.notation).map_or("", |notation| notation.function)
    }

    /// How many inputs it takes.
    pub fn input_count(&self) -> usize {
        self.input_count
    }

    /// Starts a test call of it, which gets its inputs as text and runs in temporary folders.
    pub fn trial(&self) -> Trial {
        // SAFETY: Whoever loaded the block vouched for it.
        unsafe { Trial::of_function(self.run) }
    }

    /// The parameters that a host passes and records for those that a user has typed. They are
    /// checked against the manifest and by the block, and have a seed if the block takes one.
    pub fn complete_params(&self, typed: &Params, seeds: &mut DrawnSeeds) -> Result<Params> {
        let pairs = typed
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()));
        let checked = self.manifest.resolve(pairs);
        checked.map_err(|refusal| Error::new(refusal.to_string()))?;
        let mut params = Params::new();
        for parameter in &self.manifest.parameters {
            if let Some(value) = typed.get(&parameter.name) {
                params.insert(parameter.name.clone(), parameter.as_passed(value));
            }
        }
        if let Some(allowed) = Seeds::of(&self.manifest)
            && !params.contains_key(SEED)
        {
            params.insert(SEED.into(), seeds.draw(&allowed)?);
        }
        self.validate(&params)?;
        Ok(params)
    }

    /// Runs it, to write in the existing folder `output`. Several threads may do so at once. It
    /// refuses a wrong number of inputs, an empty path, and an output that is an input, holds one
    /// or lies in one.
    ///
    /// If the observer panics, the block is told to stop, and the panic goes on once it has.
    pub fn run(
        &self,
        output: &Path,
        inputs: &[&Path],
        params: &Params,
        observer: &dyn CallObserver,
    ) -> Result {
        self.require_input_count(inputs.len())?;
        refuse_overlap(output, inputs)?;
        self.run_as(Host::Full(observer), output, inputs, params)
    }

    /// Fails unless it takes that many inputs.
    pub fn require_input_count(&self, given: usize) -> Result {
        let (notation, expected) = (self.notation, self.input_count);
        if given != expected {
            let message = format!("`{notation}` takes {expected} input(s), not {given}");
            return Err(Error::new(message));
        }
        Ok(())
    }

    /// Runs it as any of the hosts that the contract allows, and checks nothing first. A test of a
    /// block uses this to see what the block itself refuses.
    pub fn run_as(&self, host: Host, output: &Path, inputs: &[&Path], params: &Params) -> Result {
        // SAFETY: Whoever loaded the block vouched for it.
        unsafe { invoke(self.run, output, inputs, params, host) }.map_err(Error::from)
    }

    /// Asks the block whether it would accept these parameters, if it offers that.
    pub fn validate(&self, params: &Params) -> Result {
        let Some(validate) = self.validate else {
            return Ok(());
        };
        // SAFETY: Whoever loaded the block vouched for it.
        unsafe { invoke(validate, Path::new(""), &[], params, Host::Full(&())) }
            .map_err(Error::from)
    }
}
