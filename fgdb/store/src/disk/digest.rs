//! SHA-256, in lowercase hex.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use sha2::{Digest, Sha256};

use crate::model::block::{FileRecord, content_files};
use crate::model::error::{Result, WithPath};
use crate::model::observer::{StoreObserver, stop_if_cancelled};

const BUFFER_BYTES: u64 = 1 << 20;
const BUFFERS: usize = 4;

/// Hashes bytes that are in memory.
pub fn of_bytes(bytes: impl AsRef<[u8]>) -> String {
    base16ct::lower::encode_string(&Sha256::digest(bytes))
}

/// A hash that is the same however the JSON was laid out, and in whatever order its keys were.
pub fn of_json(mut value: serde_json::Value) -> String {
    value.sort_all_objects();
    of_bytes(value.to_string())
}

/// Hashes each text after its length, so that no two lists give the same bytes.
pub fn of_list(texts: &[&str]) -> String {
    let mut joined = String::new();
    for text in texts {
        joined += &format!("{}:{text}", text.len());
    }
    of_bytes(joined)
}

/// Hashes the names and bytes of a block's content. `files` are sorted by name. The result is
/// stored, so its form is part of the store's format.
pub fn of_content(files: &[FileRecord]) -> String {
    let mut texts = Vec::new();
    for record in content_files(files) {
        texts.push(record.file.as_str());
        texts.push(record.sha256.as_str());
    }
    of_list(&texts)
}

/// Hashes a file that is not expected to be large.
pub fn of_whole_file(path: &Path) -> Result<String> {
    let size = fs::metadata(path).with_path("read", path)?.len();
    of_file(path, size, &())
}

/// Hashes a file. If it is large, a second thread reads ahead.
pub(crate) fn of_file(path: &Path, size: u64, observer: &dyn StoreObserver) -> Result<String> {
    if size <= BUFFER_BYTES {
        return Ok(of_bytes(fs::read(path).with_path("read", path)?));
    }
    let file = File::open(path).with_path("read", path)?;
    thread::scope(|scope| {
        let (give_back, empty_buffers) = mpsc::channel();
        let (hand_over, full_buffers) = mpsc::channel();
        scope.spawn(move || read_ahead(&file, &empty_buffers, &hand_over));
        for _ in 0..BUFFERS {
            let _ = give_back.send(Vec::with_capacity(BUFFER_BYTES as usize));
        }

        let mut hasher = Sha256::new();
        let mut done = 0;
        for buffer in full_buffers {
            let buffer = buffer.with_path("read", path)?;
            if buffer.is_empty() {
                break;
            }
            hasher.update(&buffer);
            done += buffer.len() as u64;
            observer.progress(done, size);
            stop_if_cancelled(observer)?;
            let _ = give_back.send(buffer);
        }
        Ok(base16ct::lower::encode_string(&hasher.finalize()))
    })
}

/// Copies a file's bytes, and says whether they were those of `record`. It reads no more than one
/// byte past their number.
pub fn copy_and_compare(
    from: impl Read,
    to: &mut impl Write,
    record: &FileRecord,
    observer: &dyn StoreObserver,
) -> Result<bool> {
    let name = Path::new(&record.file);
    let mut from = from.take(record.size.saturating_add(1));
    let mut buffer = vec![0; record.size.clamp(1, BUFFER_BYTES) as usize];
    let mut hasher = Sha256::new();
    let mut done = 0;
    loop {
        stop_if_cancelled(observer)?;
        let length = from.read(&mut buffer).with_path("read", name)?;
        done += length as u64;
        if length == 0 || done > record.size {
            let sha256 = base16ct::lower::encode_string(&hasher.finalize());
            return Ok(done == record.size && sha256 == record.sha256);
        }
        hasher.update(&buffer[..length]);
        to.write_all(&buffer[..length]).with_path("write", name)?;
        observer.progress(done, record.size);
    }
}

/// Fills each buffer that it is given, until no more come.
fn read_ahead(file: &File, empty: &Receiver<Vec<u8>>, full: &Sender<io::Result<Vec<u8>>>) {
    for mut buffer in empty {
        buffer.clear();
        let read = file.take(BUFFER_BYTES).read_to_end(&mut buffer);
        let _ = full.send(read.map(|_| buffer));
    }
}
