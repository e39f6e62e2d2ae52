//! Where blocks were added from. A path starts from the store, so that it survives a move.

use std::path::{Component, Path, PathBuf};

use crate::disk::real_path::real_path;
use crate::journal::event::Event;
use crate::model::block::Block;
use crate::model::error::Result;
use crate::{Reader, Store, Transaction};

/// Among a block's stamps, this name has the fingerprint of its source. No stored file has it.
const SOURCE_STAMP: &str = "/";

/// The file or folder from which a block is added.
#[derive(Clone)]
pub struct BlockSource {
    /// Its absolute path.
    pub path: PathBuf,
    /// While this stays the same, so do its files. Only the index keeps it.
    pub fingerprint: Option<String>,
}

impl Reader {
    /// The absolute path from which the block was last added, if that is known. Nothing may be
    /// there now.
    pub fn source(&self, block: &Block) -> Result<Option<PathBuf>> {
        let sql = "SELECT path, absolute FROM sources
                   WHERE block = (SELECT seq FROM blocks WHERE code = ?)";
        let mut found = self.rows(sql, [&block.code], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let Some((way, absolute)): Option<(String, Option<String>)> = found.pop() else {
            return Ok(None);
        };
        let path = follow(&self.root, Path::new(&way));
        Ok(Some(match absolute {
            // The project has moved, and a file that lay elsewhere has not.
            Some(absolute) if !path.exists() => absolute.into(),
            _ => path,
        }))
    }

    /// Whether the block was last added from that absolute path. `None` if its source is not known.
    pub fn is_source_of(&self, block: &Block, path: &Path) -> Result<Option<bool>> {
        let way = way_to(&self.root, path);
        Ok(self
            .source(block)?
            .map(|source| way_to(&self.root, &source) == way))
    }

    /// Whether the block's source has since been added under another name, with other content.
    pub fn has_source_gone_on(&self, block: &Block) -> Result<bool> {
        let sql = "SELECT 1 FROM blocks own JOIN sources s ON s.block = own.seq
                   JOIN sources later ON later.path = s.path AND later.block > s.block
                   JOIN blocks b ON b.seq = later.block
                   WHERE own.code = ? AND b.name != own.name AND b.content != own.content LIMIT 1";
        self.has_row(sql, [&block.code])
    }

    /// The fingerprint that the block's source had when it was last found unchanged.
    pub fn source_fingerprint(&self, block: &Block) -> Result<Option<String>> {
        self.known_stamp(block, SOURCE_STAMP)
    }

    /// Notes that the source is unchanged while it has this fingerprint. The next write saves that.
    pub fn remember_fingerprint(&self, block: &Block, fingerprint: String) {
        self.remember_stamp(block, SOURCE_STAMP, fingerprint);
    }
}

impl Store {
    /// Records where the block was added from, unless that is known already.
    pub fn remember_source(&self, block: &Block, source: &BlockSource) -> Result {
        let sql = "SELECT 1 FROM sources
                   WHERE block = (SELECT seq FROM blocks WHERE code = ?) AND path = ?";
        if self.has_row(sql, [&block.code, &way_to(&self.root, &source.path)])?
            && (source.fingerprint.is_none()
                || self.source_fingerprint(block)? == source.fingerprint)
        {
            return Ok(());
        }
        self.write(|transaction| transaction.record_source(block, source))
    }
}

impl Transaction<'_> {
    pub(crate) fn record_source(&self, block: &Block, source: &BlockSource) -> Result {
        let path = way_to(&self.root, &source.path);
        let is_outside = path.starts_with("../../");
        self.record(&Event::Source {
            block: block.code.clone(),
            absolute: is_outside.then(|| source.path.to_string_lossy().into()),
            path,
        })?;
        if let Some(fingerprint) = &source.fingerprint {
            self.insert_stamp(&block.code, SOURCE_STAMP, fingerprint)?;
        }
        Ok(())
    }
}

/// The way from the store to a path, with `/`. On another drive it is that path itself. Links on
/// the way are kept where they can be, since one that is made to lead elsewhere is a change too.
fn way_to(root: &Path, path: &Path) -> String {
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

/// Where a way from the store leads, without `..` at the joint.
fn follow(root: &Path, way: &Path) -> PathBuf {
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
            assert_eq!(way_to(&root, &path), way);
            assert_eq!(real_path(&follow(&root, Path::new(way))), real_path(&path));
        }
    }
}
