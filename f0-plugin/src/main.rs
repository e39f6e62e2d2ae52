//! The `f0` command. Its flags come from the block's manifest.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::{Arg, ArgMatches, Command, value_parser};
use f0_core::{Error, F0, Settings};
use fgdb_block::{Block, Manifest, Parameter};
use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts;

/// Up to this many values are printed as well as written.
const FEW: u64 = 20;
/// Fewer values than this are written before anyone could read a progress bar.
const MANY: u64 = 10_000_000;

fn main() -> ExitCode {
    let manifest = F0::manifest();
    let mut command = command(&manifest);
    let matches = match command.try_get_matches_from_mut(std::env::args_os()) {
        Ok(matches) => matches,
        Err(usage) => {
            let _ = usage.print();
            // The specification has 1 for bad usage, where clap has 2.
            return ExitCode::from(u8::from(usage.use_stderr()));
        }
    };
    let result = match matches.get_one::<PathBuf>("output") {
        Some(folder) => write(folder, &manifest, &matches),
        None => f0_core::display_csv(
            matches.get_one::<PathBuf>("show").expect("one is required"),
            io::stdout().lock(),
        ),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(Error::Display(error)) if error.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stderr(), "error: {error}");
            if matches!(error, Error::Parameter(_)) {
                let _ = writeln!(io::stderr(), "\n{}", command.render_usage());
            }
            ExitCode::FAILURE
        }
    }
}

fn command(manifest: &Manifest) -> Command {
    let path = |name: &'static str| {
        Arg::new(name)
            .long(name)
            .value_parser(value_parser!(PathBuf))
    };
    Command::new("f0")
        .version(env!("CARGO_PKG_VERSION"))
        .about(&manifest.summary)
        .override_usage("f0 -o DIR [OPTIONS]\n       f0 --show FILE_OR_DIR")
        .after_help("Examples:\n  f0 -o out -n 1000 --seed 42 --min 1 --max 6\n  f0 --show out")
        .arg(
            path("output")
                .short('o')
                .value_name("DIR")
                .required_unless_present("show")
                .help("The folder for data.csv and func.txt, created if needed"),
        )
        .args(manifest.parameters.iter().map(flag))
        .arg(
            path("show")
                .value_name("FILE_OR_DIR")
                .exclusive(true)
                .help("Print a saved CSV file with its header"),
        )
}

fn flag(parameter: &Parameter) -> Arg {
    let mut help = parameter.help.clone();
    if !parameter.choices.is_empty() {
        help += &format!(": {}", parameter.choices.join(" or "));
    }
    if let Some(default) = &parameter.default {
        help += &format!(" [default: {default}]");
    }
    let (long, aliases) = parameter
        .aliases
        .split_first()
        .unwrap_or((&parameter.name, &[]));
    Arg::new(&parameter.name)
        .short(parameter.name.parse::<char>().ok())
        .long(long)
        .visible_aliases(aliases)
        .value_name(parameter.name.to_uppercase())
        .allow_negative_numbers(true)
        .help(help)
}

fn write(folder: &Path, manifest: &Manifest, matches: &ArgMatches) -> Result<(), Error> {
    let names = manifest
        .parameters
        .iter()
        .map(|parameter| parameter.name.as_str());
    let settings = Settings::parse(
        names.filter_map(|name| Some((name, matches.get_one::<String>(name)?.as_str()))),
    )?;
    let count = settings.count();
    let interrupted = interrupt_flag();
    let bar = (count >= MANY && io::stderr().is_terminal()).then(|| {
        let style = ProgressStyle::with_template(
            "{wide_bar} {percent:>3}%  {human_pos} values, {eta} left",
        );
        ProgressBar::new(count).with_style(style.expect("the template is valid"))
    });
    let written = f0_core::write_folder(&settings, folder, |done| {
        bar.iter().for_each(|bar| bar.set_position(done));
        !interrupted.load(Ordering::Relaxed)
    });
    bar.iter().for_each(ProgressBar::finish_and_clear);
    let path = written?;

    let mut out = io::stdout().lock();
    let plural = if count == 1 { "" } else { "s" };
    writeln!(
        out,
        "wrote {count} value{plural} to {} (seed {})",
        path.display(),
        settings.seed()
    )
    .map_err(Error::Display)?;
    if count <= FEW {
        f0_core::display_csv(&path, out)?;
    }
    Ok(())
}

/// Set by the signals that would otherwise end the process with its temporary file in place.
fn interrupt_flag() -> Arc<AtomicBool> {
    let flag = Arc::new(AtomicBool::new(false));
    for signal in [consts::SIGINT, consts::SIGTERM] {
        let _ = signal_hook::flag::register(signal, Arc::clone(&flag));
    }
    // With a handler, passing a file size limit is an ordinary write error.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(consts::SIGXFSZ, Arc::default());
    flag
}
