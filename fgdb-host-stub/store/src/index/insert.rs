//! Adds rows to the index.

use rusqlite::params;
use serde::Serialize;

use crate::Transaction;
use crate::folders::new_block::NewBlock;
use crate::model::block::Block;
use crate::model::error::Result;
use crate::model::family::Member;
use crate::model::run::Run;

impl Transaction<'_> {
    /// Appends a block to MG, and returns it as it is stored.
    pub(crate) fn insert_block(&self, NewBlock { block, files }: &NewBlock) -> Result<Block> {
        let sql = "INSERT INTO blocks (code, name, category, created, content, size, imported,
                                       structure, history_lost, dropped)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let seq = self.insert(
            sql,
            params![
                block.code,
                block.name,
                block.category.as_str(),
                block.created,
                block.content,
                block.size,
                block.imported,
                block.structure.as_ref().map(to_json),
                block.history_lost,
                block.dropped,
            ],
        )?;
        let sql = "INSERT INTO files (block, file, size, sha256) VALUES (?, ?, ?, ?)";
        for file in files {
            self.execute(sql, params![seq, file.file, file.size, file.sha256])?;
        }
        Ok(Block {
            seq,
            path: self.root.join(&block.code),
            ..block.clone()
        })
    }

    /// `name` is folded.
    pub(crate) fn bind(
        &self,
        name: &str,
        block: &Block,
        moment: i64,
        member: Option<&Member>,
    ) -> Result {
        if let Some(member) = member {
            self.insert_member(member)?;
        }
        let sql = "INSERT INTO bindings (category, name, block, moment, definition)
                   VALUES (?, ?, ?, ?, ?)";
        let category = block.category.as_str();
        let definition = member.map(|member| member.definition);
        self.execute(sql, params![category, name, block.seq, moment, definition])?;
        Ok(())
    }

    pub(crate) fn insert_run(&self, run: &Run, reuse_key: Option<&str>) -> Result {
        let sql = "INSERT INTO runs (name, status, result, function, function_code,
                                     function_version, params, reuse_key, started, finished, error,
                                     output, environment, member, gathered, own_folder, machine,
                                     note, comment)
                   VALUES (?, ?, (SELECT seq FROM blocks WHERE code = ?),
                           ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let (request, execution) = (&run.request, &run.execution);
        let has_gathered = !request.gathered.is_empty();
        let id = self.insert(
            sql,
            params![
                request.name,
                run.status().as_str(),
                run.code(),
                request.function,
                request.function_code,
                request.function_version,
                request.params.as_ref().map(to_json),
                reuse_key,
                execution.started,
                execution.finished,
                run.error(),
                execution.output,
                execution.environment.as_ref().map(to_json),
                request.member.as_ref().map(to_json),
                has_gathered.then(|| to_json(&request.gathered)),
                execution.own_folder,
                execution.machine,
                request.note,
                request.comment,
            ],
        )?;
        let sql = "INSERT INTO inputs (run, position, block, name)
                   VALUES (?, ?, (SELECT seq FROM blocks WHERE code = ?), ?)";
        for (position, (code, name)) in request.inputs.iter().zip(&request.input_names).enumerate()
        {
            self.execute(sql, params![id, position, code, name])?;
        }
        Ok(())
    }

    /// Records what a member tells of its family.
    pub(crate) fn insert_member(&self, member: &Member) -> Result {
        let Member {
            family,
            definition,
            labels,
            ..
        } = member;
        let indices: Vec<_> = labels.iter().map(|label| &label.index).collect();
        let counts: Vec<_> = labels.iter().map(|label| label.count).collect();
        let sql = "INSERT OR IGNORE INTO families VALUES (?, ?, ?, ?)";
        self.execute(
            sql,
            params![family, definition, to_json(&indices), to_json(&counts),],
        )?;
        let sql = "INSERT OR IGNORE INTO labels VALUES (?, ?, ?, ?, ?)";
        for (axis, label) in labels.iter().enumerate() {
            self.execute(
                sql,
                params![family, definition, axis, label.position, label.value],
            )?;
        }
        Ok(())
    }
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("it is plain data")
}
