//! The offline page: our HTML, CSS and scripts, with the store's blocks as JSON among them.
//!
//! The scripts derive both graphs from the blocks, and lay them out. The list of steps is plain HTML.

mod block;
mod histogram;
mod images;
mod membership;
mod preview;
mod steps;

use std::collections::{BTreeSet, HashSet};

use fgdb_store::Reader;
use fgdb_store::folders::locate::project_folder;
use fgdb_store::model::block::{Block, Edge};
use fgdb_store::model::error::Result;
use fgdb_store::model::observer::stop_if_cancelled;
use serde::Serialize;
use serde_json::json;

use crate::observer::Observer;
use crate::views::block_names::BlockNames;
use crate::views::lineage::Lineage;
use crate::views::page::block::{Describer, PageBlock};
use crate::views::page::steps::StepList;
use crate::views::rosters::Rosters;
use crate::views::wanted::Wanted;

const TEMPLATE: &str = include_str!("../../../assets/page/page.html");
const STYLE: &str = include_str!("../../../assets/page/page.css");
const SCRIPT: &str = concat!(
    include_str!("../../../assets/page/common.js"),
    include_str!("../../../assets/page/labels.js"),
    include_str!("../../../assets/page/history.js"),
    include_str!("../../../assets/page/layout.js"),
    include_str!("../../../assets/page/lanes.js"),
    include_str!("../../../assets/page/routes.js"),
    include_str!("../../../assets/page/shapes.js"),
    include_str!("../../../assets/page/gestures.js"),
    include_str!("../../../assets/page/view.js"),
    include_str!("../../../assets/page/plots.js"),
    include_str!("../../../assets/page/figures.js"),
    include_str!("../../../assets/page/preview.js"),
    include_str!("../../../assets/page/details.js"),
    include_str!("../../../assets/page/family-plots.js"),
    include_str!("../../../assets/page/family.js"),
    include_str!("../../../assets/page/search.js"),
    include_str!("../../../assets/page/app.js"),
);

/// The whole store, or one reference's lineage.
pub(crate) fn render(
    store: &Reader,
    reference: Option<&str>,
    observer: &dyn Observer,
) -> Result<String> {
    let Some(reference) = reference else {
        return render_store(store, observer);
    };
    let wanted = [Wanted::find(store, reference)?];
    let title = format!("Lineage of {} ({})", wanted[0].name, wanted[0].block.head());
    render_lineage(
        store,
        &title,
        &wanted,
        &Lineage::of(store, &wanted)?,
        observer,
    )
}

fn render_store(store: &Reader, observer: &dyn Observer) -> Result<String> {
    let mut index_names = HashSet::new();
    for name in store.family_names()? {
        index_names.extend(
            store
                .family(&name)?
                .into_iter()
                .flat_map(|family| family.indices),
        );
    }
    let describer = Describer::new(store, index_names, observer);
    let mut rosters = Rosters::default();
    let title = project_folder(&store.root).file_name().unwrap_or_default();
    render_blocks(
        store,
        &title.to_string_lossy(),
        &[],
        observer,
        describer,
        |block| BlockNames::in_store(store, &mut rosters, block),
    )
}

/// `lineage` is that of `wanted`, of which the first is selected.
pub(crate) fn render_lineage(
    store: &Reader,
    title: &str,
    wanted: &[Wanted],
    Lineage(names): &Lineage,
    observer: &dyn Observer,
) -> Result<String> {
    let mut index_names = HashSet::new();
    for name in names.values().flat_map(|names| &names.current) {
        let labels = name.member.iter().flat_map(|member| &member.labels);
        index_names.extend(labels.map(|label| label.index.clone()));
    }
    let describer = Describer::new(store, index_names, observer);
    render_blocks(store, title, wanted, observer, describer, |block| {
        Ok(names[&block.seq].clone())
    })
}

