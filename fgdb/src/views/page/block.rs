//! What the page holds of one block. No path of the store is in it.

use std::collections::HashSet;

use fgdb_block::host::SEED;
use fgdb_store::records::{Block, Category, Params, Run, content_files};
use fgdb_store::syntax::name;
use fgdb_store::{Auditor, Reader, Result};

use serde::Serialize;

use crate::observer::Observer;
use crate::views::block_names::BlockNames;
use crate::views::page::images::{ImageBudget, Images};
use crate::views::page::membership::{self, Membership};
use crate::views::page::preview::{Preview, Previewer};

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
    pub(super) created: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    history_lost: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) dropped: bool,
    files: Vec<String>,
    file_count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<PageRun>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reuses: Vec<PageRun>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) memberships: Vec<Membership>,
    #[serde(skip_serializing_if = "Option::is_none")]
    preview: Option<Preview>,
    #[serde(flatten)]
    pub(super) images: Images,
    /// The run that made it, and the runs that gave it other names, now or earlier.
    #[serde(skip)]
    pub(super) named_by: Vec<Run>,
}

/// The run that made a block, or one that reused it. A page is sent on, so it gets only the fields
/// that are named here, and not a run's whole record.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PageRun {
    inputs: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    input_names: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    started: Option<String>,
    #[serde(flatten)]
    role: RunRole,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum RunRole {
    Made {
        function: String,
        function_code: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        version: Option<String>,
        params: Option<Params>,
        #[serde(skip_serializing_if = "Option::is_none")]
        environment: Option<String>,
        finished: Option<String>,
    },
    Reused {
        name: String,
        line: String,
    },
}

pub(super) struct Describer<'a> {
    store: &'a Reader,
    observer: &'a dyn Observer,
    image_budget: ImageBudget,
    previewer: Previewer<'a>,
}

impl<'a> Describer<'a> {
    /// `index_names` are those of the page's families.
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
            previewer: Previewer::new(index_names, observer),
        }
    }

    pub(super) fn describe(&mut self, block: Block, given: BlockNames) -> Result<PageBlock> {
        let BlockNames {
            mut current,
            former,
            former_reuses,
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
        let mut named_by = former_reuses;
        for one in &mut current {
            if let Some(run) = one.reuse.take() {
                reuses.push(PageRun::that_reused(&run, as_shown(&one.name)));
                named_by.push(*run);
            }
        }
        current.sort_by_key(|one| one.name != own_name);
        let names = current.iter().map(|one| as_shown(&one.name)).collect();
        let former_names = former.iter().map(as_shown).collect();
        let files = self.store.files(&block)?;
        let file_names = || content_files(&files).map(|record| record.file.clone());

        let mut run_entry = None;
        let mut made_as = None;
        if let Some(run) = self.store.origin(&block)? {
            let function = self.store.function_of(&block, &run)?;
            run_entry = Some(PageRun::that_made(&run, function));
            made_as.clone_from(&run.member);
            named_by.push(run);
        }
        let memberships = membership::of(&current, made_as.as_ref());

        // A function's own tables and pictures are no results, and may be private.
        let mut preview = None;
        let mut images = Images::default();
        if block.category == Category::Data && !block.dropped {
            let auditor = Auditor::new(self.store, &self.observer);
            let is_member = !memberships.is_empty();
            preview = self
                .previewer
                .preview(&auditor, &block, &files, is_member)?;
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
            named_by,
        })
    }
}

/// What the user said of the command, and of the line.
pub(super) fn notes_of(run: &Run) -> Vec<String> {
    run.note.iter().chain(&run.comment).cloned().collect()
}

impl PageRun {
    fn that_made(run: &Run, function: Option<Block>) -> Self {
        let environment = run.environment.as_ref();
        let role = RunRole::Made {
            function: run.function.clone(),
            function_code: function.map(|block| block.code),
            version: run.function_version.clone(),
            params: run.params.clone(),
            environment: environment.map(|all| all.without_paths().to_string()),
            finished: run.finished.clone(),
        };
        Self::new(run, role)
    }

    fn that_reused(run: &Run, name: String) -> Self {
        let role = RunRole::Reused {
            name,
            line: run.to_string(),
        };
        Self::new(run, role)
    }

    fn new(run: &Run, role: RunRole) -> Self {
        Self {
            inputs: run.inputs.clone(),
            input_names: run.input_names.clone(),
            notes: notes_of(run),
            started: run.started.clone(),
            role,
        }
    }
}
