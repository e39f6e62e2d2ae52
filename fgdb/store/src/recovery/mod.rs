//! Records the blocks that a killed process, or a lost part of the journal, has left unrecorded.

pub(crate) mod cleanup;
pub(crate) mod repair;
