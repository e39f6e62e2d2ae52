//! What a function's folder declares about itself. Nothing is loaded to find that out.

use std::fmt::Display;
use std::fs;
use std::path::{Component, Path};

pub(crate) use fgdb_store::model::error::{Error, Result, WithPath};
use serde::Deserialize;

use crate::blocks::block_file::{ScriptFile, Text};
use crate::blocks::script::{Script, Word};
use crate::syntax::signature::Signature;
use crate::worker::protocol::Source;

pub(crate) const BLOCK_FILE: &str = "block.json";
pub(crate) const NOTATION_FILE: &str = "func.txt";
pub(crate) const SCRIPT_FILE: &str = "func.py";

pub(crate) enum Declaration {
    Native(NativeCode),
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
}

impl Declaration {
    /// block.json wins over a func.py beside it.
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        if folder.join(BLOCK_FILE).is_file() {
            return read_block_file(folder);
        }
        if folder.join(SCRIPT_FILE).is_file() {
            return Ok(Self::Command(Box::new(plain_script(folder))));
        }
        let hint = "a function block is a folder with func.py or block.json, a .py file, \
                    or a shared library";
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
fn declared_input_count(folder: &Path) -> Option<usize> {
    Some(Signature::parse(&first_line_of_notation(folder)?)?.input_count)
}

pub(crate) fn first_line_of_notation(folder: &Path) -> Option<String> {
    let text = read_text(&folder.join(NOTATION_FILE)).ok()?;
    text.split(['\r', '\n']).next().map(String::from)
}

/// What is known of a folder that has only func.py.
fn plain_script(folder: &Path) -> Script {
    Script {
        program: Word {
            text: "python".into(),
            is_file: false,
        },
        words: vec![Word {
            text: SCRIPT_FILE.into(),
            is_file: true,
        }],
        is_declared: false,
        input_count: declared_input_count(folder),
        notation: None,
        summary: None,
        version: None,
        manifest: None,
        preload: Vec::new(),
    }
}

fn read_block_file(folder: &Path) -> Result<Declaration> {
    let text = read_text(&folder.join(BLOCK_FILE))?;
    let declared: NativeFile = serde_json::from_str(&text).map_err(malformed)?;
    if let Some(file) = declared.library {
        if !is_file_in(folder, &file) {
            return Err(malformed(format!(
                "{file:?} is not a file in the block's folder"
            )));
        }
        return Ok(Declaration::Native(NativeCode::Library(file)));
    }
    if let Some(name) = declared.builtin {
        return Ok(Declaration::Native(NativeCode::Builtin(name)));
    }
    // A default or a command would otherwise reach the script garbled.
    if text.contains(char::REPLACEMENT_CHARACTER) {
        let hint = "save it with the encoding UTF-8, not Shift_JIS (CP932) or another legacy one";
        return Err(Error::new(format!("its {BLOCK_FILE} is not UTF-8 text")).with_hint(hint));
    }
    let declared = serde_json::from_str(&text).map_err(malformed)?;
    let script = declared_script(folder, declared).map_err(malformed)?;
    Ok(Declaration::Command(Box::new(script)))
}

fn declared_script(folder: &Path, declared: ScriptFile) -> Result<Script> {
    let mut script = plain_script(folder);
    script.is_declared = true;
    script.manifest = declared.manifest()?;
    script.version = declared.version.map(|Text(version)| version);
    if let Some(notation) = &declared.notation {
        script.input_count = Signature::parse(notation).map(|signature| signature.input_count);
        let leaves_count_open = Signature::parse(&notation.replace("...", "x")).is_some();
        if script.input_count.is_none() && !leaves_count_open {
            return Err(Error::new(format!(
                "its notation {notation:?} does not have the form `y=name(a,b)`"
            )));
        }
    }
    if let Some(command) = declared.command {
        let mut words = command.into_iter().map(|Text(text)| Word {
            is_file: is_file_in(folder, &text),
            text,
        });
        script.program = words
            .next()
            .ok_or_else(|| Error::new("its command is empty"))?;
        script.words = words.collect();
    } else if !folder.join(SCRIPT_FILE).is_file() {
        return Err(Error::new(format!(
            "it names no library and no command, and there is no {SCRIPT_FILE}"
        )));
    }
    script.notation = declared.notation;
    script.summary = declared.summary;
    script.preload = declared.preload;
    check_preload(&script)?;
    Ok(script)
}

fn check_preload(script: &Script) -> Result {
    let is_identifier =
        |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || c == '_');
    for module in &script.preload {
        if !script.is_python() {
            return Err(Error::new(
                "it has `preload`, but its command is not Python",
            ));
        }
        if !module.split('.').all(is_identifier) {
            return Err(Error::new(format!(
                "{module:?} in `preload` is not a module's name, as it follows `import`"
            )));
        }
    }
    Ok(())
}

fn is_file_in(folder: &Path, file: &str) -> bool {
    let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    Path::new(file).components().all(stays_inside) && folder.join(file).is_file()
}

fn malformed(cause: impl Display) -> Error {
    Error::new(format!("its {BLOCK_FILE} is malformed: {cause}"))
        .with_hint(r#"it reads like {"command": ["Rscript", "func.R"]} or {"library": "FILE"}"#)
}

fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).with_path("read", path)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.into_owned())
}
