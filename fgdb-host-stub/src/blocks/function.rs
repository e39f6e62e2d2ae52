//! What kind of function a folder holds, and what it takes.

use std::fs;
use std::path::{Component, Path};

use fgdb_block::Parameter;
use rand::TryRng;
use rand::rngs::SysRng;
use serde::Deserialize;

use crate::model::block::Block;
use crate::model::error::{Doing, Error, Result};
use crate::native::Interface;
use crate::syntax::operations;
use crate::worker::protocol::Source;
use crate::worker::supervise::Supervisor;

pub(crate) const BLOCK_FILE: &str = "block.json";
pub(crate) const NOTATION_FILE: &str = "func.txt";
pub(crate) const SCRIPT_FILE: &str = "func.py";

#[derive(Clone, Debug)]
pub(crate) enum Runtime {
    /// The library's path in the folder.
    Library(String),
    Builtin(String),
    Python,
}

/// A function block that is ready to be called.
pub(crate) struct Function {
    pub(crate) block: Block,
    pub(crate) runtime: Runtime,
    /// A native block's.
    pub(crate) interface: Option<Interface>,
    /// For a Python block, what the first line of its func.txt says, if that is a notation.
    pub(crate) input_count: Option<usize>,
}

impl Runtime {
    /// block.json wins over a func.py beside it.
    pub(crate) fn of(folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct BlockFile {
            library: Option<String>,
            builtin: Option<String>,
        }

        if !folder.join(BLOCK_FILE).is_file() {
            return if folder.join(SCRIPT_FILE).is_file() {
                Ok(Self::Python)
            } else {
                Err(
                    Error::new(format!("it has neither {SCRIPT_FILE} nor {BLOCK_FILE}")).with_hint(
                        "a function block is a folder with func.py, or a shared library",
                    ),
                )
            };
        }
        let malformed = |cause: String| {
            Error::new(format!("its {BLOCK_FILE} is malformed: {cause}"))
                .with_hint(r#"it reads {"library": "FILE"}"#)
        };
        match serde_json::from_str(&read_text(&folder.join(BLOCK_FILE))?)
            .map_err(|error| malformed(error.to_string()))?
        {
            BlockFile {
                library: Some(file),
                ..
            } => {
                let inside = Path::new(&file)
                    .components()
                    .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
                if inside && folder.join(&file).is_file() {
                    Ok(Self::Library(file))
                } else {
                    Err(malformed(format!(
                        "{file:?} is not a file in the block's folder"
                    )))
                }
            }
            BlockFile {
                builtin: Some(name),
                ..
            } => Ok(Self::Builtin(name)),
            _ => Err(malformed("it names no library".into())),
        }
    }

    /// `None` for a Python block.
    pub(crate) fn source(&self, folder: &Path) -> Option<Source> {
        match self {
            Self::Library(file) => Some(Source::Library(folder.join(file))),
            Self::Builtin(name) => Some(Source::Builtin(name.clone())),
            Self::Python => None,
        }
    }

    /// Loads a native block in a worker, and returns what it says about itself.
    pub(crate) fn inspect(
        &self,
        folder: &Path,
        supervisor: Supervisor,
    ) -> Result<Option<Interface>> {
        self.source(folder)
            .map(|source| supervisor.inspect(source, folder))
            .transpose()
    }
}

impl Function {
    pub(crate) fn open(block: Block, supervisor: Supervisor) -> Result<Self> {
        let unusable = |error: Error| error.within(format_args!("cannot use the function {block}"));
        let runtime = Runtime::of(&block.path).map_err(unusable)?;
        let interface = runtime.inspect(&block.path, supervisor).map_err(unusable)?;
        let input_count = interface
            .as_ref()
            .map(|interface| interface.input_count)
            .or_else(|| {
                let text = read_text(&block.path.join(NOTATION_FILE)).ok()?;
                Some(operations::signature(text.split(['\r', '\n']).next()?)?.1)
            });
        Ok(Self {
            block,
            runtime,
            interface,
            input_count,
        })
    }

    /// The parameter `seed`, if the manifest declares it.
    pub(crate) fn seed(&self) -> Option<&Parameter> {
        self.interface
            .as_ref()?
            .manifest
            .parameters
            .iter()
            .find(|parameter| parameter.name == "seed")
    }

    pub(crate) fn version(&self) -> Option<String> {
        self.interface
            .as_ref()
            .map(|interface| interface.manifest.version.clone())
    }
}

/// A seed that the manifest allows, and if it can be, one below 2^53, which JSON clients do not round.
pub(crate) fn draw_seed(seed: &Parameter) -> Result<String> {
    const SAFE: i128 = (1 << 53) - 1;
    let random = SysRng
        .try_next_u64()
        .map_err(|error| Error::new(format!("cannot draw a seed: {error}")))?;
    if !seed.choices.is_empty() {
        return Ok(seed.choices[(random % seed.choices.len() as u64) as usize].clone());
    }
    let bound = |text: &Option<String>| text.as_ref().and_then(|text| text.parse::<i128>().ok());
    let (min, max) = (
        bound(&seed.min).unwrap_or(i128::MIN),
        bound(&seed.max).unwrap_or(i128::MAX),
    );
    let (low, high) = (0.max(min).min(max), SAFE.max(min).min(max));
    Ok((low + i128::from(random) % (high - low + 1)).to_string())
}

fn read_text(path: &Path) -> Result<String> {
    Ok(encoding_rs::UTF_8
        .decode(&fs::read(path).doing("read", path)?)
        .0
        .into_owned())
}
