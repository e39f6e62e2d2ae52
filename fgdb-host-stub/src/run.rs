//! Runs operations. Every line is checked before the first one runs.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use fgdb_loader::{CallObserver, DrawnSeeds, NativeBlock};

use crate::console::{Console, note, print};
use crate::draft::Draft;
use crate::operations::Operation;
use crate::register::{Library, add_library};
use crate::store::{Category, Origin, Run, Store};

/// `libraries` are registered first, unless a line is wrong.
pub(crate) fn run(store: &mut Store, libraries: &[PathBuf], lines: Vec<Operation>) -> Result<()> {
    let libraries = libraries.iter().map(|path| Library::load(path));
    let libraries: Vec<Library> = libraries.collect::<Result<_>>()?;
    let mut functions: HashMap<_, _> = libraries.iter().map(Library::named_block).collect();

    let mut steps = Vec::new();
    let mut results = HashSet::new();
    let mut seeds = DrawnSeeds::default();
    for line in lines {
        let place = line.place.clone();
        if !functions.contains_key(&line.function) {
            let library = Library::stored(store, &line.function).context(place.clone())?;
            functions.insert(line.function.clone(), library.block);
        }
        for input in &line.inputs {
            let exists = results.contains(input) || store.find(Category::Data, input).is_some();
            ensure!(exists, "{place}: no data block is named `{input}`");
        }
        results.insert(line.result.clone());
        let block = &functions[&line.function];
        steps.push(complete(line, block, &mut seeds).context(place)?);
    }

    for library in &libraries {
        add_library(store, library)?;
    }
    let console = Console::new()?;
    for step in &steps {
        // The line comes first, so that its seed is known even if the block crashes.
        print(step)?;
        let ended = execute(store, &functions[&step.function], step, &console);
        let folder = ended.with_context(|| format!("{}: `{step}` failed", step.place))?;
        print(folder.display())?;
    }
    Ok(())
}

/// Has the block check the line. Returns it as it will run, with a seed if the block takes one.
fn complete(mut line: Operation, block: &NativeBlock, seeds: &mut DrawnSeeds) -> Result<Operation> {
    let name = &line.function;
    // The Python FGDB gives every function an input, so its files have `y=f0(x)`.
    if let ([unused], 0) = (&line.inputs[..], block.input_count()) {
        note(format!(
            "warning: `{name}` takes no input, so `{unused}` is neither used nor recorded"
        ));
        line.inputs.clear();
    }
    block.require_input_count(line.inputs.len())?;
    line.params = block.complete_params(&line.params, seeds)?;
    Ok(line)
}

/// Calls the block in a new folder, and returns the place that this has in the store then.
fn execute(
    store: &mut Store,
    block: &NativeBlock,
    step: &Operation,
    console: &Console,
) -> Result<PathBuf> {
    let code_of = |category, name| {
        let found = store.find(category, name).expect("the line was checked");
        found.code.clone()
    };
    let run = Run {
        function: code_of(Category::Function, &step.function),
        inputs: Vec::from_iter(step.inputs.iter().map(|x| code_of(Category::Data, x))),
        params: step.params.clone(),
    };
    let inputs = Vec::from_iter(run.inputs.iter().map(|code| store.root.join(code)));
    let inputs = Vec::from_iter(inputs.iter().map(PathBuf::as_path));

    ensure!(!console.cancelled(), "cancelled");
    let draft = Draft::new(&store.root)?;
    let ended = block.run(&draft.folder, &inputs, &run.params, console);
    console.clear_progress();
    ended?;
    // A block that never asks has not noticed Ctrl-C.
    ensure!(!console.cancelled(), "cancelled");
    store.add(draft, &step.result, Origin::Run(run))
}
