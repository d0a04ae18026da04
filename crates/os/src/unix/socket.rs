//! Unix sockets. Both ends refuse a peer that is another user.

use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

pub use tokio::net::unix::{OwnedReadHalf as Reader, OwnedWriteHalf as Writer};
use tokio::net::{UnixListener, UnixStream};

use super::process::Watch;
use crate::FileId;

/// Its file goes with it.
pub struct Listener {
    socket: UnixListener,
    path: PathBuf,
    file: Option<FileId>,
}

pub struct Stream {
    peer: Option<i32>,
    stream: UnixStream,
}

impl Listener {
    /// Replaces whatever is at the path, so the caller must hold the lock on it.
    pub fn bind(path: &Path) -> io::Result<Self> {
        let _ = std::fs::remove_file(path);
        let socket = UnixListener::bind(path)?;
        Ok(Self { socket, path: path.into(), file: FileId::at(path) })
    }

    /// False once its file has been deleted or replaced.
    pub fn is_reachable(&self) -> bool {
        self.file.is_some() && FileId::at(&self.path) == self.file
    }

    pub async fn accept(&mut self) -> io::Result<Stream> {
        loop {
            if let Ok(stream) = Stream::own(self.socket.accept().await?.0) {
                return Ok(stream);
            }
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if self.is_reachable() {
            let _ = std::fs::remove_file(&self.path);
        }
    }
}

impl Stream {
    /// Fails with `PermissionDenied` if another user listens there.
    pub async fn connect(path: &Path) -> io::Result<Self> {
        Self::own(UnixStream::connect(path).await?)
    }

    fn own(stream: UnixStream) -> io::Result<Self> {
        let peer = stream.peer_cred()?;
        if peer.uid() != rustix::process::geteuid().as_raw() {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        Ok(Self { peer: peer.pid(), stream })
    }

    pub fn peer_program(&self) -> Option<PathBuf> {
        crate::process_table::program_of(self.peer?.try_into().ok()?)
    }

    pub fn watch(&self) -> io::Result<Watch> {
        self.stream.as_fd().try_clone_to_owned().map(Watch)
    }

    pub fn into_split(self) -> (Reader, Writer) {
        self.stream.into_split()
    }
}
