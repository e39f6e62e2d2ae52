//! The generators. To add one, add a row to `ALGORITHMS`; a released row never changes.

use rand::rngs::{ChaCha8Rng, ChaCha20Rng};
use rand::{Rng, SeedableRng};

/// The bytes of one chunk, read from their start.
pub(crate) type Keystream = Box<dyn Rng>;

#[derive(Debug)]
pub(crate) struct Algorithm {
    pub(crate) name: &'static str,
    pub(crate) open: fn(key: [u8; 32], chunk: u64) -> Keystream,
}

/// The first is the default.
pub(crate) static ALGORITHMS: &[Algorithm] = &[
    Algorithm {
        name: "chacha8",
        open: chacha8,
    },
    Algorithm {
        name: "chacha20",
        open: chacha20,
    },
];

fn chacha8(key: [u8; 32], chunk: u64) -> Keystream {
    let mut generator = ChaCha8Rng::from_seed(key);
    generator.set_stream(chunk);
    Box::new(generator)
}

fn chacha20(key: [u8; 32], chunk: u64) -> Keystream {
    let mut generator = ChaCha20Rng::from_seed(key);
    generator.set_stream(chunk);
    Box::new(generator)
}
