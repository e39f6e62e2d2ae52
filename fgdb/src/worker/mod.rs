//! Worker processes, in which every block is loaded and run.
//!
//! The host sends one job as a line of JSON and reads replies. A job succeeds only by its explicit
//! reply, since a block can end its process with any status. The block's own stdio is kept off that
//! channel. Any further line asks the worker to stop the job. When the channel closes the
//! worker ends itself and all that it started.
//!
//! A launcher is only a prefix to the worker's command. The job is sent once the worker says that
//! it has started, which may be after hours in a queue.

pub(crate) mod clock;
mod crash;
pub(crate) mod launcher;
mod listen;
pub(crate) mod process;
pub(crate) mod protocol;
pub(crate) mod supervise;
pub(crate) mod transcript;
