//! The places that a block has in families.

use std::collections::{HashMap, HashSet};

use fgdb_store::Reader;
use fgdb_store::model::error::Result;
use fgdb_store::model::family::Member;
use fgdb_store::model::name;
use fgdb_store::model::roster::Roster;
use fgdb_store::references::pattern::parse_member;
use serde::Serialize;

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

/// The rosters that have been read, by the family's name.
#[derive(Default)]
pub(super) struct Rosters(HashMap<String, Option<Roster>>);

impl Rosters {
    /// What the block's current names make it, or else the member as which it was made.
    pub(super) fn memberships(
        &mut self,
        store: &Reader,
        names: &[String],
        made_as: Option<&Member>,
    ) -> Result<Vec<Membership>> {
        let mut memberships = Vec::new();
        for name in names {
            let Some((family, values)) = parse_member(&name::fold(name)) else {
                continue;
            };
            if !self.0.contains_key(&family) {
                self.0.insert(family.clone(), store.roster_of(&family)?);
            }
            let roster = self.0[&family].as_ref();
            if let Some(member) = roster.and_then(|roster| roster.member(&values)) {
                memberships.push(Membership::new(&member, false));
            }
        }
        if memberships.is_empty() {
            memberships.extend(made_as.map(|member| Membership::new(member, true)));
        }
        Ok(memberships)
    }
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
