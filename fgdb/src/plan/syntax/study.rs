//! The lines of a study file that are no operations: `function`, `data` and `seed`.

use fgdb_store::records::Category;
use fgdb_store::syntax::{Cursor, Mistake, Parsed, Word};

use crate::plan::syntax::brackets;
use crate::plan::syntax::parser::{Statement, require_end};

/// A line that adds a function, a data block or a family of files.
#[derive(Clone, Debug)]
pub(crate) struct SourceLine {
    /// Its number in the file, from 1.
    pub(crate) line: usize,
    pub(crate) category: Category,
    pub(crate) name: Word,
    /// Only a family of files has any.
    pub(crate) indices: Vec<Word>,
    /// It has `/` wherever the line has that or a backslash.
    pub(crate) path: Word,
}

/// Reads what follows the first word of a line. `None` if the line is an operation, whose result
/// may be called `data` too.
pub(super) fn parse_rest(
    line: usize,
    first: &Word,
    cursor: &mut Cursor,
) -> Parsed<Option<Statement>> {
    if matches!(cursor.peek(), None | Some('=' | '[')) {
        return Ok(None);
    }
    let (statement, hint) = match &*first.text {
        "function" => (
            source(line, Category::Function, cursor),
            "the line has the form `function centre = \"src/centre.py\"`",
        ),
        "data" => (
            source(line, Category::Data, cursor),
            "the line has the form `data x = \"x.csv\"` or `data raw[day] = \"raw/{day}.csv\"`",
        ),
        "seed" => (seed(cursor), "the line has the form `seed 42`"),
        _ => return Ok(None),
    };
    let whole = statement.and_then(|statement| require_end(cursor).map(|()| Some(statement)));
    whole.map_err(|mistake| mistake.with_hint(hint))
}

fn source(line: usize, category: Category, cursor: &mut Cursor) -> Parsed<Statement> {
    let name = cursor.name("a name")?;
    let indices = brackets::indices(cursor)?;
    if let Some(index) = indices.names.first() {
        if category == Category::Function {
            return Err(Mistake::new(index.column, "a function has no indices"));
        }
        if !indices.replicates.is_empty() {
            let message = "the indices of files get their values from the files' names";
            return Err(Mistake::new(index.column, message));
        }
    }
    cursor.expect('=', "`=`")?;
    cursor.peek();
    let column = cursor.column;
    let text = cursor.value()?.replace('\\', "/");
    if text.is_empty() {
        return Err(Mistake::new(column, "this path is empty"));
    }
    Ok(Statement::Source(SourceLine {
        line,
        category,
        name,
        indices: indices.names,
        path: Word { text, column },
    }))
}

fn seed(cursor: &mut Cursor) -> Parsed<Statement> {
    let column = cursor.column;
    let text = cursor.value()?;
    match text.parse() {
        Ok(seed) => Ok(Statement::Seed { seed, column }),
        Err(_) => {
            let message = format!("`{text}` is not an integer from 0 to {}", u64::MAX);
            Err(Mistake::new(column, message))
        }
    }
}
