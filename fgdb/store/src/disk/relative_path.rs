//! Paths that start from the store's folder, so that they survive a move of the project.

use std::path::{Component, Path, PathBuf};

use crate::disk::real_path::real_path;

/// The path as seen from the store, with `/`. On another drive it stays absolute. Links are not
/// resolved where that can be avoided, since a link that comes to lead elsewhere is a change too.
pub(crate) fn relative_path(root: &Path, path: &Path) -> String {
    let has_parent = path.components().any(|part| part == Component::ParentDir);
    let leads_there = |way: &PathBuf| !has_parent && real_path(&root.join(way)) == real_path(path);
    let way = pathdiff::diff_paths(path, root)
        .filter(leads_there)
        .or_else(|| pathdiff::diff_paths(real_path(path), real_path(root)));
    match way {
        Some(way) if way.is_relative() => {
            let names: Vec<_> = way.iter().map(|name| name.to_string_lossy()).collect();
            names.join("/")
        }
        _ => path.to_string_lossy().into(),
    }
}

/// The absolute path that such a relative one stands for. Its `..` parts are resolved.
pub(crate) fn follow_path(root: &Path, way: &Path) -> PathBuf {
    let mut path = root.to_owned();
    for part in way.components() {
        if part != Component::ParentDir {
            path.push(part);
            continue;
        }
        // The parent of a link is that of the folder to which it leads.
        if path.is_symlink() || path.file_name().is_none() {
            path = real_path(&path);
        }
        path.pop();
    }
    path
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_way_leads_back_to_its_file_through_links_and_parents() {
        let folder = tempfile::tempdir().unwrap();
        let top = real_path(folder.path());
        for name in ["project/.fgdb", "project/sub", "disk/store", "disk/data"] {
            fs::create_dir_all(top.join(name)).unwrap();
        }
        symlink("../disk/store", top.join("project/linked")).unwrap();
        symlink("../disk/data", top.join("project/data")).unwrap();
        for (root, path, way) in [
            ("project/.fgdb", "project/data/x.csv", "../data/x.csv"),
            ("project/.fgdb", "project/sub/../x.csv", "../x.csv"),
            ("project", "project/x.csv", "x.csv"),
            ("project/linked", "project/x.csv", "../../project/x.csv"),
        ] {
            let (root, path) = (top.join(root), top.join(path));
            assert_eq!(relative_path(&root, &path), way);
            assert_eq!(
                real_path(&follow_path(&root, Path::new(way))),
                real_path(&path)
            );
        }
    }
}
