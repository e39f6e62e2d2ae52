//! Each thread encodes a piece, waits for its turn, and writes it while it is still in that core's
//! cache. For a file, only the taking of a place in it is done in turn.

use std::fs::File;
use std::io::{self, Write};
use std::iter::Enumerate;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use fgdb_block::ParameterError;

use crate::destination::threads::{KeepGoing, lock, on_threads, thread_count};
use crate::format::encoder::{Bytes, Encoding};
use crate::format::encoding_of;
use crate::settings::checked::Settings;
use crate::stream::run::RUN;
use crate::stream::words::CHUNK;
use crate::values::pieces::Pieces;

/// More threads would only wait for the file.
const MAX_THREADS: usize = 6;
/// The threads share this room for their pieces.
const ROOM: usize = 20 << 20;
/// How often a thread that waits for its turn asks whether to go on.
const ASK_EVERY: Duration = Duration::from_millis(100);

/// Why the writing has ended early.
#[derive(Debug)]
pub(super) enum Stop {
    Unwritable(io::Error),
    /// The caller has asked for it, or another thread has failed.
    Cancelled,
}

pub(super) enum Target<'a> {
    /// An empty file.
    File(&'a File),
    Stream(Mutex<&'a mut (dyn Write + Send)>),
}

/// A table that is ready to be written.
pub(super) struct Writing<'a> {
    encoding: Box<dyn Encoding + 'a>,
    threads: usize,
    pieces: Mutex<Enumerate<Pieces<'a>>>,
    turn: Mutex<Turn>,
    turn_changed: Condvar,
    rows_written: AtomicU64,
}

#[derive(Default)]
struct Turn {
    /// The number of the piece that comes next.
    piece: usize,
    /// Where it starts in a file.
    place: u64,
    is_stopped: bool,
}

impl<'a> Writing<'a> {
    pub(super) fn new(settings: &'a Settings) -> Result<Self, ParameterError> {
        Self::with_limits(settings, thread_count(settings, MAX_THREADS), ROOM)
    }

    fn with_limits(
        settings: &'a Settings,
        threads: usize,
        room: usize,
    ) -> Result<Self, ParameterError> {
        let encoding = encoding_of(settings)?;
        let rows_in_room = room / encoding.widest_row();
        // A thread holds a run of rows twice, as columns and as rows.
        let threads = threads.min(rows_in_room / (2 * RUN)).max(1);
        // Whole chunks must fit in a thread's room, and be enough for all threads.
        let has_enough = threads == 1 || settings.count() >= CHUNK * threads as u64;
        let in_chunks = has_enough && (rows_in_room / threads) as u64 >= CHUNK;
        Ok(Self {
            encoding,
            threads,
            pieces: Mutex::new(Pieces::new(settings, in_chunks)?.enumerate()),
            turn: Mutex::default(),
            turn_changed: Condvar::new(),
            rows_written: AtomicU64::new(0),
        })
    }

    /// Writes the header and all rows.
    pub(super) fn write_to(self, target: &Target, keep_going: KeepGoing) -> Result<(), Stop> {
        self.write(target, &self.encoding.header(), 0)?;
        let mut ended = Ok(());
        for own in on_threads(self.threads, keep_going, |keep_going| {
            self.write_pieces(target, keep_going)
        }) {
            // The thread that has failed knows why the others were stopped.
            if ended.is_ok() || matches!(own, Err(Stop::Unwritable(_))) {
                ended = own;
            }
        }
        ended
    }

    fn write_pieces(&self, target: &Target, keep_going: KeepGoing) -> Result<(), Stop> {
        let mut guard = StopsOthers(Some(self));
        let mut encode = self.encoding.encoder();
        let mut bytes = Bytes::default();
        loop {
            let Some((number, piece)) = lock(&self.pieces).next() else {
                guard.0 = None;
                return Ok(());
            };
            bytes.truncate(0);
            encode(&piece, &mut bytes);
            self.wait_for_turn(number, keep_going)?;
            self.write(target, bytes.as_slice(), number + 1)?;
            self.rows_written
                .fetch_add(piece.row_count() as u64, Ordering::Relaxed);
        }
    }

