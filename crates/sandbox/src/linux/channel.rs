//! The socket between the launcher and whoever started it, which is the launcher's standard input. The plan goes one
//! way. Back come the network's sockets and the server's input if it has started, or else the cause.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
    recvmsg, sendmsg,
};

/// The launcher's only argument.
pub const LAUNCHER: &str = "--confine-a-server";
const SPACE: usize = rustix::cmsg_space!(ScmRights(253));

pub type Outcome = Result<Vec<OwnedFd>, String>;

pub fn send(channel: impl AsFd, outcome: &Outcome) -> io::Result<()> {
    let sockets: Vec<_> = outcome.iter().flatten().map(AsFd::as_fd).collect();
    let mut space = [MaybeUninit::uninit(); SPACE];
    let mut extra = SendAncillaryBuffer::new(&mut space);
    if !sockets.is_empty() {
        extra.push(SendAncillaryMessage::ScmRights(&sockets));
    }
    let text = outcome.as_ref().err().map_or("started", String::as_str);
    Ok(sendmsg(channel, &[IoSlice::new(text.as_bytes())], &mut extra, SendFlags::NOSIGNAL).map(drop)?)
}

pub fn receive(channel: impl AsFd) -> io::Result<Outcome> {
    let (mut text, mut space) = ([0; 4096], [MaybeUninit::uninit(); SPACE]);
    let mut extra = RecvAncillaryBuffer::new(&mut space);
    let length = recvmsg(channel, &mut [IoSliceMut::new(&mut text)], &mut extra, RecvFlags::CMSG_CLOEXEC)?.bytes;
    match extra.drain().next() {
        Some(RecvAncillaryMessage::ScmRights(sockets)) => Ok(Ok(sockets.collect())),
        _ if length == 0 => Err(io::Error::other("it ended without a word")),
        _ => Ok(Err(String::from_utf8_lossy(&text[..length]).into())),
    }
}
