//! Turns events into rows. Only this and `tidying` change a table that follows from the journal.

use rusqlite::{Row, params};
use serde::Serialize;

use crate::Transaction;
use crate::disk::digest;
use crate::folders::description::SizeAndHash;
use crate::journal::event::{BlockEvent, Event, FamilyEvent, NameEvent, RunEvent};
use crate::model::block::content_files;
use crate::model::error::Result;
use crate::model::run::Status;

impl Transaction<'_> {
    /// Says whether the event has changed anything. One about a block that the index lacks does
    /// not, until the entry with that block arrives and the index is made again.
    pub(super) fn apply(&self, event: &Event) -> Result<bool> {
        let changed_rows = match event {
            Event::Block(block) => return self.apply_block(block),
            Event::Run(run) => return self.apply_run(run),
            Event::Name(name) => return self.apply_name(name),
            Event::Family(family) => return self.apply_family(family),
            Event::Drop { block, moment } => return self.set_dropped(block, true, *moment),
            Event::Tidy { blocks, moment } => return self.apply_tidy(blocks, *moment),
            Event::Restore { block, moment } => return self.set_dropped(block, false, *moment),
            Event::Unname {
                name,
                category,
                moment,
                knew,
            } => self.execute(
                "UPDATE bindings SET removed = 1, replaced = coalesce(replaced, ?1)
                 WHERE category = ?2 AND name = ?3 AND NOT removed
                   AND moment IN (SELECT value FROM json_each(?4))",
                params![moment, category.as_str(), name, to_json(knew)],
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

    fn apply_run(&self, run: &RunEvent) -> Result<bool> {
        if self.has_row("SELECT 1 FROM runs WHERE key = ?", [&run.key])? {
            return Ok(false);
        }
        let mut result = None;
        if let Some(code) = &run.result {
            let Some(seq) = self.seq_of(code)? else {
                return Ok(false);
            };
            result = Some(seq);
        }
        let computed = result.filter(|_| run.status == Status::Ok);
        let mut inputs = Vec::new();
        for code in &run.run.inputs {
            let seq = self.seq_of(code)?;
            inputs.extend(seq.filter(|&input| computed.is_none_or(|result| input < result)));
        }
        let has_all_inputs = inputs.len() == run.run.inputs.len();
        let sql = "UPDATE blocks SET history_lost = ?1 WHERE seq = ?2 AND history_lost != ?1";
        let marked = self.execute(sql, params![!has_all_inputs, computed])?;
        if !has_all_inputs {
            return Ok(marked > 0);
        }
        self.insert_run(run, result, &inputs)?;
        if computed.is_some() {
            self.overrule_tidying(inputs)?;
        }
        Ok(true)
    }

    fn insert_run(&self, run: &RunEvent, result: Option<i64>, inputs: &[i64]) -> Result {
        let sql = "INSERT INTO runs (key, name, status, result, function, function_code,
                                     function_version, params, reuse_key, started, finished,
                                     environment, member, gathered, own_folder, machine, note,
                                     comment, study, modules, has_printed)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let (request, execution) = (run.run.request(&run.name), run.run.execution());
        let has_gathered = !request.gathered.is_empty();
        let values = params![
            run.key,
            run.name,
            run.status.as_str(),
            result,
            request.function,
            request.function_code,
            request.function_version,
            request.params.as_ref().map(to_json),
            run.run.reuse_key,
            execution.started,
            execution.finished,
            execution.environment.as_ref().map(to_json),
            request.member.as_ref().map(to_json),
            has_gathered.then(|| to_json(&request.gathered)),
            execution.own_folder,
            execution.machine,
            request.note,
            request.comment,
            request.study.as_ref().map(to_json),
            execution.modules,
            run.has_printed,
        ];
        let id = self.insert(sql, values)?;
        for (position, (input, name)) in inputs.iter().zip(&request.input_names).enumerate() {
            let values = params![id, position, input, name];
            self.execute("INSERT INTO inputs VALUES (?, ?, ?, ?)", values)?;
        }
        Ok(())
    }

    /// Of the new binding and each one that its writer knew, the later replaces the earlier. The
    /// new one is the earlier if it is that of a block which was taken in late.
    fn apply_name(&self, event: &NameEvent) -> Result<bool> {
        let sql =
            "INSERT OR IGNORE INTO bindings (category, name, block, moment, definition, replaced)
                   SELECT category, ?, seq, ?, ?, ? FROM blocks WHERE code = ?
                   RETURNING seq, category, block";
        let replaced = first_later(&event.knew, event.moment);
        let values = params![
            event.name,
            event.moment,
            event.definition,
            replaced,
            event.block
        ];
        let read = |row: &Row| Ok((row.get(0)?, row.get(1)?, row.get(2)?));
        let inserted: Option<(i64, String, i64)> = self.rows(sql, values, read)?.pop();
        let Some((seq, category, block)) = inserted else {
            return Ok(false);
        };
        self.overrule_tidying(vec![block])?;
        let sql = "UPDATE bindings SET replaced = ?1
                   WHERE category = ?2 AND name = ?3 AND moment = ?4 AND moment <= ?1
                     AND replaced IS NULL AND seq != ?5";
        for known in &event.knew {
            self.execute(sql, params![event.moment, category, event.name, known, seq])?;
        }
        Ok(true)
    }

    fn apply_family(&self, event: &FamilyEvent) -> Result<bool> {
        let values = params![
            event.name,
            event.definition,
            to_json(&event.indices),
            to_json(&event.counts),
            first_later(&event.knew, event.definition),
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
        for known in &event.knew {
            self.execute(sql, params![event.definition, event.name, known])?;
        }
        Ok(true)
    }

    /// The latest drop or restore of a block counts.
    fn set_dropped(&self, code: &str, dropped: bool, moment: i64) -> Result<bool> {
        let sql = "UPDATE blocks SET dropped = ?1, drop_moment = ?2, tidied = 0
                   WHERE code = ?3 AND drop_moment < ?2";
        if self.execute(sql, params![dropped, moment, code])? == 0 {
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
        Ok(self.rows(sql, [code], |row| row.get(0))?.pop())
    }
}

fn first_later(moments: &[i64], moment: i64) -> Option<i64> {
    moments
        .iter()
        .copied()
        .filter(|&other| other > moment)
        .min()
}

pub(super) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("it is plain data")
}
