//! Stands in where there is no tracer. Python's hook notes the files there.

use crate::platform::Channel;
use crate::platform::tracer::TracedCall;

/// It has no value.
pub(crate) enum Trace {}

impl Trace {
    pub(crate) fn new() -> Option<Self> {
        None
    }

    pub(crate) fn of_this_process() -> Option<Self> {
        None
    }

    pub(crate) fn variables(&self) -> Vec<(String, String)> {
        match *self {}
    }

    pub(crate) fn calls(self) -> Option<Vec<TracedCall>> {
        match self {}
    }
}

pub(crate) fn restart_traced(_channel: &Channel, _unread: &[u8]) {}

pub(crate) fn unread_before_restart() -> Vec<u8> {
    Vec::new()
}
