// Generated from crates/api by `UPDATE=1 cargo test -p toolbooth-api`. Do not edit.

export type Action = "allow" | "ask" | "deny";

export type Activated = { revision: number, 
/**
 * The revision that was in force before; absent for a new policy.
 */
previous: number | null, warnings: Array<Problem>, };

export type AddGrant = { server: string, client: string, 
/**
 * Absent is the server's own policy.
 */
policy: string | null, };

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
surroundings: Surroundings | null, };

/**
 * Fails with `not_found` once the question is gone.
 */
export type AnswerApproval = { id: number, allow: boolean, };

export type Approval = { 
/**
 * The call's id in the history.
 */
id: number, time: number, 
/**
 * When the call stops waiting.
 */
expires: number, server: string, client: string, project: string | null, 
/**
 * `tools/call`, unless a resource, a prompt or sampling is asked about.
 */
method: string, tool: string, 
/**
 * What the server says that the tool does.
 */
description: string, 
/**
 * Complete, but for secrets.
 */
arguments: string, 
/**
 * Why the user is asked.
 */
reasons: Array<string>, };

export type Call = { id: number, time: number, server: string, client: string, project: string | null, connection: string, method: string, 
/**
 * For another method than `tools/call`: the resource's URI, the prompt's name, or the method.
 */
tool: string, arguments: string, 
/**
 * Long values in `arguments` were shortened.
 */
cut: boolean, decision: Decision, 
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

export type CallDetail = { call: Call, 
/**
 * The start of the server's reply, which may end in the middle of a value.
 */
result: string | null, };

export type ChangedEntry = { name: string, server: string, target: string, secrets: Array<string>, };

/**
 * Finds a draft's mistakes, also against the tools of the servers that use the policy. Changes nothing.
 */
export type CheckPolicy = { policy: string, text: string, };

export type ClientEntry = { 
/**
 * Its key in the file.
 */
name: string, project: string | null, protected: boolean, 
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
 * Where it holds secrets in plain text, such as `variable GITHUB_TOKEN`.
 */
secrets: Array<string>, };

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
 * Its unprotected entries are left alone unless the file is named.
 */
tracked: boolean, entries: Array<ClientEntry>, };

export type ClientList = { files: Array<ClientFile>, 
/**
 * The project folders that the user added.
 */
projects: Array<string>, 
/**
 * A protected entry that is missing here has never connected: its client needs a restart, or reads another file.
 */
connected: Array<LastConnected>, };

export type Content = { "kind": "text", text: string, } | { "kind": "file", name: string, base64: string, } | { "kind": "ready", name: string, };

export type Control = { "kind": "allow" } | { "kind": "limit", max: number, seconds: number, } | { "kind": "ask" } | { "kind": "deny", reason: string | null, } | { "kind": "hide" };

/**
 * Rewrites a YAML policy as JSON that decides the same.
 */
export type ConvertPolicy = { policy: string, base: number, };

export type Decision = "allowed" | "denied" | "limited" | "approved" | "rejected" | "unanswered";

export type Edit = { "kind": "tool", tool: string, control: Control, } | { "kind": "unlist", tool: string, } | { "kind": "default", action: Action, };

/**
 * Alters rules in the policy's file, keeping the rest of it, as one revision.
 */
export type EditPolicy = { policy: string, base: number, edits: Array<Edit>, };

/**
 * What went wrong, with the fix. Programs branch on `code`; people read `message`.
 */
export type Error = { code: ErrorCode, message: string, };

export type ErrorCode = "down" | "not_found" | "invalid" | "conflict" | "needs_conversion" | "needs_login" | "failed";

export type Event = { "kind": "changed", topic: Topic, } | { "kind": "notice", title: string, body: string, };

/**
 * Decides a call as the checkpoint would now, without running or counting it.
 */
export type ExplainCall = { policy: string, tool: string, arguments: string, 
/**
 * Whose counters to read.
 */
client: string | null, project: string | null, };

