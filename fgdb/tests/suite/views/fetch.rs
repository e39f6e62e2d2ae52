//! Finding results, and getting them out of the store.

use std::fs;

use serde_json::json;

use crate::support::build::repo;
use crate::support::sandbox::{SEED_42, Sandbox, arg, column, file_of, listing, tamper, text};

fn with_figure() -> Sandbox {
    let sandbox = Sandbox::new();
    let body = "
        (out / 'plots').mkdir()
        (out / 'empty').mkdir()
        (out / 'plots' / '図.png').write_bytes(bytes(range(256)))
        (out / 'summary.csv').write_text('a')
        (out / 'notes.txt').write_text('b')";
    sandbox.python_block("draw", body);
    sandbox
        .fgdb(&[
            "run",
            "-m",
            "for the paper",
            "-e",
            "figure=draw(k=1)  # 最初の図",
        ])
        .ok();
    sandbox
}

#[test]
fn show_gives_names_files_run_note_and_environment() {
    let sandbox = with_figure();
    sandbox
        .fgdb(&["run", "--reuse", "-e", "again=draw(k=1)"])
        .ok();
    let shown = sandbox.json(&["show", "again"]).remove(0);
    assert_eq!(shown["names"], json!(["figure", "again"]));
    assert_eq!(shown["files"][1]["file"], "plots/図.png");
    assert_eq!(shown["run"]["note"], "for the paper");
    assert_eq!(shown["run"]["environment"]["program"], "Python");
    sandbox
        .fgdb(&["show", "figure"])
        .prints("run          figure=draw(k=1)\n")
        .prints("note         最初の図\n             for the paper\n")
        .prints("plots/図.png (256 B)\n")
        .prints(text(&shown, "path"));
}

#[test]
fn show_gives_the_notation_and_parameters_of_a_function() {
    let sandbox = Sandbox::with_double();
    sandbox
        .fgdb(&[
            "run",
            "-f",
            arg(&repo("docs/examples/split")),
            "-e",
            "x=f0()",
        ])
        .ok();
    sandbox
        .fgdb(&["show", "f0"])
        .prints("notation     y=f0()\n")
        .prints("n (integer, at least 1");
    let split = sandbox.json(&["show", "split"]).remove(0);
    assert_eq!(split["notation"], "y=split(x)");
    assert_eq!(split["parameters"][1]["name"], "seed");
    let double = sandbox.json(&["show", "double"]).remove(0);
    assert_eq!(
        (&double["notation"], &double["parameters"]),
        (&json!("y=double(x)"), &json!(null))
    );
}

#[test]
fn cat_prints_a_named_file_and_says_which_it_chose() {
    let sandbox = with_figure();
    let chosen = sandbox.fgdb(&["cat", "figure"]).says("this is summary.csv");
    assert_eq!(chosen.says("notes.txt, plots/図.png").out, "a");
    let named = sandbox.fgdb(&["cat", "figure/notes.txt"]).ok();
    assert_eq!((&*named.out, &*named.err), ("b", ""));
    for wrong in [
        "figure/absent.txt",
        "figure/../fgdb.sqlite",
        "figure/system.json",
    ] {
        sandbox
            .fgdb(&["cat", wrong])
            .fails("has no file")
            .says("its files are notes.txt");
    }
    sandbox.run("m[k]=draw(k=[a/b, ']/'])\nx=f0()").ok();
    assert_eq!(sandbox.cat("m[a/b]/notes.txt"), "b");
    assert_eq!(sandbox.cat("m[']/']/notes.txt"), "b");
    assert_eq!(sandbox.fgdb(&["cat", "x"]).ok().err, "");
}

#[test]
fn get_writes_writable_copies_and_overwrites_nothing() {
    let sandbox = with_figure();
    sandbox
        .fgdb(&["get", "figure", "-o", "all"])
        .ok()
        .prints("wrote 3 files in ");
    assert_eq!(
        listing(&sandbox.path("all")),
        ["empty", "notes.txt", "plots", "summary.csv"]
    );
    assert!(
        !sandbox
            .path("all/notes.txt")
            .metadata()
            .unwrap()
            .permissions()
            .readonly()
    );

    let bytes: Vec<u8> = (0..=255).collect();
    for (from, to, file) in [
        ("figure/plots/図.png", "paper/1.png", "paper/1.png"),
        ("figure/plots/図.png", "paper", "paper/図.png"),
        ("figure/plots/図.png", "new/", "new/図.png"),
        ("figure/plots/", "plots", "plots/図.png"),
    ] {
        let written = sandbox.json(&["get", from, "-o", to]).remove(0);
        assert_eq!(written["written"], json!([sandbox.path(file)]));
        assert_eq!(fs::read(sandbox.path(file)).unwrap(), bytes);
    }

    sandbox.write("mine/summary.csv", "mine");
    sandbox
        .fgdb(&["get", "figure", "-o", "mine"])
        .fails("summary.csv exists already");
    assert_eq!(listing(&sandbox.path("mine")), ["summary.csv"]);
    assert_eq!(sandbox.read("mine/summary.csv"), "mine");
    sandbox.assert_clean();

    tamper(
        &file_of(&sandbox.json(&["show", "figure"])[0], "summary.csv"),
        "x",
    );
    sandbox
        .fgdb(&["get", "figure", "-o", "bad"])
        .fails("summary.csv is changed");
    assert!(!sandbox.path("bad/summary.csv").exists() && !sandbox.path("bad/notes.txt").exists());
}

