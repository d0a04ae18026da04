//! Named pipes, each named after the path that its socket has elsewhere. Both ends refuse a peer that is another user.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::time::Duration;

use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeServer, ServerOptions};
use windows_sys::Win32::Foundation::{ERROR_PIPE_BUSY, LocalFree};
use windows_sys::Win32::Security::Authorization::{
    ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::SECURITY_ATTRIBUTES;
use windows_sys::Win32::System::Pipes::{GetNamedPipeClientProcessId, GetNamedPipeServerProcessId};

use crate::{Input, Output, Watch};

/// A pipe is busy from one client's arrival until the listener has made the next instance.
const BUSY_TRIES: usize = 200;
const BUSY_WAIT: Duration = Duration::from_millis(10);

pub type Reader = Input;
/// A pipe cannot be half closed, so the peer learns nothing until the reader is dropped too.
pub type Writer = Output;

pub struct Listener {
    name: String,
    /// Who may open it, in SDDL: the user alone. By default the pipe of an elevated gateway would be the
    /// administrators', and shut out the same user's other programs.
    rules: Vec<u16>,
    next: NamedPipeServer,
}

pub struct Stream {
    halves: (Reader, Writer),
    peer: u32,
}

fn name_of(path: &Path) -> String {
    format!(r"\\.\pipe\toolbooth-{:.32}", blake3::hash(path.as_os_str().as_encoded_bytes()).to_hex())
}

fn user_of(pid: u32) -> Option<sysinfo::Uid> {
    crate::process_table::look_up(pid, |process| process.user_id().cloned())
}

#[expect(unsafe_code, reason = "`rules` ends in a NUL, and the descriptor is freed only after the pipe has copied it")]
fn create(options: &ServerOptions, name: &str, rules: &[u16]) -> io::Result<NamedPipeServer> {
    let mut attributes = SECURITY_ATTRIBUTES { nLength: size_of::<SECURITY_ATTRIBUTES>() as u32, ..Default::default() };
    unsafe {
        let descriptor = &raw mut attributes.lpSecurityDescriptor;
        if ConvertStringSecurityDescriptorToSecurityDescriptorW(rules.as_ptr(), SDDL_REVISION_1, descriptor, null_mut())
            == 0
        {
            return Err(io::Error::last_os_error());
        }
        let pipe = options.create_with_security_attributes_raw(name, (&raw mut attributes).cast());
        LocalFree(attributes.lpSecurityDescriptor);
        pipe
    }
}

impl Listener {
    pub fn bind(path: &Path) -> io::Result<Self> {
        let name = name_of(path);
        let user = user_of(std::process::id()).ok_or_else(|| io::Error::other("this process's user is unknown"))?;
        let rules: Vec<_> = format!("D:P(A;;GA;;;{})\0", *user).encode_utf16().collect();
        Ok(Self { next: create(ServerOptions::new().first_pipe_instance(true), &name, &rules)?, name, rules })
    }

    /// A pipe has no file that could be deleted.
    pub fn is_reachable(&self) -> bool {
        true
    }

    pub async fn accept(&mut self) -> io::Result<Stream> {
        loop {
            let connected = self.next.connect().await;
            let pipe = std::mem::replace(&mut self.next, create(&ServerOptions::new(), &self.name, &self.rules)?);
            let mut peer = 0;
            #[expect(unsafe_code, reason = "the handle is open, and the call writes one integer")]
            let known = unsafe { GetNamedPipeClientProcessId(pipe.as_raw_handle(), &mut peer) } != 0;
            if let (Ok(()), true, Ok(stream)) = (connected, known, Stream::own(pipe, peer)) {
                return Ok(stream);
            }
        }
    }
}

impl Stream {
    /// Fails with `PermissionDenied` if another user listens there.
    pub async fn connect(path: &Path) -> io::Result<Self> {
        let (name, mut tries) = (name_of(path), 0);
        let pipe = loop {
            match ClientOptions::new().open(&name) {
                Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY as i32) && tries < BUSY_TRIES => tries += 1,
                opened => break opened?,
            }
            tokio::time::sleep(BUSY_WAIT).await;
        };
        let mut peer = 0;
        #[expect(unsafe_code, reason = "the handle is open, and the call writes one integer")]
        if unsafe { GetNamedPipeServerProcessId(pipe.as_raw_handle(), &mut peer) } == 0 {
            return Err(io::Error::last_os_error());
        }
        Self::own(pipe, peer)
    }

    fn own(
        pipe: impl tokio::io::AsyncRead + tokio::io::AsyncWrite + Send + Sync + 'static,
        peer: u32,
    ) -> io::Result<Self> {
        let [own, peers] = [std::process::id(), peer].map(user_of);
        if own.is_none() || own != peers {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let (reader, writer) = tokio::io::split(pipe);
        Ok(Self { halves: (Box::new(reader), Box::new(writer)), peer })
    }

    pub fn peer_program(&self) -> Option<PathBuf> {
        crate::process_table::program_of(self.peer)
    }

    pub fn watch(&self) -> io::Result<Watch> {
        Ok(Watch { ends_with_input: true })
    }

    pub fn into_split(self) -> (Reader, Writer) {
        self.halves
    }
}
