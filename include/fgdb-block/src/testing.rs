//! Tests of a block, in the test's own process. The call goes through the block's real table, and
//! the code is the one that `cargo test` has just compiled.
//!
//! ```
//! # use fgdb_block::{Block, Call, Manifest, Parameter, Result};
//! # struct Repeat;
//! # impl Block for Repeat {
//! #     const NOTATION: &str = "y=repeat(x)";
//! #     fn manifest() -> Manifest {
//! #         Manifest::new("1.0.0", "Repeats", [Parameter::integer("times", "How often")])
//! #     }
//! #     fn run(call: &Call) -> Result {
//! #         let text = std::fs::read_to_string(call.inputs()[0].join("data.csv"))?;
//! #         let repeated = text.repeat(call.params().get("times")?);
//! #         Ok(std::fs::write(call.output_dir().join("data.csv"), repeated)?)
//! #     }
//! # }
//! use fgdb_block::testing::Trial;
//!
//! let outcome = Trial::of::<Repeat>().input("a\n").param("times", 2).run();
//! assert_eq!(outcome.text("data.csv"), "a\na\n");
//!
//! let outcome = Trial::of::<Repeat>().input("a\n").run();
//! assert_eq!(outcome.error.unwrap(), "parameter `times` is required");
//! ```

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::Block;
use crate::host::{CallError, CallObserver, Host, RunFn, invoke, table_of};

/// Files by their path in a folder, with `/` between its parts.
pub type Files = BTreeMap<String, Vec<u8>>;

/// One call of a block, as it is being put together.
#[derive(Clone)]
#[must_use = "`run` makes the call"]
pub struct Trial {
    run: RunFn,
    inputs: Vec<Files>,
    params: BTreeMap<String, String>,
    cancel_after: Option<usize>,
}

/// What a call has done.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// Why it has failed, if it has. That is `cancelled` if it stopped when it was told to.
    pub error: Option<String>,
    /// What it has left in its output folder.
    pub files: Files,
    /// What it has logged. A warning starts with `warning: `.
    pub messages: Vec<String>,
    /// `done` and `total` of each of its reports.
    pub progress: Vec<(u64, u64)>,
}

impl Trial {
    /// A call of `B` with no input and no parameter.
    #[allow(unsafe_code)]
    pub fn of<B: Block + 'static>() -> Self {
        let run = table_of::<B>()
            .run
            .expect("the table of a `Block` is whole");
        // SAFETY: The table that this crate makes for a `Block` keeps the contract.
        unsafe { Self::of_function(run) }
    }

    /// The same for the `run` of any table. The loader makes a trial of a built library with this.
    ///
    /// # Safety
    ///
    /// `run` must keep the contract, and stay loaded.
    #[allow(unsafe_code)]
    pub unsafe fn of_function(run: RunFn) -> Self {
        Self {
            run,
            inputs: Vec::new(),
            params: BTreeMap::new(),
            cancel_after: None,
        }
    }

    /// Adds an input whose data.csv has this text.
    pub fn input(self, data_csv: impl AsRef<[u8]>) -> Self {
        self.input_files([("data.csv", data_csv)])
    }

    /// Adds an input that has these files, each a path and a text.
    pub fn input_files<'a>(
        mut self,
        files: impl IntoIterator<Item = (&'a str, impl AsRef<[u8]>)>,
    ) -> Self {
        let mut input = Files::new();
        for (name, bytes) in files {
            input.insert(name.into(), bytes.as_ref().into());
        }
        self.inputs.push(input);
        self
    }

    /// Gives a parameter.
    pub fn param(mut self, name: &str, value: impl Display) -> Self {
        self.params.insert(name.into(), value.to_string());
        self
    }

    /// Cancels the call once the block has reported its progress that many times.
    pub fn cancel_after(mut self, reports: usize) -> Self {
        self.cancel_after = Some(reports);
        self
    }

    /// Makes the call, in temporary folders.
    ///
    /// # Panics
    ///
    /// If those cannot be written or read, or if the block has changed an input.
    #[track_caller]
    pub fn run(&self) -> Outcome {
        self.run_in_scratch()
            .expect("the temporary folder is usable")
    }

    #[track_caller]
    #[allow(unsafe_code)]
    fn run_in_scratch(&self) -> io::Result<Outcome> {
        let scratch = Scratch::new()?;
        let output = scratch.folder_with("output", &Files::new())?;
        let mut inputs = Vec::new();
        for (number, files) in self.inputs.iter().enumerate() {
            inputs.push(scratch.folder_with(&format!("input{number}"), files)?);
        }
        let inputs: Vec<_> = inputs.iter().map(PathBuf::as_path).collect();
        let recorder = Recorder {
            cancel_after: self.cancel_after,
            ..Recorder::default()
        };
        let host = Host::Full(&recorder);
        // SAFETY: Whoever made the trial vouched for the function.
        let ended = unsafe { invoke(self.run, &output, &inputs, &self.params, host) };

        for (folder, given) in inputs.iter().zip(&self.inputs) {
            assert!(
                files_in(folder)? == *given,
                "the block has changed an input"
            );
        }
        Ok(Outcome {
            error: match ended {
                Ok(()) => None,
                Err(CallError::Cancelled) => Some("cancelled".into()),
                Err(CallError::Failed(message)) => Some(message),
            },
            files: files_in(&output)?,
            messages: recorder.messages.into_inner(),
            progress: recorder.progress.into_inner(),
        })
    }
}

