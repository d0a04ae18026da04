//! A call, who makes it, and the session that it is part of.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use tokio::sync::oneshot;
use toolbooth_core::{Subject, aside, json, lock};
use toolbooth_effects::{Builtin, Made, Reading};
use toolbooth_guards::own_files::without_dots;
use toolbooth_policy::Owners;
use toolbooth_risk::secrets::Secrets;

/// Longer arguments are cut for the history, so the guard's search and the history's are not of the same text.
const SEARCHED_ONCE: usize = 4096;

static HOME: LazyLock<Option<PathBuf>> = LazyLock::new(std::env::home_dir);

pub struct Call {
    pub caller: Arc<Caller>,
    /// Its caller's, when it was made.
    pub session: Arc<Session>,
    pub subject: Subject,
    pub method: String,
    /// The tool's or prompt's name, the resource's URI, or else the method.
    pub name: String,
    /// JSON text.
    pub arguments: Box<str>,
    /// Set if it is a call to one of the client's own tools.
    pub builtin: Option<Box<BuiltinCall>>,
    digest: OnceLock<String>,
    /// What its arguments were searched for, if nothing was found.
    free_of: OnceLock<Option<Arc<Secrets>>>,
}

pub struct BuiltinCall {
    /// Absent for a tool that is known only by its name and its arguments.
    pub kind: Option<Builtin>,
    /// For a tool of an MCP server that is not protected, the client's name for that server.
    pub unprotected: Option<String>,
    /// The client's name for the tool.
    pub client_tool: String,
    /// Where it runs, which follows the agent's `cd`.
    pub directory: Option<PathBuf>,
}

/// One run of an agent, across its built-in tools and its servers. It outlives any connection.
pub struct Session {
    pub id: String,
    made: Mutex<Arc<Made>>,
}

/// One client's use of one server, as long as its entry lasts.
pub struct Caller {
    pub id: String,
    pub server_id: String,
    pub server: String,
    pub client: String,
    pub directory: Option<PathBuf>,
    /// Whose counters those of the scope `grant` are.
    grant: String,
    /// Whose counters those of the scope `session` are.
    counts_as: String,
    project: Mutex<Arc<[PathBuf]>>,
    session: Mutex<Arc<Session>>,
    /// Completes once the caller's latest call has been judged.
    latest: Mutex<Option<oneshot::Receiver<()>>>,
}

/// A call's place among those of its caller. The next call is judged once this is dropped.
pub(crate) struct Turn {
    earlier: Option<oneshot::Receiver<()>>,
    _done: oneshot::Sender<()>,
}

impl Call {
    pub fn new(caller: Arc<Caller>, subject: Subject, method: String, name: String, arguments: Box<str>) -> Self {
        Self {
            session: caller.session(),
            caller,
            subject,
            method,
            name,
            arguments,
            builtin: None,
            digest: OnceLock::new(),
            free_of: OnceLock::new(),
        }
    }

    /// Where its relative paths start.
    pub fn directory(&self) -> Option<&Path> {
        self.builtin.as_ref().and_then(|builtin| builtin.directory.as_deref()).or(self.caller.directory.as_deref())
    }

    /// The arguments as the guards and the hazards read them. All that a resource is given is its URI.
    pub fn text(&self) -> Cow<'_, str> {
        match self.subject {
            Subject::Resource => serde_json::json!({"uri": self.name}).to_string().into(),
            // The server's own request carries nothing of the agent's.
            Subject::Sampling => "{}".into(),
            Subject::Tool | Subject::Prompt | Subject::Other => Cow::Borrowed(&self.arguments),
        }
    }

    /// Whether its arguments are sure to hold nothing to redact. The secrets guard and the history share this search.
    pub fn is_known_free_of(&self, secrets: &Arc<Secrets>) -> bool {
        let search =
            || self.arguments.len() <= SEARCHED_ONCE && matches!(secrets.redact(&self.arguments), Cow::Borrowed(_));
        let free_of = self.free_of.get_or_init(|| search().then(|| secrets.clone()));
        free_of.as_ref().is_some_and(|searched| Arc::ptr_eq(searched, secrets))
    }

    /// The same for arguments that differ only in spacing, escapes and the order of keys.
    pub fn digest(&self) -> &str {
        self.digest.get_or_init(|| aside(self.arguments.len(), || json::digest(&self.arguments).to_string()))
    }
}

