//! Finds the member that a name means, and reads each roster only once.

use std::collections::HashMap;

use fgdb_store::records::{Member, Roster};
use fgdb_store::syntax::parse_member;
use fgdb_store::{Reader, Result};

/// The rosters that were asked for so far, by the family's name and the definition.
#[derive(Default)]
pub(crate) struct Rosters(HashMap<(String, Option<i64>), Option<Roster>>);

impl Rosters {
    /// `None` unless the folded name is that of a member in that definition, or with none in the
    /// family's latest.
    pub(crate) fn member(
        &mut self,
        store: &Reader,
        name: &str,
        definition: Option<i64>,
    ) -> Result<Option<Member>> {
        let Some((family, values)) = parse_member(name) else {
            return Ok(None);
        };
        let key = (family, definition);
        if !self.0.contains_key(&key) {
            let family = match definition {
                Some(definition) => store.family_as_defined(&key.0, definition)?,
                None => store.family(&key.0)?,
            };
            let roster = family.map(|family| store.roster(family)).transpose()?;
            self.0.insert(key.clone(), roster);
        }
        let roster = self.0[&key].as_ref();
        Ok(roster.and_then(|roster| roster.member(&values)))
    }
}
