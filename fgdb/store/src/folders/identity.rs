//! The ids and codes of new blocks.

use std::path::Path;

use rand::TryRng;
use rand::rngs::SysRng;

use crate::disk::digest;
use crate::folders::system_file::SystemHeader;
use crate::model::block::{Category, Roots};
use crate::model::error::{Error, Result};
use crate::model::name;

const RANDOM_BYTES: usize = 16;

/// The id of a new block or stage, and the code that follows from it.
pub struct Identity {
    /// The name, the time in seconds and 128 random bits. The Python FGDB's had only the first two,
    /// which are not unique.
    id: String,
    /// The SHA-256 of `id`.
    pub code: String,
}

impl Identity {
    /// Draws an id that starts with `name`.
    pub fn new(name: &str) -> Result<Self> {
        let mut random = [0; RANDOM_BYTES];
        if let Err(error) = SysRng.try_fill_bytes(&mut random) {
            return Err(Error::new(format!("cannot draw an id: {error}")));
        }
        let random = base16ct::lower::encode_string(&random);
        let second = jiff::Timestamp::now().as_second();
        let id = format!("{name}{second}-{random}");
        let code = digest::of_bytes(&id);
        Ok(Self { id, code })
    }

    pub(crate) fn header(&self, root: &Path, name: &str, category: Category) -> SystemHeader {
        SystemHeader::new(root, &self.id, name, category)
    }

    /// When an id was drawn. `None` for one of the Python FGDB.
    pub(crate) fn time_of(id: &str) -> Option<jiff::Timestamp> {
        const SECOND_DIGITS: usize = 10;
        let (name_and_second, random) = id.rsplit_once('-')?;
        if random.len() != 2 * RANDOM_BYTES || !name::is_prefix(random) {
            return None;
        }
        let start = name_and_second.len().checked_sub(SECOND_DIGITS)?;
        let second = name_and_second.get(start..)?.parse().ok()?;
        jiff::Timestamp::from_second(second).ok()
    }
}

/// The roots of a new store.
pub(crate) fn new_roots() -> Result<Roots> {
    Ok(Roots {
        mg: Identity::new("mg_root_")?.code,
        og: Identity::new("og_root_")?.code,
    })
}
