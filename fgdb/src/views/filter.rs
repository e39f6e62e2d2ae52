//! Which runs a user is looking for.

use fgdb_store::records::{Record, Run};
use fgdb_store::syntax::name;
use fgdb_store::{Error, Result};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

/// The default lets every run pass.
#[derive(Clone, Debug, Default)]
pub struct RunFilter {
    /// The text to look for, folded and in lower case.
    text: Option<String>,
    since: Option<Timestamp>,
}

impl RunFilter {
    /// `text` is a whole parameter such as `n=1000`, or a part of a name or of a note. `since` is a
    /// date or a time, in UTC unless it has an offset.
    pub fn new(text: Option<&str>, since: Option<&str>) -> Result<Self> {
        Ok(Self {
            text: text.map(|text| comparable(text.trim())),
            since: since.map(parse_time).transpose()?,
        })
    }

    /// Whether the run is one of those wanted.
    pub fn matches(&self, run: &Run) -> bool {
        self.is_recent(run.finished.as_deref())
            && self.text.as_ref().is_none_or(|text| mentions(run, text))
    }

    /// Whether a block of a lineage is one of those wanted. It may have been added, and have no
    /// run.
    pub fn matches_record(&self, Record { block, run }: &Record) -> bool {
        if let Some(run) = run {
            return self.matches(run);
        }
        self.is_recent(block.created.as_deref()) && self.matches_name(&block.name)
    }

    /// Whether the text, if there is one, is a part of that name.
    pub fn matches_name(&self, name: &str) -> bool {
        let is_part = |text: &String| comparable(name).contains(text);
        self.text.as_ref().is_none_or(is_part)
    }

    fn is_recent(&self, time: Option<&str>) -> bool {
        let Some(since) = self.since else {
            return true;
        };
        let time: Option<Timestamp> = time.and_then(|time| time.parse().ok());
        time.is_some_and(|time| time >= since)
    }
}

fn comparable(text: &str) -> String {
    name::fold(text).to_lowercase()
}

fn mentions(run: &Run, text: &str) -> bool {
    let names = [&run.name, &run.function]
        .into_iter()
        .chain(&run.input_names);
    let mut texts = names.chain(&run.note).chain(&run.comment);
    texts.any(|own| comparable(own).contains(text)) || has_parameter(run, text)
}

/// A member's labels count as parameters, also where they come from an input.
fn has_parameter(run: &Run, text: &str) -> bool {
    let Some((wanted_name, wanted_value)) = text.split_once('=') else {
        return false;
    };
    let wanted_value = wanted_value.trim().trim_matches(['"', '\'']);
    let labels = run.member.iter().flat_map(|member| &member.labels);
    let labels = labels.map(|label| (&label.index, &label.value));
    run.params
        .iter()
        .flatten()
        .chain(labels)
        .any(|(name, value)| {
            comparable(name) == wanted_name.trim() && comparable(value) == wanted_value
        })
}

fn parse_time(text: &str) -> Result<Timestamp> {
    let plain = name::fold(text.trim()).replace('/', "-");
    if let Ok(time) = plain.parse() {
        return Ok(time);
    }
    let in_utc = plain
        .parse()
        .and_then(|time: DateTime| TimeZone::UTC.to_timestamp(time));
    in_utc.map_err(|_| {
        let hint = "write 2026-12-24, or 2026-12-24T15:00+09:00; without an offset it is UTC";
        Error::new(format!("`{text}` is not a date")).with_hint(hint)
    })
}
