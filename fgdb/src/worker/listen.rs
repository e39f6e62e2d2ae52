//! Reads a worker's two pipes on threads, and turns them into one queue of events.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStderr, ChildStdout};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;

use fgdb_store::{Error, Result};

use crate::worker::protocol::Reply;

/// The queue is bounded, so a block that prints without end waits for the host.
const QUEUED_EVENTS: usize = 16;

pub(super) enum WorkerEvent {
    Output(Vec<u8>),
    Reply(Reply),
    ChannelClosed,
}

pub(super) fn listen(child: &mut Child, is_launched: bool) -> Receiver<WorkerEvent> {
    let replies = child.stdout.take().expect("it is piped");
    let output = child.stderr.take().expect("it is piped");
    let (reply_sender, events) = mpsc::sync_channel(QUEUED_EVENTS);
    let output_sender = reply_sender.clone();
    thread::spawn(move || forward_replies(replies, &reply_sender, is_launched));
    thread::spawn(move || forward_output(output, &output_sender));
    events
}

fn forward_replies(replies: ChildStdout, events: &SyncSender<WorkerEvent>, is_launched: bool) {
    for mut line in BufReader::new(replies).split(b'\n').map_while(Result::ok) {
        let event = match serde_json::from_slice(&line) {
            Ok(reply) => WorkerEvent::Reply(reply),
            Err(_) if line.trim_ascii().is_empty() => continue,
            Err(_) if String::from_utf8_lossy(&line).contains(r#"{"Started":"#) => {
                let error = Error::new("the launcher changes what the worker writes to stdout");
                let hint = "leave out any option that labels or redirects it, such as `--label`";
                WorkerEvent::Reply(Reply::Finished(Err(error.with_hint(hint))))
            }
            // A launcher may have things of its own to say.
            Err(_) if is_launched => {
                line.push(b'\n');
                WorkerEvent::Output(line)
            }
            Err(_) => break,
        };
        if events.send(event).is_err() {
            return;
        }
    }
    let _ = events.send(WorkerEvent::ChannelClosed);
}

fn forward_output(mut output: ChildStderr, events: &SyncSender<WorkerEvent>) {
    let mut buffer = vec![0; 64 << 10];
    while let Ok(length @ 1..) = output.read(&mut buffer) {
        let bytes = buffer[..length].to_vec();
        if events.send(WorkerEvent::Output(bytes)).is_err() {
            break;
        }
    }
}
