//! What the files in a script's folder say about it: block.json and func.txt.

use std::fmt::Display;
use std::fs;
use std::path::{Component, Path};

use fgdb_store::{Error, Result, WithPath};

use crate::script::block_file::{ScriptFile, Text};
use crate::script::{CommandWord, Script};
use crate::signature::Signature;

pub(crate) const BLOCK_FILE: &str = "block.json";
pub(crate) const NOTATION_FILE: &str = "func.txt";
pub(crate) const SCRIPT_FILE: &str = "func.py";
pub(crate) const R_SCRIPT_FILE: &str = "func.R";
/// The scripts that need no `command`, each with its program. The first wins.
const USUAL_SCRIPTS: [(&str, &str); 2] = [(SCRIPT_FILE, "python"), (R_SCRIPT_FILE, "Rscript")];

/// The number of inputs, if the first line of the folder's func.txt is a notation that fixes it.
fn declared_input_count(folder: &Path) -> Option<usize> {
    Some(Signature::parse(&first_line_of_notation(folder)?)?.input_count)
}

pub(crate) fn first_line_of_notation(folder: &Path) -> Option<String> {
    let text = read_text(&folder.join(NOTATION_FILE)).ok()?;
    text.split(['\r', '\n']).next().map(String::from)
}

pub(crate) fn has_usual_script(folder: &Path) -> bool {
    USUAL_SCRIPTS
        .iter()
        .any(|(file, _)| folder.join(file).is_file())
}

/// What is known of a folder that has only func.py or func.R.
pub(crate) fn plain_script(folder: &Path) -> Script {
    let found = USUAL_SCRIPTS
        .into_iter()
        .find(|(file, _)| folder.join(file).is_file());
    let (file, program) = found.unwrap_or(USUAL_SCRIPTS[0]);
    Script {
        program: CommandWord {
            text: program.into(),
            is_file: false,
        },
        words: vec![CommandWord {
            text: file.into(),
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

pub(crate) fn declared_script(folder: &Path, declared: ScriptFile) -> Result<Script> {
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
        let mut words = command.into_iter().map(|Text(text)| CommandWord {
            is_file: is_file_in(folder, &text),
            text,
        });
        script.program = words
            .next()
            .ok_or_else(|| Error::new("its command is empty"))?;
        script.words = words.collect();
    } else if !has_usual_script(folder) {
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

pub(crate) fn is_file_in(folder: &Path, file: &str) -> bool {
    let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    Path::new(file).components().all(stays_inside) && folder.join(file).is_file()
}

pub(crate) fn malformed(cause: impl Display) -> Error {
    Error::new(format!("its {BLOCK_FILE} is malformed: {cause}"))
        .with_hint(r#"it reads like {"command": ["Rscript", "func.R"]} or {"library": "FILE"}"#)
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).with_path("read", path)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.into_owned())
}
