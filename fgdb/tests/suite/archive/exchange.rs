//! Exporting results, and importing them elsewhere.

use std::fs;

use serde_json::Value;

use crate::plan::sweeps::{STUDY, study};
use crate::support::build::{c_library, fixture, repo};
use crate::support::sandbox::{
    Ended, SEED_42, Sandbox, arg, column, copy_tree, file_of, list, snapshot, tamper, text,
};
use crate::upkeep::dropping::{holds_secret, with_personal_data};

fn send(from: &Sandbox, references: &[&str], to: &Sandbox, flags: &[&str]) -> Ended {
    let archive = to.path("sent.zip");
    let _ = fs::remove_file(&archive);
    from.fgdb(&[&["export", "-o", arg(&archive)], references].concat())
        .ok();
    to.fgdb(&[&["import", "sent.zip"], flags].concat()).ok()
}

/// The lineage without the paths, which are each store's own.
fn lineage(sandbox: &Sandbox, reference: &str) -> Vec<Value> {
    let mut steps = sandbox.json(&["log", reference]);
    for step in &mut steps {
        step["path"].take();
    }
    steps
}

fn lose_index(sandbox: &Sandbox) {
    fs::remove_file(sandbox.path("store/fgdb.sqlite")).unwrap();
}

#[test]
fn a_study_verifies_replays_and_is_reused_in_another_store() {
    let (ours, theirs) = (study(), Sandbox::new());
    ours.fgdb(&["run", "-j", "2", "-m", "a note", "-e", STUDY])
        .ok();
    send(&ours, &["all", "one"], &theirs, &[])
        .prints("imported 19 blocks\n")
        .says("none of the archive's code was run");
    for has_index in [true, false] {
        if !has_index {
            lose_index(&theirs);
        }
        assert_eq!(lineage(&theirs, "all"), lineage(&ours, "all"));
        assert_eq!(theirs.cat("s[3,42]"), ours.cat("s[3,42]"));
        theirs.fgdb(&["status"]).prints("up to date");
        theirs.assert_clean();
    }
    theirs.fgdb(&["replay", "all"]).ok();
    for (lines, count) in [("again=merge(s[3,*])", 1), (STUDY, 16)] {
        let steps = theirs.json(&["run", "--reuse", "-e", lines]);
        assert_eq!(column(&steps, "status"), vec!["reused"; count]);
    }

    let before = snapshot(&theirs.path("store"));
    theirs
        .fgdb(&["import", "sent.zip"])
        .prints("imported 0 blocks; 19 here before");
    assert!(snapshot(&theirs.path("store")) == before);
}

#[test]
fn only_the_lineage_goes_out_and_added_data_is_listed_first() {
    let ours = with_personal_data();
    ours.write("m.csv", "data\n1\n");
    ours.run("x=f0()").ok();
    ours.fgdb(&["add-block", "-d", "m.csv"]).ok();
    ours.run("y=count(x, m)").ok();
    let printed = ours.fgdb(&["export", "y", "-o", "y.zip"]).ok().out;
    let kinds: Vec<_> = printed.lines().map(|line| line[..10].trim_end()).collect();
    assert_eq!(
        kinds,
        [
            "added data",
            "function",
            "function",
            "result",
            "result",
            "wrote 5 bl"
        ]
    );

    let all_text = "
        import sys, zipfile
        archive = zipfile.ZipFile(sys.argv[1])
        sys.stdout.buffer.write(b''.join(map(archive.read, archive.namelist())))";
    let inside = ours.python(all_text, &["y.zip"]).ok().out;
    let folder = ours.path("");
    for foreign in [
        "people",
        "private",
        folder.file_name().unwrap().to_str().unwrap(),
    ] {
        assert!(!inside.contains(foreign), "{foreign}");
    }
    ours.fgdb(&["export", "y", "-o", "y.zip"])
        .fails("exists already");
    tamper(
        &file_of(&ours.json(&["show", "m"])[0], "data.csv"),
        "data\n2\n",
    );
    ours.fgdb(&["export", "y", "-o", "bad.zip"])
        .fails("has damage in `m`");
    assert!(!ours.path("bad.zip").exists());
}

