//! Records the blocks of the Python FGDB, whose history is only the edges of two graphs.

use std::collections::HashMap;

use crate::commit::record::PrintedIn;
use crate::folders::new_block::NewBlock;
use crate::journal::event::Event;
use crate::model::block::{Block, Category, Edge};
use crate::model::error::Result;
use crate::model::name;
use crate::model::run::{Execution, Outcome, Params, Run, RunRequest};
use crate::{Roots, Store, Transaction};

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

impl Store {
    /// Records all of it or nothing.
    pub fn adopt(&self, adoption: &Adoption) -> Result {
        self.write_with_roots(Some(&adoption.roots), |transaction| {
            for new in &adoption.blocks {
                transaction.record_adopted(new, adoption)?;
            }
            transaction.record_loops(adoption)
        })
    }
}

impl Transaction<'_> {
    pub(crate) fn record_loops(&self, adoption: &Adoption) -> Result {
        for edge in &adoption.loops {
            self.record_edge("mg", edge)?;
        }
        Ok(())
    }

    /// A code that was given out twice in one second has the edges of both uses. The run is made of
    /// those from earlier blocks. The others are kept for the graph alone, so no lineage has a
    /// cycle.
    pub(crate) fn record_adopted(&self, new: &NewBlock, adoption: &Adoption) -> Result {
        // Another import may have recorded it meanwhile.
        if self.by_code(&new.block.code)?.is_some() {
            return Ok(());
        }
        let edges = adoption.incoming.get(&new.block.code);
        let edges = edges.map(Vec::as_slice).unwrap_or_default();
        let function = function_of(edges, &adoption.roots);
        let mut inputs = Vec::new();
        for edge in edges.iter().filter(|edge| edge.from != adoption.roots.og) {
            let is_of_the_run = function.is_some() && edge.function.as_deref() == function;
            match self.by_code(&edge.from)? {
                Some(input) if is_of_the_run => inputs.push(input),
                _ => self.record_edge("og", edge)?,
            }
        }

        self.record(&Event::from(new))?;
        let block = self.block(&new.block.code)?;
        self.record_earlier_drop(&block, false)?;
        self.record_adopted_name(&block, adoption)?;
        if let Some(function) = function
            && block.category == Category::Data
        {
            let request = RunRequest {
                params: adoption.params.get(&block.code).cloned(),
                ..RunRequest::new(&block.name, function, &inputs)
            };
            let execution = Execution {
                finished: block.created.clone(),
                ..Execution::default()
            };
            let outcome = Outcome::Computed((&block).into());
            let run = Run::new(request, execution, outcome);
            self.record_run(&run, &block.code, None, PrintedIn::Journal)?;
        }
        Ok(())
    }

    fn record_adopted_name(&self, block: &Block, adoption: &Adoption) -> Result {
        // A block whose name cannot be written here is reached by its code.
        let Ok(name) = name::checked(&block.name) else {
            return Ok(());
        };
        // One whose folder came back after a later version was adopted does not take the name back.
        let position = |block: &Block| adoption.order.get(&block.code);
        let mut moment = moment_of(block);
        match self.by_name(block.category, &name)? {
            Some(current) if position(&current) >= position(block) => return Ok(()),
            // Among the blocks of the pickle its order counts, whatever their times say.
            Some(current) if position(&current).is_some() => {
                let moments = self.current_moments(block.category, &name)?;
                moment = moments.into_iter().fold(moment, i64::max);
            }
            _ => {}
        }
        self.record_name(&name, block, moment, None)
    }

    fn record_edge(&self, graph: &str, edge: &Edge) -> Result {
        let (graph, edge) = (graph.into(), edge.clone());
        self.record(&Event::Edge { graph, edge })?;
        Ok(())
    }
}

/// The function that made the block in which the edges end, unless that block was added.
fn function_of<'a>(edges: &'a [Edge], roots: &Roots) -> Option<&'a str> {
    let marks_an_addition = |edge: &Edge| edge.from == roots.og && edge.function.is_none();
    if edges.iter().any(marks_an_addition) {
        return None;
    }
    edges.iter().find_map(|edge| edge.function.as_deref())
}

/// When the Python FGDB made the block, or 0 if that is not known.
pub(crate) fn moment_of(block: &Block) -> i64 {
    let created = block.created.as_deref().unwrap_or_default();
    created.parse().map_or(0, jiff::Timestamp::as_microsecond)
}
