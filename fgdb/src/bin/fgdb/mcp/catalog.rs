//! The tools. Cline shows its model nothing else of the server, so their descriptions say all that a
//! model must know.

use std::sync::LazyLock;

use fgdb_host::Result;
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::mcp::reply::ToolReply;
use crate::mcp::request::Request;
use crate::mcp::{arguments, finding, random_values, reading, running};

const ABOUT_OPERATIONS: &str = "\
Runs registered functions on stored data, and records each result as a block with its history.
Each line is `result=function(input, ..., parameter=value)`. Inputs are names of data blocks or of \
earlier results. Quote a value that has spaces or commas. All lines are checked before any runs.
A sweep gives its result indices in brackets, and a list for each:
seed 42  # gives each member a seed of its own, the same in every run
x[n,rep=1..50]=f0(n=[10, 100])  # 100 members, such as x[10,7]; rep counts replicates
s[n,rep]=stat(x[n,rep])  # one step for each member
m[n]=merge(s[n,*])  # for each n, one step that gets all its members
Here `stat` and `merge` stand for the user's functions. Find those with list_blocks \
(category function), and their parameters with describe_block. f0 is always there, and takes the \
parameters of make_random_values. Only the user can register a function or a file, with \
`fgdb add-block`; leave out the `function` and `data` lines of a study file.
Returns `total`, and the last `runs` that fit. If a call times out, its work goes on: do not repeat \
it at once, but look with list_blocks, and repeat it later with `reuse`.";

/// A mistake in the arguments is reported even if the store could not be opened.
type ToolCall = dyn Fn(Result<Request>, JsonObject) -> Result<ToolReply> + Send + Sync;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    Reads,
    RunsBlocks,
}

pub(super) struct CatalogTool {
    pub(super) tool: Tool,
    pub(super) effect: Effect,
    pub(super) call: Box<ToolCall>,
}

impl CatalogTool {
    fn new<A: DeserializeOwned + JsonSchema + 'static>(
        name: &'static str,
        about: &'static str,
        effect: Effect,
        call: fn(&Request, A) -> Result<ToolReply>,
    ) -> Self {
        let annotations = ToolAnnotations::new()
            .read_only(effect == Effect::Reads)
            .destructive(false)
            .open_world(false);
        let tool = Tool::new(name, about, arguments::schema_of::<A>()).annotate(annotations);
        Self {
            tool: tool.clone(),
            effect,
            call: Box::new(move |request, given| {
                let arguments = arguments::read(given, &tool)?;
                call(&request?, arguments)
            }),
        }
    }
}

pub(super) fn find(name: &str) -> Option<&'static CatalogTool> {
    TOOLS.iter().find(|entry| entry.tool.name == name)
}

pub(super) static TOOLS: LazyLock<Vec<CatalogTool>> = LazyLock::new(|| {
    vec![
        CatalogTool::new(
            "make_random_values",
            "Makes random numbers with f0, and stores them as a data block. Give only \
             the parameters of the chosen distribution. \
             Returns its code, path, hash, count, seed and first rows. \
             The same seed always gives the same values.",
            Effect::RunsBlocks,
            random_values::make_random_values,
        ),
        CatalogTool::new(
            "run_operations",
            ABOUT_OPERATIONS,
            Effect::RunsBlocks,
            running::run_operations,
        ),
        CatalogTool::new(
            "list_blocks",
            "Lists the stored functions and data, oldest first. `names` are the names that \
             refer to a block now; one without any is an earlier version. \
             The built-in function f0 is listed only after its first run.",
            Effect::Reads,
            finding::list_blocks,
        ),
        CatalogTool::new(
            "read_data",
            "Reads rows of a block's data.csv, or else its first CSV or TSV file, as text, \
             a page at a time. `notes` say what was guessed or left out.",
            Effect::Reads,
            reading::read_data,
        ),
        CatalogTool::new(
            "get_lineage",
            "Says where a result came from: it and each ancestor, newest first, \
             with function, inputs, parameters and seed.",
            Effect::Reads,
            finding::get_lineage,
        ),
        CatalogTool::new(
            "replay",
            "Runs the stored functions of a result's lineage again in scratch space, and \
             says for each step whether the bytes are identical. Nothing is recorded.",
            Effect::RunsBlocks,
            running::replay,
        ),
        CatalogTool::new(
            "describe_block",
            "Describes a block: its names and files, the run that made a result, and a \
             function's notation and parameters. Call it before you use a function. \
             `offset` goes through a long list of files.",
            Effect::Reads,
            finding::describe_block,
        ),
        CatalogTool::new(
            "read_file",
            "Reads one file of a block: a figure as an image (PNG, JPEG, GIF or WebP), \
             and anything else, such as a function's func.py, as text, a page at a time.",
            Effect::Reads,
            reading::read_file,
        ),
    ]
});
