//! What a tool or a resource works with.

use fgdb_host::Workspace;

use crate::mcp::graphs::PagedGraph;
use crate::mcp::listings::Listings;
use crate::mcp::watcher::Watcher;

pub(super) struct Request<'a> {
    /// The store, with a connection to the index for this request alone.
    pub(super) workspace: Workspace,
    pub(super) watcher: &'a Watcher,
    pub(super) listings: &'a SharedListings,
}

/// What all requests share.
#[derive(Default)]
pub(super) struct SharedListings {
    /// Each is a list of codes.
    pub(super) lineages: Listings<Vec<String>>,
    /// Each is a list of positions in the order of registration.
    pub(super) searches: Listings<Vec<u64>>,
    pub(super) graphs: Listings<PagedGraph>,
}
