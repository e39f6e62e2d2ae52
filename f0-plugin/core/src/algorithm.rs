//! The generators. To add one, add a row to `ALGORITHMS`; a released row never changes.

use rand::rngs::{ChaCha8Rng, ChaCha20Rng};
use rand::{Rng, SeedableRng};

/// Fills a buffer with the next bytes of one chunk's keystream.
pub(crate) type Keystream = Box<dyn FnMut(&mut [u8])>;

#[derive(Debug)]
pub(crate) struct Algorithm {
    pub(crate) name: &'static str,
    pub(crate) open: fn(seed: u64, chunk: u64) -> Keystream,
}

macro_rules! chacha {
    ($rng:ty) => {
        |seed, chunk| {
            let mut key = [0; 32];
            key[..8].copy_from_slice(&seed.to_le_bytes());
            let mut rng = <$rng>::from_seed(key);
            rng.set_stream(chunk);
            Box::new(move |bytes| rng.fill_bytes(bytes))
        }
    };
}

/// The first is the default.
pub(crate) static ALGORITHMS: &[Algorithm] = &[
    Algorithm {
        name: "chacha8",
        open: chacha!(ChaCha8Rng),
    },
    Algorithm {
        name: "chacha20",
        open: chacha!(ChaCha20Rng),
    },
];
