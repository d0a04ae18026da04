//! Unix sockets. Both ends refuse a peer that is another user.

use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use tokio::net::{UnixListener, UnixStream};

use super::process::Watch;

pub type Reader = tokio::net::unix::OwnedReadHalf;
/// Dropping it tells the peer that nothing more will come.
pub type Writer = tokio::net::unix::OwnedWriteHalf;

/// Its file goes with it.
pub struct Listener(UnixListener, PathBuf);

pub struct Stream(UnixStream);

impl Listener {
    /// Replaces whatever is at the path, so the caller must hold the lock on it.
    pub fn bind(path: &Path) -> io::Result<Self> {
        let _ = std::fs::remove_file(path);
        Ok(Self(UnixListener::bind(path)?, path.into()))
    }

    pub async fn accept(&mut self) -> io::Result<Stream> {
        loop {
            if let Ok(stream) = Stream::own(self.0.accept().await?.0) {
                return Ok(stream);
            }
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.1);
    }
}

impl Stream {
    /// Fails with `PermissionDenied` if another user listens there.
    pub async fn connect(path: &Path) -> io::Result<Self> {
        Self::own(UnixStream::connect(path).await?)
    }

    fn own(stream: UnixStream) -> io::Result<Self> {
        let is_own = stream.peer_cred()?.uid() == rustix::process::geteuid().as_raw();
        is_own.then_some(Self(stream)).ok_or(io::ErrorKind::PermissionDenied.into())
    }

    pub fn peer_program(&self) -> Option<PathBuf> {
        crate::program_of(self.0.peer_cred().ok()?.pid()?.try_into().ok()?)
    }

    pub fn watch(&self) -> io::Result<Watch> {
        self.0.as_fd().try_clone_to_owned().map(Watch)
    }

    pub fn into_split(self) -> (Reader, Writer) {
        self.0.into_split()
    }
}
