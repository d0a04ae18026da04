// Generated from crates/api by `UPDATE=1 cargo test -p toolbooth-api`. Do not edit.

/**
 * Accepts these definitions and no others, and replies with the changes that still wait. Fails with `conflict`,
 * accepting nothing, if the server no longer lists one of them.
 */
export type AcceptChanges = { server: string, fingerprints: Array<string>, };

export type Action = "allow" | "ask" | "deny";

export type Activated = { revision: number, 
/**
 * The revision that was in force before; absent for a new policy.
 */
previous: number | null, warnings: Array<Problem>, 
/**
 * The copy of what the file held, if that was in no revision.
 */
kept: string | null, 
/**
 * Sentences that the user must see: what else the change removed, where the copy is, that the policy only observes.
 */
notes: Array<string>, 
/**
 * For `policies.undo`. Absent if nothing changed.
 */
undo: string | null, };

export type AddGrant = { server: string, client: string, 
/**
 * Absent is the server's own policy.
 */
policy: string | null, };

/**
 * A yes to one hazard, given beforehand, through any tool of any server.
 */
export type AddHazardPass = { hazard: Hazard, 
/**
 * A path, a database, or a command's first words. Absent is wherever it acts.
 */
target?: string, 
/**
 * Absent is every client.
 */
client?: string, project?: string, minutes: number, };

/**
 * A yes given beforehand. It answers the policy's own questions, and never a guard's or a limit's.
 */
export type AddPass = { server: string, client: string, tool: string, 
/**
 * Absent is for a client that has no project, as one on the proxy URL may not.
 */
project?: string, 
/**
 * A list of policy conditions that a call must meet, as JSON text. Absent is any arguments.
 */
conditions?: string, minutes: number, };

export type AddProject = { 
/**
 * An absolute path.
 */
folder: string, };

/**
 * Starts the server once to list its tools, registers it, and gives it a first policy.
 */
export type AddServer = { name: string, launch: NewLaunch, 
/**
 * Registers it even if it cannot be reached now.
 */
unchecked: boolean, 
/**
 * Where to try the command. Absent stands for the home folder and the login shell's `PATH`.
 */
surroundings: Surroundings | null, 
/**
 * Absent is the one that the settings name.
 */
preset?: Preset, 
/**
 * The folder that it runs in, whichever client connects.
 */
cwd?: string, };

/**
 * Adds none unless each one answers.
 */
export type AddServers = { servers: Array<AddServer>, };

/**
 * Fails with `not_found` once the question is gone. A no refuses every call that shares the question.
 */
export type AnswerApproval = { id: number, allow: boolean, 
/**
 * A yes runs every call that shares the question. Otherwise it runs one, and the rest ask under a new id.
 */
all?: boolean, 
/**
 * For the agent, with a no.
 */
note?: string, remember?: Remember, };

/**
 * A no puts the revision in force back in the file, and keeps the edit beside it.
 */
export type AnswerHeldChange = { policy: string, 
/**
 * That of the change which was shown. The answer is refused if the file has changed again.
 */
hash: string, accept: boolean, };

/**
 * Puts these offers in force, and declines the others for good.
 */
export type AnswerOffers = { take: Array<TakenOffer>, };

export type Approval = { 
/**
 * The id of one of its calls in the history.
 */
id: number, time: number, 
/**
 * When its last call stops waiting; or, if none waits, when the question goes.
 */
expires: number, 
/**
 * How many identical calls wait for it. With none, the hold has run out: a yes serves one identical retry.
 */
waiting: number, server: string, client: string, project: string | null, 
/**
 * `tools/call`, unless a resource, a prompt or sampling is asked about.
 */
method: string, tool: string, 
/**
 * What the server says that the tool does.
 */
description: string, category: Category | null, severity: Severity | null, 
/**
 * Complete, but for secrets.
 */
arguments: string, preview: Preview, 
/**
 * Absent for a call that changes nothing.
 */
undo: Undoable | null, 
/**
 * The gravest first.
 */
hazards: Array<Hazard>, 
/**
 * Why the user is asked. The hazards' sentences come first.
 */
reasons: Array<string>, 
/**
 * Earlier calls that a reason speaks of, as far as the history still has them.
 */
related: Array<Call>, 
/**
 * The changed definitions that a yes accepts, each as a diff.
 */
changes: Array<string>, 
/**
 * What an answer can be remembered for, narrowest first. None, if it cannot be.
 */
scopes: Array<Scope>, 
/**
 * How long a yes can be remembered, and a no.
 */
allow_lasts: Array<Lasts>, deny_lasts: Array<Lasts>, };

export type Assessment = { category: Category, severity: Severity, confidence: Confidence, evidence: Array<Evidence>, traits: Array<Trait>, 
/**
 * A sentence or two, in our words only.
 */
what_could_go_wrong: string, };

export type AuthMethod = "oauth" | "static_token" | "none";

export type AuthPosture = { method: AuthMethod, channel: Channel, 
/**
 * The variables, headers and flags that hold a secret in plain text.
 */
plain_text_secrets: Array<string>, };

/**
 * Returns once the user has signed in and the server's tools are listed, with what to tell them about where the
 * tokens are kept. Fails after five minutes.
 */
export type AwaitLogin = { server: string, };

export type BackUp = { 
/**
 * The whole path of a folder that does not exist yet.
 */
folder: string, };

export type Baseline = { name: string, serial: number, expires: number | null, 
/**
 * It stops no call, and only marks the history.
 */
observing: boolean, 
/**
 * All that it says.
 */
rules: Array<Clause>, };

/**
 * This is a stored format too.
 */
export type BlockedHost = { host: string, 
/**
 * When it was last tried.
 */
time: number, };

export type BusyTool = { server: string, tool: string, calls: number, 
/**
 * How many of them did not run.
 */
refused: number, };

export type Call = { id: number, time: number, server: string, client: string, project: string | null, connection: string, 
/**
 * The id of the run that it was part of.
 */
session: string, method: string, 
/**
 * For another method than `tools/call`: the resource's URI, the prompt's name, or the method.
 */
tool: string, 
/**
 * For a call that a hook saw: the client's own name for the tool.
 */
client_tool: string | null, 
/**
 * For a call to an MCP server that Toolbooth does not protect: the client's name for that server.
 */
unprotected: string | null, 
/**
 * Those that its arguments would have it reach.
 */
hosts: Array<string>, arguments: string, 
/**
 * Long values in `arguments` were shortened, or it was pruned or forgotten and is `null`.
 */
cut: boolean, 
/**
 * The user had its text removed.
 */
forgotten: boolean, decision: Decision, 
/**
 * The user can still answer; until then `decision` is `unanswered`.
 */
waiting: boolean, 
/**
 * Forwarded whatever the decision, since the policy only observes.
 */
observed: boolean, rule: string | null, 
/**
 * Why it was refused or asked about, and what guards noted.
 */
message: string | null, revision: number | null, 
/**
 * Absent for a call that was not forwarded or is still running.
 */
outcome: Outcome | null, 
/**
 * From forwarding to the outcome, in milliseconds.
 */
duration: number | null, };

/**
 * By decision. Each call counts once.
 */
export type CallCounts = { allowed: number, denied: number, limited: number, approved: number, rejected: number, unanswered: number, 
/**
 * Would have been refused or asked about, and ran because the policy only observes.
 */
observed: number, };

export type CallDetail = { call: Call, 
/**
 * The start of the server's reply, which may end in the middle of a value.
 */
result: string | null, };

/**
 * Calls off the adding of this server, with those that came with it, or a sign-in to it.
 */
export type Cancel = { server: string, };

/**
 * In order of risk.
 */
export type Category = "Read" | "Other" | "Write" | "Execute" | "Destructive" | "Financial";

export type ChangeKind = "added" | "changed" | "deleted";

/**
 * Confines the server from its next start, with these added to what it has, and tries it; `fault` says how that
 * went. Under the lock, what loosens a sandbox must be confirmed.
 */
export type ChangeSandbox = { server: string, add: Array<Permission>, 
/**
 * Paths, hosts and variables, as they are listed.
 */
remove: Array<string>, 
/**
 * The proposal's essential hosts, allowed or not. They count only when the sandbox is first turned on.
 */
registries?: Array<string>, 
/**
 * Relative paths start in its folder, and the server is tried there.
 */
surroundings?: Surroundings, };

