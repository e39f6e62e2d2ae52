//! The files that tell git how to treat a store.

use std::fs;
use std::path::{Path, PathBuf};

use crate::disk::{file_system, retrying};
use crate::folders::locate::HIDDEN_STORE;
use crate::layout::JOURNAL;
use crate::model::error::{Result, WithPath};
use crate::model::name::{CODE, HEAD};

pub(crate) const ATTRIBUTES_FILE: &str = ".gitattributes";

/// This matches the folders of blocks, and none that a user is likely to keep beside them.
pub(crate) fn blocks_pattern() -> String {
    format!("/{}{}/**", "[0-9a-f]".repeat(HEAD), "?".repeat(CODE - HEAD))
}

/// Turns off each way in which git changes a file, whatever the repository around the store says.
/// Git refuses `-working-tree-encoding`, and takes `!` for the same.
fn attributes() -> String {
    let unchanged = "-text -merge -ident -export-subst !filter !working-tree-encoding";
    format!(
        "# Stored files are checked by their hashes, so git must neither convert nor merge them.\n\
         {} {unchanged}\n\
         /{JOURNAL}/** {unchanged}\n",
        blocks_pattern()
    )
}

/// Writes .gitattributes in the place of the one that is there. `scratch` is on the same disk.
pub(crate) fn replace_attributes(root: &Path, scratch: &Path) -> Result {
    let path = root.join(ATTRIBUTES_FILE);
    let draft = write_draft(scratch, ATTRIBUTES_FILE, &attributes())?;
    retrying::rename(draft, &path).with_path("replace", &path)
}

fn write_draft(scratch: &Path, name: &str, text: &str) -> Result<PathBuf> {
    let draft = scratch.join(name);
    fs::write(&draft, text).with_path("write", &draft)?;
    file_system::sync_file(&draft).with_path("write", &draft)?;
    Ok(draft)
}

/// Writes .gitattributes and .gitignore, but leaves any that is there as it is. `scratch` is on the
/// same disk.
pub(crate) fn write_git_files(root: &Path, scratch: &Path) -> Result {
    let blocks = blocks_pattern();
    let mut ignored = format!(
        "# The index is a cache, and the two folders have unfinished work.\n\
         /fgdb*.sqlite*\n\
         /.fgdb-staging/\n\
         /.fgdb-failed/\n\
         # Every stored file is needed, whatever other rules say of its kind.\n\
         !{blocks}\n\
         !/{JOURNAL}/**\n"
    );
    if root.ends_with(HIDDEN_STORE) {
        ignored = "*\n".into();
    }
    for (name, text) in [(ATTRIBUTES_FILE, attributes()), (".gitignore", ignored)] {
        let path = root.join(name);
        if path.symlink_metadata().is_err() {
            let draft = write_draft(scratch, name, &text)?;
            retrying::rename_new(&draft, &path).with_path("create", &path)?;
        }
    }
    Ok(())
}
