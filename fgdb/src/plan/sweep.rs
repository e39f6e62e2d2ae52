//! Finds the values of a line's indices, and checks its inputs' brackets against them.

use std::rc::Rc;

use fgdb_block::host::SEED;
use fgdb_store::records::Choice;
use fgdb_store::syntax::{
    Mistake, Parsed, Subscript, Word, choices, for_each_index, in_brackets, misfit,
};
use fgdb_store::{Error, Result, listed};

use crate::blocks::function::Function;
use crate::plan::InputSource;
use crate::plan::selection::{Members, Pick, Readable, Selection};
use crate::plan::shape::{Axis, Labels, Shape};
use crate::plan::syntax::brackets::Item;
use crate::plan::syntax::parser::{Operation, Param, Reference, Value};

/// Reads the brackets of an input that refers to `family`.
pub(super) fn select(
    operation: &Operation,
    reference: &Reference,
    family: Rc<Readable>,
) -> Parsed<Selection> {
    let shape = &family.shape;
    let at_name = |error| reference.name.blame(error);
    let subscripts = for_each_index(&reference.subscripts, shape.axes.len())
        .ok_or_else(|| at_name(misfit(reference, shape.title())))?;
    let own_index = |word: &Word| {
        operation
            .indices
            .iter()
            .position(|own| own.text == word.text)
    };
    // The line would otherwise sweep over only the values that were reached.
    if let Members::Stored(roster) = &family.members
        && !roster.knows_all_values()
    {
        let choices = choices(&subscripts, |word| own_index(word).is_some());
        roster.choose(&choices).require_all().map_err(at_name)?;
    }
    let mut picks = Vec::new();
    for (subscript, axis) in subscripts.iter().zip(&shape.axes) {
        picks.push(match subscript {
            Subscript::All { .. } => Pick::All,
            Subscript::Bare(word) if let Some(own) = own_index(word) => {
                refuse_swapped(word, axis, shape)?;
                Pick::Index(own)
            }
            Subscript::Bare(word) | Subscript::Quoted(word) => {
                let position = axis.labels.position(&word.text);
                Pick::Fixed(position.ok_or_else(|| no_such_value(word, axis, shape))?)
            }
        });
    }
    Ok(Selection { family, picks })
}

/// An index may be given another name, but one that is another's would mislabel every member.
fn refuse_swapped(word: &Word, axis: &Axis, shape: &Shape) -> Parsed<()> {
    if word.text == axis.index || !shape.indices().contains(&word.text) {
        return Ok(());
    }
    let (title, index) = (shape.title(), &axis.index);
    let message = format!("`{}` stands where `{title}` has `{index}`", word.text);
    Err(Mistake::new(word.column, message).with_hint("keep the order of the family's indices"))
}

fn no_such_value(Word { text, column }: &Word, axis: &Axis, shape: &Shape) -> Mistake {
    let (title, index) = (shape.title(), &axis.index);
    let message =
        format!("`{text}` is no index of the result, and no value of `{index}` in `{title}`");
    let hint = if shape.indices().contains(text) {
        format!("give the result the index `{text}`, or write `*` to merge over it")
    } else {
        let values = axis.labels.in_order.iter().map(|value| in_brackets(value));
        format!("its values are {}", listed(values.collect()))
    };
    Mistake::new(*column, message).with_hint(&hint)
}

/// Where the values of an index come from.
enum LabelSource<'a> {
    List(&'a [Item]),
    Input(&'a Rc<Labels>),
}

/// An input's use of an index.
struct IndexUse<'a> {
    reference: &'a Reference,
    column: usize,
    labels: &'a Rc<Labels>,
}

/// The shape of a line that has indices. `room` is how many steps it may have.
pub(super) fn shape_of(
    operation: &Operation,
    function: &Function,
    sources: &[InputSource],
    room: usize,
) -> Parsed<Shape> {
    refuse_lists_without_index(operation)?;
    refuse_unseen_parameters(operation, function)?;
    let mut origins = Vec::new();
    let mut size: usize = 1;
    for (position, index) in operation.indices.iter().enumerate() {
        let uses = uses_of(position, operation, sources);
        let origin = origin_of(index, operation, &uses)?;
        size = size.saturating_mul(match origin {
            LabelSource::List(items) => {
                items.iter().map(Item::count).fold(0, usize::saturating_add)
            }
            LabelSource::Input(labels) => labels.len(),
        });
        origins.push((origin, uses));
    }
    if size > room {
        return Err(too_many_steps(operation.indices[0].column));
    }
    let mut axes = Vec::new();
    for (index, (origin, uses)) in operation.indices.iter().zip(origins) {
        let labels = match origin {
            LabelSource::List(items) => Rc::new(expand(items, &index.text, function)?),
            LabelSource::Input(labels) => Rc::clone(labels),
        };
        for one in &uses {
            require_agreement(index, &labels, &origin, &uses[0], one)?;
        }
        let index = index.text.clone();
        axes.push(Axis { index, labels });
    }
    let family = operation.output.clone();
    Ok(Shape { family, axes })
}

pub(super) fn too_many_steps(column: usize) -> Mistake {
    let message = "with this line there are more steps than the limit of 1,000,000";
    let hint = "shorten a list, or let each step do more of the work";
    Mistake::new(column, message).with_hint(hint)
}

