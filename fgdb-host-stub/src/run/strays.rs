//! Warns of files that a step writes in its current folder, where they are not recorded.

use std::collections::HashSet;
use std::path::Path;

use crate::model::error::listed;
use crate::model::observer::Observer;
use crate::run::plan::Step;
use crate::store::strays::StrayWatch;

const RULE: &str = "a block writes its files in its output folder";

#[derive(Default)]
pub(super) struct Strays {
    /// It starts with the first step in the store's folder that is not built in.
    watch: Option<StrayWatch>,
    /// The functions whose leftovers were named, since every step of a sweep leaves the same.
    reported: HashSet<usize>,
}

impl Strays {
    /// It is called before each step that has the store's folder as its current one.
    pub(super) fn watch(&mut self, root: &Path, step: &Step) {
        match &self.watch {
            // What was written so far is not this step's doing.
            Some(watch) => drop(watch.take()),
            None if step.function.is_builtin() => {}
            None => self.watch = StrayWatch::start(root),
        }
    }

    /// `leftovers` were in the step's own folder.
    pub(super) fn report(&mut self, step: &Step, leftovers: Vec<String>, observer: &dyn Observer) {
        let in_store = self
            .watch
            .as_ref()
            .map(StrayWatch::take)
            .unwrap_or_default();
        if !in_store.is_empty() {
            observer.warning(&format!(
                "while `{}` ran, this was written in the store's folder, and is not recorded: {}; \
                 {RULE}",
                step.notation(),
                listed(in_store.into_iter().collect())
            ));
        }
        if !leftovers.is_empty() && self.reported.insert(step.line.function) {
            observer.warning(&format!(
                "`{}` left this in its current folder, which is not kept: {}; {RULE}",
                step.notation(),
                listed(leftovers)
            ));
        }
    }
}
