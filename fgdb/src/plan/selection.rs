//! The members of a family that an input refers to.

use std::rc::Rc;

use fgdb_store::records::{Gathered, Roster};
use fgdb_store::syntax::in_brackets;

use crate::plan::shape::Shape;

/// A block that a step reads.
#[derive(Clone)]
pub(crate) enum Input {
    /// The stored block with that code.
    Stored(String),
    /// The result of the earlier step with that id.
    Step(usize),
    /// A file of the plan's `data`, by the positions of its line and of itself.
    File { line: usize, file: usize },
}

/// A family that a line can read.
pub(super) struct Readable {
    pub(super) shape: Rc<Shape>,
    pub(super) members: Members,
}

pub(super) enum Members {
    /// An earlier line makes them, starting with the step with that id.
    Planned {
        first: usize,
    },
    /// They are the files of the line at that position in the plan's `data`.
    Files {
        line: usize,
    },
    Stored(Roster),
}

pub(crate) struct Selection {
    pub(super) family: Rc<Readable>,
    /// One for each index of the family.
    pub(super) picks: Vec<Pick>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pick {
    /// The value at that position.
    Fixed(usize),
    /// The value that the step's own index at that position has.
    Index(usize),
    All,
}

impl Readable {
    /// The code of one member, unless an earlier line makes the family.
    pub(super) fn some_stored_member(&self) -> Option<String> {
        (0..self.shape.size())
            .find_map(|member| self.input(member))
            .and_then(|input| match input {
                Input::Stored(code) => Some(code),
                Input::Step(_) | Input::File { .. } => None,
            })
    }

    /// `None` if that member is missing.
    pub(super) fn input(&self, member: usize) -> Option<Input> {
        match &self.members {
            Members::Planned { first } => Some(Input::Step(first + member)),
            Members::Files { line } => Some(Input::File {
                line: *line,
                file: member,
            }),
            Members::Stored(roster) => {
                let code = roster.code(&self.shape.member_name(member));
                code.map(|code| Input::Stored(code.into()))
            }
        }
    }
}

impl Selection {
    pub(super) fn gathers(&self) -> bool {
        self.picks.contains(&Pick::All)
    }

    /// The members that a step reads, in sweep order, given the values of its own indices.
    pub(super) fn members(&self, own_values: &[&str]) -> Vec<usize> {
        let mut members = vec![0];
        for (axis, pick) in self.family.shape.axes.iter().zip(&self.picks) {
            let count = axis.labels.len();
            let only = |position| position..position + 1;
            let positions = match *pick {
                Pick::Fixed(position) => only(position),
                Pick::Index(own) => {
                    let position = axis.labels.position(own_values[own]);
                    only(position.expect("the planner has compared the values"))
                }
                Pick::All => 0..count,
            };
            let mut longer = Vec::new();
            for start in members {
                longer.extend(positions.clone().map(|position| start * count + position));
            }
            members = longer;
        }
        members
    }

    /// Describes `members`, which start at the position `first` among the inputs of a step.
    pub(super) fn gathered(&self, members: &[usize], first: usize) -> Gathered {
        let shape = &self.family.shape;
        let mut subscripts = Vec::new();
        for (value, pick) in shape.values(members[0]).into_iter().zip(&self.picks) {
            subscripts.push(match pick {
                Pick::All => "*".into(),
                _ => in_brackets(value),
            });
        }
        let values = |&member: &usize| shape.values(member).into_iter().map(String::from).collect();
        Gathered {
            name: format!("{}[{}]", shape.family, subscripts.join(",")),
            first,
            indices: shape.indices(),
            labels: members.iter().map(values).collect(),
        }
    }
}
