//! Copying what a user registers into a folder of ours. Only the copy is ever looked at or loaded.

use std::fs;
use std::path::Path;

use serde_json::json;
use walkdir::WalkDir;

use crate::blocks::function::{BLOCK_FILE, NOTATION_FILE, Runtime};
use crate::model::block::{Category, DATA_FILE, SYSTEM_FILE};
use crate::model::error::{Doing, Error, Result};
use crate::model::name;
use crate::model::observer::{Observer, keep_going};
use crate::native::Interface;
use crate::store::stage::{Sealed, Stage};
use crate::system::folder;
use crate::worker::supervise::Supervisor;

const LEFT_OUT: [&str; 3] = [".git", ".venv", "__pycache__"];

/// Stages a function or data block from `source`, under `name` or else its own.
pub(crate) fn stage(
    root: &Path,
    category: Category,
    source: &Path,
    name: Option<&str>,
    supervisor: Supervisor,
) -> Result<Sealed> {
    let staged = || {
        let real = resolve(source)?;
        if real.is_dir() && resolve(root)?.starts_with(&real) {
            return Err(Error::new("it contains the store")
                .with_hint("keep each block in a folder of its own"));
        }
        // `.` and `..` have no name of their own; a link keeps the one that the user gave.
        let named = if source.file_name().is_some() {
            source
        } else {
            &real
        };
        let own = if real.is_dir() {
            named.file_name()
        } else {
            named.file_stem()
        };
        let own = own.unwrap_or_default().to_string_lossy();
        let checked = |name| {
            name::checked(name).map_err(|error| error.with_hint("give it a name with --name"))
        };
        let known = match name {
            Some(name) => Some(name::checked(name)?),
            None if category == Category::Function && !real.is_dir() => None,
            None => Some(checked(&own)?),
        };
        let stage = Stage::new(root, known.as_deref().unwrap_or(&own))?;
        let described = match category {
            Category::Function => {
                function(source, &stage.folder, supervisor)?.map(|interface| interface.name)
            }
            Category::Data => data(source, &stage.folder, supervisor.observer).map(|()| None)?,
            Category::Root => return Err(Error::new("a root is not a block")),
        };
        stage.seal(
            &known.or(described).expect("a library describes itself"),
            category,
            supervisor.observer,
        )
    };
    staged().map_err(|error| error.within(format_args!("cannot add {}", source.display())))
}

pub(crate) fn stage_builtin(root: &Path, name: &str, supervisor: Supervisor) -> Result<Sealed> {
    let stage = Stage::new(root, name)?;
    write(
        &stage.folder,
        BLOCK_FILE,
        &json!({ "builtin": name }).to_string(),
    )?;
    describe(&stage.folder, supervisor)?;
    stage.seal(name, Category::Function, supervisor.observer)
}

/// Copies a function into `target`, and checks that it loads.
pub(crate) fn function(
    source: &Path,
    target: &Path,
    supervisor: Supervisor,
) -> Result<Option<Interface>> {
    copy_function(source, target, supervisor.observer)?;
    if source.is_dir() {
        Runtime::of(target)?.inspect(target, supervisor)
    } else {
        describe(target, supervisor)
    }
}

/// Copies a function's folder, or makes one around a library.
pub(crate) fn copy_function(source: &Path, target: &Path, observer: &dyn Observer) -> Result {
    let real = resolve(source)?;
    if real.is_dir() {
        // Asked first, so that a wrong folder is refused before all of it is copied.
        Runtime::of(&real)?;
        return copy_folder(&real, target, observer);
    }
    let file = source.file_name().unwrap_or_default().to_string_lossy();
    fs::copy(&real, target.join(&*file)).doing("copy", source)?;
    write(target, BLOCK_FILE, &json!({ "library": file }).to_string())
}

fn describe(folder: &Path, supervisor: Supervisor) -> Result<Option<Interface>> {
    let interface = Runtime::of(folder)?.inspect(folder, supervisor)?;
    interface
        .iter()
        .try_for_each(|interface| write(folder, NOTATION_FILE, &interface.notation))?;
    Ok(interface)
}

/// Copies a data folder, or a single CSV file as data.csv.
pub(crate) fn data(source: &Path, target: &Path, observer: &dyn Observer) -> Result {
    let real = resolve(source)?;
    if real.is_dir() {
        copy_folder(&real, target, observer)
    } else if source
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("csv"))
    {
        fs::copy(&real, target.join(DATA_FILE))
            .map(drop)
            .doing("copy", source)
    } else {
        Err(Error::new("it is neither a folder nor a .csv file")
            .with_hint("put the file in a folder, and add that"))
    }
}

fn resolve(source: &Path) -> Result<std::path::PathBuf> {
    let real = source
        .canonicalize()
        .map_err(|error| Error::new(error.to_string()))?;
    if real.is_dir() || real.is_file() {
        Ok(real)
    } else {
        Err(Error::new("it is neither a file nor a folder"))
    }
}

/// Links within the folder are followed. `source` is canonical.
fn copy_folder(source: &Path, target: &Path, observer: &dyn Observer) -> Result {
    let (mut left_out, mut files) = (Vec::new(), 0);
    let mut walk = WalkDir::new(source)
        .min_depth(1)
        .follow_links(true)
        .into_iter();
    while let Some(entry) = walk.next() {
        keep_going(observer)?;
        // A link that leads nowhere is an error of the walk, but is left out all the same.
        let path = &entry
            .as_ref()
            .map_or_else(|error| error.path().unwrap_or(source), |entry| entry.path())
            .to_owned();
        let is_folder = entry.as_ref().is_ok_and(|entry| entry.file_type().is_dir());
        let name = folder::relative_name(path, source);
        if name == SYSTEM_FILE || LEFT_OUT.iter().any(|unwanted| path.ends_with(unwanted)) {
            left_out.push(name);
            if is_folder {
                walk.skip_current_dir();
            }
            continue;
        }
        let entry = entry.doing("read", path)?;
        if entry.path_is_symlink() && !path.canonicalize().doing("read", path)?.starts_with(source)
        {
            return Err(
                Error::new(format!("the link `{name}` leads out of the folder"))
                    .with_hint("replace it with a copy, so that the block holds all that it needs"),
            );
        }
        let copy = target.join(
            path.strip_prefix(source)
                .expect("the walk stays below its start"),
        );
        if is_folder {
            fs::create_dir(&copy).doing("create", &copy)?;
        } else if entry.file_type().is_file() {
            fs::copy(path, &copy).doing("copy", path)?;
            files += 1;
        } else {
            return Err(Error::new(format!(
                "`{name}` is neither a file nor a folder"
            )));
        }
    }
    if !left_out.is_empty() {
        left_out.sort();
        observer.warning(&format!("left out of the block: {}", left_out.join(", ")));
    }
    if files == 0 {
        Err(Error::new("the folder holds no file"))
    } else {
        Ok(())
    }
}

fn write(folder: &Path, file: &str, line: &str) -> Result {
    fs::write(folder.join(file), format!("{line}\n")).doing("write", &folder.join(file))
}
