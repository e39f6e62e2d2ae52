//! The list of steps with which the page opens. It is plain HTML, and so needs no script.

use std::collections::{HashMap, HashSet};

use fgdb_store::records::{Category, Run, Status};
use html_escape::encode_double_quoted_attribute as escaped;

use crate::views::page::block::{PageBlock, notes_of};
use crate::views::page::images::Figure;

/// The newest steps are listed, up to this many. A sweep counts as one.
const MOST_LISTED: usize = 200;

#[derive(Default)]
pub(super) struct StepList {
    steps: Vec<Step>,
    /// The place in `steps` of each sweep.
    sweeps: HashMap<Sweep, usize>,
    /// The codes of the blocks that are listed even if they have lost their names.
    needed: HashSet<String>,
    has_older_steps: bool,
    has_unused_versions: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Sweep {
    family: String,
    definition: i64,
}

/// One line of a study, or data that was added.
struct Step {
    line: String,
    is_added: bool,
    sweep: Option<Sweep>,
    /// The code and the name of its newest block, whose figures stand for a whole sweep.
    code: String,
    name: String,
    figures: Vec<Figure>,
    notes: Vec<String>,
    oldest_seq: i64,
    count: usize,
    reused_count: usize,
    dropped_count: usize,
    is_earlier_version: bool,
}

impl StepList {
    /// `wanted` has the codes of the blocks that the page was asked for.
    pub(super) fn new(wanted: impl IntoIterator<Item = String>) -> Self {
        Self {
            needed: wanted.into_iter().collect(),
            ..Self::default()
        }
    }

    /// The blocks come newest first. A block that starts a step gives its figures to that.
    pub(super) fn add(&mut self, seq: i64, block: &mut PageBlock) {
        let is_needed = self.needed.remove(&block.code);
        if block.category != Category::Data {
            return;
        }
        if block.names.is_empty() && !is_needed {
            self.has_unused_versions = true;
            return;
        }
        self.needed.extend(block.inputs().iter().cloned());
        let runs = std::mem::take(&mut block.named_by);
        if runs.is_empty() {
            self.count_in(Step::of_added(block), seq, block);
        }
        for run in &runs {
            self.count_in(Step::of_run(run, block), seq, block);
        }
    }

    fn count_in(&mut self, mut step: Step, seq: i64, block: &mut PageBlock) {
        step.oldest_seq = seq;
        if let Some(&place) = step.sweep.as_ref().and_then(|sweep| self.sweeps.get(sweep)) {
            self.steps[place].absorb(&step);
        } else if self.steps.len() == MOST_LISTED {
            self.has_older_steps = true;
        } else {
            if let Some(sweep) = &step.sweep {
                self.sweeps.insert(sweep.clone(), self.steps.len());
            }
            step.figures = block.images.take_figures(&block.code);
            self.steps.push(step);
        }
    }

    pub(super) fn into_html(mut self) -> String {
        if self.steps.is_empty() {
            return "<p>No step has been run yet.</p>".into();
        }
        self.steps.reverse();
        self.steps.sort_by_key(|step| step.oldest_seq);
        let mut html = String::new();
        if self.has_older_steps {
            html += &note(&format!(
                "These are the last {MOST_LISTED} steps. The graphs have the earlier ones too."
            ));
        }
        html += "<ol>\n";
        for step in &self.steps {
            html += &step.html();
        }
        html += "</ol>\n";
        if self.has_unused_versions {
            html += &note("Earlier versions that no step here uses are only in the graphs.");
        }
        html
    }
}

impl Step {
    fn of_added(block: &PageBlock) -> Self {
        let name = block.names.first().unwrap_or(&block.name);
        let sweep = block.memberships.first().map(|membership| Sweep {
            family: membership.family.clone(),
            definition: membership.definition,
        });
        Self {
            line: sweep
                .as_ref()
                .map_or_else(|| name.clone(), |sweep| format!("{}[*]", sweep.family)),
            is_added: true,
            sweep,
            code: block.code.clone(),
            name: name.clone(),
            figures: Vec::new(),
            notes: Vec::new(),
            oldest_seq: 0,
            count: 1,
            reused_count: 0,
            dropped_count: block.dropped.into(),
            is_earlier_version: block.names.is_empty(),
        }
    }

    fn of_run(run: &Run, block: &PageBlock) -> Self {
        let member = run.member.as_ref();
        Self {
            line: member.map_or_else(|| run.to_string(), |member| member.line.clone()),
            is_added: false,
            sweep: member.map(|member| Sweep {
                family: member.family.clone(),
                definition: member.definition,
            }),
            name: run.name.clone(),
            notes: notes_of(run),
            reused_count: (run.status() == Status::Reused).into(),
            ..Self::of_added(block)
        }
    }

    /// Counts an older member of the same sweep.
    fn absorb(&mut self, member: &Self) {
        self.oldest_seq = member.oldest_seq;
        self.count += member.count;
        self.reused_count += member.reused_count;
        self.dropped_count += member.dropped_count;
    }

    fn html(&self) -> String {
        let mut html = format!(
            "<li data-code=\"{}\" data-name=\"{}\"",
            escaped(&self.code),
            escaped(&self.name)
        );
        if let Some(Sweep { family, .. }) = &self.sweep {
            html += &format!(" data-family=\"{}\"", escaped(family));
        }
        html += &format!("><code>{}</code>", escaped(&self.line));
        let remarks = self.remarks();
        if !remarks.is_empty() {
            html += &format!(
                " <span class=\"note\">({})</span>",
                escaped(&remarks.join(", "))
            );
        }
        for text in &self.notes {
            html += &format!(" <q class=\"note\">{}</q>", escaped(text));
        }
        for Figure { id, file, uri } in &self.figures {
            let caption = format!("{}/{file}", self.name);
            let caption = escaped(&caption);
            html += &format!(
                "<figure><img id=\"{}\" src=\"{uri}\" alt=\"{caption}\">\
                 <figcaption class=\"note\">{caption}</figcaption></figure>",
                escaped(id)
            );
        }
        html + "</li>\n"
    }

    fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        if self.is_added {
            remarks.push("added as data".into());
        }
        if self.count > 1 {
            remarks.push(format!("{} members", self.count));
        } else if self.sweep.is_some() {
            remarks.push(format!("only {}", self.name));
        }
        for (count, state) in [
            (self.reused_count, "reused"),
            (self.dropped_count, "dropped"),
        ] {
            if count == self.count {
                remarks.push(state.into());
            } else if count > 0 {
                remarks.push(format!("{count} {state}"));
            }
        }
        if self.is_earlier_version {
            remarks.push("an earlier version".into());
        }
        remarks
    }
}

fn note(text: &str) -> String {
    format!("<p class=\"note\">{}</p>", escaped(text))
}
