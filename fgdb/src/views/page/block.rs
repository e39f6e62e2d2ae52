//! What the page holds of one block. No path of the store is in it.

use std::collections::HashSet;

use fgdb_block::host::SEED;
use fgdb_store::Reader;
use fgdb_store::index::history::Origin;
use fgdb_store::integrity::auditor::Auditor;

pub(crate) use fgdb_store::model::block::{Block, Category, content_files};
use fgdb_store::model::error::Result;
use fgdb_store::model::name;
use fgdb_store::model::run::{Params, Run, RunRequest};
use serde::Serialize;
use serde_json::Value;

use crate::observer::Observer;
use crate::views::block_names::BlockNames;
use crate::views::page::images::{ImageBudget, Images};
use crate::views::page::membership::{self, Membership};
use crate::views::page::preview::{self, Setting};

const LISTED_FILES: usize = 8;

/// A field that is empty or false is left out, since a page may have 100,000 of these.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PageBlock {
    pub(super) code: String,
    pub(super) name: String,
    pub(super) category: Category,
    /// The names that refer to it now. Its own comes first, or else that of its latest run.
    pub(super) names: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    former_names: Vec<String>,
    size: u64,
    created: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    history_lost: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) dropped: bool,
    files: Vec<String>,
    file_count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<RunEntry>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reuses: Vec<ReuseEntry>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) memberships: Vec<Membership>,
    #[serde(skip_serializing_if = "Option::is_none")]
    preview: Option<Value>,
    #[serde(flatten)]
    pub(super) images: Images,
    /// The `seq` of its inputs and its function, which belong on the page too.
    #[serde(skip)]
    pub(super) needs: Vec<i64>,
    /// The runs that gave it its names, newest first, or else the run that made it.
    #[serde(skip)]
    pub(super) named_by: Vec<Run>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RunEntry {
    function: String,
    function_code: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
    inputs: Vec<String>,
    params: Option<Params>,
    #[serde(skip_serializing_if = "Option::is_none")]
    environment: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    started: Option<String>,
    finished: Option<String>,
}

/// The run that took the block for one name, instead of computing it again.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ReuseEntry {
    name: String,
    line: String,
    inputs: Vec<String>,
    input_names: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    time: Option<String>,
}

pub(super) struct Describer<'a> {
    store: &'a Reader,
    observer: &'a dyn Observer,
    image_budget: ImageBudget,
    /// The names of the indices of the page's families, and `seed`.
    index_names: HashSet<String>,
}

impl<'a> Describer<'a> {
    pub(super) fn new(
        store: &'a Reader,
        mut index_names: HashSet<String>,
        observer: &'a dyn Observer,
    ) -> Self {
        index_names.insert(SEED.into());
        Self {
            store,
            observer,
            image_budget: ImageBudget::default(),
            index_names,
        }
    }

    pub(super) fn describe(&mut self, block: Block, given: BlockNames) -> Result<PageBlock> {
        let BlockNames {
            mut current,
            former,
        } = given;
        let own_name = name::fold(&block.name);
        // The index has names folded, but a block's own is shown as it was typed.
        let as_shown = |name: &String| {
            if *name == own_name {
                block.name.clone()
            } else {
                name.clone()
            }
        };
        let mut reuses = Vec::new();
        let mut named_by = Vec::new();
        let mut is_named_by_maker = false;
        for one in &mut current {
            match one.reuse.take() {
                Some(run) => {
                    reuses.push(ReuseEntry::new(&as_shown(&one.name), &run));
                    named_by.push(*run);
                }
                None => is_named_by_maker |= one.name == own_name,
            }
        }
        current.sort_by_key(|one| one.name != own_name);
        let names = current.iter().map(|one| as_shown(&one.name)).collect();
        let former_names = former.iter().map(as_shown).collect();
        let files = self.store.files(&block)?;
        let file_names = || content_files(&files).map(|record| record.file.clone());

        let mut needs = Vec::new();
        let mut run_entry = None;
        let mut made_as = None;
        if let Some(Origin { run, inputs }) = self.store.origin(&block)? {
            let function = self.store.function_of(&block, &run)?;
            needs.extend(inputs.iter().chain(&function).map(|block| block.seq));
            run_entry = Some(RunEntry::new(&run, function));
            made_as.clone_from(&run.request.member);
            if named_by.is_empty() || is_named_by_maker {
                named_by.push(run);
            }
        }
        let memberships = membership::of(&current, made_as.as_ref());

        // A function's own tables and pictures are no results, and may be private.
        let mut preview = None;
        let mut images = Images::default();
        if block.category == Category::Data && !block.dropped {
            let auditor = Auditor::new(self.store, &self.observer);
            let setting = Setting {
                is_member: !memberships.is_empty(),
                index_names: &self.index_names,
            };
            preview = preview::of(&auditor, &block, &files, &setting, self.observer)?;
            images = self.image_budget.spend_on(&auditor, &block, &files)?;
        }
        Ok(PageBlock {
            names,
            former_names,
            code: block.code,
            name: block.name,
            category: block.category,
            size: block.size,
            created: block.created,
            history_lost: block.history_lost,
            dropped: block.dropped,
            files: file_names().take(LISTED_FILES).collect(),
            file_count: file_names().count(),
            run: run_entry,
            reuses,
            memberships,
            preview,
            images,
            needs,
            named_by,
        })
    }
}

/// What the user said of the command, and of the line.
pub(super) fn notes_of(request: &RunRequest) -> Vec<String> {
    request
        .note
        .iter()
        .chain(&request.comment)
        .cloned()
        .collect()
}

impl RunEntry {
    fn new(run: &Run, function: Option<Block>) -> Self {
        let Run {
            request, execution, ..
        } = run;
        let environment = execution.environment.as_ref();
        Self {
            function: request.function.clone(),
            function_code: function.map(|block| block.code),
            version: request.function_version.clone(),
            inputs: request.inputs.clone(),
            params: request.params.clone(),
            environment: environment.map(|all| all.without_paths().to_string()),
            notes: notes_of(request),
            started: execution.started.clone(),
            finished: execution.finished.clone(),
        }
    }
}

impl ReuseEntry {
    fn new(name: &str, run: &Run) -> Self {
        Self {
            name: name.into(),
            line: run.to_string(),
            inputs: run.request.inputs.clone(),
            input_names: run.request.input_names.clone(),
            notes: notes_of(&run.request),
            time: run.execution.started.clone(),
        }
    }
}
