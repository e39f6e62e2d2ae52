//! Loads a block into this process and runs it: rust-host LIBRARY OUTPUT_DIR

use std::{env, fs, path};

use fgdb_host::{NativeBlock, Params};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let argument = |index| {
        env::args_os()
            .nth(index)
            .ok_or("usage: rust-host LIBRARY OUTPUT_DIR")
    };
    let (library, output) = (path::absolute(argument(1)?)?, path::absolute(argument(2)?)?);
    // SAFETY: the user names a library that they trust to be an FGDB block.
    let block = unsafe { NativeBlock::load(&library) }?;
    println!("{}", block.notation());
    fs::create_dir_all(&output)?;
    Ok(block.run(
        &output,
        &[],
        &Params::from([("seed".into(), "42".into())]),
        &(),
    )?)
}
