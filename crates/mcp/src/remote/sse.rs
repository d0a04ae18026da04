//! Server-sent events, read piece by piece. An event's data goes straight into an `Assembler`, so no line is ever
//! held outside the limits on a message.

use std::time::Duration;

use reqwest::header::HeaderValue;

use crate::frame::{Assembler, Incoming};

const LONGEST_FIELD: usize = 8192;

pub struct Event {
    /// `message`, unless the stream says otherwise.
    pub name: String,
    pub data: Incoming,
}

#[derive(Default)]
pub struct Parser {
    /// That of the last complete event, to resume from.
    pub last_id: Option<HeaderValue>,
    pub retry: Option<Duration>,
    field: Vec<u8>,
    value: Vec<u8>,
    place: Place,
    after_return: bool,
    name: String,
    id: Option<Vec<u8>>,
    data: Assembler,
    has_data: bool,
}

#[derive(Default, PartialEq)]
enum Place {
    #[default]
    Field,
    AfterColon,
    Value,
}

impl Parser {
    /// The events that this piece completes. Those without data are left out.
    pub fn push(&mut self, mut piece: &[u8]) -> Vec<Event> {
        let mut events = Vec::new();
        while let Some((&first, rest)) = piece.split_first() {
            if std::mem::take(&mut self.after_return) && first == b'\n' {
                piece = rest;
                continue;
            }
            let (line, rest) = piece.split_at(memchr::memchr2(b'\r', b'\n', piece).unwrap_or(piece.len()));
            self.extend_line(line);
            let Some((&end, rest)) = rest.split_first() else { break };
            events.extend(self.end_line());
            (piece, self.after_return) = (rest, end == b'\r');
        }
        events
    }

    /// Drops a half-read event, as its stream has broken off.
    pub fn restart(&mut self) {
        *self = Self { last_id: self.last_id.take(), retry: self.retry, ..Self::default() };
    }

    fn extend_line(&mut self, mut text: &[u8]) {
        if self.place == Place::Field {
            let (field, rest) = text.split_at(memchr::memchr(b':', text).unwrap_or(text.len()));
            keep(&mut self.field, field);
            let Some((_, rest)) = rest.split_first() else { return };
            (text, self.place) = (rest, Place::AfterColon);
            if self.field() == b"data" && std::mem::replace(&mut self.has_data, true) {
                self.data.push(b"\n");
            }
        }
        if self.place == Place::AfterColon && !text.is_empty() {
            (text, self.place) = (text.strip_prefix(b" ").unwrap_or(text), Place::Value);
        }
        if self.field() == b"data" { self.data.push(text) } else { keep(&mut self.value, text) }
    }

    fn field(&self) -> &[u8] {
        self.field.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&self.field)
    }

    fn end_line(&mut self) -> Option<Event> {
        let (value, blank) = (std::mem::take(&mut self.value), self.place == Place::Field && self.field().is_empty());
        match self.field() {
            b"event" => self.name = String::from_utf8_lossy(&value).into(),
            b"id" => self.id = Some(value),
            b"retry" => self.retry = String::from_utf8_lossy(&value).parse().ok().map(Duration::from_millis),
            _ => {}
        }
        self.field.clear();
        self.place = Place::Field;
        if !blank {
            return None;
        }
        if let Some(id) = self.id.take() {
            self.last_id = HeaderValue::from_bytes(&id).ok().filter(|id| !id.is_empty());
        }
        self.has_data = false;
        let name = Some(std::mem::take(&mut self.name)).filter(|name| !name.is_empty());
        self.data.finish().map(|data| Event { name: name.unwrap_or_else(|| "message".into()), data })
    }
}

fn keep(kept: &mut Vec<u8>, text: &[u8]) {
    kept.extend(text.iter().take(LONGEST_FIELD - kept.len()));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_the_same_however_the_stream_is_cut() {
        let stream = "\u{FEFF}id: 1\r\nretry: 250\r\ndata:\r\n\r\n: keep-alive\n\ndata: {\"a\":\ndata:\"é: x\"}\n\n\
                      data: /post\revent: endpoint\rid: 2\r\rid: 3\ndata: {\"cut\":";
        for size in 1..=stream.len() {
            let mut parser = Parser::default();
            let events = stream.as_bytes().chunks(size).flat_map(|piece| parser.push(piece));
            let shown = events.map(|event| match event.data {
                Incoming::Frame(frame) => format!("{} {}", event.name, frame.text()),
                Incoming::Discarded(_) => "discarded".into(),
            });
            assert_eq!(shown.collect::<Vec<_>>(), ["message {\"a\":\t\"é: x\"}", "endpoint /post"], "pieces of {size}");
            assert_eq!(parser.last_id.unwrap(), "2");
            assert_eq!(parser.retry, Some(Duration::from_millis(250)));
        }
    }
}
