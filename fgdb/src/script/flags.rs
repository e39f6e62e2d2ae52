//! The flags of a func.py that are not parameters.

/// Each has its first letter as a short flag.
const RESERVED: [&str; 3] = ["input", "output", "help"];

/// Whether the name is one of these flags, long or short.
pub(crate) fn is_reserved(name: &str) -> bool {
    RESERVED
        .iter()
        .any(|&flag| name == flag || name == &flag[..1])
}

/// The flag that argparse would take the name for, since it accepts any start of a long flag.
pub(crate) fn abbreviated_by(name: &str) -> Option<&'static str> {
    RESERVED.into_iter().find(|flag| flag.starts_with(name))
}
