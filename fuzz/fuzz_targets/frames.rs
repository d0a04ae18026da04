//! A stream gives the same frames wherever it is cut, and a message too large to parse would get the same id.
#![no_main]

#[path = "../../crates/mcp/src/skim.rs"]
#[expect(dead_code, reason = "the skimmer is private to its crate, so its file is compiled here")]
mod skim;

use serde_json::Value;
use tokio::io::AsyncWriteExt;
use toolbooth_core::json;
use toolbooth_mcp::frame::{FrameReader, Incoming};
use toolbooth_mcp::id;
use toolbooth_mcp::message::{self, Message};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&cut, stream)) = input.split_first() else { return };
    let piece = usize::from(cut % 64) + 1;
    let whole = frames(stream, stream.len() + 1);
    assert_eq!(whole, frames(stream, piece));
    for text in &whole {
        assert!(!text.contains(['\r', '\n']));
        check(text, piece);
    }
});

fn frames(stream: &[u8], piece: usize) -> Vec<String> {
    let (mut writer, reader) = tokio::io::duplex(piece);
    let write = async move { writer.write_all(stream).await.unwrap() };
    let read = async {
        let (mut reader, mut texts) = (FrameReader::new(reader), Vec::new());
        while let Some(incoming) = reader.next().await {
            let Incoming::Frame(frame) = incoming else { panic!("a small message was discarded") };
            texts.push(frame.into_text());
        }
        texts
    };
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async { tokio::join!(write, read).1 })
}

fn check(text: &str, piece: usize) {
    let (id, has_method) = match Message::parse(text) {
        Ok(Message::Request { id, method, .. }) => {
            // What was judged must be what an ordinary parser reads, and the digest must not depend on spacing.
            if let Ok(value) = serde_json::from_str::<Value>(text) {
                assert_eq!(value["method"], *method);
            }
            assert_eq!(json::digest(text), json::digest(&format!(" {text}\t")));
            (Some(id), true)
        }
        Ok(Message::Notification { .. }) => (None, true),
        Ok(Message::Reply { id, .. }) => (id, false),
        Ok(Message::Batch(items)) => {
            return items.iter().filter(|item| item.starts_with('{')).for_each(|item| check(item, piece));
        }
        Err(malformed) => {
            let refusal = message::error(malformed.id.as_ref(), malformed.code, &malformed.cause);
            return assert!(matches!(Message::parse(refusal.text()), Ok(Message::Reply { error: Some(_), .. })));
        }
    };
    let mut skimmer = skim::Skimmer::default();
    text.as_bytes().chunks(piece).for_each(|chunk| skimmer.push(chunk));
    assert_eq!((skimmer.id(), skimmer.has_method()), (id, has_method));
}
