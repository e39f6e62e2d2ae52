//! What goes out with some results: their blocks, and the names that their own runs gave those.
//!
//! Nothing here asks what a name means now, or for its latest run. So work that is added outside a
//! lineage changes nothing in its page or its archive.

use std::collections::{BTreeSet, HashMap, HashSet};

use fgdb_store::records::{Block, Category, Record, Run, Status};
use fgdb_store::syntax::name;
use fgdb_store::{Reader, Result, Walk};

use crate::views::block_names::{BlockName, BlockNames};
use crate::views::rosters::Rosters;
use crate::views::wanted::Wanted;

/// The wanted blocks with their ancestors and functions.
pub(crate) struct Lineage {
    /// The blocks, oldest first.
    pub(crate) blocks: Vec<Block>,
    /// The names of each block, by its `seq`.
    pub(crate) names: HashMap<i64, BlockNames>,
    /// The codes of the blocks with the modules that the runs have imported.
    pub(crate) modules: BTreeSet<String>,
}

/// A use of a name, by the user or by a run in the lineage.
#[derive(Default)]
struct Mention {
    name: String,
    /// The SHA-256 of the text whose line has the name as an input.
    text: Option<String>,
    /// The name meant the block at this time. Without it, what counts is when it first did.
    timestamp: Option<i64>,
    is_wanted: bool,
    /// The block was made under this name, and nothing in the lineage has used it.
    is_unused: bool,
}

/// Decides the names of each block. The blocks come newest first, so all mentions of a block are
/// known when its turn comes.
struct LineageNamer<'a> {
    store: &'a Reader,
    rosters: Rosters,
    /// For the code of each block that is still to come, the mentions of it.
    mentions: HashMap<String, Vec<Mention>>,
    /// The names that a wanted or a newer block has.
    taken: HashSet<(Category, String)>,
    /// The names under which the runs so far have read their inputs.
    read_names: HashSet<String>,
    /// For each family, the definition of the member that was met first.
    definitions: HashMap<String, i64>,
}

impl Lineage {
    pub(crate) fn of(store: &Reader, wanted: &[Wanted]) -> Result<Self> {
        let mut namer = LineageNamer::new(store, wanted);
        let mut lineage = Self {
            blocks: Vec::new(),
            names: HashMap::new(),
            modules: BTreeSet::new(),
        };
        for record in Walk::new(store, wanted.iter().map(|one| one.block.clone())).with_functions()
        {
            let record = record?;
            lineage
                .names
                .insert(record.block.seq, namer.names_of(&record)?);
            lineage
                .modules
                .extend(record.run.and_then(|run| run.record.modules));
            lineage.blocks.push(record.block);
        }
        lineage.blocks.sort_by_key(|block| block.seq);
        Ok(lineage)
    }
}

impl<'a> LineageNamer<'a> {
    fn new(store: &'a Reader, wanted: &[Wanted]) -> Self {
        let mut namer = Self {
            store,
            rosters: Rosters::default(),
            mentions: HashMap::new(),
            taken: HashSet::new(),
            read_names: HashSet::new(),
            definitions: HashMap::new(),
        };
        // Of two versions that are wanted under one name, the newer has it.
        let mut newest_first = Vec::from_iter(wanted);
        newest_first.sort_by_key(|one| -one.block.seq);
        for one in newest_first {
            let mention = Mention {
                name: one.name.clone(),
                text: None,
                timestamp: one.definition,
                is_wanted: namer.take(&one.block, &one.name),
                is_unused: false,
            };
            namer
                .mentions
                .entry(one.block.code.clone())
                .or_default()
                .push(mention);
        }
        namer
    }

    /// Gives the name to the block, and says whether it was still free.
    fn take(&mut self, block: &Block, name: &str) -> bool {
        self.taken.insert((block.category, name.into()))
    }

