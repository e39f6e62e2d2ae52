//! The list of steps with which the page opens. It is plain HTML, and so needs no script.
//!
//! Each item is a line of an operation file, with its remarks as a comment.

use std::collections::{HashMap, HashSet};

use fgdb_store::records::{Category, Run, Status};
use fgdb_store::syntax::name;
use fgdb_store::{Reader, Result};
use html_escape::encode_double_quoted_attribute as escaped;

use crate::views::page::bindings::{Binding, Bindings};
use crate::views::page::block::{PageBlock, notes_of};
use crate::views::page::images::Figure;
use crate::views::page::sweep_lines::{Seeds, SweepLines};

/// The newest steps are listed, up to this many. A sweep counts as one.
const MOST_LISTED: usize = 200;

#[derive(Default)]
pub(super) struct StepList {
    bindings: Bindings,
    /// The figures of each block, newest first.
    figures: Vec<(String, Vec<Figure>)>,
    /// The codes of the functions that have lost their names to newer versions.
    old_functions: HashSet<String>,
}

/// One line of a study, or data that was added.
struct Step {
    line: String,
    seeds: Seeds,
    /// The name of its function, if that has a newer version.
    old_function: Option<String>,
    is_added: bool,
    family: Option<String>,
    /// The code and the name of its last block, whose figures stand for a whole sweep.
    code: String,
    name: String,
    notes: Vec<String>,
    count: usize,
    reused_count: usize,
    dropped_count: usize,
    is_earlier_version: bool,
}

/// What each name means after the lines so far.
#[derive(Default)]
struct Meanings {
    codes: HashMap<String, String>,
    /// For each code, the names that it has had.
    names: HashMap<String, Vec<String>>,
}

impl StepList {
    /// It takes the block's figures.
    pub(super) fn add(&mut self, seq: i64, block: &mut PageBlock) {
        self.bindings.add(seq, block);
        if block.category == Category::Function && block.names.is_empty() {
            self.old_functions.insert(block.code.clone());
        }
        let figures = block.images.take_figures(&block.code);
        if !figures.is_empty() {
            self.figures.push((block.code.clone(), figures));
        }
    }

    /// `wanted` has the codes of the blocks that the page was asked for.
    pub(super) fn into_html(mut self, store: &Reader, wanted: &[String]) -> Result<String> {
        let (bindings, leaves_some_out) = self.bindings.needed(wanted);
        let places = places_of_steps(&bindings);
        let Some(last_place) = places.iter().max() else {
            return Ok("<p>No step has been run yet.</p>".into());
        };
        let first_listed = (last_place + 1).saturating_sub(MOST_LISTED);
        let placed = bindings.into_iter().zip(places);
        let steps = steps_from(first_listed, store, placed, &self.old_functions)?;
        let mut html = String::new();
        if first_listed > 0 {
            html += &note(&format!(
                "These are the last {MOST_LISTED} steps. The graphs have the earlier ones too."
            ));
        }
        html += "<ol>\n";
        let mut seed_so_far = None;
        for step in &steps {
            if let Seeds::Derived(seed) = step.seeds
                && seed_so_far.replace(seed) != Some(seed)
            {
                html += &format!("<li><code>seed {seed}</code></li>\n");
            }
            let place = self.figures.iter().position(|(code, _)| *code == step.code);
            let figures = place.map(|place| self.figures.remove(place).1);
            html += &step.html(&figures.unwrap_or_default());
        }
        html += "</ol>\n";
        if leaves_some_out {
            html += &note("Earlier versions that no step here uses are only in the graphs.");
        }
        // The panel takes the other blocks' figures from here.
        html += "<template id=\"other-figures\">";
        for Figure { id, uri, .. } in self.figures.iter().flat_map(|(_, figures)| figures) {
            html += &format!("<img id=\"{}\" src=\"{uri}\">", escaped(id));
        }
        Ok(html + "</template>")
    }
}

/// For each binding, the place of its step. A sweep stands where its first member does.
fn places_of_steps(bindings: &[Binding]) -> Vec<usize> {
    let mut places = Vec::new();
    let mut places_of_sweeps = HashMap::new();
    let mut step_count: usize = 0;
    for binding in bindings {
        let place = match &binding.sweep {
            Some(sweep) => *places_of_sweeps.entry(sweep).or_insert(step_count),
            None => step_count,
        };
        step_count = step_count.max(place + 1);
        places.push(place);
    }
    places
}