fn refuse_lists_without_index(operation: &Operation) -> Parsed<()> {
    for Param { name, value } in &operation.params {
        let is_index = operation
            .indices
            .iter()
            .any(|index| index.text == name.text);
        if matches!(value, Value::List(_)) && !is_index {
            let message = format!("`{}` has a list, but is no index of the result", name.text);
            let hint = "add it in the result's brackets, or quote the list to pass it as text";
            return Err(Mistake::new(name.column, message).with_hint(hint));
        }
    }
    Ok(())
}

/// `x[n=1..3]=f0()` looks like a sweep over `n`, but would run with its default each time.
fn refuse_unseen_parameters(operation: &Operation, function: &Function) -> Parsed<()> {
    for Word { text, column } in &operation.indices {
        let may_take = text == SEED || function.parameter(text).is_some();
        if may_take && operation.replicates_of(text).is_some() {
            let name = &function.block.name;
            let message = format!("`{name}` would not see these values of `{text}`");
            let hint = format!(
                "to pass them, write `y[{text}]={name}({text}=[...])`; for replicates, give the \
                 index another name"
            );
            return Err(Mistake::new(*column, message).with_hint(&hint));
        }
    }
    Ok(())
}

fn uses_of<'a>(
    index: usize,
    operation: &'a Operation,
    sources: &'a [InputSource],
) -> Vec<IndexUse<'a>> {
    let mut uses = Vec::new();
    for (source, reference) in sources.iter().zip(&operation.inputs) {
        let InputSource::Members(Selection { family, picks }) = source else {
            continue;
        };
        for (position, pick) in picks.iter().enumerate() {
            if *pick == Pick::Index(index) {
                uses.push(IndexUse {
                    reference,
                    column: reference.subscripts[position].column(),
                    labels: &family.shape.axes[position].labels,
                });
            }
        }
    }
    uses
}

fn origin_of<'a>(
    index: &Word,
    operation: &'a Operation,
    uses: &[IndexUse<'a>],
) -> Parsed<LabelSource<'a>> {
    let Word { text, column } = index;
    let param = operation
        .params
        .iter()
        .find(|param| param.name.text == *text);
    if let Some(items) = operation.replicates_of(text) {
        if let Some(param) = param {
            let message = format!("`{text}` has its values in the result's brackets already");
            let hint =
                "the block does not see such an index; to pass it, give only the parameter a list";
            return Err(Mistake::new(param.name.column, message).with_hint(hint));
        }
        return Ok(LabelSource::List(items));
    }
    if let Some(Value::List(items)) = param.map(|param| &param.value) {
        return Ok(LabelSource::List(items));
    }
    if let Some(first) = uses.first() {
        return Ok(LabelSource::Input(first.labels));
    }
    let message = format!("the index `{text}` gets its values from no list and no input");
    let hint = format!(
        "give the parameter a list, as in `{text}=[1..10]`; use the index in an input, as in \
         `x[{text}]`; or for replicates write `{text}=1..10` in the result's brackets"
    );
    Err(Mistake::new(*column, message).with_hint(&hint))
}

fn expand(items: &[Item], index: &str, function: &Function) -> Parsed<Labels> {
    let mut labels = Labels::default();
    for item in items {
        for value in item.expand() {
            let value = function.as_passed(index, value);
            let shown = in_brackets(&value);
            if !labels.push(value) {
                let message = format!("the value `{shown}` is in this list twice");
                let hint =
                    "each value names one member; for replicates, add an index such as `rep=1..10`";
                return Err(Mistake::new(item.column, message).with_hint(hint));
            }
        }
    }
    Ok(labels)
}

/// A list may pick some of an input's values, but two inputs must have the same.
fn require_agreement(
    index: &Word,
    labels: &Labels,
    origin: &LabelSource,
    first: &IndexUse,
    one: &IndexUse,
) -> Parsed<()> {
    let index = &index.text;
    let (reference, first) = (one.reference, first.reference);
    let lacking = labels.first_not_in(one.labels);
    let message = match (origin, lacking, one.labels.first_not_in(labels)) {
        (LabelSource::List(_), Some(value), _) => {
            format!("the list of `{index}` has `{value}`, which `{reference}` does not have")
        }
        (LabelSource::Input(_), Some(value), _) => {
            format!(
                "the inputs disagree on `{index}`: `{first}` has `{value}`, but not `{reference}`"
            )
        }
        (LabelSource::Input(_), None, Some(value)) => {
            format!(
                "the inputs disagree on `{index}`: `{reference}` has `{value}`, but not `{first}`"
            )
        }
        _ => return Ok(()),
    };
    let hint = "sweep both over the same values, or use two indices for every combination";
    Err(Mistake::new(one.column, message).with_hint(hint))
}

/// The code of each stored member that the line reads. It fails if the store lacks one.
pub(super) fn stored_members(
    selection: &Selection,
    own: Option<&Shape>,
) -> Result<Vec<String>, Error> {
    let Readable { shape, members } = &*selection.family;
    let Members::Stored(roster) = members else {
        return Ok(Vec::new());
    };
    let choice = |(pick, axis): (&Pick, &Axis)| match (*pick, own) {
        (Pick::Fixed(position), _) => Choice::Only(vec![axis.labels.in_order[position].clone()]),
        (Pick::Index(index), Some(own)) => Choice::Only(own.axes[index].labels.in_order.clone()),
        _ => Choice::All,
    };
    let choices: Vec<_> = selection
        .picks
        .iter()
        .zip(&shape.axes)
        .map(choice)
        .collect();
    let chosen = roster.choose(&choices);
    chosen.require_all()?;
    Ok(chosen.made.into_iter().map(|(_, code)| code).collect())
}
