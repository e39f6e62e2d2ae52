//! Archives that were unpacked, or packed again, and the names that archives carry.

use crate::support::sandbox::{Sandbox, arg, column};

/// Packs the files of sent.zip in again.zip, each under the name that the given expression makes.
const REPACK: &str = "
    import sys, unicodedata, zipfile
    class Unflagged(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):
            return self.filename.encode(sys.argv[2]), self.flag_bits
    with zipfile.ZipFile('sent.zip') as sent, zipfile.ZipFile('again.zip', 'w') as again:
        for name in sent.namelist():
            entry = Unflagged()
            entry.filename = eval(sys.argv[1])
            again.writestr(entry, sent.read(name))
        again.writestr('__MACOSX/paper/._fgdb.json', 'attributes')";

fn sender() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("d/結果/データ.csv", "data\n1\n");
    sandbox.fgdb(&["add-block", "-d", "d"]).ok();
    sandbox.fgdb(&["export", "d", "-o", "sent.zip"]).ok();
    sandbox
}

#[track_caller]
fn assert_imports(sender: &Sandbox, archive: &str) {
    let receiver = Sandbox::new();
    receiver.fgdb(&["import", arg(&sender.path(archive))]).ok();
    assert_eq!(receiver.cat("d/結果/データ.csv"), "data\n1\n");
    receiver.assert_clean();
}

#[test]
fn an_archive_imports_however_another_program_has_named_its_entries() {
    let sender = sender();
    for expression in [
        "'paper/' + name",
        "'./' + name",
        "('論文/v2/' + name).replace('/', chr(92))",
        "unicodedata.normalize('NFD', 'paper/' + name)",
    ] {
        sender.python(REPACK, &[expression, "utf-8"]).ok();
        assert_imports(&sender, "again.zip");
    }
}

#[test]
fn an_unpacked_archive_imports_as_a_folder() {
    let sender = sender();
    sender
        .python(
            "import zipfile; zipfile.ZipFile('sent.zip').extractall('outer/paper')",
            &[],
        )
        .ok();
    sender.write("outer/.DS_Store", "");
    for folder in ["outer", "outer/paper"] {
        assert_imports(&sender, folder);
    }
    sender.fgdb(&["import", "d"]).fails("it has no fgdb.json");
}

#[test]
fn names_in_cp932_are_named_as_the_cause() {
    let sender = sender();
    sender.python(REPACK, &["name", "cp932"]).ok();
    let refused = sender.fgdb(&["--store", "theirs", "import", "again.zip"]);
    refused
        .fails("names are not UTF-8")
        .says("CP932")
        .says("import that folder");
}

#[test]
fn after_an_edit_is_undone_the_reused_results_and_what_they_read_keep_their_names() {
    let (ours, theirs) = (Sandbox::with_double(), Sandbox::new());
    let script = ours.read("double/func.py");
    let study = "y=double(raw)\nz=double(y)";
    for (edit, data) in [("", "1"), ("# an edit\n", "2"), ("", "1")] {
        ours.write("double/func.py", format!("{script}{edit}"));
        ours.write("raw.csv", format!("data\n{data}\n"));
        ours.fgdb(&["add-block", "-d", "raw.csv"]).ok();
        ours.fgdb(&["run", "--reuse", "-f", "double", "-e", study])
            .ok();
    }
    ours.fgdb(&["export", "z", "-o", "z.zip"]).ok();
    theirs.fgdb(&["import", arg(&ours.path("z.zip"))]).ok();
    for name in ["raw", "y", "z"] {
        assert_eq!(theirs.cat(name), ours.cat(name));
    }
    assert_eq!(
        column(&theirs.json(&["run", "--reuse", "-e", study]), "status"),
        ["reused"; 2]
    );
    theirs.fgdb(&["status"]).prints("up to date");
}

#[test]
fn an_input_whose_name_has_moved_on_goes_by_the_name_that_its_lineage_used() {
    let (ours, theirs) = (Sandbox::with_double(), Sandbox::new());
    let study = "x=f0(seed=1)\ny=double(x)\nfirst=f0(seed=1)\nx=f0(seed=2)";
    ours.fgdb(&["run", "--reuse", "-e", study]).ok();
    ours.fgdb(&["export", "y", "-o", "y.zip"]).ok();
    theirs
        .fgdb(&["import", arg(&ours.path("y.zip"))])
        .prints("new data names: x, y\n");
}
