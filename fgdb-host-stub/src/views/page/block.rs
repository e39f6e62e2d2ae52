//! What the page holds of one block. No path of the store is in it.

use fgdb_store::Reader;
use fgdb_store::index::history::Origin;
use fgdb_store::integrity::auditor::Auditor;

pub(crate) use fgdb_store::model::block::{Block, Category, content_files};
use fgdb_store::model::error::Result;
use fgdb_store::model::name;
use fgdb_store::model::run::{Params, Run};
use serde::Serialize;
use serde_json::Value;

use crate::observer::Observer;
use crate::views::page::images::{ImageBudget, Images};
use crate::views::page::preview;

const LISTED_FILES: usize = 8;

/// A field that is empty or false is left out, since a page may have 100,000 of these.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PageBlock {
    code: String,
    pub(crate) name: String,
    category: Category,
    /// The names that refer to it now.
    names: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    former_names: Vec<String>,
    size: u64,
    created: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    history_lost: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    dropped: bool,
    files: Vec<String>,
    file_count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<RunEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    preview: Option<Value>,
    #[serde(flatten)]
    images: Images,
    /// The `seq` of its inputs and its function, which belong on the page too.
    #[serde(skip)]
    pub(super) needs: Vec<i64>,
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
    member: Option<MemberEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    environment: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    started: Option<String>,
    finished: Option<String>,
}

#[derive(Serialize)]
struct MemberEntry {
    definition: i64,
    labels: Params,
}

pub(super) struct Describer<'a> {
    store: &'a Reader,
    shows_name: &'a dyn Fn(&Block, &str) -> bool,
    observer: &'a dyn Observer,
    image_budget: ImageBudget,
}

impl<'a> Describer<'a> {
    pub(super) fn new(
        store: &'a Reader,
        shows_name: &'a dyn Fn(&Block, &str) -> bool,
        observer: &'a dyn Observer,
    ) -> Self {
        Self {
            store,
            shows_name,
            observer,
            image_budget: ImageBudget::default(),
        }
    }

    pub(super) fn describe(&mut self, block: Block) -> Result<PageBlock> {
        let current = self.store.current_names(&block)?;
        let mut former = self.store.all_names(&block)?;
        former.retain(|name| !current.contains(name));
        let files = self.store.files(&block)?;
        let file_names = || content_files(&files).map(|record| record.file.clone());

        let mut needs = Vec::new();
        let mut run_entry = None;
        if let Some(Origin { run, inputs }) = self.store.origin(&block)? {
            let function = self.store.function_of(&block, &run)?;
            needs.extend(inputs.iter().chain(&function).map(|block| block.seq));
            run_entry = Some(RunEntry::new(run, function));
        }

        // A function's own tables and pictures are no results, and may be private.
        let mut preview = None;
        let mut images = Images::default();
        if block.category == Category::Data && !block.dropped {
            let auditor = Auditor::new(self.store, &self.observer);
            preview = preview::of(&auditor, &block, &files, self.observer)?;
            images = self.image_budget.spend_on(&auditor, &block, &files)?;
        }
        Ok(PageBlock {
            names: self.as_shown(&block, current),
            former_names: self.as_shown(&block, former),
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
            preview,
            images,
            needs,
        })
    }

    /// The index has names folded, but a block's own is shown as it was typed.
    fn as_shown(&self, block: &Block, names: Vec<String>) -> Vec<String> {
        let own = name::fold(&block.name);
        let mut shown = Vec::new();
        for name in names {
            if name == own {
                shown.insert(0, block.name.clone());
            } else if (self.shows_name)(block, &name) {
                shown.push(name);
            }
        }
        shown
    }
}

impl RunEntry {
    fn new(run: Run, function: Option<Block>) -> Self {
        let member = run.request.member.map(|member| {
            let labels = member.labels.into_iter();
            MemberEntry {
                definition: member.definition,
                labels: labels.map(|label| (label.index, label.value)).collect(),
            }
        });
        let environment = run
            .execution
            .environment
            .map(|all| all.without_paths().to_string());
        Self {
            function: run.request.function,
            function_code: function.map(|block| block.code),
            version: run.request.function_version,
            inputs: run.request.inputs,
            params: run.request.params,
            member,
            environment,
            notes: run
                .request
                .note
                .into_iter()
                .chain(run.request.comment)
                .collect(),
            started: run.execution.started,
            finished: run.execution.finished,
        }
    }
}
