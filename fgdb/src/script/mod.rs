//! A function that is a command, and the arguments that it gets.

mod block_file;
mod collect;
pub(crate) mod declared;
pub(crate) mod environments;
pub(crate) mod flags;
mod hashes;
mod left_out;
pub(crate) mod moved;
pub(crate) mod outside;
pub(crate) mod python;
mod r;
mod record;
pub(crate) mod threads;
mod traced;

use fgdb_block::Manifest;
use fgdb_store::records::Params;
use fgdb_store::{Error, Result};

use crate::worker::protocol::Runtime;

/// As the first word of a command, these mean the interpreter of Python blocks.
const PYTHON_NAMES: [&str; 2] = ["python", "python3"];

#[derive(Clone)]
pub(crate) struct Script {
    pub(crate) program: CommandWord,
    pub(crate) words: Vec<CommandWord>,
    /// Whether its folder has a block.json.
    pub(crate) is_declared: bool,
    /// `None` if it takes any number of inputs.
    pub(crate) input_count: Option<usize>,
    pub(crate) notation: Option<String>,
    pub(crate) summary: Option<String>,
    pub(crate) version: Option<String>,
    /// `None` if it takes any parameters.
    pub(crate) manifest: Option<Manifest>,
    /// The modules that are imported once for all its steps.
    pub(crate) preload: Vec<String>,
}

/// An element of a command.
#[derive(Clone)]
pub(crate) struct CommandWord {
    pub(crate) text: String,
    /// Whether it names a file in the block's folder.
    pub(crate) is_file: bool,
}

impl Script {
    pub(crate) fn is_python(&self) -> bool {
        matches!(self.runtime(), Runtime::Python | Runtime::NamedPython(_))
    }

    /// On Windows only Python, which is told to, and R print UTF-8.
    pub(crate) fn prints_in_code_page(&self) -> bool {
        cfg!(windows) && !self.is_python() && !r::is_rscript(&self.program.text)
    }

    pub(crate) fn runtime(&self) -> Runtime {
        let CommandWord { text, is_file } = &self.program;
        if *is_file {
            Runtime::Own(text.clone())
        } else if PYTHON_NAMES.contains(&text.as_str()) {
            Runtime::Python
        } else if names_a_python(text) {
            Runtime::NamedPython(text.clone())
        } else {
            Runtime::OnPath(text.clone())
        }
    }

    /// What an error calls it: the first of its files that the command names, or else the program.
    pub(crate) fn label(&self) -> &str {
        let mut words = [&self.program].into_iter().chain(&self.words);
        &words
            .find(|word| word.is_file)
            .unwrap_or(&self.program)
            .text
    }

    /// All that follows the program. The folders are relative to the current one.
    pub(crate) fn arguments(
        &self,
        folder: &str,
        inputs: &[String],
        output: &str,
        given: &Params,
    ) -> Result<Vec<String>> {
        let mut args = Vec::new();
        for CommandWord { text, is_file } in &self.words {
            args.push(if *is_file {
                format!("{folder}/{text}")
            } else {
                text.clone()
            });
        }
        if !inputs.is_empty() {
            args.push("-i".into());
            args.extend_from_slice(inputs);
        }
        args.extend(["-o".into(), output.into()]);
        for (name, value) in self.with_defaults(given)? {
            args.extend(flag(&name, &value));
        }
        Ok(args)
    }

    fn with_defaults(&self, given: &Params) -> Result<Params> {
        let mut params = given.clone();
        if let Some(manifest) = &self.manifest {
            let pairs = given
                .iter()
                .map(|(name, value)| (name.as_str(), value.as_str()));
            manifest
                .resolve(pairs)
                .map_err(|error| Error::new(error.to_string()))?;
            for parameter in &manifest.parameters {
                if let Some(default) = &parameter.default {
                    params
                        .entry(parameter.name.clone())
                        .or_insert_with(|| default.clone());
                }
            }
        }
        Ok(params)
    }
}

/// A value that starts with `-` is joined to its flag, or a parser would take it for a flag.
fn flag(name: &str, value: &str) -> Vec<String> {
    if name.chars().count() > 1 {
        vec![format!("--{name}={value}")]
    } else if value.starts_with('-') {
        vec![format!("-{name}{value}")]
    } else {
        vec![format!("-{name}"), value.into()]
    }
}

/// Whether a program is an interpreter, such as `python3.13t`, `pypy3` or `C:\env\python.exe`.
fn names_a_python(program: &str) -> bool {
    let file = program.rsplit(['/', '\\']).next().unwrap_or(program);
    let file = file.to_ascii_lowercase();
    // A letter after the version marks a kind of build.
    let without_build = file
        .trim_end_matches(".exe")
        .trim_end_matches(['d', 'm', 't']);
    let name = without_build.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    matches!(name, "python" | "pypy")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parameter_is_passed_as_every_usual_parser_reads_it() {
        assert_eq!(flag("k", "abc"), ["-k", "abc"]);
        assert_eq!(flag("k", ""), ["-k", ""]);
        assert_eq!(flag("k", "-1"), ["-k-1"]);
        assert_eq!(flag("size", "-1"), ["--size=-1"]);
    }

    #[test]
    fn a_python_is_known_by_the_name_of_its_file() {
        for program in [
            "python3.11",
            "python3.13t",
            "/env/bin/python",
            "pypy3",
            r"C:\env\Python.EXE",
        ] {
            assert!(names_a_python(program), "{program}");
        }
        for program in ["Rscript", "ipython", "python3-config", "python/run", "py"] {
            assert!(!names_a_python(program), "{program}");
        }
    }
}
