//! Distributions, permutations and columns.

use std::collections::HashSet;
use std::fs;

use f0_core::{Columns, Error, Settings, generate_columns, generate_random_numbers, write_folder};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

fn parse(params: &str) -> Result<Settings, Error> {
    let pairs = params.split_whitespace();
    Settings::parse(pairs.map(|pair| pair.split_once('=').unwrap()))
}

fn written(params: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = write_folder(&parse(params).unwrap(), folder.path(), |_| true);
    fs::read_to_string(path.unwrap()).unwrap()
}

fn integers(params: &str) -> Vec<i64> {
    generate_random_numbers(&parse(params).unwrap()).unwrap()
}

/// These come from tests/fixtures/distributions_reference.py, and never change.
#[test]
fn a_seed_gives_the_same_text_for_ever() {
    for (params, lines) in [
        (
            "distribution=uniform",
            "data 0.3482544685480763 0.28569857126296216 0.4934724642416647",
        ),
        (
            "distribution=normal",
            "data -0.9275235774675067 -1.3098878493272128 -0.11381776897809318",
        ),
        (
            "distribution=exponential",
            "data 1.0548218349671392 1.2528179705875877 0.7062882185413637",
        ),
        (
            "distribution=normal decimals=3 columns=x,y",
            "x,y -0.928,0.083 -1.310,-1.193 -0.114,-0.004",
        ),
        (
            "distribution=lognormal",
            "data 0.39553200290311646 0.2698503185824731 0.8924205677775292",
        ),
        (
            "distribution=gamma shape=2.5",
            "data 1.068077839124258 0.7539480602037337 2.0034125088201193",
        ),
        (
            "distribution=gamma shape=0.5",
            "data 0.21051289289182692 0.018177739129387957 0.012908677232903292",
        ),
        (
            "distribution=weibull shape=1.5",
            "data 1.0362218383250832 1.1621405352354572 0.7930878707399078",
        ),
        (
            "distribution=beta alpha=0.5 beta=2",
            "data 0.14815801021901817 0.01340458997411079 0.012251597304978682",
        ),
        (
            "distribution=t df=3",
            "data -1.0126599994473933 -1.444339807723728 -0.15022916993958108",
        ),
        (
            "distribution=chisquare df=4",
            "data 1.466226762606882 0.9661314495881074 3.0480088401893797",
        ),
        ("distribution=binomial trials=20 p=0.3", "data 2 11 4"),
        ("distribution=poisson mean=4", "data 3 3 1"),
        (
            "distribution=poisson mean=1e12",
            "data 999999629447 999999526699 1000000819446",
        ),
        (
            "distribution=negative_binomial mean=10 size=2",
            "data 1 4 10",
        ),
        (
            "distribution=choice values=a,b,c weights=1,2,3",
            "data a a a",
        ),
        (
            "distribution=normal columns=x,y correlation=0.5 decimals=6",
            "x,y -0.927524,-0.391622 -1.309888,-1.688138 -0.113818,-0.060413",
        ),
        ("min=1 max=5 replace=false", "data 2 3 4"),
        ("columns='a',’b", "'a',’b 135,129 408,767 452,464"),
        ("columns=a、b", "a,b 135,129 408,767 452,464"),
    ] {
        let expected = lines.replace(' ', "\n") + "\n";
        assert_eq!(written(&format!("seed=42 n=3 {params}")), expected);
    }
}

#[test]
fn a_parameter_that_cannot_be_used_is_refused_with_its_cause() {
    let too_many: Vec<_> = (0..257).map(|number| format!("c{number}")).collect();
    let too_many = format!("columns={}", too_many.join(","));
    for (params, cause) in [
        ("sd=1", "`sd` is for distribution=normal, not integer"),
        (
            "distribution=normal min=0",
            "`min` is for distribution=integer",
        ),
        ("distribution=uniform replace=true", "`replace` is for"),
        ("decimals=0", "`decimals` is not for"),
        ("distribution=normal decimals=16", "at most 15"),
        ("distribution=normal sd=-1", "at least 0"),
        ("distribution=normal mean=inf", "must be a number"),
        ("distribution=normal sd=2e307", "infinite"),
        ("distribution=normal mean=-1.7e308 sd=1e306", "infinite"),
        ("distribution=normal sd=1e18 decimals=0", "64-bit integer"),
        ("distribution=uniform low=-1e308 high=1e308", "infinite"),
        ("distribution=uniform low=1", "not below `high`"),
        (
            "distribution=uniform low=0.11 high=0.2 decimals=1",
            "too small",
        ),
        ("distribution=exponential rate=0", "above 0"),
        ("distribution=exponential rate=1e-307", "infinite"),
        ("distribution=gamma", "`shape` is required"),
        ("distribution=gamma shape=0", "at least 1e-15"),
        ("distribution=gamma shape=2e15", "at most 1e15"),
        ("distribution=gamma shape=1 scale=0", "above 0"),
        (
            "distribution=gamma shape=1 scale=1e307",
            "largest number is 1.8e308",
        ),
        (
            "distribution=weibull shape=0.001",
            "`shape` could give an infinite",
        ),
        (
            "distribution=lognormal sdlog=55",
            "`sdlog` could give an infinite",
        ),
        ("distribution=t df=0.01", "at least 0.06"),
        ("distribution=t df=1 decimals=0", "64-bit integer"),
        (
            "distribution=t df=1 shape=1",
            "is for distribution=gamma or weibull, not t",
        ),
        ("distribution=binomial p=1.1", "at most 1"),
        ("distribution=poisson", "`mean` is required"),
        ("distribution=poisson mean=-1", "at least 0"),
        ("distribution=poisson mean=1e16", "at most 1e15"),
        (
            "distribution=poisson mean=1 decimals=1",
            "not for distribution=poisson",
        ),
        (
            "distribution=negative_binomial mean=1e13 size=0.01",
            "at most 1e14",
        ),
        ("distribution=choice values=a,b weights=1", "`values` has 2"),
        ("distribution=choice values=a,b weights=1,-1", "below 0"),
        ("distribution=choice values=a,b weights=0,0", "above 0"),
        ("replace=false n=1001", "has only 1000"),
        ("replace=false offset=996", "plus `offset` is 1001"),
        (
            "replace=false n=100000001 max=999999999",
            "at most 100000000",
        ),
        (
            "replace=false n=50000001 max=999999999 columns=a,b",
            "at most 100000000",
        ),
        ("column=data columns=a", "only one of them"),
        ("columns=a,b,a", "twice"),
        ("columns=\"a,b\"", "a name with a comma"),
        ("columns=a,,b", "empty"),
        ("columns=a,+b", "formula"),
        (&too_many, "more than 256"),
    ] {
        let error = parse(params).unwrap_err().to_string();
        assert!(error.contains(cause), "{params}: {error}");
    }
}

