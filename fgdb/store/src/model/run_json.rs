//! The object that `fgdb --json` prints for a run. Its keys are a promise to users' programs, so
//! they stay as they are when the records change.

use std::ops::Not;
use std::path::Path;

use serde::{Serialize, Serializer};

use crate::model::block::Category;
use crate::model::environment::Environment;
use crate::model::error::Result;
use crate::model::family;
use crate::model::family::Member;
use crate::model::run::{Params, Run, Status};

#[derive(Serialize)]
struct RunJson<'a> {
    name: &'a str,
    code: Option<&'a str>,
    category: Category,
    path: Option<&'a Path>,
    #[serde(skip_serializing_if = "Not::not")]
    dropped: bool,
    function: &'a str,
    inputs: &'a [String],
    params: Option<&'a Params>,
    status: Status,
    function_code: Option<&'a str>,
    function_version: Option<&'a str>,
    started: Option<&'a str>,
    finished: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    environment: Option<&'a Environment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    modules: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    machine: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    comment: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    output: &'a str,
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    uncertain_inputs: &'a [String],
    #[serde(flatten, serialize_with = "family::serialize_briefly")]
    member: &'a Option<Member>,
}

impl Serialize for Run {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let json = RunJson {
            name: &self.name,
            code: self.code(),
            category: Category::Data,
            path: self.result().map(|result| &*result.path),
            dropped: self.is_dropped(),
            function: &self.function,
            inputs: &self.inputs,
            params: self.params.as_ref(),
            status: self.status(),
            function_code: self.function_code.as_deref(),
            function_version: self.function_version.as_deref(),
            started: self.started.as_deref(),
            finished: self.finished.as_deref(),
            environment: self.environment.as_deref(),
            modules: self.modules.as_deref(),
            machine: self.machine.as_deref(),
            note: self.note.as_deref(),
            comment: self.comment.as_deref(),
            error: self.error(),
            output: &self.output,
            uncertain_inputs: &self.uncertain_inputs,
            member: &self.member,
        };
        json.serialize(serializer)
    }
}
