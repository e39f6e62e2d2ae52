//! The `f0` command.

use std::fs;
use std::io::Read;
use std::path::{MAIN_SEPARATOR, Path};

use fgdb_tests::build::{f0, fixture, product};
use fgdb_tests::sandbox::{Finish, SEED_42, Sandbox, arg, ended, listing, python};

#[test]
fn it_reports_count_path_seed_and_a_few_values() {
    let sandbox = Sandbox::new();
    let ended = f0(&sandbox, "-o a/b --seed 42").ok();
    assert_eq!(
        ended.out,
        format!("wrote 5 values to a/b{MAIN_SEPARATOR}data.csv (seed 42)\n{SEED_42}")
    );
    assert_eq!(ended.err, "");
    assert_eq!(sandbox.read("a/b/data.csv"), SEED_42);
    assert_eq!(sandbox.read("a/b/func.txt"), "y=f0()\n");
    assert_eq!(f0(&sandbox, "--show a/b").ok().out, SEED_42);
    for flag in ["-n", "--number", "--num"] {
        assert_eq!(
            f0(&sandbox, &format!("--output c {flag} 99 --seed 1"))
                .ok()
                .out,
            format!("wrote 99 values to c{MAIN_SEPARATOR}data.csv (seed 1)\n")
        );
    }
}

#[test]
fn a_drawn_seed_is_reported_and_repeats_the_run() {
    let sandbox = Sandbox::new();
    let report = f0(&sandbox, "-o a -n 100").ok().out;
    let (_, seed) = report.split_once("(seed ").unwrap();
    let seed: u64 = seed.trim_end_matches(")\n").parse().unwrap();
    assert!(seed < 1 << 53);
    f0(&sandbox, &format!("-o b -n 100 --seed {seed}")).ok();
    assert_eq!(sandbox.read("a/data.csv"), sandbox.read("b/data.csv"));
}

#[test]
fn the_output_matches_the_reference_byte_for_byte() {
    let sandbox = Sandbox::new();
    for (seed, count, options) in [
        (42, 400_000, ""),
        (u64::MAX, 70_000, "--offset 65000 --algorithm chacha20"),
        (1, 20_000, "--min -7 --max -7 --offset 60000"),
        (2, 20_000, "--min -500 --max 500"),
        (
            3,
            2000,
            "--min -9223372036854775808 --max 9223372036854775807",
        ),
        (4, 2000, "--min 0 --max 4294967296"),
        (5, 3, "--offset 18446744073709551612 --max 1"),
    ] {
        f0(
            &sandbox,
            &format!("-o out --seed {seed} -n {count} {options}"),
        )
        .ok();
        let mut reference = sandbox.command(python(), &[arg(&fixture("stream_reference.py"))]);
        let expected = reference
            .args([seed.to_string(), count.to_string()])
            .args(options.split_whitespace())
            .finish()
            .ok()
            .out;
        assert!(sandbox.read("out/data.csv") == expected, "seed {seed}");
    }
}

#[test]
fn every_distribution_matches_its_reference_and_is_shown_as_it_is() {
    let sandbox = Sandbox::new();
    let cases = fs::read_to_string(fixture("distribution-cases.txt")).unwrap();
    for case in cases.lines() {
        let flags = case
            .split(' ')
            .map(|pair| format!("--{}", pair.replacen('=', " ", 1)));
        let flags = Vec::from_iter(flags).join(" ").replace("--n ", "-n ");
        f0(&sandbox, &format!("-o out {flags}")).ok();
        let mut reference =
            sandbox.command(python(), &[arg(&fixture("distributions_reference.py"))]);
        let expected = reference.args(case.split(' ')).finish().ok().out;
        let written = sandbox.read("out/data.csv");
        let differing = written.lines().zip(expected.lines()).find(|(a, b)| a != b);
        assert!(written == expected, "{case}: {differing:?}");
        // A single column of whole numbers is shown as integers.
        let shown = f0(&sandbox, "--show out").ok().out;
        assert!(shown == written || shown == "data\n0\n0\n0\n", "{case}");
    }
}

#[test]
fn the_block_gives_the_bytes_of_the_command() {
    let sandbox = Sandbox::new();
    let flags = "--seed 1 -n 1000 --distribution normal --mean -1e-3 --columns x,y --decimals 4";
    f0(&sandbox, &format!("-o out {flags}"))
        .ok()
        .prints("wrote 1000 rows");
    let params = r#"seed=1, n=1e3, distribution=normal, mean=-1e-3, columns="x, y", decimals=4"#;
    let run = |lines: &str| {
        let args = ["run", "-f", arg(product("f0_plugin")), "-e", lines];
        sandbox.command(product("fgdb-host-stub"), &args).finish()
    };
    let printed = run(&format!("y=f0({params})")).ok().out;
    let data = Path::new(printed.lines().last().unwrap()).join("data.csv");
    assert!(fs::read_to_string(data).unwrap() == sandbox.read("out/data.csv"));
    run("z=f0()\nw=f0(sd=2)").fails("-e:2: parameter `sd` is for distribution=normal");
}

