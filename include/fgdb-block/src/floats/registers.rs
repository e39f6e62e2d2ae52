//! On a processor other than x86 and ARM64, the state is left as the host has it.

/// The floating-point state of a thread, of which nothing is known here.
#[derive(Clone, Copy)]
pub struct FloatState;

impl FloatState {
    /// The default state.
    pub const DEFAULT: Self = Self;
    /// The state that rounds up.
    pub const UPWARD: Self = Self;
    /// The state that rounds down.
    pub const DOWNWARD: Self = Self;

    /// The state of this thread.
    pub fn current() -> Self {
        Self
    }

    /// Does nothing here.
    ///
    /// # Safety
    ///
    /// On other processors, the arithmetic of Rust code may be wrong afterwards.
    pub unsafe fn enter(&self) {}

    /// Always true here.
    pub fn has_mode_of(&self, _other: &Self) -> bool {
        true
    }
}
