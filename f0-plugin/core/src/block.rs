//! f0 behind the contract's `Block` trait.

use std::fs::File;
use std::path::PathBuf;

use fgdb_block::abi::FunctionBlock;
use fgdb_block::{Block, Call, Manifest, Parameter, Params, Result, function_block};

use crate::destination::folder::write_folder;
use crate::read::display_integers;
use crate::settings::{self, Settings};
use crate::{DATA_FILE, NOTATION};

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

    fn extension(id: &str) -> Option<&'static FunctionBlock> {
        (id == "f0.read/1").then_some(function_block!(Read))
    }
}

/// With this, another language reads a file just as `load_data_from_csv` does.
struct Read;

impl Block for Read {
    const NOTATION: &str = "y=read()";

    fn manifest() -> Manifest {
        let path = Parameter::string("path", "A CSV file, or a folder that has data.csv");
        let summary = "Writes the column of integers in a file to data.csv, in plain digits";
        Manifest::new(env!("CARGO_PKG_VERSION"), summary, [path])
    }

    fn run(call: &Call) -> Result {
        let path: PathBuf = call.params().get("path")?;
        let mut plain = File::create_new(call.output_dir().join(DATA_FILE))?;
        display_integers(&path, &mut plain)?;
        Ok(())
    }
}
