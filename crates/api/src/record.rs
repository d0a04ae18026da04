//! A server's risk record, and the review of its changed tools. `docs/risk.md` gives the method.

pub use toolbooth_core::assessment::{Assessment, Category};
pub use toolbooth_core::profile::{AuthPosture, Finding, FlowNote, Grades, Identity, Letter, Preset, Treatment};

use crate::{methods, types};

methods! {
    "record.get": GetRecord => ServerRecord,
    "record.text": GetRecordText => String,
    "record.changes": ListChanges => Vec<ToolChange>,
    "record.accept": AcceptChanges => Vec<ToolChange>,
    "record.overrule": OverruleCategory => Assessment,
    "record.recommend": RecommendPolicy => String,
}

types! {
    /// From the tools that were listed last. `servers.refresh` asks the server again.
    pub struct GetRecord {
        pub server: String,
    }

    /// The same for people, as plain text or as Markdown. In both, the server's text stays text.
    pub struct GetRecordText {
        pub server: String,
        pub markdown: bool,
    }

    pub struct ListChanges {
        pub server: String,
    }

    /// Accepts these definitions and no others, and replies with the changes that still wait. Fails with `conflict`,
    /// accepting nothing, if the server no longer lists one of them.
    pub struct AcceptChanges {
        pub server: String,
        pub fingerprints: Vec<String>,
    }

    /// Counts for the grade, the guards and later recommendations. The policy's rules stay as they are.
    pub struct OverruleCategory {
        pub server: String,
        pub tool: String,
        /// Absent gives the classifier its say back.
        pub category: Option<Category>,
    }

    /// The text of a policy that fits the server's tools. Changes nothing.
    pub struct RecommendPolicy {
        pub server: String,
        /// Absent is the one that the settings name.
        #[serde(default)]
        pub preset: Option<Preset>,
    }

    pub struct ServerRecord {
        pub server: String,
        pub identity: Identity,
        /// Absent unless the server is a file on this computer.
        pub program: Option<Program>,
        /// What the server says of itself.
        pub claims: Option<Claims>,
        /// What Toolbooth has checked for itself, in sentences.
        pub verified: Vec<String>,
        /// What it takes on trust, in sentences.
        pub unverified: Vec<String>,
        pub auth: AuthPosture,
        /// Absent while no tools are known.
        pub grades: Option<Grades>,
        pub findings: Vec<Finding>,
        /// Present if its own tools have private data, untrusted text and a way out between them.
        pub flow: Option<FlowNote>,
        /// The same for each of its clients that reaches other servers too, across all of them.
        pub client_flows: Vec<ClientFlow>,
        pub tools: Vec<RecordedTool>,
        /// What waits for review.
        pub changes: Vec<ToolChange>,
        /// Changes that came with a new version and were let through, newest first.
        pub updates: Vec<ToolUpdate>,
    }

    pub struct Program {
        pub path: String,
        pub sha256: String,
    }

    pub struct Claims {
        pub name: Option<String>,
        pub version: Option<String>,
    }

    pub struct ClientFlow {
        pub client: String,
        pub note: FlowNote,
    }

    pub struct RecordedTool {
        pub name: String,
        pub description: String,
        pub assessment: Assessment,
        /// Under the server's own policy.
        pub treatment: Treatment,
        pub fingerprint: String,
        pub unreviewed: bool,
    }

    pub struct ToolChange {
        pub tool: String,
        /// No definition of this name has been accepted.
        pub new: bool,
        /// It is no tool but the server's instructions, and `tool` is `(instructions)`.
        pub instructions: bool,
        /// Its High findings, and the rules that would no longer hold once it is accepted, in sentences.
        pub warnings: Vec<String>,
        pub fingerprint: String,
        /// From the last accepted definition, as lines that start with `-` or `+`. Hidden characters are escapes.
        pub diff: String,
    }

    pub struct ToolUpdate {
        pub time: i64,
        pub version: String,
        pub tool: String,
        /// Its start, if it is long.
        pub diff: String,
    }
}
