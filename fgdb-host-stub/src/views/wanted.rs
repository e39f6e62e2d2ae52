//! The blocks that a user has asked for. By reuse a block can have the names of several studies, so
//! what is sent on of it depends on the name by which it was asked for.

use std::collections::HashSet;

use fgdb_store::Reader;
use fgdb_store::index::history::Origin;
use fgdb_store::model::block::Block;
use fgdb_store::model::error::Result;
use fgdb_store::model::family::member_name;
use fgdb_store::model::name;
use fgdb_store::model::run::Status;
use fgdb_store::references::pattern::parse_member;

pub(crate) struct Wanted {
    pub(crate) block: Block,
    /// The name in the reference, folded. For a code or an earlier version it is the block's own.
    pub(crate) name: String,
}

impl Wanted {
    pub(crate) fn find(store: &Reader, reference: &str) -> Result<Self> {
        let block = store.find(reference)?;
        let mut name = name::fold(reference);
        if let Some((family, values)) = parse_member(&name) {
            name = member_name(&family, values.iter().map(String::as_str));
        }
        if !store.current_names(&block)?.contains(&name) {
            name = name::fold(&block.name);
        }
        Ok(Self { block, name })
    }

    /// A reference with a `*` gives its members in sweep order, and fails if one is missing.
    pub(crate) fn find_all(store: &Reader, references: &[String]) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for reference in references {
            let Some((_, chosen)) = store.find_members(reference)? else {
                all.push(Self::find(store, reference)?);
                continue;
            };
            for (name, code) in chosen.all_members()? {
                let block = store.block(&code)?;
                all.push(Self { block, name });
            }
        }
        Ok(all)
    }
}

/// The names under which blocks take part in some lineages.
pub(crate) struct LineageNames(HashSet<(i64, String)>);

impl LineageNames {
    /// From each name, the way leads through the run that gave it, and the run that made its block.
    pub(crate) fn of(store: &Reader, wanted: &[Wanted]) -> Result<Self> {
        let mut names = HashSet::new();
        let mut waiting = Vec::new();
        for Wanted { block, name } in wanted {
            waiting.push((block.seq, name.clone()));
        }
        while let Some((seq, name)) = waiting.pop() {
            if !names.insert((seq, name.clone())) {
                continue;
            }
            let block = store.by_seq(seq)?;
            waiting.push((seq, name::fold(&block.name)));
            let mut origins = Vec::from_iter(store.origin_as(&name, &block)?);
            if origins
                .iter()
                .any(|origin| origin.run.status() == Status::Reused)
            {
                origins.extend(store.origin(&block)?);
            }
            for Origin { run, inputs } in origins {
                for (input, name) in inputs.iter().zip(&run.request.input_names) {
                    waiting.push((input.seq, name::fold(name)));
                }
            }
        }
        Ok(Self(names))
    }

    pub(crate) fn has(&self, block: &Block, folded_name: &str) -> bool {
        self.0.contains(&(block.seq, folded_name.into()))
    }
}
