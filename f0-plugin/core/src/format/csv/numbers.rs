//! Writes a run of numbers as cells, one after another.

pub(crate) use crate::format::csv::digits::Ends;
use crate::format::csv::digits::{Cell, Digits};
use crate::format::csv::{fixed, integer, shortest};
use crate::rounding::Rounding;

/// A writer needs this much room beyond its text.
pub(crate) const SPILL: usize = Cell::ROOM;
/// The most bytes of an integer or of a shortest real number, with its terminator.
pub(crate) const WIDEST_NUMBER: usize = 25;

/// Each method writes at the start of `out`, and returns the length of the text.
pub(crate) struct NumberWriter {
    digits: Box<Digits>,
    fraction_digits: Box<Digits>,
    steps: Box<shortest::Steps>,
    /// What follows each cell.
    terminator: u8,
    /// Those of the last run.
    pub(crate) ends: Ends,
}

impl NumberWriter {
    pub(crate) fn new(terminator: u8) -> Self {
        Self {
            digits: Digits::new(),
            fraction_digits: Digits::new(),
            steps: shortest::Steps::new(),
            terminator,
            ends: [0; _],
        }
    }

    pub(crate) fn integers(&mut self, values: &[i64], out: &mut [u8]) -> usize {
        integer::write(
            &mut self.digits,
            values,
            self.terminator,
            out,
            &mut self.ends,
        )
    }

