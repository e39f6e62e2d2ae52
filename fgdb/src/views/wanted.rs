//! The blocks that a user has asked for. By reuse a block can have the names of several studies, so
//! what is sent on of it depends on the name by which it was asked for.

use fgdb_store::records::Block;
use fgdb_store::syntax::name;
use fgdb_store::{Reader, Reference, Result, Selected};

pub(crate) struct Wanted {
    pub(crate) block: Block,
    /// The name in the reference, folded. For a code or an earlier version it is the block's own.
    pub(crate) name: String,
    /// If the reference has a `*`, the definition of its family.
    pub(crate) definition: Option<i64>,
}

impl Wanted {
    /// A reference with a `*` gives its members in sweep order, and fails if one is missing.
    pub(crate) fn find_all(store: &Reader, references: &[String]) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for reference in references {
            all.extend(Self::selected_by(store, &Reference::parse(reference))?);
        }
        Ok(all)
    }

    fn selected_by(store: &Reader, reference: &Reference) -> Result<Vec<Self>> {
        let selection = store.select(reference)?.whole()?;
        let definition = selection.roster.map(|roster| roster.family.definition);
        let mut wanted = Vec::new();
        for Selected { code, name } in selection.blocks {
            let block = store.block(&code)?;
            wanted.push(Self {
                name: name.unwrap_or_else(|| name::fold(&block.name)),
                block,
                definition,
            });
        }
        Ok(wanted)
    }
}
