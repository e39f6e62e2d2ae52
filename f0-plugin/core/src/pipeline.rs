//! Renders pieces on threads while the calling thread writes them, in order.
//!
//! Whenever the next piece is not ready the calling thread renders too, so wide ranges, where
//! rendering is the slower half, use every core.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::error::Error;
use crate::render::Renderer;
use crate::settings::Settings;
use crate::stream::Piece;

/// Up to this many pieces, starting a thread costs more than it saves.
const SERIAL_PIECES: u64 = 4;
/// More threads would only wait for the one that writes.
const MAX_THREADS: usize = 5;
/// This bounds the memory: a buffer is at most 1.4 MB.
const BUFFERS: usize = 12;

/// Passes each piece's text and its number of values to `write`, on the calling thread.
pub(crate) fn for_each_piece(
    settings: &Settings,
    write: impl FnMut(&[u8], usize) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut threads = 0;
    if Piece::count(settings) > SERIAL_PIECES {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        threads = (cores - 1).min(MAX_THREADS);
    }
    with_threads(settings, threads, write)
}

fn with_threads(
    settings: &Settings,
    threads: usize,
    mut write: impl FnMut(&[u8], usize) -> Result<(), Error>,
) -> Result<(), Error> {
    let work = Work::new(settings);
    thread::scope(|scope| {
        let _stop = StopOnDrop(&work);
        for _ in 0..threads {
            // Where no thread can be started, this one does all the work.
            let _ = thread::Builder::new().spawn_scoped(scope, || work.render_until_stopped());
        }
        for index in 0..Piece::count(settings) {
            let text = work.take(index);
            let values = Piece::nth(settings, index).take;
            write(&text.buffer[..text.length], values)?;
            work.give_back(text.buffer);
        }
        Ok(())
    })
}

/// The lines of a piece, at the start of a buffer.
struct Text {
    buffer: Vec<u8>,
    length: usize,
}

struct Queue {
    /// The first piece that no thread has taken.
    next: u64,
    free: Vec<Vec<u8>>,
    ready: BTreeMap<u64, Text>,
    stopped: bool,
}

struct Work<'a> {
    settings: &'a Settings,
    renderer: Renderer<'a>,
    queue: Mutex<Queue>,
    changed: Condvar,
}

impl<'a> Work<'a> {
    fn new(settings: &'a Settings) -> Self {
        let queue = Queue {
            next: 0,
            free: vec![Vec::new(); BUFFERS],
            ready: BTreeMap::new(),
            stopped: false,
        };
        Self {
            settings,
            renderer: Renderer::new(settings),
            queue: Mutex::new(queue),
            changed: Condvar::new(),
        }
    }

    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn render_until_stopped(&self) {
        let _stop = StopOnDrop(self);
        let mut queue = self.lock();
        while !queue.stopped {
            queue = self.render_or_wait(queue);
        }
    }

    /// Returns that piece, and helps with the rendering until it is ready.
    fn take(&self, index: u64) -> Text {
        let mut queue = self.lock();
        loop {
            assert!(!queue.stopped, "a rendering thread panicked");
            if let Some(text) = queue.ready.remove(&index) {
                return text;
            }
            queue = self.render_or_wait(queue);
        }
    }

    /// Renders the next piece if there is one and a buffer for it, and else waits for a change.
    fn render_or_wait<'s>(&'s self, mut queue: MutexGuard<'s, Queue>) -> MutexGuard<'s, Queue> {
        let index = queue.next;
        if index == Piece::count(self.settings) || queue.free.is_empty() {
            return self
                .changed
                .wait(queue)
                .unwrap_or_else(PoisonError::into_inner);
        }
        let mut buffer = queue.free.pop().expect("there is a free buffer");
        queue.next += 1;
        drop(queue);

        let piece = Piece::nth(self.settings, index);
        let length = self.renderer.render(piece, &mut buffer);

        let mut queue = self.lock();
        queue.ready.insert(index, Text { buffer, length });
        self.changed.notify_all();
        queue
    }

    fn give_back(&self, buffer: Vec<u8>) {
        let mut queue = self.lock();
        queue.free.push(buffer);
        // Waking a thread costs the writer a system call, so several buffers gather first.
        if queue.free.len() >= BUFFERS / 4 {
            self.changed.notify_all();
        }
    }
}

/// Ends the other threads however this one ends, a panic included.
struct StopOnDrop<'a>(&'a Work<'a>);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        let work = self.0;
        work.lock().stopped = true;
        work.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(settings: &Settings, threads: usize) -> Vec<u8> {
        let mut text = Vec::new();
        let collect = |piece: &[u8], _| {
            text.extend_from_slice(piece);
            Ok(())
        };
        with_threads(settings, threads, collect).unwrap();
        text
    }

    #[test]
    fn any_number_of_threads_gives_the_same_bytes() {
        let params = [("n", "1500000"), ("seed", "7"), ("offset", "12345")];
        let settings = Settings::parse(params).unwrap();
        let serial = text(&settings, 0);
        let lines = serial.iter().filter(|&&byte| byte == b'\n').count();
        assert_eq!(lines, 1_500_000);
        for threads in 1..=MAX_THREADS {
            assert!(text(&settings, threads) == serial, "{threads} threads");
        }
    }
}
