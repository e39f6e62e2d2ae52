//! Families: the results of one line that sweeps over parameters.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize, Serializer};

use crate::model::error::Result;
use crate::model::name;

/// The column of `index.csv` that has each member's folder.
pub const PATH_COLUMN: &str = "path";
/// An operation file has this many steps at most, and so a family this many members.
pub const MOST_STEPS: usize = 1_000_000;

/// The latest definition of a family.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Family {
    /// Its name, without brackets.
    pub name: String,
    /// The names of its indices.
    pub indices: Vec<String>,
    /// How many values each index has.
    pub counts: Vec<usize>,
    /// The timestamp at which the line of this definition started.
    pub definition: i64,
}

/// The place of a step in its family.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Member {
    /// The family's name, without brackets.
    pub family: String,
    /// The line that made the family, with long lists cut short.
    pub line: String,
    /// A number that the members of one run of that line share. A later run has a greater one.
    pub definition: i64,
    /// The value of each index, in the order of the indices.
    pub labels: Vec<Label>,
}

/// The value that one index has in a member.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Label {
    /// The index's name.
    pub index: String,
    /// The value, as the line has it.
    pub value: String,
    /// Its place among the `count` values of the index.
    pub position: usize,
    /// How many values the index has.
    pub count: usize,
}

/// An input with `*`. Its members are consecutive among the inputs of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gathered {
    /// As in `s[10,*]`.
    pub name: String,
    /// The place of its first member among the inputs.
    pub first: usize,
    /// The names of the family's indices.
    pub indices: Vec<String>,
    /// For each member, the value of each index.
    pub labels: Vec<Vec<String>>,
}

/// An input as the block gets it. `T` is a code, a name or a block.
pub enum Argument<'a, T> {
    /// One block.
    Single(&'a T),
    /// The members that an input with `*` stands for.
    Gathered(&'a Gathered, &'a [T]),
}

impl Family {
    /// How many members it has when none is missing.
    pub fn size(&self) -> usize {
        self.counts.iter().copied().fold(1, usize::saturating_mul)
    }
}

/// Reads as `x[n,seed]`.
impl Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}]", self.name, self.indices.join(","))
    }
}

impl Member {
    /// As in `x[10,7]`.
    pub fn name(&self) -> String {
        member_name(
            &self.family,
            self.labels.iter().map(|label| label.value.as_str()),
        )
    }

    /// The value of each index.
    pub fn values(&self) -> Vec<String> {
        self.labels
            .iter()
            .map(|label| label.value.clone())
            .collect()
    }

    /// How many members its family has.
    pub fn family_size(&self) -> usize {
        let counts = self.labels.iter().map(|label| label.count);
        counts.fold(1, usize::saturating_mul)
    }
}

/// The keys that `--json` adds to a step that makes a member.
pub fn serialize_briefly<S: Serializer>(
    member: &Option<Member>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Brief<'a> {
        family: &'a str,
        indices: Vec<&'a str>,
        labels: BTreeMap<&'a str, &'a str>,
    }
    let Some(Member { family, labels, .. }) = member else {
        return serializer.serialize_none();
    };
    let mut brief = Brief {
        family,
        indices: Vec::new(),
        labels: BTreeMap::new(),
    };
    for Label { index, value, .. } in labels {
        brief.indices.push(index);
        brief.labels.insert(index, value);
    }
    brief.serialize(serializer)
}

/// As in `x[10,7]`. It is folded, like every name.
pub fn member_name<'a>(family: &str, values: impl IntoIterator<Item = &'a str>) -> String {
    let values: Vec<_> = values.into_iter().map(in_brackets).collect();
    format!("{family}[{}]", values.join(","))
}

/// A value as it stands in a member's name.
pub fn in_brackets(value: &str) -> String {
    name::quoted_if_needed(&name::fold(value))
}

/// Groups the inputs of a run as its block gets them.
pub fn group_arguments<'a, T>(inputs: &'a [T], gathered: &'a [Gathered]) -> Vec<Argument<'a, T>> {
    let mut arguments = Vec::new();
    let mut position = 0;
    while position < inputs.len() {
        let group = gathered.iter().find(|group| group.first == position);
        let members = group.and_then(|group| inputs[position..].get(..group.labels.len()));
        if let (Some(group), Some(members @ [_, ..])) = (group, members) {
            arguments.push(Argument::Gathered(group, members));
            position += members.len();
        } else {
            arguments.push(Argument::Single(&inputs[position]));
            position += 1;
        }
    }
    arguments
}

/// The inputs as a line refers to them, given the name of each.
pub fn argument_names(names: &[String], gathered: &[Gathered]) -> Vec<String> {
    let name = |argument: Argument<String>| match argument {
        Argument::Single(name) => name.clone(),
        Argument::Gathered(group, _) => group.name.clone(),
    };
    group_arguments(names, gathered)
        .into_iter()
        .map(name)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_members_of_an_input_with_a_star_are_one_argument() {
        let names = ["a", "x[1]", "x[2]", "b"].map(String::from);
        let gathered = [Gathered {
            name: "x[*]".into(),
            first: 1,
            indices: vec!["n".into()],
            labels: vec![vec!["1".into()], vec!["2".into()]],
        }];
        assert_eq!(argument_names(&names, &gathered), ["a", "x[*]", "b"]);
    }

    #[test]
    fn a_label_with_a_comma_stays_one_label() {
        assert_eq!(member_name("x", ["１０", "a,b"]), r#"x[10,"a,b"]"#);
    }
}
