//! What the `data` lines of a study file come to. Nothing is copied before the plan is run.

use std::path::PathBuf;
use std::rc::Rc;

use fgdb_store::records::{Category, Member};
use fgdb_store::{Error, Reader, Result, stop_if_cancelled};

use crate::blocks::intake::BUILTIN_PREFIX;
use crate::blocks::source::require_addable;
use crate::blocks::watch::unchanged_copy;
use crate::observer::Observer;
use crate::plan::file_pattern::{self, FoundFiles};
use crate::plan::shape::Shape;
use crate::plan::syntax::operations::Operations;
use crate::plan::syntax::study::SourceLine;

pub(crate) struct DataLine<'a> {
    pub(crate) source: &'a SourceLine,
    /// Only a family of files has one.
    pub(super) shape: Option<Rc<Shape>>,
    /// In sweep order.
    pub(crate) files: Vec<DataFile>,
}

/// A file or a folder that becomes a data block.
pub(crate) struct DataFile {
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    /// The code of its block. `None` while it is still to be added.
    pub(crate) code: Option<String>,
}

impl<'a> DataLine<'a> {
    pub(super) fn new(operations: &Operations, source: &'a SourceLine) -> Result<Self> {
        let name = &source.name.text;
        let file = |name, path| DataFile {
            name,
            path,
            code: None,
        };
        if source.indices.is_empty() {
            let files = vec![file(name.clone(), path_of(operations, source)?)];
            return Ok(Self {
                source,
                shape: None,
                files,
            });
        }
        let indices: Vec<_> = source
            .indices
            .iter()
            .map(|index| index.text.as_str())
            .collect();
        let folder = operations.folder.as_ref().ok_or_else(no_files_here)?;
        let FoundFiles { shape, paths } =
            file_pattern::find(folder, &source.path.text, name, &indices)?;
        let members = paths.into_iter().enumerate();
        Ok(Self {
            source,
            files: members
                .map(|(member, path)| file(shape.member_name(member), path))
                .collect(),
            shape: Some(Rc::new(shape)),
        })
    }

    /// Finds the block of each file that is unchanged, and checks that the others can be added.
    pub(super) fn find_stored_copies(&mut self, store: &Reader, observer: &dyn Observer) -> Result {
        for DataFile { name, path, code } in &mut self.files {
            stop_if_cancelled(&observer)?;
            let block = unchanged_copy(store, Category::Data, name, path, observer)?;
            if block.is_none() {
                require_addable(&store.root, path)
                    .map_err(|error| error.within(format_args!("cannot add {}", path.display())))?;
            }
            *code = block.map(|block| block.code);
        }
        Ok(())
    }

    /// The place of each file in the family. A single file has none.
    pub(crate) fn members(&self, definition: i64) -> Vec<Member> {
        let Some(shape) = &self.shape else {
            return Vec::new();
        };
        let member = |member| Member {
            family: shape.family.clone(),
            line: shape.title(),
            definition,
            labels: shape.labels(member),
        };
        (0..self.files.len()).map(member).collect()
    }
}

/// The absolute path of a line that names one file or folder, or else `builtin:NAME`.
pub(super) fn path_of(operations: &Operations, source: &SourceLine) -> Result<PathBuf> {
    let path = &source.path.text;
    if source.category == Category::Function && path.starts_with(BUILTIN_PREFIX) {
        return Ok(path.into());
    }
    let folder = operations.folder.as_ref().ok_or_else(no_files_here)?;
    Ok(folder.join(path).components().collect())
}

fn no_files_here() -> Error {
    let hint = "only the user can add a file, with `fgdb run` or `fgdb add-block`; leave this line \
                out to use the stored block of that name";
    Error::new("a path is not allowed here").with_hint(hint)
}
