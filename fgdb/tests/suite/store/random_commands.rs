//! Random commands, after each of which no answer may depend on the index. `FGDB_SEEDS` sets how
//! many seeds are tried, for a soak.

use std::collections::BTreeMap;
use std::fs;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::support::answers::{
    INDEX, answers, assert_same, assert_same_with_index, constant, copy_of, copy_over,
};
use crate::support::sandbox::{Sandbox, arg, column};

const NAMES: [&str; 3] = ["a", "b", "c"];
const FAMILIES: [&str; 4] = ["[1, 2]", "[1..3]", "[3, 1]", "[2]"];
const COMMANDS: usize = 18;

/// A store, and what its names must mean.
struct Model {
    sandbox: Sandbox,
    values: BTreeMap<&'static str, u64>,
    earlier_indexes: Vec<Vec<u8>>,
    random: ChaCha8Rng,
}

impl Model {
    fn new(seed: u64) -> Self {
        let sandbox = Sandbox::new();
        let body = "
            print('copying')
            assert not rest, 'as asked'
            (out / 'data.csv').write_bytes((inputs[0] / 'data.csv').read_bytes())";
        sandbox.python_block("copy", body);
        let lines = NAMES.map(|name| constant(name, 1));
        sandbox.run(&lines.join("\n")).ok();
        Self {
            earlier_indexes: vec![fs::read(sandbox.path(INDEX)).unwrap()],
            sandbox,
            values: NAMES.map(|name| (name, 1)).into(),
            random: ChaCha8Rng::seed_from_u64(seed),
        }
    }

    /// Another copy of the store, which goes its own way.
    fn fork(&mut self) -> Self {
        Self {
            sandbox: copy_of(&self.sandbox),
            values: self.values.clone(),
            earlier_indexes: self.earlier_indexes.clone(),
            random: ChaCha8Rng::seed_from_u64(self.random.random()),
        }
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.random_range(..items.len())]
    }

    /// A command may fail, as when its input is dropped. Its name then keeps its meaning.
    fn do_any_command(&mut self, archive: &str) {
        let (name, input) = (self.pick(&NAMES), self.pick(&NAMES));
        let value = self.pick(&[1, 2, 3]);
        let seeds = self.pick(&FAMILIES);
        let prefix = self.pick(&["p.", "q."]);
        self.sandbox.write("d.csv", format!("data\n{value}\n"));
        let copy = format!("{name}=copy({input})");
        let sweep = format!("s[seed]=f0(n=1, seed={seeds})");
        let (command, new_value): (&[&str], _) = match self.random.random_range(0..11) {
            0 => (&["add-block", "-d", "d.csv", "--name", name], Some(value)),
            1 => (&["run", "-e", &constant(name, value)], Some(value)),
            2 | 3 => (
                &["run", "--reuse", "-e", &constant(name, value)],
                Some(value),
            ),
            4 => (&["run", "--reuse", "-e", &copy], Some(self.values[input])),
            5 => (&["run", "--reuse", "-e", &sweep], None),
            6 => (
                &["run", "-e", &format!("{name}=copy({input}, fail=1)")],
                None,
            ),
            7 => (&["drop", name], None),
            8 => (&["drop", "--superseded"], None),
            9 => (&["replay", name, "--restore"], None),
            _ => (&["import", archive, "--prefix", prefix], None),
        };
        let ended = self.sandbox.fgdb(command);
        println!("fgdb {command:?}: {:?} {}", ended.code, ended.err);
        if let (Some(0), Some(value)) = (ended.code, new_value) {
            self.values.insert(name, value);
        }
    }

    fn check(&mut self) {
        let live = answers(&self.sandbox);
        assert_same_with_index(&self.sandbox, None, &live);
        let earlier = self.random.random_range(..self.earlier_indexes.len());
        let earlier = self.earlier_indexes[earlier].clone();
        assert_same_with_index(&self.sandbox, Some(&earlier), &live);
        for (name, value) in &self.values {
            let ended = self.sandbox.fgdb(&["cat", name]);
            let is_right =
                ended.out == format!("data\n{value}\n") || ended.err.contains("was dropped");
            assert!(is_right, "{name} is not {value}: {ended:?}");
        }
        self.earlier_indexes
            .push(fs::read(self.sandbox.path(INDEX)).unwrap());
        // The next command may have to write with that earlier index.
        if self.random.random_bool(0.3) {
            self.sandbox.write(INDEX, earlier);
        }
    }

    fn go_on(&mut self, commands: usize, archive: &str) {
        for _ in 0..commands {
            self.do_any_command(archive);
            self.check();
        }
    }
}

#[test]
fn no_answer_depends_on_the_index_or_on_the_order_in_which_copies_are_united() {
    let sender = Sandbox::new();
    sender.run("a=f0(seed=9)\ns[seed]=f0(seed=[7, 8])").ok();
    sender.fgdb(&["export", "a", "s[*]", "-o", "sent.zip"]).ok();
    let archive = sender.path("sent.zip");
    let archive = arg(&archive);

    let seeds = std::env::var("FGDB_SEEDS").map_or(3, |count| count.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        let mut laptop = Model::new(seed);
        laptop.go_on(COMMANDS, archive);
        let mut workstation = laptop.fork();
        for _ in 0..COMMANDS / 3 {
            laptop.go_on(1, archive);
            workstation.go_on(1, archive);
        }

        let (one, other) = (copy_of(&laptop.sandbox), copy_of(&workstation.sandbox));
        copy_over(&workstation.sandbox, &one);
        copy_over(&laptop.sandbox, &other);
        // Which copy's files win decides what is left of a drop, and so that is finished first.
        let mut said = Vec::new();
        for union in [&one, &other] {
            let listed = union.json(&["list"]);
            for block in listed.iter().filter(|block| block["dropped"] == true) {
                union.fgdb(&["drop", block["code"].as_str().unwrap()]).ok();
            }
            union.clean_up();
            said.push(answers(union));
            assert_same_with_index(union, None, &said[0]);
        }
        assert_same(&said[1], &said[0]);
        let codes = |sandbox: &Sandbox| column(&sandbox.json(&["list"]), "code");
        let united = codes(&one);
        for copy in [&laptop.sandbox, &workstation.sandbox] {
            assert!(codes(copy).iter().all(|code| united.contains(code)));
        }
    }
}
