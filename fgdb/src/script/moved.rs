//! What a step's record means in a project that has been moved or copied since.
//!
//! A record has whole paths. Nobody can tell whether the step spelled one out, or made it from the
//! place of its project, as with `__file__`. So after a move each path may mean two places.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use fgdb_store::records::{Environment, is_whole_path};

struct Move<'a> {
    from: &'a Path,
    to: &'a Path,
    exists: &'a dyn Fn(&Path) -> bool,
}

/// The record, with the paths that must be unchanged if its result is to hold in `project`.
pub(crate) fn seen_from<'a>(project: &Path, earlier: &'a Environment) -> Cow<'a, Environment> {
    let from = earlier.project.as_deref().map(Path::new);
    let Some(from) = from.filter(|from| *from != project) else {
        return Cow::Borrowed(earlier);
    };
    let mut moved = Move {
        from,
        to: project,
        exists: &Path::exists,
    };
    for folder in &earlier.module_folders {
        moved.widen_to(folder.as_ref());
    }
    let mut environment = earlier.clone();
    for hashes in [
        &mut environment.files,
        &mut environment.reads,
        &mut environment.looked_for,
        &mut environment.programs,
    ] {
        for (name, hash) in std::mem::take(hashes) {
            for place in moved.places(&name) {
                hashes.insert(place, hash.clone());
            }
        }
    }
    for way in environment.found_as.values_mut() {
        let place = moved.places(way).remove(0);
        if Path::new(&place).exists() {
            *way = place;
        }
    }
    let folders = earlier.module_folders.iter();
    environment.module_folders = folders.map(|old| moved.places(old).remove(0)).collect();
    Cow::Owned(environment)
}

impl<'a> Move<'a> {
    /// If that folder has come along, what was moved is a folder above both it and the project.
    fn widen_to(&mut self, folder: &Path) {
        let has_come_along = |moved: PathBuf| moved != folder && (self.exists)(&moved);
        if self.by_same_way(folder).is_some_and(has_come_along)
            && let Some((old, new)) = self.folders_above(folder)
        {
            self.from = old;
            self.to = new;
        }
    }

    /// The likelier place comes first. The other one counts only while it could still be used.
    fn places(&self, name: &str) -> Vec<String> {
        let path = Path::new(name);
        let Some(moved) = self.by_same_way(path).filter(|_| is_whole_path(name)) else {
            return vec![name.into()];
        };
        let (likelier, other, is_other_usable) = match path.starts_with(self.from) {
            true => (&*moved, path, (self.exists)(self.from)),
            false => (path, &*moved, (self.exists)(&moved)),
        };
        let mut places = vec![likelier.to_string_lossy().into_owned()];
        if is_other_usable && other != likelier {
            places.push(other.to_string_lossy().into_owned());
        }
        places
    }

    /// Where the relative path from the old project to `path` leads from the new one.
    fn by_same_way(&self, path: &Path) -> Option<PathBuf> {
        let (old, new) = self.folders_above(path)?;
        let moved = new.join(path.strip_prefix(old).ok()?);
        Some(moved.components().collect())
    }

    /// The nearest folder that holds both `path` and the old project, and its like for the new one.
    fn folders_above(&self, path: &Path) -> Option<(&'a Path, &'a Path)> {
        let mut pairs = self.from.ancestors().zip(self.to.ancestors());
        pairs.find(|(old, _)| path.starts_with(old))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn places(name: &str, existing: &[&str]) -> Vec<String> {
        let moved = Move {
            from: Path::new("/a/study"),
            to: Path::new("/b/copy"),
            exists: &|path| existing.iter().any(|there| path == *there),
        };
        moved.places(name)
    }

    #[test]
    fn a_path_in_the_project_moves_with_it_and_stays_too_while_the_original_is_there() {
        assert_eq!(places("/a/study", &[]), ["/b/copy"]);
        assert_eq!(places("/a/study/k", &[]), ["/b/copy/k"]);
        assert_eq!(
            places("/a/study/k", &["/a/study"]),
            ["/b/copy/k", "/a/study/k"]
        );
    }

    #[test]
    fn any_other_path_stays_and_moves_too_if_something_is_there() {
        assert_eq!(places("/a/study2/k", &[]), ["/a/study2/k"]);
        assert_eq!(places("/a/k", &["/b/k"]), ["/a/k", "/b/k"]);
        assert_eq!(places("/data/k", &["/data/k"]), ["/data/k"]);
        assert_eq!(places("helper.py", &["/a/study"]), ["helper.py"]);
    }
}
