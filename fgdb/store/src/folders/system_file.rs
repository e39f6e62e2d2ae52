//! system.json: the Python FGDB's keys, and under `fgdb` the description of the block.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::disk::folder::FolderEntry;
use crate::disk::{digest, file_system, retrying};
use crate::folders::description::Description;
use crate::layout::{FORMAT, refuse_newer};
use crate::model::block::{Block, Category, SYSTEM_FILE};
use crate::model::error::{Result, WithPath};
use crate::model::name;

const DESCRIPTION_KEY: &str = "fgdb";
const OUTPUT_POINTER: &str = "/fgdb/run/output";
const CHECKSUM_KEY: &str = "checksum";

/// The Python FGDB's keys, which are all that a running block finds in its output.
#[derive(Serialize, Deserialize)]
pub(crate) struct SystemHeader {
    pub(crate) category: Category,
    pub(crate) name: String,
    pub(crate) id: String,
    shape: String,
    pub(crate) code: String,
    head: String,
    path: String,
}

/// A system.json that belongs to its folder.
pub(crate) struct SystemFile {
    pub(crate) header: SystemHeader,
    /// `None` if it has none, or if that was changed.
    pub(crate) description: Option<Description>,
    /// The `order` in a description, also in one that was changed.
    pub(crate) stated_order: Option<i64>,
}

impl SystemHeader {
    pub(crate) fn new(root: &Path, id: &str, name: &str, category: Category) -> Self {
        let code = digest::of_bytes(id);
        let shape = match category {
            Category::Function => "rectangle",
            _ => "ellipse",
        };
        Self {
            category,
            name: name.into(),
            id: id.into(),
            shape: shape.into(),
            head: code[..name::HEAD].into(),
            path: root.join(&code).to_string_lossy().into_owned(),
            code,
        }
    }

    /// For a block that has its code already. Its `id` is empty where that is not known.
    pub(crate) fn with_code(root: &Path, id: &str, block: &Block) -> Self {
        Self {
            code: block.code.clone(),
            head: block.head().into(),
            path: root.join(&block.code).to_string_lossy().into_owned(),
            ..Self::new(root, id, &block.name, block.category)
        }
    }

    /// The path is left out, since a user may well correct it after a move.
    fn checksum(&self, description: &Value) -> String {
        digest::of_json(json!([self.code, self.name, self.category, description]))
    }
}

impl SystemFile {
    /// `None` unless the folder has the system.json of the code that it is named by. A running
    /// block may have put its input's there. Only a newer format is an error.
    pub(crate) fn read(folder: &Path) -> Result<Option<Self>> {
        let Some(mut record) = read_json(folder) else {
            return Ok(None);
        };
        let Ok(header) = SystemHeader::deserialize(&record) else {
            return Ok(None);
        };
        if !folder.ends_with(&header.code) || header.category == Category::Root {
            return Ok(None);
        }
        let stated_order = record[DESCRIPTION_KEY]["order"].as_i64();
        let mut description = None;
        if let Some(described) = record.get_mut(DESCRIPTION_KEY) {
            let format = i32::deserialize(&described["format"]).unwrap_or(FORMAT);
            refuse_newer(format_args!("the block {}", header.code), format)?;
            description = checked_description(&header, described);
        }
        // The checksum of a description covers the code, so it can stand in for a lost id.
        if description.is_none() && digest::of_bytes(&header.id) != header.code {
            return Ok(None);
        }
        Ok(Some(Self {
            header,
            description,
            stated_order,
        }))
    }
}

pub(crate) fn is_described(folder: &Path) -> Result<bool> {
    Ok(SystemFile::read(folder)?.is_some_and(|found| found.description.is_some()))
}

/// The id that a stored block's system.json has. It is empty if that file is not the block's own.
pub fn id_of(block: &Block) -> String {
    let found = SystemFile::read(&block.path).ok().flatten();
    found.map(|found| found.header.id).unwrap_or_default()
}

/// Whether the block came here in an archive.
pub fn was_received(block: &Block) -> bool {
    let found = SystemFile::read(&block.path).ok().flatten();
    let description = found.and_then(|found| found.description);
    description.is_some_and(|description| description.received_as.is_some())
}

