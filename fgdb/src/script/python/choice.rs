//! Which Python the user means. docs/fgdb/scripts.md has this rule, the same on every system.

use std::path::{Path, PathBuf};
use std::{env, fs};

use fgdb_store::files::{VENV_FILE, real_path};
use fgdb_store::places::project_folder;

use crate::platform;

/// Where an environment has its interpreter. On Windows, conda has it at the top.
const INTERPRETERS: &[&str] = if cfg!(windows) {
    &[r"Scripts\python.exe", "python.exe"]
} else {
    &["bin/python"]
};
/// `uv tool install` and pipx leave these in an environment that holds only their tool.
const TOOL_FILES: [&str; 2] = ["uv-receipt.toml", "pipx_metadata.json"];
/// This marks the top of a cache.
const CACHE_FILE: &str = "CACHEDIR.TAG";
const PROJECT_ENVIRONMENT: &str = ".venv";

/// The interpreter of the first of these environments that exists: the one in which `program` is
/// installed, the activated one, and the `.venv` of the current folder or of the store's project.
pub fn users_python(program: &Path, store: &Path) -> Option<PathBuf> {
    let mut candidates = Vec::new();
    // Only Linux gives a program's own path without links.
    let real_program = if program.is_symlink() {
        real_path(program)
    } else {
        program.into()
    };
    let installed_in = real_program.ancestors().nth(2).map(PathBuf::from);
    candidates.extend(installed_in.filter(|folder| !is_of_a_tool(folder)));
    for variable in ["VIRTUAL_ENV", "CONDA_PREFIX"] {
        let activated = env::var_os(variable).map(PathBuf::from);
        let activated = activated.filter(|folder| folder.is_absolute());
        candidates.extend(activated.map(extended_environment));
    }
    for project in env::current_dir()
        .ok()
        .into_iter()
        .chain([project_folder(store).into()])
    {
        let folder = project.join(PROJECT_ENVIRONMENT);
        // Anyone could have put a program there, in a folder that several users share.
        if !platform::belongs_to_another_user(&folder) {
            candidates.push(folder);
        }
    }
    candidates.iter().find_map(|folder| interpreter_of(folder))
}

/// Whether the environment was made only to run a tool. `uvx` and `uv run --with` make such ones two
/// folders below the top of uv's cache.
fn is_of_a_tool(environment: &Path) -> bool {
    let has_receipt = TOOL_FILES
        .iter()
        .any(|file| environment.join(file).is_file());
    let cache = environment.ancestors().nth(2);
    has_receipt || cache.is_some_and(|cache| cache.join(CACHE_FILE).is_file())
}

/// `uv run --with` activates a temporary environment that extends the project's. This gives the
/// project's then, and else the environment itself.
fn extended_environment(environment: PathBuf) -> PathBuf {
    let settings = fs::read_to_string(environment.join(VENV_FILE)).unwrap_or_default();
    let extended = settings
        .lines()
        .find_map(|line| line.strip_prefix("extends-environment = "));
    extended.map_or(environment, PathBuf::from)
}

/// `None` for a folder that is no environment. Nor does conda's `base` count, which has `condabin`:
/// it is activated in every shell, whatever the user means.
fn interpreter_of(folder: &Path) -> Option<PathBuf> {
    let is_of_conda = folder.join("conda-meta").is_dir() && !folder.join("condabin").is_dir();
    if !is_of_conda && !folder.join(VENV_FILE).is_file() {
        return None;
    }
    let mut interpreters = INTERPRETERS.iter().map(|file| folder.join(file));
    interpreters.find(|python| python.is_file())
}
