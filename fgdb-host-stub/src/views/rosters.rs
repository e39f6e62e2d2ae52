//! Finds the member that a name means, and reads each family's roster only once.

use std::collections::HashMap;

use fgdb_store::Reader;
use fgdb_store::model::error::Result;
use fgdb_store::model::family::Member;
use fgdb_store::model::roster::Roster;
use fgdb_store::references::pattern::parse_member;

/// The families that were asked for so far, by their names.
#[derive(Default)]
pub(crate) struct Rosters(HashMap<String, Option<Roster>>);

impl Rosters {
    /// `None` unless the folded name is that of a member.
    pub(crate) fn member(&mut self, store: &Reader, name: &str) -> Result<Option<Member>> {
        let Some((family, values)) = parse_member(name) else {
            return Ok(None);
        };
        if !self.0.contains_key(&family) {
            self.0.insert(family.clone(), store.roster_of(&family)?);
        }
        let roster = self.0[&family].as_ref();
        Ok(roster.and_then(|roster| roster.member(&values)))
    }
}
