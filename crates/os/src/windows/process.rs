//! This process: its standard streams, its console's events and its user.

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;

use tokio::process::{Child, Command};
use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Console::{STD_OUTPUT_HANDLE, SetStdHandle};
use windows_sys::Win32::System::Threading::{CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, DETACHED_PROCESS};

use crate::{Input, Output};

/// Tells, once the input has ended, whether anyone still reads the output.
pub struct Watch {
    pub(super) ends_with_input: bool,
}

impl Watch {
    pub fn is_hung_up(&self) -> bool {
        self.ends_with_input
    }
}

/// That nobody reads the output shows only when a write fails.
pub fn stdio() -> io::Result<(Input, Output, Watch)> {
    Ok((Box::new(tokio::io::stdin()), Box::new(tokio::io::stdout()), Watch { ends_with_input: false }))
}

/// Here `stdio` changes no mode.
pub struct StdioModes;

impl StdioModes {
    pub fn keep() -> Self {
        Self
    }
}

/// Completes when this process is asked to end. From this call on, being asked does not end it by itself.
pub fn ending() -> io::Result<impl Future<Output = ()> + Send + use<>> {
    let (mut interrupt, mut stop, mut close) = (ctrl_c()?, ctrl_break()?, ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = stop.recv() => {}
            _ = close.recv() => {}
        }
    })
}

/// Starts a child that neither our console nor the end of our job can reach.
pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    // Otherwise it would inherit our client's pipes, and hold them open.
    for handle in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        #[expect(unsafe_code, reason = "it only clears a flag, and fails harmlessly on a handle that is not open")]
        unsafe {
            SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0);
        }
    }
    let flags = DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP;
    // A job may forbid leaving it.
    command.creation_flags(flags | CREATE_BREAKAWAY_FROM_JOB).spawn().or_else(|_| command.creation_flags(flags).spawn())
}

/// Only the parent can detach a process here.
pub fn leave_session() {}

pub fn close_stdout() {
    let handle = io::stdout().as_raw_handle();
    #[expect(unsafe_code, reason = "the standard library looks the handle up for each write, so it has no other owner")]
    unsafe {
        if !handle.is_null() && SetStdHandle(STD_OUTPUT_HANDLE, std::ptr::null_mut()) != 0 {
            drop(OwnedHandle::from_raw_handle(handle));
        }
    }
}

/// There is no such limit here.
pub fn raise_file_limit() {}

/// Tells this user's folder from another's, in a place that all share.
pub fn user_tag() -> String {
    std::env::var("USERNAME").unwrap_or_default()
}

/// Makes the folder if need be. In the user's profile it inherits rules that keep other users out.
pub fn make_private(folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)
}
