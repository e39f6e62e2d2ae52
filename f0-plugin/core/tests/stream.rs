//! The values for a seed, and the specification's unit tests.

use std::fs;

use f0_core::{
    Error, Settings, display_data, generate_random_numbers, load_data_from_csv, save_data_to_csv,
    write_folder, write_function_notation,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn settings(params: &str) -> Settings {
    Settings::parse(
        params
            .split_whitespace()
            .map(|pair| pair.split_once('=').unwrap()),
    )
    .unwrap()
}

fn values(params: &str) -> Vec<i64> {
    generate_random_numbers(&settings(params)).unwrap()
}

fn written(settings: &Settings) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::read_to_string(write_folder(settings, folder.path(), |_| true).unwrap()).unwrap()
}

#[test]
fn ut_001_the_default_is_five_values_below_1000_from_a_fresh_seed() {
    let values = values("");
    assert!(values.len() == 5 && values.iter().all(|value| (0..1000).contains(value)));
    assert_ne!(settings("").seed(), settings("").seed());
}

#[test]
fn ut_002_any_count_can_be_asked_for() {
    for count in [1, 10, 65_536, 65_537] {
        assert_eq!(values(&format!("n={count}")).len(), count);
    }
}

#[test]
fn ut_003_saved_values_load_and_display_as_they_were() {
    let folder = tempfile::tempdir().unwrap();
    let (path, data) = (folder.path().join("new/data.csv"), [1, -3, i64::MIN]);
    save_data_to_csv(&data, &path).unwrap();
    assert_eq!(load_data_from_csv(&path).unwrap(), data);
    let mut shown = Vec::new();
    display_data(&data, &mut shown).unwrap();
    assert_eq!(
        [shown, fs::read(path).unwrap()],
        [b"data\n1\n-3\n-9223372036854775808\n"; 2]
    );
}

#[test]
fn ut_004_the_notation_is_written() {
    let folder = tempfile::tempdir().unwrap();
    write_function_notation(folder.path().join("func.txt")).unwrap();
    assert_eq!(
        fs::read_to_string(folder.path().join("func.txt")).unwrap(),
        "y=f0()\n"
    );
}

#[test]
fn nr_003_a_file_takes_at_most_ten_bytes_a_value() {
    for count in [1, 5, 100_000] {
        assert!(written(&settings(&format!("n={count}"))).len() <= 10 * count);
    }
}

/// These come from tests/fixtures/stream_reference.py, and never change.
#[test]
fn a_seed_gives_the_same_values_for_ever() {
    assert_eq!(values("seed=42"), [135, 408, 452, 820, 585]);
    assert_eq!(
        values("seed=42 algorithm=chacha20"),
        [543, 349, 622, 324, 778]
    );
    assert_eq!(values("seed=0 offset=65534"), [588, 264, 811, 739, 820]);
    assert_eq!(
        values("seed=18446744073709551615 min=1 max=6"),
        [1, 4, 5, 5, 3]
    );
    assert_eq!(
        values("seed=7 n=2 min=-9223372036854775808 max=9223372036854775807"),
        [4871951906207218291, -628340096422273691]
    );
    assert_eq!(
        values("seed=7 offset=1000000000000"),
        [192, 884, 312, 751, 344]
    );
}

#[test]
fn values_and_pairs_of_neighbours_are_uniform() {
    let chi_squared = |samples: &mut dyn Iterator<Item = i64>, cells: usize| {
        let mut counts = vec![0.0; cells];
        samples.for_each(|sample| counts[sample as usize] += 1.0);
        let expected = counts.iter().sum::<f64>() / cells as f64;
        let statistic: f64 = counts
            .iter()
            .map(|count| (count - expected).powi(2) / expected)
            .sum();
        let freedom = (cells - 1) as f64;
        assert!(
            (statistic - freedom).abs() < 4.0 * (2.0 * freedom).sqrt(),
            "{statistic} for {cells} cells"
        );
    };
    for algorithm in ["chacha8", "chacha20"] {
        let sample = |max: u64| values(&format!("n=500000 seed=1 max={max} algorithm={algorithm}"));
        chi_squared(&mut sample(999).into_iter(), 1000);
        chi_squared(
            &mut sample(16).chunks(2).map(|pair| pair[0] * 17 + pair[1]),
            17 * 17,
        );
        chi_squared(
            &mut sample((96 << 56) - 1).into_iter().map(|value| value >> 56),
            96,
        );
    }
}

#[test]
fn a_cancelled_run_keeps_the_earlier_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = write_folder(&settings("n=1 seed=42"), folder.path(), |_| true).unwrap();
    let cancelled = write_folder(&settings("n=100000000000"), folder.path(), |done| {
        done < 1_000_000
    });
    assert!(matches!(cancelled, Err(Error::Cancelled)));
    assert_eq!(
        (
            fs::read_to_string(path).unwrap().as_str(),
            fs::read_dir(folder.path()).unwrap().count()
        ),
        ("data\n135\n", 2)
    );
}

#[test]
fn a_column_name_stays_text_or_is_refused() {
    let with = |column| Settings::parse([("n", "1"), ("seed", "42"), ("column", column)]);
    for (column, header) in [
        ("乱数", "乱数"),
        ("a,b", "\"a,b\""),
        ("a\"b", "\"a\"\"b\""),
        ("x-1", "x-1"),
    ] {
        assert_eq!(written(&with(column).unwrap()), format!("{header}\n135\n"));
    }
    for column in [
        "=A1",
        "+x",
        "-x",
        "@x",
        " =x",
        "\t=x",
        "＝x",
        "a;=b",
        "a\nb",
        "",
        "12",
        "NaN",
        &"x".repeat(256),
    ] {
        assert!(
            with(column)
                .unwrap_err()
                .to_string()
                .starts_with("parameter `column`"),
            "{column}"
        );
    }
}

fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        cases: 200,
        failure_persistence: None,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_file_holds_the_stream_and_shards_join(
        seed: u64,
        (start, shift) in (any::<i64>(), 0..64_u32),
        (span, width) in (any::<u64>(), prop_oneof![52..64_u32, 0..64_u32]),
        offset in prop_oneof![Just(0), 0..200_000_u64],
        (first, second) in (1..20_000_u64, 1..20_000_u64),
    ) {
        let min = start >> shift;
        let max = min.saturating_add_unsigned(span >> width);
        let shard = |offset, n| format!("seed={seed} min={min} max={max} offset={offset} n={n}");
        let mut joined = values(&shard(offset, first));
        joined.extend(values(&shard(offset + first, second)));
        let expected: String = joined.iter().map(|value| format!("{value}\n")).collect();
        let whole = written(&settings(&shard(offset, first + second)));
        prop_assert!(whole.strip_prefix("data\n") == Some(&expected));
    }
}
