//! The places that a block has in families.

use fgdb_store::records::Member;
use serde::Serialize;

use crate::views::block_names::BlockName;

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
pub(super) fn of(names: &[BlockName], made_as: Option<&Member>) -> Vec<Membership> {
    let members = names.iter().filter_map(|name| name.member.as_ref());
    let mut memberships: Vec<_> = members
        .map(|member| Membership::new(member, false))
        .collect();
    if memberships.is_empty() {
        memberships.extend(made_as.map(|member| Membership::new(member, true)));
    }
    memberships
}
