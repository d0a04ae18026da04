//! What a guard is given, and what it gives back.

use toolbooth_risk::Assessment;

/// A tool call, as the guards see it.
pub struct Seen<'a> {
    pub client: &'a str,
    /// Loops are counted for each session, so three windows that run the same command are no loop.
    pub session: &'a str,
    pub server_id: &'a str,
    pub server: &'a str,
    pub tool: &'a str,
    /// JSON text.
    pub arguments: &'a str,
    pub assessment: &'a Assessment,
    /// Unix milliseconds.
    pub now: i64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Alarm {
    /// For the agent and the user alike. It never holds a secret or private text.
    pub message: String,
    /// What a remembered yes would cover.
    pub key: String,
    /// The earlier calls that the message names.
    pub calls: Vec<i64>,
}
