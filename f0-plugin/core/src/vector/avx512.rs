//! The kernels for AVX-512, whose instruction VPCOMPRESS drops chosen bytes or numbers from a vector.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use crate::vector::fields::{Fields, ShortFields, Written};
use crate::vector::level::Level;

/// Only a processor that has the instructions gives one.
#[derive(Clone, Copy)]
pub(crate) struct Kernels(());

/// Compiles functions for the features of `Level::Avx512`.
macro_rules! with_features {
    ($($function:item)*) => {$(
        #[target_feature(enable = "avx512bw,avx512cd,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi2,popcnt")]
        $function
    )*};
}

impl Kernels {
    pub(crate) fn detect() -> Option<Self> {
        (Level::current() == Level::Avx512).then_some(Self(()))
    }

    /// The conversion of a range that has at most 8 fields in a word. The words are a multiple of 8.
    pub(crate) fn cut(self, range: Fields, words: &[u64], values: &mut [i64]) -> usize {
        // SAFETY: `self` proves that the processor has the features.
        unsafe { cut(range, words, values) }
    }

    /// The lines of some words. It may scribble on 64 bytes after them.
    pub(crate) fn short_lines(self, range: &ShortFields, words: &[u64], out: &mut [u8]) -> Written {
        // SAFETY: `self` proves that the processor has the features.
        unsafe { short_lines(range, words, out) }
    }
}

with_features! {
    /// Up to the first 64 bytes of `items`, and then zeros.
    fn load<T: Copy>(items: &[T]) -> __m512i {
        let mask = _bzhi_u64(u64::MAX, size_of_val(items).min(64) as u32);
        // SAFETY: The mask covers no byte beyond the slice, whose items here are plain integers.
        unsafe { _mm512_maskz_loadu_epi8(mask, items.as_ptr().cast()) }
    }

    /// Writes the bytes that `kept` chooses, and returns their number.
    fn store_kept(text: __m512i, kept: u64, out: &mut [u8]) -> usize {
        let room: &mut [u8; 64] = out.first_chunk_mut().expect("there is room");
        // SAFETY: The room has the size of a vector.
        unsafe { _mm512_storeu_si512(room.as_mut_ptr().cast(), _mm512_maskz_compress_epi8(kept, text)) };
        kept.count_ones() as usize
    }

    fn cut(range: Fields, words: &[u64], values: &mut [i64]) -> usize {
        let fields = range.in_a_word();
        let words_a_vector = 1 << (8 / fields).ilog2();
        let used_lanes = _bzhi_u32(u32::MAX, (words_a_vector * fields) as u32) as u8;
        let mut word_of_lane = [0_u64; 8];
        let mut shift_of_lane = [0_u64; 8];
        for word in 0..words_a_vector {
            for field in 0..fields {
                word_of_lane[word * fields + field] = word as u64;
                shift_of_lane[word * fields + field] = field as u64 * u64::from(range.bits());
            }
        }
        let (word_of_lane, shift_of_lane) = (load(&word_of_lane), load(&shift_of_lane));
        let mask = _mm512_set1_epi64((u64::MAX >> (64 - range.bits())) as i64);
        let span = _mm512_set1_epi64(range.span() as i64);
        let min = _mm512_set1_epi64(range.min);

        let mut count = 0;
        for some_words in words.chunks_exact(words_a_vector) {
            let spread = _mm512_permutexvar_epi64(word_of_lane, load(some_words));
            let field = _mm512_and_si512(_mm512_srlv_epi64(spread, shift_of_lane), mask);
            let kept = _mm512_mask_cmple_epu64_mask(used_lanes, field, span);
            let packed = _mm512_maskz_compress_epi64(kept, _mm512_add_epi64(field, min));
            let room = &mut values[count..count + words_a_vector * fields];
            // SAFETY: The room has a value for each of the lanes that are used.
            unsafe { _mm512_mask_storeu_epi64(room.as_mut_ptr(), used_lanes, packed) };
            count += kept.count_ones() as usize;
        }
        count
    }

    /// Each field has a lane of 16 bits, and becomes a slot of three digits and a line feed.
    fn short_lines(range: &ShortFields, words: &[u64], out: &mut [u8]) -> Written {
        let each = |number: u16| _mm512_set1_epi16(number as i16);
        let (sources, shifts) = (load(&range.sources), load(&range.shifts));
        let (mask, span, min) = (each(range.mask), each(range.span), each(range.min));
        let mut written = Written { bytes: 0, values: 0 };
        for some_words in words.chunks(range.words_a_vector) {
            let used_lanes = _bzhi_u32(u32::MAX, (some_words.len() * range.fields) as u32);
            let pairs = _mm512_permutexvar_epi8(sources, load(some_words));
            let field = _mm512_and_si512(_mm512_srlv_epi16(pairs, shifts), mask);
            let kept = _mm512_mask_cmple_epu16_mask(used_lanes, field, span);
            let value = _mm512_add_epi16(field, min);

            // These products divide by 10 and by 100.
            let by_10 = _mm512_mulhi_epu16(value, each(6554));
            let hundreds = _mm512_mulhi_epu16(value, each(656));
            let tens = _mm512_sub_epi16(by_10, _mm512_mullo_epi16(hundreds, each(10)));
            let ones = _mm512_sub_epi16(value, _mm512_mullo_epi16(by_10, each(10)));
            // A digit that is not wanted stays 0, and any other becomes ASCII.
            let ascii = |digit, wanted| _mm512_maskz_add_epi16(wanted, digit, each(b'0'.into()));
            let hundreds = ascii(hundreds, _mm512_mask_test_epi16_mask(kept, hundreds, hundreds));
            let tens = ascii(tens, _mm512_mask_test_epi16_mask(kept, by_10, by_10));
            let front = _mm512_or_si512(hundreds, _mm512_slli_epi16::<8>(tens));
            let back = _mm512_maskz_add_epi16(kept, ones, each(u16::from_le_bytes(*b"0\n")));

            for half in &INTERLEAVED {
                let text = _mm512_permutex2var_epi16(front, load(half), back);
                let room = &mut out[written.bytes..];
                written.bytes += store_kept(text, _mm512_test_epi8_mask(text, text), room);
            }
            written.values += kept.count_ones() as usize;
        }
        written
    }
}

/// For each half of the lanes, those of one vector in turn with those of a second.
const INTERLEAVED: [[u16; 32]; 2] = {
    let mut lanes = [[0; 32]; 2];
    let mut place = 0;
    while place < 64 {
        lanes[place / 32][place % 32] = (place / 2 + place % 2 * 32) as u16;
        place += 1;
    }
    lanes
};
