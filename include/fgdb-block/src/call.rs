//! The safe view of one request.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::path::Path;

use crate::abi::{FGDB_LOG_INFO, FGDB_LOG_WARNING, FgdbHost};
use crate::{Params, Result};

/// One call of a block: its folders, its parameters and its host.
///
/// It cannot be shared with another thread, since only the calling thread may call the host.
pub struct Call<'a> {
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
        let Some(host) = self.host.0 else {
            return Ok(());
        };
        // SAFETY: the callbacks are valid during `run`, on this thread, with the host's own `ctx`.
        let cancelled = unsafe {
            if let Some(progress) = host.progress {
                progress(host.ctx, done, total);
            }
            host.cancelled
                .is_some_and(|cancelled| cancelled(host.ctx) != 0)
        };
        if cancelled {
            Err("cancelled".into())
        } else {
            Ok(())
        }
    }
}

/// The host of the current call. Only the glue makes one, from the request.
#[derive(Clone, Copy)]
pub(crate) struct Host<'a>(pub(crate) Option<&'a FgdbHost>);

impl Host<'_> {
    fn log(self, level: i32, message: &str) {
        if let Some(FgdbHost {
            ctx,
            log: Some(log),
            ..
        }) = self.0
        {
            // SAFETY: valid during `run`, on this thread; the string outlives the call.
            unsafe { log(*ctx, level, c_string(message).as_ptr()) }
        }
    }

    pub(crate) fn set_error(self, message: &str) {
        if let Some(FgdbHost {
            ctx,
            set_error: Some(set_error),
            ..
        }) = self.0
        {
            // SAFETY: valid during `run`, on this thread; the host copies the string.
            unsafe { set_error(*ctx, c_string(message).as_ptr()) }
        }
    }
}

pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).expect("no NUL is left")
}
