//! The control socket's format: one JSON object a line.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

use crate::{Error, Event};

/// Room for a policy of the largest size, encoded.
pub const MAX_REQUEST: usize = 32 << 20;
/// Room for every held call's complete arguments, escaped.
pub const MAX_RESPONSE: usize = 1 << 30;

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub id: u64,
    pub method: String,
    pub params: Box<RawValue>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Response {
    Reply {
        id: u64,
        result: Box<RawValue>,
    },
    Failure {
        id: u64,
        error: Error,
    },
    /// The request waits for the user to confirm it in the app. Its reply or failure follows.
    Waiting {
        id: u64,
    },
    Event(Event),
}

pub fn encode(message: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(line)
}

/// The next line, or nothing once the peer has left or has sent more than `limit` bytes without a line feed.
pub async fn read_line(input: &mut (impl AsyncBufRead + Unpin), limit: usize) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    input.take(limit as u64).read_until(b'\n', &mut line).await.ok()?;
    line.ends_with(b"\n").then_some(line)
}
