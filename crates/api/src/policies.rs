//! Policies and their revisions. Wherever a method takes `policy`, that is its name; a server's bears the server's.

use crate::Revision;
use crate::{Decision, methods, types};

methods! {
    "policies.list": ListPolicies => Vec<PolicyInfo>,
    "policies.get": GetPolicy => PolicyText,
    "policies.set": SetPolicy => Activated,
    "policies.check": CheckPolicy => Vec<Problem>,
    "policies.edit": EditPolicy => Activated,
    "policies.preview": PreviewEdit => PreviewedEdit,
    "policies.undo": UndoChange => Activated,
    "policies.read_values": ReadValues => Vec<RuleCondition>,
    "policies.read_count": ReadCount => u64,
    "policies.convert": ConvertPolicy => Activated,
    "policies.log": ListRevisions => Vec<Revision>,
    "policies.restore": RestorePolicy => Activated,
    "policies.explain": ExplainCall => Explanation,
    "policies.ready": ListReadyPolicies => Vec<ReadyPolicy>,
    "policies.entries": ListEntries => ToolEntries,
    "policies.diff": DiffPolicy => PolicyDiff,
    "policies.replay": ReplayPolicy => Replayed,
    "policies.learn": LearnPolicy => Learned,
}

types! {
    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum HazardAction {
        Off,
        Log,
        Ask,
        Deny,
    }

    pub struct ListPolicies {}

    pub struct GetPolicy {
        pub policy: String,
        /// Absent is the one in force.
        #[serde(default)]
        pub revision: Option<i64>,
    }

    /// Validates the content and puts it in force. An unknown name makes a policy that grants can name.
    pub struct SetPolicy {
        pub policy: String,
        pub content: Content,
        /// If given, the change is refused unless this revision is still in force.
        #[serde(default)]
        pub base: Option<i64>,
        /// Makes a policy even if its name looks like a slip for an existing one.
        #[serde(default)]
        pub new: bool,
    }

    #[serde(tag = "kind", rename_all = "snake_case")]
    pub enum Content {
        Text { text: String },
        /// A file as it was saved, in any encoding; `name` is for messages.
        File { name: String, base64: String },
        Ready { name: String },
    }

    /// Finds a draft's mistakes, also against the tools of the servers that use the policy. Changes nothing.
    pub struct CheckPolicy {
        pub policy: String,
        pub text: String,
    }

    /// Alters rules in the policy's file, keeping the rest of it, as one revision.
    pub struct EditPolicy {
        pub policy: String,
        /// If given, the change is refused unless this revision is still in force.
        #[serde(default)]
        #[ts(optional)]
        pub base: Option<i64>,
        pub edits: Vec<Edit>,
        /// A YAML policy becomes JSON in the same revision, in place of the error `needs_conversion`.
        #[serde(default)]
        pub convert: bool,
    }

    /// What a tool's rule would be after an edit. Changes nothing.
    pub struct PreviewEdit {
        pub policy: String,
        pub tool: String,
        pub edit: Edit,
    }

    pub struct PreviewedEdit {
        pub control: Control,
        pub words: Vec<Clause>,
    }

    /// Takes back one change, as a new revision. Later changes stay; if they touch the same tool or key, it is refused.
    pub struct UndoChange {
        pub policy: String,
        /// From `Activated::undo`.
        pub change: String,
    }

    /// Reads what was typed for each condition into its value.
    pub struct ReadValues {
        pub conditions: Vec<RuleCondition>,
        /// The tool's input schema, as JSON text.
        pub schema: Option<String>,
    }

    /// Reads a typed number of calls.
    pub struct ReadCount {
        pub text: String,
    }

    #[serde(tag = "kind", rename_all = "snake_case")]
    pub enum Edit {
        Tool { tool: String, control: Control },
        /// Removes the tool's rule, so that the default covers it.
        Unlist { tool: String },
        Default { action: Action },
        Hazard { hazard: String, action: HazardAction },
        /// Ends observe mode.
        Enforce,
        /// Removes whatever spares the tool its question.
        AlwaysAsk { tool: String },
        /// Calls that the entry does not concern fare as before, also if the default covered the tool. Here and in the
        /// next two, no tool stands for `all_tools`.
        AddEntry { tool: Option<String>, list: EntryList, conditions: Vec<RuleCondition>, message: Option<String> },
        /// Refused unless the entry is `plain`.
        ReplaceEntry {
            tool: Option<String>,
            list: EntryList,
            index: usize,
            conditions: Vec<RuleCondition>,
            message: Option<String>,
        },
        RemoveEntry { tool: Option<String>, place: EntryPlace },
        /// Adds an entry, in place of `old` if that is given, and moves the control to where the entry has its effect.
        BuildEntry {
            tool: String,
            list: EntryList,
            conditions: Vec<RuleCondition>,
            message: Option<String>,
            old: Option<EntryPlace>,
        },
    }

    pub struct EntryPlace {
        pub list: EntryList,
        pub index: usize,
        /// With its `RuleEntry::key`, the entry is found wherever it has moved to, and no other is taken for it.
        pub key: Option<String>,
    }

    /// One sentence of all that decides a tool's calls, without its full stop. Names and values stand in backticks.
    pub struct Clause {
        pub kind: ClauseKind,
        pub tone: ClauseTone,
        pub text: String,
        /// For `general`, a few words to put beside each rule. For the limit that the control shows, all but its numbers.
        pub brief: Option<String>,
        /// When a pass ends, at the latest.
        pub until: Option<i64>,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum ClauseKind {
        /// It holds for the whole server or policy: a pause, observe mode, the guards.
        General,
        Condition,
        Limit,
        /// What happens to the calls that no condition or limit decides.
        Otherwise,
        /// It holds for this tool for a while: a pass, or a review that is due.
        Passing,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum ClauseTone {
        Allow,
        Limit,
        Ask,
        Deny,
        Hide,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum EntryList {
        Require,
        DenyIf,
        AskIf,
        AllowIf,
    }

    pub struct RuleCondition {
        /// Such as `args.amount`.
        pub path: String,
        pub op: String,
        /// JSON text, which is taken exactly.
        pub value: String,
        /// Text as a person typed it, such as `curl, wget` or `1,000`. It is added to a list, and replaces another value.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        pub typed: Option<String>,
    }

    pub struct ListEntries {
        pub policy: String,
        /// Absent is `all_tools`.
        pub tool: Option<String>,
    }

    pub struct ToolEntries {
        /// The `base` for an edit of these.
        pub revision: i64,
        /// False for YAML, which must be converted first.
        pub editable: bool,
        /// In the order in which they are judged.
        pub entries: Vec<RuleEntry>,
        /// Those that every tool must pass too. They are edited in the file.
        pub all_tools: Vec<RuleEntry>,
        /// As code, the tool's limits that its control does not show.
        pub limits: Vec<String>,
        /// The tool's control, and the limit that it has or has kept.
        pub control: Option<Control>,
        pub own_limit: Option<Control>,
        /// The whole rule. For `all_tools`, only what holds for the whole policy.
        pub words: Vec<Clause>,
    }

    pub struct RuleEntry {
        pub list: EntryList,
        /// Its place in that list, from 0.
        pub index: usize,
        pub conditions: Vec<RuleCondition>,
        pub message: Option<String>,
        /// Each condition is on an argument, with text, a number, a boolean or an operator's list of them,
        /// and no comment is inside. If not, a builder shows `code`.
        pub plain: bool,
        pub code: String,
        /// What it does, as one sentence.
        pub words: String,
        /// The same for entries that read the same.
        pub key: String,
    }

    #[serde(tag = "kind", rename_all = "snake_case")]
    pub enum Control {
        Allow,
        Limit { max: u64, seconds: u64 },
        Ask,
        Deny { reason: Option<String> },
        Hide,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum Action {
        Allow,
        Ask,
        Deny,
    }

    /// Rewrites a YAML policy as JSON that decides the same.
    pub struct ConvertPolicy {
        pub policy: String,
        pub base: i64,
    }

    pub struct ListRevisions {
        pub policy: String,
    }

    /// Brings an earlier revision back, byte for byte, as a new one.
    pub struct RestorePolicy {
        pub policy: String,
        pub revision: i64,
        #[serde(default)]
        pub base: Option<i64>,
    }

    /// Decides a call as the checkpoint would now, without running or counting it.
    pub struct ExplainCall {
        pub policy: String,
        pub tool: String,
        pub arguments: String,
        /// It is `call.client`, and its counters are read.
        #[serde(default)]
        pub client: Option<String>,
        #[serde(default)]
        pub project: Option<String>,
        /// What decides, in place of the revision in force.
        #[serde(default)]
        #[ts(optional)]
        pub draft: Option<Content>,
    }

    #[ts(optional_fields)]
    pub struct DiffPolicy {
        pub policy: String,
        /// Absent is the one before `to`; 0 is an empty file.
        pub from: Option<i64>,
        /// Absent is the one in force.
        pub to: Option<i64>,
    }

    pub struct PolicyDiff {
        pub from: i64,
        pub to: i64,
        /// A unified diff, without the lines that name the files. Line ends and encodings are not compared.
        pub text: String,
    }

    /// Decides the recorded calls again under a draft, oldest first, on fresh counters. Changes nothing.
    #[ts(optional_fields)]
    pub struct ReplayPolicy {
        pub policy: String,
        pub content: Content,
        pub since: Option<i64>,
        /// How many calls each list holds: at most 100,000, and 200 if absent.
        pub limit: Option<u32>,
    }

    pub struct Replayed {
        pub calls: u64,
        pub changed: u64,
        /// The draft reads an argument that was cut, redacted or pruned.
        pub unjudged: u64,
        /// The newest of each, oldest first.
        pub changed_calls: Vec<ReplayedCall>,
        pub unjudged_calls: Vec<ReplayedCall>,
    }

    pub struct ReplayedCall {
        pub id: i64,
        pub time: i64,
        pub server: String,
        pub client: String,
        pub tool: String,
        pub was: Decision,
        /// `unanswered` is a question that the user was not asked then. Absent if it cannot be judged.
        pub now: Option<Decision>,
        pub rule: Option<String>,
        /// The draft's reason, or why the call cannot be judged.
        pub message: Option<String>,
    }

    /// Drafts a policy that fits the server's recorded calls. Changes nothing.
    #[ts(optional_fields)]
    pub struct LearnPolicy {
        pub server: String,
        pub since: Option<i64>,
    }

    pub struct Learned {
        /// The policy that it is a draft of.
        pub policy: String,
        pub text: String,
    }

    pub struct ListReadyPolicies {}

    pub struct PolicyInfo {
        pub name: String,
        pub path: String,
        pub revision: i64,
        /// Every call runs, whatever the rules say.
        pub observing: bool,
        /// Why the file is not in force, if it is not.
        pub problems: Vec<Problem>,
    }

    pub struct PolicyText {
        pub path: String,
        pub revision: i64,
        pub text: String,
        /// With the revision in force: what the file holds, if a mistake keeps that out of force.
        pub broken: Option<String>,
    }

    pub struct Activated {
        pub revision: i64,
        /// The revision that was in force before; absent for a new policy.
        pub previous: Option<i64>,
        pub warnings: Vec<Problem>,
        /// The copy of what the file held, if that was in no revision.
        pub kept: Option<String>,
        /// Sentences that the user must see: what else the change removed, where the copy is, that the policy only observes.
        pub notes: Vec<String>,
        /// For `policies.undo`. Absent if nothing changed.
        pub undo: Option<String>,
    }

    /// A mistake in a policy. Line 0 stands for the whole file.
    pub struct Problem {
        pub error: bool,
        pub line: u32,
        pub column: u32,
        pub message: String,
        pub help: Option<String>,
        /// The same, with the text underlined, for a terminal.
        pub rendered: String,
        /// The text to underline; absent if the file could not be read.
        #[serde(default)]
        pub span: Option<TextSpan>,
    }

    /// In UTF-16 code units, as an editor counts, after any byte-order mark.
    pub struct TextSpan {
        pub from: usize,
        pub to: usize,
    }

    pub struct Explanation {
        /// `allow`, `ask`, `deny`, `limit` or `hide`.
        pub decision: String,
        pub rule: Option<String>,
        pub message: Option<String>,
        /// The policy only observes, so the call would be forwarded whatever the decision.
        pub observing: bool,
        pub steps: Vec<Step>,
        /// What else bears on the real call: passes, guards, being away, a client's own policy.
        pub beside: Vec<Clause>,
    }

    pub struct Step {
        pub rule: String,
        pub text: String,
        /// Absent where the condition could not be judged.
        pub held: Option<bool>,
    }

    pub struct ReadyPolicy {
        pub name: String,
        pub summary: String,
        pub text: String,
    }
}