/// The lineages of `wanted`, or with none the whole store.
fn render_blocks(
    store: &Reader,
    title: &str,
    wanted: &[Wanted],
    observer: &dyn Observer,
    mut describer: Describer,
    mut names_of: impl FnMut(&Block) -> Result<BlockNames>,
) -> Result<String> {
    let seqs: BTreeSet<_> = wanted.iter().map(|one| one.block.seq).collect();
    let mut steps = StepList::new(seqs.iter().copied());
    let mut page = String::from("{\"blocks\":[");
    let shown = add_blocks(&mut page, store, seqs, observer, |seq| {
        let block = store.by_seq(seq)?;
        let names = names_of(&block)?;
        let mut entry = describer.describe(block, names)?;
        steps.add(seq, &mut entry);
        Ok(entry)
    })?;
    page += "],\"about\":";
    let roots = store.roots()?;
    let about = json!({
        "selected": wanted.first().map(|one| json!({ "code": one.block.code, "name": one.name })),
        "roots": { "mg": roots.mg, "og": roots.og },
        "importedEdges": {
            "mg": imported_edges(store, "mg", &shown)?,
            "og": imported_edges(store, "og", &shown)?,
        },
    });
    add_json(&mut page, &about);
    page += "}";

    // The template is split before anything of the user's is in it, which could look like a mark.
    let (top, rest) = TEMPLATE
        .split_once("<!--STEPS-->")
        .expect("it has the mark");
    let (middle, bottom) = rest.split_once("/*DATA*/").expect("it has the mark");
    let top = top.replacen("/*STYLE*/", STYLE, 1);
    let top = top.replace("<!--TITLE-->", &html_escape::encode_text(title));
    page.insert_str(0, &(top + &steps.into_html() + middle));
    page += &bottom.replacen("/*SCRIPT*/", SCRIPT, 1);
    Ok(page)
}

/// Adds the blocks one at a time, newest first, so that only their text is ever held together. They
/// are those in `waiting` and all that they need, or with none the whole store. Returns the `seq`
/// of each.
fn add_blocks(
    page: &mut String,
    store: &Reader,
    mut waiting: BTreeSet<i64>,
    observer: &dyn Observer,
    mut describe: impl FnMut(i64) -> Result<PageBlock>,
) -> Result<HashSet<i64>> {
    if waiting.is_empty() {
        waiting.extend(1..=store.block_count()? as i64);
    }
    let newest = waiting.last().copied().unwrap_or(0);
    let mut shown = HashSet::new();
    while let Some(seq) = waiting.pop_last() {
        stop_if_cancelled(&observer)?;
        observer.progress(newest.abs_diff(seq), newest as u64);
        if !shown.is_empty() {
            page.push(',');
        }
        shown.insert(seq);
        let entry = describe(seq)?;
        waiting.extend(entry.needs.iter().filter(|seq| !shown.contains(seq)));
        add_json(page, &entry);
    }
    Ok(shown)
}

/// The edges of the Python FGDB that no run explains, and that leave no block of the page out.
fn imported_edges(store: &Reader, graph: &str, shown: &HashSet<i64>) -> Result<Vec<Edge>> {
    // A code that is no block's is a root's.
    let is_shown = |code: &str| -> Result<bool> {
        let block = store.by_code(code)?;
        Ok(block.is_none_or(|block| shown.contains(&block.seq)))
    };
    let mut edges = Vec::new();
    for edge in store.imported_edges(graph)? {
        if is_shown(&edge.from)? && is_shown(&edge.to)? {
            edges.push(edge);
        }
    }
    Ok(edges)
}

fn add_json(page: &mut String, value: &impl Serialize) {
    let json = serde_json::to_string(value).expect("it is plain data");
    *page += &within_script(&json);
}

/// Without `<`, no text in the JSON can close a script element or open a comment in it.
pub(crate) fn within_script(json: &str) -> String {
    json.replace('<', "\\u003c")
}
