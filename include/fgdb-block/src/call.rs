//! The safe view of one request.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::path::Path;

use crate::Result;
use crate::abi::{FGDB_LOG_INFO, FGDB_LOG_WARNING, FgdbHost};
use crate::floats::CallerFloats;
use crate::params::Params;

/// One call of a block: its folders, its parameters and its host.
///
/// It cannot be shared with another thread, since only the calling thread may call the host.
pub struct Call<'a> {
    #[cfg(feature = "csv")]
    pub(crate) notation: &'static str,
    pub(crate) output_dir: &'a Path,
    pub(crate) inputs: Vec<&'a Path>,
    pub(crate) params: Params,
    pub(crate) host: Host<'a>,
}

impl Call<'_> {
    /// The folder for the result.
    pub fn output_dir(&self) -> &Path {
        self.output_dir
    }

    /// The input folders, as many as the notation names. Change nothing in them.
    pub fn inputs(&self) -> &[&Path] {
        &self.inputs
    }

    /// The parameters, checked against the manifest and completed with its defaults.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// Tells the user something.
    pub fn info(&self, message: &str) {
        self.host.log(FGDB_LOG_INFO, message);
    }

    /// Warns the user; the run goes on.
    pub fn warn(&self, message: &str) {
        self.host.log(FGDB_LOG_WARNING, message);
    }

    /// Reports progress. It fails once the host has cancelled the run, so `?` on it stops in time.
    pub fn progress(&self, done: u64, total: u64) -> Result {
        self.host.progress(done, total);
        self.stop_if_cancelled()
    }

    pub(crate) fn stop_if_cancelled(&self) -> Result {
        if self.host.is_cancelled() {
            return Err("cancelled".into());
        }
        Ok(())
    }
}

/// The host of the current call. Only the glue makes one, from the request, and it stays on the
/// thread that called `run`.
#[derive(Clone, Copy)]
pub(crate) struct Host<'a> {
    pub(crate) callbacks: Option<&'a FgdbHost>,
    /// Its callbacks run in its own floating-point state.
    pub(crate) floats: &'a CallerFloats,
}

impl Host<'_> {
    fn log(self, level: i32, message: &str) {
        if let Some(host) = self.callbacks
            && let Some(log) = host.log
        {
            let message = c_string(message);
            // SAFETY: The callback is valid during `run`, and the string outlives the call.
            let log = || unsafe { log(host.ctx, level, message.as_ptr()) };
            self.floats.call_back(log);
        }
    }

    fn progress(self, done: u64, total: u64) {
        if let Some(host) = self.callbacks
            && let Some(progress) = host.progress
        {
            // SAFETY: The callback is valid during `run`, and gets the host's own `ctx`.
            let progress = || unsafe { progress(host.ctx, done, total) };
            self.floats.call_back(progress);
        }
    }

    fn is_cancelled(self) -> bool {
        if let Some(host) = self.callbacks
            && let Some(cancelled) = host.cancelled
        {
            // SAFETY: The callback is valid during `run`, and gets the host's own `ctx`.
            return self.floats.call_back(|| unsafe { cancelled(host.ctx) }) != 0;
        }
        false
    }

    pub(crate) fn set_error(self, message: &str) {
        if let Some(host) = self.callbacks
            && let Some(set_error) = host.set_error
        {
            let message = c_string(message);
            // SAFETY: The callback is valid during `run`, and the host copies the string.
            let set_error = || unsafe { set_error(host.ctx, message.as_ptr()) };
            self.floats.call_back(set_error);
        }
    }
}

pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).expect("no NUL is left")
}
