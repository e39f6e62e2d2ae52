//! What the name of an input means at some line: an earlier line's result, or else a stored one.

use std::collections::HashMap;
use std::rc::Rc;

use fgdb_store::records::{Category, Family, Roster};
use fgdb_store::syntax::{Parsed, Subscript, name};
use fgdb_store::{Error, ErrorKind, Reader, Result};

use crate::plan::data_lines::DataLine;
use crate::plan::selection::{Input, Members, Readable};
use crate::plan::shape::Shape;
use crate::plan::sweep::select;
use crate::plan::syntax::parser::{Operation, Reference};
use crate::plan::{InputSource, Line};

pub(super) struct Scope<'a, 's> {
    store: &'s Reader,
    /// What each name means that a line has bound so far.
    results: HashMap<&'a str, Input>,
    /// The families that earlier lines define.
    planned: HashMap<&'a str, Rc<Readable>>,
    /// The families that were read from the store so far.
    stored: HashMap<String, Rc<Readable>>,
}

impl<'a, 's> Scope<'a, 's> {
    pub(super) fn new(store: &'s Reader) -> Self {
        Self {
            store,
            results: HashMap::new(),
            planned: HashMap::new(),
            stored: HashMap::new(),
        }
    }

    pub(super) fn bind(&mut self, line: &Line<'a>) {
        let name = line.operation.output.as_str();
        let first = line.steps.start;
        if let Some(sweep) = &line.sweep {
            let family = Readable {
                shape: Rc::clone(&sweep.shape),
                members: Members::Planned { first },
            };
            self.planned.insert(name, Rc::new(family));
        } else {
            self.results.insert(name, Input::Step(first));
        }
    }

    /// `line` is its position in the plan's `data`.
    pub(super) fn bind_files(&mut self, data: &DataLine<'a>, line: usize) {
        let name = data.source.name.text.as_str();
        if let Some(shape) = &data.shape {
            let family = Readable {
                shape: Rc::clone(shape),
                members: Members::Files { line },
            };
            self.planned.insert(name, Rc::new(family));
        } else {
            self.results.insert(name, Input::File { line, file: 0 });
        }
    }

    /// The stored family that a line of that name would replace.
    pub(super) fn replaced_family(&self, name: &str) -> Result<Option<Roster>> {
        if self.planned.contains_key(name) {
            return Ok(None);
        }
        self.store.roster_of(name)
    }

    /// The id of the last step so far that binds the same name. Members need no such order,
    /// since each belongs to its own definition.
    pub(super) fn last_binder(&self, operation: &Operation) -> Option<usize> {
        match self.results.get(&*operation.output) {
            Some(&Input::Step(step_id)) if operation.indices.is_empty() => Some(step_id),
            _ => None,
        }
    }

    pub(super) fn is_family(&self, name: &str) -> Result<bool> {
        Ok(self.planned.contains_key(name) || self.store.family(name)?.is_some())
    }

    pub(super) fn source(
        &mut self,
        operation: &Operation,
        reference: &Reference,
    ) -> Parsed<InputSource> {
        let name = &reference.name;
        let at_name = |error| name.blame(error);
        if reference.subscripts.is_empty() {
            return self
                .single(&name.text)
                .map(InputSource::One)
                .map_err(at_name);
        }
        let family = match self.planned.get(&*name.text) {
            Some(family) => Rc::clone(family),
            None => {
                let family = self.stored_family(&name.text).map_err(at_name)?;
                // One member can be read even if others were never run.
                if let Some(values) = only_values(operation, reference)
                    && let Ok(block) = self.store.member(&family, &values)
                {
                    return Ok(InputSource::One(Input::Stored(block.code)));
                }
                self.read_family(family).map_err(at_name)?
            }
        };
        select(operation, reference, family).map(InputSource::Members)
    }

    fn single(&self, reference: &str) -> Result<Input> {
        let is_stored_code = name::is_code(reference) && self.store.by_code(reference)?.is_some();
        if !is_stored_code && let Some(input) = self.results.get(reference) {
            return Ok(input.clone());
        }
        if let Some(block) = self.store.resolve(&[Category::Data], reference)? {
            return Ok(Input::Stored(block.code));
        }
        if let Some(family) = self.planned.get(reference) {
            let title = family.shape.title();
            let message = format!("`{title}` is a family, not a single block");
            let hint = "give an index, a value or `*` in brackets for each of its indices";
            return Err(Error::of(ErrorKind::NotFound, message).with_hint(hint));
        }
        let unstored = self.results.keys().copied();
        let error = self.store.unknown(&[Category::Data], reference, unstored);
        let is_number = reference.parse::<f64>().is_ok() && reference.len() < name::HEAD;
        if is_number {
            let hint = format!("a parameter is given by name, as in `n={reference}`");
            return Err(error.with_hint(hint));
        }
        Err(error)
    }

    fn stored_family(&self, name: &str) -> Result<Family> {
        if let Some(family) = self.store.family(name)? {
            return Ok(family);
        }
        let hint = if self.single(name).is_ok() {
            format!("`{name}` is a single block, so it takes no brackets")
        } else if let Some(near) = name::nearest(name, self.planned.keys().copied()) {
            format!("did you mean `{near}`?")
        } else {
            format!("a line such as `{name}[seed]=f0(seed=[1..200])` defines one")
        };
        let message = format!("no family is named `{name}`");
        Err(Error::of(ErrorKind::NotFound, message).with_hint(hint))
    }

    fn read_family(&mut self, family: Family) -> Result<Rc<Readable>> {
        if let Some(known) = self.stored.get(&family.name) {
            return Ok(Rc::clone(known));
        }
        let name = family.name.clone();
        let roster = self.store.roster(family)?;
        let readable = Rc::new(Readable {
            shape: Rc::new(Shape::of_known_values(&roster)),
            members: Members::Stored(roster),
        });
        self.stored.insert(name, Rc::clone(&readable));
        Ok(readable)
    }
}

/// The values in an input's brackets, unless they have an index or a `*` too.
fn only_values(operation: &Operation, reference: &Reference) -> Option<Vec<String>> {
    let is_index = |text: &str| operation.indices.iter().any(|index| index.text == text);
    let value = |subscript: &Subscript| match subscript {
        Subscript::Bare(word) if is_index(&word.text) => None,
        Subscript::Bare(word) | Subscript::Quoted(word) => Some(word.text.clone()),
        Subscript::All { .. } => None,
    };
    reference.subscripts.iter().map(value).collect()
}
