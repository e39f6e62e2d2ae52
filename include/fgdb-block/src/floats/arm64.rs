//! The floating-point registers of ARM64.

use std::arch::asm;

/// The floating-point state of a thread.
#[derive(Clone, Copy)]
pub struct FloatState {
    control: u64,
    /// What has happened so far. It changes no result.
    status: u64,
}

impl FloatState {
    /// It rounds to the nearest, keeps tiny numbers, and traps nothing.
    pub const DEFAULT: Self = Self::with_rounding(0);
    /// The same, but it rounds up.
    pub const UPWARD: Self = Self::with_rounding(1);
    /// The same, but it rounds down.
    pub const DOWNWARD: Self = Self::with_rounding(2);

    const fn with_rounding(mode: u64) -> Self {
        Self {
            control: mode << 22,
            status: 0,
        }
    }

    /// The state of this thread.
    pub fn current() -> Self {
        let mut state = Self::DEFAULT;
        // SAFETY: Any program may read these two registers.
        unsafe {
            asm!(
                "mrs {control}, fpcr",
                "mrs {status}, fpsr",
                control = out(reg) state.control,
                status = out(reg) state.status,
                options(nostack),
            );
        }
        state
    }

    /// Makes this the state of this thread.
    ///
    /// # Safety
    ///
    /// Unless it is the default state, the arithmetic of Rust code cannot be relied on afterwards.
    pub unsafe fn enter(&self) {
        // SAFETY: Any program may write these two registers.
        unsafe {
            asm!(
                "msr fpcr, {control}",
                "msr fpsr, {status}",
                control = in(reg) self.control,
                status = in(reg) self.status,
                options(nostack),
            );
        }
    }

    /// Whether the same operations give the same results in both states.
    pub fn has_mode_of(&self, other: &Self) -> bool {
        self.control == other.control
    }
}
