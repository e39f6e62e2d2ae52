//! The rules on a host's rounding mode and locale. A block that breaks one gets a warning, since
//! it works in `fgdb`, whose workers have the usual ones.

use fgdb_store::Result;
use fgdb_store::records::first_difference;

use crate::check::bench::{Bench, Trial};
use crate::check::verdict::Finding;
use crate::worker::protocol::{Answer, HostState, Mode};

pub(super) fn rounding_mode(bench: &Bench) -> Result<Finding> {
    try_states(bench, &[HostState::RoundsUp, HostState::RoundsDown])
}

pub(super) fn locale(bench: &Bench) -> Result<Finding> {
    try_states(bench, &[HostState::OtherLocale])
}

fn try_states(bench: &Bench, states: &[HostState]) -> Result<Finding> {
    let plain = bench.plain_output()?;
    let mut settings = Vec::new();
    for &state in states {
        let tried = bench.attempt(Trial {
            mode: Mode::InState(state),
            ..Trial::of(&bench.plain)
        })?;
        let Answer::TriedInState {
            setting,
            failure,
            changes_floats,
            changes_locale,
        } = tried.answer
        else {
            unreachable!("the worker answers this mode so");
        };
        if let Some(error) = failure {
            return Ok(Finding::warning(format!(
                "with {setting} it fails: {error}"
            )));
        }
        let (is_changed, subject) = match state {
            HostState::OtherLocale => (changes_locale, "locale"),
            _ => (changes_floats, "floating-point state"),
        };
        if is_changed {
            return Ok(Finding::warning(format!("it changes its host's {subject}")));
        }
        if let Some(how) = first_difference(&plain, &tried.outputs[0]) {
            // A block that is random by itself fails `same-seed` instead.
            if plain != bench.plain_output()? {
                return Ok(Finding::not_applicable("two plain calls differ too"));
            }
            return Ok(Finding::warning(format!(
                "with {setting}, {how}, so its results depend on its host's {subject}"
            )));
        }
        settings.push(setting);
    }
    Ok(Finding::pass(format!(
        "it gives the same bytes with {}, and leaves that as it was",
        settings.join(" and with ")
    )))
}
