//! Finds the block that a reference means.

use crate::Reader;
use crate::index::families::member_spellings;
use crate::model::block::{Block, Category};
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::family::member_name;
use crate::model::name;
use crate::references::pattern::parse_member;

/// Where a name could be either, data wins.
const ANY_CATEGORY: [Category; 2] = [Category::Data, Category::Function];

impl Reader {
    /// The block of any category that a user means.
    pub fn find(&self, reference: &str) -> Result<Block> {
        let reference = name::fold(reference);
        self.refuse_failed_name(&reference)?;
        if let Some(block) = self.resolve(&ANY_CATEGORY, &reference)? {
            return Ok(block);
        }
        match name::split_version(&reference) {
            Some((name, steps)) => self.older_version(name, steps),
            None => Err(self.unknown(&ANY_CATEGORY, &reference, [])),
        }
    }

    /// Fails if the name was meant for a result, and no run has given it one. It must then not
    /// fall to a function of the same name.
    fn refuse_failed_name(&self, name: &str) -> Result {
        if self.by_name(Category::Data, name)?.is_some() {
            return Ok(());
        }
        let latest = self.latest_run_of(name)?;
        let Some(run) = latest.filter(|run| run.result().is_none()) else {
            return Ok(());
        };
        let mut hint = format!(
            "`fgdb log --find {}` has the cause",
            name::quoted_if_needed(name)
        );
        if let Some(function) = self.by_name(Category::Function, name)? {
            hint += &format!("; for the function `{name}`, write {}", function.head());
        }
        let message = format!("`{name}` has no result, since `{run}` failed");
        Err(Error::of(ErrorKind::NotFound, message).with_hint(hint))
    }

    /// The name that a reference spells, if that name means the block now. A code and an earlier
    /// version have none.
    pub fn name_in(&self, reference: &str, block: &Block) -> Result<Option<String>> {
        let folded = name::fold(reference);
        let mut spellings = vec![folded.clone()];
        if let Some((family, values)) = parse_member(&folded) {
            spellings = member_spellings(&family, &values).into();
        }
        let names = self.current_names(block)?;
        Ok(spellings.into_iter().find(|name| names.contains(name)))
    }

    /// The block that a name meant that many changes ago. Reusing its current block is no change.
    /// The versions are in the order in which they were replaced, so the other side of a conflict
    /// comes first.
    fn older_version(&self, reference: &str, steps: usize) -> Result<Block> {
        let current = self.resolve(&ANY_CATEGORY, reference)?;
        let current = current.ok_or_else(|| self.unknown(&ANY_CATEGORY, reference, []))?;
        let name = match parse_member(reference) {
            Some((family, values)) => member_name(&family, values.iter().map(String::as_str)),
            None => reference.into(),
        };
        let sql = "SELECT b.code FROM bindings n JOIN blocks b ON b.seq = n.block
                   WHERE n.category = ? AND n.name = ?
                   ORDER BY n.replaced DESC NULLS FIRST, n.moment DESC, n.seq DESC";
        let mut versions = vec![current.code];
        versions.extend(
            self.rows::<String>(sql, [current.category.as_str(), &name], |row| row.get(0))?,
        );
        versions.dedup();
        let Some(code) = versions.get(steps) else {
            let message = match versions.len() - 1 {
                0 => format!("`{name}` has no earlier version"),
                oldest => format!("the oldest version of `{name}` is `{name}~{oldest}`"),
            };
            return Err(Error::of(ErrorKind::NotFound, message));
        };
        self.block(code)
    }

    /// The blocks that have shared a name with this one, and have a file of that hash.
    pub fn versions_with(&self, block: &Block, sha256: &str) -> Result<Vec<Block>> {
        let clauses = "WHERE b.seq IN (
            SELECT other.block FROM bindings own
            JOIN bindings other ON other.category = own.category AND other.name = own.name
            JOIN files f ON f.block = other.block AND f.sha256 = ?2
            WHERE own.block = (SELECT seq FROM blocks WHERE code = ?1))";
        self.select_blocks(clauses, [&block.code, sha256])
    }

    /// Every name that has ever meant that block.
    pub fn all_names(&self, block: &Block) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT name FROM bindings WHERE block = (SELECT seq FROM blocks WHERE code = ?)";
        self.rows(sql, [&block.code], |row| row.get(0))
    }

    /// Tries a full code, then a name, then a unique prefix. Earlier categories win on a name.
    pub fn resolve(&self, categories: &[Category], reference: &str) -> Result<Option<Block>> {
        let digits = reference.to_ascii_lowercase();
        if name::is_code(&digits)
            && let Some(block) = self.by_code(&digits)?
            && categories.contains(&block.category)
        {
            return Ok(Some(block));
        }
        if categories.contains(&Category::Data)
            && let Some((family, values)) = parse_member(reference)
            && let Some(family) = self.family(&family)?
        {
            return self.member(&family, &values).map(Some);
        }
        for &category in categories {
            if let Some(block) = self.by_name(category, reference)? {
                return Ok(Some(block));
            }
        }
        if !name::is_prefix(&digits) {
            return Ok(None);
        }
        // `g` sorts after every hex digit.
        let mut found =
            self.select_blocks("WHERE b.code >= ?1 AND b.code < ?1 || 'g'", [&digits])?;
        found.retain(|block| categories.contains(&block.category));
        if let [first, second, ..] = &found[..] {
            let message = format!("`{reference}` is the start of more than one code");
            let hint = format!(
                "give more digits: it starts both {} and {}",
                first.code, second.code
            );
            return Err(Error::new(message).with_hint(hint));
        }
        Ok(found.pop())
    }

    /// The error for a reference that resolves to nothing. `unstored` are more names to suggest.
    pub fn unknown<'a>(
        &self,
        categories: &[Category],
        reference: &str,
        unstored: impl IntoIterator<Item = &'a str>,
    ) -> Error {
        let (stem, _) = reference.split_once('[').unwrap_or((reference, ""));
        if categories.contains(&Category::Data)
            && let Ok(Some(family)) = self.family(stem)
        {
            let message = format!("`{family}` is a family, not a single block");
            let member = self.some_member(family).unwrap_or_default();
            let hint = format!(
                "name one member, such as `{member}`; in an input, `cat`, `show`, `export` or `drop`, `*` means all"
            );
            return Error::of(ErrorKind::NotFound, message).with_hint(hint);
        }
        let mut known: Vec<String> = unstored.into_iter().map(String::from).collect();
        for &category in categories {
            known.extend(self.names(category).unwrap_or_default());
        }
        let wanted = reference.trim_end_matches(".csv");
        let guess = if let Ok(Some(other)) = self.resolve(&ANY_CATEGORY, reference) {
            format!("{other} is a {} block; ", other.category)
        } else if let Some(near) = name::nearest(wanted, known.iter().map(String::as_str)) {
            format!("did you mean `{near}`? ")
        } else {
            String::new()
        };
        let message = match categories {
            [category] => format!("no {category} block is named `{reference}`"),
            _ => format!("no block is named `{reference}`"),
        };
        Error::of(ErrorKind::NotFound, message).with_hint(guess + "`fgdb list` shows all blocks")
    }

    /// The members of families are left out.
    fn names(&self, category: Category) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT name FROM bindings
                   WHERE category = ? AND replaced IS NULL AND name NOT LIKE '%]'";
        self.rows(sql, [category.as_str()], |row| row.get(0))
    }
}