/// Writes system.json afresh, whatever a block did to it.
pub(crate) fn write(
    folder: &Path,
    header: &SystemHeader,
    description: Option<&Description>,
) -> Result {
    let mut record = json!(header);
    if let Some(description) = description {
        let mut described = json!(description);
        described[CHECKSUM_KEY] = header.checksum(&described).into();
        record[DESCRIPTION_KEY] = described;
    }
    write_json(folder, &record)
}

/// What the block's run printed, if its description has that.
pub(crate) fn printed(folder: &Path) -> String {
    let record = read_json(folder).unwrap_or_default();
    let output = record.pointer(OUTPUT_POINTER).and_then(Value::as_str);
    output.unwrap_or_default().into()
}

/// Takes what the block's run printed out of its description. `scratch` is on the same disk.
pub(crate) fn forget_output(folder: &Path, scratch: &Path) -> Result {
    let Some(mut record) = read_json(folder) else {
        return Ok(());
    };
    let is_sound = SystemFile::read(folder)?.filter(|found| found.description.is_some());
    match record.pointer_mut(OUTPUT_POINTER) {
        Some(output) if output != "" => *output = "".into(),
        _ => return Ok(()),
    }
    if let (Some(SystemFile { header, .. }), Some(Value::Object(described))) =
        (is_sound, record.get_mut(DESCRIPTION_KEY))
    {
        described.shift_remove(CHECKSUM_KEY);
        let checksum = header.checksum(&json!(described));
        described.insert(CHECKSUM_KEY.into(), checksum.into());
    }
    write_json(scratch, &record)?;
    replace_from(scratch, folder)
}

/// Moves a new system.json into a stored block, so that this always has one.
pub(crate) fn replace_from(scratch: &Path, folder: &Path) -> Result {
    let (new, old) = (
        FolderEntry::named(scratch, SYSTEM_FILE)?,
        folder.join(SYSTEM_FILE),
    );
    file_system::sync_file(&new.path).with_path("write", &new.path)?;
    if let Ok(metadata) = old.symlink_metadata() {
        // Windows replaces no file that is read-only.
        let _ = file_system::make_writable(&old, &metadata);
    }
    retrying::rename(&new.path, &old).with_path("write", &old)?;
    let usual = fs::metadata(folder)
        .with_path("read", folder)?
        .permissions();
    file_system::protect_file(&old, &new.metadata, &usual);
    Ok(())
}

/// Puts in `output` the system.json that the stored block had while its function ran.
pub fn copy_system_header(stored: &Path, output: &Path) -> Result {
    // A lost system.json is damage, which the caller reports.
    let Some(Value::Object(mut record)) = read_json(stored) else {
        return Ok(());
    };
    record.shift_remove(DESCRIPTION_KEY);
    write_json(output, &record.into())
}

/// Puts in `output` the system.json that later functions find in the stored block.
pub fn copy_system_file(stored: &Path, output: &Path) -> Result {
    match fs::read(stored.join(SYSTEM_FILE)) {
        Ok(bytes) => write_bytes(output, &bytes),
        Err(_) => Ok(()),
    }
}

/// The name that a function finds in the folder's system.json.
pub fn name_in_system_file(folder: &Path) -> Option<String> {
    Some(read_json(folder)?.get("name")?.as_str()?.into())
}

/// Gives a copy of a block another name in its system.json.
pub fn rename_in_system_file(copy: &Path, name: &str) -> Result {
    let Some(Value::Object(mut record)) = read_json(copy) else {
        return Ok(());
    };
    record.insert("name".into(), name.into());
    write_json(copy, &record.into())
}

fn checked_description(header: &SystemHeader, described: &mut Value) -> Option<Description> {
    let checksum = described.as_object_mut()?.shift_remove(CHECKSUM_KEY)?;
    if checksum != header.checksum(described) {
        return None;
    }
    let description = Description::deserialize(&*described).ok()?;
    description.has_well_formed_codes().then_some(description)
}

fn read_json(folder: &Path) -> Option<Value> {
    let bytes = fs::read(folder.join(SYSTEM_FILE)).ok()?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    serde_json::from_str(&text).ok()
}

fn write_json(folder: &Path, record: &Value) -> Result {
    write_bytes(folder, format!("{record:#}\n").as_bytes())
}

fn write_bytes(folder: &Path, bytes: &[u8]) -> Result {
    let path = folder.join(SYSTEM_FILE);
    let _ = retrying::remove_file(&path);
    fs::write(&path, bytes).with_path("write", &path)
}