export type Explanation = { 
/**
 * `allow`, `ask`, `deny`, `limit` or `hide`.
 */
decision: string, rule: string | null, message: string | null, 
/**
 * The policy only observes, so the call would be forwarded whatever the decision.
 */
observing: boolean, steps: Array<Step>, };

/**
 * What was done to one file, or would be in a dry run.
 */
export type FileChange = { client: string, client_name: string, path: string, 
/**
 * Why the file was left alone.
 */
problem: string | null, changed: Array<ChangedEntry>, left: Array<LeftEntry>, 
/**
 * A unified diff without its header.
 */
diff: string, backup: string | null, 
/**
 * What to do so that the client notices, if anything changed.
 */
restart: string | null, };

export type GetCall = { id: number, };

export type GetPolicy = { policy: string, 
/**
 * Absent is the one in force.
 */
revision: number | null, };

export type GetServerLog = { server: string, };

export type GetSnippets = { server: string, };

export type GetStatus = Record<symbol, never>;

export type Grant = { server: string, client: string, policy: string, created: number, 
/**
 * Absent for a grant without a token, which serves `connect` alone.
 */
url: string | null, };

export type LastConnected = { client: string, server: string, time: number, };

/**
 * How a server is reached, without its secrets: `env` and `headers` hold only names.
 */
export type Launch = { "kind": "local", command: Array<string>, env: Array<string>, } | { "kind": "remote", url: string, headers: Array<string>, };

export type LeftEntry = { name: string, reason: string, };

/**
 * Oldest first.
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
before?: number, server?: string, client?: string, project?: string, tool?: string, decision?: Decision, };

export type ListClients = { selection: Selection, variables?: { [key in string]: string }, };

export type ListGrants = { server: string | null, };

export type ListPolicies = Record<symbol, never>;

export type ListReadyPolicies = Record<symbol, never>;

export type ListRevisions = { policy: string, };

export type ListServers = Record<symbol, never>;

export type ListSettings = Record<symbol, never>;

export type ListTools = { server: string, };

export type LogLine = { time: number, text: string, };

/**
 * Points the entries of `from` at `into`, and removes `from` with its policy.
 */
export type MergeServers = { from: string, into: string, };

export type NewLaunch = { "kind": "local", command: Array<string>, env: { [key in string]: string }, } | { "kind": "line", line: string, env: { [key in string]: string }, } | { "kind": "remote", url: string, headers: { [key in string]: string }, };

export type Outcome = "ok" | "error" | "cancelled" | "unknown";

export type PolicyInfo = { name: string, path: string, revision: number, 
/**
 * Why the file is not in force, if it is not.
 */
problems: Array<Problem>, };

export type PolicyText = { path: string, revision: number, text: string, };

/**
 * A mistake in a policy. Line 0 stands for the whole file.
 */
export type Problem = { error: boolean, line: number, column: number, message: string, help: string | null, 
/**
 * The same, with the text underlined, for a terminal.
 */
rendered: string, };

/**
 * Starts no server. Unless it is a dry run, it asks each remote one for its tools before rewriting its entry.
 */
export type ProtectClients = { selection: Selection, dry_run: boolean, variables?: { [key in string]: string }, };

export type ReadyPolicy = { name: string, summary: string, text: string, };

/**
 * Starts the server once to list its tools again.
 */
export type RefreshServer = { server: string, surroundings: Surroundings | null, };

export type RemoveProject = { folder: string, };

/**
 * Ends the server's connections and forgets its grants and secrets. Its calls stay in the history.
 */
export type RemoveServer = { server: string, };

/**
 * Servers and their policies stay, for the next time.
 */
export type RestoreClients = { selection: Selection, dry_run: boolean, };

/**
 * Brings an earlier revision back, byte for byte, as a new one. Undo restores `Activated::previous`.
 */
export type RestorePolicy = { policy: string, revision: number, base: number | null, };

export type Revision = { revision: number, time: number, 
/**
 * Where it came from: `first`, `file`, `set`, `edit`, `convert` or `restore`.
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

/**
 * Replaces the token, and ends what the old one opened.
 */
export type RotateGrant = { server: string, client: string, };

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
file?: string, };

