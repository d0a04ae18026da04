//! Starting a program outside the job that a client has put us in. The gateway serves every client, so it must neither
//! end with one nor share the private `AppData` of a packaged one.
//!
//! A new process joins its parent's job. So it is made the child of our nearest ancestor that is in none.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::{null, null_mut};
use std::time::Duration;

use windows_sys::Win32::System::JobObjects::{
    IsProcessInJob, JOB_OBJECT_LIMIT_BREAKAWAY_OK, JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation, QueryInformationJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_UNICODE_ENVIRONMENT, CreateProcessW, DETACHED_PROCESS, DeleteProcThreadAttributeList,
    EXTENDED_STARTUPINFO_PRESENT, GetCurrentProcess, InitializeProcThreadAttributeList, OpenProcess,
    PROC_THREAD_ATTRIBUTE_PARENT_PROCESS, PROCESS_CREATE_PROCESS, PROCESS_INFORMATION, PROCESS_QUERY_INFORMATION,
    STARTUPINFOEXW, UpdateProcThreadAttribute, WaitForSingleObject,
};

/// Whether this process is in a job that its children may not leave, as under the Python SDK.
#[expect(unsafe_code, reason = "each call writes one value, of the size that it is told")]
pub fn is_bound_to_job() -> bool {
    let (mut is_in_job, mut limits) = (0, JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default());
    let size = size_of_val(&limits) as u32;
    unsafe {
        IsProcessInJob(GetCurrentProcess(), null_mut(), &mut is_in_job);
        QueryInformationJobObject(
            null_mut(),
            JobObjectExtendedLimitInformation,
            (&raw mut limits).cast(),
            size,
            null_mut(),
        );
    }
    let may_leave = JOB_OBJECT_LIMIT_BREAKAWAY_OK | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
    is_in_job != 0 && limits.BasicLimitInformation.LimitFlags & may_leave == 0
}

/// Runs `program WORD` in no job and with no console, and waits that long for it to end. `word` needs no quoting.
pub fn run_outside_job(
    program: &Path,
    word: &str,
    environment: &[(OsString, OsString)],
    patience: Duration,
) -> io::Result<()> {
    let parent = crate::ancestry::ancestors().find_map(open_unless_in_job).ok_or(io::ErrorKind::NotFound)?;
    let mut line = wide([OsStr::new("\""), program.as_os_str(), OsStr::new("\" "), OsStr::new(word)]);
    let variables = environment.iter().flat_map(|(name, value)| wide([&**name, OsStr::new("="), &**value]));
    let variables: Vec<_> = variables.chain([0]).collect();
    let child = start_as_child(&parent, &mut line, &variables)?;
    #[expect(unsafe_code, reason = "the handle is open")]
    unsafe {
        WaitForSingleObject(child.as_raw_handle(), patience.as_millis().try_into().unwrap_or(u32::MAX));
    }
    Ok(())
}

fn wide<const N: usize>(parts: [&OsStr; N]) -> Vec<u16> {
    parts.into_iter().flat_map(OsStr::encode_wide).chain([0]).collect()
}

#[expect(unsafe_code, reason = "the handle is new, and so has no other owner")]
fn open_unless_in_job(pid: u32) -> Option<OwnedHandle> {
    let user_of = |pid| crate::process_table::look_up(pid, |process| process.user_id().cloned());
    // The child runs as its parent's user.
    if user_of(pid)? != user_of(std::process::id())? {
        return None;
    }
    let mut is_in_job = 1;
    unsafe {
        // Windows would tell of the job with the limited right to ask, but Wine does not.
        let handle = OpenProcess(PROCESS_CREATE_PROCESS | PROCESS_QUERY_INFORMATION, 0, pid);
        let process = (!handle.is_null()).then(|| OwnedHandle::from_raw_handle(handle))?;
        IsProcessInJob(handle, null_mut(), &mut is_in_job);
        (is_in_job == 0).then_some(process)
    }
}

/// The standard library cannot name a parent on stable Rust.
#[expect(unsafe_code, reason = "both texts end in a NUL, and the list and the parent's handle outlive the start")]
fn start_as_child(parent: &OwnedHandle, line: &mut [u16], variables: &[u16]) -> io::Result<OwnedHandle> {
    let check = |done| if done == 0 { Err(io::Error::last_os_error()) } else { Ok(()) };
    let (parent, mut size) = (parent.as_raw_handle(), 0);
    let (mut startup, mut started) = (STARTUPINFOEXW::default(), PROCESS_INFORMATION::default());
    startup.StartupInfo.cb = size_of_val(&startup) as u32;
    let flags = DETACHED_PROCESS | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT;
    unsafe {
        InitializeProcThreadAttributeList(null_mut(), 1, 0, &mut size);
        let mut room = vec![0usize; size.div_ceil(size_of::<usize>())];
        let list = room.as_mut_ptr().cast();
        check(InitializeProcThreadAttributeList(list, 1, 0, &mut size))?;
        startup.lpAttributeList = list;
        let (attribute, value) = (PROC_THREAD_ATTRIBUTE_PARENT_PROCESS as usize, (&raw const parent).cast());
        let named =
            check(UpdateProcThreadAttribute(list, 0, attribute, value, size_of_val(&parent), null_mut(), null()));
        let created = named.and_then(|()| {
            let (line, variables, startup) =
                (line.as_mut_ptr(), variables.as_ptr().cast(), (&raw const startup).cast());
            check(CreateProcessW(null(), line, null(), null(), 0, flags, variables, null(), startup, &mut started))
        });
        DeleteProcThreadAttributeList(list);
        created?;
        drop(OwnedHandle::from_raw_handle(started.hThread));
        Ok(OwnedHandle::from_raw_handle(started.hProcess))
    }
}
