//! f0 behind the contract's `Block` trait.

use std::fs::File;
use std::path::PathBuf;

use bytemuck::cast_slice_mut;
use fgdb_block::abi::FunctionBlock;
use fgdb_block::values::{Buffer, ColumnInfo, Prepare, ValueType, Values};
use fgdb_block::{Block, Call, Manifest, Parameter, Params, Result, function_block};

use crate::destination::folder::write_folder;
use crate::destination::memory;
use crate::format::npy::Npy;
use crate::names::{CSV_FILE, NOTATION};
use crate::read::display_integers;
use crate::settings::checked::{Format, Settings};
use crate::settings::manifest::MANIFEST;
use crate::settings::variable::Kind;

/// f0 as a function block.
pub struct F0;

impl Block for F0 {
    const NOTATION: &str = NOTATION;
    const VALUES: Option<Prepare> =
        Some(|call| Ok(Box::new(Settings::from_params(call.params())?)));

    fn manifest() -> Manifest {
        MANIFEST.clone()
    }

    fn validate(params: &Params) -> Result {
        let settings = Settings::from_params(params)?;
        if settings.format == Format::Npy {
            Npy::new(&settings)?;
        }
        Ok(())
    }

    fn run(call: &Call) -> Result {
        let settings = Settings::from_params(call.params())?;
        report_drawn_seed(&settings, call);
        let keep_going = |done| call.progress(done, settings.count()).is_ok();
        write_folder(&settings, call.output_dir(), keep_going)?;
        Ok(())
    }

    fn extension(id: &str) -> Option<&'static FunctionBlock> {
        (id == "f0.read/1").then_some(function_block!(Read))
    }
}

impl Values for Settings {
    fn columns(&self) -> Vec<ColumnInfo> {
        let columns = self.columns().iter().zip(&self.variables);
        let infos = columns.map(|(name, variable)| match variable.kind() {
            Kind::Integers => ColumnInfo::new(name, ValueType::I64, self.count()),
            Kind::Reals => ColumnInfo::new(name, ValueType::F64, self.count()),
            Kind::Labels(labels) => ColumnInfo::of_labels(name, labels.into(), self.count()),
        });
        infos.collect()
    }

    fn fill(&self, call: &Call, buffers: &mut [Buffer]) -> Result {
        report_drawn_seed(self, call);
        let bits = buffers.iter_mut().map(|buffer| match buffer {
            Buffer::I64(values) => cast_slice_mut(values),
            Buffer::F64(values) => cast_slice_mut(values),
        });
        let mut keep_going = |done| call.progress(done, self.count()).is_ok();
        Ok(memory::fill(self, bits.collect(), &mut keep_going)?)
    }
}

fn report_drawn_seed(settings: &Settings, call: &Call) {
    if !call.params().is_given("seed") {
        call.info(&format!("drew seed {}", settings.seed()));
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
        let mut plain = File::create_new(call.output_dir().join(CSV_FILE))?;
        display_integers(&path, &mut plain)?;
        Ok(())
    }
}