    fn names_of(&mut self, Record { block, run: maker }: &Record) -> Result<BlockNames> {
        let mut names = BlockNames::default();
        if block.is_modules() {
            return Ok(names);
        }
        for mention in self.take_mentions(block)? {
            let name = self.resolve(block, &mention)?;
            if let (Some(reuse), Some(maker)) = (&name.reuse, maker) {
                self.mention_inputs(reuse, maker);
            }
            let is_of_this_family = name.member.as_ref().is_none_or(|member| {
                let definition = self.definitions.entry(member.family.clone());
                *definition.or_insert(member.definition) == member.definition
            });
            // A later run has read an older block under this name, so the name had passed to that.
            let has_passed_on = mention.is_unused
                && block.category == Category::Data
                && self.read_names.contains(&mention.name);
            if is_of_this_family
                && !has_passed_on
                && (mention.is_wanted || self.take(block, &mention.name))
            {
                names.current.push(name);
            } else {
                names.former.push(mention.name);
                names.former_reuses.extend(name.reuse.map(|run| *run));
            }
        }
        if let Some(maker) = maker {
            self.mention_inputs(maker, maker);
            if let Some(function) = self.store.function_of(block, maker)? {
                self.mention(&function.code, &maker.function, maker);
            }
        }
        Ok(names)
    }

    /// One mention for each name that the block has in the lineage, its own among them.
    fn take_mentions(&mut self, block: &Block) -> Result<Vec<Mention>> {
        let own_name = name::fold(&block.name);
        let mut mentions = self.mentions.remove(&block.code).unwrap_or_default();
        mentions.push(Mention {
            name: own_name.clone(),
            is_unused: true,
            ..Mention::default()
        });
        // A line that gave an input by its code has that in the place of a name.
        let known = self.store.all_names(block)?;
        let mut seen = HashSet::new();
        mentions.retain(|one| {
            (one.name == own_name || known.contains(&one.name)) && seen.insert(one.name.clone())
        });
        Ok(mentions)
    }

    /// `maker` is the run that made the block. A run that reused the block may have read other
    /// blocks of the same content, which are no part of the lineage.
    fn mention_inputs(&mut self, run: &Run, maker: &Run) {
        let read = run.inputs.iter().zip(&run.input_names);
        for (input, (code, name)) in maker.inputs.iter().zip(read) {
            if input == code {
                self.mention(code, name, run);
                self.read_names.insert(name::fold(name));
            }
        }
    }

    fn mention(&mut self, code: &str, name: &str, reader: &Run) {
        let name = name::fold(name);
        let mentions = self.mentions.entry(code.into()).or_default();
        if mentions.last().is_some_and(|last| last.name == name) {
            return;
        }
        let finished = reader.finished.as_deref().unwrap_or_default();
        let finished = finished.parse::<jiff::Timestamp>().ok();
        mentions.push(Mention {
            name,
            text: reader.study.as_ref().map(|line| line.text.clone()),
            // A run's times are cut to the millisecond.
            timestamp: finished.map(|time| time.as_microsecond() + 999),
            ..Mention::default()
        });
    }

    /// Several runs may have given the block this name. The one that belongs to the lineage is that
    /// of the sweep which was read, or else the first from the same text, or else the first of all.
    fn resolve(&mut self, block: &Block, mention: &Mention) -> Result<BlockName> {
        let definitions = self.store.definitions_with(block, &mention.name)?;
        let was_read = |definition: &&i64| Some(**definition) <= mention.timestamp;
        let definition = definitions.iter().rfind(was_read).or(definitions.first());
        let mut member = None;
        if let Some(&definition) = definition {
            member = self
                .rosters
                .member(self.store, &mention.name, Some(definition))?;
        }
        let runs = self.store.runs_that_named(block, &mention.name)?;
        let is_own = |run: &Run| match &run.member {
            Some(member) => Some(&member.definition) == definition,
            None => {
                let started = run.started.as_deref().unwrap_or_default();
                let started = started.parse().map_or(0, jiff::Timestamp::as_microsecond);
                let text = run.study.as_ref().map(|line| &line.text);
                text == mention.text.as_ref() && Some(started) <= mention.timestamp
            }
        };
        let position = runs.iter().position(is_own).unwrap_or(0);
        let own = runs.into_iter().nth(position);
        Ok(BlockName {
            name: mention.name.clone(),
            member,
            reuse: own
                .filter(|run| run.status() == Status::Reused)
                .map(Box::new),
        })
    }
}
