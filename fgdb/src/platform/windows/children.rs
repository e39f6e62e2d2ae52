//! The processes that a worker's step has started: those of a job object of the worker's own.

use std::fs::File;
use std::mem::offset_of;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::time::Duration;
use std::{io, ptr};

use fgdb_store::files::folder;
use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
use windows_sys::Win32::Foundation::{ERROR_SHARING_VIOLATION, FALSE, FILETIME, UNICODE_STRING};
use windows_sys::Win32::Storage::FileSystem::{
    DELETE, FILE_FLAG_BACKUP_SEMANTICS, FILE_SHARE_DELETE, FILE_SHARE_READ,
};
use windows_sys::Win32::System::Diagnostics::Debug::ReadProcessMemory;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, JobObjectBasicProcessIdList, QueryInformationJobObject,
};
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, GetProcessTimes, OpenProcess, PEB, PROCESS_BASIC_INFORMATION,
    PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_VM_READ, QueryFullProcessImageNameW,
    RTL_USER_PROCESS_PARAMETERS,
};

use crate::platform::windows::process::job_without_limits;
use crate::platform::{ChildProcess, WriteSign};

const MOST_PROCESSES: usize = 4096;
/// No path has more UTF-16 units.
const LONGEST_PATH: usize = 32_768;

pub(crate) struct Children {
    /// Unlike the host's, it lacks the process behind the worker's console.
    job: Option<OwnedHandle>,
}

/// `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room for its list.
#[repr(C)]
struct ProcessIds {
    assigned: u32,
    listed: u32,
    ids: [usize; MOST_PROCESSES],
}

impl Children {
    /// Notes the processes that exist before the step starts.
    pub(crate) fn watch(_is_forked: bool) -> Self {
        let job = job_without_limits().ok();
        if let Some(job) = &job {
            // SAFETY: Both handles are open.
            unsafe { AssignProcessToJobObject(job.as_raw_handle(), GetCurrentProcess()) };
        }
        Self { job }
    }

    pub(crate) fn alive(&self) -> Vec<ChildProcess> {
        let Some(job) = &self.job else {
            return Vec::new();
        };
        let mut list = ProcessIds {
            assigned: 0,
            listed: 0,
            ids: [0; MOST_PROCESSES],
        };
        // SAFETY: The handle is open, and the struct has the layout that its class names.
        unsafe {
            QueryInformationJobObject(
                job.as_raw_handle(),
                JobObjectBasicProcessIdList,
                ptr::from_mut(&mut list).cast(),
                size_of::<ProcessIds>() as u32,
                ptr::null_mut(),
            )
        };
        let ids = list.ids.iter().take(list.listed as usize);
        let others = ids
            .map(|&id| id as u32)
            .filter(|&id| id != std::process::id());
        others.filter_map(describe).collect()
    }
}

/// Windows does not say who has a file open, but it refuses a use that would conflict.
pub(crate) fn write_sign(folder: &Path, _children: &[ChildProcess]) -> WriteSign {
    let conflicts = |opened: io::Result<File>| {
        opened.is_err_and(|error| error.raw_os_error() == Some(ERROR_SHARING_VIOLATION as i32))
    };
    let mut without_writers = File::options();
    without_writers
        .read(true)
        .share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE);
    for entry in folder::entries(folder).unwrap_or_default() {
        if entry.metadata.is_file() && conflicts(without_writers.open(&entry.path)) {
            return WriteSign::HasFileOpen;
        }
    }
    // No one may get the right to delete a folder that is the current one of a process.
    let mut to_delete = File::options();
    to_delete
        .access_mode(DELETE)
        .custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
    if conflicts(to_delete.open(folder)) {
        return WriteSign::KnowsFolder;
    }
    WriteSign::None
}

/// `None` if the process is gone, or does not grant that access.
fn open(id: u32, access: u32) -> Option<OwnedHandle> {
    // SAFETY: This call takes no pointer.
    let handle = unsafe { OpenProcess(access, FALSE, id) };
    if handle.is_null() {
        return None;
    }
    // SAFETY: The handle is new, and nothing else owns it.
    Some(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn describe(id: u32) -> Option<ChildProcess> {
    let process = open(id, PROCESS_QUERY_LIMITED_INFORMATION)?;
    Some(ChildProcess {
        id,
        name: program_name(&process),
        command_line: command_line(id).unwrap_or_default(),
        cpu_time: cpu_time(&process),
        is_runnable: false,
    })
}

fn program_name(process: &OwnedHandle) -> String {
    let mut path = vec![0; LONGEST_PATH];
    let mut length = LONGEST_PATH as u32;
    // SAFETY: The handle is open, and the buffer has as many units as the call is told.
    unsafe {
        QueryFullProcessImageNameW(process.as_raw_handle(), 0, path.as_mut_ptr(), &mut length)
    };
    let path = String::from_utf16_lossy(&path);
    let name = path.trim_end_matches('\0').rsplit('\\').next();
    name.unwrap_or_default().into()
}

/// The command line is in the process's own memory, where winternl.h shows the way to it.
fn command_line(id: u32) -> Option<String> {
    let process = open(id, PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_VM_READ)?;
    let mut basics = PROCESS_BASIC_INFORMATION::default();
    // SAFETY: The handle is open, and the struct has as many bytes as the call is told.
    unsafe {
        NtQueryInformationProcess(
            process.as_raw_handle(),
            ProcessBasicInformation,
            ptr::from_mut(&mut basics).cast(),
            size_of_val(&basics) as u32,
            ptr::null_mut(),
        )
    };
    let read_pointer = |address: usize| {
        let bytes = read_memory(&process, address, size_of::<usize>())?;
        Some(usize::from_ne_bytes(bytes.try_into().ok()?))
    };
    let parameters =
        read_pointer(basics.PebBaseAddress.addr() + offset_of!(PEB, ProcessParameters))?;
    let line = parameters + offset_of!(RTL_USER_PROCESS_PARAMETERS, CommandLine);
    let length = read_memory(
        &process,
        line + offset_of!(UNICODE_STRING, Length),
        size_of::<u16>(),
    )?;
    let length = u16::from_ne_bytes(length.try_into().ok()?);
    let text = read_pointer(line + offset_of!(UNICODE_STRING, Buffer))?;
    let bytes = read_memory(&process, text, length.into())?;
    Some(encoding_rs::UTF_16LE.decode(&bytes).0.into_owned())
}

fn read_memory(process: &OwnedHandle, address: usize, length: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0; length];
    // SAFETY: The handle is open, and the buffer has that many bytes. The system checks the
    // address.
    let succeeded = unsafe {
        ReadProcessMemory(
            process.as_raw_handle(),
            ptr::without_provenance(address),
            bytes.as_mut_ptr().cast(),
            length,
            ptr::null_mut(),
        )
    };
    (succeeded != FALSE).then_some(bytes)
}

fn cpu_time(process: &OwnedHandle) -> Duration {
    let [mut start, mut end, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: The handle is open, and the four structs are ours to fill.
    unsafe {
        GetProcessTimes(
            process.as_raw_handle(),
            &mut start,
            &mut end,
            &mut kernel,
            &mut user,
        )
    };
    let duration = |time: FILETIME| {
        let ticks = u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime);
        Duration::from_nanos(ticks * 100)
    };
    duration(kernel) + duration(user)
}
