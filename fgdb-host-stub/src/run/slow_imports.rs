//! Notices a function whose many short steps spend their time importing, and names `preload`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::json;

use crate::run::plan::{Plan, Step};
use crate::system::platform::fork_server;
use crate::worker::protocol::ImportTimes;

/// The hint needs this many steps of one function, which spent this long and this share of their
/// time importing. Python's own start and exit take much of the rest.
const LEAST_STEPS: usize = 8;
const LEAST_TIME: Duration = Duration::from_secs(2);
const LEAST_SHARE: f64 = 0.4;
/// It names the modules that have this share of the time spent importing.
const NAMED_SHARE: f64 = 0.05;

/// By the place of the function in the plan.
#[derive(Default)]
pub(super) struct SlowImports(BTreeMap<usize, Spent>);

#[derive(Default)]
struct Spent {
    steps: usize,
    in_all: Duration,
    importing: ImportTimes,
}

impl SlowImports {
    pub(super) fn count(&mut self, step: &Step, time: Duration, import_times: &ImportTimes) {
        let lacks_the_key = step
            .function
            .script()
            .is_some_and(|script| script.preload.is_empty());
        if !lacks_the_key || !fork_server::IS_POSSIBLE {
            return;
        }
        let spent = self.0.entry(step.line.function).or_default();
        spent.steps += 1;
        spent.in_all += time;
        for (module, time) in import_times {
            *spent.importing.entry(module.clone()).or_default() += *time;
        }
    }

    /// It is about the function that would gain most.
    pub(super) fn hint(&self, plan: &Plan) -> Option<String> {
        let slow = self.0.iter().filter(|(_, spent)| spent.is_slow());
        let (&function, spent) = slow.max_by_key(|(_, spent)| spent.importing())?;
        let named_from = spent.importing().mul_f64(NAMED_SHARE);
        let mut modules: Vec<_> = spent.importing.keys().collect();
        modules.retain(|module| spent.importing[*module] >= named_from);
        modules.sort_by_key(|module| Reverse(spent.importing[*module]));
        Some(format!(
            "the {} steps of `{}` spent {:.0}% of their time importing; with `\"preload\": {}` in \
             its block.json, that is done once",
            spent.steps,
            plan.functions[function].block.name,
            100.0 * spent.share(),
            json!(modules)
        ))
    }
}

impl Spent {
    fn importing(&self) -> Duration {
        self.importing.values().sum()
    }

    fn share(&self) -> f64 {
        self.importing().div_duration_f64(self.in_all)
    }

    fn is_slow(&self) -> bool {
        self.steps >= LEAST_STEPS && self.importing() >= LEAST_TIME && self.share() >= LEAST_SHARE
    }
}
