//! Families in the index. Only the members of the latest definition have their names.

use std::collections::HashMap;

use rusqlite::params;
use serde_json::json;

use crate::model::block::Block;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::family::{Family, Label, Member, member_name};
use crate::model::name;
use crate::store::Store;
use crate::store::rows::Json;
use crate::syntax::brackets::{parse_member, parse_pattern};

impl Store {
    pub(crate) fn family(&self, name: &str) -> Result<Option<Family>> {
        if self.format.get() == 1 {
            return Ok(None);
        }
        let sql = "SELECT indices, counts, definition FROM families WHERE name = ?
                   ORDER BY definition DESC LIMIT 1";
        let mut found = self.rows(sql, [name], |row| {
            let Json(indices) = row.get(0)?;
            let Json(counts) = row.get(1)?;
            Ok(Family {
                name: name.into(),
                indices,
                counts,
                definition: row.get(2)?,
            })
        })?;
        Ok(found.pop())
    }

    /// The values of each index, in order. Those that no recorded step had are left out.
    pub(crate) fn known_values(&self, family: &Family) -> Result<Vec<Vec<String>>> {
        let sql = "SELECT value FROM labels WHERE family = ? AND definition = ? AND axis = ?
                   ORDER BY position";
        let values_of = |axis: usize| {
            let key = params![family.name, family.definition, axis];
            self.rows(sql, key, |row| row.get(0))
        };
        (0..family.indices.len()).map(values_of).collect()
    }

    /// For the name of each member that was made, the `seq` of its block.
    pub(crate) fn members(&self, family: &Family) -> Result<HashMap<String, i64>> {
        let sql = "SELECT name, block FROM bindings WHERE definition = ?";
        let read = |row: &rusqlite::Row| Ok((row.get(0)?, row.get(1)?));
        let rows = self.rows(sql, [family.definition], read)?;
        Ok(rows.into_iter().collect())
    }

    /// A member that only an earlier definition had is an error too.
    pub(crate) fn member(&self, family: &Family, values: &[String]) -> Result<Block> {
        let name = member_name(&family.name, values.iter().map(String::as_str));
        let clauses =
            "WHERE b.seq = (SELECT block FROM bindings WHERE definition = ? AND name = ?)";
        let mut found = self.select_blocks(clauses, params![family.definition, name])?;
        found.pop().ok_or_else(|| {
            let message = format!("the latest run of `{family}` made no member `{name}`");
            let hint = "`fgdb log --members` shows every member that was run, with its code";
            Error::of(ErrorKind::NotFound, message).with_hint(hint)
        })
    }

    /// The members that a reference such as `x[10,*]` means, in sweep order. `None` for a
    /// reference without a `*`.
    pub(crate) fn find_members(&self, reference: &str) -> Result<Option<Vec<(Member, Block)>>> {
        let starred = parse_pattern(reference).filter(|(_, values)| values.contains(&None));
        let Some((name, pattern)) = starred else {
            return Ok(None);
        };
        let Some(family) = self.family(&name)? else {
            return Ok(None);
        };
        let fits = |values: Vec<String>| {
            let mut pairs = pattern.iter().zip(&values);
            values.len() == pattern.len()
                && pairs.all(|(wanted, value)| wanted.as_ref().is_none_or(|wanted| wanted == value))
        };
        let seqs = self.members(&family)?;
        let mut found = Vec::new();
        for (name, member) in self.places(&family)? {
            if parse_member(&name).is_some_and(|(_, values)| fits(values))
                && let Some(&seq) = seqs.get(&name)
            {
                found.push((member, self.by_seq(seq)?));
            }
        }
        if found.is_empty() {
            let message = format!("no member of `{family}` fits `{reference}`");
            return Err(Error::of(ErrorKind::NotFound, message));
        }
        found.sort_by_cached_key(|(member, _)| {
            let positions = member.labels.iter().map(|label| label.position);
            positions.collect::<Vec<_>>()
        });
        Ok(Some(found))
    }

    /// For the name of each member that was made, its place in the family.
    pub(crate) fn places(&self, family: &Family) -> Result<HashMap<String, Member>> {
        let sql =
            "SELECT position, value FROM labels WHERE family = ? AND definition = ? AND axis = ?";
        let mut axes: Vec<HashMap<String, Label>> = Vec::new();
        for (axis, (index, &count)) in family.indices.iter().zip(&family.counts).enumerate() {
            let labels = self.rows(sql, params![family.name, family.definition, axis], |row| {
                Ok(Label {
                    index: index.clone(),
                    value: row.get(1)?,
                    position: row.get(0)?,
                    count,
                })
            })?;
            axes.push(
                labels
                    .into_iter()
                    .map(|label| (name::fold(&label.value), label))
                    .collect(),
            );
        }
        let place_of = |name: &str| {
            let (_, values) = parse_member(name)?;
            let labels = axes
                .iter()
                .zip(&values)
                .map(|(axis, value)| axis.get(value).cloned());
            Some(Member {
                family: family.name.clone(),
                line: family.to_string(),
                definition: family.definition,
                labels: labels.collect::<Option<_>>()?,
            })
        };
        let names = self.members(family)?.into_keys();
        Ok(names
            .filter_map(|name| Some((name.clone(), place_of(&name)?)))
            .collect())
    }

    /// The name of one member of the family, for a hint.
    pub(super) fn some_member(&self, family: &Family) -> Result<String> {
        let values = self.known_values(family)?;
        let firsts = values.iter().filter_map(|values| values.first());
        Ok(member_name(&family.name, firsts.map(String::as_str)))
    }

    /// Makes it the latest definition of its family, though none of its members has a run.
    pub(crate) fn define_family(&self, member: &Member) -> Result {
        self.write(|| self.insert_member(member))
    }

    /// Records what a member tells of its family. It is called within a transaction.
    pub(super) fn insert_member(&self, member: &Member) -> Result {
        let Member {
            family,
            definition,
            labels,
            ..
        } = member;
        let indices: Vec<_> = labels.iter().map(|label| &label.index).collect();
        let counts: Vec<_> = labels.iter().map(|label| label.count).collect();
        let sql = "INSERT OR IGNORE INTO families VALUES (?, ?, ?, ?)";
        self.index.prepare_cached(sql)?.execute(params![
            family,
            definition,
            json!(indices).to_string(),
            json!(counts).to_string(),
        ])?;
        let sql = "INSERT OR IGNORE INTO labels VALUES (?, ?, ?, ?, ?)";
        let mut insert = self.index.prepare_cached(sql)?;
        for (axis, label) in labels.iter().enumerate() {
            insert.execute(params![
                family,
                definition,
                axis,
                label.position,
                label.value
            ])?;
        }
        Ok(())
    }
}
