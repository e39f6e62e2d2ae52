//! The store, which is nothing but block folders. Each is named by its code, and never changes.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, bail, ensure};
use fgdb_loader::Params;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::draft::Draft;

pub(crate) const SYSTEM_FILE: &str = "system.json";
/// The format that this release writes. Every later one must read it.
const FORMAT: u32 = 1;
const HEAD_DIGITS: usize = 8;
/// What the Python FGDB and `fgdb` keep in their stores.
const OTHER_HOSTS: [&str; 4] = ["fgdb.pickle", "fgdb.journal", "fgdb.sqlite", ".fgdb"];

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Category {
    Function,
    Data,
}

/// A block's system.json. All keys but the last are the Python FGDB's.
#[derive(Serialize, Deserialize)]
pub(crate) struct Block {
    pub(crate) category: Category,
    pub(crate) name: String,
    id: String,
    pub(crate) shape: String,
    /// The SHA-256 of `id`.
    pub(crate) code: String,
    pub(crate) head: String,
    /// Where it was made. This is never read, so a store can move.
    path: PathBuf,
    pub(crate) stub: History,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct History {
    format: u32,
    /// Its place in the order: microseconds since 1970, and more than that of any earlier block.
    order: u64,
    #[serde(flatten)]
    pub(crate) origin: Origin,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "origin", rename_all = "lowercase")]
pub(crate) enum Origin {
    /// A function, whose library has this file name.
    Library { file: String },
    /// Data that was added.
    Added,
    /// A result.
    Run(Run),
}

/// The function and the inputs are given by their codes.
#[derive(Serialize, Deserialize)]
pub(crate) struct Run {
    pub(crate) function: String,
    pub(crate) inputs: Vec<String>,
    pub(crate) params: Params,
}

pub(crate) struct Store {
    pub(crate) root: PathBuf,
    /// Oldest first.
    pub(crate) blocks: Vec<Block>,
}

impl Store {
    /// Reads the store at an absolute path. A folder that is not there is an empty store.
    pub(crate) fn open(root: &Path) -> Result<Self> {
        let shown = root.display();
        if let Some(file) = OTHER_HOSTS.iter().find(|file| root.join(file).exists()) {
            bail!("{shown} holds another host's store, with its {file}");
        }
        let mut blocks = Vec::new();
        if root.exists() {
            for entry in fs::read_dir(root).with_context(|| format!("cannot read {shown}"))? {
                let name = entry?.file_name().to_string_lossy().into_owned();
                if name.len() == 64 && name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                    let file = root.join(&name).join(SYSTEM_FILE);
                    let block = read_block(&file, &name);
                    blocks.push(block.with_context(|| format!("cannot use {}", file.display()))?);
                }
            }
        }
        blocks.sort_by_key(|block| (block.stub.order, block.code.clone()));
        let root = root.into();
        Ok(Self { root, blocks })
    }

    /// The library file of a function block.
    pub(crate) fn library_of(&self, block: &Block) -> Option<PathBuf> {
        match &block.stub.origin {
            Origin::Library { file } => Some(self.root.join(&block.code).join(file)),
            Origin::Added | Origin::Run(_) => None,
        }
    }

    /// The newest block of that name, or else the only one whose code starts with these digits.
    pub(crate) fn find(&self, category: Category, reference: &str) -> Option<&Block> {
        let candidates = || self.blocks.iter().filter(|b| b.category == category);
        if let Some(named) = candidates().rfind(|block| block.name == reference) {
            return Some(named);
        }
        let digits = reference.to_ascii_lowercase();
        let by_code = Vec::from_iter(candidates().filter(|block| block.code.starts_with(&digits)));
        match by_code[..] {
            [only] if digits.len() >= HEAD_DIGITS => Some(only),
            _ => None,
        }
    }

    /// Makes the draft a block, which is the newest of its name from then on. Returns its folder.
    pub(crate) fn add(&mut self, draft: Draft, name: &str, origin: Origin) -> Result<PathBuf> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH)?.as_micros() as u64;
        let order = now.max(self.blocks.last().map_or(0, |last| last.stub.order + 1));
        // The draft's random name keeps two hosts from giving out one code.
        let id = format!("{name}{order}{}", draft.name);
        let code = base16ct::lower::encode_string(&Sha256::digest(&id));
        let (category, shape) = match origin {
            Origin::Library { .. } => (Category::Function, "rectangle"),
            Origin::Added | Origin::Run(_) => (Category::Data, "ellipse"),
        };
        let folder = self.root.join(&code);
        let block = Block {
            category,
            name: name.into(),
            id,
            shape: shape.into(),
            head: code[..HEAD_DIGITS].into(),
            path: folder.clone(),
            code,
            stub: History {
                format: FORMAT,
                order,
                origin,
            },
        };
        let json = serde_json::to_string_pretty(&block)? + "\n";
        fs::write(draft.folder.join(SYSTEM_FILE), json)?;
        draft.publish(&folder)?;
        self.blocks.push(block);
        Ok(folder)
    }
}

/// A folder that cannot be read is an error, since its name would else mean an older block.
fn read_block(file: &Path, code: &str) -> Result<Block> {
    let json: serde_json::Value = serde_json::from_slice(&fs::read(file)?)?;
    let format = json["stub"]["format"]
        .as_u64()
        .context("it is of another host's store")?;
    ensure!(
        format <= FORMAT.into(),
        "it has format {format}, which needs a newer fgdb-host-stub"
    );
    let block: Block = serde_json::from_value(json)?;
    ensure!(block.code == code, "it describes another folder");
    Ok(block)
}