/// The steps from the one at `first_listed` on. `placed` has each binding with its step's place.
fn steps_from(
    first_listed: usize,
    store: &Reader,
    placed: impl Iterator<Item = (Binding, usize)>,
    old_functions: &HashSet<String>,
) -> Result<Vec<Step>> {
    let mut listed: Vec<Step> = Vec::new();
    let mut meanings = Meanings::default();
    let mut sweep_lines = SweepLines::new(store);
    for (binding, place) in placed {
        match place.checked_sub(first_listed) {
            None => {}
            Some(place) if place < listed.len() => listed[place].absorb(Step::of(&binding)),
            Some(_) => {
                let mut step = Step::of(&binding);
                if let Some(run) = binding.run(store)? {
                    step.describe(run, &meanings, old_functions, &mut sweep_lines)?;
                }
                listed.push(step);
            }
        }
        meanings.bind(&binding);
    }
    Ok(listed)
}

impl Meanings {
    fn bind(&mut self, Binding { code, name, .. }: &Binding) {
        let name = name::fold(name);
        self.codes.insert(name.clone(), code.clone());
        self.names.entry(code.clone()).or_default().push(name);
    }

    /// Gives each input a name that means it at this line, or else the start of its code. It returns
    /// the new name of each result or family that has got one.
    fn rename_inputs(&self, run: &mut Run) -> HashMap<String, String> {
        let record = &mut run.record;
        let mut renamed = HashMap::new();
        for (code, given) in record.inputs.iter().zip(&mut record.input_names) {
            let means_it = |name: &String| self.codes.get(name) == Some(code);
            if means_it(&name::fold(given)) {
                continue;
            }
            let mut names = self.names.get(code).into_iter().flatten();
            let other = names.find(|name| means_it(name)).cloned();
            let other = other.unwrap_or_else(|| code[..name::HEAD].into());
            let (old, old_labels) = split_at_bracket(given);
            let (new, new_labels) = split_at_bracket(&other);
            if old_labels == new_labels {
                renamed.insert(old.to_owned(), new.to_owned());
            }
            *given = other;
        }
        for gathered in &mut record.gathered {
            let (old, labels) = split_at_bracket(&gathered.name);
            if let Some(new) = renamed.get(old) {
                gathered.name = format!("{new}{labels}");
            }
        }
        renamed
    }
}

/// `x[1,2]` gives `x` and `[1,2]`.
fn split_at_bracket(name: &str) -> (&str, &str) {
    name.split_at(name.find('[').unwrap_or(name.len()))
}

impl Step {
    /// Until `describe` has been called, its line is the comment that stands for added data.
    fn of(binding: &Binding) -> Self {
        let family = binding.sweep.as_ref().map(|(family, _)| family.clone());
        let line = match &family {
            Some(family) => format!("# {family}[*]"),
            None => format!("# {}", binding.name),
        };
        Self {
            line,
            seeds: Seeds::InLine,
            old_function: None,
            is_added: binding.status.is_none(),
            family,
            code: binding.code.clone(),
            name: binding.name.clone(),
            notes: Vec::new(),
            count: 1,
            reused_count: (binding.status == Some(Status::Reused)).into(),
            dropped_count: binding.is_dropped.into(),
            is_earlier_version: !binding.is_current,
        }
    }

    fn describe(
        &mut self,
        mut run: Run,
        meanings: &Meanings,
        old_functions: &HashSet<String>,
        sweep_lines: &mut SweepLines,
    ) -> Result {
        let renamed = meanings.rename_inputs(&mut run);
        match &run.member {
            Some(member) => {
                let line = sweep_lines.of(&run, member, &renamed)?;
                self.line = line.text;
                self.seeds = line.seeds;
            }
            None => self.line = run.to_string(),
        }
        self.notes = notes_of(&run);
        if let Some(code) = &run.function_code
            && old_functions.contains(code)
        {
            self.old_function = Some(run.function.clone());
        }
        Ok(())
    }

    /// Counts a later member of the same sweep.
    fn absorb(&mut self, member: Self) {
        self.count += member.count;
        self.reused_count += member.reused_count;
        self.dropped_count += member.dropped_count;
        self.code = member.code;
        self.name = member.name;
    }

    fn html(&self, figures: &[Figure]) -> String {
        let mut html = format!(
            "<li data-code=\"{}\" data-name=\"{}\"",
            escaped(&self.code),
            escaped(&self.name)
        );
        if let Some(family) = &self.family {
            html += &format!(" data-family=\"{}\"", escaped(family));
        }
        html += &format!("><code>{}</code>", escaped(&self.line));
        let remarks = self.remarks();
        if !self.is_added && (!remarks.is_empty() || !self.notes.is_empty()) {
            html += " <span class=\"note\">#</span>";
        }
        if !remarks.is_empty() {
            html += &format!(
                " <span class=\"note\">({})</span>",
                escaped(&remarks.join(", "))
            );
        }
        for text in &self.notes {
            html += &format!(" <q class=\"note\">{}</q>", escaped(text));
        }
        for Figure { id, file, uri } in figures {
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
        } else if self.family.is_some() {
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
        if self.seeds == Seeds::Drawn {
            remarks.push("with seeds that were drawn".into());
        }
        if let Some(function) = &self.old_function {
            remarks.push(format!("by an earlier version of {function}"));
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