impl Outcome {
    /// The text of a file that the block has written.
    ///
    /// # Panics
    ///
    /// If the call has failed, or there is no such file in UTF-8.
    #[track_caller]
    pub fn text(&self, file: &str) -> &str {
        if let Some(error) = &self.error {
            panic!("the block has failed: {error}");
        }
        let Some(bytes) = self.files.get(file) else {
            panic!(
                "the block has written {:?}, and no {file}",
                self.files.keys()
            );
        };
        str::from_utf8(bytes).expect("the file is UTF-8")
    }
}

#[derive(Default)]
struct Recorder {
    cancel_after: Option<usize>,
    messages: RefCell<Vec<String>>,
    progress: RefCell<Vec<(u64, u64)>>,
}

impl CallObserver for Recorder {
    fn progress(&self, done: u64, total: u64) {
        self.progress.borrow_mut().push((done, total));
    }

    fn log(&self, line: &str) {
        let message = line.strip_suffix('\n').unwrap_or(line);
        self.messages.borrow_mut().push(message.into());
    }

    fn cancelled(&self) -> bool {
        let reports = self.progress.borrow().len();
        self.cancel_after.is_some_and(|limit| reports >= limit)
    }
}

/// A folder that is removed when this is dropped. The crate `tempfile` would bring half a dozen
/// more crates to every block and every host.
struct Scratch(PathBuf);

impl Scratch {
    fn new() -> io::Result<Self> {
        let random = RandomState::new().hash_one(());
        let path = env::temp_dir().join(format!("fgdb-trial-{random:016x}"));
        fs::create_dir(&path)?;
        Ok(Self(path))
    }

    fn folder_with(&self, name: &str, files: &Files) -> io::Result<PathBuf> {
        let folder = self.0.join(name);
        fs::create_dir(&folder)?;
        for (file, bytes) in files {
            let path = folder.join(file);
            fs::create_dir_all(path.parent().unwrap_or(&folder))?;
            fs::write(path, bytes)?;
        }
        Ok(folder)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

fn files_in(folder: &Path) -> io::Result<Files> {
    let mut files = Files::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.file_type()?.is_dir() {
            for (below, bytes) in files_in(&entry.path())? {
                files.insert(format!("{name}/{below}"), bytes);
            }
        } else {
            files.insert(name, fs::read(entry.path())?);
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Call, Manifest, Parameter, Result};

    struct Counts;

    impl Block for Counts {
        const NOTATION: &str = "y=counts(x)";

        fn manifest() -> Manifest {
            let to = Parameter::string("to", "Where to copy x's file").default("output");
            Manifest::new("1", "", [to])
        }

        fn run(call: &Call) -> Result {
            call.warn("starting");
            for done in 1..=3 {
                call.progress(done, 3)?;
            }
            let folder = match call.params().get::<String>("to")?.as_str() {
                "output" => call.output_dir(),
                "input" => call.inputs()[0],
                other => panic!("there is no {other}"),
            };
            fs::create_dir(folder.join("b"))?;
            fs::copy(call.inputs()[0].join("a/1.txt"), folder.join("b/2.txt"))?;
            Ok(())
        }
    }

    fn trial() -> Trial {
        Trial::of::<Counts>().input_files([("a/1.txt", "text")])
    }

    #[test]
    fn an_outcome_has_the_files_the_messages_and_the_progress() {
        let outcome = trial().run();
        assert_eq!(outcome.text("b/2.txt"), "text");
        assert_eq!(outcome.messages, ["warning: starting"]);
        assert_eq!(outcome.progress, [(1, 3), (2, 3), (3, 3)]);
    }

    #[test]
    fn a_cancelled_call_stops_at_that_report() {
        let outcome = trial().cancel_after(2).run();
        assert_eq!(outcome.error.unwrap(), "cancelled");
        assert_eq!(outcome.progress.len(), 2);
    }

    #[test]
    fn the_table_refuses_a_bad_call_and_contains_a_panic() {
        for (trial, cause) in [
            (trial().param("from", 1), "parameter `from` is unknown"),
            (trial().input(""), "takes 1 input(s), not 2"),
            (
                trial().param("to", "x"),
                "the block panicked: there is no x",
            ),
        ] {
            let error = trial.run().error.unwrap();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    #[should_panic = "the block has changed an input"]
    fn a_block_that_writes_in_its_input_fails_the_test() {
        trial().param("to", "input").run();
    }
}