export type ChangedEntry = { name: string, server: string, target: string, secrets: Array<string>, 
/**
 * What the user should know of its new server: where its secrets are, or whose rules it has taken over.
 */
notes: Array<string>, };

/**
 * A file, a link, an empty folder, or all of one repository's records.
 */
export type ChangedFile = { 
/**
 * Names it in requests.
 */
path: string, name: string, change: ChangeKind, note: string | null, has_diff: boolean, 
/**
 * Whether its earlier state was saved.
 */
is_saved: boolean, is_undone: boolean, };

export type ChangedFiles = { 
/**
 * The folder that the files' names start from.
 */
folder: string, 
/**
 * The first thousand, by name.
 */
files: Array<ChangedFile>, total: number, 
/**
 * The calls that changed any.
 */
calls: Array<number>, 
/**
 * What is missing from the list, or may be in it wrongly.
 */
notes: Array<string>, 
/**
 * Whether any change still stands.
 */
can_undo: boolean, 
/**
 * The newest undo of any of them, which can itself be undone.
 */
undone_by: number | null, };

/**
 * Whose changes are meant.
 */
export type Changer = { "kind": "call", id: number, } | { "kind": "session", id: string, } | { "kind": "undo", id: number | null, };

export type Channel = "local" | "tls" | "unencrypted";

export type Check = { 
/**
 * `gateway`, `port`, `keychain`, `policy`, `server` or `hooks`.
 */
part: string, 
/**
 * Which policy, server or client.
 */
name: string | null, result: CheckResult, 
/**
 * For a fault, its cause and how to mend it.
 */
message: string, };

/**
 * Finds a draft's mistakes, also against the tools of the servers that use the policy. Changes nothing.
 */
export type CheckPolicy = { policy: string, text: string, };

export type CheckResult = "ok" | "skipped" | "fault";

/**
 * Checks the gateway, port, keychain, policies and hooks, and starts each unused server once.
 */
export type Checkup = { 
/**
 * The caller's `PATH`. It is only searched: nothing is started from it.
 */
path?: string, };

export type Claims = { name: string | null, version: string | null, };

/**
 * One sentence of all that decides a tool's calls, without its full stop. Names and values stand in backticks.
 */
export type Clause = { kind: ClauseKind, tone: ClauseTone, text: string, 
/**
 * For `general`, a few words to put beside each rule. For the limit that the control shows, all but its numbers.
 */
brief: string | null, 
/**
 * When a pass ends, at the latest.
 */
until: number | null, };

export type ClauseKind = "general" | "condition" | "limit" | "otherwise" | "passing";

export type ClauseTone = "allow" | "limit" | "ask" | "deny" | "hide";

export type ClientEntry = { 
/**
 * Its key in the file.
 */
name: string, project: string | null, protected: boolean, 
/**
 * It leads to a server that Toolbooth no longer has, and so reaches nothing. The caller sets this.
 */
orphaned: boolean, 
/**
 * The server that it connects to.
 */
server: string | null, 
/**
 * Its command line or URL, without secrets.
 */
target: string, disabled: boolean, 
/**
 * What stands in the way of protecting it, and the fix.
 */
reason: string | null, 
/**
 * Something else to know of it.
 */
note: string | null, 
/**
 * Where it holds secrets in plain text, such as `variable GITHUB_TOKEN`.
 */
secrets: Array<string>, 
/**
 * Some of those can move to the keychain.
 */
movable: boolean, };

export type ClientFile = { 
/**
 * The client's label.
 */
client: string, client_name: string, path: string, 
/**
 * Why it cannot be read.
 */
problem: string | null, 
/**
 * Git tracks it.
 */
tracked: boolean, 
/**
 * It is protected without being changed: by naming its project, and not the file.
 */
shadowed: boolean, entries: Array<ClientEntry>, };

export type ClientFlow = { client: string, note: FlowNote, };

/**
 * How one client's built-in tools are guarded.
 */
export type ClientHooks = { client: string, client_name: string, 
/**
 * The file that holds the hooks, or would.
 */
path: string | null, state: HookState, 
/**
 * Why they are not active, and what to do about it.
 */
detail: string | null, 
/**
 * The projects that switch them off. Empty if they are off everywhere.
 */
projects: Array<string>, 
/**
 * Toolbooth installed them, and something else has removed or changed them.
 */
lost: boolean, 
/**
 * When this client runs a call that was not checked.
 */
gaps: string | null, };

export type ClientList = { files: Array<ClientFile>, 
/**
 * The project folders that the user added.
 */
projects: Array<string>, 
/**
 * A protected entry that is missing here has never connected: its client needs a restart, or reads another file.
 */
connected: Array<LastConnected>, };

export type Confidence = "Low" | "Medium" | "High";

/**
 * Fails with `not_found` once its caller has stopped waiting.
 */
export type ConfirmLockRequest = { request: string, confirm: boolean, };

export type Connection = { id: string, server: string, client: string, project: string | null, paused: boolean, };

export type Content = { "kind": "text", text: string, } | { "kind": "file", name: string, base64: string, } | { "kind": "ready", name: string, };

export type Control = { "kind": "allow" } | { "kind": "limit", max: number, seconds: number, } | { "kind": "ask" } | { "kind": "deny", reason: string | null, } | { "kind": "hide" };

/**
 * Rewrites a YAML policy as JSON that decides the same.
 */
export type ConvertPolicy = { policy: string, base: number, };

export type CountCalls = { 
/**
 * Its `limit` is ignored.
 */
filter: ListCalls, };

/**
 * For each session, the `total` of its changed files.
 */
export type CountChangedFiles = { sessions: Array<string>, };

export type Counted = { calls: number, 
/**
 * Counting stopped there.
 */
more: boolean, 
/**
 * The servers with calls whose names hold the search, which does not look in names.
 */
servers: Array<string>, 
/**
 * The same, of clients.
 */
clients: Array<string>, };

export type Decision = "allowed" | "denied" | "limited" | "approved" | "rejected" | "unanswered";

export type Decisions = Decision | Array<Decision>;

/**
 * Ends the offer, and changes no hook.
 */
export type DeclineHooks = Record<symbol, never>;

export type Deduction = { points: number, reason: string, };

export type Deed = "leave" | "merge" | "restore" | "delete";

export type DiffLine = { change: LineChange, text: string, };

export type DiffPolicy = { policy: string, 
/**
 * Absent is the one before `to`; 0 is an empty file.
 */
from?: number, 
/**
 * Absent is the one in force.
 */
to?: number, };

export type Digest = { since: number, 
/**
 * Absent while the user is still away.
 */
until: number | null, ran: number, 
/**
 * Most frequent first.
 */
stopped: Array<Stopped>, 
/**
 * False if there were more calls than were read for this.
 */
complete: boolean, 
/**
 * Those of earlier times away that have not been dismissed, newest first.
 */
earlier: Array<Digest>, };

export type DismissDigest = Record<symbol, never>;

export type Edit = { "kind": "tool", tool: string, control: Control, } | { "kind": "unlist", tool: string, } | { "kind": "default", action: Action, } | { "kind": "hazard", hazard: string, action: HazardAction, } | { "kind": "enforce" } | { "kind": "always_ask", tool: string, } | { "kind": "add_entry", tool: string | null, list: EntryList, conditions: Array<RuleCondition>, message: string | null, } | { "kind": "replace_entry", tool: string | null, list: EntryList, index: number, conditions: Array<RuleCondition>, message: string | null, } | { "kind": "remove_entry", tool: string | null, place: EntryPlace, } | { "kind": "build_entry", tool: string, list: EntryList, conditions: Array<RuleCondition>, message: string | null, old: EntryPlace | null, };

/**
 * Alters rules in the policy's file, keeping the rest of it, as one revision.
 */
export type EditPolicy = { policy: string, 
/**
 * If given, the change is refused unless this revision is still in force.
 */
base?: number, edits: Array<Edit>, 
/**
 * A YAML policy becomes JSON in the same revision, in place of the error `needs_conversion`.
 */
convert: boolean, };

