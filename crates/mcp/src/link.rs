//! The connectors' socket. Each side first gives its version; then come a hello and a welcome, and after those reports
//! and rulings, or else the client's own frames. A hook sends one event in place of the hello, and is answered.

use std::io;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use toolbooth_core::aside;

use crate::frame::MAX_MESSAGE;

pub const TOO_MANY: &str = "Toolbooth has as many connections as this system allows it. Close a client, and try again.";
/// Of all that is said on this socket. No other version is understood.
pub const VERSION: u32 = 2;
const MISMATCH: &str = "Toolbooth has been upgraded since this connection was made, so restart your client.";
/// A report holds at most one message's content, and a little more.
const MAX_LINE: usize = MAX_MESSAGE + (1 << 20);
const KEPT_BUFFER: usize = 1 << 20;

/// Not `Debug`, since it holds secrets.
#[derive(Clone, Serialize, Deserialize)]
pub struct Hello {
    pub server: String,
    pub client: String,
    /// Chosen by the connector, so that a connection's counters survive the gateway's restart.
    pub connection: String,
    pub directory: Option<String>,
    pub command: Option<Vec<String>>,
    /// What the client gives its server, so that the secrets among it can be redacted.
    pub environment: Vec<(String, String)>,
    /// The client's process, which tells the connections of one run of an agent.
    #[serde(default)]
    pub process: Option<u32>,
    /// The id from an earlier welcome. A server that has been removed since is not registered again.
    pub returning: Option<Returning>,
    /// It wants only the welcome, to learn the server's sandbox before it starts the server again.
    #[serde(default)]
    pub only_asks: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Returning {
    pub server_id: String,
    /// The connector runs the server itself, and will go on doing so.
    pub local: bool,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Welcome {
    /// Run this command, and ask about each request.
    Run {
        server_id: String,
        command: Vec<String>,
        /// The terms of its sandbox, as JSON text, if it has one.
        sandbox: Option<String>,
    },
    /// The relay runs in the gateway: send it the frames.
    Carry {
        server_id: String,
    },
    Refused(String),
}

pub enum Visitor {
    Connector(Hello),
    /// Its event is the next line.
    Hook,
}

#[derive(Serialize, Deserialize)]
struct Version {
    version: u32,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    hook: bool,
}

const OURS: Version = Version { version: VERSION, hook: false };

/// The connector's side of the greeting. Nothing if the gateway hangs up, as one of an earlier version does.
pub async fn greet(
    input: &mut Lines<impl AsyncRead + Unpin>,
    output: &mut (impl AsyncWrite + Unpin),
    hello: &Hello,
) -> Option<Welcome> {
    send(output, &[OURS]).await.ok()?;
    let answer: Box<RawValue> = input.next().await?;
    if our_version(&answer).is_none() {
        return serde_json::from_str(answer.get()).ok().filter(|welcome| matches!(welcome, Welcome::Refused(_)));
    }
    send(output, &[hello]).await.ok()?;
    input.next().await
}

/// A hook's side. False if the gateway hangs up, or is of another version.
pub async fn greet_as_hook(input: &mut Lines<impl AsyncRead + Unpin>, output: &mut (impl AsyncWrite + Unpin)) -> bool {
    send(output, &[Version { hook: true, ..OURS }]).await.is_ok()
        && input.next::<Box<RawValue>>().await.is_some_and(|answer| our_version(&answer).is_some())
}

/// The gateway's side. A peer of another version is refused, and nothing more of it is read.
pub async fn accept(
    input: &mut Lines<impl AsyncRead + Unpin>,
    output: &mut (impl AsyncWrite + Unpin),
) -> Option<Visitor> {
    let Some(Version { hook, .. }) = our_version(&input.next::<Box<RawValue>>().await?) else {
        let _ = send(output, &[Welcome::Refused(MISMATCH.into())]).await;
        return None;
    };
    send(output, &[OURS]).await.ok()?;
    if hook { Some(Visitor::Hook) } else { input.next().await.map(Visitor::Connector) }
}

fn our_version(line: &RawValue) -> Option<Version> {
    serde_json::from_str(line.get()).ok().filter(|given: &Version| given.version == VERSION)
}

pub struct Lines<R> {
    input: BufReader<R>,
    line: Vec<u8>,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub fn new(input: R) -> Self {
        Self { input: BufReader::with_capacity(16 << 10, input), line: Vec::new() }
    }

    /// Nothing at the end of the stream, or after a line that cannot be read. Safe to cancel.
    pub async fn next<T: DeserializeOwned>(&mut self) -> Option<T> {
        let room = MAX_LINE.saturating_sub(self.line.len()) as u64;
        (&mut self.input).take(room).read_until(b'\n', &mut self.line).await.ok()?;
        // As text, so that it is checked for UTF-8 once and not at each string.
        let message = aside(self.line.len(), || {
            let text = str::from_utf8(&self.line).ok().filter(|text| text.ends_with('\n'))?;
            serde_json::from_str(text).ok()
        });
        self.line.clear();
        self.line.shrink_to(KEPT_BUFFER);
        message
    }

    pub fn into_inner(self) -> BufReader<R> {
        self.input
    }
}

/// Sends the messages in one write.
pub async fn send<T: Serialize>(output: &mut (impl AsyncWrite + Unpin), messages: &[T]) -> io::Result<()> {
    let mut lines = Vec::with_capacity(512);
    for message in messages {
        serde_json::to_writer(&mut lines, message)?;
        lines.push(b'\n');
    }
    output.write_all(&lines).await
}
