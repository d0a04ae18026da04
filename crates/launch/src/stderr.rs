//! Drains a server's standard error, so that no amount of logging can block it. What cannot be passed on is dropped.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::ChildStderr;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use toolbooth_core::lock;

const CHUNK: usize = 16 << 10;
/// Far more than is shown, since a secret is recognised only when it is whole.
const TAIL_BYTES: usize = 32 << 10;
const TAIL_LINES: usize = 12;
const TAIL_LINE_LENGTH: usize = 400;
/// How long the rest of a key that is written line by line is waited for.
const KEY_PATIENCE: Duration = Duration::from_millis(200);

pub struct Drain {
    tail: Arc<Mutex<String>>,
    task: JoinHandle<()>,
}

impl Drain {
    pub fn start(mut stderr: ChildStderr, log: impl Fn(String) + Send + 'static, echo: bool) -> Self {
        let tail = Arc::new(Mutex::new(String::new()));
        let (kept, echo) = (tail.clone(), echo.then(start_echo));
        let task = tokio::spawn(async move {
            let (mut pending, mut in_long_line) = (Vec::new(), false);
            loop {
                let mut ended = !read_more(&mut stderr, &mut pending).await;
                while !ended && pending.len() < CHUNK && ends_inside_key(&pending) {
                    let Ok(more) = timeout(KEY_PATIENCE, read_more(&mut stderr, &mut pending)).await else { break };
                    ended = !more;
                }
                // Whole lines, so that a secret is not cut in two before the log redacts it.
                let whole = memchr::memrchr(b'\n', &pending).map(|end| end + 1);
                let length = if ended { None } else { whole.or((pending.len() < CHUNK).then_some(0)) };
                let bytes: Vec<u8> = pending.drain(..length.unwrap_or(pending.len())).collect();
                if !bytes.is_empty() {
                    let text = String::from_utf8_lossy(&bytes);
                    // The rest of a line that was too long may begin in the middle of a secret.
                    let text = if in_long_line { text.find('\n').map_or("", |end| &text[end..]) } else { &text };
                    in_long_line = !bytes.ends_with(b"\n");
                    remember(&mut lock(&kept), text);
                    if !text.trim().is_empty() {
                        log(text.into());
                    }
                    let _ = echo.as_ref().map(|echo| echo.try_send(bytes));
                }
                if ended {
                    return;
                }
            }
        });
        Self { tail, task }
    }

    /// The end of what was written, from the start of a line.
    pub async fn tail(&mut self, patience: Duration) -> String {
        let _ = timeout(patience, &mut self.task).await;
        lock(&self.tail).clone()
    }
}

impl Drop for Drain {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// False at the end.
async fn read_more(stderr: &mut ChildStderr, pending: &mut Vec<u8>) -> bool {
    pending.reserve(CHUNK / 4);
    matches!(stderr.read_buf(pending).await, Ok(1..))
}

fn ends_inside_key(text: &[u8]) -> bool {
    memchr::memmem::rfind(text, b"-----BEGIN") > memchr::memmem::rfind(text, b"-----END")
}

fn remember(tail: &mut String, text: &str) {
    tail.push_str(text);
    if let Some(excess) = tail.len().checked_sub(TAIL_BYTES) {
        let line = memchr::memchr(b'\n', &tail.as_bytes()[excess..]).map_or(tail.len(), |end| excess + end + 1);
        tail.drain(..line);
    }
}

/// What is worth showing of a tail that has been redacted.
pub fn last_lines(tail: &str) -> String {
    // The frames of a stack trace would push out the error above them.
    let tells =
        |line: &&str| !(line.trim().is_empty() || line.starts_with([' ', '\t']) && line.trim().starts_with("at "));
    let newest: Vec<_> = tail.lines().rev().filter(tells).take(TAIL_LINES).collect();
    newest.iter().rev().map(|line| format!("{line:.TAIL_LINE_LENGTH$}")).collect::<Vec<_>>().join("\n")
}

/// A task of its own, since a client may never read our standard error.
fn start_echo() -> mpsc::Sender<Vec<u8>> {
    let (sender, mut chunks) = mpsc::channel::<Vec<u8>>(64);
    tokio::spawn(async move {
        let mut stderr = tokio::io::stderr();
        while let Some(chunk) = chunks.recv().await {
            let _ = stderr.write_all(&chunk).await;
        }
    });
    sender
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_error_outlasts_its_stack_trace() {
        let frames = "    at load (node:internal/modules:1:1)\n".repeat(40);
        let shown = super::last_lines(&format!("Error: Cannot find module 'x'\n{frames}\nat last\n"));
        assert_eq!(shown, "Error: Cannot find module 'x'\nat last");
    }
}
