//! Reuse never makes two results of one file into one, if their script may be random.

use std::collections::HashSet;

use crate::support::sandbox::Sandbox;

fn with_noise() -> Sandbox {
    let sandbox = Sandbox::new();
    let body = r"(out / 'data.csv').write_bytes(b'v\nx' + os.urandom(8).hex().encode() + b'\n')";
    sandbox.python_block("noise", body);
    sandbox
}

#[test]
fn each_name_keeps_its_own_result_when_lines_are_added_or_renamed() {
    let sandbox = with_noise();
    assert_eq!(
        sandbox.computed(&["-e", "a=noise()\nb=noise()"]),
        ["a", "b"]
    );
    let (a, b) = (sandbox.cat("a"), sandbox.cat("b"));
    assert_ne!(a, b);
    let longer = "new=noise()\nb=noise()\na=noise()";
    let planned = sandbox.json(&["run", "--reuse", "--dry-run", "-e", longer]);
    let would_run: Vec<_> = planned
        .iter()
        .map(|step| step["reuses"].is_null())
        .collect();
    assert_eq!(would_run, [true, false, false]);
    assert_eq!(sandbox.computed(&["-e", longer]), ["new"]);
    assert_eq!(
        sandbox.computed(&["-e", "renamed=noise()\nnew=noise()\na=noise()"]),
        [""; 0]
    );
    assert_eq!([sandbox.cat("a"), sandbox.cat("renamed")], [a, b]);
}

#[test]
fn two_names_that_share_a_result_are_parted_by_a_file_that_has_both() {
    let sandbox = with_noise();
    sandbox.run("a=noise()").ok();
    assert_eq!(sandbox.computed(&["-e", "b=noise()"]), [""; 0]);
    sandbox
        .fgdb(&["run", "--reuse", "-e", "a=noise()\nb=noise()"])
        .prints("b=noise()  (ran: it shared its result with `a`)");
}

#[test]
fn a_family_of_replicates_can_be_widened_and_renamed() {
    let sandbox = with_noise();
    assert_eq!(
        sandbox
            .computed(&["-j", "3", "-e", "x[rep=1..6]=noise()"])
            .len(),
        6
    );
    let before = sandbox.cat("x[*]");
    assert_eq!(
        sandbox.computed(&["-j", "3", "-e", "x[rep=0..6]=noise()"]),
        ["x[0]"]
    );
    assert_eq!(sandbox.computed(&["-e", "z[rep=1..6]=noise()"]), [""; 0]);
    assert_eq!(sandbox.cat("z[*]"), before);
    assert_eq!(
        sandbox.computed(&["-e", "z[rep=7..8]=noise()"]),
        ["z[7]", "z[8]"]
    );
    let all = sandbox.cat("x[*]");
    assert_eq!(
        HashSet::<_>::from_iter(all.lines().skip(1).map(|line| &line[2..])).len(),
        7
    );
}

#[test]
fn a_native_or_seeded_step_is_still_shared() {
    let lines = "a=f0(seed=1)\nb=f0(seed=1)\nc=noise(seed=1)\nd=noise(seed=1)";
    assert_eq!(with_noise().computed(&["-e", lines]), ["a", "c"]);
}
