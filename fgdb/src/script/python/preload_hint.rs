//! Names `preload` after a sweep of short Python steps that each imported the same modules.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fgdb_store::records::Environment;
use serde_json::json;

use crate::platform::fork_server;
use crate::script::Script;

/// The hint needs this many short steps of one function, which took this long together.
const LEAST_STEPS: usize = 8;
const LEAST_TIME: Duration = Duration::from_secs(2);
/// Imports are a small part of a longer step.
const LONGEST_STEP: Duration = Duration::from_secs(5);

/// The short steps of a run so far, by the name of their function.
#[derive(Default)]
pub(crate) struct PreloadHint(BTreeMap<String, ShortSteps>);

#[derive(Default)]
struct ShortSteps {
    count: usize,
    time: Duration,
    /// The modules that the last step imported from outside its block and the standard library.
    modules: BTreeSet<String>,
}

impl PreloadHint {
    pub(crate) fn count(
        &mut self,
        function: &str,
        script: &Script,
        time: Duration,
        environment: &Environment,
    ) {
        let could_preload = script.is_python() && script.preload.is_empty();
        if could_preload && fork_server::IS_POSSIBLE && time <= LONGEST_STEP {
            let steps = self.0.entry(function.into()).or_default();
            steps.count += 1;
            steps.time += time;
            steps.modules = environment.top_modules();
        }
    }

    /// The hint for the function whose short steps took longest.
    pub(crate) fn text(&self) -> Option<String> {
        let would_gain = |steps: &ShortSteps| {
            steps.count >= LEAST_STEPS && steps.time >= LEAST_TIME && !steps.modules.is_empty()
        };
        let candidates = self.0.iter().filter(|(_, steps)| would_gain(steps));
        let (function, steps) = candidates.max_by_key(|(_, steps)| steps.time)?;
        Some(format!(
            "{} short steps of `{function}` each imported their modules; with \
             `\"preload\": {}` in its block.json, that is done once",
            steps.count,
            json!(steps.modules)
        ))
    }
}
