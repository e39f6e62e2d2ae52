//! Work that is added outside a lineage never changes what its page or its archive says.

use std::fs::File;
use std::io;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;

use crate::support::sandbox::Sandbox;

const STUDY: &str = "\
x=f0(seed=1)
y=double(x)
s[n]=f0(n=[1, 2], seed=2)
paper=count(y, m, s[*])";

/// None of these changes what `paper` or `kept[*]` means. The first ones reuse their steps.
const OTHER_WORK: [&str; 13] = [
    "unpublished=f0(seed=1)\ny=double(unpublished)",
    "x=f0(seed=1)  # a private comment",
    "a=f0(seed=1)\nb=double(a)\ns[n]=f0(n=[1, 2], seed=2)\npaper=count(b, m0, s[*])",
    "s[n]=f0(n=[2, 1, 77], seed=2)",
    "s[seed]=f0(n=1, seed=[2])",
    "secret[data=1..2]=f0(n=1, seed=2)",
    "secret[n]=f0(n=[3, 4], seed=5)",
    "x=f0(seed=2)",
    "y=f0(seed=3)",
    "m=double(m0)",
    "later=double(y)",
    "s[n]=f0(n=[1, 2], seed=9)",
    "y=double(paper, fail=1)",
];

fn what_goes_out(sandbox: &Sandbox, archive: &str) -> Vec<String> {
    sandbox.fgdb(&["graph", "paper", "-o", "page.html"]).ok();
    sandbox
        .fgdb(&["export", "paper", "kept[*]", "-o", archive])
        .ok();
    let mut texts = vec![sandbox.read("page.html")];
    let mut zip = zip::ZipArchive::new(File::open(sandbox.path(archive)).unwrap()).unwrap();
    for number in 0..zip.len() {
        let text = io::read_to_string(zip.by_index(number).unwrap()).unwrap();
        texts.push(without_time_of_export(&text));
    }
    texts
}

fn without_time_of_export(text: &str) -> String {
    match text.split_once("\"datePublished\"") {
        Some((before, after)) => before.to_owned() + after.split_once('Z').unwrap().1,
        None => text.into(),
    }
}

#[test]
fn other_work_changes_nothing_that_goes_out() {
    for seed in 0..3 {
        let sandbox = Sandbox::with_double();
        sandbox.python_block("count", "(out / 'data.csv').write_text('data\\n3\\n')");
        sandbox.write("m.csv", "data\n1\n");
        sandbox.fgdb(&["add-block", "-d", "m.csv"]).ok();
        sandbox
            .fgdb(&["add-block", "-d", "m.csv", "--name", "m0"])
            .ok();
        sandbox.computed(&["-e", STUDY]);
        sandbox.computed(&["-e", "first[n]=f0(n=[3, 4], seed=5)"]);
        sandbox.computed(&["-e", "kept[n]=f0(n=[3, 4], seed=5)"]);
        let before = what_goes_out(&sandbox, "before.zip");

        let mut random = ChaCha8Rng::seed_from_u64(seed);
        for (round, lines) in OTHER_WORK.sample(&mut random, OTHER_WORK.len()).enumerate() {
            let ended = sandbox.fgdb(&["run", "--reuse", "-m", "CONFIDENTIAL", "-e", lines]);
            assert_eq!(ended.code, Some(lines.contains("fail").into()), "{ended:?}");
            let after = what_goes_out(&sandbox, &format!("{round}.zip"));
            assert!(after == before, "seed {seed}: {lines}");
        }
    }
}
