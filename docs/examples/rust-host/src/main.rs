//! Loads a block into this process and runs it: rust-host LIBRARY OUTPUT_DIR [-i INPUT_DIR]...

use std::path::{self, Path};
use std::{env, fs};

use fgdb_loader::{NativeBlock, Params};

const USAGE: &str = "usage: rust-host LIBRARY OUTPUT_DIR [-i INPUT_DIR]...";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let [library, output_dir, rest @ ..] = &arguments[..] else {
        return Err(USAGE.into());
    };
    let mut inputs = Vec::new();
    for pair in rest.chunks(2) {
        match pair {
            [flag, folder] if flag == "-i" => inputs.push(Path::new(folder)),
            _ => return Err(USAGE.into()),
        }
    }

    // SAFETY: The user names a library that they trust to be an FGDB block.
    let block = unsafe { NativeBlock::load(&path::absolute(library)?) }?;
    println!("{}", block.notation());

    let mut params = Params::new();
    let declared = &block.manifest().parameters;
    if declared.iter().any(|parameter| parameter.name == "seed") {
        params.insert("seed".into(), "42".into());
    }
    fs::create_dir_all(output_dir)?;
    // `()` is the observer that ignores progress and never cancels.
    let observer = ();
    // The loader refuses a wrong number of inputs.
    block.run(Path::new(output_dir), &inputs, &params, &observer)?;
    Ok(())
}