/**
 * Changes how the server is reached, ends its running processes and tries it; `fault` says how that went. Its policy,
 * grants and accepted tools stay. A command or URL that is given as `Launch` shows it keeps its hidden parts.
 * The entries that launch it get the new command too.
 */
export type EditServer = { server: string, launch: NewLaunch, 
/**
 * The stored variables or headers that stay as they are. Absent is all that may: a header stays with its host.
 */
keep: Array<string> | null, 
/**
 * These go, whatever `keep` says.
 */
forget?: Array<string>, 
/**
 * Absent keeps its folder, and empty leaves the folder to each client.
 */
cwd?: string, 
/**
 * Does not try it.
 */
unchecked: boolean, surroundings: Surroundings | null, };

export type Effect = { "kind": "diff", path: string, added: number, removed: number, lines: Array<DiffLine>, note: string | null, } | { "kind": "command", line: Array<Piece>, } | { "kind": "input", text: string, } | { "kind": "code", code: string, } | { "kind": "sql", statement: Array<Piece>, kinds: Array<SqlEffect>, } | { "kind": "host", host: string, url: string, } | { "kind": "amount", argument: string, amount: string, currency: string | null, } | { "kind": "recipients", recipients: Array<string>, cc: Array<string>, bcc: Array<string>, } | { "kind": "paths", paths: Array<string>, };

/**
 * Ends the pause of everything, and each narrower one.
 */
export type EndPauses = Record<symbol, never>;

export type EntryList = "require" | "deny_if" | "ask_if" | "allow_if";

export type EntryPlace = { list: EntryList, index: number, 
/**
 * With its `RuleEntry::key`, the entry is found wherever it has moved to, and no other is taken for it.
 */
key: string | null, };

/**
 * What went wrong, with the fix. Programs branch on `code`; people read `message`.
 */
export type Error = { code: ErrorCode, message: string, 
/**
 * With `locked`: the change of a policy that was refused.
 */
change?: HeldChange, };

export type ErrorCode = "down" | "not_found" | "invalid" | "conflict" | "needs_conversion" | "unreachable" | "locked" | "failed";

export type Event = { "kind": "changed", topic: Topic, } | { "kind": "notice", title: string, body: string, };

/**
 * A short quotation from the definition, with hidden characters shown as escapes.
 */
export type Evidence = { source: EvidenceSource, quote: string, };

export type EvidenceSource = "name" | "description" | "schema" | "annotations" | "user";

/**
 * Decides a call as the checkpoint would now, without running or counting it.
 */
export type ExplainCall = { policy: string, tool: string, arguments: string, 
/**
 * It is `call.client`, and its counters are read.
 */
client: string | null, project: string | null, 
/**
 * What decides, in place of the revision in force.
 */
draft?: Content, };

export type Explanation = { 
/**
 * `allow`, `ask`, `deny`, `limit` or `hide`.
 */
decision: string, rule: string | null, message: string | null, 
/**
 * The policy only observes, so the call would be forwarded whatever the decision.
 */
observing: boolean, steps: Array<Step>, 
/**
 * What else bears on the real call: passes, guards, being away, a client's own policy.
 */
beside: Array<Clause>, };

/**
 * Writes every matching call with its result, oldest first, to a file that only its owner can read.
 */
export type ExportCalls = { 
/**
 * Its `limit` is ignored.
 */
filter: ListCalls, 
/**
 * Absolute.
 */
path: string, format: ExportFormat, 
/**
 * Without it, a file that exists is a `conflict`.
 */
overwrite: boolean, };

export type ExportFormat = "jsonl" | "csv";

export type ExportSetup = { 
/**
 * The policies that go as they are, though a rule of theirs seems to hold a secret.
 */
as_written: Array<string>, };

export type Exported = { calls: number, };

export type ExportedSetup = { 
/**
 * The file's content.
 */
text: string, servers: number, policies: number, notes: Array<string>, };

export type Extent = "nothing" | "part" | "whole";

export type Fact = { name: string, value: string, };

/**
 * What was done to one file, or would be in a dry run.
 */
export type FileChange = { client: string, client_name: string, path: string, 
/**
 * Why the file was left alone.
 */
problem: string | null, changed: Array<ChangedEntry>, left: Array<LeftEntry>, 
/**
 * Hooks were added to the file or taken out of it.
 */
hooks: boolean, 
/**
 * What the user must still do or should know.
 */
step: string | null, 
/**
 * A unified diff without its header.
 */
diff: string, backup: string | null, 
/**
 * What to do so that the client notices, if anything changed.
 */
restart: string | null, };

/**
 * Redacted, as a question's is.
 */
export type FileDiff = { lines: Array<DiffLine>, added: number, removed: number, 
/**
 * Why there are no lines, or not all.
 */
note: string | null, };

/**
 * What occurs in the history, sorted; at most 1,000 of each.
 */
export type FilterValues = { servers: Array<string>, clients: Array<string>, projects: Array<string>, tools: Array<string>, };

export type Finding = { 
/**
 * Exactly as the server spells it: show it through `visible`.
 */
tool: string, kind: FindingKind, severity: Severity, message: string, 
/**
 * From the definition, with hidden characters shown as escapes.
 */
quote: string, };

export type FindingKind = "instruction" | "hidden_characters" | "shadowing";

/**
 * Three tools, or fewer, that together let injected text send private data out.
 */
export type FlowNote = { reads_private_data: string, takes_untrusted_text: string, sends_data_out: string, message: string, };

/**
 * The calls that were refused or have ended since `cursor`, in that order.
 */
export type FollowCalls = { filter: ListCalls, 
/**
 * From the previous reply. Absent starts from now.
 */
cursor?: number, };

export type Followed = { calls: Array<Call>, cursor: number, 
/**
 * Ask again at once. Otherwise wait until the history changes.
 */
more: boolean, };

/**
 * Removes a call's arguments, result and reason, and a resource's URI. That it was made stays on record.
 */
export type ForgetCall = { id: number, };

export type Forgotten = { 
/**
 * The copies of the database from before an upgrade that held the call, and were deleted.
 */
copies: Array<string>, };

export type GetCall = { id: number, };

/**
 * Of the present time away, or of the last one until it is dismissed.
 */
export type GetDigest = Record<symbol, never>;

export type GetFileDiff = { of: Changer, path: string, };

export type GetFilterValues = { 
/**
 * Narrows `tools` to this server's.
 */
server?: string, };

/**
 * Calls that still wait for the user are left out of all of it.
 */
export type GetOverview = { 
/**
 * Where each period starts, and then where the last one ends, which is in the future as a rule. They need
 * not be evenly spaced, as local days are not. Each is rounded down to five minutes; at most 1,001 count.
 */
edges: Array<number>, };

export type GetPolicy = { policy: string, 
/**
 * Absent is the one in force.
 */
revision: number | null, };

export type GetProtections = Record<symbol, never>;

/**
 * From the tools that were listed last. `servers.refresh` asks the server again.
 */
export type GetRecord = { server: string, };

/**
 * The same for people, as plain text or as Markdown. In both, the server's text stays text.
 */
export type GetRecordText = { server: string, markdown: boolean, };

export type GetSandbox = { server: string, };

export type GetServerLog = { server: string, };

export type GetSession = { 
/**
 * Its id, the start of that, or the id that its client gave it.
 */
id: string, };

export type GetSnippets = { server: string, };

export type GetStatus = Record<symbol, never>;

/**
 * Nothing unless this machine is in a team.
 */
export type GetTeam = Record<symbol, never>;

export type Grade = { letter: Letter, 
/**
 * 100 less the deductions, and at least 0.
 */
score: number, deductions: Array<Deduction>, };

export type Grades = { without_policy: Grade, with_policy: Grade, };

export type Grant = { server: string, client: string, policy: string, 
/**
 * That policy only observes, so every call runs.
 */
observes: boolean, created: number, 
/**
 * Absent for a grant without a token, which serves `connect` alone.
 */
url: string | null, };

/**
 * The gravest first, which is the order of a reading's findings.
 */
export type Hazard = "wipe_data" | "lose_work" | "secret_file" | "rewrite_remote" | "infrastructure" | "publish" | "startup_file" | "system" | "change_data" | "outside_project" | "opaque";

export type HazardAction = "off" | "log" | "ask" | "deny";

