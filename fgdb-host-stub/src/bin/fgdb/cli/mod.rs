//! The command-line front end.

mod args;
mod cat;
mod change;
mod console;
mod graph;
mod history;
mod list;
mod native;
mod run;

use std::process::ExitCode;

use clap::Parser;
use fgdb_host::{Category, Result};

use self::args::{Cli, Command};
use self::console::Console;
use crate::{Environment, explain};

pub(crate) fn main() -> ExitCode {
    let Cli {
        store,
        json,
        command,
    } = Cli::parse();
    let console = Console::new(json);
    match Environment::new(store)
        .and_then(|environment| dispatch(command, &environment, &console))
        .and(console.finish())
    {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            console.note(explain(&error));
            ExitCode::FAILURE
        }
    }
}

fn dispatch(command: Command, environment: &Environment, console: &Console) -> Result {
    match command {
        Command::Init => change::init(environment, console),
        Command::AddBlock {
            function,
            data,
            name,
        } => {
            let category = if function.is_some() {
                Category::Function
            } else {
                Category::Data
            };
            change::add(
                environment,
                console,
                category,
                function.or(data).expect("one is required"),
                name,
            )
        }
        Command::Run(args) => run::run(environment, console, args),
        Command::Import => change::import(environment, console),
        Command::Wrap { library, output } => native::wrap(environment, console, library, output),
        Command::List => list::list(&environment.open()?, console),
        Command::Cat { reference } => cat::cat(&environment.open()?, console, &reference),
        Command::Log { reference: None } => history::log(&environment.open()?, console),
        Command::Log {
            reference: Some(reference),
        } => history::lineage(&environment.open()?, console, &reference),
        Command::Replay { reference } => history::replay(&environment.open()?, console, &reference),
        Command::Verify => history::verify(&environment.open()?, console),
        Command::Graph {
            reference,
            format,
            output,
        } => graph::graph(&environment.open()?, console, reference, format, output),
        Command::Check { path, data } => native::check(environment, console, path, data),
        #[cfg(feature = "mcp")]
        Command::Mcp => crate::mcp::serve(environment.clone()),
    }
}