export type Server = { id: string, name: string, launch: Launch, tools: number, connections: number, 
/**
 * The clients that have a grant.
 */
clients: Array<string>, 
/**
 * Why it last failed to start or answer, until it works again.
 */
fault: string | null, 
/**
 * Whether its policy's file is broken.
 */
policy_broken: boolean, };

export type SetPaused = { paused: boolean, };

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

export type Setting = { key: string, value: number, default: number, description: string, };

/**
 * What to paste into one client so that it reaches the server through Toolbooth.
 */
export type Snippet = { client: string, 
/**
 * Where the text goes, in words.
 */
place: string, text: string, };

export type Status = { pid: number, version: string, home: string, paused: boolean, servers: number, connections: number, 
/**
 * Calls that wait for the user's answer.
 */
waiting: number, 
/**
 * The proxy URL's port, unless it could not be opened.
 */
port: number | null, 
/**
 * Where secrets are kept, in words.
 */
secrets: string, warnings: Array<Warning>, };

export type Step = { rule: string, text: string, 
/**
 * Absent where the condition could not be judged.
 */
held: boolean | null, };

export type Stop = Record<symbol, never>;

/**
 * Starts the flow of events on this connection.
 */
export type Subscribe = Record<symbol, never>;

export type Surroundings = { directory: string, environment: Array<[string, string]>, };

/**
 * Shown once: only its hash is stored.
 */
export type Token = { url: string, token: string, };

export type Tool = { name: string, description: string, control: Control, 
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
recent_calls: number, };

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

export type Topic = "status" | "servers" | "approvals" | "history" | "clients";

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
  "subscribe": { params: Subscribe; reply: null };
  "settings.list": { params: ListSettings; reply: Array<Setting> };
  "settings.set": { params: SetSetting; reply: null };
  "servers.list": { params: ListServers; reply: Array<Server> };
  "servers.add": { params: AddServer; reply: Server };
  "servers.remove": { params: RemoveServer; reply: null };
  "servers.refresh": { params: RefreshServer; reply: Server };
  "servers.tools": { params: ListTools; reply: Tools };
  "servers.snippets": { params: GetSnippets; reply: Array<Snippet> };
  "servers.log": { params: GetServerLog; reply: Array<LogLine> };
  "policies.list": { params: ListPolicies; reply: Array<PolicyInfo> };
  "policies.get": { params: GetPolicy; reply: PolicyText };
  "policies.set": { params: SetPolicy; reply: Activated };
  "policies.check": { params: CheckPolicy; reply: Array<Problem> };
  "policies.edit": { params: EditPolicy; reply: Activated };
  "policies.convert": { params: ConvertPolicy; reply: Activated };
  "policies.log": { params: ListRevisions; reply: Array<Revision> };
  "policies.restore": { params: RestorePolicy; reply: Activated };
  "policies.explain": { params: ExplainCall; reply: Explanation };
  "policies.ready": { params: ListReadyPolicies; reply: Array<ReadyPolicy> };
  "grants.list": { params: ListGrants; reply: Array<Grant> };
  "grants.add": { params: AddGrant; reply: Token };
  "grants.rotate": { params: RotateGrant; reply: Token };
  "grants.revoke": { params: RevokeGrant; reply: null };
  "approvals.list": { params: ListApprovals; reply: Array<Approval> };
  "approvals.answer": { params: AnswerApproval; reply: null };
  "history.list": { params: ListCalls; reply: Array<Call> };
  "history.get": { params: GetCall; reply: CallDetail };
  "history.verify": { params: VerifyHistory; reply: Verified };
  "clients.list": { params: ListClients; reply: ClientList };
  "clients.protect": { params: ProtectClients; reply: Array<FileChange> };
  "clients.restore": { params: RestoreClients; reply: Array<FileChange> };
  "clients.merge": { params: MergeServers; reply: Array<FileChange> };
  "clients.add_project": { params: AddProject; reply: null };
  "clients.remove_project": { params: RemoveProject; reply: null };
}
