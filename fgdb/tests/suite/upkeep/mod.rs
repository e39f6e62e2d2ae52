//! Dropping and repairing.

pub(crate) mod dropping;
mod repair;
mod shared_names;
