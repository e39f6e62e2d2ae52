//! Calling one function, for a run and for a replay alike.

use std::path::Path;

use crate::blocks::declaration::{NativeCode, SCRIPT_FILE};
use crate::blocks::function::{Function, Program};
use crate::blocks::python::explain_failure;
use crate::model::block::SYSTEM_FILE;
use crate::model::error::{Error, Result};
use crate::model::run::Params;
use crate::system::folder::{self, Entry};
use crate::worker::protocol::{Job, Mode, NativeCall, PythonCall};
use crate::worker::supervise::Supervisor;
use crate::worker::transcript::Transcript;

/// One call. The function and the inputs are folders in `root`, named by their codes.
pub(crate) struct Call<'a> {
    pub(crate) root: &'a Path,
    pub(crate) function: &'a Function,
    pub(crate) inputs: &'a [String],
    pub(crate) params: &'a Params,
    /// A folder below `root` that holds system.json.
    pub(crate) output: &'a Path,
}

impl Call<'_> {
    /// Succeeds if the function does, and has written a file.
    pub(crate) fn make(&self, supervisor: Supervisor, transcript: &mut Transcript) -> Result {
        match &self.function.program {
            Program::Native { code, .. } => {
                supervisor.run(&self.native_job(code), self.root, transcript)?;
            }
            Program::Command { .. } => {
                let interpreter = &supervisor.config.python;
                let job = self.python_job(interpreter);
                if let Err(error) = supervisor.run(&job, self.root, transcript) {
                    return Err(explain_failure(error, &transcript.text(), interpreter));
                }
            }
        }
        require_output(self.output)
    }

    fn native_job(&self, code: &NativeCode) -> Job {
        Job::Native(NativeCall {
            source: code.source(&self.root.join(&self.function.block.code)),
            outputs: vec![self.output.into()],
            inputs: self
                .inputs
                .iter()
                .map(|code| self.root.join(code))
                .collect(),
            params: self.params.clone(),
            mode: Mode::Normal,
        })
    }

    fn python_job(&self, interpreter: &Path) -> Job {
        let mut args = vec![format!("{}/{SCRIPT_FILE}", self.function.block.code)];
        if !self.inputs.is_empty() {
            args.push("-i".into());
            args.extend_from_slice(self.inputs);
        }
        args.push("-o".into());
        args.push(folder::relative_name(self.output, self.root));
        for (name, value) in self.params {
            let dashes = if name.chars().count() == 1 { "-" } else { "--" };
            // With `=`, argparse takes a value that starts with `-` for a value.
            args.push(format!("{dashes}{name}={value}"));
        }
        let interpreter = interpreter.into();
        Job::Python(PythonCall { interpreter, args })
    }
}

fn require_output(output: &Path) -> Result {
    let is_folder = output.symlink_metadata().is_ok_and(|found| found.is_dir());
    if !is_folder {
        return Err(Error::new(
            "the block removed or replaced its output folder",
        ));
    }
    let is_content = |entry: &Entry| !entry.metadata.is_dir() && entry.name != SYSTEM_FILE;
    // A folder that cannot be read may hold a result, and sealing it names the cause.
    if folder::entries(output).is_ok_and(|entries| !entries.iter().any(is_content)) {
        let error = Error::new("the block reported success but wrote no file");
        return Err(error.with_hint("a block writes its result in the output folder"));
    }
    Ok(())
}
