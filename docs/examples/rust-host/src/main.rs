//! Loads a block into this process and runs it: rust-host LIBRARY OUTPUT_DIR

use std::{env, fs, path};

use fgdb_loader::{NativeBlock, Params};

const USAGE: &str = "usage: rust-host LIBRARY OUTPUT_DIR";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = env::args_os().skip(1);
    let library = path::absolute(arguments.next().ok_or(USAGE)?)?;
    let output_dir = path::absolute(arguments.next().ok_or(USAGE)?)?;

    // SAFETY: the user names a library that they trust to be an FGDB block.
    let block = unsafe { NativeBlock::load(&library) }?;
    println!("{}", block.notation());

    fs::create_dir_all(&output_dir)?;
    let inputs = [];
    let params = Params::from([("seed".into(), "42".into())]);
    // `()` is the observer that ignores progress and never cancels.
    let observer = ();
    block.run(&output_dir, &inputs, &params, &observer)?;
    Ok(())
}
