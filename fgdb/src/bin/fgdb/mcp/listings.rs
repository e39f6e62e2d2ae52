//! Keeps a long listing between its pages, so that reading all of it builds it only once.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use fgdb_host::Result;

/// A client may be going through this many at once.
const KEPT: usize = 4;

pub(super) struct Listings<T> {
    /// Oldest first.
    kept: Mutex<VecDeque<Listing<T>>>,
}

struct Listing<T> {
    key: String,
    content: Arc<T>,
}

impl<T> Default for Listings<T> {
    fn default() -> Self {
        Self {
            kept: Mutex::default(),
        }
    }
}

impl<T> Listings<T> {
    /// A first page always shows the store as it is now, and the later ones continue that listing.
    pub(super) fn get(
        &self,
        key: String,
        offset: u64,
        build: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let lock = || self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        if offset > 0
            && let Some(listing) = lock().iter().find(|listing| listing.key == key)
        {
            return Ok(Arc::clone(&listing.content));
        }
        let content = Arc::new(build()?);
        let mut kept = lock();
        kept.retain(|listing| listing.key != key);
        if kept.len() == KEPT {
            kept.pop_front();
        }
        kept.push_back(Listing {
            key,
            content: Arc::clone(&content),
        });
        Ok(content)
    }
}
