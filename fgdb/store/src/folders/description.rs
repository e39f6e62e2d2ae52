//! All that is known of a block, in the form that its system.json has.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::folders::new_block::NewBlock;
use crate::model::block::{FileRecord, Structure, content_files};
use crate::model::environment::Environment;
use crate::model::family::{Gathered, Member};
use crate::model::name;
use crate::model::run::{Execution, Params, RunRequest, StudyLine};
use crate::{FORMAT, Roots};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Description {
    format: i32,
    /// The moment at which its name was bound to it.
    order: i64,
    pub(crate) created: Option<String>,
    pub(crate) roots: Roots,
    files: BTreeMap<String, SizeAndHash>,
    #[serde(flatten)]
    pub(crate) structure: Structure,
    /// `None` for a block that was added.
    pub(crate) run: Option<DescribedRun>,
    /// The block had lost its run before it came here in an archive.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) history_lost: bool,
    /// For a block from an archive, the names that it got here, in place of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) received_as: Option<Vec<Naming>>,
    /// The archive had only the block's record.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) received_dropped: bool,
}

/// A name for a block, which may be that of a member.
#[derive(Clone, Serialize, Deserialize)]
pub struct Naming {
    /// The folded name.
    pub name: String,
    /// For a member's name, its labels and the definition of its family.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub member: Option<Member>,
}

/// What a record keeps of one file, beside its name.
#[derive(Clone, Serialize, Deserialize)]
pub struct SizeAndHash {
    /// The length in bytes.
    pub size: u64,
    /// The SHA-256, in hex.
    pub sha256: String,
}

/// A run, as system.json and an archive have it.
#[derive(Clone, Serialize, Deserialize)]
pub struct DescribedRun {
    function: String,
    /// A run of the Python FGDB has none, and no parameters and no reuse key either.
    function_code: Option<String>,
    function_version: Option<String>,
    pub(crate) inputs: Vec<String>,
    input_names: Vec<String>,
    params: Option<Params>,
    /// The key under which later runs find the result.
    pub reuse_key: Option<String>,
    started: Option<String>,
    finished: Option<String>,
    pub(crate) output: String,
    /// What a script ran with.
    pub environment: Option<Box<Environment>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    modules: Option<String>,
    machine: Option<String>,
    note: Option<String>,
    comment: Option<String>,
    /// Its line in the text that was run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub study: Option<StudyLine>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) member: Option<Member>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    gathered: Vec<Gathered>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    own_folder: bool,
}

impl SizeAndHash {
    /// The size and hash of each file of a block's content.
    pub fn by_name(files: &[FileRecord]) -> BTreeMap<String, Self> {
        Self::of_all(content_files(files))
    }

    pub(crate) fn of_all<'a>(
        files: impl IntoIterator<Item = &'a FileRecord>,
    ) -> BTreeMap<String, Self> {
        let mut by_name = BTreeMap::new();
        for FileRecord { file, size, sha256 } in files.into_iter().cloned() {
            by_name.insert(file, Self { size, sha256 });
        }
        by_name
    }

    /// Sorted by name.
    pub fn records(by_name: &BTreeMap<String, Self>) -> Vec<FileRecord> {
        let mut records = Vec::new();
        for (file, Self { size, sha256 }) in by_name.clone() {
            records.push(FileRecord { file, size, sha256 });
        }
        records
    }
}

impl Description {
    pub(crate) fn new(new: &NewBlock, order: i64, roots: Roots, run: Option<DescribedRun>) -> Self {
        Self {
            format: FORMAT,
            order,
            created: new.block.created.clone(),
            roots,
            files: SizeAndHash::by_name(&new.files),
            structure: new.block.structure.clone().unwrap_or_default(),
            run,
            history_lost: new.block.history_lost,
            received_as: None,
            received_dropped: false,
        }
    }

    /// The block's content, sorted by name.
    pub(crate) fn files(&self) -> Vec<FileRecord> {
        SizeAndHash::records(&self.files)
    }

    pub(crate) fn has_well_formed_codes(&self) -> bool {
        let mut codes = vec![&self.roots.mg, &self.roots.og];
        if let Some(run) = &self.run {
            codes.extend(&run.function_code);
            codes.extend(&run.modules);
            codes.extend(&run.inputs);
        }
        codes.into_iter().all(|code| name::is_code(code))
    }
}

impl DescribedRun {
    /// Describes a run that has succeeded.
    pub fn new(request: &RunRequest, execution: &Execution, reuse_key: Option<&str>) -> Self {
        let (request, execution) = (request.clone(), execution.clone());
        Self {
            function: request.function,
            function_code: request.function_code,
            function_version: request.function_version,
            inputs: request.inputs,
            input_names: request.input_names,
            params: request.params,
            reuse_key: reuse_key.map(String::from),
            started: execution.started,
            finished: execution.finished,
            output: execution.output,
            environment: execution.environment,
            modules: execution.modules,
            machine: execution.machine,
            note: request.note,
            comment: request.comment,
            study: request.study,
            member: request.member,
            gathered: request.gathered,
            own_folder: execution.own_folder,
        }
    }

    /// `name` is that of its result.
    pub fn request(&self, name: &str) -> RunRequest {
        RunRequest {
            name: name.into(),
            function: self.function.clone(),
            function_code: self.function_code.clone(),
            function_version: self.function_version.clone(),
            inputs: self.inputs.clone(),
            input_names: self.input_names.clone(),
            gathered: self.gathered.clone(),
            params: self.params.clone(),
            member: self.member.clone(),
            note: self.note.clone(),
            comment: self.comment.clone(),
            study: self.study.clone(),
        }
    }

    /// What running it showed.
    pub fn execution(&self) -> Execution {
        Execution {
            started: self.started.clone(),
            finished: self.finished.clone(),
            environment: self.environment.clone(),
            modules: self.modules.clone(),
            machine: self.machine.clone(),
            output: self.output.clone(),
            own_folder: self.own_folder,
        }
    }
}
