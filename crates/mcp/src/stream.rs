//! Frames on a byte stream, one a line: a client's stdio, a server's pipes, or the connectors' socket.

use std::io;
use std::os::fd::{AsFd, OwnedFd};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::FileType;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufWriter};
use tokio::net::UnixStream;
use tokio::net::unix::pipe;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use crate::frame::FrameReader;
use crate::queue::{Inbox, queue};
use crate::relay::Client;

type Input = Box<dyn AsyncRead + Send + Unpin>;
type Output = Box<dyn AsyncWrite + Send + Unpin>;

/// Writes frames until there are no more. Those that wait together go out in one write.
pub async fn write_frames(mut frames: Inbox, output: impl AsyncWrite + Unpin) -> io::Result<()> {
    let mut output = BufWriter::with_capacity(16 << 10, output);
    while let Some(frame) = frames.recv().await {
        output.write_all(frame.text().as_bytes()).await?;
        output.write_all(b"\n").await?;
        if frames.is_empty() {
            output.flush().await?;
        }
    }
    output.flush().await
}

/// The client at this process's standard input and output. The task ends once all that was sent to it is written.
pub fn stdio_client() -> io::Result<(Client, JoinHandle<()>)> {
    let (stdin, stdout) = (io::stdin().as_fd().try_clone_to_owned()?, io::stdout().as_fd().try_clone_to_owned()?);
    let watched = stdout.try_clone()?;
    // Tokio's own stdio goes through a thread for every read and write, so it serves only for files and terminals.
    let input: Input = match kind(&stdin)? {
        FileType::Fifo => Box::new(pipe::Receiver::from_owned_fd(stdin)?),
        FileType::Socket => Box::new(socket(stdin)?),
        _ => Box::new(tokio::io::stdin()),
    };
    let output: Output = match kind(&stdout)? {
        FileType::Fifo => Box::new(pipe::Sender::from_owned_fd(stdout)?),
        FileType::Socket => Box::new(socket(stdout)?),
        _ => Box::new(tokio::io::stdout()),
    };
    Ok(client(input, output, watched))
}

/// The client at the other end of a stream. `watched` is a copy of the output's descriptor.
pub fn client(
    input: impl AsyncRead + Send + Unpin + 'static,
    output: impl AsyncWrite + Send + Unpin + 'static,
    watched: OwnedFd,
) -> (Client, JoinHandle<()>) {
    let ((outgoing, frames), (sender, incoming)) = (queue(), mpsc::channel(32));
    let writer = tokio::spawn(async move { drop(write_frames(frames, output).await) });
    let stop_writing = writer.abort_handle();
    tokio::spawn(async move {
        let mut reader = FrameReader::new(input);
        let read = async {
            while let Some(message) = reader.next().await {
                if sender.send(message).await.is_err() {
                    return;
                }
            }
        };
        tokio::select! {
            biased;
            () = read => {}
            () = sender.closed() => {}
        }
        // A script may close our input and still wait for its replies. One that has closed both has left.
        if is_hung_up(&watched) {
            stop_writing.abort();
        }
    });
    (Client { incoming, outgoing }, writer)
}

fn is_hung_up(output: &OwnedFd) -> bool {
    let mut watched = [PollFd::new(output, PollFlags::OUT)];
    poll(&mut watched, Some(&Timespec::default())).is_ok()
        && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}

fn kind(descriptor: &OwnedFd) -> io::Result<FileType> {
    Ok(FileType::from_raw_mode(rustix::fs::fstat(descriptor)?.st_mode))
}

fn socket(descriptor: OwnedFd) -> io::Result<UnixStream> {
    let stream = std::os::unix::net::UnixStream::from(descriptor);
    stream.set_nonblocking(true)?;
    UnixStream::from_std(stream)
}
