//! SHA-256, in lowercase hex.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::mpsc;
use std::thread;

use sha2::{Digest, Sha256};

use crate::model::error::{Doing, Result};
use crate::model::observer::{Observer, keep_going};

const BUFFER: u64 = 1 << 20;

pub(crate) fn of_bytes(bytes: impl AsRef<[u8]>) -> String {
    base16ct::lower::encode_string(&Sha256::digest(bytes))
}

/// Of a list of texts, each after its length, so that no two lists give the same bytes.
pub(crate) fn of_list<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    of_bytes(
        texts
            .into_iter()
            .map(|text| format!("{}:{text}", text.len()))
            .collect::<String>(),
    )
}

/// Of a file, which a second thread reads ahead if it is large.
pub(crate) fn of_file(path: &Path, size: u64, observer: &dyn Observer) -> Result<String> {
    if size <= BUFFER {
        return Ok(of_bytes(std::fs::read(path).doing("read", path)?));
    }
    let file = File::open(path).doing("read", path)?;
    thread::scope(|scope| {
        let (give_back, empty) = mpsc::channel::<Vec<u8>>();
        let (hand_over, full) = mpsc::channel::<io::Result<Vec<u8>>>();
        scope.spawn(move || {
            for mut buffer in (0..4)
                .map(|_| Vec::with_capacity(BUFFER as usize))
                .chain(empty)
            {
                buffer.clear();
                let _ = hand_over.send(
                    (&file)
                        .take(BUFFER)
                        .read_to_end(&mut buffer)
                        .map(|_| buffer),
                );
            }
        });
        let (mut hasher, mut done) = (Sha256::new(), 0);
        for buffer in full {
            let buffer = buffer.doing("read", path)?;
            if buffer.is_empty() {
                break;
            }
            hasher.update(&buffer);
            done += buffer.len() as u64;
            observer.progress(done, size);
            keep_going(observer)?;
            let _ = give_back.send(buffer);
        }
        Ok(base16ct::lower::encode_string(&hasher.finalize()))
    })
}
