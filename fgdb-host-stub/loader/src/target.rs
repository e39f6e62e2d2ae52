//! The system and the processor that a library is built for.

use std::env::consts::ARCH;
use std::fmt::{self, Display};

use object::{Architecture, BinaryFormat};

#[derive(Clone, Copy)]
pub(super) struct Target {
    pub(super) format: BinaryFormat,
    /// `Unknown` matches any.
    pub(super) processor: Architecture,
}

impl Target {
    /// The target of this program.
    pub(super) fn ours() -> Self {
        let format = if cfg!(windows) {
            BinaryFormat::Pe
        } else if cfg!(target_os = "macos") {
            BinaryFormat::MachO
        } else {
            BinaryFormat::Elf
        };
        let processor = match ARCH {
            "x86_64" => Architecture::X86_64,
            "x86" => Architecture::I386,
            "aarch64" => Architecture::Aarch64,
            _ => Architecture::Unknown,
        };
        Self { format, processor }
    }

    pub(super) fn matches(self, other: Self) -> bool {
        let either_is_unknown = [self.processor, other.processor].contains(&Architecture::Unknown);
        self.format == other.format && (self.processor == other.processor || either_is_unknown)
    }
}

/// Reads as "Linux (x86-64)".
impl Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.format {
            BinaryFormat::Elf => "Linux",
            BinaryFormat::MachO => "macOS",
            BinaryFormat::Pe | BinaryFormat::Coff => "Windows",
            _ => "another system",
        })?;
        match self.processor {
            Architecture::Unknown => Ok(()),
            Architecture::X86_64 => f.write_str(" (x86-64)"),
            Architecture::I386 => f.write_str(" (32-bit x86)"),
            Architecture::Aarch64 => f.write_str(" (ARM64)"),
            other => write!(f, " ({other:?})"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_matches_by_its_system_and_by_its_processor_if_that_is_known() {
        let target = |format, processor| Target { format, processor };
        let mac = target(BinaryFormat::MachO, Architecture::Aarch64);
        assert!(mac.matches(target(BinaryFormat::MachO, Architecture::Unknown)));
        assert!(!mac.matches(target(BinaryFormat::MachO, Architecture::X86_64)));
        assert!(!mac.matches(target(BinaryFormat::Elf, Architecture::Aarch64)));
        assert_eq!(mac.to_string(), "macOS (ARM64)");
    }
}
