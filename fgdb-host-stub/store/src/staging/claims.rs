//! The blocks that running commands read, which must not be dropped meanwhile.
//!
//! A run writes its claim, and then asks the index whether the block is dropped. A drop reads the
//! claims while it has the index locked. So one of the two always sees the other.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use crate::model::block::Block;
use crate::model::error::{Error, Result, WithPath};
use crate::staging::stage::{STAGING, Stage};
use crate::staging::stage_lock::{lock_path, lock_texts, staged_codes};

/// The file of a run's claims. It is in a stage of its own, and has a code on each line.
const CLAIMS_FILE: &str = ".fgdb-reads";

/// The claims of one run, which last until it ends.
#[derive(Default)]
pub struct Claims {
    open: Option<ClaimsFile>,
    claimed: HashSet<String>,
}

struct ClaimsFile {
    // Windows removes no folder that has an open file, so this is closed first.
    file: File,
    _stage: Stage,
}

impl Claims {
    /// Claims the blocks, before the run checks and reads them.
    pub fn add<'a>(&mut self, root: &Path, blocks: impl Iterator<Item = &'a Block>) -> Result {
        let new: Vec<_> = blocks
            .filter(|block| !self.claimed.contains(&block.code))
            .collect();
        let lines: String = new
            .iter()
            .map(|block| format!("{}\n", block.code))
            .collect();
        if new.is_empty() {
            return Ok(());
        }
        let open = match &mut self.open {
            Some(open) => open,
            None => self.open.insert(ClaimsFile::new(root)?),
        };
        open.file
            .write_all(lines.as_bytes())
            .with_path("write in", root)?;
        self.claimed
            .extend(new.iter().map(|block| block.code.clone()));
        Ok(())
    }
}

impl ClaimsFile {
    fn new(root: &Path) -> Result<Self> {
        let stage = Stage::new(root, "claims")?;
        Ok(Self {
            file: File::create_new(stage.folder.join(CLAIMS_FILE)).with_path("write in", root)?,
            _stage: stage,
        })
    }
}

/// Fails if a run has claimed one of the blocks.
pub(crate) fn refuse_claimed(root: &Path, blocks: &[Block]) -> Result {
    for stage in staged_codes(root) {
        let path = root.join(STAGING).join(&stage).join(CLAIMS_FILE);
        let claims = fs::read_to_string(path).unwrap_or_default();
        let codes: HashSet<_> = claims.lines().collect();
        let is_claimed = |block: &&Block| !block.dropped && codes.contains(&*block.code);
        let Some(block) = blocks.iter().find(is_claimed) else {
            continue;
        };
        let mut hint = "nothing was dropped; try again once that run has ended".to_owned();
        let lock_text = lock_texts(root).remove(&stage).unwrap_or_default();
        if let Some(machine) = lock_text.other_machine() {
            let lock_file = lock_path(root, &stage);
            hint += &format!(
                "; it runs on `{machine}`, and if it was killed, remove {}",
                lock_file.display()
            );
        }
        return Err(Error::new(format!("a run that has not ended reads {block}")).with_hint(hint));
    }
    Ok(())
}
