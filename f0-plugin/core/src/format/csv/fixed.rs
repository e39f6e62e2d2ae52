//! Real numbers with a fixed number of decimals.

use crate::format::csv::digits::{Cell, Digits, Ends, digit_count};
use crate::format::csv::large;
use crate::rounding::{Rounding, TWO_TO_THE_52, small_integer};
use crate::stream::run::RUN;
use crate::vector::vectorised;

const TWO_TO_THE_64: f64 = 4096.0 * TWO_TO_THE_52;

vectorised! {
    pub(super) fn write(
        digits: [&mut Digits; 2],
        rounding: Rounding,
        values: &[f64],
        terminator: u8,
        out: &mut [u8],
        ends: &mut Ends,
    ) -> usize {
        let count = values.len().min(RUN);
        let (mut signed_wholes, mut wholes, mut fractions) = ([0.0; RUN], [0; RUN], [0; RUN]);
        let mut all_bits = 0;
        for index in 0..count {
            let rounded = rounding.round(values[index]);
            signed_wholes[index] = if rounded.is_negative { -rounded.whole } else { rounded.whole };
            wholes[index] = small_integer(rounded.whole);
            fractions[index] = small_integer(rounded.fraction);
            all_bits |= wholes[index];
        }
        let has_large = all_bits >= TWO_TO_THE_52 as u64;
        if has_large {
            for (whole, signed) in wholes.iter_mut().zip(&signed_wholes) {
                *whole = signed.abs() as u64;
            }
            all_bits = u64::MAX;
        }
        let decimals = usize::from(rounding.decimals);
        let [whole_digits, fraction_digits] = digits;
        whole_digits.spell(&wholes[..count], digit_count(all_bits));
        fraction_digits.spell(&fractions[..count], decimals);

        let mut end = 0;
        for index in 0..count {
            let signed = signed_wholes[index];
            let mut cell = Cell::at(out, end, signed.is_sign_negative());
            if has_large && signed.abs() >= TWO_TO_THE_64 {
                end += cell.length();
                end += large::write(signed.abs(), &mut out[end..]);
                cell = Cell::at(out, end, false);
            } else {
                let whole_count = digit_count(wholes[index]);
                cell.push(whole_digits.last::<24>(index, whole_count), whole_count);
            }
            cell.push(b".", usize::from(decimals > 0));
            cell.push(fraction_digits.last::<16>(index, decimals), decimals);
            cell.push(&[terminator], 1);
            end += cell.length();
            ends[index] = end as u32;
        }
        end
    }
}
