//! Each thread renders a piece, takes the next place in the file for it, and writes it there
//! while it is still in that core's cache. Only the taking of places is done in turn.

use std::fs::File;
use std::io;
use std::num::NonZero;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use fgdb_block::host::with_default_floats;

use crate::format::csv::{Renderer, Sink};
use crate::values::pieces::Pieces;

/// Up to this many pieces, starting a thread costs more than it saves.
const SERIAL_PIECES: u64 = 4;
/// More threads would only wait for the file.
const MAX_THREADS: usize = 6;
/// Each thread has a reader of up to 32 kB for each column.
const MAX_READERS: usize = 256;
/// The threads share this room for text. A piece that outgrows its share is written in parts.
const TEXT_BYTES: usize = 16 << 20;
/// How often a thread that waits for its turn asks whether to go on.
const ASK_EVERY: Duration = Duration::from_millis(100);

/// Why the writing has ended early.
#[derive(Debug)]
pub(crate) enum Stop {
    Unwritable(io::Error),
    /// The caller has asked for it, or another thread has failed.
    Cancelled,
}

/// Where the rows go.
pub(crate) struct Target<'a> {
    pub(crate) file: &'a File,
    /// The place of the first row.
    pub(crate) start: u64,
}

/// `keep_going` is told how many rows are written, on the calling thread.
pub(crate) fn write_rows(
    renderer: &Renderer,
    pieces: Pieces,
    target: Target,
    keep_going: &mut dyn FnMut(u64) -> bool,
) -> Result<(), Stop> {
    let mut threads = 1;
    if pieces.chunks.end - pieces.chunks.start > SERIAL_PIECES {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        threads = cores
            .min(MAX_READERS / renderer.width())
            .clamp(1, MAX_THREADS);
    }
    Work::new(renderer, pieces, target).run(threads, TEXT_BYTES / threads, keep_going)
}

struct Work<'a> {
    renderer: &'a Renderer<'a>,
    pieces: Mutex<Pieces<'a>>,
    file: &'a File,
    turn: Mutex<Turn>,
    turn_changed: Condvar,
    rows_written: AtomicU64,
}

struct Turn {
    /// The chunk whose text comes next in the file.
    chunk: u64,
    /// Where that text starts.
    place: u64,
    is_stopped: bool,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Work<'a> {
    fn new(renderer: &'a Renderer, pieces: Pieces<'a>, target: Target<'a>) -> Self {
        let turn = Turn {
            chunk: pieces.chunks.start,
            place: target.start,
            is_stopped: false,
        };
        Self {
            renderer,
            pieces: Mutex::new(pieces),
            file: target.file,
            turn: Mutex::new(turn),
            turn_changed: Condvar::new(),
            rows_written: AtomicU64::new(0),
        }
    }

    /// The calling thread is one of the `threads`.
    fn run(
        &self,
        threads: usize,
        room: usize,
        keep_going: &mut dyn FnMut(u64) -> bool,
    ) -> Result<(), Stop> {
        thread::scope(|scope| {
            let mut others = Vec::new();
            for _ in 1..threads {
                // Where no thread can be started, this one does all the work.
                let work = || with_default_floats(|_| self.write_pieces(room, &mut |_| true));
                others.extend(thread::Builder::new().spawn_scoped(scope, work));
            }
            let mut ended = self.write_pieces(room, keep_going);
            for other in others {
                if let Err(cause @ Stop::Unwritable(_)) = other.join().expect("it does not panic") {
                    ended = Err(cause);
                }
            }
            ended
        })
    }

    fn write_pieces(
        &self,
        room: usize,
        keep_going: &mut dyn FnMut(u64) -> bool,
    ) -> Result<(), Stop> {
        let mut writer = Writer {
            work: self,
            keep_going,
            text: vec![0; room],
            length: 0,
            chunk: 0,
            has_finished: false,
        };
        loop {
            let Some(claimed) = lock(&self.pieces).next() else {
                writer.has_finished = true;
                return Ok(());
            };
            writer.chunk = claimed.piece.chunk;
            self.renderer.render(&claimed, &mut writer)?;
            writer.write(claimed.piece.chunk + 1)?;
            self.rows_written
                .fetch_add(claimed.piece.take as u64, Ordering::Relaxed);
        }
    }
}

/// One thread's text.
struct Writer<'a, 'run> {
    work: &'a Work<'run>,
    keep_going: &'a mut dyn FnMut(u64) -> bool,
    text: Vec<u8>,
    length: usize,
    /// The chunk of that text.
    chunk: u64,
    has_finished: bool,
}

