//! The names that two copies of a store have each bound, neither knowing of the other.

use std::collections::BTreeSet;

use rusqlite::params;
use serde::Serialize;

use crate::index::reader::Reader;
use crate::model::block::{Block, Category};
use crate::model::error::Result;

/// A name or a family that two copies of the store have each made. The name means the later
/// version. The conflict ends when a run makes that name or family again.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Conflict {
    /// The name. For a family it is `x`, not `x[1]`.
    pub name: String,
    /// Function or data.
    pub category: Category,
    /// The code of the block that it means, unless it is a family.
    pub code: Option<String>,
    /// The codes of the blocks that it meant in the other copies. They are `NAME~1` and so on.
    pub conflicts_with: Vec<String>,
    /// All that in a sentence.
    pub reason: String,
}

impl Reader {
    /// The conflicts in which the two sides have different content, by name.
    pub fn conflicts(&self) -> Result<Vec<Conflict>> {
        let mut conflicts = Vec::new();
        // Only a family's members have a definition. Families are compared as wholes, below.
        let sql =
            "SELECT category, name FROM bindings WHERE replaced IS NULL AND definition IS NULL
                   GROUP BY category, name HAVING count(*) > 1";
        for (category, name) in
            self.rows(sql, [], |row| Ok((row.get("category")?, row.get("name")?)))?
        {
            conflicts.extend(self.conflict_of_name(category, name)?);
        }
        let sql =
            "SELECT name FROM families WHERE replaced IS NULL GROUP BY name HAVING count(*) > 1";
        for name in self.column(sql, [])? {
            conflicts.extend(self.conflict_of_family(name)?);
        }
        Ok(conflicts)
    }

    /// The codes of the blocks on all sides of those conflicts.
    pub fn blocks_in_conflict(&self) -> Result<Vec<String>> {
        let sql = "SELECT b.code FROM families f JOIN bindings n ON n.definition = f.definition
                   JOIN blocks b ON b.seq = n.block WHERE f.name = ? AND f.replaced IS NULL";
        let mut codes = Vec::new();
        for conflict in self.conflicts()? {
            if conflict.code.is_none() {
                codes.extend(self.column::<String>(sql, [&conflict.name])?);
            }
            codes.extend(conflict.code.into_iter().chain(conflict.conflicts_with));
        }
        Ok(codes)
    }

    /// Whether the name has several bindings of which none has replaced another. Their content is
    /// not compared.
    pub fn is_in_conflict(&self, category: Category, name: &str) -> Result<bool> {
        Ok(self.binding_timestamps(category, name)?.len() > 1)
    }

    /// The timestamps of a name's bindings that no other has replaced, oldest first.
    pub(crate) fn binding_timestamps(&self, category: Category, name: &str) -> Result<Vec<i64>> {
        let sql = "SELECT timestamp FROM bindings INDEXED BY bindings_not_replaced
                   WHERE category = ? AND name = ? AND replaced IS NULL ORDER BY timestamp";
        self.column(sql, [category.as_str(), name])
    }

    /// The timestamps of a family's definitions that no other has replaced, oldest first.
    pub(crate) fn current_definitions(&self, family: &str) -> Result<Vec<i64>> {
        let sql = "SELECT definition FROM families WHERE name = ? AND replaced IS NULL ORDER BY 1";
        self.column(sql, [family])
    }

    fn conflict_of_name(&self, category: Category, name: String) -> Result<Option<Conflict>> {
        let clauses = "JOIN bindings n ON n.block = b.seq
                       WHERE n.category = ? AND n.name = ? AND n.replaced IS NULL
                       ORDER BY n.timestamp DESC, n.seq DESC";
        let mut blocks = self.select_blocks(clauses, [category.as_str(), &name])?;
        blocks.dedup_by_key(|block| block.seq);
        let [later, others @ ..] = &blocks[..] else {
            return Ok(None);
        };
        if others.iter().all(|other| other.content == later.content) {
            return Ok(None);
        }
        let reason = format!(
            "two copies of the store each made it; it means the later, {}, and `{name}~1` is {}",
            later.head(),
            others[0].head()
        );
        let code = |block: &Block| block.code.clone();
        Ok(Some(Conflict {
            name,
            category,
            code: Some(code(later)),
            conflicts_with: others.iter().map(code).collect(),
            reason,
        }))
    }

    fn conflict_of_family(&self, name: String) -> Result<Option<Conflict>> {
        let sql = "SELECT n.name, b.content FROM bindings n JOIN blocks b ON b.seq = n.block
                   WHERE n.definition = ? AND instr(n.name, ? || '[') = 1 ORDER BY n.name";
        let mut variants: BTreeSet<Vec<(String, String)>> = BTreeSet::new();
        for definition in self.current_definitions(&name)? {
            let key = params![definition, name];
            variants
                .insert(self.rows(sql, key, |row| Ok((row.get("name")?, row.get("content")?)))?);
        }
        let reason = "two copies of the store each ran this sweep; the family is the later run, \
                      and `fgdb log --members` has both";
        Ok((variants.len() > 1).then(|| Conflict {
            name,
            category: Category::Data,
            code: None,
            conflicts_with: Vec::new(),
            reason: reason.into(),
        }))
    }
}
