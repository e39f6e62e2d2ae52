//! The processes that a worker's step has started, as macOS shows them: its process group.

use std::mem::MaybeUninit;
use std::path::Path;
use std::time::Duration;

use crate::platform::{ChildProcess, WriteSign};

const MOST_PROCESSES: usize = 4096;

pub(crate) struct Children {
    /// The processes that were there before the step, the worker among them.
    earlier: Vec<u32>,
}

impl Children {
    /// Notes the processes that exist before the step starts.
    pub(crate) fn watch(_is_forked: bool) -> Self {
        Self {
            earlier: own_group(),
        }
    }

    pub(crate) fn alive(&self) -> Vec<ChildProcess> {
        let new = own_group()
            .into_iter()
            .filter(|id| !self.earlier.contains(id));
        new.filter_map(describe).collect()
    }
}

/// Their files and folders are not looked at here, so any of them may know the folder.
pub(crate) fn write_sign(_folder: &Path, _children: &[ChildProcess]) -> WriteSign {
    WriteSign::KnowsFolder
}

fn own_group() -> Vec<u32> {
    let mut ids = vec![0_u32; MOST_PROCESSES];
    let bytes = size_of_val(&ids[..]) as libc::c_int;
    // SAFETY: The buffer is ours, and has as many bytes as the call is told.
    unsafe { libc::proc_listpgrppids(std::process::id() as i32, ids.as_mut_ptr().cast(), bytes) };
    ids.retain(|&id| id != 0);
    ids
}

/// `None` if it has ended.
fn describe(id: u32) -> Option<ChildProcess> {
    let mut info = MaybeUninit::<libc::proc_taskallinfo>::zeroed();
    let bytes = size_of_val(&info) as libc::c_int;
    let flavor = libc::PROC_PIDTASKALLINFO;
    // SAFETY: The struct is the one that the flavor names, and zeros are a valid value of it.
    let (filled, info) = unsafe {
        let filled = libc::proc_pidinfo(id as i32, flavor, 0, info.as_mut_ptr().cast(), bytes);
        (filled, info.assume_init())
    };
    let name = info.pbsd.pbi_comm.map(|byte| byte as u8);
    (filled == bytes).then(|| ChildProcess {
        id,
        name: String::from_utf8_lossy(&name).trim_end_matches('\0').into(),
        command_line: String::new(),
        cpu_time: Duration::ZERO,
        is_runnable: info.ptinfo.pti_numrunning > 0,
    })
}