export type HazardSetting = { 
/**
 * As a policy names it.
 */
name: string, title: string, 
/**
 * A shell line that has it.
 */
example: string, action: HazardAction, 
/**
 * How often it has asked or denied in the last 7 days, among the newest 1,000 such calls.
 */
recent: number, 
/**
 * A sentence for each policy that sets it otherwise.
 */
exceptions: Array<string>, 
/**
 * What the team's baseline does about it, if that stops a call.
 */
team: HazardAction | null, };

/**
 * An edit of a policy's file that is not provably stricter, and waits for the user.
 */
export type HeldChange = { policy: string, hash: string, 
/**
 * What it may loosen, in words.
 */
reasons: Array<string>, 
/**
 * Unified, from the revision in force.
 */
diff: string, };

export type HookList = { hooks: Array<ClientHooks>, 
/**
 * The user protected clients before there were hooks, and has not chosen yet.
 */
offer: boolean, };

export type HookState = "active" | "waiting_for_trust" | "switched_off" | "not_installed" | "not_available";

export type Identity = { origin: Origin, 
/**
 * The package, image, program or URL, without credentials and safe to show.
 */
name: string, 
/**
 * As asked for, which may be a range or a tag.
 */
version: string | null, 
/**
 * Whether the next launch fetches the same code. `None` where a launch fetches nothing.
 */
pinned: boolean | null, };

export type ImportChange = { 
/**
 * Such as "the server `files`".
 */
what: string, 
/**
 * It takes the place of something that the user has here.
 */
replaces: boolean, 
/**
 * It has the history sent to a collector, which needs a yes even if nothing is replaced.
 */
sends_history: boolean, details: Array<string>, 
/**
 * Unified, for a policy that is here already.
 */
diff: string | null, };

export type ImportPlan = { changes: Array<ImportChange>, 
/**
 * Those that must be given again, each with how.
 */
secrets: Array<string>, notes: Array<string>, };

/**
 * All or nothing. Fails with `conflict` unless it would make exactly the changes that were shown.
 */
export type ImportSetup = { text: string, shown: Array<ImportChange>, };

/**
 * It takes the place of a team that was joined before. If it fails, nothing has changed.
 */
export type JoinTeam = { 
/**
 * The baseline's URL or absolute path. Its signature is at the same with `.minisig`.
 */
source: string, 
/**
 * A minisign public key.
 */
key: string, };

export type LastConnected = { client: string, server: string, time: number, };

export type Lasts = "quarter_hour" | "connection" | "today" | "month" | "always";

/**
 * How a server is reached, without its secrets: `env` and `headers` hold only names.
 */
export type Launch = { "kind": "local", command: Array<string>, env: Array<string>, cwd?: string, } | { "kind": "remote", url: string, headers: Array<string>, };

/**
 * Drafts a policy that fits the server's recorded calls. Changes nothing.
 */
export type LearnPolicy = { server: string, since?: number, };

export type Learned = { 
/**
 * The policy that it is a draft of.
 */
policy: string, text: string, };

export type LeaveTeam = Record<symbol, never>;

export type LeftEntry = { name: string, reason: string, };

export type Letter = "A" | "B" | "C" | "D" | "F";

export type LineChange = "same" | "added" | "removed" | "gap";

/**
 * Those with a call waiting come first, oldest first.
 */
export type ListApprovals = Record<symbol, never>;

/**
 * One page, newest first. Each filter that is given must match.
 */
export type ListCalls = { 
/**
 * At most 1,000, and 100 if absent.
 */
limit?: number, 
/**
 * The id of the previous page's last call.
 */
before?: number, 
/**
 * Only calls with a higher id. The page then runs oldest first.
 */
after?: number, 
/**
 * Words that must all occur in the tool, arguments, result or reason. The last may be unfinished.
 */
search?: string, 
/**
 * Made at this time or later.
 */
since?: number, 
/**
 * Made before this time.
 */
until?: number, server?: string, client?: string, project?: string, connection?: string, 
/**
 * Its whole id.
 */
session?: string, tool?: string, 
/**
 * A call that still waits for the user fits none.
 */
decision?: Decisions, outcome?: Outcome, 
/**
 * Whether it was forwarded, as an observed call is whatever its decision. One that still waits fits neither.
 */
ran?: boolean, 
/**
 * For after a failure: lists what can be listed while the database cannot be written, without the newest.
 */
partial?: boolean, };

export type ListChangedFiles = { of: Changer, };

export type ListChanges = { server: string, };

export type ListClients = { selection: Selection, variables?: { [key in string]: string }, };

export type ListConnections = Record<symbol, never>;

export type ListEntries = { policy: string, 
/**
 * Absent is `all_tools`.
 */
tool: string | null, };

export type ListGrants = { server: string | null, };

export type ListHeldChanges = Record<symbol, never>;

export type ListHooks = { selection?: Selection, variables?: { [key in string]: string }, };

/**
 * Oldest first.
 */
export type ListLockRequests = Record<symbol, never>;

/**
 * The rules of `from` that a merge would lift for its clients, in words.
 */
export type ListMergeLifts = { from: string, into: string, };

export type ListPasses = Record<symbol, never>;

export type ListPolicies = Record<symbol, never>;

/**
 * Today's preset, for each policy that an earlier version made and that nobody has edited.
 */
export type ListPresetOffers = Record<symbol, never>;

export type ListReadyPolicies = Record<symbol, never>;

export type ListRevisions = { policy: string, };

export type ListServers = Record<symbol, never>;

/**
 * One page, the one with the newest call first.
 */
export type ListSessions = { 
/**
 * At most 1,000, and 100 if absent.
 */
limit?: number, 
/**
 * The `last_call` of the previous page's last session.
 */
before?: number, client?: string, project?: string, };

export type ListSettings = Record<symbol, never>;

export type ListTools = { server: string, };

/**
 * Something that a command wants done while the lock is on. The command waits for the user's answer.
 */
export type LockRequest = { request: string, time: number, expires: number, 
/**
 * Completes "A command wants to …".
 */
headline: string, 
/**
 * All that the request holds, each part with its name.
 */
details: Array<[string, string]>, 
/**
 * Of a policy that it may loosen.
 */
change: HeldChange | null, };

export type LogLine = { time: number, text: string, };

export type LoginPage = { 
/**
 * HTTPS, or HTTP on loopback. Show it too, since a browser may not open.
 */
url: string, };

/**
 * Forgets the server's tokens, and asks their issuer to revoke them.
 */
export type Logout = { server: string, };

/**
 * Points the entries of `from` at `into`, and removes `from` with its policy. If one cannot follow, none does.
 */
export type MergeServers = { from: string, into: string, };

/**
 * Moves the entries' plain-text secrets to the keychain. An entry that is not protected yet is protected first.
 */
export type MoveSecrets = { selection: Selection, dry_run: boolean, variables?: { [key in string]: string }, };

export type NewLaunch = { "kind": "local", command: Array<string>, env: { [key in string]: string }, } | { "kind": "line", line: string, env: { [key in string]: string }, } | { "kind": "remote", url: string, headers: { [key in string]: string }, };

/**
 * A hazard of a line, or a rule for all servers that it meets. The strictest comes first.
 */
export type Objection = { action: HazardAction, title: string, sentence: string, };

export type Origin = "npm" | "pypi" | "container" | "source" | "local" | "remote";

export type Outcome = "ok" | "error" | "cancelled" | "unknown";

/**
 * Counts for the grade, the guards and later recommendations. The policy's rules stay as they are.
 */
export type OverruleCategory = { server: string, tool: string, 
/**
 * Absent gives the classifier its say back.
 */
category: Category | null, };

export type Overview = { 
/**
 * Oldest first, with the empty ones.
 */
periods: Array<Period>, total: CallCounts, 
/**
 * How many of them did not run. A call that was only observed ran, whatever its decision.
 */
stopped: number, 
/**
 * How many of them retention has taken off the list.
 */
pruned: number, 
/**
 * The ten busiest.
 */
tools: Array<BusyTool>, 
/**
 * The ten newest calls that did not run.
 */
refusals: Array<Call>, 
/**
 * Those that are at least half spent now, fullest first.
 */
limits: Array<SpentLimit>, 
/**
 * The servers whose own policy, or a grant's, only observes now.
 */
observing: Array<string>, };

