//! Finds the block that a reference means.

use super::Store;
use crate::model::block::{Block, Category};
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::name;
use std::collections::BTreeSet;

impl Store {
    /// A full code, else a name, else a unique prefix. Earlier categories win on a name.
    pub(crate) fn resolve(
        &self,
        categories: &[Category],
        reference: &str,
    ) -> Result<Option<Block>> {
        let wanted = |block: &Block| categories.contains(&block.category);
        let digits = reference.to_ascii_lowercase();
        if name::is_code(&digits)
            && let Some(block) = self.by_code(&digits)?.filter(wanted)
        {
            return Ok(Some(block));
        }
        for &category in categories {
            if let Some(block) = self.by_name(category, reference)? {
                return Ok(Some(block));
            }
        }
        if !name::is_prefix(&digits) {
            return Ok(None);
        }
        let mut found =
            self.blocks_where("WHERE b.code >= ?1 AND b.code < ?1 || 'g'", [&digits])?;
        found.retain(wanted);
        if let [first, second, ..] = &found[..] {
            let hint = format!(
                "give more digits: it starts both {} and {}",
                first.code, second.code
            );
            return Err(
                Error::new(format!("`{reference}` is the start of more than one code"))
                    .with_hint(hint),
            );
        }
        Ok(found.pop())
    }

    /// The error for a reference that resolves to nothing. `more` are names that are not stored yet.
    pub(crate) fn unknown<'a>(
        &self,
        categories: &[Category],
        reference: &str,
        more: impl IntoIterator<Item = &'a str>,
    ) -> Error {
        let mut known: BTreeSet<String> = more.into_iter().map(Into::into).collect();
        for category in categories {
            let sql = "SELECT DISTINCT name FROM bindings WHERE category = ?";
            known.extend(
                self.all(sql, [category.as_str()], |row| row.get::<_, String>(0))
                    .unwrap_or_default(),
            );
        }
        let other = self
            .resolve(&[Category::Data, Category::Function], reference)
            .ok()
            .flatten();
        let guess = match (
            other,
            name::nearest(reference.trim_end_matches(".csv"), known),
        ) {
            (Some(other), _) => format!("{other} is a {} block; ", other.category),
            (None, Some(near)) => format!("did you mean `{near}`? "),
            (None, None) => String::new(),
        };
        let what = if let [only] = categories {
            format!("{only} block")
        } else {
            "block".into()
        };
        Error::of(
            ErrorKind::NotFound,
            format!("no {what} is named `{reference}`"),
        )
        .with_hint(guess + "`fgdb list` shows all blocks")
    }
}
