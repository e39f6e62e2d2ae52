//! The command-line front end.

mod archive;
mod args;
mod ascii_json;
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

use std::env;
use std::process::ExitCode;

use clap::FromArgMatches;
use fgdb_host::{Error, ErrorKind, Result};

use crate::cli::args::{Cli, Command};
use crate::cli::console::Console;
use crate::invocation::Invocation;

const USAGE_STATUS: u8 = 2;

pub(crate) fn main() -> ExitCode {
    let matches = help::command().try_get_matches();
    let cli = match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => cli,
        Err(error) => return report_usage(&error),
    };
    let console = Console::new(cli.json);
    let result = dispatch(cli, &console);
    let printed = console.finish();
    if let Err(error) = result.and(printed) {
        console.failure(&error);
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

/// clap gives the help and the version as errors too, but prints those to stdout.
fn report_usage(error: &clap::Error) -> ExitCode {
    let wants_json = env::args_os().any(|argument| argument == "--json");
    if !wants_json || !error.use_stderr() {
        error.exit();
    }
    let report = error.to_string();
    let (cause, _usage) = report.split_once("\n\n").unwrap_or((&report, ""));
    let failure = Error::of(ErrorKind::Usage, cause.trim_start_matches("error: "));
    let hint = "`fgdb COMMAND --help` has each command's flags";
    Console::new(true).failure(&failure.with_hint(hint));
    ExitCode::from(USAGE_STATUS)
}

fn dispatch(cli: Cli, console: &Console) -> Result {
    let invocation = &Invocation::new(cli.store)?;
    match cli.command {
        Command::Init => change::init(invocation, console),
        Command::AddBlock(args) => change::add(invocation, console, args),
        Command::Run(args) => run::run(invocation, console, args),
        Command::List(folding) => list::list(&invocation.open()?, console, folding),
        Command::Show { reference } => show::show(&invocation.open()?, console, &reference),
        Command::Cat { reference } => cat::cat(&invocation.open()?, console, &reference),
        Command::Get { reference, output } => {
            get::get(&invocation.open()?, console, &reference, &output)
        }
        Command::Log(args) => history::log(&invocation.open()?, console, args),
        Command::Status(folding) => status::status(&invocation.open()?, console, folding),
        Command::Replay(args) => replay::replay(&invocation.open()?, console, args),
        Command::Drop(args) => removal::drop(&invocation.open()?, console, args),
        Command::Verify => integrity::verify(&invocation.open()?, console),
        Command::Repair => integrity::repair(invocation, console),
        Command::Graph(args) => graph::graph(&invocation.open()?, console, args),
        Command::Export { references, output } => {
            archive::export(&invocation.open()?, console, &references, &output)
        }
        Command::Import {
            archive: Some(file),
            prefix,
        } => archive::import(invocation, console, &file, prefix.as_deref()),
        Command::Import { .. } => change::import(invocation, console),
        Command::Wrap {
            library,
            output,
            set,
        } => native::wrap(invocation, console, &library, &output, set),
        Command::Check { path, data } => native::check(invocation, console, &path, &data),
        Command::Table { reference } => cat::table(&invocation.open()?, console, &reference),
        Command::Locate => change::locate(invocation, console),
        #[cfg(feature = "mcp")]
        Command::Mcp => crate::mcp::serve(invocation.clone()),
    }
}
