//! Adds the blocks that a plan brings with it, before its first step.

use fgdb_store::records::Category;
use fgdb_store::{Result, Writer, commit_members, commit_study_file};

use crate::blocks::intake;
use crate::plan::Plan;
use crate::plan::data_lines::DataLine;
use crate::worker::supervise::Supervisor;

pub(super) fn register_all(
    store: &Writer,
    plan: &mut Plan,
    reuse: bool,
    supervisor: Supervisor,
) -> Result {
    let observer = supervisor.observer;
    record_study_file(store, plan, reuse)?;
    for pending in plan.pending.drain(..) {
        let function = &mut plan.functions[pending.function];
        let mut added = intake::register(store, pending.sealed, observer)?;
        added.builtin = function.program.is_builtin();
        observer.registered(&added);
        function.block = added.block;
    }
    for data in &mut plan.data {
        let (line, column) = (data.source.line, data.source.path.column);
        let registered = register_data(store, data, supervisor);
        registered.map_err(|error| plan.operations.locate(line, column, error))?;
    }
    Ok(())
}

/// A file of plain lines that is run without `reuse` governs nothing, since the Python FGDB's users
/// write operation.txt anew for each run.
fn record_study_file(store: &Writer, plan: &Plan, reuse: bool) -> Result {
    let operations = plan.operations;
    let names = operations.names();
    let mut of_flags = Vec::new();
    for pending in &plan.pending {
        let name = (Category::Function, pending.sealed.block().name.clone());
        if !names.contains(&name) {
            of_flags.push(name);
        }
    }
    commit_study_file(store, of_flags, None)?;
    let file = operations.file.as_deref();
    commit_study_file(
        store,
        names,
        file.filter(|_| reuse || operations.is_study()),
    )
}

fn register_data(store: &Writer, data: &mut DataLine, supervisor: Supervisor) -> Result {
    for file in data.files.iter_mut().filter(|file| file.code.is_none()) {
        let sealed = intake::stage(
            &store.root,
            Category::Data,
            &file.path,
            Some(&file.name),
            supervisor,
        )?;
        let added = intake::register(store, sealed, supervisor.observer)?;
        supervisor.observer.registered(&added);
        file.code = Some(added.block.code);
    }
    let mut members = Vec::new();
    for (member, file) in data
        .members(store.guess_next_timestamp())
        .into_iter()
        .zip(&data.files)
    {
        members.push((
            member,
            store.block(file.code.as_ref().expect("it was added"))?,
        ));
    }
    commit_members(store, &members)
}