/**
 * What goes through Toolbooth: a client's MCP servers, and by its hooks its built-in tools.
 */
export type Part = "servers" | "hooks";

export type Pass = { id: string, 
/**
 * False for a remembered no.
 */
allow: boolean, 
/**
 * Empty for a hazard, as `tool` is.
 */
server: string, 
/**
 * Empty is every client.
 */
client: string, project: string | null, tool: string, hazard: Hazard | null, 
/**
 * What it covers, in words.
 */
scope: string, 
/**
 * It also ends with this connection.
 */
connection: string | null, 
/**
 * A late answer, which serves one retry.
 */
once: boolean, 
/**
 * It stands for a rule in the server's policy, which revoking it takes out.
 */
rule: boolean, 
/**
 * Absent is never.
 */
expires: number | null, };

export type PastedServers = { servers: Array<AddServer>, 
/**
 * The placeholders that still need a value, as they are written: `${input:key}`.
 */
blanks: Array<string>, };

/**
 * The calls that match all that is given.
 */
export type Pause = { client?: string | null, server?: string | null, connection?: string | null, };

export type Period = { 
/**
 * When it starts.
 */
time: number, until: number, calls: CallCounts, };

export type Permission = { kind: PermissionKind, 
/**
 * A path, a host, or a variable's name.
 */
value: string, };

export type PermissionKind = "read" | "write" | "host" | "variable";

/**
 * A part of a text.
 */
export type Piece = { text: string, 
/**
 * It caused a hazard.
 */
is_marked: boolean, };

export type PolicyDiff = { from: number, to: number, 
/**
 * A unified diff, without the lines that name the files. Line ends and encodings are not compared.
 */
text: string, };

export type PolicyInfo = { name: string, path: string, revision: number, 
/**
 * Every call runs, whatever the rules say.
 */
observing: boolean, 
/**
 * Why the file is not in force, if it is not.
 */
problems: Array<Problem>, };

export type PolicyText = { path: string, revision: number, text: string, 
/**
 * With the revision in force: what the file holds, if a mistake keeps that out of force.
 */
broken: string | null, };

export type Preset = "balanced" | "strict" | "observe";

export type PresetOffer = { server: string, 
/**
 * Of the offered rules.
 */
hash: string, 
/**
 * A unified diff without its header.
 */
diff: string, };

export type Preview = { 
/**
 * Completes "Cursor wants to …", as in "overwrite a file".
 */
headline: string, 
/**
 * Where it acts: a host, a pod, a database, a repository, a branch.
 */
places: Array<Fact>, effects: Array<Effect>, 
/**
 * The arguments that no effect shows. Where there is no effect at all, this is empty too.
 */
others: Array<Fact>, 
/**
 * Something was left out for length, so only the arguments tell the whole of it.
 */
cut: boolean, };

/**
 * What the request would do to clients' files. It fails where the request would.
 */
export type PreviewChange = { "edit": EditServer } | { "remove": RemoveServer };

/**
 * What a tool's rule would be after an edit. Changes nothing.
 */
export type PreviewEdit = { policy: string, tool: string, edit: Edit, };

export type PreviewImport = { text: string, };

/**
 * Changes nothing.
 */
export type PreviewUndo = { request: UndoRequest, };

export type PreviewedEdit = { control: Control, words: Array<Clause>, };

/**
 * A mistake in a policy. Line 0 stands for the whole file.
 */
export type Problem = { error: boolean, line: number, column: number, message: string, help: string | null, 
/**
 * The same, with the text underlined, for a terminal.
 */
rendered: string, 
/**
 * The text to underline; absent if the file could not be read.
 */
span: TextSpan | null, };

export type Program = { path: string, sha256: string, };

/**
 * What the server seems to need and does not have, from its command line, its variables and its history.
 */
export type ProposeSandbox = { server: string, surroundings?: Surroundings, };

export type Proposed = { permission: Permission, why: string, 
/**
 * The server cannot start without it.
 */
essential: boolean, };

/**
 * Starts no server. Unless it is a dry run, it asks each remote one for its tools before rewriting its entry.
 */
export type ProtectClients = { selection: Selection, dry_run: boolean, variables?: { [key in string]: string }, };

export type Protections = { 
/**
 * The name of the policy that holds them.
 */
policy: string, policy_path: string, 
/**
 * Why its file is not in force, if it is not.
 */
problems: Array<Problem>, observing: boolean, 
/**
 * The gravest first.
 */
hazards: Array<HazardSetting>, rules: Array<RuleEntry>, 
/**
 * With its rules, which hold whatever is set here.
 */
team: Team | null, };

/**
 * Reads a typed number of calls.
 */
export type ReadCount = { text: string, };

/**
 * Reads a snippet from a README or a client's file. It starts and stores nothing.
 */
export type ReadPasted = { text: string, 
/**
 * For a single server. Empty keeps the snippet's names.
 */
name: string, 
/**
 * What to put in place of each blank.
 */
values: { [key in string]: string }, };

/**
 * Reads what was typed for each condition into its value.
 */
export type ReadValues = { conditions: Array<RuleCondition>, 
/**
 * The tool's input schema, as JSON text.
 */
schema: string | null, };

export type ReadyPolicy = { name: string, summary: string, text: string, };

/**
 * The text of a policy that fits the server's tools. Changes nothing.
 */
export type RecommendPolicy = { server: string, 
/**
 * Absent is the one that the settings name.
 */
preset: Preset | null, };

export type RecordedTool = { name: string, description: string, assessment: Assessment, 
/**
 * Under the server's own policy.
 */
treatment: Treatment, fingerprint: string, unreviewed: boolean, };

/**
 * Starts the server once to list its tools again.
 */
export type RefreshServer = { server: string, surroundings: Surroundings | null, };

export type Remember = { 
/**
 * The id of one of the question's scopes.
 */
scope: string, lasts: Lasts, };

export type RemoveProject = { folder: string, };

/**
 * The caches in its private home are deleted once nothing runs in them.
 */
export type RemoveSandbox = { server: string, };

/**
 * Ends the server's connections, forgets its grants and secrets, and takes its entries out of clients' files.
 * Its calls stay in the history, and what it was forbidden binds a later server with its command or URL.
 */
export type RemoveServer = { server: string, keep_entries: boolean, };

/**
 * Decides the recorded calls again under a draft, oldest first, on fresh counters. Changes nothing.
 */
export type ReplayPolicy = { policy: string, content: Content, since?: number, 
/**
 * How many calls each list holds: at most 100,000, and 200 if absent.
 */
limit?: number, };

export type Replayed = { calls: number, changed: number, 
/**
 * The draft reads an argument that was cut, redacted or pruned.
 */
unjudged: number, 
/**
 * The newest of each, oldest first.
 */
changed_calls: Array<ReplayedCall>, unjudged_calls: Array<ReplayedCall>, };

export type ReplayedCall = { id: number, time: number, server: string, client: string, tool: string, was: Decision, 
/**
 * `unanswered` is a question that the user was not asked then. Absent if it cannot be judged.
 */
now: Decision | null, rule: string | null, 
/**
 * The draft's reason, or why the call cannot be judged.
 */
message: string | null, };

/**
 * Ends the server's running processes. Their clients stay connected, and each one's next request starts a new one.
 */
export type RestartInSandbox = { server: string, };

/**
 * Servers and their policies stay, for the next time.
 */
export type RestoreClients = { selection: Selection, dry_run: boolean, };

/**
 * Brings an earlier revision back, byte for byte, as a new one.
 */
export type RestorePolicy = { policy: string, revision: number, base: number | null, };

export type Revision = { revision: number, time: number, 
/**
 * Where it came from: `first`, `file`, `set`, `edit`, `answer`, `convert`, `restore` or `undo`.
 */
source: string, 
/**
 * What it changed, in words.
 */
summary: string, active: boolean, };

/**
 * Removes the grant, and ends what its token opened.
 */
export type RevokeGrant = { server: string, client: string, };

export type RevokePass = { id: string, };

/**
 * Replaces the token, and ends what the old one opened.
 */
export type RotateGrant = { server: string, client: string, };

