//! Prints a list of steps with one line for each family.

use std::collections::{HashMap, VecDeque};

use fgdb_host::Member;
use serde::Serialize;

use crate::cli::console::Console;
use crate::wording::plural;

/// A family's line stands where its first member would, so later lines wait until it is complete.
pub(super) struct Folded<'a> {
    console: &'a Console,
    shows_members: bool,
    waiting: VecDeque<FoldedItem>,
    /// The families that have a place in `waiting`.
    groups: HashMap<Key, FamilySummary>,
}

/// A step that makes a member, and how it shows in its family's line.
pub(super) struct Part<'a> {
    pub(super) member: &'a Member,
    /// What stands before the family's notation. That of its first member is used.
    pub(super) lead: String,
    /// The word under which it is counted; empty if it needs none.
    pub(super) outcome: String,
    /// What ends the family's line. That of its first member is used.
    pub(super) notes: String,
    /// Whether it has a line of its own all the same, as a failure does.
    pub(super) stands_out: bool,
}

enum FoldedItem {
    Line(String),
    Family(Key),
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    definition: i64,
    family: String,
}

struct FamilySummary {
    title: String,
    notes: String,
    size: usize,
    count: usize,
    /// In the order in which they were first seen.
    outcomes: Vec<(String, usize)>,
    /// The line of its first member, which is shown if that stays the only one.
    first_line: Option<String>,
}

impl<'a> Folded<'a> {
    pub(super) fn new(console: &'a Console, shows_members: bool) -> Self {
        Self {
            console,
            shows_members: shows_members || console.json,
            waiting: VecDeque::new(),
            groups: HashMap::new(),
        }
    }

    pub(super) fn is_folding(&self) -> bool {
        !self.shows_members
    }

    /// `value` and `line` are what the step prints by itself.
    pub(super) fn add(&mut self, value: &impl Serialize, line: String, part: Option<Part>) {
        if self.shows_members {
            return self.console.result(value, line);
        }
        match part {
            Some(part) => self.add_member(line, part),
            None => self.waiting.push_back(FoldedItem::Line(line)),
        }
        self.print_while(|group| group.count == group.size);
    }

    pub(super) fn finish(mut self) {
        self.print_while(|_| true);
    }

    fn add_member(&mut self, line: String, part: Part) {
        let member = part.member;
        let key = Key {
            definition: member.definition,
            family: member.family.clone(),
        };
        let group = self.groups.entry(key.clone()).or_insert_with(|| {
            self.waiting.push_back(FoldedItem::Family(key));
            FamilySummary {
                title: part.lead + &member.line,
                notes: part.notes,
                size: member.family_size(),
                count: 0,
                outcomes: Vec::new(),
                first_line: (!part.stands_out).then(|| line.clone()),
            }
        });
        group.count(part.outcome);
        if part.stands_out {
            self.waiting.push_back(FoldedItem::Line(line));
        }
    }

    fn print_while(&mut self, is_complete: impl Fn(&FamilySummary) -> bool) {
        while let Some(entry) = self.waiting.front() {
            match entry {
                FoldedItem::Line(line) => self.console.say(line),
                FoldedItem::Family(key) if is_complete(&self.groups[key]) => {
                    self.console.say(self.groups[key].line());
                    self.groups.remove(key);
                }
                FoldedItem::Family(_) => return,
            }
            self.waiting.pop_front();
        }
    }
}

impl FamilySummary {
    fn count(&mut self, outcome: String) {
        self.count += 1;
        match self
            .outcomes
            .iter_mut()
            .find(|(known, _)| *known == outcome)
        {
            Some((_, count)) => *count += 1,
            None if outcome.is_empty() => {}
            None => self.outcomes.push((outcome, 1)),
        }
    }

    fn line(&self) -> String {
        if let (1, Some(line)) = (self.count, &self.first_line) {
            return line.clone();
        }
        let mut remark = plural(self.size, "step");
        if self.count != self.size {
            remark = format!("{} of {remark}", self.count);
        }
        let counted = |(outcome, count): &(String, usize)| format!("{count} {outcome}");
        let outcomes: Vec<_> = self.outcomes.iter().map(counted).collect();
        if !outcomes.is_empty() {
            remark += &format!(": {}", outcomes.join(", "));
        }
        format!("{}  ({remark}){}", self.title, self.notes)
    }
}
