//! The names that a page or an archive gives one block.

use fgdb_store::records::{Block, Member, Run};
use fgdb_store::syntax::name;
use fgdb_store::{Reader, Result};

use crate::views::rosters::Rosters;

#[derive(Clone, Default)]
pub(crate) struct BlockNames {
    /// The names that mean the block.
    pub(crate) current: Vec<BlockName>,
    /// The folded names that it has lost.
    pub(crate) former: Vec<String>,
    /// The runs that reused it for those.
    pub(crate) former_reuses: Vec<Run>,
}

#[derive(Clone)]
pub(crate) struct BlockName {
    /// It is folded.
    pub(crate) name: String,
    pub(crate) member: Option<Member>,
    /// The run that reused the block for this name, unless the block was made under it.
    pub(crate) reuse: Option<Box<Run>>,
}

impl BlockNames {
    /// All that the block has in the store, each with its latest run. The latest comes first.
    pub(crate) fn in_store(store: &Reader, rosters: &mut Rosters, block: &Block) -> Result<Self> {
        let mut not_reused = store.current_names(block)?;
        let mut former = store.all_names(block)?;
        former.retain(|name| !not_reused.contains(name));
        let mut names = Vec::new();
        let mut former_reuses = Vec::new();
        for run in store.reuses_of(block)? {
            let name = name::fold(&run.name);
            if let Some(place) = not_reused.iter().position(|other| *other == name) {
                names.push((not_reused.remove(place), Some(Box::new(run))));
            } else {
                former_reuses.push(run);
            }
        }
        names.extend(not_reused.into_iter().map(|name| (name, None)));
        let mut current = Vec::new();
        for (name, reuse) in names {
            current.push(BlockName {
                member: rosters.member(store, &name, None)?,
                name,
                reuse,
            });
        }
        Ok(Self {
            current,
            former,
            former_reuses,
        })
    }
}
