//! Reads the tables of format 2.

use std::collections::HashMap;

use rusqlite::Row;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::disk::digest;
use crate::folders::new_block::NewBlock;
use crate::index::reader::Reader;
use crate::index::rows::{Json, read_file_record, read_outcome};
use crate::journal::event::{Event, FamilyEvent, LabelEvent, NameEvent};
use crate::model::block::{Category, Roots};
use crate::model::error::Result;
use crate::model::run::{Outcome, Run, RunRecord};
use crate::recording::record::PrintedIn;

/// All that an old index knows, in the order in which it is recorded.
pub(crate) struct OldRows {
    pub(super) roots: Roots,
    pub(super) blocks: Vec<NewBlock>,
    pub(super) runs: Vec<OldRun>,
    /// The families, names, imported edges and sources.
    pub(super) later_events: Vec<Event>,
}

pub(crate) struct OldRun {
    pub(super) run: Run,
    pub(super) key: String,
    pub(super) printed_in: PrintedIn,
}

impl OldRows {
    pub(super) fn read(index: &Reader) -> Result<Self> {
        let mut later_events = read_families(index)?;
        later_events.extend(read_labels(index)?);
        later_events.extend(read_names(index)?);
        later_events.extend(read_edges(index)?);
        later_events.extend(read_sources(index)?);
        Ok(Self {
            roots: read_roots(index)?,
            blocks: read_blocks(index)?,
            runs: read_runs(index)?,
            later_events,
        })
    }
}

fn read_roots(index: &Reader) -> Result<Roots> {
    let sql = "SELECT code FROM roots WHERE name = ?";
    Ok(Roots {
        mg: index.value(sql, ["MG_ROOT"])?,
        og: index.value(sql, ["OG_ROOT"])?,
    })
}

fn read_blocks(index: &Reader) -> Result<Vec<NewBlock>> {
    let mut blocks = Vec::new();
    for block in index.select_blocks("ORDER BY b.seq", [])? {
        let sql = "SELECT * FROM files WHERE block = ? ORDER BY file";
        let files = index.rows(sql, [block.seq], read_file_record)?;
        blocks.push(NewBlock { block, files });
    }
    Ok(blocks)
}

fn read_runs(index: &Reader) -> Result<Vec<OldRun>> {
    let sql = "SELECT r.*, b.code, b.dropped, b.structure IS NOT NULL AS is_described
               FROM runs r LEFT JOIN blocks b ON b.seq = r.result ORDER BY r.id";
    let rows = index.rows(sql, [], |row| {
        Ok((row.get::<_, i64>("id")?, read_run(index, row)?))
    })?;
    let mut runs = Vec::new();
    for (id, mut old) in rows {
        let sql = "SELECT b.code, i.name FROM inputs i JOIN blocks b ON b.seq = i.block
                   WHERE i.run = ? ORDER BY i.position";
        for (code, name) in index.rows(sql, [id], |row| Ok((row.get("code")?, row.get("name")?)))? {
            old.run.record.inputs.push(code);
            old.run.record.input_names.push(name);
        }
        runs.push(old);
    }
    Ok(runs)
}

/// Reads a run without its inputs.
fn read_run(index: &Reader, row: &Row) -> rusqlite::Result<OldRun> {
    let record = RunRecord {
        function: row.get("function")?,
        function_code: row.get("function_code")?,
        function_version: row.get("function_version")?,
        params: json_in(row, "params")?,
        reuse_key: row.get("reuse_key")?,
        started: row.get("started")?,
        finished: row.get("finished")?,
        output: row.get("output")?,
        environment: json_in(row, "environment")?,
        machine: row.get("machine")?,
        note: row.get("note")?,
        comment: row.get("comment")?,
        member: json_in(row, "member")?,
        gathered: json_in(row, "gathered")?.unwrap_or_default(),
        ..RunRecord::default()
    };
    let outcome = read_outcome(&index.root, row, row.get("status")?, row.get("error")?)?;
    let run = Run::new(&row.get::<_, String>("name")?, record, outcome);
    let mut printed_in = PrintedIn::Journal;
    let key = if let Outcome::Computed(result) = &run.outcome {
        if row.get("is_described")? {
            printed_in = PrintedIn::SystemFile;
        }
        result.code.clone()
    } else {
        digest::of_json(json!([row.get::<_, i64>("id")?, run.name, run.started]))
    };
    Ok(OldRun {
        run,
        key,
        printed_in,
    })
}

fn json_in<T: DeserializeOwned>(row: &Row, column: &str) -> rusqlite::Result<Option<T>> {
    let json: Option<Json<T>> = row.get(column)?;
    Ok(json.map(|Json(value)| value))
}

fn read_families(index: &Reader) -> Result<Vec<Event>> {
    let sql = "SELECT *, lag(definition) OVER (PARTITION BY name ORDER BY definition) AS previous
               FROM families ORDER BY name, definition";
    index.rows(sql, [], |row| {
        let Json(indices) = row.get("indices")?;
        let Json(counts) = row.get("counts")?;
        let previous: Option<i64> = row.get("previous")?;
        Ok(Event::Family(FamilyEvent {
            name: row.get("name")?,
            definition: row.get("definition")?,
            indices,
            counts,
            known: Vec::from_iter(previous),
        }))
    })
}

fn read_labels(index: &Reader) -> Result<Vec<Event>> {
    index.rows("SELECT * FROM labels", [], |row| {
        Ok(Event::Label(LabelEvent {
            family: row.get("family")?,
            definition: row.get("definition")?,
            axis: row.get("axis")?,
            position: row.get("position")?,
            value: row.get("value")?,
        }))
    })
}

/// The order of the rows decided which binding was the latest, and a timestamp could be earlier than
/// the one before it. So each is made later than that.
fn read_names(index: &Reader) -> Result<Vec<Event>> {
    let sql = "SELECT n.*, b.code FROM bindings n JOIN blocks b ON b.seq = n.block ORDER BY n.seq";
    let mut latest: HashMap<(Category, String), i64> = HashMap::new();
    index.rows(sql, [], |row| {
        let mut binding = NameEvent {
            name: row.get("name")?,
            block: row.get("code")?,
            timestamp: row.get("moment")?,
            definition: row.get("definition")?,
            known: Vec::new(),
        };
        let key = (row.get("category")?, binding.name.clone());
        if let Some(&before) = latest.get(&key) {
            binding.timestamp = binding.timestamp.max(before.saturating_add(1));
            binding.known.push(before);
        }
        latest.insert(key, binding.timestamp);
        Ok(Event::Name(binding))
    })
}

fn read_edges(index: &Reader) -> Result<Vec<Event>> {
    let mut events = Vec::new();
    for graph in ["mg", "og"] {
        for edge in index.imported_edges(graph)? {
            let graph = graph.into();
            events.push(Event::Edge { graph, edge });
        }
    }
    Ok(events)
}

fn read_sources(index: &Reader) -> Result<Vec<Event>> {
    let sql =
        "SELECT b.code, s.path FROM sources s JOIN blocks b ON b.seq = s.block ORDER BY b.seq";
    index.rows(sql, [], |row| {
        Ok(Event::Source {
            block: row.get("code")?,
            path: row.get("path")?,
            absolute: None,
        })
    })
}
