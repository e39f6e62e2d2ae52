//! The top page of the help, which groups the commands by what they are for.

use clap::{Command, CommandFactory};

use crate::cli::args::Cli;

const START: &str = "\
fgdb records how research data was made. To start:
  fgdb init                        make a store in this folder
  fgdb add-block -f my_block/      register your function; -d registers data
  fgdb run -e \"y=f0(n=5)\"          run a function, and keep its result as y
  fgdb log y                       see where y came from; `fgdb cat y` prints it
";

const END: &str = "\
A REF is a block's code, else its name, else 8 or more digits of its code.
y~1 is the version of y before the current one.
FGDB_PYTHON names the interpreter of Python blocks.
`fgdb COMMAND --help` has each command's flags, and examples.
";

struct CommandGroup {
    heading: &'static str,
    commands: &'static [&'static str],
}

const GROUPS: [CommandGroup; 5] = [
    CommandGroup {
        heading: "Make results",
        commands: &["init", "add-block", "run"],
    },
    CommandGroup {
        heading: "Look at them",
        commands: &["list", "show", "cat", "get", "log", "status", "graph"],
    },
    CommandGroup {
        heading: "Share or remove them",
        commands: &["export", "import", "drop"],
    },
    CommandGroup {
        heading: "Check them",
        commands: &["replay", "verify", "repair"],
    },
    CommandGroup {
        heading: "Work with other programs",
        commands: &["wrap", "check", "mcp"],
    },
];

/// The grammar with that page. clap itself can only list all commands under one heading.
pub(super) fn command() -> Command {
    let command = Cli::command();
    let mut template = format!("{START}\n{{usage-heading}} {{usage}}\n");
    for CommandGroup { heading, commands } in GROUPS {
        template += &format!("\n{heading}:\n");
        for found in commands
            .iter()
            .filter_map(|name| command.find_subcommand(name))
        {
            let about = found.get_about().cloned().unwrap_or_default();
            template += &format!("  {:10} {about}\n", found.get_name());
        }
    }
    template += &format!("\nOptions:\n{{options}}\n\n{END}");
    command.help_template(template)
}
