//! Turns events into rows. Only this and `tidying` change the tables that the journal gives.

use rusqlite::{Row, params};

use crate::disk::digest;
use crate::folders::description::SizeAndHash;
use crate::index::locked::LockedIndex;
use crate::index::rows::to_json;
use crate::journal::event::{BlockEvent, Event, FamilyEvent, NameEvent, RunEvent};
use crate::model::block::content_files;
use crate::model::error::Result;
use crate::model::run::Status;

impl LockedIndex {
    /// Says whether the event has changed the index. An event about a block that the index lacks is
    /// ignored. When that block's entry arrives, the index is made again, and the event then counts.
    pub(crate) fn apply(&self, event: &Event) -> Result<bool> {
        let changed_rows = match event {
            Event::Block(block) => return self.apply_block(block),
            Event::Run(run) => return self.apply_run(run),
            Event::Name(name) => return self.apply_name(name),
            Event::Family(family) => return self.apply_family(family),
            Event::Drop { block, timestamp } => return self.set_dropped(block, true, *timestamp),
            Event::Tidy { blocks, timestamp } => return self.apply_tidy(blocks, *timestamp),
            Event::Restore { block, timestamp } => {
                return self.set_dropped(block, false, *timestamp);
            }
            Event::Unname {
                name,
                category,
                timestamp,
                known,
            } => self.execute(
                "UPDATE bindings SET removed = 1, replaced = coalesce(replaced, ?1)
                 WHERE category = ?2 AND name = ?3 AND NOT removed
                   AND timestamp IN (SELECT value FROM json_each(?4))",
                params![timestamp, category.as_str(), name, to_json(known)],
            )?,
            Event::Roots(roots) => self.execute(
                "INSERT OR IGNORE INTO roots VALUES ('MG_ROOT', ?), ('OG_ROOT', ?)",
                [&roots.mg, &roots.og],
            )?,
            Event::Label(label) => self.execute(
                "INSERT OR IGNORE INTO labels VALUES (?, ?, ?, ?, ?)",
                params![
                    label.family,
                    label.definition,
                    label.axis,
                    label.position,
                    label.value
                ],
            )?,
            Event::Edge { graph, edge } => self.execute(
                "INSERT OR IGNORE INTO imported_edges VALUES (?, ?, ?, ?)",
                params![graph, edge.from, edge.to, edge.function],
            )?,
            Event::Source {
                block,
                path,
                absolute,
            } => self.execute(
                "INSERT INTO sources SELECT seq, ?2, ?3 FROM blocks WHERE code = ?1 AND NOT dropped
                 ON CONFLICT DO UPDATE SET path = ?2, absolute = ?3 WHERE path != ?2",
                params![block, path, absolute],
            )?,
            Event::Study(text) => self.execute(
                "INSERT OR IGNORE INTO studies VALUES (?, ?)",
                [&digest::of_bytes(text), text],
            )?,
            Event::StudyFile {
                names, path: None, ..
            } => self.execute(
                "DELETE FROM study_files
                 WHERE (category, name) IN (SELECT value ->> 0, value ->> 1 FROM json_each(?))",
                [to_json(names)],
            )?,
            Event::StudyFile {
                names,
                path,
                absolute,
            } => self.execute(
                "INSERT INTO study_files
                 SELECT value ->> 0, value ->> 1, ?2, ?3 FROM json_each(?1) WHERE true
                 ON CONFLICT DO UPDATE SET path = ?2, absolute = ?3 WHERE path != ?2",
                params![to_json(names), path, absolute],
            )?,
            Event::GiveUp(entry) => self.execute(
                "UPDATE awaited SET is_given_up = 1 WHERE name = ? AND NOT is_given_up",
                [entry],
            )?,
        };
        Ok(changed_rows > 0)
    }

