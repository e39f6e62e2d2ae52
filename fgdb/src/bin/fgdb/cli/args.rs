//! The command line's grammar and help.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum};

use crate::invocation::MOST_JOBS;

#[derive(Parser)]
#[command(name = "fgdb", version)]
pub(crate) struct Cli {
    /// The store [default: FGDB_STORE, else the nearest from the current folder upwards]
    #[arg(long, global = true, value_name = "DIR")]
    pub(crate) store: Option<PathBuf>,
    /// Print one JSON object a line
    #[arg(long, global = true)]
    pub(crate) json: bool,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Create a store, in .fgdb/ unless one is named; an existing one is left as it is
    #[command(after_help = "Examples:\n  fgdb init\n  fgdb --store work init")]
    Init,
    /// Register a copy of a function or of data
    #[command(visible_alias = "add_block")]
    #[command(after_help = "Examples:
  fgdb add-block -f double/
  fgdb add-block -d measured.csv --name x")]
    AddBlock(AddArgs),
    /// Check an operation file, then run it
    #[command(visible_alias = "operation")]
    #[command(after_help = "Examples:
  fgdb run -i study.txt --reuse
  fgdb run -f double/ -e \"y=double(x)\"
  fgdb run -j 4 -e \"x[seed]=f0(seed=[1..200])\"")]
    Run(RunArgs),
    /// List the blocks, in order of registration
    #[command(after_help = "Example:\n  fgdb --json list")]
    List(Folding),
    /// Show a block's names, files and run, or what a function takes
    #[command(after_help = "Examples:\n  fgdb show y\n  fgdb show \"x[10,*]\"")]
    Show {
        /// The block
        #[arg(value_name = "REF")]
        reference: String,
    },
    /// Print a block's data.csv or another of its files, or a family as one table
    #[command(after_help = "Examples:
  fgdb cat y
  fgdb cat y~1/summary.txt
  fgdb cat \"x[*]\"")]
    Cat {
        /// The block
        #[arg(value_name = "REF[/FILE]")]
        reference: String,
    },
    /// Copy a block, or one of its files, out of the store
    #[command(after_help = "Examples:
  fgdb get figure/plot.png -o paper/figure1.png
  fgdb get y -o results")]
    Get {
        /// The block
        #[arg(value_name = "REF[/FILE]")]
        reference: String,
        /// The file or folder to write; only an unedited copy of another version is replaced
        #[arg(short, long, value_name = "PATH")]
        output: PathBuf,
    },
    /// Show the runs, newest first, or one result's whole lineage
    #[command(after_help = "Examples:
  fgdb log y
  fgdb log --find n=1000 --since 2026-12-01")]
    Log(LogArgs),
    /// List the results that are out of date, changed sources, and names in conflict
    #[command(after_help = "Example:\n  fgdb status")]
    Status(Folding),
    /// Recompute a result's lineage, and say whether the bytes are identical
    #[command(after_help = "Example:\n  fgdb replay y")]
    Replay(ReplayArgs),
    /// Delete the files of blocks for good, and keep their records
    #[command(after_help = "Examples:
  fgdb drop patients
  fgdb drop --superseded --dry-run")]
    Drop(DropArgs),
    /// Name each stored file that is changed, missing or extra
    #[command(after_help = "Example:\n  fgdb verify")]
    Verify,
    /// Put back empty folders and executable bits, and record blocks that the journal lacks
    #[command(after_help = "Example:\n  fgdb repair")]
    Repair,
    /// Draw the Management Graph and the Operation Graph
    #[command(after_help = "Examples:
  fgdb graph
  fgdb graph y --format dot | dot -Tsvg -o y.svg")]
    Graph(GraphArgs),
    /// Write results with their whole lineage to a ZIP file, which is an RO-Crate
    #[command(after_help = "Example:\n  fgdb export figure table -o paper.zip")]
    Export {
        /// The results
        #[arg(value_name = "REF", required = true)]
        references: Vec<String>,
        /// The file to write
        #[arg(short, long, value_name = "FILE.zip")]
        output: PathBuf,
    },
    /// Merge such a file into the store, or adopt a store of the Python FGDB in place
    #[command(after_help = "Examples:
  fgdb import paper.zip --prefix theirs.
  fgdb --store old-work import")]
    Import {
        /// A file that `fgdb export` wrote
        #[arg(value_name = "FILE.zip")]
        archive: Option<PathBuf>,
        /// Put this before each of its names
        #[arg(long, value_name = "TEXT", requires = "archive")]
        prefix: Option<String>,
    },
    /// Turn a native block into a folder that the Python FGDB can run
    #[command(after_help = "Examples:\n  fgdb wrap f0 -o f0\n  fgdb wrap libf1.so -o f1 --set a=2")]
    Wrap {
        /// The block's shared library, or f0 for the one that is installed with fgdb
        library: PathBuf,
        /// The folder to write
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
        /// Fix a parameter, for a host that passes none
        #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value)]
        set: Vec<(String, String)>,
    },
    /// Test whether a function block behaves, and can be replayed
    #[command(after_help = "Example:\n  fgdb check libf1.so -d sample/")]
    Check {
        /// A shared library, a .py or .R file, or a function's folder
        path: PathBuf,
        /// An input folder, once for each input [default: a small data.csv]
        #[arg(short, long, value_name = "DIR")]
        data: Vec<PathBuf>,
    },
    /// Print where the store is, for the Python module; it is no part of the interface
    #[command(name = "__locate", hide = true)]
    Locate,
    /// Print a family or a single block as one table, for the Python module
    #[command(name = "__table", hide = true)]
    Table { reference: String },
    /// Serve the store to an MCP client on stdin and stdout
    #[command(after_help = "Example:\n  fgdb --store /data/work mcp")]
    #[cfg(feature = "mcp")]
    Mcp,
}

