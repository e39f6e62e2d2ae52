//! What file managers, editors and tools leave among the files.

use std::fs;

use crate::support::build::fixture;
use crate::support::sandbox::{Sandbox, column, copy_tree, file_of, tamper};

const LITTER: [&str; 14] = [
    ".DS_Store",
    "._data.csv",
    "sub/thumbs.db",
    "desktop.ini",
    ".func.py.swp",
    "func.py~",
    "#func.py#",
    ".#func.py",
    ".~lock.data.csv#",
    "~$data.xlsx",
    ".ipynb_checkpoints/a-checkpoint.csv",
    ".mypy_cache/3.11/a.json",
    "env/pyvenv.cfg",
    "env/lib/a.csv",
];

#[test]
fn litter_in_a_source_is_left_out_and_causes_no_rerun() {
    let sandbox = Sandbox::new();
    sandbox.write("step/sub/kept", "");
    sandbox.write_python_block("step", "(out / 'a').touch()");
    let args = ["--json", "run", "--reuse", "-f", "step", "-e", "y=step()"];
    sandbox.fgdb(&args).ok();
    for file in LITTER {
        sandbox.write(&format!("step/{file}"), "1");
    }
    let again = sandbox
        .fgdb(&args)
        .ok()
        .says("left out of the block: #func.py#, ")
        .says(", env, ");
    assert_eq!(column(&again.json(), "status"), ["reused"]);
}

#[test]
fn litter_in_a_stored_block_stops_no_run_and_verify_only_warns() {
    let sandbox = Sandbox::with_double();
    let x = &sandbox.runs("x=f0()")[0];
    for file in LITTER {
        sandbox.write(
            file_of(x, file)
                .strip_prefix(sandbox.path(""))
                .unwrap()
                .to_str()
                .unwrap(),
            "1",
        );
    }
    fs::create_dir(file_of(x, "__pycache__")).unwrap();
    let verified = sandbox.fgdb(&["verify"]).ok();
    assert_eq!(
        verified.err.matches("warning: litter").count(),
        LITTER.len() + 1
    );
    sandbox.run("y=double(x)").ok();
}

#[test]
fn litter_that_a_step_writes_is_part_of_its_result_but_is_not_shown_for_it() {
    let sandbox = Sandbox::new();
    let body = "
        (out / '.ipynb_checkpoints').mkdir()
        (out / '.ipynb_checkpoints/old.csv').write_text('1')
        (out / '._run.csv').write_text('2')
        (out / 'run.csv').write_text('100')";
    sandbox.python_block("untidy", body);
    let y = &sandbox.runs("y=untidy()")[0];
    assert_eq!(sandbox.cat("y"), "100");
    tamper(&file_of(y, "._run.csv"), "3");
    sandbox.fgdb(&["verify"]).fails("damaged");
}

#[test]
fn a_block_of_format_1_stays_valid_whatever_becomes_of_its_litter() {
    let sandbox = Sandbox::new();
    copy_tree(&fixture("store-format-1"), &sandbox.path("store"));
    let index = rusqlite::Connection::open(sandbox.path("store/fgdb.sqlite")).unwrap();
    let sql = "INSERT INTO files SELECT seq, '.DS_Store', 1, 'other' FROM blocks";
    index.execute(sql, []).unwrap();
    fs::write(file_of(&sandbox.json(&["log", "x"])[0], ".DS_Store"), "1").unwrap();
    sandbox
        .fgdb(&["verify"])
        .ok()
        .says("is changed")
        .says("is missing");
    sandbox.run("w=double(x)").ok();
}

/// Does what macOS does on exFAT, with other bytes each time.
const WRITE_ATTRIBUTES: &str = "
        import os
        for path in list(out.rglob('*')):
            path.with_name('._' + path.name).write_bytes(bytes([0, 5, 22, 7]) + os.urandom(8))";

#[test]
fn the_attribute_files_of_macos_are_no_part_of_a_result() {
    let sandbox = Sandbox::new();
    let body = "
        (out / 'sub').mkdir()
        (out / 'sub/a.txt').write_text('1')
        (out / 'data.csv').write_text('2')";
    sandbox.python_block("step", &format!("{body}{WRITE_ATTRIBUTES}"));
    let y = &sandbox.runs("y=step()")[0];
    assert!(file_of(y, "sub/._a.txt").exists());
    sandbox.fgdb(&["replay", "y"]).ok().prints("identical");
    sandbox.fgdb(&["get", "y", "-o", "copy"]).ok();
    assert!(sandbox.path("copy/sub/a.txt").exists());
    assert!(!sandbox.path("copy/sub/._a.txt").exists());
    sandbox.fgdb(&["drop", "y"]).ok();
    sandbox.fgdb(&["replay", "y", "--restore"]).ok();
    assert_eq!(sandbox.cat("y"), "2");

    sandbox.python_block("idle", WRITE_ATTRIBUTES);
    sandbox.run("z=idle()").fails("wrote no file");
}

#[test]
fn a_store_works_with_an_attribute_file_beside_each_of_its_own() {
    let sandbox = Sandbox::with_double();
    sandbox.run("x=f0(seed=42)\ny=double(x)").ok();
    let entries = walkdir::WalkDir::new(sandbox.path("store")).min_depth(1);
    for entry in entries.into_iter().flatten().collect::<Vec<_>>() {
        let name = format!("._{}", entry.file_name().display());
        fs::write(entry.path().with_file_name(name), [0, 5, 22, 7]).unwrap();
    }
    fs::remove_file(sandbox.path("store/fgdb.sqlite")).unwrap();
    assert_eq!(sandbox.run("z=double(y)").ok().err, "");
    sandbox.fgdb(&["replay", "z"]).ok();
    sandbox.fgdb(&["verify"]).ok();
    sandbox.fgdb(&["repair"]).ok();
    assert_eq!(sandbox.json(&["log"]).len(), 3);
}
