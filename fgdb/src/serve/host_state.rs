//! For `fgdb check`: calls a block in a process whose rounding mode or locale is unusual.
#![allow(unsafe_code)]

use fgdb_block::host::FloatState;
use fgdb_store::Result;

use crate::platform::locale::{current_locale, enter_other_locale};
use crate::worker::protocol::{Answer, HostState};

/// `load_and_run` loads the block too, since a library can change either as it is loaded.
pub(super) fn try_in(
    state: HostState,
    load_and_run: impl FnOnce() -> Result<Answer>,
) -> Result<Answer> {
    let (floats, setting) = match state {
        HostState::RoundsUp => (FloatState::UPWARD, "rounding up".into()),
        HostState::RoundsDown => (FloatState::DOWNWARD, "rounding down".into()),
        HostState::OtherLocale => {
            // SAFETY: The worker's other threads only wait, and call nothing that uses the locale.
            let name = unsafe { enter_other_locale() };
            (FloatState::DEFAULT, format!("the locale {name}"))
        }
    };
    // SAFETY: Only the block could change the locale, and it is not loaded yet.
    let locale = unsafe { current_locale() };
    // SAFETY: Loading and calling a block needs no exact arithmetic of the worker's own.
    unsafe { floats.enter() };
    let ended = load_and_run();
    let changes_floats = !FloatState::current().has_mode_of(&floats);
    // SAFETY: This is the state that Rust assumes.
    unsafe { FloatState::DEFAULT.enter() };
    Ok(Answer::TriedInState {
        setting,
        failure: ended.err(),
        changes_floats,
        // SAFETY: The block has returned, and leaves no thread running.
        changes_locale: unsafe { current_locale() } != locale,
    })
}
