//! One message's text, gathered within the limits on size and memory.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};
use toolbooth_core::aside;

use crate::id::Id;
use crate::skim::Skimmer;

pub const MAX_MESSAGE: usize = 64 << 20;
const MAX_BUFFERED: usize = 256 << 20;
/// Large messages leave this much free, so that a cancellation still gets through.
const KEPT_FOR_SMALL: usize = 8 << 20;
const SMALL: usize = 16 << 10;

pub const NOT_UTF8: &str = "is not valid UTF-8";

static BUFFERED: AtomicUsize = AtomicUsize::new(0);

/// A share of the memory that all of this process's frames may take, given back when dropped.
#[derive(Debug, Default)]
pub struct Room(usize);

impl Room {
    pub fn reserve(bytes: usize) -> Option<Self> {
        let mut room = Self(0);
        room.grow(bytes).then_some(room)
    }

    fn grow(&mut self, bytes: usize) -> bool {
        self.0 += bytes;
        let limit = if self.0 <= SMALL { MAX_BUFFERED } else { MAX_BUFFERED - KEPT_FOR_SMALL };
        BUFFERED.fetch_add(bytes, Relaxed) + bytes <= limit
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        BUFFERED.fetch_sub(self.0, Relaxed);
    }
}

/// A message without line breaks.
#[derive(Debug)]
pub struct Frame {
    text: String,
    /// What arrived, if that is not UTF-8. `text` then has a `?` for each invalid byte, and is only for reading.
    original: Option<Vec<u8>>,
    /// Left by a transport that has read it as a request, so that the relay need not again.
    pub(crate) request: Option<Box<RequestParts>>,
    _room: Room,
}

#[derive(Debug)]
pub(crate) struct RequestParts {
    pub id: Id,
    pub method: String,
    pub params: Option<Range<usize>>,
}

impl Frame {
    /// For text that we wrote or rewrote: it counts against the shared memory, but is never refused.
    pub fn new(text: String) -> Self {
        let mut room = Room(0);
        room.grow(text.len());
        Self { text, original: None, request: None, _room: room }
    }

    fn of_bytes(bytes: Vec<u8>, mut room: Room) -> Self {
        let original = match String::from_utf8(bytes) {
            Ok(text) => return Self { text, original: None, request: None, _room: room },
            Err(invalid) => invalid.into_bytes(),
        };
        let mut text = String::with_capacity(original.len());
        for chunk in original.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|_| '?'));
        }
        room.grow(text.len());
        Self { text, original: Some(original), request: None, _room: room }
    }

    pub fn is_utf8(&self) -> bool {
        self.original.is_none()
    }

    /// What is sent on. Each place in `text` is the same place here.
    pub fn bytes(&self) -> &[u8] {
        self.original.as_deref().unwrap_or(self.text.as_bytes())
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn into_text(self) -> String {
        self.text
    }
}

#[derive(Debug)]
pub enum Incoming {
    Frame(Frame),
    Discarded(Discarded),
}

impl Incoming {
    /// The bytes that reading it takes.
    pub fn size(&self) -> usize {
        if let Self::Frame(frame) = self { frame.text.len() } else { 0 }
    }
}

/// What is known of a message that passed a limit, or that cannot be passed on unaltered.
#[derive(Debug)]
pub struct Discarded {
    pub id: Option<Id>,
    pub has_method: bool,
    /// Completes "The message …".
    pub limit: &'static str,
}

impl Discarded {
    pub fn not_utf8(frame: &Frame) -> Self {
        let skimmed = aside(frame.text.len(), || Skimmer::of(&frame.text));
        Self { id: skimmed.id(), has_method: skimmed.has_method(), limit: NOT_UTF8 }
    }
}

/// Gathers one message from its pieces. Past a limit it keeps only what identifies the message.
#[derive(Default)]
pub struct Assembler {
    bytes: Vec<u8>,
    room: Room,
    discarding: Option<(Skimmer, &'static str)>,
}

impl Assembler {
    pub fn push(&mut self, piece: &[u8]) {
        if let Some((skimmer, _)) = &mut self.discarding {
            return skimmer.push(piece);
        }
        let limit = if self.bytes.len() + piece.len() > MAX_MESSAGE {
            "is larger than the limit of 64 MiB"
        } else if !self.room.grow(piece.len()) {
            "does not fit in the 256 MiB that all messages in flight share"
        } else {
            return self.bytes.extend_from_slice(piece);
        };
        let mut skimmer = Skimmer::default();
        aside(self.bytes.len(), || skimmer.push(&self.bytes));
        skimmer.push(piece);
        *self = Self { discarding: Some((skimmer, limit)), ..Self::default() };
    }