    /// The values are finite.
    pub(crate) fn reals(
        &mut self,
        values: &[f64],
        rounding: Option<Rounding>,
        out: &mut [u8],
    ) -> usize {
        let Self {
            digits,
            fraction_digits,
            steps,
            terminator,
            ends,
        } = self;
        match rounding {
            None => shortest::write(digits, steps, values, *terminator, out, ends),
            Some(rounding) => fixed::write(
                [digits, fraction_digits],
                rounding,
                values,
                *terminator,
                out,
                ends,
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::rounding::read_back;
    use crate::stream::run::RUN;
    use crate::vector::Level;

    /// The cells of the values, which every level must write alike.
    fn cells<T>(
        values: &[T],
        write: impl Fn(&mut NumberWriter, &[T], &mut [u8]) -> usize,
    ) -> Vec<String> {
        let [plain, others @ ..] = Level::each(|| {
            let mut writer = NumberWriter::new(b'\n');
            let mut out = vec![0; RUN * 330 + SPILL];
            let mut cells = Vec::new();
            for run in values.chunks(RUN) {
                let length = write(&mut writer, run, &mut out);
                assert_eq!(writer.ends[run.len() - 1] as usize, length);
                cells.extend(
                    str::from_utf8(&out[..length])
                        .unwrap()
                        .lines()
                        .map(String::from),
                );
            }
            cells
        });
        assert!(others.iter().all(|other| *other == plain));
        assert_eq!(plain.len(), values.len());
        plain
    }

    fn real_cells(values: &[f64], decimals: Option<u8>) -> Vec<String> {
        let rounding = decimals.map(Rounding::unbounded);
        cells(values, |writer, run, out| writer.reals(run, rounding, out))
    }

    /// Floats with each of these exponents: random ones, ones of few bits or of few digits, and the
    /// neighbours of all those.
    fn awkward_floats(biased_exponents: impl Iterator<Item = u64>, rounds: usize) -> Vec<f64> {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut floats = Vec::new();
        for exponent in biased_exponents {
            for round in 0..rounds {
                let any = f64::from_bits(exponent << 52 | random.next_u64() >> 12);
                let dropped = if round == 0 {
                    52
                } else {
                    random.next_u32() % 53
                };
                let of_few_bits = f64::from_bits(any.to_bits() >> dropped << dropped);
                let digits = random.next_u32() as usize % 17;
                let of_few_digits: f64 = format!("{any:.digits$e}").parse().unwrap();
                for float in [any, -of_few_bits, of_few_digits] {
                    floats.extend([float.next_down(), float, float.next_up()]);
                }
            }
        }
        floats.retain(|float| float.is_finite());
        floats
    }

    #[test]
    fn integers_of_every_length_and_sign_are_those_of_the_standard_library() {
        let mut values = vec![0];
        for power in (0..19).map(|exponent| 10_i64.pow(exponent)) {
            values.extend([power - 1, power, power + 1, 1 - power, -power, -power - 1]);
        }
        values.extend([i64::MAX, i64::MIN]);
        // The widest value of a run decides how all of it is spelled.
        for end in 1..=values.len() {
            let expected = Vec::from_iter(values[..end].iter().map(i64::to_string));
            assert_eq!(cells(&values[..end], NumberWriter::integers), expected);
        }
    }

    #[test]
    fn a_shortest_text_is_that_of_python() {
        let written = [
            "0.1",
            "5.0",
            "0.0",
            "0.0001",
            "-9.999e-05",
            "1e-05",
            "5e-324",
            "9999999999999998.0",
            "1e+16",
            "-1.5e+300",
            "2.9802322387695312e-08",
            "562949953421312.2",
            "1e+23",
            "0.00048828125",
            "999998.9999999999",
            "100.0",
            "-2.2250738585072014e-308",
        ];
        assert_eq!(
            real_cells(&written.map(|text| text.parse().unwrap()), None),
            written
        );
        assert_eq!(real_cells(&[-0.0], None), ["0.0"]);
    }

    #[test]
    fn a_shortest_text_has_the_digits_of_the_zmij_crate() {
        let digits = |text: &str| {
            let significand = text.split('e').next().unwrap().replace(['-', '.'], "");
            significand.trim_matches('0').to_owned()
        };
        let mut values = awkward_floats(0..2047, 12);
        values.extend(awkward_floats(1050..1110, 200));
        values.extend((0..2000).map(f64::from_bits));
        for (cell, value) in real_cells(&values, None).iter().zip(values) {
            assert_eq!(cell.parse(), Ok(value));
            assert_eq!(
                digits(cell),
                digits(zmij::Buffer::new().format(value)),
                "{cell}"
            );
        }
    }

    #[test]
    fn decimals_round_the_exact_value_to_the_nearest_and_then_to_even() {
        for (value, decimals, written) in [
            (0.125, 2, "0.12"),
            (0.375, 2, "0.38"),
            (2.5, 0, "2"),
            (3.5, 0, "4"),
            (2.675, 2, "2.67"),
            (0.05, 1, "0.1"),
            (-0.0004, 3, "0.000"),
            (-0.5, 0, "0"),
            (-5e-324, 15, "0.000000000000000"),
            (-9.9996, 3, "-10.000"),
            (99_999_999.9, 0, "100000000"),
            (-1e22, 1, "-10000000000000000000000.0"),
        ] {
            assert_eq!(real_cells(&[value], Some(decimals)), [written]);
        }
    }

    #[test]
    fn decimals_are_those_of_the_standard_library_and_read_back_to_the_last_bit() {
        let mut values = awkward_floats(960..1095, 8);
        values.extend(awkward_floats((0..2047).step_by(11), 1));
        for decimals in 0..=15 {
            let read = Level::each(|| {
                let mut read = vec![0.0; values.len()];
                read_back(Some(Rounding::unbounded(decimals)), &values, &mut read);
                read
            });
            for (index, cell) in real_cells(&values, Some(decimals)).iter().enumerate() {
                let mut expected = format!("{:.1$}", values[index], usize::from(decimals));
                if expected.parse() == Ok(0.0) {
                    expected = expected.replace('-', "");
                }
                assert_eq!(*cell, expected);
                let bits = cell.parse::<f64>().unwrap().to_bits();
                assert!(
                    read.iter().all(|read| read[index].to_bits() == bits),
                    "{cell}"
                );
            }
        }
    }
}