#[test]
fn the_output_dash_is_stdout_and_only_the_data_goes_there() {
    let sandbox = Sandbox::new();
    let given = f0(&sandbox, "-o - -n 5e0 --seed 42").ok();
    assert_eq!((&*given.out, &*given.err), (SEED_42, ""));
    let drawn = f0(&sandbox, "-o - --distribution choice --values -1,a").ok();
    let seed = drawn.err.strip_prefix("drew seed ").unwrap();
    let again = f0(
        &sandbox,
        &format!("-o - --distribution choice --values -1,a --seed {seed}"),
    );
    assert_eq!(again.ok().out, drawn.out);
    assert_eq!(listing(&sandbox.path("")), [""; 0]);

    for format in ["csv", "npy"] {
        let args = ["-o", "-", "-n", "1e11", "--seed", "1", "--format", format];
        let mut endless = sandbox.command(product("f0"), &args).start();
        let mut pipe = endless.stdout.take().unwrap();
        pipe.read_exact(&mut [0; 1000]).unwrap();
        drop(pipe);
        assert_eq!(ended(endless).ok().err, "");
    }
}

#[cfg(unix)]
#[test]
fn show_prints_all_that_f0_writes_from_a_pipe_too() {
    let sandbox = Sandbox::new();
    for variables in [
        "x=normal()",
        "arm=choice(values=[a, b])",
        "k=integer(), x=t(df=1)",
    ] {
        let flags = format!("-o - --seed 1 -n 200000 --variables '{variables}'");
        let in_shell = |line: String| {
            sandbox
                .command("sh", &["-c", &line, arg(product("f0"))])
                .finish()
                .ok()
                .out
        };
        let written = in_shell(format!("\"$0\" {flags}"));
        let (_, rows) = written.split_once('\n').unwrap();
        for format in ["csv", "npy"] {
            let shown = in_shell(format!(
                "\"$0\" {flags} --format {format} | \"$0\" --show /dev/stdin"
            ));
            assert!(
                shown.split_once('\n').unwrap().1 == rows,
                "{variables} {format}"
            );
        }
    }
}

#[test]
fn bad_usage_exits_with_1_names_the_cause_and_writes_nothing() {
    let sandbox = Sandbox::new();
    for (args, cause) in [
        ("", "--output"),
        ("-o out -n 0", "`n` must be at least 1"),
        ("-o out -n -5", "`n` must be at least 1"),
        ("-o out -n 100000000001", "`n` must be at most"),
        ("-o out -n five", "`n` must be a whole number"),
        ("-o out --min 5 --max 1", "`min` is 5, which is above `max`"),
        ("-o out --bogus 1", "--bogus"),
        ("-o out --offset 18446744073709551615", "`offset` overflows"),
        (
            "-o out --column =1+1",
            "`column` cannot be \"=1+1\": a spreadsheet would run it",
        ),
        (
            "-o out --algorithm mt",
            "`algorithm` must be one of chacha8, chacha20",
        ),
    ] {
        f0(&sandbox, args).fails(cause).says("Usage: f0");
    }
    f0(&sandbox, "--show out").fails("cannot read out");
    assert_eq!(listing(&sandbox.path("")), [""; 0]);
    f0(&sandbox, "--version").ok().prints("f0 1.");
}

#[test]
fn the_files_have_ordinary_permissions() {
    let sandbox = Sandbox::new();
    f0(&sandbox, "-o out").ok();
    sandbox.write("plain", "");
    let permissions = |path| fs::metadata(sandbox.path(path)).unwrap().permissions();
    assert_eq!(permissions("out/data.csv"), permissions("plain"));
    assert_eq!(permissions("out/func.txt"), permissions("plain"));
}

#[test]
fn show_ends_quietly_when_its_pipe_closes() {
    let sandbox = Sandbox::new();
    f0(&sandbox, "-o out -n 500000 --column x").ok();
    let mut child = sandbox
        .command(product("f0"), &["--show", "out/data.csv"])
        .start();
    let mut header = [0; 2];
    child
        .stdout
        .take()
        .unwrap()
        .read_exact(&mut header)
        .unwrap();
    assert_eq!(&header, b"x\n");
    assert_eq!(ended(child).ok().err.as_str(), "");
}
