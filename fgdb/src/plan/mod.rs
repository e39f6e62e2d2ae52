//! What a checked operation file comes to: functions, and lines that call them.
//!
//! A step's id is its number in the order of the file, from 0. Each step of a sweep is spelled out
//! only when it is needed. So a plan is as large as its lines and lists, however many steps and
//! inputs it has.

mod arguments;
pub(crate) mod comparison;
pub(crate) mod data_lines;
mod file_pattern;
mod functions;
pub(crate) mod planner;
mod replaced;
mod scope;
mod seeds;
pub(crate) mod selection;
mod shape;
mod stale;
mod sweep;
pub(crate) mod syntax;
#[cfg(test)]
mod tests;
mod validation;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use fgdb_block::host::SEED;
use fgdb_store::records::{Gathered, Member, Params, argument_names};
use fgdb_store::syntax::operation_line;
use fgdb_store::{Error, Sealed};

use crate::blocks::function::Function;
use crate::plan::data_lines::DataLine;
use crate::plan::seeds::DerivedSeeds;
use crate::plan::selection::{Input, Selection};
use crate::plan::shape::Shape;
use crate::plan::syntax::operations::Operations;
use crate::plan::syntax::parser::{Operation, Param, Value};

#[derive(Clone, Copy)]
enum Purpose<'a> {
    Run,
    /// The plan is only compared with the store's records. So no stored block or source is checked,
    /// and a new function is staged in this folder, outside the store.
    Compare {
        scratch: &'a Path,
    },
}

impl Purpose<'_> {
    fn is_run(self) -> bool {
        matches!(self, Self::Run)
    }
}

pub(crate) struct Plan<'a> {
    pub(super) operations: &'a Operations,
    pub(super) functions: Vec<Function>,
    /// The functions to register before the first step.
    pub(super) pending: Vec<Pending>,
    pub(super) data: Vec<DataLine<'a>>,
    pub(super) lines: Vec<Line<'a>>,
    /// The references to stored blocks that the lines read by name.
    pub(super) stored_inputs: BTreeSet<String>,
}

pub(super) struct Pending {
    /// Its position in the plan's `functions`.
    pub(super) function: usize,
    pub(super) sealed: Sealed,
}

pub(super) struct Line<'a> {
    pub(super) operation: &'a Operation,
    /// Its position in the plan's `functions`.
    pub(super) function: usize,
    /// What each input refers to. An input that the function ignores is left out.
    pub(super) sources: Vec<InputSource>,
    pub(super) sweep: Option<Box<Sweep>>,
    /// The id of the last step before it that binds the same name.
    pub(super) rebinds: Option<usize>,
    /// The ids of its steps.
    pub(super) steps: Range<usize>,
    pub(super) draws_seed: bool,
    /// They stand in for drawn seeds if the file has a `seed` line.
    derived_seeds: Option<Box<DerivedSeeds>>,
}

pub(super) struct Sweep {
    pub(super) shape: Rc<Shape>,
    pub(super) notation: String,
    /// The timestamp at which the line defines its family. It is 0 until the plan is run.
    pub(super) definition: i64,
}

/// What one of a line's inputs refers to.
pub(super) enum InputSource {
    /// The same block for every step of the line.
    One(Input),
    Members(Selection),
}

pub(super) struct Step<'p> {
    pub(super) id: usize,
    pub(super) line: &'p Line<'p>,
    pub(super) function: &'p Function,
    pub(super) name: String,
    pub(super) member: Option<Member>,
    /// The members of an input with `*` are here one by one.
    pub(super) inputs: Vec<Input>,
    pub(super) input_names: Vec<String>,
    pub(super) gathered: Vec<Gathered>,
    /// The parameters that the line gives, and a seed that follows from a `seed` line.
    pub(super) params: Params,
}

impl<'a> Plan<'a> {
    pub(super) fn step_count(&self) -> usize {
        self.lines.last().map_or(0, |line| line.steps.end)
    }

