//! Looks at each block of some lineages once, for a reason why it is out of date. Then it passes each
//! reason on to all that was made from that block.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet, VecDeque};

use fgdb_store::files::have_same_content;
use fgdb_store::places::was_received;
use fgdb_store::records::{Block, Category, Gathered, Member, Run, RunRecord};
use fgdb_store::syntax::{name, parse_member};
use fgdb_store::{Auditor, ErrorKind, Reader, Reference, Result, Walk, stop_if_cancelled};

use crate::config::Config;
use crate::observer::Observer;
use crate::plan::comparison::line_of;
use crate::views::status::Outdated;
use crate::views::status::edits::Edits;
use crate::views::status::rebound::Rebound;
use crate::views::status::studies::{LineReason, reasons_in_lines};

/// A block under one of its names. A name that has reused the block has a run of its own.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct NamedBlock {
    pub(super) name: String,
    pub(super) code: String,
}

/// What is known of one such block.
struct Node {
    named: NamedBlock,
    seq: i64,
    category: Category,
    reason: Option<String>,
    member: Option<Member>,
    /// The positions of the nodes that have read it.
    readers: Vec<usize>,
}

/// What has become of a block that runs have read under some name.
struct InputNow {
    /// The position of the node that stands for it now.
    node: usize,
    change: Option<InputChange>,
}

enum InputChange {
    /// The name means this block now, which has other content.
    NewerVersion(Box<Block>),
    NoMemberAnyMore,
}

struct Search<'a> {
    store: &'a Reader,
    observer: &'a dyn Observer,
    edits: Edits,
    rebound: Rebound,
    nodes: Vec<Node>,
    positions: HashMap<NamedBlock, usize>,
    /// By the code and the name that a run has recorded. A thousand runs may share each.
    inputs: HashMap<NamedBlock, InputNow>,
    /// By name, what `function_now` has found.
    functions: HashMap<String, Option<usize>>,
    /// For the code of a name's newer version, the codes in its lineage.
    lineages: HashMap<String, HashSet<String>>,
}

/// Those of the blocks that are out of date, in the same order.
pub(super) fn find_outdated(
    store: &Reader,
    named: Vec<NamedBlock>,
    config: &Config,
    observer: &dyn Observer,
) -> Result<Vec<Outdated>> {
    let mut search = Search {
        store,
        observer,
        edits: Edits::new(store),
        rebound: Rebound::default(),
        nodes: Vec::new(),
        positions: HashMap::new(),
        inputs: HashMap::new(),
        functions: HashMap::new(),
        lineages: HashMap::new(),
    };
    for one in named {
        search.node_of(one);
    }
    let asked_count = search.nodes.len();
    // Looking at a node adds its inputs at the end.
    let mut position = 0;
    while position < search.nodes.len() {
        stop_if_cancelled(&observer)?;
        search.examine(position)?;
        position += 1;
    }
    search.add_reasons_in_lines(config)?;

    let mut outdated = Vec::new();
    for node in search.nodes.into_iter().take(asked_count) {
        let Some(reason) = node.reason else {
            continue;
        };
        let mut block = store.block(&node.named.code)?;
        let source = search.edits.changed_source(store, &block, observer)?;
        block.name = node.named.name;
        outdated.push(Outdated {
            block,
            reason,
            source,
            member: node.member,
        });
    }
    Ok(outdated)
}