export type RuleCondition = { 
/**
 * Such as `args.amount`.
 */
path: string, op: string, 
/**
 * JSON text, which is taken exactly.
 */
value: string, 
/**
 * Text as a person typed it, such as `curl, wget` or `1,000`. It is added to a list, and replaces another value.
 */
typed?: string, };

export type RuleEntry = { list: EntryList, 
/**
 * Its place in that list, from 0.
 */
index: number, conditions: Array<RuleCondition>, message: string | null, 
/**
 * Each condition is on an argument, with text, a number, a boolean or an operator's list of them,
 * and no comment is inside. If not, a builder shows `code`.
 */
plain: boolean, code: string, 
/**
 * What it does, as one sentence.
 */
words: string, 
/**
 * The same for entries that read the same.
 */
key: string, };

export type RunUndo = { request: UndoRequest, 
/**
 * A preview's `digest`. If the undo would now do anything else, it fails with `conflict`.
 */
previewed?: string, };

export type Sandbox = { server: string, state: SandboxState, 
/**
 * The state, in sentences.
 */
summary: string, 
/**
 * Why this server cannot be confined here, with the fix.
 */
obstacle: string | null, 
/**
 * Where the sandbox as it is now does not hold, each with the fix.
 */
gaps: Array<string>, 
/**
 * A process of it runs under other terms than these.
 */
needs_restart: boolean, permissions: Array<Permission>, 
/**
 * The paths among them that are gone or have become links, and are left out.
 */
missing: Array<string>, 
/**
 * The places of keys that lie in its folders, and stay out of its reach.
 */
withheld: Array<string>, 
/**
 * What it sees, or does not see, that the user may not expect, in sentences.
 */
warning: string | null, 
/**
 * Sentences on the files in its private home that are never deleted, if there are any.
 */
kept: string | null, 
/**
 * What it may read besides the system, so that its program can run.
 */
runtime: Array<string>, 
/**
 * Those of the last week that are still not allowed, newest first.
 */
blocked: Array<BlockedHost>, 
/**
 * Why it last failed, with its last lines.
 */
fault: string | null, };

export type SandboxProposal = { proposed: Array<Proposed>, 
/**
 * What it may need that only the user can name, in sentences.
 */
advice: Array<string>, };

export type SandboxState = "off" | "confined" | "partial" | "unenforceable";

export type SavedServer = { server: Server, 
/**
 * The clients' files that hold its entries.
 */
files: Array<FileChange>, 
/**
 * What the user should know now: where its secrets are, or whose rules it has taken over.
 */
notes: Array<string>, };

export type Scope = { id: string, label: string, 
/**
 * Whom a pass of this scope is for, in words.
 */
covers: string, };

/**
 * Which entries to act on. Each part that is given narrows it.
 */
export type Selection = { 
/**
 * A client's label. With `file`, it says whose file that is.
 */
client?: string, 
/**
 * An entry's name, or that of the server that it connects to.
 */
server?: string, project?: string, 
/**
 * An absolute path. A file that is named here is rewritten even if git tracks it.
 */
file?: string, 
/**
 * Without it, both parts.
 */
only?: Part, };

export type Server = { id: string, name: string, launch: Launch, tools: number, connections: number, 
/**
 * The clients that have a grant.
 */
clients: Array<string>, 
/**
 * The display names of the clients that also have a direct entry for it, whose calls nothing checks.
 */
bypassed_by: Array<string>, 
/**
 * Its own policy only observes, so every call under it runs.
 */
observes: boolean, 
/**
 * The clients whose policy, its own or their grant's, only observes.
 */
observed_clients: Array<string>, 
/**
 * Whose rules it took over, in words, for as long as they are its first.
 */
inherited: string | null, 
/**
 * Why it last failed to start or answer, until it works again.
 */
fault: string | null, 
/**
 * The fault is one that signing in mends.
 */
needs_login: boolean, 
/**
 * Whether its policy's file is broken.
 */
policy_broken: boolean, disabled: boolean, sandbox: SandboxState, 
/**
 * With its policy. Absent while no tools are known.
 */
grade: Letter | null, 
/**
 * How many new or changed definitions wait for review.
 */
unreviewed: number, };

export type ServerRecord = { server: string, identity: Identity, 
/**
 * Absent unless the server is a file on this computer.
 */
program: Program | null, 
/**
 * What the server says of itself.
 */
claims: Claims | null, 
/**
 * What Toolbooth has checked for itself, in sentences.
 */
verified: Array<string>, 
/**
 * What it takes on trust, in sentences.
 */
unverified: Array<string>, auth: AuthPosture, 
/**
 * Absent while no tools are known.
 */
grades: Grades | null, findings: Array<Finding>, 
/**
 * Present if its own tools have private data, untrusted text and a way out between them.
 */
flow: FlowNote | null, 
/**
 * The same for each of its clients that reaches other servers too, across all of them.
 */
client_flows: Array<ClientFlow>, tools: Array<RecordedTool>, 
/**
 * What waits for review.
 */
changes: Array<ToolChange>, 
/**
 * Changes that came with a new version and were let through, newest first.
 */
updates: Array<ToolUpdate>, };

export type Session = { 
/**
 * 16 hexadecimal digits.
 */
id: string, client: string, 
/**
 * Where it began.
 */
project: string | null, 
/**
 * When its first call was made.
 */
started: number, 
/**
 * When its last call was made.
 */
latest: number, last_call: number, 
/**
 * How many the history lists.
 */
calls: number, 
/**
 * How many of them did not run, without those that wait.
 */
stopped: number, 
/**
 * How many of them wait for the user.
 */
waiting: number, 
/**
 * How many more it made, which retention has removed.
 */
pruned: number, 
/**
 * The busiest first.
 */
servers: Array<SessionServer>, };

export type SessionDetail = { session: Session, 
/**
 * The most reached first; at most 500.
 */
hosts: Array<SessionHost>, };

/**
 * A host that calls named. What a program reaches by itself is not seen.
 */
export type SessionHost = { host: string, 
/**
 * How many of those calls ran.
 */
reached: number, stopped: number, last_call: number, };

export type SessionServer = { server: string, 
/**
 * Only a hook saw its calls. `server` is then the client's name for it, which may be empty.
 */
unprotected: boolean, calls: number, stopped: number, };

/**
 * While the user is away, questions are refused at once.
 */
export type SetAway = { away: boolean, };

/**
 * While a server is disabled, its tools are hidden and its calls refused, whatever its policy says.
 */
export type SetDisabled = { server: string, disabled: boolean, };

export type SetLock = { locked: boolean, };

export type SetPaused = { paused: boolean, 
/**
 * Absent is the pause of everything. Ending that leaves the narrower ones.
 */
only?: Pause, };

/**
 * Validates the content and puts it in force. An unknown name makes a policy that grants can name.
 */
export type SetPolicy = { policy: string, content: Content, 
/**
 * If given, the change is refused unless this revision is still in force.
 */
base: number | null, 
/**
 * Makes a policy even if its name looks like a slip for an existing one.
 */
new: boolean, };

export type SetSetting = { key: string, 
/**
 * Absent puts the default back.
 */
value: string | null, };

export type SetTeamPassword = { 
/**
 * Of the team's Redis. An empty one removes it. If Redis refuses it, this fails, though it is stored.
 */
password: string, };

export type Setting = { key: string, value: SettingValue, default: SettingValue, 
/**
 * The user has set it.
 */
chosen: boolean, 
/**
 * What holds in place of `value` for as long as it is not set, in words.
 */
automatic: string | null, description: string, };

export type SettingValue = number | string;

export type Severity = "Low" | "Medium" | "High" | "Critical";

/**
 * What to paste into one client so that it reaches the server through Toolbooth.
 */
export type Snippet = { client: string, 
/**
 * Where the text goes, in words.
 */
place: string, text: string, 
/**
 * What it depends on, if the server gets anything from an entry.
 */
note: string | null, };

export type SpentLimit = { server: string, tool: string, 
/**
 * The client that has spent most of it.
 */
client: string, spent: number, max: number, seconds: number, 
/**
 * The policy only observes, so calls past the limit run.
 */
observed: boolean, };

export type SqlEffect = "read" | "write" | "schema" | "unknown" | "wipe";

/**
 * Prepares a sign-in, in place of any that is under way for the server.
 */