#[test]
fn a_tiny_shape_gives_subnormal_values_as_often_as_its_law_does() {
    // Below x, both laws have about x^0.001, so 1.4% of their values lie in this range.
    for law in ["gamma shape=0.001", "beta alpha=0.001 beta=1"] {
        let text = written(&format!("seed=1 n=100000 distribution={law}"));
        let values = cells_of::<f64>(&text, 0);
        let count = values
            .iter()
            .filter(|value| (5e-324..1e-311).contains(*value))
            .count();
        assert!((1250..1550).contains(&count), "{law}: {count}");
    }
}

#[test]
fn rounding_keeps_a_uniform_value_within_its_bounds() {
    let text = written("seed=1 n=1000 distribution=uniform low=-0.16 high=0.2 decimals=1");
    let cells: HashSet<_> = text.lines().skip(1).collect();
    assert_eq!(cells, HashSet::from(["-0.1", "0.0", "0.1"]));
}

#[test]
fn a_permutation_has_each_value_once_and_starts_with_any_shorter_sample() {
    let params = "seed=3 min=-5 max=199994 replace=false";
    let mut all = integers(&format!("{params} n=200000"));
    // The short ones keep their places in a map, and the long ones in an array.
    for count in [1, 1000, 33_000, 34_000, 70_000] {
        assert!(integers(&format!("{params} n={count}")) == all[..count]);
    }
    all.sort_unstable();
    assert!(all.into_iter().eq(-5..199_995));
}

#[test]
fn only_one_column_of_integers_comes_as_plain_numbers() {
    for params in ["columns=a,b", "distribution=normal"] {
        let refusal = generate_random_numbers(&parse(params).unwrap()).unwrap_err();
        assert!(refusal.to_string().contains("generate_columns"));
    }
}

fn cells_of<T: std::str::FromStr<Err: std::fmt::Debug>>(text: &str, column: usize) -> Vec<T> {
    let cell = |row: &str| row.split(',').nth(column).unwrap().parse().unwrap();
    text.lines().skip(1).map(cell).collect()
}

const KINDS: &[&str] = &[
    "max=6",
    "min=-99999999999 max=99999999999",
    "replace=false max=200000",
    "replace=false max=99999999999",
    "distribution=uniform low=-1",
    "distribution=normal decimals=4",
    "distribution=exponential rate=1000",
    "distribution=normal correlation=0.7 decimals=15",
    "distribution=beta alpha=0.3 beta=4",
    "distribution=t df=1.5 decimals=2",
    "distribution=poisson mean=1e5",
    "distribution=negative_binomial mean=1e12 size=3",
    "distribution=choice values=0.5,1,-2e3",
];

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        cases: 80,
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn shards_join_and_a_new_column_changes_no_other(
        seed: u64,
        kind in select(KINDS),
        offset in prop_oneof![Just(0), 60_000..70_000_u64],
        (first, second) in (1..5000_u64, 1..5000_u64),
    ) {
        let shard = |offset, n, columns| format!("seed={seed} {kind} offset={offset} n={n} columns={columns}");
        let whole = written(&shard(offset, first + second, "a,b"));
        let rest = written(&shard(offset + first, second, "a,b"));
        prop_assert!(whole == written(&shard(offset, first, "a,b")) + &rest[4..]);

        for (column, columns) in [(0, "x,y"), (1, "x,y,z")] {
            match generate_columns(&parse(&shard(offset, first + second, columns)).unwrap()).unwrap() {
                Columns::Integers(all) => prop_assert!(all[column] == cells_of::<i64>(&whole, column)),
                Columns::Reals(all) => prop_assert!(all[column] == cells_of::<f64>(&whole, column)),
            }
        }
    }
}