#[test]
fn a_tilde_means_an_earlier_version_and_a_reuse_of_the_same_is_none() {
    let sandbox = Sandbox::new();
    sandbox.run("y=f0(seed=42)\ny=f0(n=1, seed=42)").ok();
    sandbox
        .fgdb(&["run", "--reuse", "-e", "y=f0(n=1, seed=42)"])
        .ok();
    assert_eq!(sandbox.cat("y~1"), SEED_42);
    assert_eq!(sandbox.cat("ｙ～１/data.csv"), SEED_42);
    assert_eq!(sandbox.cat("y~0"), "data\n135\n");
    assert_eq!(sandbox.fgdb(&["log", "y~1"]).ok().err, "");
    sandbox
        .fgdb(&["cat", "y~2"])
        .fails("the oldest version of `y` is `y~1`");
    sandbox
        .fgdb(&["cat", "f0~1"])
        .fails("`f0` has no earlier version");
    sandbox
        .run("x[seed]=f0(seed=[42])\nx[seed]=f0(n=1, seed=[42])")
        .ok();
    assert_eq!(sandbox.cat("x[42]~1"), SEED_42);
}

#[test]
fn the_log_finds_names_whole_parameters_notes_and_dates() {
    let sandbox = Sandbox::with_double();
    let file = "small=f0(n=100)\nlarge=f0(n=1000)  # Pilot study\nhuge=f0(n=10000)\n\
                x[n]=f0(n=[10, 1000])\nd[n]=double(x[n])";
    sandbox.fgdb(&["run", "-m", "予備実験", "-e", file]).ok();
    let found = |args: &[&str]| column(&sandbox.json(&[&["log"], args].concat()), "name");
    for wanted in ["n=1000", " n = 1000", "ｎ＝１０００"] {
        assert_eq!(found(&["--find", wanted]), ["d[1000]", "x[1000]", "large"]);
    }
    assert_eq!(found(&["--find", "pilot"]), ["large"]);
    assert_eq!(found(&["--find", "hug"]), ["huge"]);
    assert_eq!(found(&["--find", "予備"]).len(), 7);
    assert_eq!(found(&["d[10]", "--find", "f0"]), ["x[10]"]);
    assert_eq!(found(&["--since", "2000/01/31"]).len(), 7);
    assert_eq!(found(&["--since", "2999-01-01T09:00+09:00"]).len(), 0);
    let last = sandbox.json(&["log"]).remove(0);
    assert_eq!(found(&["--since", text(&last, "finished")]), ["d[1000]"]);
    sandbox
        .fgdb(&["log", "--since", "yesterday"])
        .fails("`yesterday` is not a date");
    sandbox
        .fgdb(&["run", "-m", &"x".repeat(1001), "-e", "y=f0()"])
        .fails("1,000 characters");

    fs::remove_file(sandbox.path("store/fgdb.sqlite")).unwrap();
    sandbox
        .fgdb(&["log"])
        .prints("  # Pilot study  # 予備実験\n");
}

#[test]
fn reused_steps_that_follow_each_other_are_one_line() {
    let sandbox = Sandbox::new();
    let file = "a=f0(seed=1)\nb=f0(seed=2)\nc=f0(n=20)\nd=f0(n=20, seed=3)";
    sandbox.run(file).ok();
    let printed = sandbox
        .fgdb(&["run", "--reuse", "-m", "again", "-e", file])
        .ok()
        .out;
    let lines: Vec<_> = printed.lines().map(|line| &line[10..]).collect();
    assert_eq!(lines.len(), 3);
    assert_eq!(lines[0], "2 steps: a, b  (reused)");
    assert_eq!(lines[2], "d=f0(n=20, seed=3)  (reused)");
    assert_eq!(sandbox.fgdb(&["log"]).out.lines().count(), 7);
    assert_eq!(sandbox.json(&["log"]).len(), 8);
}

#[test]
fn a_replay_keeps_what_it_recomputed_also_where_that_differs() {
    let sandbox = Sandbox::new();
    sandbox.python_block(
        "noise",
        "(out / 'data.csv').write_text(os.urandom(8).hex())",
    );
    let runs = sandbox.runs("x[seed]=f0(seed=[42])\ny=noise(x[42])");
    let replayed = sandbox
        .fgdb(&["--json", "replay", "y", "-o", "again"])
        .fails("differs")
        .json();
    let name = |stem: &str, place: usize| format!("{stem}-{}", &text(&runs[place], "code")[..8]);
    assert_eq!(
        listing(&sandbox.path("again")),
        [name("x_42_", 0), name("y", 1)]
    );
    assert_eq!(
        sandbox.read(&format!("again/{}/data.csv", name("x_42_", 0))),
        SEED_42
    );
    let copy = fs::read_to_string(format!("{}/data.csv", text(&replayed[1], "copy"))).unwrap();
    assert!(copy.len() == 16 && copy != sandbox.cat("y"));
    sandbox
        .fgdb(&["replay", "y", "-o", "again"])
        .fails("exists already");
    sandbox.assert_clean();
}
