//! The floating-point registers of x86: that of SSE, and those of the x87 unit, on which the C
//! library of MinGW computes.

use std::arch::asm;

/// The low bits of the SSE register say what has happened so far, and change no result.
const SSE_FLAGS: u32 = 0x3f;

/// The floating-point state of a thread.
#[derive(Clone, Copy)]
pub struct FloatState {
    sse: u32,
    /// As `fnstenv` writes it: the control word, the status word, the tags and four more fields.
    x87: [u32; 7],
}

impl FloatState {
    /// It rounds to the nearest, keeps tiny numbers, and traps nothing.
    pub const DEFAULT: Self = Self::with_rounding(0);
    /// The same, but it rounds down.
    pub const DOWNWARD: Self = Self::with_rounding(1);
    /// The same, but it rounds up.
    pub const UPWARD: Self = Self::with_rounding(2);

    const fn with_rounding(mode: u32) -> Self {
        Self {
            sse: 0x1f80 | mode << 13,
            x87: [0x037f | mode << 10, 0, 0xffff, 0, 0, 0, 0],
        }
    }

    /// The state of this thread.
    pub fn current() -> Self {
        let mut state = Self::DEFAULT;
        // SAFETY: Each instruction stays within its field. `fnstenv` turns the traps off, so
        // `fldcw` loads the control word that was just saved.
        unsafe {
            asm!(
                "stmxcsr [{sse}]",
                "fnstenv [{x87}]",
                "fldcw [{x87}]",
                sse = in(reg) &raw mut state.sse,
                x87 = in(reg) &raw mut state.x87,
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
        // SAFETY: Both fields have values that the processor takes. `fnclex` clears a trap that
        // is pending, which `fldenv` would raise.
        unsafe {
            asm!(
                "ldmxcsr [{sse}]",
                "fnclex",
                "fldenv [{x87}]",
                sse = in(reg) &raw const self.sse,
                x87 = in(reg) &raw const self.x87,
                options(nostack),
            );
        }
    }

    /// Whether the same operations give the same results in both states.
    pub fn has_mode_of(&self, other: &Self) -> bool {
        let mode = |state: &Self| (state.sse & !SSE_FLAGS, state.x87[0] as u16);
        mode(self) == mode(other)
    }
}
