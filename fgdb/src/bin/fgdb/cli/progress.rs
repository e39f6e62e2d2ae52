//! The one progress bar of a terminal: of the step under way, or of all where there are several.

use std::time::{Duration, Instant};

use fgdb_host::Tally;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

/// Work that ends sooner shows no bar.
const BAR_AFTER: Duration = Duration::from_millis(100);
const REDRAW_AFTER: Duration = Duration::from_millis(50);
const STEP_TEMPLATE: &str = "{msg:.40!} {wide_bar} {percent:>3}%";
const TALLY_TEMPLATE: &str = "{bar:16} {wide_msg}";

pub(super) struct Progress {
    /// The notation of the step that started last.
    label: String,
    /// That step's progress, if it reports any.
    percent: Option<u64>,
    has_several_steps: bool,
    next_draw: Instant,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub(super) fn new() -> Self {
        Self {
            label: String::new(),
            percent: None,
            has_several_steps: false,
            next_draw: Instant::now() + BAR_AFTER,
            bar: None,
        }
    }

    pub(super) fn start_step(&mut self, notation: &str) {
        self.label = notation.into();
        self.percent = None;
    }

    pub(super) fn show_step(&mut self, done: u64, total: u64) {
        self.percent = Some((100.0 * done as f64 / total.max(1) as f64) as u64);
        if !self.has_several_steps {
            self.draw(STEP_TEMPLATE, done, total, self.label.clone());
        }
    }

    pub(super) fn show_tally(&mut self, tally: &Tally) {
        self.has_several_steps = tally.total > 1;
        if !self.has_several_steps || Instant::now() < self.next_draw {
            return;
        }
        let Tally {
            total,
            done,
            running,
            failed,
            ..
        } = *tally;
        let mut text = format!("{done}/{total} done, {running} running, {failed} failed");
        if let Some(left) = tally.time_left {
            text += &format!(", {:#} left", HumanDuration(left));
        }
        if let Some(percent) = self.percent {
            text += &format!("; {percent}% of {}", self.label);
        }
        let ended = done + failed + tally.skipped;
        self.draw(TALLY_TEMPLATE, ended as u64, total as u64, text);
    }

    /// Takes the bar off the screen for a moment, so that something else can be printed.
    pub(super) fn hide(&mut self) {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
    }

    fn draw(&mut self, template: &str, position: u64, length: u64, message: String) {
        if Instant::now() < self.next_draw {
            return;
        }
        self.next_draw = Instant::now() + REDRAW_AFTER;
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template(template).expect("the template is valid");
            ProgressBar::new(length)
                .with_style(style)
                .with_position(position)
        });
        bar.update(|state| {
            state.set_len(length);
            state.set_pos(position);
        });
        bar.set_message(message);
    }
}
