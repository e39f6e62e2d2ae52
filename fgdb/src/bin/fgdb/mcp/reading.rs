//! The tools that read a block's files.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use fgdb_host::{Error, FileRecord, Result, Table};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::decoding::decoded;
use crate::mcp::arguments::{BlockRef, Limit, Offset};
use crate::mcp::reply::{ToolReply, extend};
use crate::mcp::request::Request;
use crate::mcp::shorten::start_within;

/// In Base64 this is 4 MB, and the makers of models refuse not much more.
const MOST_IMAGE_MEGABYTES: u64 = 3;
const IMAGE_NOTE: &str =
    "The image is attached. If you cannot see it, open `path` with your own tool for files.";

#[derive(Deserialize, JsonSchema)]
pub(super) struct ReadData {
    r#ref: BlockRef,
    #[serde(default)]
    offset: Offset,
    #[serde(default)]
    limit: Limit,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ReadFile {
    r#ref: BlockRef,
    /// Its name, from describe_block; not needed if there is only one
    file: Option<String>,
    #[serde(default)]
    offset: Offset,
}

pub(super) fn read_data(request: &Request, arguments: ReadData) -> Result<ToolReply> {
    let workspace = &request.workspace;
    let Offset(offset) = arguments.offset;
    let block = workspace.find(&arguments.r#ref.0)?;
    let table = workspace.table(&block, offset, arguments.limit.0 as usize, request.watcher)?;

    let mut value = json!(block);
    extend(&mut value, json!(table.file));
    value["columns"] = json!(table.columns);
    let mut reply = ToolReply::new(value, table.notes.clone());
    reply.set("offset", offset);
    let rows = reply.fitting(table.rows.iter().map(|row| json!(row)));
    if let Some(next) = offset_after(&table, offset, rows.len()) {
        reply.set("next_offset", next);
    }
    if let Some(count) = table.count {
        reply.set("count", count);
    }
    reply.set("rows", rows);
    Ok(reply)
}

/// Where the next page starts if the file has more, after `shown` rows from `offset`.
pub(super) fn offset_after(table: &Table, offset: u64, shown: usize) -> Option<u64> {
    let next = offset + shown as u64;
    let has_more = shown > 0 && table.count.is_none_or(|count| next < count);
    has_more.then_some(next)
}

pub(super) fn read_file(request: &Request, arguments: ReadFile) -> Result<ToolReply> {
    let workspace = &request.workspace;
    let (block, part) = workspace.find_path(&arguments.r#ref.0)?;
    let file = match arguments.file.as_ref().unwrap_or(&part) {
        name if name.is_empty() => workspace.main_file(&block)?,
        name => workspace.file(&block, name)?,
    };
    workspace.check_file(&block, &file, request.watcher)?;
    let path = block.path.join(&file.file);
    let mut about = json!({ "name": block.name, "code": block.code, "path": path });
    extend(&mut about, json!(file));
    // Models take no SVG as an image, but can read it.
    match file.image_type().filter(|kind| !kind.contains("svg")) {
        Some(media_type) => image(about, &file, &path, media_type),
        None => text(about, &file, &path, arguments.offset.0),
    }
}

fn image(about: Value, file: &FileRecord, path: &Path, media_type: &str) -> Result<ToolReply> {
    if file.size > MOST_IMAGE_MEGABYTES * 1_000_000 {
        let message = format!("{} is larger than {MOST_IMAGE_MEGABYTES} MB", file.file);
        return Err(Error::new(message).with_hint(where_it_is(path)));
    }
    let bytes = fs::read(path).map_err(|error| unreadable(path, &error))?;
    let reply = ToolReply::new(about, vec![IMAGE_NOTE.into()]);
    Ok(reply.with_image(BASE64_STANDARD.encode(bytes), media_type))
}

/// `offset` counts the bytes of the text in UTF-8.
fn text(about: Value, file: &FileRecord, path: &Path, offset: u64) -> Result<ToolReply> {
    let mut reply = ToolReply::new(about.clone(), Vec::new());
    let bytes = read_part(path, offset, reply.room()).map_err(|error| unreadable(path, &error))?;
    if bytes.contains(&0) {
        let message = format!("{} is neither text nor an image", file.file);
        return Err(Error::new(message).with_hint(where_it_is(path)));
    }
    let is_within_letter = bytes
        .first()
        .is_some_and(|byte| (0x80..0xC0).contains(byte));
    if is_within_letter {
        let error = Error::new(format!("the offset {offset} is within a letter"));
        return Err(error.with_hint("give 0, or the `next_offset` of a page"));
    }
    let part = String::from_utf8_lossy(&bytes);
    if start_within(&part, reply.room()).contains(char::REPLACEMENT_CHARACTER) {
        let note = "The file is not UTF-8 (is it Shift_JIS?), so some letters read as U+FFFD.";
        reply = ToolReply::new(about, vec![note.into()]);
    }
    // Text takes twice its length, so if all that was read fits, the file has ended.
    let shown = start_within(&part, reply.room());
    reply.set("offset", offset);
    if shown.len() < part.len() {
        reply.set("next_offset", offset + shown.len() as u64);
    }
    reply.set("text", shown);
    Ok(reply)
}

fn read_part(path: &Path, offset: u64, length: usize) -> io::Result<Vec<u8>> {
    let mut text = decoded(File::open(path)?);
    io::copy(&mut text.by_ref().take(offset), &mut io::sink())?;
    let mut bytes = Vec::new();
    text.take(length as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn unreadable(path: &Path, error: &io::Error) -> Error {
    Error::new(format!("cannot read {}: {error}", path.display()))
}

fn where_it_is(path: &Path) -> String {
    format!("the user can open it at {}", path.display())
}