#[test]
fn work_goes_back_and_forth_and_a_taken_name_keeps_its_meaning() {
    let (ours, theirs) = (Sandbox::with_double(), Sandbox::with_double());
    let sent = ours.runs("x=f0(seed=1)\ny=double(x)\nw[n]=f0(n=[1, 2])");
    theirs.run("x=f0(seed=2)\nw[n]=f0(n=[3])").ok();
    let own =
        || ["x", "double", "w[3]"].map(|name| theirs.json(&["show", name])[0]["code"].clone());
    let before = own();
    let head = &text(&sent[0], "code")[..8];
    send(&ours, &["y", "w[1]", "w[2]"], &theirs, &[])
        .prints(&format!(
            "`x` keeps its meaning; the archive's data of that name is {head}\n"
        ))
        .prints("`w[1]` keeps its meaning")
        .prints("new data names: y\n");
    assert_eq!(own(), before);
    theirs.fgdb(&["drop", "--superseded"]).prints("in 0 blocks");
    lose_index(&theirs);
    assert_eq!(own(), before);

    theirs
        .fgdb(&["import", "sent.zip", "--prefix", "lab."])
        .prints("lab.double");
    assert_eq!(theirs.cat("lab.w[2]"), ours.cat("w[2]"));
    theirs.run("z=lab.double(y)\nd[n]=double(lab.w[n])").ok();
    theirs
        .fgdb(&["import", "sent.zip", "--prefix", "a b"])
        .fails("the prefix");

    send(&theirs, &["z"], &ours, &[]).prints("imported 1 block; 4 here before");
    ours.fgdb(&["replay", "z"]).ok();
    ours.assert_clean();
}

#[test]
fn an_imported_result_can_be_out_of_date_but_not_by_a_namesake() {
    let ours = Sandbox::with_double();
    ours.run("x=f0(seed=1)\ny=double(x)").ok();
    let outdated = |sandbox: &Sandbox| column(&sandbox.json(&["status"]), "name");

    let theirs = Sandbox::new();
    send(&ours, &["y"], &theirs, &["--prefix", "lab."]);
    theirs.run("x=f0(seed=2)").ok();
    assert_eq!(outdated(&theirs), [""; 0]);
    theirs.run("lab.x=f0(seed=2)").ok();
    assert_eq!(outdated(&theirs), ["lab.y"]);

    let third = Sandbox::new();
    ours.run("x=f0(seed=2)").ok();
    send(&ours, &["y", "x"], &third, &[]);
    assert_eq!(outdated(&third), ["y"]);
}

#[test]
fn a_family_can_come_in_parts_and_a_star_means_its_members() {
    let (ours, theirs) = (Sandbox::new(), study());
    ours.run("x[n,seed]=f0(n=[1, 2], seed=[41..43])").ok();
    send(&ours, &["x[1,*]"], &theirs, &[]).prints("imported 4 blocks");
    send(&ours, &["x[2,*]"], &theirs, &[]).prints("new data names: x[2,41], x[2,42], x[2,43]");
    theirs.run("m=merge(x[*,42])").ok();
    assert_eq!(theirs.cat("m"), "n|seed|path\n1|42|135\n2|42|408\n");
    ours.fgdb(&["drop", "x[*,41]"]).prints("in 2 blocks");
    ours.fgdb(&["drop", "x[*,44]"])
        .fails("no member of `x[n,seed]` fits");
}

#[test]
fn an_imported_function_is_neither_loaded_nor_given_a_name_that_is_called() {
    let (ours, theirs) = (Sandbox::with_double(), Sandbox::new());
    let head = text(&theirs.python_block("mine", "(out / 'a').touch()"), "code")[..8].to_owned();
    let library = c_library(
        &repo("docs/examples/ramp.c"),
        ours.path("ramp.library"),
        &[],
    );
    ours.fgdb(&["add-block", "-f", arg(&library), "--name", "f0"])
        .ok();
    ours.fgdb(&["add-block", "-f", "double", "--name", &head])
        .ok();
    let sent = ours.runs(&format!("x=f0()\ny={head}(x)"));
    send(&ours, &["y"], &theirs, &[]).prints("`f0` keeps its meaning");
    lose_index(&theirs);

    assert_eq!(theirs.runs(&format!("z={head}()"))[0]["function"], "mine");
    theirs
        .run("z=f0(seed=1)")
        .ok()
        .prints("registered the built-in function");
    theirs
        .fgdb(&["show", text(&sent[0], "function_code")])
        .ok()
        .says("its library is loaded only to be run");
    theirs.fgdb(&["replay", "y"]).ok();
}