impl<'a> Writer<'a, '_> {
    /// Writes the text so far, and gives the turn to `next_chunk`.
    fn write(&mut self, next_chunk: u64) -> Result<(), Stop> {
        let mut turn = self.wait_for_turn()?;
        let place = turn.place;
        turn.place += self.length as u64;
        turn.chunk = next_chunk;
        drop(turn);
        self.work.turn_changed.notify_all();
        write_at(self.work.file, &self.text[..self.length], place).map_err(Stop::Unwritable)?;
        self.length = 0;
        Ok(())
    }

    fn wait_for_turn(&mut self) -> Result<MutexGuard<'a, Turn>, Stop> {
        let work = self.work;
        while (self.keep_going)(work.rows_written.load(Ordering::Relaxed)) {
            let must_wait = |turn: &mut Turn| turn.chunk != self.chunk && !turn.is_stopped;
            let waited =
                work.turn_changed
                    .wait_timeout_while(lock(&work.turn), ASK_EVERY, must_wait);
            let (turn, _) = waited.unwrap_or_else(PoisonError::into_inner);
            if turn.is_stopped {
                break;
            }
            if turn.chunk == self.chunk {
                return Ok(turn);
            }
        }
        Err(Stop::Cancelled)
    }
}

impl Sink for Writer<'_, '_> {
    type Error = Stop;

    fn room(&mut self, bytes: usize) -> Result<&mut [u8], Stop> {
        if self.length + bytes > self.text.len() {
            self.write(self.chunk)?;
        }
        Ok(&mut self.text[self.length..])
    }

    fn keep(&mut self, bytes: usize) {
        self.length += bytes;
    }
}

/// A thread that ends early, by a panic too, ends the others.
impl Drop for Writer<'_, '_> {
    fn drop(&mut self) {
        if !self.has_finished {
            lock(&self.work.turn).is_stopped = true;
            self.work.turn_changed.notify_all();
        }
    }
}

#[cfg(unix)]
fn write_at(file: &File, text: &[u8], place: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::write_all_at(file, text, place)
}

#[cfg(windows)]
fn write_at(file: &File, mut text: &[u8], mut place: u64) -> io::Result<()> {
    while !text.is_empty() {
        let written = std::os::windows::fs::FileExt::seek_write(file, text, place)?;
        if written == 0 {
            return Err(io::ErrorKind::WriteZero.into());
        }
        text = &text[written..];
        place += written as u64;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use tempfile::NamedTempFile;

    use super::*;
    use crate::settings::Settings;

    fn text(settings: &Settings, threads: usize, room: usize) -> Vec<u8> {
        let file = NamedTempFile::new().unwrap();
        let target = Target {
            file: file.as_file(),
            start: 0,
        };
        let renderer = Renderer::new(settings).unwrap();
        let work = Work::new(&renderer, Pieces::new(settings).unwrap(), target);
        work.run(threads, room, &mut |_| true).unwrap();
        fs::read(file).unwrap()
    }

    #[test]
    fn any_number_of_threads_and_any_room_give_the_same_bytes() {
        for more in [
            &[][..],
            &[
                ("distribution", "normal"),
                ("decimals", "3"),
                ("columns", "a,b"),
            ],
            &[("replace", "false"), ("max", "999999")],
        ] {
            let params = [("n", "500000"), ("seed", "7"), ("offset", "123456")];
            let settings = Settings::parse([&params, more].concat()).unwrap();
            let serial = text(&settings, 1, TEXT_BYTES);
            let lines = serial.iter().filter(|&&byte| byte == b'\n').count();
            assert_eq!(lines, 500_000);
            for (threads, room) in [(2, TEXT_BYTES), (3, 200_000), (MAX_THREADS, 1 << 20)] {
                assert!(
                    text(&settings, threads, room) == serial,
                    "{more:?} {threads}"
                );
            }
        }
    }

    #[test]
    fn a_failed_write_of_any_thread_is_the_error() {
        let settings = Settings::parse([("n", "100000000000")]).unwrap();
        let path = NamedTempFile::new().unwrap();
        let read_only = File::open(&path).unwrap();
        let target = Target {
            file: &read_only,
            start: 0,
        };
        let renderer = Renderer::new(&settings).unwrap();
        let work = Work::new(&renderer, Pieces::new(&settings).unwrap(), target);
        let ended = work.run(4, 1 << 20, &mut |_| true);
        assert!(matches!(ended, Err(Stop::Unwritable(_))));
    }
}