    fn wait_for_turn(&self, piece: usize, keep_going: KeepGoing) -> Result<(), Stop> {
        while keep_going(self.rows_written.load(Ordering::Relaxed)) {
            let must_wait = |turn: &mut Turn| turn.piece != piece && !turn.is_stopped;
            let waited =
                self.turn_changed
                    .wait_timeout_while(lock(&self.turn), ASK_EVERY, must_wait);
            let (turn, _) = waited.unwrap_or_else(PoisonError::into_inner);
            if turn.is_stopped {
                break;
            }
            if turn.piece == piece {
                return Ok(());
            }
        }
        Err(Stop::Cancelled)
    }

    /// Writes in this thread's turn, and gives the turn to `next_piece` as soon as it can.
    fn write(&self, target: &Target, bytes: &[u8], next_piece: usize) -> Result<(), Stop> {
        match target {
            Target::File(file) => {
                let place = self.pass_turn(next_piece, bytes.len());
                write_at(file, bytes, place).map_err(Stop::Unwritable)
            }
            Target::Stream(stream) => {
                lock(stream).write_all(bytes).map_err(Stop::Unwritable)?;
                self.pass_turn(next_piece, bytes.len());
                Ok(())
            }
        }
    }

    /// Takes a place for that many bytes, and returns it.
    fn pass_turn(&self, next_piece: usize, length: usize) -> u64 {
        let mut turn = lock(&self.turn);
        let place = turn.place;
        turn.place += length as u64;
        turn.piece = next_piece;
        drop(turn);
        self.turn_changed.notify_all();
        place
    }
}

/// A thread that ends early, by a panic too, ends the others.
struct StopsOthers<'a, 'table>(Option<&'a Writing<'table>>);

impl Drop for StopsOthers<'_, '_> {
    fn drop(&mut self) {
        if let Some(writing) = self.0 {
            lock(&writing.turn).is_stopped = true;
            writing.turn_changed.notify_all();
        }
    }
}

#[cfg(unix)]
fn write_at(file: &File, bytes: &[u8], place: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::write_all_at(file, bytes, place)
}

