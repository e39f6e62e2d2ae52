//! A host's calls of the extension `fgdb.values/1`.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::path::Path;

use crate::abi::{FgdbBuffer, FgdbColumn, FgdbOnColumn, FgdbRequest, FgdbValues};
use crate::buffers::{copy_column, lend_buffer};
use crate::request::{CallError, Host, with_request};
use crate::values::{Buffer, ColumnInfo};

type Received = Vec<crate::Result<ColumnInfo>>;

/// The two functions of a block's [`FgdbValues`].
#[derive(Clone, Copy)]
pub struct ValuesFns {
    columns: unsafe extern "C" fn(*const FgdbRequest, FgdbOnColumn, *mut c_void) -> i32,
    fill: unsafe extern "C" fn(*const FgdbRequest, *const FgdbBuffer, usize) -> i32,
}

impl ValuesFns {
    /// `None` if one of them is NULL.
    pub fn of(extension: &FgdbValues) -> Option<Self> {
        Some(Self {
            columns: extension.columns?,
            fill: extension.fill?,
        })
    }

    /// Asks which columns a request would give.
    ///
    /// # Safety
    /// The functions must keep the contract.
    pub unsafe fn columns(
        self,
        inputs: &[&Path],
        params: &BTreeMap<String, String>,
    ) -> Result<Vec<ColumnInfo>, CallError> {
        let mut received = Received::new();
        let ctx = (&raw mut received).cast();
        // SAFETY: The request and `received` live until the function returns.
        let call = |request: &_| unsafe { (self.columns)(request, Some(receive), ctx) };
        with_request(Path::new(""), inputs, params, Host::Full(&()), call)?;
        let columns: crate::Result<_> = received.into_iter().collect();
        columns.map_err(|error| CallError::Failed(error.to_string()))
    }

    /// Has the buffers filled.
    ///
    /// # Safety
    /// The functions must keep the contract.
    pub unsafe fn fill(
        self,
        inputs: &[&Path],
        params: &BTreeMap<String, String>,
        buffers: &mut [Buffer],
        host: Host,
    ) -> Result<(), CallError> {
        let lent = Vec::from_iter(buffers.iter_mut().map(lend_buffer));
        // SAFETY: The request and the buffers live until the function returns.
        let call = |request: &_| unsafe { (self.fill)(request, lent.as_ptr(), lent.len()) };
        with_request(Path::new(""), inputs, params, host, call)
    }
}

unsafe extern "C" fn receive(ctx: *mut c_void, column: *const FgdbColumn) {
    // SAFETY: The block passes our `ctx` back, and lends a column.
    unsafe { (*ctx.cast::<Received>()).push(copy_column(column)) };
}
