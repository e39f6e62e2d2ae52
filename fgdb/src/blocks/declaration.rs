//! What a function's folder declares about itself. Nothing is loaded to find that out.

use std::path::Path;

use fgdb_store::records::Params;
use fgdb_store::{Error, Result};
use serde::Deserialize;

use crate::script::Script;
use crate::script::declared::{
    BLOCK_FILE, SCRIPT_FILE, declared_script, has_usual_script, is_file_in, malformed,
    plain_script, read_text,
};
use crate::worker::protocol::NativeSource;

pub(crate) enum Declaration {
    Native { code: NativeCode, fixed: Params },
    Command(Box<Script>),
}

/// Which native block a folder stands for.
pub(crate) enum NativeCode {
    /// The library's path in the folder.
    Library(String),
    Builtin(String),
}

#[derive(Deserialize)]
struct NativeFile {
    library: Option<String>,
    builtin: Option<String>,
    /// The values that were given with `fgdb wrap --set`.
    #[serde(default, rename = "set")]
    fixed: Params,
}

impl Declaration {
    /// block.json wins over a func.py beside it.
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        if folder.join(BLOCK_FILE).is_file() {
            return read_block_file(folder);
        }
        if has_usual_script(folder) {
            return Ok(Self::Command(Box::new(plain_script(folder))));
        }
        let hint = "a function block is a folder with func.py or block.json, a .py or .R file, \
                    or a shared library";
        Err(Error::new(format!("it has neither {SCRIPT_FILE} nor {BLOCK_FILE}")).with_hint(hint))
    }
}

impl NativeCode {
    /// Where a worker finds the block, if its folder is now at `folder`.
    pub(crate) fn source(&self, folder: &Path) -> NativeSource {
        match self {
            Self::Library(file) => NativeSource::Library(folder.join(file)),
            Self::Builtin(name) => NativeSource::Builtin(name.clone()),
        }
    }
}

fn read_block_file(folder: &Path) -> Result<Declaration> {
    let text = read_text(&folder.join(BLOCK_FILE))?;
    let declared: NativeFile = serde_json::from_str(&text).map_err(malformed)?;
    let fixed = declared.fixed;
    if let Some(file) = declared.library {
        if !is_file_in(folder, &file) {
            return Err(malformed(format!(
                "{file:?} is not a file in the block's folder"
            )));
        }
        let code = NativeCode::Library(file);
        return Ok(Declaration::Native { code, fixed });
    }
    if let Some(name) = declared.builtin {
        let code = NativeCode::Builtin(name);
        return Ok(Declaration::Native { code, fixed });
    }
    // Bytes that are not UTF-8 were read as U+FFFD, which would garble a default or the command.
    if text.contains(char::REPLACEMENT_CHARACTER) {
        let hint = "save it with the encoding UTF-8, not Shift_JIS (CP932) or another legacy one";
        return Err(Error::new(format!("its {BLOCK_FILE} is not UTF-8 text")).with_hint(hint));
    }
    let declared = serde_json::from_str(&text).map_err(malformed)?;
    let script = declared_script(folder, declared).map_err(malformed)?;
    Ok(Declaration::Command(Box::new(script)))
}
