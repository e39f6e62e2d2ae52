//! Finds the blocks that a reference means. Every command and every input gets them from here.

use crate::folders::description::Naming;
use crate::index::reader::Reader;
use crate::model::block::{Block, Category};
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::family::Member;
use crate::model::name;
use crate::model::roster::{Chosen, Incomplete, Roster};
use crate::references::pattern::{choices, for_each_index, misfit};
use crate::references::reference::{Reference, ReferenceForm, parse_member, split_file};
use crate::references::subscripts::Subscript;

/// Where a name could be either, data wins.
const ANY_CATEGORY: [Category; 2] = [Category::Data, Category::Function];

/// All that a reference means.
pub struct Selection {
    /// Its one block, or the members that were made, in sweep order.
    pub blocks: Vec<Selected>,
    /// If the reference has a `*`, the family.
    pub roster: Option<Roster>,
    /// The members that it means too, but that are missing.
    pub incomplete: Option<Incomplete>,
    /// Whether the reference is the block's code, or the start of that.
    pub is_by_code: bool,
}

/// One block of a selection.
pub struct Selected {
    /// Its code.
    pub code: String,
    /// The folded name by which it was asked for. A code and an earlier version have none.
    pub name: Option<String>,
}

impl Selection {
    /// Fails if a member is missing, since a result over the rest would be wrong without a sign.
    pub fn whole(self) -> Result<Self> {
        match &self.incomplete {
            Some(incomplete) => Err(incomplete.to_error()),
            None => Ok(self),
        }
    }

    /// The place that one of its blocks has in the family, if the reference has a `*`.
    pub fn member(&self, selected: &Selected) -> Option<Member> {
        let (_, values) = parse_member(selected.name.as_ref()?)?;
        self.roster.as_ref()?.member(&values)
    }
}

impl Reader {
    /// The blocks that a user means.
    pub fn select(&self, reference: &Reference) -> Result<Selection> {
        if let ReferenceForm::Members { family, subscripts } = &reference.form
            && reference.has_star()
        {
            return self.select_members(reference, family, subscripts);
        }
        let block = self.find(reference)?;
        let mut name = None;
        if reference.steps_back.is_none() {
            let current = self.current_names(&block)?;
            name = reference
                .names()
                .into_iter()
                .find(|name| current.contains(name));
        }
        Ok(Selection {
            is_by_code: name.is_none() && reference.is_code_of(&block),
            blocks: vec![Selected {
                code: block.code,
                name,
            }],
            roster: None,
            incomplete: None,
        })
    }

    /// How many members a reference with a `*` stands for in its family's latest definition, whether
    /// or not they were made. `None` if there is no such family.
    pub fn count_members(&self, reference: &Reference) -> Result<Option<usize>> {
        let ReferenceForm::Members { family, subscripts } = &reference.form else {
            return Ok(None);
        };
        let Some(family) = self.family(family)? else {
            return Ok(None);
        };
        let mut count: usize = 1;
        for (subscript, values) in subscripts.iter().zip(family.counts) {
            if subscript.is_star() {
                count = count.saturating_mul(values);
            }
        }
        Ok(Some(count))
    }

    /// The one block that a user means, of any category.
    pub fn find(&self, reference: &Reference) -> Result<Block> {
        if reference.steps_back.is_none() {
            self.refuse_failed_name(&reference.text)?;
        }
        let Some(block) = self.resolve(&ANY_CATEGORY, &reference.text)? else {
            return Err(self.unknown(&ANY_CATEGORY, &reference.text, []));
        };
        match reference.steps_back {
            Some(steps) => self.older_version(&reference.names()[0], block, steps),
            None => Ok(block),
        }
    }

    /// Takes `REF` or `REF/FILE` apart. The file is empty if there is none.
    pub fn parse_path(&self, text: &str) -> Result<(Reference, String)> {
        let (block, file) = split_file(text);
        // A name from the Python FGDB may have a slash in it.
        let whole = Reference::parse(text);
        if block != text && self.resolve(&ANY_CATEGORY, &whole.text)?.is_some() {
            return Ok((whole, String::new()));
        }
        Ok((Reference::parse(block), file))
    }

    /// The block of a folded text. It tries a full code, then a name, then a unique prefix. Where
    /// two categories have the name, the earlier wins.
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
            known.extend(self.single_names(category).unwrap_or_default());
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

    /// Whether binding a name would change the meaning of nothing that a user can write.
    pub fn is_free(&self, category: Category, Naming { name, member }: &Naming) -> Result<bool> {
        if let Some(member) = member
            && let Some(family) = self.family(&member.family)?
            && family.definition != member.definition
        {
            return Ok(false);
        }
        // A new name would win over the start of a code, too.
        match self.resolve(&[category], name) {
            Ok(found) => Ok(found.is_none()),
            Err(error) if error.kind().is_of_index() => Err(error),
            Err(_) => Ok(member.is_some()),
        }
    }

    fn select_members(
        &self,
        reference: &Reference,
        family: &str,
        subscripts: &[Subscript],
    ) -> Result<Selection> {
        let Some(roster) = self.roster_of(family)? else {
            let error = Error::of(
                ErrorKind::NotFound,
                format!("no family is named `{family}`"),
            );
            return Err(error.with_hint("`fgdb list` shows all blocks and families"));
        };
        let family = &roster.family;
        let Some(subscripts) = for_each_index(subscripts, family.indices.len()) else {
            return Err(misfit(&reference.text, family));
        };
        let Chosen { made, incomplete } = roster.choose(&choices(&subscripts, |_| false));
        if made.is_empty() && incomplete.is_none() {
            let message = format!("no member of `{family}` fits `{}`", reference.text);
            return Err(Error::of(ErrorKind::NotFound, message));
        }
        let selected = |(name, code)| Selected {
            code,
            name: Some(name),
        };
        Ok(Selection {
            blocks: made.into_iter().map(selected).collect(),
            roster: Some(roster),
            incomplete,
            is_by_code: false,
        })
    }

    /// Fails if the name was meant for a result, and no run has given it one. It must then not
    /// fall to a function of the same name.
    fn refuse_failed_name(&self, name: &str) -> Result {
        if self.by_name(Category::Data, name)?.is_some() {
            return Ok(());
        }
        let Some(run) = self.latest_failure_of(name)? else {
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

    /// The block that a name meant that many changes ago. Reusing its current block is no change.
    fn older_version(&self, name: &str, current: Block, steps: usize) -> Result<Block> {
        let mut versions = vec![current.code];
        versions.extend(self.versions_of(current.category, name)?);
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
}
