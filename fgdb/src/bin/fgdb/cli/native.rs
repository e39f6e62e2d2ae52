//! `check` and `wrap`, which work on a native block without a store.

use std::path::{Path, PathBuf};

use fgdb_host::{Error, Result, Verdict, WrapOptions};
use serde_json::json;

use crate::cli::console::Console;
use crate::invocation::{F0_NAME, Invocation, absolute, all_absolute, f0_library};
use crate::wording::plural;

pub(super) fn check(
    invocation: &Invocation,
    console: &Console,
    path: &Path,
    inputs: &[PathBuf],
) -> Result {
    let inputs = all_absolute(inputs)?;
    let checks = fgdb_host::check(&absolute(path)?, &inputs, &invocation.config, console)?;
    let mut failed = 0;
    for check in &checks {
        let line = format!("{:14}  {:16}  {}", check.status, check.check, check.reason);
        console.result(check, line);
        if check.status == Verdict::Fail {
            failed += 1;
        }
    }
    if failed > 0 {
        let message = format!("the block failed {}", plural(failed, "check"));
        return Err(Error::new(message));
    }
    Ok(())
}

pub(super) fn wrap(
    invocation: &Invocation,
    console: &Console,
    library: &Path,
    output: &Path,
    fixed: Vec<(String, String)>,
) -> Result {
    let mut options = WrapOptions::default();
    options
        .extra_files
        .insert(F0_NAME.into(), &f0_core::PYTHON_FILES);
    for (name, value) in fixed {
        if options.fixed.insert(name.clone(), value).is_some() {
            return Err(Error::new(format!("parameter `{name}` is given twice")));
        }
    }
    let output = absolute(output)?;
    let library = if library.as_os_str() == F0_NAME && !library.is_file() {
        f0_library(&invocation.config)?
    } else {
        absolute(library)?
    };
    let name = fgdb_host::wrap(&library, &output, &options, &invocation.config, console)?;
    let path = output.display().to_string();
    let line = format!("wrapped `{name}` in {path}");
    console.result(&json!({ "name": name, "path": path }), line);
    Ok(())
}