impl Search<'_> {
    /// The position of the block's node, which is added if it is new.
    fn node_of(&mut self, named: NamedBlock) -> usize {
        *self.positions.entry(named).or_insert_with_key(|named| {
            self.nodes.push(Node {
                named: named.clone(),
                seq: 0,
                category: Category::Data,
                reason: None,
                member: None,
                readers: Vec::new(),
            });
            self.nodes.len() - 1
        })
    }

    /// Looks for a reason in the block's own run, and notes what that has read.
    fn examine(&mut self, position: usize) -> Result {
        let NamedBlock { name, code } = self.nodes[position].named.clone();
        let block = self.store.block(&code)?;
        self.nodes[position].seq = block.seq;
        self.nodes[position].category = block.category;
        let Some(run) = self.store.origin_as(&name, &block)? else {
            // An input that was given by its code means the stored copy.
            if self.store.current_names(&block)?.contains(&name)
                && self
                    .edits
                    .changed_source(self.store, &block, self.observer)?
                    .is_some()
            {
                let reason = "its source has changed since it was added";
                self.nodes[position].reason = Some(reason.into());
            }
            return Ok(());
        };
        let mut reason = self.reason_in_run(&name, &block, &run)?;
        if let Some(function) = self.function_now(&run)? {
            self.nodes[function].readers.push(position);
        }
        let RunRecord {
            inputs,
            input_names,
            member,
            ..
        } = run.record;
        for (code, name) in inputs.into_iter().zip(input_names) {
            let recorded = NamedBlock { name, code };
            if !self.inputs.contains_key(&recorded) {
                let now = self.input_now(&recorded)?;
                self.inputs.insert(recorded.clone(), now);
            }
            self.nodes[self.inputs[&recorded].node]
                .readers
                .push(position);
            if reason.is_none() {
                reason = self.reason_in_input(&recorded, position)?;
            }
        }
        self.nodes[position].reason = reason;
        self.nodes[position].member = member;
        Ok(())
    }

    /// The node of the function that the run's line names now, if a study file has a line for that.
    fn function_now(&mut self, run: &Run) -> Result<Option<usize>> {
        let name = &run.function;
        if !self.functions.contains_key(name) {
            let mut node = None;
            if self.store.study_file(Category::Function, name)?.is_some()
                && let Some(Block { code, .. }) = self.store.by_name(Category::Function, name)?
            {
                node = Some(self.node_of(NamedBlock {
                    name: name.clone(),
                    code,
                }));
            }
            self.functions.insert(name.clone(), node);
        }
        Ok(self.functions[name])
    }

    /// A reason that does not depend on any one input.
    fn reason_in_run(&mut self, name: &str, block: &Block, run: &Run) -> Result<Option<String>> {
        if let Some(reason) = self.tidied_away(block)? {
            return Ok(Some(reason));
        }
        if let Some(reason) = self.changed_code(block, run)? {
            return Ok(Some(reason));
        }
        if let Some(failed) = self.store.latest_failure_of(name)?
            && self
                .store
                .current_names(block)?
                .iter()
                .any(|own| own == name)
        {
            return Ok(Some(format!("its latest run, `{failed}`, failed")));
        }
        for gathered in &run.gathered {
            if self.has_other_members(run, gathered)? {
                let name = &gathered.name;
                return Ok(Some(format!("its input `{name}` has other members now")));
            }
        }
        Ok(None)
    }

    fn input_now(&mut self, recorded: &NamedBlock) -> Result<InputNow> {
        let input = self.store.block(&recorded.code)?;
        let mut named = recorded.clone();
        let mut change = None;
        if let Some(name) = self.name_here(&name::fold(&recorded.name), &input)? {
            match self.current(&name)? {
                Some(current) if have_same_content(&current, &input) => named.code = current.code,
                Some(current) => change = Some(InputChange::NewerVersion(Box::new(current))),
                None if parse_member(&name).is_some() => {
                    change = Some(InputChange::NoMemberAnyMore)
                }
                // The name was dropped, and the block that was read is still what it was.
                None => {}
            }
            named.name = name;
        }
        let node = self.node_of(named);
        Ok(InputNow { node, change })
    }

    /// Why the node at `reader` is out of date, if that input has changed.
    fn reason_in_input(&mut self, recorded: &NamedBlock, reader: usize) -> Result<Option<String>> {
        let result = &self.nodes[reader].named;
        let InputNow { node, change } = &self.inputs[recorded];
        let name = &self.nodes[*node].named.name;
        match change {
            None => Ok(None),
            Some(InputChange::NoMemberAnyMore) => {
                Ok(Some(format!("its input `{name}` is no member any more")))
            }
            Some(InputChange::NewerVersion(newer)) => {
                if self.rebound.is_around(self.store, name, &result.name)? {
                    return Ok(None);
                }
                if !self.lineages.contains_key(&newer.code) {
                    let walk = Walk::new(self.store, [Block::clone(newer)]);
                    let codes = walk.map(|record| Ok(record?.block.code));
                    self.lineages
                        .insert(newer.code.clone(), codes.collect::<Result<_>>()?);
                }
                // As in `y=f(y)`, the newer version may have been made from this very result.
                let is_made_from_result = self.lineages[&newer.code].contains(&result.code);
                Ok((!is_made_from_result)
                    .then(|| format!("its input `{name}` has a newer version")))
            }
        }
    }

    /// The name whose versions count for a block that a run called `name`. A block that was given
    /// by its code has none, and one from an archive may have got a prefix, or no name at all.
    fn name_here(&self, name: &str, block: &Block) -> Result<Option<String>> {
        let names = self.store.all_names(block)?;
        if names.iter().any(|own| own == name) {
            return Ok(Some(name.into()));
        }
        if !was_received(block) {
            return Ok(None);
        }
        if let Some(with_prefix) = names.into_iter().find(|own| own.ends_with(name)) {
            return Ok(Some(with_prefix));
        }
        let came_with_it =
            |current: Block| current.created > block.created && was_received(&current);
        let current = self.store.by_name(block.category, name)?;
        Ok(current.is_some_and(came_with_it).then(|| name.into()))
    }

    /// Says so if the tidying of another copy has taken the block's files.
    fn tidied_away(&self, block: &Block) -> Result<Option<String>> {
        if !self.store.is_kept_despite_tidying(block)? {
            return Ok(None);
        }
        let damage = Auditor::new(self.store, &self.observer).first_damage(block)?;
        Ok(damage
            .filter(|one| one.was_tidied)
            .and_then(|one| one.likely_cause()))
    }

    /// What has become of the run's function, and of the files that it used.
    fn changed_code(&mut self, block: &Block, run: &Run) -> Result<Option<String>> {
        let code = run.function_code.as_deref().unwrap_or_default();
        let Some(mut function) = self.store.by_code(code)? else {
            return Ok(None);
        };
        if let Some(name) = self.name_here(&run.function, &function)?
            && let Some(current) = self.store.by_name(Category::Function, &name)?
        {
            if !have_same_content(&function, &current) {
                return Ok(Some(format!("its function `{name}` has a newer version")));
            }
            if self
                .edits
                .changed_source(self.store, &current, self.observer)?
                .is_some()
            {
                return Ok(Some(format!(
                    "the source of its function `{name}` has changed"
                )));
            }
            function = current;
        }
        let Some(environment) = &run.environment else {
            return Ok(None);
        };
        let file =
            self.edits
                .changed_file(self.store, &function, environment, was_received(block))?;
        Ok(file.map(|file| format!("{} has changed", file.display())))
    }

    /// Whether the family has gained members. Those that have gone are noticed one by one.
    fn has_other_members(&self, run: &Run, gathered: &Gathered) -> Result<bool> {
        let mut inputs = run.inputs.iter().zip(&run.input_names);
        let Some((code, name)) = inputs.nth(gathered.first) else {
            return Ok(false);
        };
        // In a run from an archive, the family's name may mean another family here.
        if !self
            .store
            .all_names(&self.store.block(code)?)?
            .contains(name)
        {
            return Ok(false);
        }
        let count = self
            .store
            .count_members(&Reference::parse(&gathered.name))?;
        Ok(count.is_some_and(|count| count != gathered.labels.len()))
    }

    fn current(&self, name: &str) -> Result<Option<Block>> {
        match self.store.resolve(&[Category::Data], name) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            found => found,
        }
    }

    /// Adds what the study files say, and passes every reason on.
    fn add_reasons_in_lines(&mut self, config: &Config) -> Result {
        // A line says nothing of an earlier version.
        let (mut positions, mut blocks) = (Vec::new(), Vec::new());
        let mut is_governed = HashMap::new();
        for (position, node) in self.nodes.iter().enumerate() {
            let NamedBlock { name, code } = &node.named;
            let is_governed = match is_governed.entry((node.category.as_str(), line_of(name).0)) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(slot) => {
                    let file = self.store.study_file(node.category, &slot.key().1)?;
                    *slot.insert(file.is_some())
                }
            };
            if is_governed && node.reason.is_none() {
                let block = self.store.block(code)?;
                if self.store.current_names(&block)?.contains(name) {
                    positions.push(position);
                    blocks.push(Block {
                        name: name.clone(),
                        ..block
                    });
                }
            }
        }
        let mut unknown = Vec::new();
        for (position, reason) in positions
            .into_iter()
            .zip(reasons_in_lines(self.store, &blocks, config)?)
        {
            match reason {
                Some(LineReason::Changed(reason)) => self.nodes[position].reason = Some(reason),
                Some(LineReason::Unknown(reason)) => unknown.push((position, reason)),
                None => {}
            }
        }
        self.spread_reasons();
        for (position, reason) in unknown {
            self.nodes[position].reason.get_or_insert(reason);
        }
        self.spread_reasons();
        Ok(())
    }

    fn spread_reasons(&mut self) {
        let mut outdated = Vec::from_iter(0..self.nodes.len());
        outdated.retain(|&position| self.nodes[position].reason.is_some());
        outdated.sort_by_key(|&position| self.nodes[position].seq);
        let mut outdated = VecDeque::from(outdated);
        while let Some(position) = outdated.pop_front() {
            let Node {
                category, named, ..
            } = &self.nodes[position];
            let role = if *category == Category::Function {
                "function"
            } else {
                "input"
            };
            let reason = format!("its {role} `{}` is out of date", named.name);
            for reader in std::mem::take(&mut self.nodes[position].readers) {
                if self.nodes[reader].reason.is_none() {
                    self.nodes[reader].reason = Some(reason.clone());
                    outdated.push_back(reader);
                }
            }
        }
    }
}
