//! The command that repeats a failed script by hand, as for a debugger.

use std::fs;
use std::path::{Path, PathBuf};

use fgdb_store::places::scratch_output;
use fgdb_store::records::{Argument, Run, group_arguments};
use fgdb_store::{Reader, Result, WithPath};

use crate::blocks::function::Function;
use crate::blocks::gather::write_index;
use crate::blocks::single_script::SingleScript;
use crate::blocks::watch::unchanged_source;
use crate::worker::protocol::Runtime;
use crate::worker::supervise::Supervisor;

/// Makes the folders that the command needs. Returns a sentence, and the command on a second line.
pub(super) fn prepare(
    store: &Reader,
    function: &Function,
    run: &Run,
    supervisor: Supervisor,
) -> Result<String> {
    let script = function.script().expect("only a script is repeated");
    let output = scratch_output(&store.root, &run.name, run)?;
    let inputs = input_folders(&store.root, run, &output)?;
    // The user's own copy is the one to edit, and a single script has its modules beside it.
    let source = unchanged_source(store, &function.block, supervisor.observer)?;
    let home = source
        .as_ref()
        .filter(|source| source.is_dir())
        .unwrap_or(&function.block.path);
    let params = run.params.as_ref().expect("only an imported run has none");
    let mut words = script.arguments(&text(home), &inputs, &text(&output), params)?;
    if let Some(source) = &source
        && let Some(single) = SingleScript::at(source)
        && let Some(position) = script
            .words
            .iter()
            .position(|word| word.text == single.stored_name())
    {
        words[position] = text(source);
    }
    let python = &supervisor.config.python;
    let program = match script.runtime() {
        Runtime::Python => text(&which::which(python).unwrap_or_else(|_| python.clone())),
        Runtime::NamedPython(name) | Runtime::OnPath(name) => name,
        Runtime::Own(file) => text(&home.join(file)),
        Runtime::Native => unreachable!("it is a script"),
    };
    words.insert(0, program);
    let mut words: Vec<_> = words.iter().map(|word| quoted(word)).collect();
    // PowerShell would take a first word in quotes for a string.
    if cfg!(windows) && words[0].starts_with('\'') {
        words[0].insert_str(0, "& ");
    }
    let debugger = if script.is_python() {
        " (to debug it, put `-m pdb` after the first word)"
    } else {
        ""
    };
    Ok(format!(
        "this repeats `{}` by hand{debugger}:\n  {}",
        run.name,
        words.join(" ")
    ))
}

/// An input with `*` gets its folder beside the output.
fn input_folders(root: &Path, run: &Run, output: &Path) -> Result<Vec<String>> {
    let mut folders: Vec<PathBuf> = Vec::new();
    for argument in group_arguments(&run.inputs, &run.gathered) {
        match argument {
            Argument::Single(code) => folders.push(root.join(code)),
            Argument::Gathered(gathered, codes) => {
                let folder = output.with_file_name(format!("in{}", folders.len() + 1));
                fs::create_dir(&folder).with_path("create", &folder)?;
                write_index(&folder, gathered, codes, "../../..")?;
                folders.push(folder);
            }
        }
    }
    Ok(folders.iter().map(|folder| text(folder)).collect())
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn quoted(word: &str) -> String {
    if cfg!(windows) {
        return quoted_for_powershell(word);
    }
    // A `=` is safe after the first word, and would put every parameter in quotes.
    match word.split_once('=').filter(|_| word.starts_with("--")) {
        Some((flag, value)) => {
            format!("{}={}", shell_words::quote(flag), shell_words::quote(value))
        }
        None => shell_words::quote(word).into(),
    }
}

/// Nothing within single quotes is expanded, and each kind of them is escaped by doubling it.
fn quoted_for_powershell(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || r"_-.:/\=".contains(c);
    // PowerShell would split a word such as `-k-1.5` at its dot.
    let is_split = word.starts_with('-') && !word.starts_with("--") && word.contains(['.', ':']);
    if !word.is_empty() && word.chars().all(is_plain) && !is_split {
        return word.into();
    }
    let mut quoted = word.to_owned();
    for quote in ["'", "‘", "’"] {
        quoted = quoted.replace(quote, &quote.repeat(2));
    }
    format!("'{quoted}'")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn powershell_gets_each_word_as_it_is() {
        assert_eq!(quoted_for_powershell(r"C:\実験\f.py"), r"C:\実験\f.py");
        assert_eq!(quoted_for_powershell("--tag=it's $x"), "'--tag=it''s $x'");
        assert_eq!(quoted_for_powershell(""), "''");
        assert_eq!(quoted_for_powershell("-k-1.5"), "'-k-1.5'");
    }
}
