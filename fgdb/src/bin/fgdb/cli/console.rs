//! Results go to stdout. Progress, warnings and what blocks print go to stderr.

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::sync::atomic::Ordering;

use fgdb_host::{AddEffect, Added, Error, Finished, Observer, Result, Status, Tally};
use serde::Serialize;
use serde_json::json;

use crate::cli::ascii_json;
use crate::cli::progress::Progress;
use crate::cli::reused::Reused;
use crate::signals::interrupt_flag;
use crate::wording::{explain, result_head};

pub(super) struct Console {
    pub(super) json: bool,
    /// The first failure to write to stdout.
    write_error: OnceCell<io::Error>,
    /// Only a terminal gets a bar.
    shows_progress: bool,
    progress: RefCell<Progress>,
    /// Whether the last line on stderr has no end yet.
    is_within_line: Cell<bool>,
    /// Their line is printed before anything else is.
    reused: RefCell<Reused>,
}

impl Console {
    pub(super) fn new(json: bool) -> Self {
        Self {
            json,
            write_error: OnceCell::new(),
            shows_progress: io::stderr().is_terminal(),
            progress: RefCell::new(Progress::new()),
            is_within_line: Cell::new(false),
            reused: RefCell::default(),
        }
    }

    /// Prints `value` under `--json`, and `text` otherwise.
    pub(super) fn result(&self, value: &impl Serialize, text: impl Display) {
        self.write(|out| {
            if self.json {
                writeln!(out, "{}", ascii_json::to_string(value)?)
            } else {
                writeln!(out, "{text}")
            }
        });
    }

    /// A closed pipe stops no work: results are recorded whether or not anyone reads of them.
    pub(super) fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        self.make_room();
        if !self.is_open() {
            return;
        }
        let mut out = BufWriter::new(io::stdout().lock());
        if let Err(error) = write(&mut out).and_then(|()| out.flush()) {
            let _ = self.write_error.set(error);
        }
    }

    /// Whether stdout can still be written.
    pub(super) fn is_open(&self) -> bool {
        self.write_error.get().is_none()
    }

    /// A line for a person. It goes to stdout, unless that is kept for JSON.
    pub(super) fn say(&self, text: impl Display) {
        if self.json {
            self.aside(text);
        } else {
            self.write(|out| writeln!(out, "{text}"));
        }
    }

    /// A line on stderr.
    pub(super) fn aside(&self, text: impl Display) {
        self.output(format!("{text}\n").as_bytes());
    }

    /// The last line on stderr of a command that has failed.
    pub(super) fn failure(&self, error: &Error) {
        if self.is_within_line.get() {
            self.aside("");
        }
        if !self.json {
            return self.aside(explain(error));
        }
        let object =
            json!({ "error": error.to_string(), "kind": error.kind(), "hint": error.hint() });
        self.aside(ascii_json::to_string(&object).expect("it is JSON already"));
    }

    /// Reports a failure to print, unless the reader only went away.
    pub(super) fn finish(&self) -> Result {
        self.make_room();
        match self.write_error.get() {
            Some(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(Error::new(format!("cannot print the result: {error}")))
            }
            _ => Ok(()),
        }
    }

    /// It is called before anything is printed.
    fn make_room(&self) {
        self.progress.borrow_mut().hide();
        let waiting = self.reused.borrow_mut().take();
        if let Some(line) = waiting {
            self.say(line);
        }
    }
}

pub(super) fn added_line(added: &Added) -> String {
    let block = &added.block;
    let category = block.category;
    match added.effect {
        AddEffect::Unchanged => format!("{category} {block} is already registered, unchanged"),
        AddEffect::Restored => format!("restored the dropped {category} {block}"),
        AddEffect::New if added.builtin => format!("registered the built-in function {block}"),
        AddEffect::New => format!("registered {category} {block}"),
    }
}

impl Observer for Console {
    fn registered(&self, added: &Added) {
        self.say(added_line(added));
    }

    fn started(&self, notation: &str) {
        self.progress.borrow_mut().start_step(notation);
    }

    fn progress(&self, done: u64, total: u64) {
        if self.shows_progress {
            self.progress.borrow_mut().show_step(done, total);
        }
    }

    fn tally(&self, tally: &Tally) {
        // A bar would wipe out a line that a block has not ended yet.
        if self.shows_progress && !self.is_within_line.get() {
            self.progress.borrow_mut().show_tally(tally);
        }
    }

    fn step_output(&self, name: &str, bytes: &[u8]) {
        self.aside(format_args!("--- {name}"));
        self.output(bytes);
    }

    fn output(&self, bytes: &[u8]) {
        self.make_room();
        if let Some(&last) = bytes.last() {
            self.is_within_line.set(last != b'\n');
        }
        if io::stderr().write_all(bytes).is_err() {
            // A Windows console takes only UTF-8.
            let _ = write!(io::stderr(), "{}", String::from_utf8_lossy(bytes));
        }
    }

    fn warning(&self, message: &str) {
        self.aside(format_args!("warning: {message}"));
    }

    fn note(&self, message: &str) {
        self.aside(format_args!("note: {message}"));
    }

    fn finished(&self, step: &Finished) {
        // What the block printed is already on stderr, and so will a failure be.
        if self.json {
            let mut step = step.clone();
            step.run.record.output.clear();
            return self.result(&step, "");
        }
        let run = &step.run;
        let line = format!("{}  {run}", result_head(run));
        match (run.status(), &step.reason) {
            (Status::Failed, _) => {}
            (Status::Reused, _) => {
                let lead = format!("{:8}  ", "");
                self.reused.borrow_mut().add(run, line + "  (reused)", lead);
            }
            (Status::Ok, Some(reason)) => self.say(format_args!("{line}  (ran: {reason})")),
            (Status::Ok, None) => self.say(line),
        }
    }

    /// Signals are caught from the first question on. A command that never asks just dies of them.
    fn cancelled(&self) -> bool {
        interrupt_flag().load(Ordering::Relaxed)
    }
}
