//! The MCP front end: a stdio server over the same library calls as the command line.

mod arguments;
mod catalog;
mod finding;
mod graphs;
mod listings;
mod random_values;
mod reading;
mod reply;
mod request;
mod resources;
mod running;
mod server;
mod shorten;
mod watcher;

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use fgdb_host::{Error, Result};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::io::DuplexStream;

use crate::invocation::Invocation;
use crate::mcp::server::Server;
use crate::signals::interrupt_flag;

/// Once stdin is closed, requests that are under way get this long before they are cancelled.
const GRACE: Duration = Duration::from_millis(1500);
/// How often the flag that a signal sets is looked at.
const POLL: Duration = Duration::from_millis(100);

pub(crate) fn serve(invocation: Invocation) -> Result {
    let stopping = Arc::clone(interrupt_flag());
    let server = Server::new(invocation, Arc::clone(&stopping));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .map_err(failure)?;
    let result = runtime.block_on(serve_until_stopped(server.clone(), stopping));
    // A read of stdin cannot be interrupted, so it is not waited for.
    runtime.shutdown_background();
    result?;
    if server.lacks_store() {
        return Err(Error::new("the server had no store to serve"));
    }
    Ok(())
}

async fn serve_until_stopped(server: Server, stopping: Arc<AtomicBool>) -> Result {
    let (feed, requests) = tokio::io::duplex(1 << 16);
    tokio::spawn(forward_stdin(feed, Arc::clone(&stopping)));
    let result = tokio::select! {
        result = answer(server.clone(), requests) => result,
        () = until_set(&stopping) => Ok(()),
    };
    stopping.store(true, Ordering::Relaxed);
    server.wait_for_requests().await;
    result
}

/// Passes stdin on to the server, which would not tell us when it ends.
async fn forward_stdin(mut feed: DuplexStream, stopping: Arc<AtomicBool>) {
    let _ = tokio::io::copy(&mut tokio::io::stdin(), &mut feed).await;
    drop(feed);
    tokio::time::sleep(GRACE).await;
    stopping.store(true, Ordering::Relaxed);
}

async fn answer(server: Server, requests: DuplexStream) -> Result {
    match server.serve((requests, tokio::io::stdout())).await {
        Ok(service) => {
            service.waiting().await.map_err(failure)?;
            Ok(())
        }
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(failure(error)),
    }
}

async fn until_set(flag: &AtomicBool) {
    while !flag.load(Ordering::Relaxed) {
        tokio::time::sleep(POLL).await;
    }
}

fn failure(cause: impl Display) -> Error {
    Error::new(format!("the MCP server failed: {cause}"))
}
