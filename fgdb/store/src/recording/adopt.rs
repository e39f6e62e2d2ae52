//! Records the blocks of the Python FGDB, whose history is only the edges of two graphs.

use std::collections::HashMap;

use crate::folders::new_block::NewBlock;
use crate::journal::event::Event;
use crate::model::block::{Block, Category, Edge, Roots};
use crate::model::error::Result;
use crate::model::name;
use crate::model::run::{Outcome, Params, Run, RunRecord};
use crate::recording::record::PrintedIn;
use crate::recording::transaction::Transaction;

/// All that one import records.
pub struct Adoption {
    /// The codes of the roots in the pickle.
    pub roots: Roots,
    /// In the Python FGDB's order.
    pub blocks: Vec<NewBlock>,
    /// The place of every code in that order, also of those that were adopted before.
    pub order: HashMap<String, usize>,
    /// The OG edges that end in each code.
    pub incoming: HashMap<String, Vec<Edge>>,
    /// The MG edges from a code to itself.
    pub loops: Vec<Edge>,
    /// The parameters that a wrapped block has left in the result of each code.
    pub params: HashMap<String, Params>,
}

impl Adoption {
    /// Records one of its blocks, with its name and its run.
    ///
    /// A code that was given out twice in one second has the edges of both uses. The run is made of
    /// those from earlier blocks. The others are kept for the graph alone, so no lineage has a
    /// cycle.
    pub(crate) fn record_block(&self, transaction: &Transaction, new: &NewBlock) -> Result {
        // Another import may have recorded it meanwhile.
        if transaction.by_code(&new.block.code)?.is_some() {
            return Ok(());
        }
        let edges = self.incoming.get(&new.block.code);
        let edges = edges.map(Vec::as_slice).unwrap_or_default();
        let function = function_in(edges, &self.roots);
        let mut inputs = Vec::new();
        for edge in edges.iter().filter(|edge| edge.from != self.roots.og) {
            let is_of_the_run = function.is_some() && edge.function.as_deref() == function;
            match transaction.by_code(&edge.from)? {
                Some(input) if is_of_the_run => inputs.push(input),
                _ => record_edge(transaction, "og", edge)?,
            }
        }

        transaction.record(&Event::from(new))?;
        let block = transaction.block(&new.block.code)?;
        self.record_name(transaction, &block)?;
        if let Some(function) = function
            && block.category == Category::Data
        {
            let record = RunRecord {
                function: function.into(),
                inputs: inputs.iter().map(|input| input.code.clone()).collect(),
                input_names: inputs.iter().map(|input| input.name.clone()).collect(),
                params: self.params.get(&block.code).cloned(),
                finished: block.created.clone(),
                ..RunRecord::default()
            };
            let run = Run::new(&block.name, record, Outcome::Computed((&block).into()));
            transaction.record_run(&run, &block.code, PrintedIn::Journal)?;
        }
        Ok(())
    }

    pub(crate) fn record_loops(&self, transaction: &Transaction) -> Result {
        for edge in &self.loops {
            record_edge(transaction, "mg", edge)?;
        }
        Ok(())
    }

    fn record_name(&self, transaction: &Transaction, block: &Block) -> Result {
        // A block whose name cannot be written here is reached by its code.
        let Ok(name) = name::checked(&block.name) else {
            return Ok(());
        };
        let position = |block: &Block| self.order.get(&block.code);
        let mut timestamp = timestamp_of(block);
        match transaction.by_name(block.category, &name)? {
            // Its folder has come back after a later version was adopted, which keeps the name.
            Some(current) if position(&current) >= position(block) => return Ok(()),
            // Among the blocks of the pickle its order counts, whatever their times say.
            Some(current) if position(&current).is_some() => {
                let timestamps = transaction.binding_timestamps(block.category, &name)?;
                timestamp = timestamps.into_iter().fold(timestamp, i64::max);
            }
            _ => {}
        }
        transaction.record_name(&name, block, timestamp, None)
    }
}

fn record_edge(transaction: &Transaction, graph: &str, edge: &Edge) -> Result {
    transaction.record(&Event::Edge {
        graph: graph.into(),
        edge: edge.clone(),
    })?;
    Ok(())
}

/// The function that made the block in which the edges end, unless that block was added.
fn function_in<'a>(edges: &'a [Edge], roots: &Roots) -> Option<&'a str> {
    let marks_an_addition = |edge: &Edge| edge.from == roots.og && edge.function.is_none();
    if edges.iter().any(marks_an_addition) {
        return None;
    }
    edges.iter().find_map(|edge| edge.function.as_deref())
}

/// When the Python FGDB made the block, or 0 if that is not known.
pub(crate) fn timestamp_of(block: &Block) -> i64 {
    let created = block.created.as_deref().unwrap_or_default();
    created.parse().map_or(0, jiff::Timestamp::as_microsecond)
}
