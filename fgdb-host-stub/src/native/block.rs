//! A loaded block, ready to be called.

use std::path::{self, Path};

use fgdb_block::Manifest;
use fgdb_block::abi::FunctionBlock;

use crate::model::error::{Error, Result, WithPath};
use crate::model::observer::Observer;
use crate::model::run::Params;
use crate::native::library::Library;
use crate::native::request::{Host, RunFn, invoke};
use crate::native::table::{Interface, Table};
use crate::system::real_path::real_path;

/// A native block in this process. A crash of the block is a crash of the process, which is why
/// [`Workspace`](crate::Workspace) loads blocks only in a worker.
pub struct NativeBlock {
    pub(crate) interface: Interface,
    run: RunFn,
    validate: Option<RunFn>,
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
        Self::new(&library.table()?)
    }

    /// A block that is linked into this program.
    ///
    /// # Safety
    /// The table's functions must keep the contract.
    pub(crate) unsafe fn linked(table: &'static FunctionBlock) -> Result<Self> {
        // SAFETY: The caller vouches for the table.
        Self::new(&unsafe { Table::new(table) }?)
    }

    fn new(table: &Table) -> Result<Self> {
        Ok(Self {
            interface: table.interface()?,
            run: table.run,
            // A block runs without its extension, so a broken one fails only `fgdb check`.
            validate: table.validate().unwrap_or(None),
        })
    }

    /// Its notation, such as `y=f0()`.
    pub fn notation(&self) -> &str {
        &self.interface.notation
    }

    /// Its version and parameters.
    pub fn manifest(&self) -> &Manifest {
        &self.interface.manifest
    }

    /// Runs it, to write in the existing folder `output`. Several threads may do so at once. It
    /// refuses an output that is an input, or lies in one.
    ///
    /// If the observer panics, the block is told to stop, and the panic goes on once it has.
    pub fn run(
        &self,
        output: &Path,
        inputs: &[&Path],
        params: &Params,
        observer: &dyn Observer,
    ) -> Result {
        let Interface {
            notation,
            input_count,
            ..
        } = &self.interface;
        let given = inputs.len();
        if given != *input_count {
            let message = format!("`{notation}` takes {input_count} input(s), not {given}");
            return Err(Error::new(message));
        }
        refuse_overlap(output, inputs)?;
        self.run_with(output, inputs, params, Host::Full(observer))
    }

    pub(crate) fn run_with(
        &self,
        output: &Path,
        inputs: &[&Path],
        params: &Params,
        host: Host,
    ) -> Result {
        // SAFETY: Whoever loaded the block vouched for it.
        unsafe { invoke(self.run, output, inputs, params, host) }
    }

    /// Asks the block whether it would accept these parameters, if it offers that.
    pub(crate) fn validate(&self, params: &Params) -> Result {
        let Some(validate) = self.validate else {
            return Ok(());
        };
        // SAFETY: Whoever loaded the block vouched for it.
        unsafe { invoke(validate, Path::new(""), &[], params, Host::Full(&())) }
    }
}

/// A block that wrote where it reads would destroy its input.
fn refuse_overlap(output: &Path, inputs: &[&Path]) -> Result {
    let real = |path: &Path| {
        let absolute = path::absolute(path).with_path("use the path", path)?;
        Ok::<_, Error>(real_path(&absolute))
    };
    for input in inputs {
        if real(output)?.starts_with(real(input)?) {
            let (output, input) = (output.display(), input.display());
            let error = Error::new(format!("the output {output} overlaps the input {input}"));
            return Err(error.with_hint("name a folder of its own"));
        }
    }
    Ok(())
}
