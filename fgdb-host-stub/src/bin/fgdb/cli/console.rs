//! Results to stdout; progress, warnings and what blocks print to stderr.

use std::cell::{OnceCell, RefCell};
use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use fgdb_host::{Added, Error, Observer, Result, Run, Status};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

/// Work that ends sooner shows no bar.
const BAR_AFTER: Duration = Duration::from_millis(100);

pub(super) struct Console {
    pub(super) json: bool,
    interrupted: OnceCell<Arc<AtomicBool>>,
    /// The first failure to write to stdout.
    broken: OnceCell<io::Error>,
    /// The work under way, and since when. `None` if stderr is no terminal.
    work: Option<RefCell<(String, Instant)>>,
    bar: RefCell<Option<ProgressBar>>,
}

impl Console {
    pub(super) fn new(json: bool) -> Self {
        let work = io::stderr()
            .is_terminal()
            .then(|| (String::new(), Instant::now()).into());
        Self {
            json,
            interrupted: OnceCell::new(),
            broken: OnceCell::new(),
            work,
            bar: None.into(),
        }
    }

    /// Prints `value` under `--json`, and `text` otherwise.
    pub(super) fn result(&self, value: &impl Serialize, text: impl Display) {
        self.write(|out| {
            if self.json {
                serde_json::to_writer(&mut *out, value)?;
                writeln!(out)
            } else {
                writeln!(out, "{text}")
            }
        });
    }

    /// A closed pipe stops no work: results are recorded whether or not anyone reads of them.
    pub(super) fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        self.clear_bar();
        let mut out = io::BufWriter::new(io::stdout().lock());
        if self.is_open()
            && let Err(error) = write(&mut out).and_then(|()| out.flush())
        {
            let _ = self.broken.set(error);
        }
    }

    pub(super) fn is_open(&self) -> bool {
        self.broken.get().is_none()
    }

    /// A line for a person: a result, unless stdout is kept for JSON.
    pub(super) fn say(&self, text: impl Display) {
        if self.json {
            self.note(text)
        } else {
            self.write(|out| writeln!(out, "{text}"))
        }
    }

    pub(super) fn note(&self, text: impl Display) {
        self.output(format!("{text}\n").as_bytes());
    }

    pub(super) fn finish(&self) -> Result {
        self.clear_bar();
        match self
            .broken
            .get()
            .filter(|error| error.kind() != ErrorKind::BrokenPipe)
        {
            Some(error) => Err(Error::new(format!("cannot print the result: {error}"))),
            None => Ok(()),
        }
    }

    fn clear_bar(&self) {
        self.bar
            .take()
            .iter()
            .for_each(ProgressBar::finish_and_clear);
    }
}

pub(super) fn head(code: &str) -> &str {
    &code[..8]
}

pub(super) fn plural(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(super) fn added_line(
    Added {
        block,
        unchanged,
        builtin,
        ..
    }: &Added,
) -> String {
    match (unchanged, builtin) {
        (true, _) => format!(
            "{} {block} is already registered, unchanged",
            block.category
        ),
        (false, true) => format!("registered the built-in function {block}"),
        (false, false) => format!("registered {} {block}", block.category),
    }
}

impl Observer for Console {
    fn registered(&self, added: &Added) {
        self.say(added_line(added));
    }

    fn started(&self, notation: &str) {
        self.clear_bar();
        self.work
            .iter()
            .for_each(|work| *work.borrow_mut() = (notation.into(), Instant::now()));
    }

    fn progress(&self, done: u64, total: u64) {
        let Some((label, _)) = self
            .work
            .as_ref()
            .map(RefCell::borrow)
            .filter(|work| work.1.elapsed() > BAR_AFTER)
            .as_deref()
            .cloned()
        else {
            return;
        };
        let mut bar = self.bar.borrow_mut();
        let bar = bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{msg:.40!} {wide_bar} {percent:>3}%")
                .expect("the template is valid");
            ProgressBar::new(total)
                .with_style(style)
                .with_message(label)
        });
        bar.set_length(total);
        bar.set_position(done);
    }

    fn output(&self, bytes: &[u8]) {
        self.clear_bar();
        // A Windows console takes only UTF-8.
        let _ = io::stderr()
            .write_all(bytes)
            .or_else(|_| write!(io::stderr(), "{}", String::from_utf8_lossy(bytes)));
    }

    fn warning(&self, message: &str) {
        self.note(format_args!("warning: {message}"));
    }

    fn finished(&self, run: &Run) {
        // What the block printed is already on stderr, and so will a failure be.
        let mut run = run.clone();
        run.output.clear();
        let code = run.code.as_deref().map_or("", head);
        match (run.status, &run.reason) {
            (Status::Failed, _) if !self.json => {}
            (Status::Reused, _) => self.result(&run, format_args!("{code}  {run}  (reused)")),
            (_, Some(reason)) => self.result(&run, format_args!("{code}  {run}  (ran: {reason})")),
            (_, None) => self.result(&run, format_args!("{code}  {run}")),
        }
    }

    /// Signals are caught only from the first question on; a command that never asks just dies of them.
    fn cancelled(&self) -> bool {
        self.interrupted
            .get_or_init(crate::interrupt_flag)
            .load(Ordering::Relaxed)
    }
}
