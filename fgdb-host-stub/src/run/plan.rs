//! What a checked operation file comes to: functions, and steps that call them.

use crate::blocks::function::Function;
use crate::model::block::Block;
use crate::model::error::Error;
use crate::model::run::{Params, operation_line};
use crate::store::sealed::Sealed;
use crate::syntax::operations::Operations;
use crate::syntax::parser::Operation;

pub(crate) struct Plan<'a> {
    pub(super) operations: &'a Operations,
    pub(super) functions: Vec<Function>,
    /// The functions to register before the first step.
    pub(super) pending: Vec<Pending>,
    pub(super) steps: Vec<Step<'a>>,
}

pub(super) struct Pending {
    /// Its place in the plan's `functions`.
    pub(super) function: usize,
    pub(super) sealed: Sealed,
}

pub(super) struct Step<'a> {
    pub(super) operation: &'a Operation,
    /// Its place in the plan's `functions`.
    pub(super) function: usize,
    pub(super) inputs: Vec<Input>,
    /// Those that the line gives.
    pub(super) params: Params,
    pub(super) draws_seed: bool,
}

pub(super) enum Input {
    Stored(Box<Block>),
    /// The result of the earlier step at that place.
    Step(usize),
}

impl Plan<'_> {
    /// Points an error at the function of an operation.
    pub(super) fn locate(&self, operation: &Operation, error: Error) -> Error {
        let column = operation.function.column;
        self.operations.locate(operation.line, column, error)
    }
}

impl Step<'_> {
    /// The inputs as the line refers to them, without one that the function ignores.
    pub(super) fn input_names(&self) -> Vec<String> {
        let used = &self.operation.inputs[..self.inputs.len()];
        used.iter().map(|word| word.text.clone()).collect()
    }

    pub(super) fn notation(&self) -> String {
        let Operation {
            output, function, ..
        } = self.operation;
        operation_line(output, &function.text, &self.input_names(), &self.params)
    }

    /// The step's inputs, if `result` knows those that earlier steps make.
    pub(super) fn input_blocks<'b>(
        &self,
        result: impl Fn(usize) -> Option<&'b Block>,
    ) -> Option<Vec<Block>> {
        let mut blocks = Vec::new();
        for input in &self.inputs {
            blocks.push(match input {
                Input::Stored(block) => Block::clone(block),
                Input::Step(place) => result(*place)?.clone(),
            });
        }
        Some(blocks)
    }
}