    pub(super) fn line_of(&self, step_id: usize) -> &Line<'a> {
        &self.lines[self.lines.partition_point(|line| line.steps.end <= step_id)]
    }

    pub(super) fn step(&self, step_id: usize) -> Step<'_> {
        let line = self.line_of(step_id);
        let mut step = Step {
            id: step_id,
            line,
            function: &self.functions[line.function],
            name: line.name(step_id),
            member: line.member(step_id),
            inputs: Vec::new(),
            input_names: Vec::new(),
            gathered: Vec::new(),
            params: self.params(step_id),
        };
        let values = line.values(step_id);
        for (source, reference) in line.sources.iter().zip(&line.operation.inputs) {
            match source {
                InputSource::One(input) => {
                    step.inputs.push(input.clone());
                    step.input_names.push(reference.to_string());
                }
                InputSource::Members(selection) => step.add_members(selection, &values),
            }
        }
        step
    }

    pub(super) fn params(&self, step_id: usize) -> Params {
        let line = self.line_of(step_id);
        let labels = line.values(step_id);
        let mut params = self.functions[line.function].program.fixed_params();
        for Param { name, value } in &line.operation.params {
            let value = match value {
                Value::One(value) => value,
                Value::List(_) => {
                    let mut indices = line.operation.indices.iter();
                    let position = indices.position(|index| index.text == name.text);
                    labels[position.expect("every list is an index")]
                }
            };
            let value = self.functions[line.function].as_passed(&name.text, value.into());
            params.insert(name.text.clone(), value);
        }
        if let Some(seeds) = &line.derived_seeds {
            params.insert(SEED.into(), seeds.seed(&labels));
        }
        params
    }

    /// The ids of the steps whose results this one reads.
    pub(super) fn needs(&self, step_id: usize) -> Vec<usize> {
        let line = self.line_of(step_id);
        let values = line.values(step_id);
        let mut inputs = Vec::new();
        for source in &line.sources {
            match source {
                InputSource::One(input) => inputs.push(input.clone()),
                InputSource::Members(selection) => {
                    let members = selection.members(&values).into_iter();
                    inputs.extend(members.filter_map(|member| selection.family.input(member)));
                }
            }
        }
        let made_here = |input| match input {
            Input::Step(step_id) => Some(step_id),
            Input::Stored(_) | Input::File { .. } => None,
        };
        inputs.into_iter().filter_map(made_here).collect()
    }

    /// Points an error at the function of a line.
    pub(super) fn locate(&self, line: &Line, error: Error) -> Error {
        let Operation { line, function, .. } = line.operation;
        self.operations.locate(*line, function.column, error)
    }
}

/// In these functions, `step_id` is that of one of the line's steps.
impl Line<'_> {
    pub(super) fn name(&self, step_id: usize) -> String {
        match &self.sweep {
            Some(sweep) => sweep.shape.member_name(step_id - self.steps.start),
            None => self.operation.output.clone(),
        }
    }

    /// The id of its step that binds the member with these values, or with none its own name.
    pub(super) fn step_with(&self, values: &[String]) -> Option<usize> {
        let member = match &self.sweep {
            Some(sweep) => sweep.shape.member_with(values)?,
            None => values.is_empty().then_some(0)?,
        };
        Some(self.steps.start + member)
    }

    /// The value of each index.
    fn values(&self, step_id: usize) -> Vec<&str> {
        match &self.sweep {
            Some(sweep) => sweep.shape.values(step_id - self.steps.start),
            None => Vec::new(),
        }
    }

    pub(super) fn member(&self, step_id: usize) -> Option<Member> {
        let sweep = self.sweep.as_ref()?;
        Some(Member {
            family: sweep.shape.family.clone(),
            line: sweep.notation.clone(),
            definition: sweep.definition,
            labels: sweep.shape.labels(step_id - self.steps.start),
        })
    }
}

impl Step<'_> {
    pub(super) fn notation(&self) -> String {
        let function = &self.line.operation.function.text;
        let inputs = argument_names(&self.input_names, &self.gathered);
        operation_line(&self.name, function, &inputs, &self.params)
    }

    fn add_members(&mut self, selection: &Selection, values: &[&str]) {
        let family = &selection.family;
        let members = selection.members(values);
        if selection.gathers() {
            let gathered = selection.gathered(&members, self.inputs.len());
            self.gathered.push(gathered);
        }
        for member in members {
            let input = family.input(member);
            self.inputs
                .push(input.expect("the planner has found every member"));
            self.input_names.push(family.shape.member_name(member));
        }
    }
}
