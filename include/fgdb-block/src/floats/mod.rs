//! The floating-point state of a thread: its rounding mode, whether it flushes tiny numbers to
//! zero, and which operations trap.
//!
//! A host may be in any such state. Loading a library that was built with `-ffast-math` is enough
//! to change it. Rust's arithmetic is right only in the default state, so every call of a block
//! enters that state, and goes back to the host's when it ends.
#![allow(unsafe_code)]

#[cfg_attr(any(target_arch = "x86", target_arch = "x86_64"), path = "x86.rs")]
#[cfg_attr(target_arch = "aarch64", path = "arm64.rs")]
mod registers;

use std::cell::Cell;
use std::hint::black_box;
use std::marker::PhantomData;
use std::panic::RefUnwindSafe;

pub use registers::FloatState;

/// The state that a thread had before [`with_default_floats`]. Dropping this puts it back.
pub struct CallerFloats {
    state: Cell<FloatState>,
    /// The state belongs to one thread.
    thread: PhantomData<*const ()>,
}

// The state is only ever replaced whole, so a panic cannot leave it broken.
impl RefUnwindSafe for CallerFloats {}

/// Does `work` in the default state, and then puts the thread's own state back, after a panic too.
pub fn with_default_floats<T>(work: impl FnOnce(&CallerFloats) -> T) -> T {
    let caller = CallerFloats {
        state: Cell::new(FloatState::current()),
        thread: PhantomData,
    };
    // SAFETY: This is the state that Rust assumes.
    unsafe { FloatState::DEFAULT.enter() };
    call_apart(|| work(&caller))
}

impl CallerFloats {
    /// Runs a callback of the caller in the caller's state. If the callback changes that state,
    /// the change holds for the caller, and not for the work.
    pub fn call_back<T>(&self, callback: impl FnOnce() -> T) -> T {
        // SAFETY: Only the caller's own code runs in this state, which it has chosen.
        unsafe { self.state.get().enter() };
        let result = call_apart(callback);
        self.state.set(FloatState::current());
        // SAFETY: This is the state that Rust assumes.
        unsafe { FloatState::DEFAULT.enter() };
        result
    }
}

impl Drop for CallerFloats {
    fn drop(&mut self) {
        // SAFETY: Only the caller's own code runs in this state, which it has chosen.
        unsafe { self.state.get().enter() };
    }
}

/// Keeps the compiler from moving any arithmetic of `work` across a change of the state.
#[inline(never)]
fn call_apart<T>(work: impl FnOnce() -> T) -> T {
    black_box(black_box(work)())
}

#[cfg(test)]
mod tests {
    use std::panic::catch_unwind;

    use super::*;

    /// To the nearest, one third is rounded down.
    fn rounds_upward() -> bool {
        call_apart(|| black_box(1.0_f64) / black_box(3.0)).to_bits() == 0x3fd5_5555_5555_5556
    }

    fn enter(state: FloatState) {
        // SAFETY: Each test has a thread of its own, and wants to see this state's arithmetic.
        unsafe { state.enter() };
    }

    #[test]
    fn work_has_the_default_state_and_a_callback_has_the_callers() {
        enter(FloatState::UPWARD);
        with_default_floats(|caller| {
            assert!(!rounds_upward());
            assert!(caller.call_back(rounds_upward));
            assert!(!rounds_upward());
        });
        assert!(rounds_upward());
        assert!(FloatState::current().has_mode_of(&FloatState::UPWARD));
    }

    #[test]
    fn what_a_callback_changes_holds_only_for_the_caller() {
        with_default_floats(|caller| {
            caller.call_back(|| enter(FloatState::UPWARD));
            assert!(!rounds_upward());
        });
        assert!(rounds_upward());
    }

    #[test]
    fn a_panic_puts_the_callers_state_back() {
        enter(FloatState::DOWNWARD);
        assert!(catch_unwind(|| with_default_floats(|_| panic!("in the work"))).is_err());
        assert!(FloatState::current().has_mode_of(&FloatState::DOWNWARD));
    }
}
