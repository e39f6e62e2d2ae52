//! The names that an archive's blocks get here. A name that is taken keeps its meaning.

use std::collections::{HashMap, HashSet};

use fgdb_store::records::{Block, Category, MOST_STEPS, Naming};
use fgdb_store::syntax::name;
use fgdb_store::{Result, Writer};

pub(super) struct Namer<'a> {
    store: &'a Writer,
    prefix: String,
    builtins: &'a [String],
    /// The definition that each family gets here, by its name.
    definitions: HashMap<String, i64>,
    /// The names that this archive has been given so far, each with its category.
    given: HashSet<(Category, String)>,
}

pub(super) enum NameVerdict {
    Give(Naming),
    /// The name means that very block already.
    Known,
    Taken(String),
    /// The Python FGDB allowed names that no line could use.
    Unusable,
}

impl<'a> Namer<'a> {
    pub(super) fn new(
        store: &'a Writer,
        prefix: Option<&str>,
        builtins: &'a [String],
    ) -> Result<Self> {
        let prefix = prefix.map(name::checked).transpose();
        Ok(Self {
            store,
            prefix: prefix
                .map_err(|error| error.within("the prefix"))?
                .unwrap_or_default(),
            builtins,
            definitions: HashMap::new(),
            given: HashSet::new(),
        })
    }

    pub(super) fn judge(&mut self, wish: &Naming, block: &Block) -> Result<NameVerdict> {
        let Some(naming) = self.localise(wish) else {
            return Ok(NameVerdict::Unusable);
        };
        let category = block.category;
        let current = self.store.resolve(&[category], &naming.name).ok().flatten();
        if current.is_some_and(|current| current.code == block.code) {
            return Ok(NameVerdict::Known);
        }
        let is_builtin = category == Category::Function && self.builtins.contains(&naming.name);
        let is_free = !is_builtin && self.store.is_free(category, &naming)?;
        if is_free && self.given.insert((category, naming.name.clone())) {
            return Ok(NameVerdict::Give(naming));
        }
        Ok(NameVerdict::Taken(naming.name))
    }

    /// Adds the prefix. A family keeps its definition, so that another archive can bring more of
    /// its members, unless the sender's clock is ahead.
    fn localise(&mut self, Naming { name, member }: &Naming) -> Option<Naming> {
        let with_prefix = |name: &str| name::checked(&format!("{}{name}", self.prefix)).ok();
        let Some(mut member) = member.clone() else {
            let name = with_prefix(name)?;
            return Some(Naming { name, member: None });
        };
        member.family = with_prefix(&member.family)?;
        let name = member.name();
        let has_sound_labels = member
            .labels
            .iter()
            .all(|label| name::checked(&label.index).is_ok() && label.position < label.count)
            && member.family_size() <= MOST_STEPS;
        if !has_sound_labels || member.labels.is_empty() || name.contains(char::is_control) {
            return None;
        }
        let now = self.store.guess_next_timestamp();
        let definition = self.definitions.entry(member.family.clone());
        member.definition = *definition.or_insert(member.definition.min(now));
        let member = Some(member);
        Some(Naming { name, member })
    }
}