#[test]
fn a_dropped_block_travels_as_its_record_and_is_not_brought_back() {
    let (ours, theirs) = (with_personal_data(), Sandbox::new());
    ours.fgdb(&["export", "total", "-o", "whole.zip"]).ok();
    ours.fgdb(&["drop", "people", "copied"]).ok();
    ours.fgdb(&["import", "whole.zip"])
        .prints("is dropped here, and stays so");
    assert!(!holds_secret(&ours));

    send(&ours, &["total"], &theirs, &[]);
    assert!(!holds_secret(&theirs));
    assert_eq!(lineage(&theirs, "total"), lineage(&ours, "total"));
    theirs
        .fgdb(&["add-block", "-d", arg(&ours.path("people.csv"))])
        .prints("restored");
    theirs
        .fgdb(&["replay", "total", "--restore"])
        .ok()
        .prints("(restored)");
    theirs.assert_clean();
}

#[test]
fn results_of_format_1_and_of_the_python_fgdb_travel() {
    for (store, first) in [("store-format-1", "list"), ("python-fgdb-store", "import")] {
        let (ours, theirs) = (Sandbox::new(), Sandbox::new());
        copy_tree(&fixture(store), &ours.path("store"));
        ours.fgdb(&[first]).ok();
        let before = snapshot(&ours.path("store"));
        let codes = column(&ours.json(&["list"]), "code");
        let codes: Vec<_> = codes.iter().map(String::as_str).collect();
        send(&ours, &codes, &theirs, &[]);
        assert!(snapshot(&ours.path("store")) == before);
        lose_index(&theirs);
        theirs.fgdb(&["verify"]).ok();
        for code in &codes {
            assert_eq!(lineage(&theirs, code), lineage(&ours, code));
            let outcomes = |sandbox: &Sandbox| {
                column(&sandbox.fgdb(&["--json", "replay", code]).json(), "outcome")
            };
            assert_eq!(outcomes(&theirs), outcomes(&ours));
        }
        let back = send(&theirs, &codes, &ours, &["--json"]).json().remove(0);
        assert_eq!(
            (&back["imported"], list(&back, "taken")),
            (&0.into(), &[][..])
        );
    }
}

/// Writes bad.zip: good.zip after a change to `files` or `blocks`, or to the `extra` entries.
const CHANGES: &str = "
    import json, sys, zipfile
    good = zipfile.ZipFile('good.zip')
    files = {name: good.read(name) for name in good.namelist()}
    manifest = json.loads(files['fgdb.json'])
    blocks = manifest['blocks']
    x, y = blocks[-2:]
    data = 'blocks/%s/data.csv' % y['code']
    extra = []
    def link(name):
        entry = zipfile.ZipInfo(name)
        entry.create_system = 3
        entry.external_attr = 0o120777 << 16
        return entry
    def without_checksums():
        for block in blocks:
            del block['checksum']
    exec(sys.argv[1])
    if files.get('fgdb.json') == good.read('fgdb.json'):
        files['fgdb.json'] = json.dumps(manifest)
    with zipfile.ZipFile('bad.zip', 'w', zipfile.ZIP_DEFLATED, compresslevel=1) as bad:
        for name, content in [*files.items(), *extra]:
            bad.writestr(name, content)
        if 'lie' in globals():
            bad.getinfo(data).file_size = y['files']['data.csv']['size']";