impl Caller {
    pub fn new(id: String, server_id: String, server: String, client: String, directory: Option<PathBuf>) -> Self {
        Self {
            grant: grant_owner(&server_id, &client),
            counts_as: id.clone(),
            project: Mutex::new(project_of(directory.clone()).into()),
            session: Mutex::new(Session::new(id.clone())),
            latest: Mutex::default(),
            id,
            server_id,
            server,
            client,
            directory,
        }
    }

    /// For a protocol that has no sessions. Its grant stands in for one, so that a limit cannot be reset at will.
    pub fn stateless(self) -> Self {
        Self { counts_as: self.grant.clone(), ..self }
    }

    /// For a call on paper, which reads the counters of a real connection.
    pub fn counting_as(self, other: &Caller) -> Self {
        Self { counts_as: other.counts_as.clone(), ..self }
    }

    /// What `${project}` stands for.
    pub fn project(&self) -> Arc<[PathBuf]> {
        lock(&self.project).clone()
    }

    /// The folder to show for it.
    pub fn project_name(&self) -> Option<String> {
        self.project().first().or(self.directory.as_ref()).map(|folder| folder.display().to_string())
    }

    /// Whether its own folder is no project, so that its client's roots would be.
    pub fn needs_roots(&self) -> bool {
        project_of(self.directory.clone()).is_empty()
    }

    pub fn set_roots(&self, folders: impl IntoIterator<Item = PathBuf>) {
        if self.needs_roots() {
            *lock(&self.project) = project_of(folders).into();
        }
    }

    /// Whose counters its calls use under the policy with this id.
    pub fn owners<'a>(&'a self, policy_id: &'a str) -> Owners<'a> {
        Owners { session: &self.counts_as, grant: &self.grant, policy: policy_id, server: &self.server_id }
    }

    /// Until it joins another, it is a session by itself, under its own id.
    pub fn session(&self) -> Arc<Session> {
        lock(&self.session).clone()
    }

    pub fn join(&self, session: Arc<Session>) {
        *lock(&self.session) = session;
    }

    pub(crate) fn take_turn(&self) -> Turn {
        let (done, latest) = oneshot::channel();
        Turn { earlier: lock(&self.latest).replace(latest), _done: done }
    }
}

impl Session {
    pub fn new(id: String) -> Arc<Self> {
        Arc::new(Self { id, made: Mutex::default() })
    }

    /// The files that its calls have made, which it may delete unasked.
    pub fn made(&self) -> Arc<Made> {
        lock(&self.made).clone()
    }

    pub(crate) fn note_made(&self, reading: &Reading) {
        if !reading.creates.is_empty() || !reading.moves_to.is_empty() {
            Arc::make_mut(&mut lock(&self.made)).note(reading);
        }
    }
}

impl Turn {
    pub async fn wait(&mut self) {
        if let Some(earlier) = self.earlier.take() {
            let _ = earlier.await;
        }
    }
}

/// Whose counters a grant's are. Revoking a grant and adding it again resets nothing.
pub fn grant_owner(server_id: &str, client: &str) -> String {
    format!("{server_id}/{client}")
}

pub fn home() -> Option<&'static Path> {
    HOME.as_deref()
}

/// Those of the folders that can be a project: the home folder and what lies above it would allow everything.
pub fn project_of(folders: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    static REAL_HOME: LazyLock<Option<PathBuf>> = LazyLock::new(|| home()?.canonicalize().ok());
    let homes = [home(), REAL_HOME.as_deref()];
    let is_too_wide =
        |folder: &Path| folder.parent().is_none() || homes.iter().flatten().any(|home| home.starts_with(folder));
    let plain = folders.into_iter().filter(|folder| folder.is_absolute()).map(|folder| without_dots(&folder));
    plain.filter(|folder| !is_too_wide(folder)).collect()
}

#[test]
fn the_home_folder_and_what_is_above_it_are_no_project() {
    let home = home().unwrap();
    let folders = [home.into(), "/".into(), home.join("code/.."), home.join("code"), "relative".into()];
    assert_eq!(project_of(folders), [home.join("code")]);
}
