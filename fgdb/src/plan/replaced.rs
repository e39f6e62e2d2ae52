//! Says what a sweep takes from the family that has its name so far.

use fgdb_store::records::{Member, Roster};
use fgdb_store::syntax::parse_member;
use fgdb_store::{Reader, Result};

use crate::plan::shape::Shape;

/// `None` if every member keeps its name.
pub(super) fn warning(store: &Reader, old: &Roster, new: &Shape) -> Result<Option<String>> {
    let made = old.choose_all().made;
    let is_lost = |name: &str| {
        parse_member(name).is_none_or(|(_, values)| new.member_with(&values).is_none())
    };
    let lost: Vec<_> = made.iter().filter(|(name, _)| is_lost(name)).collect();
    let Some((name, _)) = lost.first() else {
        return Ok(None);
    };
    let way_back = match store.latest_run_of(name)?.and_then(|run| run.record.member) {
        Some(Member { line, .. }) => {
            format!("`{line}` with `--reuse` gives them back, given the same inputs and seeds")
        }
        None => "the earlier line gives them back, if its files are there".into(),
    };
    Ok(Some(format!(
        "this line replaces the family `{}` of {} members, and takes the names of {}; they stay \
         stored, and {way_back}",
        old.family,
        made.len(),
        lost.len()
    )))
}
