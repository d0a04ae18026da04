//! Frames on a byte stream, one a line: a client's stdio, a server's pipes, or the connectors' socket.

use std::io;

use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufWriter};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use toolbooth_os::Watch;

use crate::frame::FrameReader;
use crate::queue::{Inbox, queue};
use crate::relay::Client;
use crate::upstream::Event;

/// Writes frames until there are no more. Those that wait together go out in one write.
async fn write_frames(mut frames: Inbox, output: impl AsyncWrite + Unpin) -> io::Result<()> {
    let mut output = BufWriter::with_capacity(16 << 10, output);
    while let Some(frame) = frames.recv().await {
        output.write_all(frame.bytes()).await?;
        output.write_all(b"\n").await?;
        if frames.is_empty() {
            output.flush().await?;
        }
    }
    output.flush().await
}

/// Carries frames to a server's input and from its output, until that output ends.
pub async fn exchange(
    frames: Inbox,
    input: impl AsyncWrite + Unpin,
    output: impl AsyncRead + Unpin,
    events: &mpsc::Sender<Event>,
) {
    let write = async {
        // This drops the input at its end, which tells the server that the client has finished.
        let _ = write_frames(frames, input).await;
        std::future::pending().await
    };
    let read = async {
        let mut reader = FrameReader::new(output);
        while let Some(message) = reader.next().await {
            let _ = events.send(Event::Message(message)).await;
        }
    };
    tokio::select! {
        biased;
        () = write => {}
        () = read => {}
    }
}

/// The client at this process's standard input and output. The task ends once all that was sent to it is written.
pub fn stdio_client() -> io::Result<(Client, JoinHandle<io::Result<()>>)> {
    let (input, output, watched) = toolbooth_os::stdio()?;
    Ok(client(input, output, watched))
}

/// The client at the other end of a stream.
pub fn client(
    input: impl AsyncRead + Send + Unpin + 'static,
    output: impl AsyncWrite + Send + Unpin + 'static,
    watched: Watch,
) -> (Client, JoinHandle<io::Result<()>>) {
    let ((outgoing, frames), (sender, incoming)) = (queue(), mpsc::channel(32));
    let writer = tokio::spawn(write_frames(frames, output));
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
        if watched.is_hung_up() {
            stop_writing.abort();
        }
    });
    (Client { incoming, outgoing }, writer)
}
