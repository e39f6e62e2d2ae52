//! The places that a block has in families.

use std::collections::HashSet;

use fgdb_store::Reader;
use fgdb_store::model::error::Result;
use fgdb_store::model::family::Member;
use fgdb_store::model::name;
use serde::Serialize;

use crate::views::rosters::Rosters;

/// By reuse, one block can be several members.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Membership {
    name: String,
    pub(super) family: String,
    pub(super) definition: i64,
    /// The name and the value of each index.
    labels: Vec<(String, String)>,
    /// Its place in sweep order, among the `size` members of the family.
    position: usize,
    size: usize,
    /// The member's name has come to mean another block, or none.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_old: bool,
}

impl Membership {
    fn new(member: &Member, is_old: bool) -> Self {
        let mut labels = Vec::new();
        let mut position = 0_usize;
        for label in &member.labels {
            labels.push((label.index.clone(), label.value.clone()));
            position = position.saturating_mul(label.count);
            position = position.saturating_add(label.position);
        }
        Self {
            name: member.name(),
            family: member.family.clone(),
            definition: member.definition,
            labels,
            position,
            size: member.family_size(),
            is_old,
        }
    }
}

/// What the block's current names make it, or else the member as which it was made.
pub(super) fn of(
    store: &Reader,
    rosters: &mut Rosters,
    names: &[String],
    made_as: Option<&Member>,
) -> Result<Vec<Membership>> {
    let mut memberships = Vec::new();
    for name in names {
        if let Some(member) = rosters.member(store, &name::fold(name))? {
            memberships.push(Membership::new(&member, false));
        }
    }
    if memberships.is_empty() {
        memberships.extend(made_as.map(|member| Membership::new(member, true)));
    }
    Ok(memberships)
}

/// The names of the indices of all families, and `seed`.
pub(super) fn index_names(store: &Reader) -> Result<HashSet<String>> {
    let mut names = HashSet::from(["seed".to_owned()]);
    for name in store.family_names()? {
        if let Some(family) = store.family(&name)? {
            names.extend(family.indices);
        }
    }
    Ok(names)
}