    fn apply_block(&self, block: &BlockEvent) -> Result<bool> {
        if self.seq_of(&block.code)?.is_some() {
            return Ok(false);
        }
        let files = SizeAndHash::records(&block.files);
        let sql = "INSERT INTO blocks (code, name, category, created, content, size, imported,
                                       structure, history_lost)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let values = params![
            block.code,
            block.name,
            block.category.as_str(),
            block.created,
            digest::of_content(&files),
            content_files(&files).map(|file| file.size).sum::<u64>(),
            block.imported,
            block.structure.as_ref().map(to_json),
            block.history_lost,
        ];
        let seq = self.insert(sql, values)?;
        for file in &files {
            let values = params![seq, file.file, file.size, file.sha256];
            self.execute("INSERT INTO files VALUES (?, ?, ?, ?)", values)?;
        }
        Ok(true)
    }

    fn apply_run(&self, event: &RunEvent) -> Result<bool> {
        if self.has_row("SELECT 1 FROM runs WHERE key = ?", [&event.key])? {
            return Ok(false);
        }
        let mut result = None;
        if let Some(code) = &event.result {
            let Some(seq) = self.seq_of(code)? else {
                return Ok(false);
            };
            result = Some(seq);
        }
        let computed_seq = result.filter(|_| event.status == Status::Ok);
        // An input that was registered after the result counts as missing, since it could close a
        // cycle.
        let mut inputs = Vec::new();
        for code in &event.run.inputs {
            let seq = self.seq_of(code)?;
            inputs.extend(seq.filter(|&input| computed_seq.is_none_or(|result| input < result)));
        }
        // A run that lacks an input is left out, and the block that it computed is marked.
        let has_all_inputs = inputs.len() == event.run.inputs.len();
        let sql = "UPDATE blocks SET history_lost = ?1 WHERE seq = ?2 AND history_lost != ?1";
        let marked = self.execute(sql, params![!has_all_inputs, computed_seq])?;
        if !has_all_inputs {
            return Ok(marked > 0);
        }
        self.insert_run(event, result, &inputs)?;
        if computed_seq.is_some() {
            self.keep_despite_tidying(inputs)?;
        }
        Ok(true)
    }

    fn insert_run(&self, event: &RunEvent, result: Option<i64>, inputs: &[i64]) -> Result {
        let sql =
            "INSERT INTO runs (key, name, status, result, function_code, reuse_key, modules, event)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
        let values = params![
            event.key,
            event.name,
            event.status.as_str(),
            result,
            event.run.function_code,
            event.run.reuse_key,
            event.run.modules,
            to_json(event),
        ];
        let id = self.insert(sql, values)?;
        for &input in inputs {
            self.execute("INSERT OR IGNORE INTO inputs VALUES (?, ?)", [id, input])?;
        }
        Ok(())
    }

    /// The new binding replaces the earlier ones that its writer knew of. If its writer knew of a
    /// later one, as when a repair takes in an old block, the new one is replaced from the start.
    fn apply_name(&self, event: &NameEvent) -> Result<bool> {
        let sql =
            "INSERT OR IGNORE INTO bindings (category, name, block, timestamp, definition, replaced)
                   SELECT category, ?, seq, ?, ?, ? FROM blocks WHERE code = ?
                   RETURNING seq, category, block";
        let replaced = first_later(&event.known, event.timestamp);
        let values = params![
            event.name,
            event.timestamp,
            event.definition,
            replaced,
            event.block
        ];
        let read = |row: &Row| Ok((row.get("seq")?, row.get("category")?, row.get("block")?));
        let inserted: Option<(i64, String, i64)> = self.rows(sql, values, read)?.pop();
        let Some((seq, category, block)) = inserted else {
            return Ok(false);
        };
        self.keep_despite_tidying(vec![block])?;
        let sql = "UPDATE bindings SET replaced = ?1
                   WHERE category = ?2 AND name = ?3 AND timestamp = ?4 AND timestamp <= ?1
                     AND replaced IS NULL AND seq != ?5";
        for known in &event.known {
            self.execute(
                sql,
                params![event.timestamp, category, event.name, known, seq],
            )?;
        }
        Ok(true)
    }

    fn apply_family(&self, event: &FamilyEvent) -> Result<bool> {
        let values = params![
            event.name,
            event.definition,
            to_json(&event.indices),
            to_json(&event.counts),
            first_later(&event.known, event.definition),
        ];
        if self.execute(
            "INSERT OR IGNORE INTO families VALUES (?, ?, ?, ?, ?)",
            values,
        )? == 0
        {
            return Ok(false);
        }
        let sql = "UPDATE families SET replaced = ?1
                   WHERE name = ?2 AND definition = ?3 AND definition < ?1 AND replaced IS NULL";
        for known in &event.known {
            self.execute(sql, params![event.definition, event.name, known])?;
        }
        Ok(true)
    }

    /// Of a block's drops and restores, the one with the latest timestamp decides.
    fn set_dropped(&self, code: &str, dropped: bool, timestamp: i64) -> Result<bool> {
        let sql = "UPDATE blocks SET dropped = ?1, drop_timestamp = ?2, tidied = 0
                   WHERE code = ?3 AND drop_timestamp < ?2";
        if self.execute(sql, params![dropped, timestamp, code])? == 0 {
            return Ok(false);
        }
        if dropped {
            self.execute("DELETE FROM sources WHERE block = ?", [self.seq_of(code)?])?;
            self.execute("DELETE FROM stamps WHERE code = ?", [code])?;
        }
        Ok(true)
    }

    fn seq_of(&self, code: &str) -> Result<Option<i64>> {
        let sql = "SELECT seq FROM blocks WHERE code = ?";
        Ok(self.column(sql, [code])?.pop())
    }
}

/// The earliest of `timestamps` that comes after `timestamp`.
fn first_later(timestamps: &[i64], timestamp: i64) -> Option<i64> {
    timestamps
        .iter()
        .copied()
        .filter(|&other| other > timestamp)
        .min()
}
