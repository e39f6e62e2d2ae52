//! Notices files that a step writes in the store's folder, which is its current one.
//!
//! The system reports them, since listing that folder would take longer as the store grows.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};

use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::model::litter::is_litter_name;
use crate::model::name;
use crate::store::INDEX_FILE;
use crate::store::dropping::MARKERS;
use crate::store::failed::FAILED;
use crate::store::stage::{KEPT_PREFIX, STAGING};

pub(crate) struct StrayWatch {
    _watcher: RecommendedWatcher,
    written: Receiver<PathBuf>,
}

impl StrayWatch {
    /// `None` where the system cannot watch the folder.
    pub(crate) fn start(root: &Path) -> Option<Self> {
        let (sender, written) = mpsc::channel();
        let on_event = move |event: notify::Result<Event>| {
            if let Ok(event) = event
                && is_new_content(event.kind)
            {
                for path in event.paths.into_iter().filter(|path| !is_expected(path)) {
                    let _ = sender.send(path);
                }
            }
        };
        let kinds =
            EventKindMask::CREATE | EventKindMask::MODIFY_NAME | EventKindMask::ACCESS_CLOSE;
        let config = notify::Config::default().with_event_kinds(kinds);
        let mut watcher = RecommendedWatcher::new(on_event, config).ok()?;
        watcher.watch(root, RecursiveMode::NonRecursive).ok()?;
        Some(Self {
            _watcher: watcher,
            written,
        })
    }

    /// The names that were written since the last call, and are still there.
    pub(crate) fn take(&self) -> BTreeSet<String> {
        let present = self.written.try_iter().filter(|path| path.exists());
        present.map(|path| file_name(&path)).collect()
    }
}

/// A mere write does not count, since the user's log of this command may well be in that folder.
fn is_new_content(kind: EventKind) -> bool {
    matches!(
        kind,
        EventKind::Create(_)
            | EventKind::Modify(ModifyKind::Name(_))
            | EventKind::Access(AccessKind::Close(AccessMode::Write))
    )
}

fn is_expected(path: &Path) -> bool {
    let name = file_name(path);
    let is_ours = [INDEX_FILE, STAGING, KEPT_PREFIX, MARKERS, FAILED]
        .iter()
        .any(|start| name.starts_with(start));
    is_ours || name::is_code(&name) || is_litter_name(&name)
}

fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}
