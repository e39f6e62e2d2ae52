//! f0 behind the contract's `Block` trait.

use fgdb_block::{Block, Call, Manifest, Params, Result};

use crate::NOTATION;
use crate::save::write_folder;
use crate::settings::{self, Settings};

/// f0 as a function block.
pub struct F0;

impl Block for F0 {
    const NOTATION: &str = NOTATION;

    fn manifest() -> Manifest {
        settings::manifest()
    }

    fn validate(params: &Params) -> Result {
        Settings::from_params(params)?;
        Ok(())
    }

    fn run(call: &Call) -> Result {
        let settings = Settings::from_params(call.params())?;
        if call.params().optional::<u64>("seed")?.is_none() {
            call.info(&format!("drew seed {}", settings.seed));
        }
        let keep_going = |done| call.progress(done, settings.count).is_ok();
        write_folder(&settings, call.output_dir(), keep_going)?;
        Ok(())
    }
}