#[derive(Args, Clone, Copy)]
pub(crate) struct Folding {
    /// Show each member of a family on a line of its own
    #[arg(long)]
    pub(crate) members: bool,
}

#[derive(Args)]
#[command(group(ArgGroup::new("operations").required(true)))]
pub(crate) struct RunArgs {
    /// The operation or study file; - is the standard input
    #[arg(short, long, value_name = "FILE", group = "operations")]
    pub(crate) input: Option<PathBuf>,
    /// The operations themselves
    #[arg(short = 'e', value_name = "TEXT", group = "operations")]
    pub(crate) text: Option<String>,
    /// Register this function block first; may be repeated
    #[arg(short, long, value_name = "PATH")]
    pub(crate) function: Vec<PathBuf>,
    /// Show the plan, and record nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// In the plan, show each member of a family on a line of its own
    #[arg(long, requires = "dry_run")]
    pub(crate) members: bool,
    /// Skip each step whose function, inputs and parameters equal those of an earlier run
    #[arg(long)]
    pub(crate) reuse: bool,
    /// End a step that takes longer
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub(crate) timeout: Option<Duration>,
    #[command(flatten)]
    pub(crate) parallel: Parallel,
    /// After a failure, run every step that does not depend on it
    #[arg(long)]
    pub(crate) keep_going: bool,
    /// Put this command before each step, such as "srun --quiet -N1 -n1 --exact" for Slurm
    #[arg(long, value_name = "COMMAND", value_parser = words)]
    pub(crate) launcher: Option<Words>,
    /// Keep this note with the run of each step
    #[arg(short = 'm', value_name = "NOTE")]
    pub(crate) note: Option<String>,
}

/// A command, split as a shell would.
#[derive(Clone)]
pub(crate) struct Words(pub(crate) Vec<String>);

#[derive(Args)]
pub(crate) struct LogArgs {
    /// The result
    #[arg(value_name = "REF")]
    pub(crate) reference: Option<String>,
    /// Only runs with this in a name or a note, or with this whole parameter
    #[arg(long, value_name = "TEXT")]
    pub(crate) find: Option<String>,
    /// Only runs from this date or time on, in UTC
    #[arg(long, value_name = "DATE")]
    pub(crate) since: Option<String>,
    #[command(flatten)]
    pub(crate) folding: Folding,
}

#[derive(Args)]
pub(crate) struct ReplayArgs {
    /// The result
    #[arg(value_name = "REF")]
    pub(crate) reference: String,
    #[command(flatten)]
    pub(crate) parallel: Parallel,
    /// Keep what is recomputed in this new folder
    #[arg(short, long, value_name = "DIR")]
    pub(crate) output: Option<PathBuf>,
    /// Put back each dropped or damaged result whose bytes come out the same
    #[arg(long)]
    pub(crate) restore: bool,
}

#[derive(Args)]
#[command(group(ArgGroup::new("blocks").required(true)))]
pub(crate) struct DropArgs {
    /// The blocks
    #[arg(value_name = "REF", group = "blocks")]
    pub(crate) references: Vec<String>,
    /// Every computed result that has no name, and from which no named result descends
    #[arg(long, group = "blocks")]
    pub(crate) superseded: bool,
    /// Only say what would be dropped
    #[arg(long)]
    pub(crate) dry_run: bool,
}

#[derive(Args)]
pub(crate) struct Parallel {
    /// Run up to this many steps side by side
    #[arg(short, long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::from(1..=MOST_JOBS))]
    pub(crate) jobs: usize,
}

#[derive(Args)]
#[command(group(ArgGroup::new("source").required(true)))]
pub(crate) struct AddArgs {
    /// A folder with func.py or block.json, a .py or .R file, a shared library, or builtin:f0
    #[arg(short, long, value_name = "PATH", group = "source")]
    pub(crate) function: Option<PathBuf>,
    /// A folder, or one file
    #[arg(short, long, value_name = "PATH", group = "source")]
    pub(crate) data: Option<PathBuf>,
    /// Its name [default: that of the folder, the file or the library's function]
    #[arg(long)]
    pub(crate) name: Option<String>,
}

#[derive(Args)]
pub(crate) struct GraphArgs {
    /// Draw only this result's lineage
    #[arg(value_name = "REF")]
    pub(crate) reference: Option<String>,
    /// What to write [default: the extension of -o, else html]
    #[arg(long, value_enum)]
    pub(crate) format: Option<Format>,
    /// Where to write it [default: fgdb_visualization.html for html, else stdout]
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Format {
    Html,
    Json,
    Dot,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    const RULE: &str = "it must be a number above 0";
    let seconds = text.parse().map_err(|_| RULE)?;
    match Duration::try_from_secs_f64(seconds) {
        Ok(duration) if !duration.is_zero() => Ok(duration),
        _ => Err(RULE),
    }
}

fn words(text: &str) -> Result<Words, String> {
    // On Windows a backslash is part of a path, and escapes nothing.
    let text = if cfg!(windows) {
        text.replace('\\', r"\\")
    } else {
        text.into()
    };
    match shell_words::split(&text) {
        Ok(words) if words.is_empty() => Err("it names no program".into()),
        Ok(words) => Ok(Words(words)),
        Err(error) => Err(error.to_string()),
    }
}

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.into(), value.into()))
}
