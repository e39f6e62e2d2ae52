//! Calling one function, for a run and for a replay alike.

use std::path::Path;

use crate::blocks::function::{Function, SCRIPT_FILE};
use crate::blocks::python::explain_python;
use crate::model::block::SYSTEM_FILE;
use crate::model::error::{Error, Result};
use crate::model::run::Params;
use crate::system::folder;
use crate::worker::protocol::{Job, Mode};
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
    pub(crate) fn make(&self, supervisor: Supervisor, transcript: &mut Transcript) -> Result {
        let job = match self
            .function
            .runtime
            .source(&self.root.join(&self.function.block.code))
        {
            Some(source) => Job::Run {
                source,
                outputs: vec![self.output.into()],
                inputs: self
                    .inputs
                    .iter()
                    .map(|code| self.root.join(code))
                    .collect(),
                params: self.params.clone(),
                mode: Mode::Normal,
            },
            None => Job::Python {
                interpreter: supervisor.config.python.clone(),
                args: self.python_args(),
            },
        };
        supervisor
            .run(&job, self.root, transcript)
            .map_err(|error| match job {
                Job::Python { interpreter, .. } => {
                    explain_python(error, &transcript.text(), &interpreter)
                }
                _ => error,
            })?;
        require_output(self.output)
    }

    fn python_args(&self) -> Vec<String> {
        let mut args = vec![format!("{}/{SCRIPT_FILE}", self.function.block.code)];
        if !self.inputs.is_empty() {
            args.push("-i".into());
            args.extend_from_slice(self.inputs);
        }
        args.extend(["-o".into(), folder::relative_name(self.output, self.root)]);
        // With `=`, argparse takes a value that starts with `-` for a value.
        let dashes = |name: &str| if name.chars().count() == 1 { "-" } else { "--" };
        args.extend(
            self.params
                .iter()
                .map(|(name, value)| format!("{}{name}={value}", dashes(name))),
        );
        args
    }
}

fn require_output(output: &Path) -> Result {
    if !output
        .symlink_metadata()
        .is_ok_and(|metadata| metadata.is_dir())
    {
        return Err(Error::new(
            "the block removed or replaced its output folder",
        ));
    }
    let entries = folder::entries(output)?;
    if entries
        .iter()
        .any(|entry| !entry.metadata.is_dir() && entry.name != SYSTEM_FILE)
    {
        return Ok(());
    }
    Err(Error::new("the block reported success but wrote no file")
        .with_hint("a block writes its result in the output folder"))
}