export type StartLogin = { server: string, 
/**
 * An app that the user registered. Absent stands for the one given last time, or else a new registration.
 */
client_id: string | null, client_secret: string | null, 
/**
 * The host in the redirect URL, `http://HOST:PORT/callback`: `127.0.0.1` or `localhost`.
 */
callback_host?: string, 
/**
 * The port in that URL.
 */
callback_port: number | null, 
/**
 * Empty stands for those that the server asks for.
 */
scopes: Array<string>, 
/**
 * The gateway opens the page, for a caller that cannot.
 */
open_browser: boolean, };

export type Status = { pid: number, version: string, home: string, 
/**
 * Everything is paused.
 */
paused: boolean, 
/**
 * The narrower pauses.
 */
pauses: Array<Pause>, away: boolean, 
/**
 * The user is back, and has not dismissed the digest.
 */
digest: boolean, locked: boolean, 
/**
 * The user has turned the lock on, or chosen to leave it off.
 */
lock_chosen: boolean, 
/**
 * Commands that wait for the user to confirm them.
 */
lock_requests: number, 
/**
 * Edits of policies that the lock holds for the user.
 */
held_changes: number, servers: number, 
/**
 * The policies in observe mode, by name. Their calls run whatever their rules say.
 */
observing: Array<string>, connections: number, 
/**
 * Questions that a call waits for.
 */
waiting: number, 
/**
 * The proxy URL's port, unless it could not be opened.
 */
port: number | null, 
/**
 * Where secrets are kept, in words.
 */
secrets: string, 
/**
 * Absent unless the history is sent to a collector.
 */
telemetry: Telemetry | null, warnings: Array<Warning>, };

export type Step = { rule: string, text: string, 
/**
 * Absent where the condition could not be judged.
 */
held: boolean | null, };

export type Stop = Record<symbol, never>;

export type Stopped = { client: string, server: string, tool: string, decision: Decision, calls: number, 
/**
 * The id of the newest of them.
 */
last: number, 
/**
 * When the first of them was made. One that was waiting when the user left is older than the digest.
 */
since: number, };

/**
 * Starts the flow of events on this connection.
 */
export type Subscribe = Record<symbol, never>;

export type Surroundings = { directory: string, environment: Array<[string, string]>, };

/**
 * Looks for a newer baseline now.
 */
export type SyncTeam = Record<symbol, never>;

export type TakenOffer = { server: string, hash: string, };

export type Team = { source: string, 
/**
 * The file in which the system's administrator names the team. The user can then neither leave nor join.
 */
managed_by: string | null, 
/**
 * Absent while there is no good copy. Every call is then refused.
 */
baseline: Baseline | null, 
/**
 * When the source last had the baseline that is in force, since the gateway started.
 */
synced: number | null, 
/**
 * What is wrong with the baseline or its source, a few sentences each.
 */
problems: Array<string>, redis: TeamRedis | null, };

export type TeamRedis = { address: string, has_password: boolean, 
/**
 * Why it could not be used, the last time that it was needed or tried.
 */
problem: string | null, 
/**
 * Where its password is kept, if that is not the keychain.
 */
notice: string | null, 
/**
 * How much of each shared limit is used, a sentence each. Only the methods of `team` ask Redis for it.
 */
usage: Array<string>, };

export type Telemetry = { 
/**
 * Without its secrets.
 */
endpoint: string, 
/**
 * Their names.
 */
headers: Array<string>, with_arguments: boolean, 
/**
 * How many calls the collector does not have yet. Those that still wait or run are among them.
 */
unsent: number, 
/**
 * When the oldest of them was made.
 */
since: number | null, 
/**
 * How many it will never have.
 */
lost: number, 
/**
 * Those three, in words.
 */
progress: string, 
/**
 * Why the last try failed.
 */
fault: string | null, };

/**
 * In UTF-16 code units, as an editor counts, after any byte-order mark.
 */
export type TextSpan = { from: number, to: number, };

/**
 * Shown once: only its hash is stored.
 */
export type Token = { url: string, token: string, };

export type Tool = { name: string, description: string, control: Control, 
/**
 * The team's control, where that denies or hides the tool whatever `control` says.
 */
by_team: Control | null, 
/**
 * The limit that it has, or has kept while it asks or is hidden.
 */
own_limit: Control | null, 
/**
 * All that decides its calls.
 */
words: Array<Clause>, 
/**
 * False where the control only reflects the policy's default.
 */
listed: boolean, 
/**
 * The rule has conditions or limits that the control cannot show. Edits keep them.
 */
custom: boolean, 
/**
 * How much of the control's limit the busiest client has spent.
 */
spent: number | null, 
/**
 * Calls in the last 24 hours.
 */
recent_calls: number, assessment: Assessment, 
/**
 * The assessment's category is the user's.
 */
overruled: boolean, 
/**
 * Its definition is new or changed, and waits for review.
 */
unreviewed: boolean, 
/**
 * As JSON text.
 */
input_schema: string | null, };

export type ToolChange = { tool: string, 
/**
 * No definition of this name has been accepted.
 */
new: boolean, 
/**
 * It is no tool but the server's instructions, and `tool` is `(instructions)`.
 */
instructions: boolean, 
/**
 * Its High findings, and the rules that would no longer hold once it is accepted, in sentences.
 */
warnings: Array<string>, fingerprint: string, 
/**
 * From the last accepted definition, as lines that start with `-` or `+`. Hidden characters are escapes.
 */
diff: string, };

export type ToolEntries = { 
/**
 * The `base` for an edit of these.
 */
revision: number, 
/**
 * False for YAML, which must be converted first.
 */
editable: boolean, 
/**
 * In the order in which they are judged.
 */
entries: Array<RuleEntry>, 
/**
 * Those that every tool must pass too. They are edited in the file.
 */
all_tools: Array<RuleEntry>, 
/**
 * As code, the tool's limits that its control does not show.
 */
limits: Array<string>, 
/**
 * The tool's control, and the limit that it has or has kept.
 */
control: Control | null, own_limit: Control | null, 
/**
 * The whole rule. For `all_tools`, only what holds for the whole policy.
 */
words: Array<Clause>, };

export type ToolUpdate = { time: number, version: string, tool: string, 
/**
 * Its start, if it is long.
 */
diff: string, };

export type Tools = { 
/**
 * The revision in force, which an edit must be based on.
 */
revision: number, 
/**
 * What happens to tools that the policy does not list.
 */
default: Action, observing: boolean, policy_path: string, 
/**
 * Why the policy's file is not in force, if it is not.
 */
problems: Array<Problem>, tools: Array<Tool>, };

export type Topic = "status" | "servers" | "rules" | "approvals" | "history" | "clients";

export type Trait = "edits_files" | "drives_browser" | "runs_free_form" | "acts_on_people" | "reads_private_data" | "takes_untrusted_text" | "sends_data_out";

/**
 * What the policy does with a tool. Without a policy, or in observe mode, every tool is `Allowed`.
 */
export type Treatment = "allowed" | "limited" | "conditional" | "asked" | "denied" | "hidden";

/**
 * Reads a shell line and runs nothing. A server's own policy and passes are left out.
 */
export type TryShellLine = { line: string, 
/**
 * The folder that it would run in.
 */
folder: string, };

/**
 * Takes back one change, as a new revision. Later changes stay; if they touch the same tool or key, it is refused.
 */
export type UndoChange = { policy: string, 
/**
 * From `Activated::undo`.
 */
change: string, };

export type UndoReport = { 
/**
 * The folder that the files' names start from.
 */
folder: string, 
/**
 * Every one, and first those that are left.
 */
files: Array<UndoneFile>, notes: Array<string>, 
/**
 * False if anything that matters is left.
 */
is_whole: boolean, 
/**
 * Whether `anyway` would take back more.
 */
can_insist: boolean, digest: string, 
/**
 * The id under which this undo can be undone. Absent if no file was touched.
 */
undo: number | null, };

export type UndoRequest = { of: Changer, 
/**
 * Only this path, and what is below it.
 */
path?: string, 
/**
 * Also takes back what is left out of caution, such as a change that may be the user's own.
 */
anyway: boolean, };

/**
 * What a question says of its call beforehand.
 */
