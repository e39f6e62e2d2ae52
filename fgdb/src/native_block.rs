//! The loader's block, with this library's observer and errors.
#![allow(unsafe_code)]

use std::path::Path;

use fgdb_block::Manifest;
use fgdb_loader::CallObserver;
use fgdb_store::Result;
use fgdb_store::records::Params;

use crate::observer::Observer;
use crate::serve::native::from_loader;

/// A native block in this process. A crash of the block is a crash of the process, which is why
/// [`Workspace`](crate::Workspace) loads blocks only in a worker. A program that needs no store
/// builds far sooner with the crate `fgdb-loader` alone.
pub struct NativeBlock(fgdb_loader::NativeBlock);

impl NativeBlock {
    /// Loads the library at an absolute path. It is never unloaded.
    ///
    /// # Safety
    ///
    /// This runs the library's code, which must keep the contract in `fgdb_block.h`. The file must
    /// not be overwritten while the process lives.
    pub unsafe fn load(path: &Path) -> Result<Self> {
        // SAFETY: The caller vouches for the library.
        let loaded = unsafe { fgdb_loader::NativeBlock::load(path) };
        loaded.map(Self).map_err(from_loader)
    }

    /// Its notation, such as `y=f0()`.
    pub fn notation(&self) -> &str {
        self.0.notation()
    }

    /// Its version and parameters.
    pub fn manifest(&self) -> &Manifest {
        self.0.manifest()
    }

    /// Runs it, to write in the existing folder `output`. Several threads may do so at once. It
    /// refuses an output that is an input, holds one or lies in one.
    ///
    /// If the observer panics, the block is told to stop, and the panic goes on once it has.
    pub fn run(
        &self,
        output: &Path,
        inputs: &[&Path],
        params: &Params,
        observer: &dyn Observer,
    ) -> Result {
        let ended = self.0.run(output, inputs, params, &observer);
        ended.map_err(from_loader)
    }
}

impl CallObserver for &dyn Observer {
    fn progress(&self, done: u64, total: u64) {
        Observer::progress(*self, done, total);
    }

    fn log(&self, line: &str) {
        self.output(line.as_bytes());
    }

    fn cancelled(&self) -> bool {
        Observer::cancelled(*self)
    }
}
