//! The indices of a family and their values. Members are counted with the last index fastest.

use std::collections::HashMap;
use std::rc::Rc;

use fgdb_store::records::{Label, Roster};
use fgdb_store::syntax::{member_name, name, number};

pub(crate) struct Shape {
    pub(super) family: String,
    pub(super) axes: Vec<Axis>,
}

pub(super) struct Axis {
    pub(super) index: String,
    /// A family shares them with those that are made from it.
    pub(super) labels: Rc<Labels>,
}

/// The values of one index.
#[derive(Default)]
pub(super) struct Labels {
    pub(super) in_order: Vec<String>,
    /// By the folded value, as it stands in a name.
    positions: HashMap<String, usize>,
}

impl Labels {
    /// Says whether the value is new.
    pub(super) fn push(&mut self, value: String) -> bool {
        let earlier = self.positions.insert(name::fold(&value), self.len());
        self.in_order.push(value);
        earlier.is_none()
    }

    pub(super) fn has(&self, value: &str) -> bool {
        self.positions.contains_key(&name::fold(value))
    }

    pub(super) fn len(&self) -> usize {
        self.in_order.len()
    }

    /// An integer parameter that was given `1e3` has the label `1000`, and both find it.
    pub(super) fn position(&self, value: &str) -> Option<usize> {
        let in_digits = || self.positions.get(&number::spelled_out(value)?);
        self.positions
            .get(&name::fold(value))
            .or_else(in_digits)
            .copied()
    }

    /// The first value that `other` does not have.
    pub(super) fn first_not_in(&self, other: &Self) -> Option<&str> {
        let mut values = self.in_order.iter().map(String::as_str);
        values.find(|value| other.position(value).is_none())
    }
}

impl Shape {
    /// A stored family, without the values that its sweep never reached.
    pub(super) fn of_known_values(roster: &Roster) -> Self {
        let mut axes = Vec::new();
        for (axis, index) in roster.family.indices.iter().enumerate() {
            let mut labels = Labels::default();
            for value in roster.known_values(axis) {
                labels.push(value.into());
            }
            axes.push(Axis {
                index: index.clone(),
                labels: Rc::new(labels),
            });
        }
        let family = roster.family.name.clone();
        Self { family, axes }
    }

    /// How many members the family has, or `usize::MAX` if there are more.
    pub(super) fn size(&self) -> usize {
        let lengths = self.axes.iter().map(|axis| axis.labels.len());
        lengths.fold(1, usize::saturating_mul)
    }

    /// For each index, the position of the value that the member has.
    pub(super) fn positions(&self, mut member: usize) -> Vec<usize> {
        let mut positions = Vec::new();
        for Axis { labels, .. } in self.axes.iter().rev() {
            positions.push(member % labels.len());
            member /= labels.len();
        }
        positions.reverse();
        positions
    }

    pub(super) fn values(&self, member: usize) -> Vec<&str> {
        let pairs = self.axes.iter().zip(self.positions(member));
        pairs
            .map(|(axis, position)| axis.labels.in_order[position].as_str())
            .collect()
    }

    pub(super) fn labels(&self, member: usize) -> Vec<Label> {
        let label = |(axis, position): (&Axis, usize)| Label {
            index: axis.index.clone(),
            value: axis.labels.in_order[position].clone(),
            position,
            count: axis.labels.len(),
        };
        self.axes
            .iter()
            .zip(self.positions(member))
            .map(label)
            .collect()
    }

    /// The member that has these values.
    pub(super) fn member_with(&self, values: &[String]) -> Option<usize> {
        let mut member = 0;
        for (Axis { labels, .. }, value) in self.axes.iter().zip(values) {
            member = member * labels.len() + labels.position(value)?;
        }
        (values.len() == self.axes.len()).then_some(member)
    }

    pub(super) fn member_name(&self, member: usize) -> String {
        member_name(&self.family, self.values(member))
    }

    pub(super) fn indices(&self) -> Vec<String> {
        self.axes.iter().map(|axis| axis.index.clone()).collect()
    }

    /// As in `x[n,seed]`.
    pub(super) fn title(&self) -> String {
        format!("{}[{}]", self.family, self.indices().join(","))
    }
}
