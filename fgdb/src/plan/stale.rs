//! Stops a run that would read a name whose source has been edited.

use fgdb_store::records::{Block, Category};
use fgdb_store::{Error, Reader, Result};

use crate::blocks::watch::changed_source;
use crate::observer::Observer;
use crate::platform;

/// Another user's file gets only a warning, since that user may be in the middle of an edit.
pub(super) fn require_current(store: &Reader, block: &Block, observer: &dyn Observer) -> Result {
    let Some(path) = changed_source(store, block, observer)? else {
        return Ok(());
    };
    let (name, category, shown) = (&block.name, block.category, path.display());
    let message = format!("{shown} has changed since it was added as the {category} `{name}`");
    if platform::belongs_to_another_user(&path) {
        observer.warning(&format!(
            "{message}; it is another user's, so the stored copy is used"
        ));
        return Ok(());
    }
    let flag = if category == Category::Function {
        "-f"
    } else {
        "-d"
    };
    let ways = match name.split_once('[') {
        Some((family, _)) => format!("run the `data` line of `{family}` with this one"),
        None => format!(
            "add it again with `fgdb add-block {flag} \"{shown}\" --name {name}`, give it a line \
             `{category} {name} = \"PATH\"` in the study file"
        ),
    };
    let hint = format!(
        "{ways}, or write `{}` to mean the stored copy",
        block.head()
    );
    Err(Error::new(message).with_hint(hint))
}
