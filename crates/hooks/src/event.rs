//! What a hook and the gateway say to each other: one event, in the same form for every client, and its answer.

use serde::{Deserialize, Serialize};
use toolbooth_core::Outcome;

use crate::client::Client;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub client: Client,
    /// Whose settings started the hook. Some clients also run those of others.
    pub via: Client,
    /// The client's id for this run of its agent.
    pub session: Option<String>,
    /// The agent's process.
    pub process: Option<u32>,
    /// The folder that the run began in.
    pub began: Option<String>,
    /// The folder that the call runs in.
    pub directory: Option<String>,
    pub subagent: Option<String>,
    /// Changes with each prompt of the user's.
    pub turn: Option<String>,
    /// The client's id for the call.
    pub id: Option<String>,
    /// The id of the shell line that this call is part of.
    pub parent: Option<String>,
    /// The client's name for the tool.
    pub tool: String,
    /// For a tool of an MCP server, the client's name for that server. Empty if the client does not say.
    pub server: Option<String>,
    /// Of the arguments.
    pub digest: String,
    pub stage: Stage,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Stage {
    /// With the arguments, as the text of a JSON object.
    Before(String),
    After(Ended),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Ended {
    pub outcome: Outcome,
    /// False if the client refused the call itself.
    pub ran: bool,
    /// The start of the result, as JSON text.
    pub result: String,
    pub is_whole: bool,
    /// Milliseconds that it ran, without the time at the client's own prompt.
    pub took: Option<u64>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    /// The user is being asked, and another answer will follow.
    Held,
    NoOpinion,
    /// With the text for the model.
    Deny(String),
}
