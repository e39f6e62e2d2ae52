//! Whose a file is.

use std::os::windows::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::{ERROR_SUCCESS, HANDLE, LocalFree};
use windows_sys::Win32::Security::Authorization::{GetNamedSecurityInfoW, SE_FILE_OBJECT};
use windows_sys::Win32::Security::{
    CheckTokenMembership, EqualSid, GetTokenInformation, IsWellKnownSid,
    OWNER_SECURITY_INFORMATION, PSID, TOKEN_USER, TokenUser, WinBuiltinAdministratorsSid,
};

/// What `GetCurrentProcessToken` gives, which is only an inline function.
const PROCESS_TOKEN: HANDLE = -4_isize as HANDLE;

/// `false` if that cannot be told. What a user makes as an administrator belongs to that group, so
/// such a file is not taken for another's.
pub(crate) fn belongs_to_another_user(path: &Path) -> bool {
    let name: Vec<u16> = path.as_os_str().encode_wide().chain([0]).collect();
    let mut owner = null_mut();
    let mut descriptor = null_mut();
    // SAFETY: the name ends with a NUL, and the two pointers that are not null lead to variables.
    let status = unsafe {
        GetNamedSecurityInfoW(
            name.as_ptr(),
            SE_FILE_OBJECT,
            OWNER_SECURITY_INFORMATION,
            &mut owner,
            null_mut(),
            null_mut(),
            null_mut(),
            &mut descriptor,
        )
    };
    if status != ERROR_SUCCESS {
        return false;
    }
    let mut is_member = 0;
    // SAFETY: the owner is not null, and lies in the descriptor, which is not freed yet. A null
    // token means that of this thread.
    let is_another = !owner.is_null()
        && unsafe {
            IsWellKnownSid(owner, WinBuiltinAdministratorsSid) == 0
                && !is_the_user(owner)
                && CheckTokenMembership(null_mut(), owner, &mut is_member) != 0
                && is_member == 0
        };
    // SAFETY: the system has allocated the descriptor for us, and nothing uses it any more.
    unsafe { LocalFree(descriptor) };
    is_another
}

/// Under Wine, `CheckTokenMembership` looks only at the user's groups.
///
/// # Safety
/// `sid` must be valid.
unsafe fn is_the_user(sid: PSID) -> bool {
    // This is aligned for a pointer, and has room for the record and the longest SID after it.
    let mut room = [0_u64; 16];
    let mut length = 0;
    let record = room.as_mut_ptr().cast::<TOKEN_USER>();
    // SAFETY: the room has that size, and the record in it is read only after a success.
    unsafe {
        GetTokenInformation(
            PROCESS_TOKEN,
            TokenUser,
            record.cast(),
            size_of::<[u64; 16]>() as u32,
            &mut length,
        ) != 0
            && EqualSid((*record).User.Sid, sid) != 0
    }
}
