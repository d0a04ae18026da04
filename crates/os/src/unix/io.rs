//! Reading and writing pipes and sockets with the fewest system calls, which are most of what a relayed call costs.
//!
//! Tokio's types always listen for room to write, so on a Unix socket each read by the peer wakes the writer for
//! nothing. They also read a pipe once more to learn that it is empty.
//!
//! With Tokio's types, a round trip over stdio is about 4% longer.

use std::io;
use std::os::fd::OwnedFd;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use rustix::io::{Errno, ioctl_fionbio};
use tokio::io::unix::AsyncFd;
use tokio::io::{AsyncRead, AsyncWrite, Interest, ReadBuf};

pub struct Reader(AsyncFd<Arc<OwnedFd>>);

pub struct Writer {
    /// Present only while the other side is full.
    waiting: Option<AsyncFd<Arc<OwnedFd>>>,
    pub(super) descriptor: Arc<OwnedFd>,
    shuts_down: bool,
}

#[expect(unsafe_code, reason = "the descriptor is owned, and so stays open and the same while it is registered")]
fn listen(descriptor: Arc<OwnedFd>, interest: Interest) -> io::Result<AsyncFd<Arc<OwnedFd>>> {
    Ok(unsafe { AsyncFd::register_with_interest(descriptor, interest) }?)
}

impl Reader {
    pub(super) fn new(descriptor: OwnedFd) -> io::Result<Self> {
        ioctl_fionbio(&descriptor, true)?;
        listen(descriptor.into(), Interest::READABLE).map(Self)
    }
}

impl AsyncRead for Reader {
    fn poll_read(self: Pin<&mut Self>, task: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        loop {
            let mut readiness = ready!(self.0.poll_read_ready(task))?;
            let room = buffer.initialize_unfilled_to(buffer.remaining().min(64 << 10));
            match rustix::io::read(&self.0, &mut *room) {
                Ok(length) => {
                    // A short read has emptied it.
                    if (1..room.len()).contains(&length) {
                        readiness.clear_ready();
                    }
                    buffer.advance(length);
                    return Poll::Ready(Ok(()));
                }
                Err(Errno::AGAIN) => readiness.clear_ready(),
                Err(Errno::INTR) => {}
                Err(error) => return Poll::Ready(Err(error.into())),
            }
        }
    }
}

impl Writer {
    pub(super) fn new(descriptor: OwnedFd) -> io::Result<Self> {
        ioctl_fionbio(&descriptor, true)?;
        Ok(Self { waiting: None, descriptor: descriptor.into(), shuts_down: false })
    }

    /// Dropping it tells the peer that nothing more will come, though the socket stays open for its reader.
    pub(super) fn half_of(socket: OwnedFd) -> io::Result<Self> {
        let mut writer = Self::new(socket)?;
        writer.shuts_down = true;
        Ok(writer)
    }
}

impl AsyncWrite for Writer {
    fn poll_write(mut self: Pin<&mut Self>, task: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        loop {
            let readiness = match &self.waiting {
                Some(waiting) => Some(ready!(waiting.poll_write_ready(task))?),
                None => None,
            };
            match (rustix::io::write(&self.descriptor, bytes), readiness) {
                (Err(Errno::AGAIN), Some(mut readiness)) => readiness.clear_ready(),
                (Err(Errno::AGAIN), None) => {
                    self.waiting = Some(listen(self.descriptor.clone(), Interest::WRITABLE)?);
                }
                (Err(Errno::INTR), _) => {}
                (written, _) => {
                    self.waiting.take_if(|_| written == Ok(bytes.len()));
                    return Poll::Ready(Ok(written?));
                }
            }
        }
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if self.shuts_down {
            let _ = rustix::net::shutdown(&self.descriptor, rustix::net::Shutdown::Write);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::UnixStream;

    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    #[tokio::test]
    async fn more_than_fits_arrives_whole_and_then_the_end() {
        let (pipe, socket) = (io::pipe().unwrap(), UnixStream::pair().unwrap());
        let _other_half = socket.1.try_clone().unwrap();
        for (from, to) in
            [(pipe.0.into(), Writer::new(pipe.1.into())), (socket.0.into(), Writer::half_of(socket.1.into()))]
        {
            let sent: Vec<u8> = (0..3_000_000_u32).map(|number| (number % 251) as u8).collect();
            let (mut reader, mut writer, mut received) = (Reader::new(from).unwrap(), to.unwrap(), vec![]);
            let pieces = sent.chunks(700_001);
            let write = async move {
                for piece in pieces {
                    writer.write_all(piece).await.unwrap();
                }
            };
            tokio::join!(write, reader.read_to_end(&mut received)).1.unwrap();
            assert!(received == sent);
        }
    }
}
