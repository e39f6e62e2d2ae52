//! Tells the host where a block has crashed. The host looks up the names, since it is unharmed.

use std::fs::File;
use std::io::{Cursor, Write};
use std::sync::OnceLock;

use crate::platform;
use crate::worker::protocol::Reply;

static REPLIES: OnceLock<File> = OnceLock::new();
static ENTRY_ADDRESS: OnceLock<usize> = OnceLock::new();

/// This comes before the library is loaded, so that any handlers of its own stay in force.
pub(super) fn watch(replies: &File) {
    if let Ok(copy) = replies.try_clone() {
        REPLIES.get_or_init(|| copy);
        platform::report_crashes(send_frame);
    }
}

pub(super) fn count_from(entry_address: usize) {
    ENTRY_ADDRESS.get_or_init(|| entry_address);
}

/// Unlike `Reply::send`, it allocates nothing.
fn send_frame(address: usize) {
    let (Some(mut replies), Some(&entry)) = (REPLIES.get(), ENTRY_ADDRESS.get()) else {
        return;
    };
    let reply = Reply::CrashFrame(address.wrapping_sub(entry) as i64);
    // The line feeds that are left over end the reply.
    let mut line = [b'\n'; 48];
    let _ = serde_json::to_writer(Cursor::new(&mut line[..]), &reply);
    let _ = replies.write_all(&line);
}
