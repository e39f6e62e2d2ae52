//! The command-line front end.

mod archive;
mod args;
mod cat;
mod change;
mod console;
mod folded;
mod get;
mod graph;
mod help;
mod history;
mod integrity;
mod list;
mod native;
mod progress;
mod removal;
mod replay;
mod reused;
mod run;
mod show;
mod status;

use std::process::ExitCode;

use clap::FromArgMatches;
use fgdb_host::Result;

use crate::cli::args::{Cli, Command};
use crate::cli::console::Console;
use crate::environment::Environment;
use crate::wording::explain;

pub(crate) fn main() -> ExitCode {
    let matches = help::command().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let console = Console::new(cli.json);
    let result = dispatch(cli, &console);
    let printed = console.finish();
    if let Err(error) = result.and(printed) {
        console.aside(explain(&error));
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn dispatch(cli: Cli, console: &Console) -> Result {
    let environment = &Environment::new(cli.store)?;
    match cli.command {
        Command::Init => change::init(environment, console),
        Command::AddBlock(args) => change::add(environment, console, args),
        Command::Run(args) => run::run(environment, console, args),
        Command::List(folding) => list::list(&environment.open()?, console, folding),
        Command::Show { reference } => show::show(&environment.open()?, console, &reference),
        Command::Cat { reference } => cat::cat(&environment.open()?, console, &reference),
        Command::Get { reference, output } => {
            get::get(&environment.open()?, console, &reference, &output)
        }
        Command::Log(args) => history::log(&environment.open()?, console, args),
        Command::Status(folding) => status::status(&environment.open()?, console, folding),
        Command::Replay(args) => replay::replay(&environment.open()?, console, args),
        Command::Drop(args) => removal::drop(&environment.open()?, console, args),
        Command::Verify => integrity::verify(&environment.open()?, console),
        Command::Repair => integrity::repair(environment, console),
        Command::Graph(args) => graph::graph(&environment.open()?, console, args),
        Command::Export { references, output } => {
            archive::export(&environment.open()?, console, &references, &output)
        }
        Command::Import {
            archive: Some(file),
            prefix,
        } => archive::import(environment, console, &file, prefix.as_deref()),
        Command::Import { .. } => change::import(environment, console),
        Command::Wrap { library, output } => native::wrap(environment, console, &library, &output),
        Command::Check { path, data } => native::check(environment, console, &path, &data),
        #[cfg(feature = "mcp")]
        Command::Mcp => crate::mcp::serve(environment.clone()),
    }
}
