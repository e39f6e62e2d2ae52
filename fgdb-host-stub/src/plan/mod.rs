//! What a checked operation file comes to: functions, and lines that call them.
//!
//! A sweep's steps are numbered, but each is spelled out only when it is needed. So a plan is as
//! large as its lines and lists, however many steps and inputs it has.

mod arguments;
pub(crate) mod planner;
mod scope;
pub(crate) mod selection;
mod shape;
mod sweep;
pub(crate) mod syntax;
mod validation;

use std::ops::Range;
use std::rc::Rc;

use fgdb_store::commit::sealed::Sealed;
use fgdb_store::model::error::Error;
use fgdb_store::model::family;
use fgdb_store::model::family::{Gathered, Member};
use fgdb_store::model::run::{Params, operation_line};

use crate::blocks::function::Function;
use crate::plan::selection::{Input, Selection};
use crate::plan::shape::Shape;
use crate::plan::syntax::operations::Operations;
use crate::plan::syntax::parser::{Operation, Param, Value};

pub(crate) struct Plan<'a> {
    pub(super) operations: &'a Operations,
    pub(super) functions: Vec<Function>,
    /// The functions to register before the first step.
    pub(super) pending: Vec<Pending>,
    pub(super) lines: Vec<Line<'a>>,
}

pub(super) struct Pending {
    /// Its place in the plan's `functions`.
    pub(super) function: usize,
    pub(super) sealed: Sealed,
}

pub(super) struct Line<'a> {
    pub(super) operation: &'a Operation,
    /// Its place in the plan's `functions`.
    pub(super) function: usize,
    /// One that the function ignores is left out.
    pub(super) sources: Vec<Source>,
    pub(super) sweep: Option<Box<Sweep>>,
    /// The place of the last step before it that binds the same name.
    pub(super) rebinds: Option<usize>,
    /// The places of its steps.
    pub(super) steps: Range<usize>,
    pub(super) draws_seed: bool,
}

pub(super) struct Sweep {
    pub(super) shape: Rc<Shape>,
    pub(super) notation: String,
    /// It is 0 until the plan is run.
    pub(super) definition: i64,
}

/// What one of a line's inputs refers to.
pub(super) enum Source {
    /// The same block for every step of the line.
    One(Input),
    Members(Selection),
}

pub(super) struct Step<'p> {
    pub(super) place: usize,
    pub(super) line: &'p Line<'p>,
    pub(super) function: &'p Function,
    pub(super) name: String,
    pub(super) member: Option<Member>,
    /// The members of an input with `*` are here one by one.
    pub(super) inputs: Vec<Input>,
    pub(super) input_names: Vec<String>,
    pub(super) gathered: Vec<Gathered>,
    /// Those that the line gives.
    pub(super) params: Params,
}

impl<'a> Plan<'a> {
    pub(super) fn step_count(&self) -> usize {
        self.lines.last().map_or(0, |line| line.steps.end)
    }

    pub(super) fn line_of(&self, place: usize) -> &Line<'a> {
        &self.lines[self.lines.partition_point(|line| line.steps.end <= place)]
    }

    pub(super) fn step(&self, place: usize) -> Step<'_> {
        let line = self.line_of(place);
        let mut step = Step {
            place,
            line,
            function: &self.functions[line.function],
            name: line.name(place),
            member: line.member(place),
            inputs: Vec::new(),
            input_names: Vec::new(),
            gathered: Vec::new(),
            params: line.params(place),
        };
        let values = line.values(place);
        for (source, reference) in line.sources.iter().zip(&line.operation.inputs) {
            match source {
                Source::One(input) => {
                    step.inputs.push(*input);
                    step.input_names.push(reference.to_string());
                }
                Source::Members(selection) => step.add_members(selection, &values),
            }
        }
        step
    }

    /// The places of the steps whose results this one reads.
    pub(super) fn needs(&self, place: usize) -> Vec<usize> {
        let line = self.line_of(place);
        let values = line.values(place);
        let mut inputs = Vec::new();
        for source in &line.sources {
            match source {
                Source::One(input) => inputs.push(*input),
                Source::Members(selection) => {
                    let members = selection.members(&values).into_iter();
                    inputs.extend(members.filter_map(|member| selection.family.input(member)));
                }
            }
        }
        let made_here = |input| match input {
            Input::Step(place) => Some(place),
            Input::Stored(_) => None,
        };
        inputs.into_iter().filter_map(made_here).collect()
    }

    /// Points an error at the function of a line.
    pub(super) fn locate(&self, line: &Line, error: Error) -> Error {
        let Operation { line, function, .. } = line.operation;
        self.operations.locate(*line, function.column, error)
    }
}

/// In these functions, `place` is that of one of the line's steps.
impl Line<'_> {
    pub(super) fn name(&self, place: usize) -> String {
        match &self.sweep {
            Some(sweep) => sweep.shape.member_name(place - self.steps.start),
            None => self.operation.output.clone(),
        }
    }

    pub(super) fn params(&self, place: usize) -> Params {
        let indices = self.operation.indices.iter();
        let labels: Vec<_> = indices.zip(self.values(place)).collect();
        let mut params = Params::new();
        for Param { name, value } in &self.operation.params {
            let value = match value {
                Value::One(value) => value,
                Value::List(_) => {
                    let label = labels.iter().find(|(index, _)| index.text == name.text);
                    label.expect("every list is an index").1
                }
            };
            params.insert(name.text.clone(), value.into());
        }
        params
    }

    /// The value of each index.
    fn values(&self, place: usize) -> Vec<&str> {
        match &self.sweep {
            Some(sweep) => sweep.shape.values(place - self.steps.start),
            None => Vec::new(),
        }
    }

    pub(super) fn member(&self, place: usize) -> Option<Member> {
        let sweep = self.sweep.as_ref()?;
        Some(Member {
            family: sweep.shape.family.clone(),
            line: sweep.notation.clone(),
            definition: sweep.definition,
            labels: sweep.shape.labels(place - self.steps.start),
        })
    }
}

impl Step<'_> {
    pub(super) fn notation(&self) -> String {
        let function = &self.line.operation.function.text;
        let inputs = family::argument_names(&self.input_names, &self.gathered);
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
