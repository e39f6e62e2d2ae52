use fgdb_block::{Block, Call, Manifest, Params, Result};

use crate::{NOTATION, Settings, settings, write_folder};

/// f0 as a function block.
pub struct F0;

impl Block for F0 {
    const NOTATION: &str = NOTATION;

    fn manifest() -> Manifest {
        settings::manifest()
    }

    fn validate(params: &Params) -> Result {
        Ok(Settings::from_params(params).map(drop)?)
    }

    fn run(call: &Call) -> Result {
        let settings = Settings::from_params(call.params())?;
        if call.params().optional::<u64>("seed")?.is_none() {
            call.info(&format!("drew seed {}", settings.seed));
        }
        write_folder(&settings, call.output_dir(), |done| {
            call.progress(done, settings.count).is_ok()
        })?;
        Ok(())
    }
}
