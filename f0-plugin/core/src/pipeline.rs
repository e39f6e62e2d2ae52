//! Renders pieces on threads while the calling thread writes them, in order.
//!
//! Whenever the next piece is not ready the calling thread renders too, so wide ranges, where
//! rendering is the slower half, use every core.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::render::Renderer;
use crate::{Error, Settings};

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
    let cores = || thread::available_parallelism().map_or(1, NonZero::get);
    let threads = if settings.piece_count() > SERIAL_PIECES {
        (cores() - 1).min(MAX_THREADS)
    } else {
        0
    };
    with_threads(settings, threads, write)
}

fn with_threads(
    settings: &Settings,
    threads: usize,
    mut write: impl FnMut(&[u8], usize) -> Result<(), Error>,
) -> Result<(), Error> {
    let queue = Queue {
        free: vec![Vec::new(); BUFFERS],
        ..Queue::default()
    };
    let work = Work {
        settings,
        renderer: Renderer::new(settings),
        queue: queue.into(),
        changed: Condvar::new(),
    };
    thread::scope(|scope| {
        let _stop = Stop(&work);
        for _ in 0..threads {
            // Where no thread can be started, this one does all the work.
            let _ = thread::Builder::new().spawn_scoped(scope, || {
                let _stop = Stop(&work);
                let mut queue = work.lock();
                while !queue.stopped {
                    queue = work.render_or_wait(queue);
                }
            });
        }
        for index in 0..settings.piece_count() {
            let mut queue = work.lock();
            let (buffer, length) = loop {
                assert!(!queue.stopped, "a rendering thread panicked");
                match queue.ready.remove(&index) {
                    Some(ready) => break ready,
                    None => queue = work.render_or_wait(queue),
                }
            };
            drop(queue);
            write(&buffer[..length], settings.piece(index).take)?;
            work.give_back(buffer);
        }
        Ok(())
    })
}

#[derive(Default)]
struct Queue {
    /// The first piece that no thread has taken.
    next: u64,
    free: Vec<Vec<u8>>,
    ready: BTreeMap<u64, (Vec<u8>, usize)>,
    stopped: bool,
}

struct Work<'a> {
    settings: &'a Settings,
    renderer: Renderer<'a>,
    queue: Mutex<Queue>,
    changed: Condvar,
}

impl Work<'_> {
    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn render_or_wait<'s>(&'s self, mut queue: MutexGuard<'s, Queue>) -> MutexGuard<'s, Queue> {
        let index = queue.next;
        let Some(mut buffer) = queue.free.pop_if(|_| index < self.settings.piece_count()) else {
            return self
                .changed
                .wait(queue)
                .unwrap_or_else(PoisonError::into_inner);
        };
        queue.next += 1;
        drop(queue);
        let length = self
            .renderer
            .render(self.settings.piece(index), &mut buffer);
        let mut queue = self.lock();
        queue.ready.insert(index, (buffer, length));
        self.changed.notify_all();
        queue
    }

    fn give_back(&self, buffer: Vec<u8>) {
        let mut queue = self.lock();
        queue.free.push(buffer);
        // Waking a thread costs the writer a system call, so let several buffers gather.
        if queue.free.len() >= BUFFERS / 4 {
            self.changed.notify_all();
        }
    }
}

/// Ends the other threads however this one ends, a panic included.
struct Stop<'a>(&'a Work<'a>);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.lock().stopped = true;
        self.0.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_number_of_threads_gives_the_same_bytes() {
        let settings =
            Settings::parse([("n", "1500000"), ("seed", "7"), ("offset", "12345")]).unwrap();
        let text = |threads| {
            let mut text = Vec::new();
            let collect = |piece: &[u8], _| {
                text.extend_from_slice(piece);
                Ok(())
            };
            with_threads(&settings, threads, collect).unwrap();
            text
        };
        let serial = text(0);
        assert_eq!(
            serial.iter().filter(|&&byte| byte == b'\n').count(),
            1_500_000
        );
        assert!((1..=MAX_THREADS).all(|threads| text(threads) == serial));
    }
}
