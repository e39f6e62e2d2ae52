//! The progress bar of a terminal.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

/// Work that ends sooner shows no bar.
const BAR_AFTER: Duration = Duration::from_millis(100);

/// The work under way.
pub(super) struct Progress {
    label: String,
    started: Instant,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub(super) fn new(label: &str) -> Self {
        Self {
            label: label.into(),
            started: Instant::now(),
            bar: None,
        }
    }

    pub(super) fn show(&mut self, done: u64, total: u64) {
        if self.started.elapsed() <= BAR_AFTER {
            return;
        }
        let bar = self.bar.get_or_insert_with(|| new_bar(&self.label, total));
        bar.set_length(total);
        bar.set_position(done);
    }

    /// Takes the bar off the screen until the next `show`.
    pub(super) fn hide(&mut self) {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
    }
}

fn new_bar(label: &str, total: u64) -> ProgressBar {
    let template = "{msg:.40!} {wide_bar} {percent:>3}%";
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::new(total)
        .with_style(style)
        .with_message(label.to_owned())
}
