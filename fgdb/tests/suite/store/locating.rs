//! Which store a command uses.

use std::fs;

use crate::support::sandbox::{Ended, Finish, SEED_42, Sandbox, listing, text};

/// Runs a command in a folder, with no store named.
fn fgdb_in(sandbox: &Sandbox, folder: &str, args: &[&str]) -> Ended {
    fs::create_dir_all(sandbox.path(folder)).unwrap();
    let mut command = sandbox.fgdb_command(args);
    command
        .env_remove("FGDB_STORE")
        .current_dir(sandbox.path(folder))
        .finish()
}

#[test]
fn init_makes_a_hidden_store_that_is_found_from_below_and_by_the_name_of_its_project() {
    let sandbox = Sandbox::new();
    fgdb_in(&sandbox, "study", &["run", "-e", "y=f0()"]).fails("there is no store");
    let made = fgdb_in(&sandbox, "study", &["--json", "init"]).ok().json();
    assert_eq!(
        text(&made[0], "path"),
        sandbox.path("study/.fgdb").to_str().unwrap()
    );
    fgdb_in(&sandbox, "study/src/deep", &["run", "-e", "y=f0(seed=42)"]).ok();
    assert_eq!(listing(&sandbox.path("study")), [".fgdb", "src"]);
    assert_eq!(sandbox.read("study/.fgdb/.gitignore"), "*\n");

    for store in ["study", "study/.fgdb"] {
        assert_eq!(sandbox.fgdb(&["--store", store, "cat", "y"]).out, SEED_42);
        sandbox
            .fgdb(&["--store", store, "init"])
            .prints("already a store");
    }
    sandbox
        .fgdb(&["--store", "study/src", "list"])
        .fails("there is no store");
    fgdb_in(
        &sandbox,
        "study",
        &["graph", "-o", ".fgdb/fgdb.journal/g.html"],
    )
    .fails("of a store");
}

#[test]
fn the_nearest_store_wins_and_an_existing_one_stays_where_it_is() {
    let sandbox = Sandbox::new();
    sandbox.run("outer=f0()").ok();
    fgdb_in(&sandbox, "store", &["init"]).prints("already a store");
    fgdb_in(&sandbox, "store/notes", &["list"]).prints("outer");
    assert!(!sandbox.path("store/.fgdb").exists());

    fgdb_in(&sandbox, "store/notes", &["init"]).prints("created");
    fgdb_in(&sandbox, "store/notes/more", &["cat", "outer"]).fails("no block is named");
}

#[test]
fn a_users_own_git_files_are_left_as_they_are() {
    let sandbox = Sandbox::new();
    sandbox.write("store/.gitignore", "mine");
    sandbox.run("y=f0()").ok();
    assert_eq!(sandbox.read("store/.gitignore"), "mine");
    assert!(sandbox.read("store/.gitattributes").contains("-text"));
}

#[test]
fn a_drop_removes_the_page_beside_a_hidden_store() {
    let sandbox = Sandbox::new();
    for command in [&["init"][..], &["run", "-e", "y=f0()"], &["graph"]] {
        fgdb_in(&sandbox, "study", command).ok();
    }
    assert!(
        sandbox
            .read("study/fgdb_visualization.html")
            .contains("<title>FGDB: study</title>")
    );
    fgdb_in(&sandbox, "study", &["drop", "y"])
        .ok()
        .says("was removed");
}
