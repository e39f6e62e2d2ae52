//! What a function's folder declares about itself. Nothing is loaded to find that out.

use std::fmt::Display;
use std::fs;
use std::path::{Component, Path};

use serde::Deserialize;

use crate::model::error::{Error, Result, WithPath};
use crate::syntax::signature::Signature;
use crate::worker::protocol::Source;

pub(crate) const BLOCK_FILE: &str = "block.json";
pub(crate) const NOTATION_FILE: &str = "func.txt";
pub(crate) const SCRIPT_FILE: &str = "func.py";

pub(crate) enum Declaration {
    Native(NativeCode),
    /// The folder's func.py is run as a command.
    Command,
}

/// Which native block a folder stands for.
pub(crate) enum NativeCode {
    /// The library's path in the folder.
    Library(String),
    Builtin(String),
}

#[derive(Deserialize)]
struct BlockFile {
    library: Option<String>,
    builtin: Option<String>,
}

impl Declaration {
    /// block.json wins over a func.py beside it.
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        if folder.join(BLOCK_FILE).is_file() {
            return Ok(Self::Native(read_block_file(folder)?));
        }
        if folder.join(SCRIPT_FILE).is_file() {
            return Ok(Self::Command);
        }
        let hint = "a function block is a folder with func.py, or a shared library";
        Err(Error::new(format!("it has neither {SCRIPT_FILE} nor {BLOCK_FILE}")).with_hint(hint))
    }
}

impl NativeCode {
    /// Where a worker finds the block, if its folder is now at `folder`.
    pub(crate) fn source(&self, folder: &Path) -> Source {
        match self {
            Self::Library(file) => Source::Library(folder.join(file)),
            Self::Builtin(name) => Source::Builtin(name.clone()),
        }
    }
}

/// The number of inputs, if the first line of the folder's func.txt is a notation that fixes it.
pub(crate) fn declared_input_count(folder: &Path) -> Option<usize> {
    let text = read_text(&folder.join(NOTATION_FILE)).ok()?;
    let first_line = text.split(['\r', '\n']).next()?;
    Some(Signature::parse(first_line)?.input_count)
}

fn read_block_file(folder: &Path) -> Result<NativeCode> {
    let text = read_text(&folder.join(BLOCK_FILE))?;
    let declared: BlockFile = serde_json::from_str(&text).map_err(malformed)?;
    if let Some(file) = declared.library {
        if !is_file_in(folder, &file) {
            return Err(malformed(format!(
                "{file:?} is not a file in the block's folder"
            )));
        }
        return Ok(NativeCode::Library(file));
    }
    match declared.builtin {
        Some(name) => Ok(NativeCode::Builtin(name)),
        None => Err(malformed("it names no library")),
    }
}

fn is_file_in(folder: &Path, file: &str) -> bool {
    let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    Path::new(file).components().all(stays_inside) && folder.join(file).is_file()
}

fn malformed(cause: impl Display) -> Error {
    Error::new(format!("its {BLOCK_FILE} is malformed: {cause}"))
        .with_hint(r#"it reads {"library": "FILE"}"#)
}

fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).with_path("read", path)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.into_owned())
}