#[cfg(windows)]
fn write_at(file: &File, mut bytes: &[u8], mut place: u64) -> io::Result<()> {
    while !bytes.is_empty() {
        let written = std::os::windows::fs::FileExt::seek_write(file, bytes, place)?;
        if written == 0 {
            return Err(io::ErrorKind::WriteZero.into());
        }
        bytes = &bytes[written..];
        place += written as u64;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};
    use tempfile::NamedTempFile;

    use super::*;
    use crate::vector::Level;

    fn streamed(settings: &Settings, threads: usize, room: usize) -> Vec<u8> {
        let mut bytes = Vec::new();
        let writing = Writing::with_limits(settings, threads, room).unwrap();
        writing
            .write_to(&Target::Stream(Mutex::new(&mut bytes)), &mut |_| true)
            .unwrap();
        bytes
    }

    fn saved(settings: &Settings, threads: usize, room: usize) -> Vec<u8> {
        let file = NamedTempFile::new().unwrap();
        let writing = Writing::with_limits(settings, threads, room).unwrap();
        writing
            .write_to(&Target::File(file.as_file()), &mut |_| true)
            .unwrap();
        fs::read(file).unwrap()
    }

    #[test]
    fn any_target_any_number_of_threads_and_any_room_give_the_same_bytes() {
        let mixed =
            "a=normal(), b=choice(values=[x, y]), c=normal(decimals=3), d=poisson(mean=1e7)";
        for more in [
            &[][..],
            &[("variables", mixed), ("correlation", "0.5")],
            &[("variables", mixed), ("format", "npy")],
            &[(
                "variables",
                "a=beta(alpha=0.5, beta=2), b=integer(max=999999, replace=false)",
            )],
        ] {
            let params = [("n", "300000"), ("seed", "7"), ("offset", "123456")];
            let settings = Settings::parse([&params, more].concat()).unwrap();
            let serial = saved(&settings, 1, ROOM);
            assert!(serial.len() > 1_000_000);
            for (threads, room) in [(2, ROOM), (3, 200_000), (MAX_THREADS, 1 << 20)] {
                assert!(
                    saved(&settings, threads, room) == serial,
                    "{more:?} {threads}"
                );
                assert!(
                    streamed(&settings, threads, room) == serial,
                    "{more:?} {threads}"
                );
            }
        }
    }

    /// A variable with random parameters, at any magnitude.
    fn random_variable(random: &mut ChaCha8Rng) -> String {
        let mut size = |least: f64, most: f64| 10_f64.powf(random.random_range(least..most));
        let (scale, usual) = (size(-300.0, 280.0), size(-3.0, 12.0));
        let (shape, other_shape, count) = (size(-0.5, 3.0), size(-2.0, 9.0), size(-3.0, 13.0));
        let (min, span) = (size(-1.0, 18.0) as i64, size(0.0, 18.9) as i64);
        let (short_min, short_span) = (size(-1.0, 2.7) as i64, size(0.0, 2.7) as i64);
        let (p, decimals) = (size(-9.0, 0.0), random.random_range(1..=15));
        let mut variables = vec![
            format!("integer(min={}, max={})", -min, span - min),
            format!("integer(min={min}, max={})", span + min),
            format!("integer(min={short_min}, max={})", short_min + short_span),
            format!("integer(max={})", 1_i64 << random.random_range(0..63)),
            format!("uniform(low={}, high={usual}, decimals={decimals})", -usual),
            format!("uniform(high={scale})"),
            format!("normal(sd={usual}, decimals={decimals})"),
            format!("normal(mean={usual}, sd={scale})"),
            format!("exponential(rate={scale})"),
            format!("lognormal(sdlog={}, decimals={decimals})", shape.min(20.0)),
            format!("gamma(shape={other_shape}, scale={scale})"),
            format!("weibull(shape={shape}, scale={usual})"),
            format!("beta(alpha={shape}, beta={other_shape})"),
            format!("t(df={shape})"),
            format!("chisquare(df={other_shape})"),
            format!("binomial(trials={}, p={p})", count as u64),
            format!("poisson(mean={count})"),
            format!("negative_binomial(mean={usual}, size={other_shape})"),
            format!("choice(values=[a, 'b, c', 3], weights=[{shape}, 1, {p}])"),
        ];
        variables.swap_remove(random.random_range(0..variables.len()))
    }

    #[test]
    fn every_level_of_the_processor_gives_the_same_bytes() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        for case in 0..300 {
            let width = [1, 1, 3][case % 3];
            let columns =
                (0..width).map(|column| format!("c{column}={}", random_variable(&mut random)));
            let variables = Vec::from_iter(columns).join(",");
            let settings = Settings::parse([
                ("seed", &*case.to_string()),
                ("n", if width == 1 { "17000" } else { "2000" }),
                ("offset", ["0", "65000"][case % 2]),
                ("format", ["csv", "csv", "csv", "csv", "npy"][case % 5]),
                (
                    "algorithm",
                    if case % 7 == 0 { "chacha20" } else { "chacha8" },
                ),
                ("variables", &variables),
            ])
            .unwrap();
            let [plain, others @ ..] = Level::each(|| streamed(&settings, 1, ROOM));
            assert!(others.iter().all(|other| *other == plain), "{variables}");
        }
    }

    #[test]
    fn a_failed_write_of_any_thread_is_the_error() {
        let settings = Settings::parse([("n", "100000000000")]).unwrap();
        let mut room = &mut vec![0; 1 << 20][..];
        let writing = Writing::with_limits(&settings, 4, ROOM).unwrap();
        let ended = writing.write_to(&Target::Stream(Mutex::new(&mut room)), &mut |_| true);
        assert!(matches!(ended, Err(Stop::Unwritable(_))));
    }
}
