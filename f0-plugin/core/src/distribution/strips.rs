//! A law of counts, cut into the strips of a `count_table`.

use std::fmt::Debug;

/// A word has 44 bits left for the place in a strip.
const MAX_WIDTH: u64 = 1 << 44;
const MAX_CAP_AREA: f64 = 1.0 / 65_536.0;
const END_OF_COUNTS: u64 = 1 << 53;

pub(super) trait Counts: Debug + Send + Sync {
    fn probability(&self, count: u64) -> f64;

    /// Strips that hold every possible count, in order.
    fn strips(&self) -> Vec<Strip>;
}

/// Some counts in a row, and the least and the greatest of their probabilities.
#[derive(Clone, Copy, Debug)]
pub(super) struct Strip {
    /// A multiple of the width.
    pub(super) start: u64,
    /// A power of two.
    pub(super) width: u64,
    pub(super) low: f64,
    pub(super) high: f64,
}

impl Strip {
    pub(super) fn single(count: u64, probability: f64) -> Self {
        Self {
            start: count,
            width: 1,
            low: probability,
            high: probability,
        }
    }
}

/// The strips of a law whose probabilities rise up to `mode` and then fall. All counts are halved
/// again and again, until each strip's cap is small.
pub(super) fn strips_around(law: &impl Counts, mode: u64) -> Vec<Strip> {
    struct Uncut {
        start: u64,
        width: u64,
        /// The probabilities of its first count, and of the count after its last.
        at_edges: [f64; 2],
    }

    let at_mode = law.probability(mode);
    let mut strips = Vec::new();
    let mut waiting = vec![Uncut {
        start: 0,
        width: END_OF_COUNTS,
        at_edges: [law.probability(0), 0.0],
    }];
    while let Some(Uncut {
        start,
        width,
        at_edges: [first, after],
    }) = waiting.pop()
    {
        if width == 1 {
            strips.push(Strip::single(start, first));
            continue;
        }
        let low = first.min(after);
        let mut high = first.max(after);
        if (start..start + width).contains(&mode) {
            high = high.max(at_mode);
        }
        if high == 0.0 || (width <= MAX_WIDTH && (high - low) * width as f64 <= MAX_CAP_AREA) {
            strips.push(Strip {
                start,
                width,
                low,
                high,
            });
            continue;
        }
        let width = width / 2;
        let middle = law.probability(start + width);
        waiting.push(Uncut {
            start: start + width,
            width,
            at_edges: [middle, after],
        });
        waiting.push(Uncut {
            start,
            width,
            at_edges: [first, middle],
        });
    }
    strips
}
