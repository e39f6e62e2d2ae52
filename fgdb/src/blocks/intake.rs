//! Taking a block in: it is staged under its name, and then registered.

use std::path::Path;

use fgdb_store::files::have_same_content;
use fgdb_store::records::{AddEffect, Added, Block, Category};
use fgdb_store::syntax::name;
use fgdb_store::{Auditor, Error, Result, Sealed, Stage, Writer, commit_added, commit_source};
use serde_json::json;

use crate::blocks::function::Program;
use crate::blocks::outside::warn_of_outside_libraries;
use crate::blocks::single_script::SingleScript;
use crate::blocks::source::{copy_data, copy_function, require_addable, write_line};
use crate::blocks::watch;
use crate::observer::Observer;
use crate::script::declared::{BLOCK_FILE, NOTATION_FILE};
use crate::worker::protocol::Interface;
use crate::worker::supervise::Supervisor;

/// Before a name, this stands for a built-in block where the path of a function is expected.
pub(crate) const BUILTIN_PREFIX: &str = "builtin:";

/// Stages a function or data block from `source`, under the folded `name` or else its own.
pub(crate) fn stage(
    root: &Path,
    category: Category,
    source: &Path,
    name: Option<&str>,
    supervisor: Supervisor,
) -> Result<Sealed> {
    // An edit during the copy must not go unnoticed, so the source is looked at first.
    let before = watch::look_at(category, source);
    let mut sealed = stage_source(root, category, source, name, supervisor)
        .map_err(|error| error.within(format_args!("cannot add {}", source.display())))?;
    sealed.source = before;
    Ok(sealed)
}

/// Stages the built-in block `builtin` under `name`.
pub(crate) fn stage_builtin(
    root: &Path,
    builtin: &str,
    name: &str,
    supervisor: Supervisor,
) -> Result<Sealed> {
    let stage = Stage::new(root, name)?;
    let declaration = json!({ "builtin": builtin }).to_string();
    write_line(&stage.folder, BLOCK_FILE, &declaration)?;
    write_notation(&stage.folder, supervisor)?;
    Sealed::new(stage, name, Category::Function, &supervisor.observer)
}

/// Registers a staged block. Equal content still replaces a block that is damaged.
pub(crate) fn register(store: &Writer, sealed: Sealed, observer: &dyn Observer) -> Result<Added> {
    let source = sealed.source.clone();
    let to_restore = to_restore(store, sealed.block())?;
    for block in &to_restore {
        fgdb_store::restore(store, block, &sealed.block().path, &observer)?;
    }
    // Unless the name means one of those, it gets a block of its own, whose folder records that.
    let mut added = commit_added(store, sealed, |twin| {
        Auditor::new(store, &observer).is_intact(twin)
    })?;
    for block in to_restore {
        if block.code == added.block.code {
            added.effect = AddEffect::Restored;
        } else {
            observer.warning(&format!(
                "the dropped block {block} had this content, and is restored"
            ));
        }
    }
    if let Some(source) = source
        && let Err(error) = commit_source(store, &added.block, &source)
    {
        observer.warning(&format!(
            "a later change to its source will not be noticed: {error}"
        ));
    }
    Ok(added)
}

/// The dropped blocks that adding this one restores: the name's own, and those that were added. A
/// computed one is taken only if there is no other, since thousands may be alike.
fn to_restore(store: &Writer, new: &Block) -> Result<Vec<Block>> {
    let mut twins = store.dropped_twins(new)?;
    let current = store.by_name(new.category, &new.name)?;
    if let Some(current) = &current
        && !current.dropped
        && have_same_content(current, new)
    {
        return Ok(Vec::new());
    }
    let mut chosen = Vec::new();
    for twin in &twins {
        let has_the_name = current
            .as_ref()
            .is_some_and(|current| current.code == twin.code);
        if has_the_name || store.origin(twin)?.is_none() {
            chosen.push(twin.clone());
        }
    }
    twins.truncate(1);
    Ok(if chosen.is_empty() { twins } else { chosen })
}

/// Makes `target` the folder of the function in a library, and returns what that says of itself.
pub(crate) fn take_library(
    library: &Path,
    target: &Path,
    supervisor: Supervisor,
) -> Result<Interface> {
    copy_function(library, target, supervisor.observer)?;
    let interface = write_notation(target, supervisor)?;
    warn_of_outside_libraries(target, supervisor)?;
    Ok(interface)
}

fn stage_source(
    root: &Path,
    category: Category,
    source: &Path,
    given_name: Option<&str>,
    supervisor: Supervisor,
) -> Result<Sealed> {
    let observer = supervisor.observer;
    let given_name = given_name.map(String::from);
    if category == Category::Function
        && let Some(builtin) = source.to_string_lossy().strip_prefix(BUILTIN_PREFIX)
    {
        let name = given_name.as_deref().unwrap_or(builtin);
        return stage_builtin(root, builtin, name, supervisor);
    }
    let real = require_addable(root, source)?;
    let own_name = own_name(source, &real);

    if category == Category::Function && real.is_file() && SingleScript::at(source).is_none() {
        // A library is named after its function, which is known only once it is loaded.
        let stage = Stage::new(root, given_name.as_ref().unwrap_or(&own_name))?;
        let interface = take_library(source, &stage.folder, supervisor)?;
        return Sealed::new(
            stage,
            &given_name.unwrap_or(interface.name),
            category,
            &observer,
        );
    }

    let name = match given_name {
        Some(name) => name,
        None => name::checked(&own_name)
            .map_err(|error| error.with_hint("give it a name with --name"))?,
    };
    let stage = Stage::new(root, &name)?;
    // Where letter case is ignored, this keeps a System.json from being replaced unnoticed.
    stage.write_system_file(&name, category)?;
    match category {
        Category::Function => {
            copy_function(source, &stage.folder, observer)?;
            Program::inspect(&stage.folder, supervisor)?;
            warn_of_outside_libraries(&stage.folder, supervisor)?;
        }
        Category::Data => copy_data(source, &stage.folder, observer)?,
        Category::Root => return Err(Error::new("a root is not a block")),
    }
    Sealed::new(stage, &name, category, &observer)
}

/// The name of a folder, or that of a file without its extension. `real` is the canonical path.
fn own_name(source: &Path, real: &Path) -> String {
    // `.` and `..` have no name of their own, but a link keeps the one that the user gave.
    let named = if source.file_name().is_some() {
        source
    } else {
        real
    };
    let name = if real.is_dir() {
        named.file_name()
    } else {
        named.file_stem()
    };
    name.unwrap_or_default().to_string_lossy().into_owned()
}

/// Loads the native block in a folder that we made, and writes its func.txt.
fn write_notation(folder: &Path, supervisor: Supervisor) -> Result<Interface> {
    let Program::Native { interface, .. } = Program::inspect(folder, supervisor)? else {
        unreachable!("the folder has our block.json");
    };
    write_line(folder, NOTATION_FILE, &interface.notation)?;
    Ok(interface)
}
