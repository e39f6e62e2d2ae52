//! The files that tell git how to treat a store.

use std::fs;
use std::path::Path;

use crate::disk::file_system;
use crate::disk::patient;
use crate::folders::locate::HIDDEN_STORE;
use crate::journal::JOURNAL;
use crate::model::error::{Result, WithPath};
use crate::model::name::{CODE, HEAD};

/// Writes .gitattributes and .gitignore, but leaves any that is there as it is. `scratch` is on the
/// same disk.
pub(crate) fn write_git_files(root: &Path, scratch: &Path) -> Result {
    // This matches the folders of blocks, and none that a user is likely to keep beside them.
    let blocks = format!("/{}{}/**", "[0-9a-f]".repeat(HEAD), "?".repeat(CODE - HEAD));
    let attributes = format!(
        "# Stored files are checked by their hashes, so git must not change their line ends.\n\
         {blocks} -text\n\
         /{JOURNAL}/** -text\n"
    );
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
    for (name, text) in [(".gitattributes", attributes), (".gitignore", ignored)] {
        let (draft, path) = (scratch.join(name), root.join(name));
        if path.symlink_metadata().is_err() {
            fs::write(&draft, text).with_path("write", &draft)?;
            file_system::sync_file(&draft).with_path("write", &draft)?;
            patient::rename_new(&draft, &path).with_path("create", &path)?;
        }
    }
    Ok(())
}
