//! A server's tools, each with its rule.

use crate::{Action, Assessment, Clause, Control, Problem, methods, types};

methods! {
    "servers.tools": ListTools => Tools,
}

types! {
    pub struct ListTools {
        pub server: String,
    }

    pub struct Tools {
        /// The revision in force, which an edit must be based on.
        pub revision: i64,
        /// What happens to tools that the policy does not list.
        pub default: Action,
        pub observing: bool,
        pub policy_path: String,
        /// Why the policy's file is not in force, if it is not.
        pub problems: Vec<Problem>,
        pub tools: Vec<Tool>,
    }

    pub struct Tool {
        pub name: String,
        pub description: String,
        pub control: Control,
        /// The team's control, where that denies or hides the tool whatever `control` says.
        pub by_team: Option<Control>,
        /// The limit that it has, or has kept while it asks or is hidden.
        pub own_limit: Option<Control>,
        /// All that decides its calls.
        pub words: Vec<Clause>,
        /// False where the control only reflects the policy's default.
        pub listed: bool,
        /// The rule has conditions or limits that the control cannot show. Edits keep them.
        pub custom: bool,
        /// How much of the control's limit the busiest client has spent.
        pub spent: Option<f64>,
        /// Calls in the last 24 hours.
        pub recent_calls: u64,
        pub assessment: Assessment,
        /// The assessment's category is the user's.
        pub overruled: bool,
        /// Its definition is new or changed, and waits for review.
        pub unreviewed: bool,
        /// As JSON text.
        pub input_schema: Option<String>,
    }
}
