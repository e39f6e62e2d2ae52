//! Which members a family has, and which it lacks. Every command and every input that names several
//! members gets them from here.

use std::collections::HashMap;

use serde::Serialize;

use crate::model::error::{Error, Result};
use crate::model::family::{Family, Label, Member, in_brackets, member_name};
use crate::model::{name, number};

/// At most this many missing members are named in a list, and this many in a sentence.
const MOST_NAMED: usize = 1000;
const MOST_IN_A_SENTENCE: usize = 6;

/// All that a store knows of a family's latest definition.
pub struct Roster {
    /// The definition.
    pub family: Family,
    axes: Vec<KnownValues>,
    /// For the name of each member that was made, the code of its block.
    codes: HashMap<String, String>,
}

/// The values of one index that a recorded step had. A sweep that was stopped early lacks some.
struct KnownValues {
    in_order: Vec<Label>,
    /// For each folded value, its place in `in_order`.
    positions: HashMap<String, usize>,
    unknown_count: usize,
}

/// The values of one index that are asked for.
#[derive(Clone, Debug, PartialEq)]
pub enum Choice {
    /// Every value.
    All,
    /// Only these values, in this order.
    Only(Vec<String>),
}

/// The members that were asked for.
pub struct Chosen {
    /// The name and the code of each that was made, in sweep order.
    pub made: Vec<(String, String)>,
    /// What is missing, if anything is.
    pub incomplete: Option<Incomplete>,
}

/// A family, or the part of one that was asked for, that lacks members.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Incomplete {
    /// What was asked for, as in `x[10,*]`.
    pub name: String,
    /// The family's name, without brackets.
    pub family: String,
    /// The first 1,000 missing members. A sweep that was stopped early has not recorded all its
    /// values, so a member may be missing whose name is not known.
    pub missing: Vec<String>,
    /// How many are missing in all.
    pub missing_count: usize,
    /// What is missing, as a sentence.
    pub reason: String,
    /// What the user can do about it.
    pub hint: &'static str,
}

impl Incomplete {
    /// A family that lacks the members which its study file has gained since it was run.
    pub fn of_grown_family(
        family: &str,
        missing: Vec<String>,
        missing_count: usize,
        reason: String,
    ) -> Self {
        Self {
            name: format!("{family}[*]"),
            family: family.into(),
            missing,
            missing_count,
            reason,
            hint: "run the study again with `--reuse`",
        }
    }
}

impl Roster {
    /// `labels` has the known values of each index, in order.
    pub(crate) fn new(
        family: Family,
        labels: Vec<Vec<Label>>,
        codes: HashMap<String, String>,
    ) -> Self {
        let mut axes = Vec::new();
        for (in_order, count) in labels.into_iter().zip(&family.counts) {
            let values = in_order.iter().map(|label| name::fold(&label.value));
            axes.push(KnownValues {
                positions: values.zip(0..).collect(),
                unknown_count: count - in_order.len(),
                in_order,
            });
        }
        Self {
            family,
            axes,
            codes,
        }
    }

    /// The code of a member's block, unless that member was not made.
    pub fn code(&self, member_name: &str) -> Option<&str> {
        self.codes.get(member_name).map(String::as_str)
    }

    /// The values of the index at that position, as far as the sweep has reached them.
    pub fn known_values(&self, axis: usize) -> impl Iterator<Item = &str> {
        self.axes[axis].in_order.iter().map(|label| &*label.value)
    }

    /// Whether the sweep has reached every value of every index.
    pub fn knows_all_values(&self) -> bool {
        self.axes.iter().all(|axis| axis.unknown_count == 0)
    }

    /// The place in the family of the member that has these folded values.
    pub fn member(&self, values: &[String]) -> Option<Member> {
        let mut labels = Vec::new();
        for (axis, value) in self.axes.iter().zip(values) {
            labels.push(axis.in_order[*axis.positions.get(value)?].clone());
        }
        Some(Member {
            family: self.family.name.clone(),
            line: self.family.to_string(),
            definition: self.family.definition,
            labels,
        })
    }

    /// `choices` has one for each index.
    pub fn choose(&self, choices: &[Choice]) -> Chosen {
        let mut combinations = vec![Vec::new()];
        let mut size = 1;
        for (axis, choice) in self.axes.iter().zip(choices) {
            let values = axis.chosen(choice);
            let unnamed = if *choice == Choice::All {
                axis.unknown_count
            } else {
                0
            };
            size *= values.len() + unnamed;
            combinations = extended(&combinations, &values);
        }
        let mut made = Vec::new();
        let mut missing = Vec::new();
        for values in combinations {
            let name = member_name(&self.family.name, values);
            match self.code(&name) {
                Some(code) => made.push((name, code.into())),
                None if missing.len() < MOST_NAMED => missing.push(name),
                None => {}
            }
        }
        let mut incomplete = None;
        if made.len() < size {
            incomplete = Some(self.incomplete(choices, missing, size - made.len()));
        }
        Chosen { made, incomplete }
    }

