//! The names and families of an old index.

use std::collections::HashMap;

use crate::Transaction;
use crate::index::rows::Json;
use crate::journal::event::{Event, FamilyEvent, LabelEvent, NameEvent};
use crate::model::error::Result;

impl Transaction<'_> {
    /// The order of the rows decided which binding was the latest, and a moment could be earlier
    /// than the one before it. So each is made later than that.
    pub(super) fn migrate_names(&self) -> Result {
        let sql = "SELECT n.category, n.name, b.code, n.moment, n.definition
                   FROM old_bindings n JOIN old_blocks b ON b.seq = n.block ORDER BY n.seq";
        let bindings = self.rows(sql, [], |row| {
            let binding = NameEvent {
                name: row.get(1)?,
                block: row.get(2)?,
                moment: row.get(3)?,
                definition: row.get(4)?,
                knew: Vec::new(),
            };
            Ok((row.get::<_, String>(0)?, binding))
        })?;
        let mut latest: HashMap<_, i64> = HashMap::new();
        for (category, mut binding) in bindings {
            let key = (category, binding.name.clone());
            if let Some(&before) = latest.get(&key) {
                binding.moment = binding.moment.max(before.saturating_add(1));
                binding.knew.push(before);
            }
            latest.insert(key, binding.moment);
            self.pass_moment(binding.moment);
            self.record(&Event::Name(binding))?;
        }
        Ok(())
    }

    pub(super) fn migrate_families(&self) -> Result {
        let sql = "SELECT name, definition, indices, counts,
                          lag(definition) OVER (PARTITION BY name ORDER BY definition)
                   FROM old_families ORDER BY name, definition";
        self.record_rows(sql, |row| {
            let Json(indices) = row.get(2)?;
            let Json(counts) = row.get(3)?;
            Ok(Event::Family(FamilyEvent {
                name: row.get(0)?,
                definition: row.get(1)?,
                indices,
                counts,
                knew: Vec::from_iter(row.get::<_, Option<i64>>(4)?),
            }))
        })?;
        self.pass_moment(self.value("SELECT coalesce(max(definition), 0) FROM families", [])?);
        let sql = "SELECT family, definition, axis, position, value FROM old_labels";
        self.record_rows(sql, |row| {
            Ok(Event::Label(LabelEvent {
                family: row.get(0)?,
                definition: row.get(1)?,
                axis: row.get(2)?,
                position: row.get(3)?,
                value: row.get(4)?,
            }))
        })
    }
}
