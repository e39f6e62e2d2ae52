//! The blocks that a user has asked for. By reuse a block can have the names of several studies, so
//! what is sent on of it depends on the name by which it was asked for.

use fgdb_store::Reader;
use fgdb_store::model::block::Block;
use fgdb_store::model::error::Result;
use fgdb_store::model::name;

pub(crate) struct Wanted {
    pub(crate) block: Block,
    /// The name in the reference, folded. For a code or an earlier version it is the block's own.
    pub(crate) name: String,
    /// If the reference has a `*`, the definition of its family.
    pub(crate) definition: Option<i64>,
}

impl Wanted {
    pub(crate) fn find(store: &Reader, reference: &str) -> Result<Self> {
        let block = store.find(reference)?;
        let name = store.name_in(reference, &block)?;
        Ok(Self {
            name: name.unwrap_or_else(|| name::fold(&block.name)),
            block,
            definition: None,
        })
    }

    /// A reference with a `*` gives its members in sweep order, and fails if one is missing.
    pub(crate) fn find_all(store: &Reader, references: &[String]) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for reference in references {
            let Some((roster, chosen)) = store.find_members(reference)? else {
                all.push(Self::find(store, reference)?);
                continue;
            };
            for (name, code) in chosen.all_members()? {
                all.push(Self {
                    block: store.block(&code)?,
                    name,
                    definition: Some(roster.family.definition),
                });
            }
        }
        Ok(all)
    }
}
