//! A program that links f0 may be in any floating-point state.
#![allow(unsafe_code)]

use std::fs;

use f0_core::{Columns, Settings, generate_columns, write_folder};
use fgdb_block::host::FloatState;

fn values_and_text(state: FloatState) -> (Columns, Vec<u8>) {
    // SAFETY: This test does no arithmetic of its own.
    unsafe { state.enter() };
    let is_in_state = || FloatState::current().has_mode_of(&state);
    let params = [
        ("seed", "1"),
        ("n", "400000"),
        ("distribution", "normal"),
        ("mean", "0.3"),
    ];
    let settings = Settings::parse(params).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = write_folder(&settings, &folder, |_| is_in_state()).unwrap();
    let values = generate_columns(&settings).unwrap();
    assert!(is_in_state());
    (values, fs::read(path).unwrap())
}

#[test]
fn the_callers_rounding_mode_changes_no_value_and_is_kept() {
    let upward = values_and_text(FloatState::UPWARD);
    let downward = values_and_text(FloatState::DOWNWARD);
    let usual = values_and_text(FloatState::DEFAULT);
    assert!(upward == usual && downward == usual);
}
