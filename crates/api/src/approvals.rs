//! Questions to the user.

use crate::{methods, types};

methods! {
    "approvals.list": ListApprovals => Vec<Approval>,
    "approvals.answer": AnswerApproval => (),
}

types! {
    /// Oldest first.
    pub struct ListApprovals {}

    /// Fails with `not_found` once the question is gone.
    pub struct AnswerApproval {
        pub id: i64,
        pub allow: bool,
    }

    pub struct Approval {
        /// The call's id in the history.
        pub id: i64,
        pub time: i64,
        /// When the call stops waiting.
        pub expires: i64,
        pub server: String,
        pub client: String,
        pub project: Option<String>,
        /// `tools/call`, unless a resource, a prompt or sampling is asked about.
        pub method: String,
        pub tool: String,
        /// What the server says that the tool does.
        pub description: String,
        /// Complete, but for secrets.
        pub arguments: String,
        /// Why the user is asked.
        pub reasons: Vec<String>,
    }
}
