//! Adds rows to the index. Every function here is called within a transaction.

use rusqlite::params;
use serde::Serialize;

use crate::model::block::Block;
use crate::model::error::Result;
use crate::model::family::Member;
use crate::model::run::Run;
use crate::store::Store;
use crate::store::new_block::NewBlock;

impl Store {
    /// Appends a block to MG, and returns it as it is stored.
    pub(super) fn insert_block(&self, NewBlock { block, files }: &NewBlock) -> Result<Block> {
        let sql = "INSERT INTO blocks (code, name, category, created, content, size, imported,
                                       structure, history_lost, dropped)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let seq = self.index.prepare_cached(sql)?.insert(params![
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
        ])?;
        let sql = "INSERT INTO files (block, file, size, sha256) VALUES (?, ?, ?, ?)";
        let mut insert_file = self.index.prepare_cached(sql)?;
        for file in files {
            insert_file.execute(params![seq, file.file, file.size, file.sha256])?;
        }
        Ok(Block {
            seq,
            path: self.root.join(&block.code),
            ..block.clone()
        })
    }

    /// A moment that is later than that of every binding and every family.
    pub(super) fn next_moment(&self) -> Result<i64> {
        let sql = "SELECT max((SELECT coalesce(max(moment), 0) FROM bindings),
                              (SELECT coalesce(max(definition), 0) FROM families))";
        let latest = self.value(sql, [])?;
        self.last_moment.set(self.last_moment.get().max(latest));
        Ok(self.guess_next_moment())
    }

    /// The same without asking the index, so it also works outside a transaction.
    pub(crate) fn guess_next_moment(&self) -> i64 {
        let now = jiff::Timestamp::now().as_microsecond();
        self.last_moment
            .set(now.max(self.last_moment.get().saturating_add(1)));
        self.last_moment.get()
    }

    /// `name` is folded.
    pub(super) fn bind(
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
        let mut insert = self.index.prepare_cached(sql)?;
        insert.execute(params![category, name, block.seq, moment, definition])?;
        Ok(())
    }

    pub(super) fn insert_run(&self, run: &Run, reuse_key: Option<&str>) -> Result {
        let sql = "INSERT INTO runs (name, status, result, function, function_code,
                                     function_version, params, reuse_key, started, finished, error,
                                     output, environment, member, gathered, own_folder, machine,
                                     note, comment)
                   VALUES (?, ?, (SELECT seq FROM blocks WHERE code = ?),
                           ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let (request, execution) = (&run.request, &run.execution);
        let has_gathered = !request.gathered.is_empty();
        let id = self.index.prepare_cached(sql)?.insert(params![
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
        ])?;
        let sql = "INSERT INTO inputs (run, position, block, name)
                   VALUES (?, ?, (SELECT seq FROM blocks WHERE code = ?), ?)";
        let mut insert_input = self.index.prepare_cached(sql)?;
        for (position, (code, name)) in request.inputs.iter().zip(&request.input_names).enumerate()
        {
            insert_input.execute(params![id, position, code, name])?;
        }
        Ok(())
    }
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("it is plain data")
}
