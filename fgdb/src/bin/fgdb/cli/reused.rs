//! One line for reused steps that follow each other.

use std::mem;

use fgdb_host::Run;

use crate::wording::{NAMED, some_of};

#[derive(Default)]
pub(super) struct Reused {
    count: usize,
    /// The names of the first few steps.
    names: Vec<String>,
    first_line: String,
    lead: String,
}

impl Reused {
    /// `line` is shown if the step stays alone, and else `lead` starts the line of all.
    pub(super) fn add(&mut self, run: &Run, line: String, lead: String) {
        if self.count == 0 {
            self.first_line = line;
            self.lead = lead;
        }
        if self.count < NAMED {
            self.names.push(run.name.clone());
        }
        self.count += 1;
    }

    /// The line of the steps so far.
    pub(super) fn take(&mut self) -> Option<String> {
        let Self {
            count,
            names,
            first_line,
            lead,
        } = mem::take(self);
        match count {
            0 => None,
            1 => Some(first_line),
            _ => Some(format!(
                "{lead}{count} steps: {}  (reused)",
                some_of(&names, count)
            )),
        }
    }
}
