//! Drains a server's standard error, so that no amount of logging can block it. What cannot be passed on is dropped.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::ChildStderr;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use crate::lock;
use crate::upstream::Event;

const CHUNK: usize = 16 << 10;
const TAIL_LINES: usize = 12;
const TAIL_LINE_LENGTH: usize = 400;

pub struct Drain {
    tail: Arc<Mutex<Vec<String>>>,
    task: JoinHandle<()>,
}

impl Drain {
    pub fn start(mut stderr: ChildStderr, events: mpsc::Sender<Event>, echo: bool) -> Self {
        let tail = Arc::new(Mutex::new(Vec::new()));
        let (kept, echo) = (tail.clone(), echo.then(start_echo));
        let task = tokio::spawn(async move {
            let mut pending = Vec::new();
            loop {
                pending.reserve(CHUNK / 4);
                let ended = !matches!(stderr.read_buf(&mut pending).await, Ok(1..));
                // Whole lines, so that a secret is not cut in two before the log redacts it.
                let whole = memchr::memrchr(b'\n', &pending).map(|end| end + 1);
                let length = if ended { None } else { whole.or((pending.len() < CHUNK).then_some(0)) };
                let bytes: Vec<u8> = pending.drain(..length.unwrap_or(pending.len())).collect();
                if !bytes.is_empty() {
                    let text = String::from_utf8_lossy(&bytes).into_owned();
                    remember(&mut lock(&kept), &text);
                    let _ = events.try_send(Event::Log(text));
                    let _ = echo.as_ref().map(|echo| echo.try_send(bytes));
                }
                if ended {
                    return;
                }
            }
        });
        Self { tail, task }
    }

    pub async fn last_lines(&mut self, patience: Duration) -> String {
        let _ = tokio::time::timeout(patience, &mut self.task).await;
        lock(&self.tail).join("\n")
    }
}

impl Drop for Drain {
    fn drop(&mut self) {
        self.task.abort();
    }
}

fn remember(tail: &mut Vec<String>, text: &str) {
    // The frames of a stack trace would push out the error above them.
    let tells =
        |line: &&str| !(line.trim().is_empty() || line.starts_with([' ', '\t']) && line.trim().starts_with("at "));
    let newest: Vec<_> = text.lines().rev().filter(tells).take(TAIL_LINES).collect();
    tail.extend(newest.iter().rev().map(|line| format!("{line:.TAIL_LINE_LENGTH$}")));
    tail.drain(..tail.len().saturating_sub(TAIL_LINES));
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
        let (frames, mut tail) = ("    at load (node:internal/modules:1:1)\n".repeat(40), Vec::new());
        super::remember(&mut tail, &format!("Error: Cannot find module 'x'\n{frames}\nat last\n"));
        assert_eq!(tail, ["Error: Cannot find module 'x'", "at last"]);
    }
}