    /// Every member of the family.
    pub fn choose_all(&self) -> Chosen {
        self.choose(&vec![Choice::All; self.axes.len()])
    }

    fn incomplete(&self, choices: &[Choice], missing: Vec<String>, count: usize) -> Incomplete {
        let subscript = |choice: &Choice| match choice {
            Choice::Only(values) if values.len() == 1 => in_brackets(&values[0]),
            _ => "*".into(),
        };
        let subscripts: Vec<_> = choices.iter().map(subscript).collect();
        let named = &missing[..missing.len().min(MOST_IN_A_SENTENCE)];
        let lacking = match count - named.len() {
            0 => named.join(", "),
            more if named.is_empty() => format!("{more} of its {} members", self.family.size()),
            more => format!("{}, and {more} more", named.join(", ")),
        };
        Incomplete {
            name: format!("{}[{}]", self.family.name, subscripts.join(",")),
            family: self.family.name.clone(),
            missing,
            missing_count: count,
            reason: format!("the latest run of `{}` did not make {lacking}", self.family),
            hint: "run its line again with `--reuse`, which makes what is missing",
        }
    }
}

impl KnownValues {
    /// A value that is not known may be one that the sweep never reached, if there are any.
    fn chosen<'a>(&'a self, choice: &'a Choice) -> Vec<&'a str> {
        match choice {
            Choice::All => self.in_order.iter().map(|label| &*label.value).collect(),
            Choice::Only(values) => {
                let mut chosen = Vec::new();
                for value in values {
                    match self.find(value) {
                        Some(label) => chosen.push(&*label.value),
                        None if self.unknown_count > 0 => chosen.push(value),
                        None => {}
                    }
                }
                chosen
            }
        }
    }

    fn find(&self, value: &str) -> Option<&Label> {
        let in_digits = || self.positions.get(&number::spelled_out(value)?);
        let position = self.positions.get(&name::fold(value)).or_else(in_digits)?;
        Some(&self.in_order[*position])
    }
}

impl Chosen {
    /// Fails if a member is missing, since a result over the rest would be wrong without a sign.
    pub fn require_all(&self) -> Result {
        match &self.incomplete {
            Some(incomplete) => Err(incomplete.to_error()),
            None => Ok(()),
        }
    }
}

impl Incomplete {
    /// The error of a command that needs every member.
    pub(crate) fn to_error(&self) -> Error {
        Error::new(&self.reason).with_hint(self.hint)
    }
}

/// Each start followed by each value, with the values changing fastest.
fn extended<'a>(starts: &[Vec<&'a str>], values: &[&'a str]) -> Vec<Vec<&'a str>> {
    let mut longer = Vec::new();
    for start in starts {
        for value in values {
            longer.push([&start[..], &[value]].concat());
        }
    }
    longer
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A sweep over `n=[1, 2, 3]` and `k=[a, b]` that was stopped at its fourth step.
    fn stopped_sweep() -> Roster {
        let labels = |index: &str, values: &[&str], count| {
            let label = |(position, value): (usize, &&str)| Label {
                index: index.into(),
                value: value.to_string(),
                position,
                count,
            };
            values.iter().enumerate().map(label).collect()
        };
        let family = Family {
            name: "x".into(),
            indices: vec!["n".into(), "k".into()],
            counts: vec![3, 2],
            definition: 1,
        };
        let labels = vec![labels("n", &["1", "2"], 3), labels("k", &["a", "b"], 2)];
        let names = ["x[1,a]", "x[1,b]", "x[2,a]"].map(String::from);
        Roster::new(
            family,
            labels,
            names
                .map(|name| (name.clone(), format!("code of {name}")))
                .into(),
        )
    }

    fn only(value: &str) -> Choice {
        Choice::Only(vec![value.into()])
    }

    #[test]
    fn a_whole_part_of_an_incomplete_family_is_given_in_sweep_order() {
        let chosen = stopped_sweep().choose(&[only("1"), Choice::All]);
        let codes = Vec::from_iter(chosen.made.iter().map(|(_, code)| code));
        assert_eq!(codes, ["code of x[1,a]", "code of x[1,b]"]);
        assert!(chosen.incomplete.is_none());
    }

    #[test]
    fn members_are_counted_as_missing_even_if_their_values_never_came_up() {
        for (choices, lacking) in [
            ([Choice::All, Choice::All], "x[2,b], and 2 more"),
            ([Choice::All, only("a")], "1 of its 6 members"),
            ([only("3"), Choice::All], "x[3,a], x[3,b]"),
        ] {
            let incomplete = stopped_sweep().choose(&choices).incomplete.unwrap();
            let expected = format!("the latest run of `x[n,k]` did not make {lacking}");
            assert_eq!(incomplete.reason, expected);
        }
    }

    #[test]
    fn a_value_that_an_index_is_known_to_lack_chooses_nothing() {
        let chosen = stopped_sweep().choose(&[Choice::All, only("c")]);
        assert!(chosen.made.is_empty() && chosen.incomplete.is_none());
    }
}
