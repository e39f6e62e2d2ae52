//! A small FGDB host, which stands in for add_block.py, operation.py and show_fgdb.py.
//!
//! To see how a runner uses a native block, read `run.rs` first.

mod console;
mod draft;
mod graph;
mod operations;
mod register;
mod run;
mod store;

use std::fs::File;
use std::path::{self, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::error::ErrorKind::{InvalidSubcommand, UnknownArgument};
use clap::{ArgGroup, Parser, Subcommand};

use crate::console::{note, print};
use crate::register::Library;
use crate::store::Store;

/// The stub says this of all that it leaves to the full host.
const ONLY_IN_FGDB: &str =
    "scripts, study files, sweeps, reuse and workers need the full host, `fgdb`";

/// Registers native FGDB blocks and data, runs operations, and prints both graphs
#[derive(Parser)]
#[command(
    version,
    after_help = "Example:\n  fgdb-host-stub run -f libf0_plugin.so -e \"y=f0()\""
)]
struct Arguments {
    /// The folder that holds the blocks
    #[arg(long, global = true, value_name = "DIR", default_value = "fgdb-blocks")]
    store: PathBuf,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Register a copy of a library or of a data folder
    #[command(group = ArgGroup::new("block").required(true))]
    AddBlock {
        /// The shared library of a function block
        #[arg(short, long, group = "block", value_name = "LIBRARY")]
        function: Option<PathBuf>,
        /// The folder of a data block, which gets its name
        #[arg(short, long, group = "block", value_name = "FOLDER")]
        data: Option<PathBuf>,
    },
    /// Run lines such as `y=f(x, n=3)`, in order
    #[command(group = ArgGroup::new("lines").required(true))]
    Run {
        /// The operation file
        #[arg(short, long, group = "lines", value_name = "FILE")]
        input: Option<PathBuf>,
        /// The lines themselves
        #[arg(short, long, group = "lines", value_name = "TEXT")]
        execute: Option<String>,
        /// A library to register first
        #[arg(short, long, value_name = "LIBRARY")]
        function: Vec<PathBuf>,
    },
    /// Print the Management Graph and the Operation Graph, as DOT
    Graph,
}

fn main() -> ExitCode {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(usage) => {
            let _ = usage.print();
            if let UnknownArgument | InvalidSubcommand = usage.kind() {
                note(format!("hint: {ONLY_IN_FGDB}"));
            }
            return ExitCode::from(usage.exit_code() as u8);
        }
    };
    let Err(error) = execute(arguments) else {
        return ExitCode::SUCCESS;
    };
    note(format!("error: {error:#}"));
    if let Some(hint) = error.downcast_ref().and_then(fgdb_loader::Error::hint) {
        note(format!("hint: {hint}"));
    }
    ExitCode::FAILURE
}

fn execute(arguments: Arguments) -> Result<()> {
    let mut store = Store::open(&path::absolute(arguments.store)?)?;
    match arguments.command {
        Command::AddBlock { function, data } => {
            let added = if let Some(path) = function {
                register::add_library(&mut store, &Library::load(&path)?)?
            } else {
                let folder = data.expect("one of the two is required");
                let added = register::add_data(&mut store, &folder);
                added.with_context(|| format!("cannot add {}", folder.display()))?
            };
            print(added.display())
        }
        Command::Run {
            input,
            execute,
            function,
        } => {
            let lines = if let Some(path) = input {
                let name = path.display().to_string();
                let file = File::open(&path).with_context(|| format!("cannot read {name}"))?;
                operations::read(&name, file)?
            } else {
                operations::read("-e", execute.unwrap_or_default().as_bytes())?
            };
            run::run(&mut store, &function, lines)
        }
        Command::Graph => {
            let root = &store.root;
            ensure!(root.exists(), "there is no store in {}", root.display());
            print(graph::to_dot(&store.blocks))
        }
    }
}
