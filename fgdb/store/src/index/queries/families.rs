//! Families in the index. Only the members of the latest definition have their names.

use rusqlite::params;

use crate::index::reader::Reader;
use crate::index::rows::Json;
use crate::model::block::Block;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::family::{Family, Label, MOST_STEPS, Member, member_name};
use crate::model::roster::Roster;
use crate::references::reference::member_spellings;

impl Reader {
    /// The latest definition of the family that has this folded name. A family is gone once the
    /// names of all its members are taken away.
    pub fn family(&self, name: &str) -> Result<Option<Family>> {
        let sql = "SELECT max(definition) FROM families WHERE name = ?";
        let Some(latest) = self.value(sql, [name])? else {
            return Ok(None);
        };
        let members = "SELECT 1 FROM bindings WHERE definition = ? AND instr(name, ? || '[') = 1";
        let has_one_that = |is| {
            self.has_row(
                &format!("{members} AND {is} LIMIT 1"),
                params![latest, name],
            )
        };
        if !has_one_that("NOT removed")? && has_one_that("removed")? {
            return Ok(None);
        }
        self.family_as_defined(name, latest)
    }

    /// One definition of the family, be it the latest or not.
    pub fn family_as_defined(&self, name: &str, definition: i64) -> Result<Option<Family>> {
        let sql = "SELECT indices, counts FROM families WHERE name = ? AND definition = ?";
        let mut found = self.rows(sql, params![name, definition], |row| {
            let Json(indices) = row.get("indices")?;
            let Json(counts) = row.get("counts")?;
            Ok(Family {
                name: name.into(),
                indices,
                counts,
                definition,
            })
        })?;
        Ok(found.pop())
    }

    /// Reads the values and the members of a definition.
    pub fn roster(&self, family: Family) -> Result<Roster> {
        if family.size() > MOST_STEPS {
            let message = format!("`{family}` has more members than any sweep can make");
            return Err(Error::new(message));
        }
        let sql = "SELECT position, value FROM labels
                   WHERE family = ? AND definition = ? AND axis = ? AND position < ?
                   ORDER BY position";
        let mut labels = Vec::new();
        for (axis, (index, &count)) in family.indices.iter().zip(&family.counts).enumerate() {
            let key = params![family.name, family.definition, axis, count];
            labels.push(self.rows(sql, key, |row| {
                Ok(Label {
                    index: index.clone(),
                    value: row.get("value")?,
                    position: row.get("position")?,
                    count,
                })
            })?);
        }
        // An archive that was imported under two prefixes gives two families one definition.
        let sql = "SELECT n.name, b.code FROM bindings n JOIN blocks b ON b.seq = n.block
                   WHERE n.definition = ? AND instr(n.name, ? || '[') = 1 AND NOT n.removed
                   ORDER BY n.timestamp";
        let key = params![family.definition, family.name];
        let codes = self.rows(sql, key, |row| Ok((row.get("name")?, row.get("code")?)))?;
        Ok(Roster::new(family, labels, codes.into_iter().collect()))
    }

    /// The definitions in which the block was the member of that name, oldest first.
    pub fn definitions_with(&self, block: &Block, name: &str) -> Result<Vec<i64>> {
        let sql = "SELECT DISTINCT definition FROM bindings INDEXED BY bindings_by_block
                   WHERE block = ? AND name = ? AND definition IS NOT NULL ORDER BY 1";
        self.column(sql, params![block.seq, name])
    }

    /// The roster of the family of that name, if there is one.
    pub fn roster_of(&self, name: &str) -> Result<Option<Roster>> {
        let family = self.family(name)?;
        family.map(|family| self.roster(family)).transpose()
    }

    /// All families, in the order of their latest definitions.
    pub fn family_names(&self) -> Result<Vec<String>> {
        let sql = "SELECT name FROM families GROUP BY name ORDER BY max(definition)";
        self.column(sql, [])
    }

    /// The member that has these values. One that only an earlier definition had is an error.
    pub fn member(&self, family: &Family, values: &[String]) -> Result<Block> {
        let [name, other_name] = member_spellings(&family.name, values);
        if let Some(block) = self.member_named(family, &name)? {
            return Ok(block);
        }
        self.member_named(family, &other_name)?.ok_or_else(|| {
            let message = format!("the latest run of `{family}` made no member `{name}`");
            let hint = "`fgdb log --members` shows every member that was run, with its code";
            Error::of(ErrorKind::NotFound, message).with_hint(hint)
        })
    }

    fn member_named(&self, family: &Family, name: &str) -> Result<Option<Block>> {
        let clauses = "WHERE b.seq = (SELECT block FROM bindings
                                      WHERE definition = ? AND name = ? AND NOT removed
                                      ORDER BY timestamp DESC LIMIT 1)";
        Ok(self
            .select_blocks(clauses, params![family.definition, name])?
            .pop())
    }

    /// Whether anything is recorded of the member's definition.
    pub(crate) fn has_definition(&self, member: &Member) -> Result<bool> {
        let sql = "SELECT 1 FROM families WHERE name = ? AND definition = ?";
        self.has_row(sql, params![member.family, member.definition])
    }

    /// Whether the family has the same shape as this member's, and the block has its place in it.
    pub(crate) fn has_member_already(&self, member: &Member, block: &Block) -> Result<bool> {
        let Some(family) = self.family(&member.family)? else {
            return Ok(false);
        };
        let shape = member
            .labels
            .iter()
            .map(|label| (&label.index, &label.count));
        if !shape.eq(family.indices.iter().zip(&family.counts))
            || self.current_definitions(&family.name)?.len() > 1
        {
            return Ok(false);
        }
        let sql = "SELECT 1 FROM labels
                   WHERE family = ? AND definition = ? AND axis = ? AND position = ? AND value = ?";
        for (axis, label) in member.labels.iter().enumerate() {
            let values = params![
                family.name,
                family.definition,
                axis,
                label.position,
                label.value
            ];
            if !self.has_row(sql, values)? {
                return Ok(false);
            }
        }
        let current = self.member_named(&family, &member.name())?;
        Ok(current.is_some_and(|current| current.code == block.code))
    }

    /// The name of one member of the family, for a hint.
    pub(crate) fn some_member(&self, family: Family) -> Result<String> {
        let roster = self.roster(family)?;
        let axes = 0..roster.family.indices.len();
        let firsts = axes.filter_map(|axis| roster.known_values(axis).next());
        Ok(member_name(&roster.family.name, firsts))
    }
}