    /// Nothing, if the message is blank. The assembler is then ready for the next.
    pub fn finish(&mut self) -> Option<Incoming> {
        let Self { bytes, room, discarding } = std::mem::take(self);
        if let Some((skimmer, limit)) = discarding {
            return Some(Incoming::Discarded(Discarded { id: skimmer.id(), has_method: skimmer.has_method(), limit }));
        }
        aside(bytes.len(), || Self::frame_of(bytes, room)).map(Incoming::Frame)
    }

    fn frame_of(mut bytes: Vec<u8>, room: Room) -> Option<Frame> {
        bytes.truncate(bytes.trim_ascii_end().len());
        if bytes.starts_with(b"\xEF\xBB\xBF") {
            bytes.drain(..3);
        }
        // Some servers also split their input at a carriage return, and would see two messages where we judged one.
        // A tab is as valid as a line break between tokens, and as invalid inside a string.
        if memchr::memchr2(b'\r', b'\n', &bytes).is_some() {
            bytes.iter_mut().filter(|byte| matches!(byte, b'\r' | b'\n')).for_each(|byte| *byte = b'\t');
        }
        (!bytes.is_empty()).then(|| Frame::of_bytes(bytes, room))
    }
}

/// Splits a stream at line feeds, before decoding it.
pub struct FrameReader<R> {
    input: BufReader<R>,
    assembler: Assembler,
}

impl<R: AsyncRead + Unpin> FrameReader<R> {
    pub fn new(input: R) -> Self {
        Self { input: BufReader::with_capacity(64 << 10, input), assembler: Assembler::default() }
    }

    /// Nothing at the end of the stream. Safe to cancel.
    pub async fn next(&mut self) -> Option<Incoming> {
        loop {
            let buffer = self.input.fill_buf().await.unwrap_or_default();
            if buffer.is_empty() {
                return self.assembler.finish();
            }
            let end = memchr::memchr(b'\n', buffer);
            self.assembler.push(&buffer[..end.unwrap_or(buffer.len())]);
            let used = end.map_or(buffer.len(), |end| end + 1);
            self.input.consume(used);
            if let Some(incoming) = end.and_then(|_| self.assembler.finish()) {
                return Some(incoming);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::AsyncWriteExt;

    use super::*;

    async fn texts(input: &[u8], piece: usize) -> Vec<String> {
        let (mut writer, reader) = tokio::io::duplex(piece);
        let input = input.to_vec();
        tokio::spawn(async move { writer.write_all(&input).await });
        let (mut reader, mut texts) = (FrameReader::new(reader), Vec::new());
        while let Some(Incoming::Frame(frame)) = reader.next().await {
            texts.push(frame.into_text());
        }
        texts
    }

    #[tokio::test]
    async fn frames_are_the_same_however_the_stream_is_cut() {
        let input = "\u{FEFF}{\"a\":\"é\u{2028}😀\"}\r\n\n  \n{\"b\":\r1}\n{\"last\":true}";
        for piece in 1..input.len() {
            let wanted = ["{\"a\":\"é\u{2028}😀\"}", "{\"b\":\t1}", "{\"last\":true}"];
            assert_eq!(texts(input.as_bytes(), piece).await, wanted, "pieces of {piece}");
        }
    }

    #[test]
    fn a_message_past_the_limit_keeps_its_id_and_frees_its_memory() {
        let mut assembler = Assembler::default();
        assembler.push(br#"{"method":"m","params":{"id":1,"x":""#);
        assembler.push(&vec![b'y'; MAX_MESSAGE]);
        assert_eq!((assembler.bytes.capacity(), assembler.room.0), (0, 0));
        assembler.push(br#""},"id":"last"}"#);
        let Some(Incoming::Discarded(discarded)) = assembler.finish() else { panic!("kept") };
        assert_eq!((discarded.id.unwrap().as_json(), discarded.has_method), ("\"last\"", true));
    }
}
