//! The generators. To add one, add a row to `ALGORITHMS`; a released row never changes.
//!
//! Both are Bernstein's ChaCha, with the output of the `rand` crate's. They are written out here
//! so that each lane of a vector computes a block of its own. That is quicker, and uses AVX-512
//! however f0 is built.

use crate::vector::vectorised;

/// The constants, the key, the number of a block, and the number of the stream.
pub(crate) type State = [u32; 16];
pub(crate) type Block = [u64; 8];
/// This many blocks are computed at a time.
pub(crate) const BLOCKS: usize = 32;
/// For each of the 16 places in a state, its value in every block.
type Places = [[u32; BLOCKS]; 16];

/// "expand 32-byte k".
const CONSTANTS: [u64; 2] = [0x3320_646e_6170_7865, 0x6b20_6574_7962_2d32];
/// The low half of the block's number. No chunk reads 2^32 blocks, so the high half stays 0.
pub(crate) const COUNTER: usize = 12;

#[derive(Debug)]
pub(crate) struct Algorithm {
    pub(crate) name: &'static str,
    /// Computes the block of a state, and those after it.
    pub(crate) fill: fn(&State, &mut [Block; BLOCKS]),
}

/// The first is the default.
pub(crate) static ALGORITHMS: &[Algorithm] = &[
    Algorithm {
        name: "chacha8",
        fill: chacha8,
    },
    Algorithm {
        name: "chacha20",
        fill: chacha20,
    },
];

pub(crate) fn first_state(key: [u64; 4], stream: u64) -> State {
    let [a, b, c, d] = key;
    let words = [CONSTANTS[0], CONSTANTS[1], a, b, c, d, 0, stream];
    std::array::from_fn(|half| (words[half / 2] >> (half % 2 * 32)) as u32)
}

// The rounds are spelled out, since only a loop with no loop inside it is vectorised.
vectorised! {
    fn chacha8(first: &State, blocks: &mut [Block; BLOCKS]) {
        let mut places = [[0; BLOCKS]; 16];
        for index in 0..BLOCKS {
            let start = advanced(first, index);
            let mut state = start;
            four_rounds(&mut state);
            four_rounds(&mut state);
            finish(&start, &state, index, &mut places);
        }
        gather(&places, blocks);
    }

    fn chacha20(first: &State, blocks: &mut [Block; BLOCKS]) {
        let mut places = [[0; BLOCKS]; 16];
        for index in 0..BLOCKS {
            let start = advanced(first, index);
            let mut state = start;
            four_rounds(&mut state);
            four_rounds(&mut state);
            four_rounds(&mut state);
            four_rounds(&mut state);
            four_rounds(&mut state);
            finish(&start, &state, index, &mut places);
        }
        gather(&places, blocks);
    }
}

#[inline(always)]
fn advanced(first: &State, blocks: usize) -> State {
    let mut state = *first;
    state[COUNTER] = state[COUNTER].wrapping_add(blocks as u32);
    state
}

#[inline(always)]
fn finish(start: &State, mixed: &State, block: usize, places: &mut Places) {
    for place in 0..16 {
        places[place][block] = mixed[place].wrapping_add(start[place]);
    }
}

/// This is a loop of its own, since its 64-bit words would halve the lanes of the rounds.
#[inline(always)]
fn gather(places: &Places, blocks: &mut [Block; BLOCKS]) {
    for (index, block) in blocks.iter_mut().enumerate() {
        for (word, [low, high]) in block.iter_mut().zip(places.as_chunks().0) {
            *word = u64::from(low[index]) | u64::from(high[index]) << 32;
        }
    }
}

#[inline(always)]
fn four_rounds(state: &mut State) {
    two_rounds(state);
    two_rounds(state);
}

/// The state is a square of 4 by 4. One round mixes its columns, and the next its diagonals.
#[inline(always)]
fn two_rounds(state: &mut State) {
    quarter_round(state, [0, 4, 8, 12]);
    quarter_round(state, [1, 5, 9, 13]);
    quarter_round(state, [2, 6, 10, 14]);
    quarter_round(state, [3, 7, 11, 15]);
    quarter_round(state, [0, 5, 10, 15]);
    quarter_round(state, [1, 6, 11, 12]);
    quarter_round(state, [2, 7, 8, 13]);
    quarter_round(state, [3, 4, 9, 14]);
}

#[inline(always)]
fn quarter_round(state: &mut State, [a, b, c, d]: [usize; 4]) {
    add_xor_rotate(state, [a, b, d], 16);
    add_xor_rotate(state, [c, d, b], 12);
    add_xor_rotate(state, [a, b, d], 8);
    add_xor_rotate(state, [c, d, b], 7);
}

#[inline(always)]
fn add_xor_rotate(state: &mut State, [sum, added, rotated]: [usize; 3], bits: u32) {
    state[sum] = state[sum].wrapping_add(state[added]);
    state[rotated] = (state[rotated] ^ state[sum]).rotate_left(bits);
}

#[cfg(test)]
mod tests {
    use rand::rngs::{ChaCha8Rng, ChaCha20Rng};
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::vector::Level;

    #[test]
    fn each_level_gives_the_words_of_the_rand_crate() {
        let (key, stream) = ([u64::MAX - 1, 7 << 40, 3, 0], u64::MAX / 3);
        let seed = key.map(u64::to_le_bytes).concat().try_into().unwrap();
        let mut eight = ChaCha8Rng::from_seed(seed);
        let mut twenty = ChaCha20Rng::from_seed(seed);
        eight.set_stream(stream);
        twenty.set_stream(stream);
        for (algorithm, peer) in ALGORITHMS
            .iter()
            .zip([&mut eight as &mut dyn Rng, &mut twenty])
        {
            let expected: [Block; BLOCKS] =
                [[0; 8]; BLOCKS].map(|block| block.map(|_| peer.next_u64()));
            let computed = Level::each(|| {
                let mut blocks = [[0; 8]; BLOCKS];
                (algorithm.fill)(&first_state(key, stream), &mut blocks);
                blocks
            });
            assert_eq!(computed, [expected; 3]);
        }
    }
}