#[test]
fn a_bad_archive_is_refused_and_the_store_is_unchanged() {
    let (ours, sandbox) = (Sandbox::with_double(), Sandbox::new());
    ours.run("x=f0()\ny=double(x)").ok();
    send(&ours, &["x"], &sandbox, &[]);
    ours.fgdb(&["export", "y", "-o", arg(&sandbox.path("good.zip"))])
        .ok();
    let before = snapshot(&sandbox.path("store"));
    for (change, cause) in [
        (
            "files[data] = files[data].replace(b'data', b'atad')",
            "declared size and hash",
        ),
        (
            "files[data] += bytes(10**7)",
            "does not have its declared size",
        ),
        ("files[data] += bytes(10**7); lie = True", "data.csv"),
        ("del files[data]", "it lacks blocks/"),
        ("extra += [('../evil', '')]", "would leave the folder"),
        ("extra += [('/evil', '')]", "would leave the folder"),
        ("extra += [(link('latest'), '..')]", "is a link"),
        ("extra += [(data, '')]", "the same name"),
        (
            "y['files']['../../evil'] = y['files']['data.csv']",
            "is not safe to write",
        ),
        (
            "y['files']['System.json'] = y['files']['data.csv']",
            "is not safe to write",
        ),
        (
            "y['structure']['empty_folders'] = ['/evil']",
            "is not safe to write",
        ),
        ("y['code'] = '../evil'", "is not a code"),
        ("y['run']['inputs'] = [y['code']]", "a gap or a cycle"),
        ("blocks.reverse()", "a gap or a cycle"),
        ("blocks.append(y)", "listed twice"),
        ("y['run']['input_names'] = []", "its run is malformed"),
        ("y['name'] = chr(27)", "cannot be printed"),
        (
            "x['files']['data.csv']['sha256'] = '0' * 64; without_checksums()",
            "another block under the code of `x`",
        ),
        (
            "x['run']['params']['seed'] = '1'; without_checksums()",
            "another block under the code of `x`",
        ),
        ("y['run']['params']['k'] = '3'", "fails its checksum"),
        (
            "y['run']['environment']['version'] = '4'",
            "fails its checksum",
        ),
        ("y['names'][0]['name'] = 'z'", "fails its checksum"),
        (
            "y['run'].update(inputs=[], input_names=[])",
            "the record of `y`",
        ),
        ("del y['checksum']", "fails its checksum"),
        (
            "manifest.update(format=2, blocks=0)",
            "newer than this fgdb's",
        ),
        ("files['fgdb.json'] = '[' * 10**6", "is malformed"),
        (
            "files['fgdb.json'] = ' ' * (129 << 20)",
            "the limit of 128 MiB",
        ),
        ("del files['fgdb.json']", "has no fgdb.json"),
    ] {
        sandbox.python(CHANGES, &[change]).ok();
        sandbox.fgdb(&["import", "bad.zip"]).fails(cause);
        assert!(snapshot(&sandbox.path("store")) == before, "{change}");
    }
    let whole = fs::read(sandbox.path("good.zip")).unwrap();
    sandbox.write("bad.zip", &whole[..whole.len() / 2]);
    sandbox
        .fgdb(&["import", "bad.zip"])
        .fails("cannot be read as a ZIP file");
    assert!(!sandbox.path("evil").exists());

    // Packing it again with another program does no harm.
    let repack = "extra += [('__MACOSX/._x', '')]; \
                  files['fgdb.json'] = json.dumps(manifest, indent=2, sort_keys=True)";
    sandbox.python(CHANGES, &[repack]).ok();
    sandbox
        .fgdb(&["import", "bad.zip"])
        .ok()
        .prints("imported 2 blocks");
    sandbox.assert_clean();
}

#[test]
fn an_archive_of_an_older_release_imports_whole_and_replays() {
    let sandbox = Sandbox::new();
    let archive = fixture("archive-of-format-2-store.zip");
    let imported = sandbox.fgdb(&["import", arg(&archive)]).ok();
    imported.prints("imported 9 blocks").says("no checksums");
    assert_eq!(sandbox.cat("x[42]"), SEED_42);
    assert_eq!(sandbox.cat("y"), "data\n2\n4\n");
    // Both wrote the paths of their arguments in their results. Those of a serial run were
    // relative to the store, which no step's are now.
    sandbox.fgdb(&["replay", "parallel"]).ok();
    let replayed = sandbox.fgdb(&["replay", "serial"]);
    replayed.fails("paths.txt differs");
    let again = sandbox.json(&["run", "--reuse", "-e", "z=f0(seed=42)"]);
    assert_eq!(again[0]["status"], "reused");
    sandbox.assert_clean();
}
