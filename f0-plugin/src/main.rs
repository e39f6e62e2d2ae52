//! The `f0` command. Its flags come from the block's manifest.

use std::fs;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::{Arg, ArgMatches, Command, value_parser};
use f0_core::{Error, F0, Format, Settings};
use fgdb_block::{Block, Kind, Manifest, Parameter};
use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts;

/// Up to this many rows are printed as well as written.
const FEW: u64 = 20;
/// Fewer values than this are written before anyone could read a progress bar.
const MANY: u64 = 10_000_000;
/// These are text, but may start with a negative number.
const LISTS: [&str; 3] = ["values", "weights", "correlation"];
const EXAMPLES: &str = "Examples:
  f0 -o dice -n 1000 --seed 1 --min 1 --max 6
  f0 -o noise -n 1000 --seed 2 --distribution normal --sd 0.5 --columns x,y --decimals 4
  f0 -o order -n 52 --seed 3 --min 1 --max 52 --replace false
  f0 -o - -n 10 --variables \"age=integer(min=18, max=90), arm=choice(values=[drug, placebo])\"
  f0 -o big -n 1e7 --distribution gamma --shape 2 --format npy
  f0 --show dice";

fn main() -> ExitCode {
    let manifest = F0::manifest();
    let mut command = command(&manifest);
    let matches = match command.try_get_matches_from_mut(std::env::args_os()) {
        Ok(matches) => matches,
        Err(usage) => {
            let _ = usage.print();
            // The specification has 1 for bad usage, where clap has 2. `--help` is no failure.
            return if usage.use_stderr() {
                ExitCode::FAILURE
            } else {
                ExitCode::SUCCESS
            };
        }
    };
    let result = match matches.get_one::<PathBuf>("show") {
        Some(path) => f0_core::display_csv(path, io::stdout().lock()),
        None => write(&manifest, &matches),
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
    let output = Arg::new("output")
        .short('o')
        .long("output")
        .value_name("DIR")
        .value_parser(value_parser!(PathBuf))
        .required_unless_present("show")
        .help("The folder for the data and func.txt, created if needed; - is stdout");
    let show = Arg::new("show")
        .long("show")
        .value_name("FILE_OR_DIR")
        .value_parser(value_parser!(PathBuf))
        .exclusive(true)
        .help("Print a saved file as CSV, with its header");
    Command::new("f0")
        .version(env!("CARGO_PKG_VERSION"))
        .about(&manifest.summary)
        .override_usage("f0 -o DIR [OPTIONS]\n       f0 --show FILE_OR_DIR")
        .after_help(EXAMPLES)
        .arg(output)
        .args(manifest.parameters.iter().map(flag))
        .arg(show)
}

fn flag(parameter: &Parameter) -> Arg {
    let mut help = parameter.help.clone();
    if !parameter.choices.is_empty() {
        help += &format!(": {}", parameter.choices.join(", "));
    }
    if let Some(default) = &parameter.default {
        help += &format!(" [default: {default}]");
    }
    // A parameter with aliases has the first as its long flag: `-n` is `--number`.
    let (long, aliases) = match parameter.aliases.split_first() {
        Some((first, others)) => (first, others),
        None => (&parameter.name, &[][..]),
    };
    Arg::new(&parameter.name)
        .short(parameter.name.parse::<char>().ok())
        .long(long)
        .visible_aliases(aliases)
        .value_name(parameter.name.to_uppercase())
        .allow_hyphen_values(parameter.kind != Kind::String || LISTS.contains(&&*parameter.name))
        .help(help)
}

fn write(manifest: &Manifest, matches: &ArgMatches) -> Result<(), Error> {
    let folder: &PathBuf = matches.get_one("output").expect("it is required");
    let mut params = Vec::new();
    for parameter in &manifest.parameters {
        if let Some(value) = matches.get_one::<String>(&parameter.name) {
            params.push((parameter.name.as_str(), value.as_str()));
        }
    }
    let settings = Settings::parse(params)?;
    if folder.as_os_str() == "-" {
        if !matches.contains_id("seed") {
            let _ = writeln!(io::stderr(), "drew seed {}", settings.seed());
        }
        return f0_core::write_data(&settings, &mut io::stdout());
    }
    let path = write_with_progress(&settings, folder)?;

    let count = settings.count();
    let noun = if settings.columns().len() == 1 {
        "value"
    } else {
        "row"
    };
    let plural = if count == 1 { "" } else { "s" };
    let seed = settings.seed();
    let report = format!(
        "wrote {count} {noun}{plural} to {} (seed {seed})",
        path.display()
    );
    let mut out = io::stdout().lock();
    writeln!(out, "{report}").map_err(Error::Display)?;
    if count <= FEW && settings.format() == Format::Npy {
        f0_core::display_csv(path, out)?;
    } else if count <= FEW {
        let text = fs::read(&path).map_err(|cause| Error::Read(path, cause))?;
        out.write_all(&text).map_err(Error::Display)?;
    }
    Ok(())
}

fn write_with_progress(settings: &Settings, folder: &Path) -> Result<PathBuf, Error> {
    let interrupted = interrupt_flag();
    let bar = progress_bar(settings.count());
    let written = f0_core::write_folder(settings, folder, |done| {
        if let Some(bar) = &bar {
            bar.set_position(done);
        }
        !interrupted.load(Ordering::Relaxed)
    });
    if let Some(bar) = bar {
        bar.finish_and_clear();
    }
    written
}

fn progress_bar(count: u64) -> Option<ProgressBar> {
    if count < MANY || !io::stderr().is_terminal() {
        return None;
    }
    let template = "{wide_bar} {percent:>3}%  {human_pos} rows, {eta} left";
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    Some(ProgressBar::new(count).with_style(style))
}

/// The question itself makes the process ignore SIGHUP.
#[cfg(unix)]
#[allow(unsafe_code)]
fn is_under_nohup() -> bool {
    // SAFETY: SIG_IGN is no handler, so no code runs for the signal.
    let before = unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    before == libc::SIG_IGN
}

/// Set by the signals that would otherwise end the process with its temporary file in place.
fn interrupt_flag() -> Arc<AtomicBool> {
    let flag = Arc::new(AtomicBool::new(false));
    for signal in [consts::SIGINT, consts::SIGTERM] {
        let _ = signal_hook::flag::register(signal, Arc::clone(&flag));
    }
    #[cfg(unix)]
    if !is_under_nohup() {
        let _ = signal_hook::flag::register(consts::SIGHUP, Arc::clone(&flag));
    }
    // With a handler, passing a file size limit is an ordinary write error.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(consts::SIGXFSZ, Arc::default());
    flag
}