export type Undoable = { extent: Extent, 
/**
 * Such as "Can be undone".
 */
headline: string, 
/**
 * Why not, or with which exception.
 */
detail: string | null, };

export type UndoneFile = { path: string, name: string, deed: Deed, 
/**
 * Why it is left, or what of a repository goes back.
 */
note: string | null, };

export type Verified = { events: number, 
/**
 * The chain's last link. Noted somewhere else, it shows later whether the log was rewritten.
 */
head: string, 
/**
 * The first record that is altered or missing.
 */
fault: string | null, };

export type VerifyHistory = Record<symbol, never>;

/**
 * Something that the user should mend, with its cause and the fix.
 */
export type Warning = { 
/**
 * The server or policy that it is about, by name.
 */
subject: string | null, message: string, };

export interface Methods {
  "status": { params: GetStatus; reply: Status };
  "stop": { params: Stop; reply: null };
  "pause": { params: SetPaused; reply: null };
  "pauses.end": { params: EndPauses; reply: null };
  "connections.list": { params: ListConnections; reply: Array<Connection> };
  "subscribe": { params: Subscribe; reply: null };
  "settings.list": { params: ListSettings; reply: Array<Setting> };
  "settings.set": { params: SetSetting; reply: null };
  "servers.list": { params: ListServers; reply: Array<Server> };
  "servers.add": { params: AddServer; reply: SavedServer };
  "servers.add_all": { params: AddServers; reply: Array<SavedServer> };
  "servers.cancel": { params: Cancel; reply: null };
  "servers.read_pasted": { params: ReadPasted; reply: PastedServers };
  "servers.preview": { params: PreviewChange; reply: Array<FileChange> };
  "servers.edit": { params: EditServer; reply: SavedServer };
  "servers.preset_offers": { params: ListPresetOffers; reply: Array<PresetOffer> };
  "servers.answer_offers": { params: AnswerOffers; reply: null };
  "servers.disable": { params: SetDisabled; reply: Server };
  "servers.remove": { params: RemoveServer; reply: Array<FileChange> };
  "servers.refresh": { params: RefreshServer; reply: Server };
  "servers.snippets": { params: GetSnippets; reply: Array<Snippet> };
  "servers.log": { params: GetServerLog; reply: Array<LogLine> };
  "sandbox.get": { params: GetSandbox; reply: Sandbox };
  "sandbox.propose": { params: ProposeSandbox; reply: SandboxProposal };
  "sandbox.change": { params: ChangeSandbox; reply: Sandbox };
  "sandbox.remove": { params: RemoveSandbox; reply: Sandbox };
  "sandbox.restart": { params: RestartInSandbox; reply: Sandbox };
  "servers.tools": { params: ListTools; reply: Tools };
  "policies.list": { params: ListPolicies; reply: Array<PolicyInfo> };
  "policies.get": { params: GetPolicy; reply: PolicyText };
  "policies.set": { params: SetPolicy; reply: Activated };
  "policies.check": { params: CheckPolicy; reply: Array<Problem> };
  "policies.edit": { params: EditPolicy; reply: Activated };
  "policies.preview": { params: PreviewEdit; reply: PreviewedEdit };
  "policies.undo": { params: UndoChange; reply: Activated };
  "policies.read_values": { params: ReadValues; reply: Array<RuleCondition> };
  "policies.read_count": { params: ReadCount; reply: number };
  "policies.convert": { params: ConvertPolicy; reply: Activated };
  "policies.log": { params: ListRevisions; reply: Array<Revision> };
  "policies.restore": { params: RestorePolicy; reply: Activated };
  "policies.explain": { params: ExplainCall; reply: Explanation };
  "policies.ready": { params: ListReadyPolicies; reply: Array<ReadyPolicy> };
  "policies.entries": { params: ListEntries; reply: ToolEntries };
  "policies.diff": { params: DiffPolicy; reply: PolicyDiff };
  "policies.replay": { params: ReplayPolicy; reply: Replayed };
  "policies.learn": { params: LearnPolicy; reply: Learned };
  "protections.get": { params: GetProtections; reply: Protections };
  "protections.try": { params: TryShellLine; reply: Array<Objection> };
  "grants.list": { params: ListGrants; reply: Array<Grant> };
  "grants.add": { params: AddGrant; reply: Token };
  "grants.rotate": { params: RotateGrant; reply: Token };
  "grants.revoke": { params: RevokeGrant; reply: null };
  "doctor": { params: Checkup; reply: Array<Check> };
  "approvals.list": { params: ListApprovals; reply: Array<Approval> };
  "approvals.answer": { params: AnswerApproval; reply: null };
  "passes.list": { params: ListPasses; reply: Array<Pass> };
  "passes.add": { params: AddPass; reply: Pass };
  "passes.add_for_hazard": { params: AddHazardPass; reply: Pass };
  "passes.revoke": { params: RevokePass; reply: null };
  "away.set": { params: SetAway; reply: null };
  "away.digest": { params: GetDigest; reply: Digest | null };
  "away.dismiss": { params: DismissDigest; reply: null };
  "history.list": { params: ListCalls; reply: Array<Call> };
  "history.count": { params: CountCalls; reply: Counted };
  "history.get": { params: GetCall; reply: CallDetail };
  "history.follow": { params: FollowCalls; reply: Followed };
  "history.values": { params: GetFilterValues; reply: FilterValues };
  "history.overview": { params: GetOverview; reply: Overview };
  "history.export": { params: ExportCalls; reply: Exported };
  "history.verify": { params: VerifyHistory; reply: Verified };
  "history.forget": { params: ForgetCall; reply: Forgotten };
  "sessions.list": { params: ListSessions; reply: Array<Session> };
  "sessions.get": { params: GetSession; reply: SessionDetail };
  "lock.set": { params: SetLock; reply: null };
  "lock.changes": { params: ListHeldChanges; reply: Array<HeldChange> };
  "lock.answer": { params: AnswerHeldChange; reply: Activated };
  "lock.requests": { params: ListLockRequests; reply: Array<LockRequest> };
  "lock.confirm": { params: ConfirmLockRequest; reply: null };
  "servers.login": { params: StartLogin; reply: LoginPage };
  "servers.await_login": { params: AwaitLogin; reply: Array<string> };
  "servers.logout": { params: Logout; reply: null };
  "clients.list": { params: ListClients; reply: ClientList };
  "clients.hooks": { params: ListHooks; reply: HookList };
  "clients.decline_hooks": { params: DeclineHooks; reply: null };
  "clients.protect": { params: ProtectClients; reply: Array<FileChange> };
  "clients.restore": { params: RestoreClients; reply: Array<FileChange> };
  "clients.move_secrets": { params: MoveSecrets; reply: Array<FileChange> };
  "clients.merge": { params: MergeServers; reply: Array<FileChange> };
  "clients.merge_lifts": { params: ListMergeLifts; reply: Array<string> };
  "clients.add_project": { params: AddProject; reply: null };
  "clients.remove_project": { params: RemoveProject; reply: null };
  "record.get": { params: GetRecord; reply: ServerRecord };
  "record.text": { params: GetRecordText; reply: string };
  "record.changes": { params: ListChanges; reply: Array<ToolChange> };
  "record.accept": { params: AcceptChanges; reply: Array<ToolChange> };
  "record.overrule": { params: OverruleCategory; reply: Assessment };
  "record.recommend": { params: RecommendPolicy; reply: string };
  "undo.changes": { params: ListChangedFiles; reply: ChangedFiles };
  "undo.counts": { params: CountChangedFiles; reply: Array<number> };
  "undo.diff": { params: GetFileDiff; reply: FileDiff };
  "undo.preview": { params: PreviewUndo; reply: UndoReport };
  "undo.run": { params: RunUndo; reply: UndoReport };
  "setup.export": { params: ExportSetup; reply: ExportedSetup };
  "setup.preview": { params: PreviewImport; reply: ImportPlan };
  "setup.import": { params: ImportSetup; reply: null };
  "backup": { params: BackUp; reply: null };
  "team.get": { params: GetTeam; reply: Team | null };
  "team.join": { params: JoinTeam; reply: Team };
  "team.sync": { params: SyncTeam; reply: Team };
  "team.leave": { params: LeaveTeam; reply: null };
  "team.set_password": { params: SetTeamPassword; reply: Team };
}
