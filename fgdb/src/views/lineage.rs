//! What goes out with some results: their blocks, and the names that their own runs gave those.
//!
//! Nothing here asks what a name means now, or for its latest run. So work that is added outside a
//! lineage changes nothing in its page or its archive.

use std::collections::{BTreeMap, HashMap, HashSet};

use fgdb_store::Reader;
use fgdb_store::index::history::Origin;
use fgdb_store::model::block::Block;
use fgdb_store::model::error::Result;
use fgdb_store::model::name;
use fgdb_store::model::run::{Run, Status};

use crate::views::block_names::{BlockName, BlockNames};
use crate::views::rosters::Rosters;
use crate::views::wanted::Wanted;

/// The wanted blocks with their ancestors, functions and modules, each by its `seq`.
pub(crate) struct Lineage(pub(crate) BTreeMap<i64, BlockNames>);

/// How a name comes into a lineage.
#[derive(Clone, Default)]
struct Mention {
    name: String,
    /// The SHA-256 of the text whose line has the name as an input.
    text: Option<String>,
    /// The name meant the block at this moment. Without it, what counts is when it first did.
    moment: Option<i64>,
    is_wanted: bool,
}

struct Walk<'a> {
    store: &'a Reader,
    rosters: Rosters,
    /// By `seq`. A block comes after all that it needs, so the last one has all its mentions.
    waiting: BTreeMap<i64, Vec<Mention>>,
    /// The names that a wanted or a newer block has, each with its category.
    taken: HashSet<(&'static str, String)>,
    /// For each family, the definition of the member that was met first.
    definitions: HashMap<String, i64>,
}

impl Lineage {
    pub(crate) fn of(store: &Reader, wanted: &[Wanted]) -> Result<Self> {
        let mut walk = Walk {
            store,
            rosters: Rosters::default(),
            waiting: BTreeMap::new(),
            taken: HashSet::new(),
            definitions: HashMap::new(),
        };
        // Of two versions that are wanted under one name, the newer has it.
        let mut newest_first = Vec::from_iter(wanted);
        newest_first.sort_by_key(|one| -one.block.seq);
        for one in newest_first {
            let is_wanted = walk.take(&one.block, &one.name);
            walk.waiting
                .entry(one.block.seq)
                .or_default()
                .push(Mention {
                    name: one.name.clone(),
                    text: None,
                    moment: one.definition,
                    is_wanted,
                });
        }
        let mut blocks = BTreeMap::new();
        while let Some((seq, mentions)) = walk.waiting.pop_last() {
            blocks.insert(seq, walk.visit(&store.by_seq(seq)?, mentions)?);
        }
        Ok(Self(blocks))
    }
}

impl Walk<'_> {
    /// Says whether the name was still free.
    fn take(&mut self, block: &Block, name: &str) -> bool {
        self.taken.insert((block.category.as_str(), name.into()))
    }

    fn visit(&mut self, block: &Block, mut mentions: Vec<Mention>) -> Result<BlockNames> {
        let mut names = BlockNames::default();
        if block.is_modules() {
            return Ok(names);
        }
        let own_name = name::fold(&block.name);
        mentions.push(Mention {
            name: own_name.clone(),
            ..Mention::default()
        });
        // A line that gave an input by its code has that in the place of a name.
        let known = self.store.all_names(block)?;
        let mut seen = HashSet::new();
        mentions.retain(|one| {
            (one.name == own_name || known.contains(&one.name)) && seen.insert(one.name.clone())
        });

        let maker = self.store.origin(block)?;
        for mention in mentions {
            let name = self.resolve(block, &mention)?;
            if let (Some(reuse), Some(maker)) = (&name.reuse, &maker) {
                self.mention_inputs(reuse, &maker.inputs);
            }
            let is_of_this_family = name.member.as_ref().is_none_or(|member| {
                let definition = self.definitions.entry(member.family.clone());
                *definition.or_insert(member.definition) == member.definition
            });
            if is_of_this_family && (mention.is_wanted || self.take(block, &mention.name)) {
                names.current.push(name);
            } else {
                names.former.push(mention.name);
            }
        }
        if let Some(Origin { run, inputs }) = maker {
            self.mention_inputs(&run, &inputs);
            if let Some(function) = self.store.function_of(block, &run)? {
                self.mention(&function, &run.request.function, &run);
            }
            if let Some(code) = &run.execution.modules {
                self.waiting.entry(self.store.block(code)?.seq).or_default();
            }
        }
        Ok(names)
    }

    /// `inputs` are those of the run that made the block. A run that reused it may have had other
    /// blocks of the same content, which are no part of the lineage.
    fn mention_inputs(&mut self, run: &Run, inputs: &[Block]) {
        let read = run.request.inputs.iter().zip(&run.request.input_names);
        for (input, (code, name)) in inputs.iter().zip(read) {
            if input.code == *code {
                self.mention(input, name, run);
            }
        }
    }

    fn mention(&mut self, block: &Block, name: &str, reader: &Run) {
        let finished = reader.execution.finished.as_deref().unwrap_or_default();
        let finished = finished.parse::<jiff::Timestamp>().ok();
        self.waiting.entry(block.seq).or_default().push(Mention {
            name: name::fold(name),
            text: reader.request.study.as_ref().map(|line| line.text.clone()),
            // A run's times are cut to the millisecond.
            moment: finished.map(|time| time.as_microsecond() + 999),
            is_wanted: false,
        });
    }

    /// Of the runs that gave the block this name, the lineage's own is that of the sweep which it
    /// read, or else the first of the text that it was run with, or else the first of all.
    fn resolve(&mut self, block: &Block, mention: &Mention) -> Result<BlockName> {
        let definitions = self.store.definitions_with(block, &mention.name)?;
        let was_read = |definition: &&i64| Some(**definition) <= mention.moment;
        let definition = definitions.iter().rfind(was_read).or(definitions.first());
        let mut member = None;
        if let Some(&definition) = definition {
            member = self
                .rosters
                .member(self.store, &mention.name, Some(definition))?;
        }
        let mut runs = self.store.runs_that_named(block, &mention.name)?;
        let is_own = |Origin { run, .. }: &Origin| match &run.request.member {
            Some(member) => Some(&member.definition) == definition,
            None => {
                let started = run.execution.started.as_deref().unwrap_or_default();
                let started = started.parse().map_or(0, jiff::Timestamp::as_microsecond);
                let text = run.request.study.as_ref().map(|line| &line.text);
                text == mention.text.as_ref() && Some(started) <= mention.moment
            }
        };
        let place = runs.iter().position(is_own).unwrap_or(0);
        let own = runs.drain(..).nth(place).map(|origin| Box::new(origin.run));
        Ok(BlockName {
            name: mention.name.clone(),
            member,
            reuse: own.filter(|run| run.status() == Status::Reused),
        })
    }
}
