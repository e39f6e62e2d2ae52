//! Whether a function takes the inputs and parameters that a line gives it.

use fgdb_block::Manifest;
use fgdb_store::records::Params;
use fgdb_store::syntax::name;
use fgdb_store::{Error, Result};

use crate::blocks::current::as_seen_by_step;
use crate::blocks::function::{Function, Program};
use crate::plan::syntax::parser::Reference;
use crate::platform;
use crate::script::flags;

pub(super) struct AcceptedInputs {
    /// How many of the given inputs the function gets.
    pub(super) used: usize,
    pub(super) warning: Option<String>,
}

pub(super) fn check_inputs(function: &Function, given: &[Reference]) -> Result<AcceptedInputs> {
    let name = &function.block.name;
    let mut accepted = AcceptedInputs {
        used: given.len(),
        warning: None,
    };
    let taken = function.program.input_count().unwrap_or(given.len());
    if taken == given.len() {
        return Ok(accepted);
    }
    // The Python FGDB gave every block one input, so one is always allowed where it can be.
    match (given, &function.program) {
        ([only], _) if taken == 0 => {
            accepted.used = 0;
            accepted.warning = Some(format!(
                "`{name}` takes no input, so `{only}` is neither used nor recorded"
            ));
        }
        ([_], Program::Command(script)) if !script.is_declared => {
            let warning = format!("the func.txt of `{name}` names {taken} inputs; it gets one");
            accepted.warning = Some(warning);
        }
        _ => return Err(wrong_input_count(function, taken, given.len())),
    }
    Ok(accepted)
}

fn wrong_input_count(function: &Function, taken: usize, given: usize) -> Error {
    let name = &function.block.name;
    let noun = if taken == 1 { "input" } else { "inputs" };
    let hint = match &function.program {
        Program::Native { interface, .. } => format!("its notation is `{}`", interface.notation),
        Program::Command(_) => "its notation, in block.json or func.txt, says so; \
                                `y=f(x, ...)` there allows any number"
            .into(),
    };
    Error::new(format!("`{name}` takes {taken} {noun}, not {given}")).with_hint(hint)
}

pub(super) fn check_parameter(function: &Function, name: &str, value: &str) -> Result {
    match function.program.manifest() {
        Some(manifest) => check_declared(manifest, name, &function.as_passed(name, value.into())),
        None => check_undeclared(name),
    }
}

/// Refuses a step whose arguments the system could not pass to a script.
pub(super) fn check_command_length(
    function: &Function,
    input_count: usize,
    params: &Params,
) -> Result {
    let Some(script) = function.script() else {
        return Ok(());
    };
    let code = &as_seen_by_step(&function.block.code);
    let inputs = vec![code.clone(); input_count];
    let args = script.arguments(code, &inputs, code, params)?;
    if platform::fits_command_line(&args) {
        return Ok(());
    }
    let name = &function.block.name;
    let without_inputs = script.arguments(code, &[], code, params)?;
    if !platform::fits_command_line(&without_inputs) {
        let error = Error::new(format!(
            "the parameters of `{name}` are too long for a command line"
        ));
        return Err(error.with_hint("put long text in a data block, and give that as an input"));
    }
    let message = format!("{input_count} inputs are too many for the command line of `{name}`");
    let hint = "make them a family and pass `x[*]`, or merge them in groups first";
    Err(Error::new(message).with_hint(hint))
}

fn check_declared(manifest: &Manifest, name: &str, value: &str) -> Result {
    let Err(refusal) = manifest.resolve([(name, value)]) else {
        return Ok(());
    };
    let error = Error::new(refusal.to_string());
    match meant_parameter(manifest, name) {
        Some(meant) if meant != name => Err(error.with_hint(format!("did you mean `{meant}`?"))),
        _ => Err(error),
    }
}

/// The parameter that has this alias, or else the one with the nearest name.
fn meant_parameter<'a>(manifest: &'a Manifest, name: &str) -> Option<&'a str> {
    for parameter in &manifest.parameters {
        if parameter.aliases.iter().any(|alias| alias == name) {
            return Some(&parameter.name);
        }
    }
    let known = manifest.parameters.iter().map(|known| known.name.as_str());
    name::nearest(name, known)
}

fn check_undeclared(name: &str) -> Result {
    let Some(flag) = flags::abbreviated_by(name) else {
        return Ok(());
    };
    let letter = &flag[..1];
    let message = format!("parameter `{name}` would be taken for `-{letter}` or `--{flag}`");
    let hint = "the host passes those itself; give the parameter another name";
    Err(Error::new(message).with_hint(hint))
}
