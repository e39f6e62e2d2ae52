//! Turns the index of format 1 or 2, which had facts of its own, into events.
//!
//! A reader does this in memory. The first write does it in one transaction, whose entry then has
//! all of them. Each event is the same in whichever copy of the store it is made, so copies that
//! were migrated apart merge, and an old index that comes back adds nothing.

mod names;

use std::path::Path;

use crate::commit::record::PrintedIn;
use crate::disk::digest;
use crate::folders::new_block::NewBlock;
use crate::index::rows::{BLOCK_COLUMNS, RUN_COLUMNS, read_file_record};
use crate::journal::event::{Event, LONG_AGO};
use crate::model::block::Edge;
use crate::model::error::Result;
use crate::model::run::Status;
use crate::recovery::unrecorded::Unrecorded;
use crate::{Roots, Transaction};

/// Format 2 has an empty file here for each block whose drop is finished.
const DROP_MARKERS: &str = ".fgdb-dropped";
/// The tables of format 2. Each gets the prefix `old_`.
const OLD_TABLES: [&str; 11] = [
    "roots",
    "blocks",
    "files",
    "bindings",
    "runs",
    "inputs",
    "imported_edges",
    "families",
    "labels",
    "sources",
    "stamps",
];

pub(crate) fn has_drop_marker(root: &Path, code: &str) -> bool {
    root.join(DROP_MARKERS).join(code).exists()
}

impl Transaction<'_> {
    /// Makes room for the tables of the latest format.
    pub(crate) fn set_old_tables_apart(&self, format: i32) -> Result {
        self.require_sound_pages()?;
        // The old tables have what runs printed, of which no trace must stay in the file.
        self.execute_batch("PRAGMA secure_delete = ON")?;
        if format == 1 {
            self.execute_batch(include_str!("format-2.sql"))?;
        }
        let sql = "SELECT name FROM sqlite_schema WHERE type = 'index' AND sql IS NOT NULL";
        for index in self.rows(sql, [], |row| row.get::<_, String>(0))? {
            self.execute_batch(&format!("DROP INDEX {index:?}"))?;
        }
        for table in OLD_TABLES {
            self.execute_batch(&format!("ALTER TABLE {table} RENAME TO old_{table}"))?;
        }
        Ok(())
    }

    /// Records all that the old tables know, and drops them.
    pub(crate) fn migrate(&self) -> Result {
        let sql = "SELECT code FROM old_roots WHERE name = ?";
        self.record(&Event::Roots(Roots {
            mg: self.value(sql, ["MG_ROOT"])?,
            og: self.value(sql, ["OG_ROOT"])?,
        }))?;
        for seq in self.numbers("SELECT seq FROM old_blocks ORDER BY seq")? {
            self.migrate_block(seq)?;
        }
        for id in self.numbers("SELECT id FROM old_runs ORDER BY id")? {
            self.migrate_run(id)?;
        }
        self.migrate_families()?;
        self.migrate_names()?;
        self.migrate_edges()?;
        self.migrate_sources_and_stamps()?;
        for table in OLD_TABLES {
            self.execute_batch(&format!("DROP TABLE old_{table}"))?;
        }
        // The old index may have been older than the folders.
        let mut unrecorded = Unrecorded::find(&self.root, Some(self), &())?.blocks;
        unrecorded.retain(|found| found.description.is_some());
        self.take_in_with_their_inputs(&unrecorded)
    }

    fn migrate_block(&self, seq: i64) -> Result {
        let sql = format!("SELECT {BLOCK_COLUMNS} FROM old_blocks b WHERE seq = ?");
        let block = self
            .rows(&sql, [seq], |row| self.read_block(row))?
            .remove(0);
        let sql = "SELECT file, size, sha256 FROM old_files WHERE block = ? ORDER BY file";
        let files = self.rows(sql, [seq], read_file_record)?;
        let new = NewBlock { block, files };
        let is_new = self.record(&Event::from(&new))?;
        // An old index that has come back may be from before the block was restored.
        if new.block.dropped && (is_new || has_drop_marker(&self.root, &new.block.code)) {
            let block = new.block.code.clone();
            self.record(&Event::Drop {
                block,
                moment: LONG_AGO,
            })?;
        }
        self.record_earlier_drop(&new.block, false)
    }

    fn migrate_run(&self, id: i64) -> Result {
        let sql = format!(
            "SELECT {RUN_COLUMNS}, r.reuse_key, b.structure IS NOT NULL AS is_described
             FROM old_runs r LEFT JOIN old_blocks b ON b.seq = r.result WHERE r.id = ?"
        );
        let (mut run, reuse_key, is_described): (_, Option<String>, bool) = self
            .rows(&sql, [id], |row| {
                Ok((
                    self.read_run(row)?,
                    row.get("reuse_key")?,
                    row.get("is_described")?,
                ))
            })?
            .remove(0);
        let sql = "SELECT b.code, i.name FROM old_inputs i JOIN old_blocks b ON b.seq = i.block
                   WHERE i.run = ? ORDER BY i.position";
        let inputs = self.rows(sql, [id], |row| {
            Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?))
        })?;
        (run.request.inputs, run.request.input_names) = inputs.into_iter().unzip();

        let computed = run.code().filter(|_| run.status() == Status::Ok);
        let key = match computed {
            Some(code) => code.into(),
            None => digest::of_json(serde_json::json!([
                id,
                run.request.name,
                run.execution.started
            ])),
        };
        let printed_in = match computed {
            Some(_) if is_described => PrintedIn::SystemFile,
            _ => PrintedIn::Journal,
        };
        self.record_run(&run, &key, reuse_key.as_deref(), printed_in)
    }

    fn migrate_edges(&self) -> Result {
        let sql = "SELECT graph, source, target, function FROM old_imported_edges";
        self.record_rows(sql, |row| {
            Ok(Event::Edge {
                graph: row.get(0)?,
                edge: Edge {
                    from: row.get(1)?,
                    to: row.get(2)?,
                    function: row.get(3)?,
                },
            })
        })
    }

    /// An old index that has come back does not replace a newer source.
    fn migrate_sources_and_stamps(&self) -> Result {
        let sql = "SELECT b.code, s.path FROM old_sources s JOIN old_blocks b ON b.seq = s.block
                   JOIN blocks new ON new.code = b.code
                   WHERE new.seq NOT IN (SELECT block FROM sources) ORDER BY b.seq";
        self.record_rows(sql, |row| {
            Ok(Event::Source {
                block: row.get(0)?,
                path: row.get(1)?,
                absolute: None,
            })
        })?;
        self.execute_batch(
            "INSERT INTO stamps SELECT b.code, '/', s.fingerprint
             FROM old_sources s JOIN old_blocks b ON b.seq = s.block WHERE s.fingerprint NOT NULL;
             INSERT INTO stamps SELECT b.code, s.file, s.stamp
             FROM old_stamps s JOIN old_blocks b ON b.seq = s.block",
        )
    }

    fn record_rows(
        &self,
        sql: &str,
        read: fn(&rusqlite::Row) -> rusqlite::Result<Event>,
    ) -> Result {
        for event in self.rows(sql, [], read)? {
            self.record(&event)?;
        }
        Ok(())
    }

    fn numbers(&self, sql: &str) -> Result<Vec<i64>> {
        self.rows(sql, [], |row| row.get(0))
    }
}
