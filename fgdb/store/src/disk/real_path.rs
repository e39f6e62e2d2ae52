//! Where a path leads, even if the end of it does not exist yet.
//!
//! On Windows, `canonicalize` fails for every path on some RAM disks and network drives. The links
//! of such a path are followed one by one here, so clippy.toml keeps other code from that call.
#![expect(clippy::disallowed_methods)]

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

/// Linux follows as many links before it reports a loop.
const MOST_LINKS: usize = 40;

/// An absolute path without `..` or links, as it would be once its missing folders were made.
pub fn real_path(path: &Path) -> PathBuf {
    follow(path, MOST_LINKS)
}

/// The same for a path that must lead to something.
pub fn existing_real_path(path: &Path) -> io::Result<PathBuf> {
    fs::metadata(path)?;
    Ok(real_path(path))
}

fn follow(path: &Path, links_left: usize) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    let (Some(parent), Some(last)) = (path.parent(), path.components().next_back()) else {
        return path.into();
    };
    let mut folder = follow(parent, links_left);
    if last == Component::ParentDir {
        folder.pop();
        return folder;
    }
    let joined = folder.join(last);
    match fs::read_link(&joined) {
        // Writing to a link that leads nowhere creates the file that it names.
        Ok(target) if links_left > 0 => follow(&folder.join(target), links_left - 1),
        _ => joined.canonicalize().unwrap_or(joined),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_and_parents_are_resolved_past_what_is_missing() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        fs::create_dir_all(top.join("a/b")).unwrap();
        symlink("a/b", top.join("link")).unwrap();
        symlink("link/new", top.join("dangling")).unwrap();
        symlink("loop", top.join("loop")).unwrap();
        for (path, real) in [
            ("link/../x", "a/x"),
            ("missing/../link/x/y", "a/b/x/y"),
            ("dangling", "a/b/new"),
            ("loop/x", "loop/x"),
        ] {
            assert_eq!(real_path(&top.join(path)), top.join(real));
        }
    }
}
