//! The shared library, loaded and called as a host does. `cargo test -p f0-plugin` runs these.

use std::cell::Cell;
use std::path::Path;
use std::{fs, thread};

use fgdb_loader::{Array, Buffer, CallObserver, Host, Params, built_block};
use tempfile::{TempDir, tempdir};

const SEED_42: &str = "data\n135\n408\n452\n820\n585\n";

fn params(pairs: &[(&str, &str)]) -> Params {
    let owned = |&(name, value): &(&str, &str)| (name.into(), value.into());
    pairs.iter().map(owned).collect()
}

fn run(pairs: &[(&str, &str)]) -> TempDir {
    let output = tempdir().unwrap();
    built_block()
        .run(output.path(), &[], &params(pairs), &())
        .unwrap();
    output
}

fn data(output: impl AsRef<Path>) -> String {
    fs::read_to_string(output.as_ref().join("data.csv")).unwrap()
}

fn values(output: impl AsRef<Path>) -> Vec<u32> {
    let text = data(output);
    text.lines()
        .skip(1)
        .map(|line| line.parse().unwrap())
        .collect()
}

#[test]
fn it_states_its_notation_and_writes_it_to_func_txt() {
    assert_eq!(built_block().notation(), "y=f0()");
    let written = fs::read_to_string(run(&[]).path().join("func.txt"));
    assert_eq!(written.unwrap(), "y=f0()\n");
}

#[test]
fn it_writes_five_or_n_integers_from_0_to_999() {
    assert_eq!(values(run(&[])).len(), 5);
    let many = values(run(&[("n", "100000")]));
    assert_eq!(many.len(), 100_000);
    assert_eq!(many.iter().min(), Some(&0));
    assert_eq!(many.iter().max(), Some(&999));
}

#[test]
fn a_seed_gives_these_very_bytes() {
    assert_eq!(data(run(&[("seed", "42")])), SEED_42);
}

#[test]
fn it_gives_the_same_values_in_memory_and_refuses_a_wrong_buffer() {
    let given = params(&[("seed", "42")]);
    let table = built_block().table(&[], &given, &()).unwrap();
    assert_eq!(table[0].info.name, "data");
    assert_eq!(table[0].values, Array::I64(vec![135, 408, 452, 820, 585]));

    let mut short = [0; 4];
    let refused = built_block().fill(&[], &given, &mut [Buffer::I64(&mut short)], &());
    assert_eq!(
        refused.unwrap_err().to_string(),
        "the buffer for `data` has 4 row(s), and the column has 5"
    );
    assert_eq!(short, [0; 4]);

    let beyond_memory = params(&[("n", "100000000000"), ("columns", "a,b,c,d,e,f,g,h,i")]);
    let refused = built_block().table(&[], &beyond_memory, &());
    assert!(refused.unwrap_err().to_string().contains("too large"));
}

#[test]
fn the_file_has_at_most_ten_bytes_a_value() {
    for count in [1, 1000] {
        assert!(data(run(&[("n", &count.to_string())])).len() <= 10 * count);
    }
}

#[test]
fn a_bad_parameter_is_an_error_and_nothing_is_written() {
    let output = tempdir().unwrap();
    for (pair, cause) in [
        (("n", "0"), "`n` must be at least 1"),
        (("min", "1000"), "above `max`"),
        (("m", "1"), "`m` is unknown"),
    ] {
        let ended = built_block().run(output.path(), &[], &params(&[pair]), &());
        assert!(ended.unwrap_err().to_string().contains(cause), "{cause}");
    }
    assert_eq!(fs::read_dir(&output).unwrap().count(), 0);
}

#[test]
fn an_empty_output_is_refused_by_the_loader_the_block_and_the_crate() {
    let (empty, params) = (Path::new(""), Params::new());
    let settings = f0_core::Settings::parse([]).unwrap();
    for refusal in [
        built_block()
            .run(empty, &[], &params, &())
            .unwrap_err()
            .to_string(),
        (built_block()
            .run_as(Host::Full(&()), empty, &[], &params)
            .unwrap_err())
        .to_string(),
        (f0_core::write_folder(&settings, empty, |_| true).unwrap_err()).to_string(),
    ] {
        assert!(refusal.contains("is empty"), "{refusal}");
    }
}

#[test]
fn a_cancelled_run_keeps_the_earlier_file() {
    struct CancelsOnProgress(Cell<bool>);
    impl CallObserver for CancelsOnProgress {
        fn progress(&self, _done: u64, _total: u64) {
            self.0.set(true);
        }

        fn cancelled(&self) -> bool {
            self.0.get()
        }
    }
    let output = run(&[("seed", "42")]);
    let observer = CancelsOnProgress(Cell::new(false));
    let ended = built_block().run(output.path(), &[], &params(&[("n", "10000000")]), &observer);
    assert!(ended.unwrap_err().is_cancelled());
    assert_eq!(data(&output), SEED_42);
    assert_eq!(fs::read_dir(&output).unwrap().count(), 2);
}

#[test]
fn calls_at_the_same_time_agree_with_calls_in_turn() {
    let call = |seed| data(run(&[("seed", seed), ("n", "200000")]));
    let seeds = ["1", "2", "3", "4"];
    let at_once = thread::scope(|scope| {
        let calls = seeds.map(|seed| scope.spawn(move || call(seed)));
        calls.map(|call| call.join().unwrap())
    });
    assert!(at_once == seeds.map(call));
}
