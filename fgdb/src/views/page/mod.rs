//! The offline page: our HTML, CSS and scripts, with the store's blocks as JSON among them.
//!
//! The scripts lay out both graphs. The list of steps is plain HTML.

mod bindings;
mod block;
mod columns;
mod histogram;
mod images;
mod membership;
mod preview;
mod steps;
mod sweep_lines;

use std::collections::{BTreeMap, HashMap, HashSet};

use fgdb_store::places::project_folder;
use fgdb_store::records::{Block, Category, Edge, Roots};
use fgdb_store::{Reader, Result, stop_if_cancelled};
use serde::Serialize;
use serde_json::{Value, json};

use crate::observer::Observer;
use crate::views::block_names::BlockNames;
use crate::views::graph::{Graph, Graphs};
use crate::views::lineage::Lineage;
use crate::views::page::block::Describer;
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
    include_str!("../../../assets/page/axes.js"),
    include_str!("../../../assets/page/plots.js"),
    include_str!("../../../assets/page/figures.js"),
    include_str!("../../../assets/page/preview.js"),
    include_str!("../../../assets/page/details.js"),
    include_str!("../../../assets/page/family-table.js"),
    include_str!("../../../assets/page/family-keys.js"),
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
    let wanted = Wanted::find_all(store, &[reference.into()])?;
    let title = match &wanted[..] {
        [only] => format!("Lineage of {} ({})", only.name, only.block.head()),
        _ => format!("Lineage of {reference}"),
    };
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
        &store.blocks(0, u64::MAX)?,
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
    Lineage { blocks, names, .. }: &Lineage,
    observer: &dyn Observer,
) -> Result<String> {
    let mut index_names = HashSet::new();
    for name in names.values().flat_map(|names| &names.current) {
        let labels = name.member.iter().flat_map(|member| &member.labels);
        index_names.extend(labels.map(|label| label.index.clone()));
    }
    let describer = Describer::new(store, index_names, observer);
    render_blocks(store, title, blocks, wanted, observer, describer, |block| {
        Ok(names[&block.seq].clone())
    })
}

/// `blocks` are in order of registration. The first of `wanted` is selected.
fn render_blocks(
    store: &Reader,
    title: &str,
    blocks: &[Block],
    wanted: &[Wanted],
    observer: &dyn Observer,
    mut describer: Describer,
    mut names_of: impl FnMut(&Block) -> Result<BlockNames>,
) -> Result<String> {
    let mut page = String::from("{\"about\":");
    add_json(&mut page, &About::new(store, blocks, wanted)?);
    page += ",\"blocks\":[";
    let mut steps = StepList::default();
    // The newest come first, so that their images get the page's room.
    for (done, block) in (0..).zip(blocks.iter().rev()) {
        stop_if_cancelled(&observer)?;
        observer.progress(done, blocks.len() as u64);
        if done > 0 {
            page.push(',');
        }
        let mut entry = describer.describe(block.clone(), names_of(block)?)?;
        steps.add(block.seq, &mut entry);
        add_json(&mut page, &entry);
    }
    page += "]}";

    // The template is split before anything of the user's is in it, which could look like a mark.
    let (top, rest) = TEMPLATE
        .split_once("<!--STEPS-->")
        .expect("it has the mark");
    let (middle, bottom) = rest.split_once("/*DATA*/").expect("it has the mark");
    let top = top.replacen("/*STYLE*/", STYLE, 1);
    let top = top.replace("<!--TITLE-->", &html_escape::encode_text(title));
    let wanted: Vec<_> = wanted.iter().map(|one| one.block.code.clone()).collect();
    page.insert_str(0, &(top + &steps.into_html(store, &wanted)? + middle));
    page += &bottom.replacen("/*SCRIPT*/", SCRIPT, 1);
    Ok(page)
}

/// What the page holds beside its blocks.
#[derive(Serialize)]
struct About {
    selected: Option<Value>,
    /// For each name that has had several versions, their positions, newest first.
    versions: BTreeMap<String, Vec<usize>>,
    roots: Roots,
    mg: Vec<Link>,
    og: Vec<Link>,
}

/// The two ends of an edge, and its function. The root is 0, and the oldest block is 1.
type Link = (usize, usize, Option<String>);

impl About {
    fn new(store: &Reader, blocks: &[Block], wanted: &[Wanted]) -> Result<Self> {
        let codes = blocks.iter().map(|block| block.code.as_str());
        let positions: HashMap<&str, usize> = codes.zip(1..).collect();
        let position = |code: &str| positions.get(code).copied().unwrap_or(0);
        let links = |graph: Graph| -> Vec<Link> {
            let link = |edge: Edge| (position(&edge.from), position(&edge.to), edge.function);
            graph.edges.into_iter().map(link).collect()
        };
        let Graphs { mg, og } = Graphs::of_blocks(store, blocks)?;
        let mut versions = BTreeMap::new();
        // On a page of one lineage, they would tell of other work.
        for name in store
            .names_with_versions()?
            .into_iter()
            .filter(|_| wanted.is_empty())
        {
            let mut codes = store.versions_of(Category::Data, &name)?;
            codes.dedup();
            versions.insert(name, codes.iter().map(|code| position(code)).collect());
        }
        let selected = wanted.first().map(|one| {
            json!({ "code": one.block.code, "name": one.name, "isFamily": one.definition.is_some() })
        });
        Ok(Self {
            selected,
            versions,
            roots: store.roots()?,
            mg: links(mg),
            og: links(og),
        })
    }
}

fn add_json(page: &mut String, value: &impl Serialize) {
    let json = serde_json::to_string(value).expect("it is plain data");
    *page += &within_script(&json);
}

/// Without `<`, no text in the JSON can close a script element or open a comment in it.
pub(crate) fn within_script(json: &str) -> String {
    json.replace('<', "\\u003c")
}
