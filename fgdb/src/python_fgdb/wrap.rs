//! Turns a native block into a folder that the Python FGDB can run.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use fgdb_block::Manifest;
use fgdb_store::files::{folder, retrying};
use fgdb_store::places::guard_output;
use fgdb_store::records::Params;
use fgdb_store::{Error, Result, WithPath};
use serde_json::json;

use crate::blocks::function::as_passed;
use crate::blocks::intake;
use crate::blocks::single_script::SingleScript;
use crate::blocks::source::write_line;
use crate::config::Config;
use crate::observer::Observer;
use crate::script::declared::{BLOCK_FILE, SCRIPT_FILE};
use crate::script::flags;
use crate::worker::protocol::{Answer, Job, NativeSource};
use crate::worker::supervise::Supervisor;

const SCRIPT: &str = include_str!("func.py");
/// The modules of the Python package that func.py imports, each after those that it needs.
const MODULES: [&str; 4] = [
    include_str!("../../python/fgdb/_error.py"),
    include_str!("../../python/fgdb/_abi.py"),
    include_str!("../../python/fgdb/_values.py"),
    include_str!("../../python/fgdb/_native.py"),
];
/// A file that may be replaced has this in its first line, so it never changes.
const MARK: &str = "Written by `fgdb wrap`.";

/// What a wrapped folder has beside the block.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WrapOptions {
    /// Parameters that hold unless a call gives other values.
    pub fixed: Params,
    /// More files for a block of that name: the name and the text of each.
    pub extra_files: BTreeMap<String, &'static [(&'static str, &'static str)]>,
}

/// Writes the library, block.json, func.txt and func.py in `output`, and returns the block's name.
/// `output` must be new, an earlier wrapping, or hold only hidden names such as `.venv`. Both paths
/// are absolute.
pub fn wrap(
    library: &Path,
    output: &Path,
    options: &WrapOptions,
    config: &Config,
    observer: &dyn Observer,
) -> Result<String> {
    let supervisor = Supervisor::new(config, observer);
    write_folder(library, output, options, supervisor)
        .map_err(|error| error.within(format_args!("cannot wrap {}", library.display())))
}

fn write_folder(
    library: &Path,
    output: &Path,
    options: &WrapOptions,
    supervisor: Supervisor,
) -> Result<String> {
    if library.is_dir() {
        return Err(Error::new("it is a folder, not a shared library"));
    }
    if SingleScript::at(library).is_some_and(|script| script.is_python()) {
        return Err(Error::new("it is a Python file, not a shared library"));
    }
    guard_output(output)?;
    if has_visible_files(output) && !is_wrapping(output) {
        let error = Error::new(format!("{} holds other files", output.display()));
        return Err(error.with_hint("name a new folder"));
    }
    // The files are made near the output, so that a rename can replace a library that is loaded.
    let near = output
        .ancestors()
        .find(|folder| folder.is_dir())
        .unwrap_or(output);
    let draft = tempfile::Builder::new()
        .prefix(".fgdb-wrap")
        .tempdir_in(near)
        .with_path("write in", near)?;
    let interface = intake::take_library(library, draft.path(), supervisor)?;
    refuse_reserved_flags(&interface.manifest)?;
    if !options.fixed.is_empty() {
        let file = library.file_name().unwrap_or_default().to_string_lossy();
        let copy = draft.path().join(&*file);
        let fixed = accepted(&options.fixed, &interface.manifest, &copy, supervisor)?;
        let declaration = json!({ "library": file, "set": fixed });
        write_line(draft.path(), BLOCK_FILE, &declaration.to_string())?;
    }
    fs::write(draft.path().join(SCRIPT_FILE), script()).with_path("write in", near)?;
    let extra_files = options.extra_files.get(&interface.name).copied();
    for (name, text) in extra_files.unwrap_or_default() {
        let path = output.join(name);
        if path.exists() && !is_marked(&path) {
            let error = Error::new(format!("that would replace your {}", path.display()));
            return Err(error.with_hint("rename it, or name a new folder"));
        }
        fs::write(draft.path().join(name), text).with_path("write in", near)?;
    }

    fs::create_dir_all(output).with_path("create", output)?;
    // Those of an earlier wrapping must not be left to call another block.
    for (name, _) in options.extra_files.values().copied().flatten() {
        let path = output.join(name);
        if extra_files.is_none() && is_marked(&path) {
            retrying::remove_file(&path).with_path("remove", &path)?;
        }
    }
    for entry in folder::entries(draft.path())? {
        retrying::rename(&entry.path, output.join(&entry.name)).with_path("write in", output)?;
    }
    Ok(interface.name)
}

fn has_visible_files(folder: &Path) -> bool {
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
}

fn is_wrapping(folder: &Path) -> bool {
    folder.join(BLOCK_FILE).is_file() && is_marked(&folder.join(SCRIPT_FILE))
}

fn is_marked(file: &Path) -> bool {
    let text = fs::read_to_string(file).unwrap_or_default();
    text.lines().next().is_some_and(|line| line.contains(MARK))
}

/// The parameters as the block gets them, once its manifest and its library have accepted them.
fn accepted(
    given: &Params,
    manifest: &Manifest,
    library: &Path,
    supervisor: Supervisor,
) -> Result<Params> {
    let mut params = Params::new();
    for (name, value) in given {
        let declared = manifest.parameters.iter().find(|one| one.name == *name);
        let value = as_passed(declared, value.clone());
        let checked = manifest.resolve([(&**name, &*value)]);
        checked.map_err(|refusal| Error::new(refusal.to_string()))?;
        params.insert(name.clone(), value);
    }
    let job = Job::Validate {
        source: NativeSource::Library(library.into()),
        sets: vec![params.clone()],
    };
    match supervisor.ask(&job, library)? {
        Answer::Refused { error, .. } => Err(error),
        _ => Ok(params),
    }
}

fn refuse_reserved_flags(manifest: &Manifest) -> Result {
    for parameter in &manifest.parameters {
        for name in parameter.aliases.iter().chain([&parameter.name]) {
            if flags::is_reserved(name) {
                let message =
                    format!("its parameter `{name}` would be taken for a flag of func.py itself");
                return Err(Error::new(message));
            }
        }
    }
    Ok(())
}

/// func.py as one file that needs no package: the modules' code takes the place of their import.
fn script() -> String {
    let is_own_import = |line: &&str| line.starts_with("from fgdb.");
    let mut lines: Vec<_> = SCRIPT
        .lines()
        .take_while(|line| !is_own_import(line))
        .collect();
    let start_length = lines.len();
    for module in MODULES {
        let code = module
            .lines()
            .skip_while(|line| !line.starts_with("from __future__"));
        lines.extend(code.skip(1));
        lines.push("");
    }
    lines.extend(SCRIPT.lines().skip(start_length));
    lines.retain(|line| !is_own_import(line));
    lines.join("\n") + "\n"
}
