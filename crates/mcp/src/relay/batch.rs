//! JSON-RPC batches, which only the 2025-03-26 revision has. Each member is judged and sent alone, and the replies
//! are gathered into one array again.

use super::state::{Batch, Relay};
use crate::frame::Frame;
use crate::message::{self, INVALID_REQUEST, MAX_BATCH};

impl Relay {
    pub(super) fn on_batch(&mut self, members: &[&str]) {
        let fault = match members.len() {
            _ if self.server.revision() != Some("2025-03-26") => "This revision of MCP has no batches.",
            0 => "The batch is empty.",
            length if length > MAX_BATCH => "The batch is longer than the limit of 1,024 messages.",
            length => {
                let batch = self.number();
                self.batches.0.insert(batch, Batch { open: length, replies: Vec::new() });
                return members.iter().for_each(|&text| self.on_client_frame(Frame::new(text.into()), Some(batch)));
            }
        };
        let text = format!("{fault} Nothing ran. Send each message by itself.");
        self.to_client.send(message::error(None, INVALID_REQUEST, &text));
    }

    /// Settles one of the client's messages, with or without a reply.
    pub(super) fn answer(&mut self, batch: Option<u64>, reply: Option<Frame>) {
        let Some((number, batch)) = batch.and_then(|number| Some((number, self.batches.0.get_mut(&number)?))) else {
            return reply.into_iter().for_each(|reply| self.to_client.send(reply));
        };
        batch.replies.extend(reply);
        batch.open -= 1;
        if batch.open == 0 {
            let replies: Vec<_> = batch.replies.iter().map(Frame::text).collect();
            if !replies.is_empty() {
                self.to_client.send(Frame::new(format!("[{}]", replies.join(","))));
            }
            self.batches.0.remove(&number);
        }
    }
}
