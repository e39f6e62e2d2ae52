//! The processes that a worker's step has started, as Linux shows them in /proc.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use fgdb_store::files::existing_real_path;
use rustix::process::{Pid, getpid};

use crate::platform::unix::mark::TreeMark;
use crate::platform::unix::process::descendants;
use crate::platform::{ChildProcess, WriteSign};

/// The unit of the times in /proc.
const TICK: Duration = Duration::from_millis(10);

pub(crate) struct Children {
    /// A forked step is no descendant of its worker, so its processes are found by their mark.
    mark: Option<TreeMark>,
    /// The processes that were there before the step, the worker among them.
    earlier: Vec<Pid>,
}

impl Children {
    /// Notes the processes that exist before the step starts.
    pub(crate) fn watch(is_forked: bool) -> Self {
        let own = getpid();
        Self {
            mark: TreeMark::own().filter(|_| is_forked),
            earlier: [vec![own], descendants(own)].concat(),
        }
    }

    pub(crate) fn alive(&self) -> Vec<ChildProcess> {
        let mut ids_before = Vec::new();
        loop {
            let ids = self.ids();
            let alive: Vec<_> = ids.iter().filter_map(|&id| describe(id)).collect();
            // A process that has just ended may have left a child, which that look has missed.
            if !alive.is_empty() || ids == ids_before {
                return alive;
            }
            ids_before = ids;
        }
    }

    fn ids(&self) -> Vec<Pid> {
        let mut ids = match self.mark {
            Some(mark) => mark.bearers(),
            None => descendants(getpid()),
        };
        ids.retain(|id| !self.earlier.contains(id));
        ids
    }
}

pub(crate) fn write_sign(folder: &Path, children: &[ChildProcess]) -> WriteSign {
    let Ok(folder) = existing_real_path(folder) else {
        return WriteSign::None;
    };
    let leads_in = |link: &Path| fs::read_link(link).is_ok_and(|path| path.starts_with(&folder));
    // The link of a descriptor is writable if its file was opened so.
    let is_for_writing = |link: &Path| {
        link.symlink_metadata()
            .is_ok_and(|it| it.mode() & 0o200 != 0)
    };
    let mut sign = WriteSign::None;
    for ChildProcess { id, .. } in children {
        let descriptors = fs::read_dir(format!("/proc/{id}/fd")).into_iter().flatten();
        let mut links = descriptors.flatten().map(|entry| entry.path());
        if links.any(|link| leads_in(&link) && is_for_writing(&link)) {
            return WriteSign::HasFileOpen;
        }
        if leads_in(format!("/proc/{id}/cwd").as_ref()) {
            sign = WriteSign::KnowsFolder;
        }
    }
    sign
}

/// `None` if it has ended. proc_pid_stat(5) has the fields.
fn describe(id: Pid) -> Option<ChildProcess> {
    let read = |file| {
        Some(String::from_utf8_lossy(&fs::read(format!("/proc/{id}/{file}")).ok()?).into_owned())
    };
    let stat = read("stat")?;
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
    let fields: Vec<_> = rest.split_whitespace().collect();
    let state = *fields.first()?;
    if matches!(state, "Z" | "X") {
        return None;
    }
    // These are its own user and system time, and those of the children that it has waited for.
    let ticks = fields
        .get(11..15)?
        .iter()
        .flat_map(|field| field.parse::<u32>());
    Some(ChildProcess {
        id: id.as_raw_pid() as u32,
        name: name.into(),
        command_line: ["cmdline", "environ"]
            .into_iter()
            .filter_map(read)
            .collect(),
        cpu_time: ticks.map(|count| TICK * count).sum(),
        is_runnable: matches!(state, "R" | "D"),
    })
}
