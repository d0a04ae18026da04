//! Servers, policies with their revisions, grants and settings.

use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::{Deserialize, Serialize};
use toolbooth_core::history::Revision;
use toolbooth_policy::Charge;

use crate::clock::Clock;
use crate::log::{Event, Log, Record};
use crate::{Result, Store};

/// Everything that the gateway keeps in memory.
pub struct Catalogue {
    pub settings: Vec<(String, String)>,
    /// Each with the content of its revision in force.
    pub policies: Vec<(PolicyRow, Vec<u8>)>,
    pub servers: Vec<ServerRow>,
    /// By server id and subject.
    pub notes: Vec<(String, String, String)>,
    pub grants: Vec<GrantRow>,
    pub counters: Vec<Charge>,
}

#[derive(Debug, Clone)]
pub struct PolicyRow {
    pub id: String,
    pub name: String,
    pub file: String,
    pub revision: i64,
}

pub struct NewRevision {
    /// With the new revision's number.
    pub policy: PolicyRow,
    pub source: &'static str,
    pub summary: String,
    pub content: Vec<u8>,
}

#[derive(Debug, Clone)]
pub struct ServerRow {
    pub id: String,
    pub name: String,
    pub policy: String,
    pub launch: Launch,
    pub created: i64,
}

pub struct NewServer {
    pub row: ServerRow,
    /// The first of its policy.
    pub revision: NewRevision,
    pub notes: Vec<(&'static str, String)>,
    /// A policy that bore its name, with its new one.
    pub renamed: Option<PolicyRow>,
}

/// Changes that are made together, or not at all.
#[derive(Default)]
pub struct Changes {
    pub revisions: Vec<NewRevision>,
    /// New ones, and those with a new launch.
    pub servers: Vec<ServerRow>,
    pub former: Vec<FormerServer>,
    /// By server id and subject.
    pub notes: Vec<(String, &'static str, String)>,
    pub grants: Vec<GrantRow>,
    pub settings: Vec<(String, String)>,
}

/// A command or URL that a server has had.
pub struct FormerServer {
    pub id: String,
    pub target: Vec<String>,
    /// What it was forbidden then, as JSON.
    pub rules: String,
}

/// How a server is reached. This is a stored format: a new field needs a default.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Launch {
    Local {
        command: Vec<String>,
        /// A secret was taken out of `command`, so it cannot be run as it stands.
        redacted: bool,
        /// Where it was added, for clients that have no directory of their own. Absent if it came from an entry.
        directory: Option<String>,
        /// The names of its stored variables.
        env: Vec<String>,
        /// The folder that it runs in, whichever client connects.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cwd: Option<String>,
        /// New with each edit. It tells this launch's stored secrets from those of the one before.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        edition: Option<String>,
    },
    Remote {
        url: String,
        /// The names of its stored headers.
        headers: Vec<String>,
        /// New with each edit. It tells this launch's stored secrets from those of the one before.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        edition: Option<String>,
    },
}

impl Launch {
    /// Of a server that a client launches, and for which nothing secret is stored.
    pub fn of_client(command: Vec<String>, redacted: bool, directory: Option<String>) -> Self {
        Self::Local { command, redacted, directory, env: Vec::new(), cwd: None, edition: None }
    }
}

#[derive(Debug, Clone)]
pub struct GrantRow {
    pub server: String,
    pub client: String,
    /// Absent is the server's own.
    pub policy: Option<String>,
    pub token_hash: Option<String>,
    pub created: i64,
}

pub fn load(connection: &Connection, clock: Clock) -> Result<Catalogue> {
    fn all<T>(connection: &Connection, query: &str, read: impl FnMut(&Row) -> Result<T>) -> Result<Vec<T>> {
        connection.prepare(query)?.query_and_then([], read)?.collect()
    }
    let policies = "SELECT id, name, file, number, content FROM policies JOIN revisions ON policy = id
                    WHERE number = (SELECT max(number) FROM revisions WHERE policy = id)";
    Ok(Catalogue {
        settings: all(connection, "SELECT key, value FROM settings", |row| Ok((row.get(0)?, row.get(1)?)))?,
        policies: all(connection, policies, |row| {
            Ok((
                PolicyRow { id: row.get(0)?, name: row.get(1)?, file: row.get(2)?, revision: row.get(3)? },
                row.get(4)?,
            ))
        })?,
        servers: all(connection, "SELECT id, name, policy, launch, created FROM servers", |row| {
            let launch = serde_json::from_str(&row.get::<_, String>(3)?)?;
            Ok(ServerRow { id: row.get(0)?, name: row.get(1)?, policy: row.get(2)?, launch, created: row.get(4)? })
        })?,
        notes: all(connection, "SELECT server, subject, content FROM server_notes", |row| {
            Ok((row.get(0)?, row.get(1)?, row.get(2)?))
        })?,
        grants: all(connection, "SELECT server, client, policy, token_hash, created FROM grants", |row| {
            let (server, client) = (row.get(0)?, row.get(1)?);
            Ok(GrantRow { server, client, policy: row.get(2)?, token_hash: row.get(3)?, created: row.get(4)? })
        })?,
        counters: crate::counters::load(connection, clock)?,
    })
}

impl Store {
    /// No value removes the setting.
    pub async fn put_setting(&self, key: String, value: Option<String>) -> Result<()> {
        match value {
            Some(value) => self.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", [key, value]).await,
            None => self.execute("DELETE FROM settings WHERE key = ?", [key]).await,
        }
    }

    /// Also makes the policy, if this is its first revision.
    pub async fn add_revision(&self, revision: NewRevision) -> Result<()> {
        self.write(move |connection, log| insert_revision(connection, log, revision)).await
    }

    /// Makes one of Toolbooth's own policies, which has no rule to vouch for yet and so is not in the log. `renamed` is
    /// a policy that bore its name; a server of that name is renamed with it.
    pub async fn add_reserved_policy(
        &self,
        NewRevision { policy, source, summary, content }: NewRevision,
        renamed: Option<PolicyRow>,
        settings: Vec<(&'static str, String)>,
    ) -> Result<()> {
        self.write(move |connection, _| {
            if let Some(renamed) = renamed {
                connection.execute("UPDATE policies SET name = ? WHERE id = ?", [&renamed.name, &renamed.id])?;
                connection.execute("UPDATE servers SET name = ? WHERE name = ?", [&renamed.name, &policy.name])?;
            }
            connection.execute(
                "INSERT OR REPLACE INTO policies VALUES (?, ?, ?)",
                [&policy.id, &policy.name, &policy.file],
            )?;
            let values = params![policy.id, policy.revision, crate::now(), source, summary, content];
            connection.execute("INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?)", values)?;
            for setting in settings {
                connection.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", setting)?;
            }
            Ok(())
        })
        .await
    }

    /// The revision that replaced a new server's placeholder once its tools were known, if one did.
    pub async fn fitted_revision(&self, policy_id: String) -> Result<Option<Vec<u8>>> {
        let query = "SELECT content FROM revisions WHERE policy = ? AND number = 2 AND source = 'first'";
        self.read(move |connection| Ok(connection.query_row(query, [policy_id], |row| row.get(0)).optional()?)).await
    }

    /// Newest first.
    pub async fn revisions(&self, policy_id: String) -> Result<Vec<Revision>> {
        self.read(move |connection| {
            let mut query = connection.prepare(
                "SELECT number, time, source, summary, number = max(number) OVER ()
                 FROM revisions WHERE policy = ? ORDER BY number DESC LIMIT 1000",
            )?;
            let rows = query.query_map([policy_id], |row| {
                let (revision, time) = (row.get(0)?, row.get(1)?);
                Ok(Revision { revision, time, source: row.get(2)?, summary: row.get(3)?, active: row.get(4)? })
            })?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
        .await
    }

    pub async fn revision(&self, policy_id: String, number: i64) -> Result<Option<Vec<u8>>> {
        let query = "SELECT content FROM revisions WHERE policy = ? AND number = ?";
        self.read(move |connection| {
            Ok(connection.query_row(query, params![policy_id, number], |row| row.get(0)).optional()?)
        })
        .await
    }

    /// With its policy and its notes.
    pub async fn add_server(&self, NewServer { row, revision, notes, renamed }: NewServer) -> Result<()> {
        let launch = serde_json::to_string(&row.launch)?;
        self.write(move |connection, log| {
            if let Some(policy) = renamed {
                connection.execute("UPDATE policies SET name = ? WHERE id = ?", [policy.name, policy.id])?;
            }
            insert_revision(connection, log, revision)?;
            let values = params![row.id, row.name, row.policy, launch, row.created];
            connection.execute("INSERT INTO servers VALUES (?, ?, ?, ?, ?)", values)?;
            for (subject, content) in notes {
                connection.execute("INSERT INTO server_notes VALUES (?, ?, ?)", params![row.id, subject, content])?;
            }
            Ok(())
        })
        .await
    }

    pub async fn change_together(&self, changes: Changes) -> Result<()> {
        let Changes { revisions, servers, former, notes, grants, settings } = changes;
        self.write(move |connection, log| {
            revisions.into_iter().try_for_each(|revision| insert_revision(connection, log, revision))?;
            for row in servers {
                connection.execute(
                    "INSERT INTO servers VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET launch = excluded.launch",
                    params![row.id, row.name, row.policy, serde_json::to_string(&row.launch)?, row.created],
                )?;
            }
            for note in notes {
                connection.execute("INSERT OR REPLACE INTO server_notes VALUES (?, ?, ?)", note)?;
            }
            for setting in settings {
                connection.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", setting)?;
            }
            grants.into_iter().try_for_each(|grant| insert_grant(connection, grant))?;
            insert_former(connection, former)
        })
        .await
    }

    pub async fn set_launch(&self, id: String, launch: &Launch, former: Vec<FormerServer>) -> Result<()> {
        let launch = serde_json::to_string(launch)?;
        self.write(move |connection, _| {
            connection.execute("UPDATE servers SET launch = ? WHERE id = ?", [launch, id])?;
            insert_former(connection, former)
        })
        .await
    }

    /// With its notes and grants, and with the policy if one is given. `grants` are added in the same step.
    pub async fn remove_server(
        &self,
        id: String,
        policy_id: Option<String>,
        former: Vec<FormerServer>,
        grants: Vec<GrantRow>,
    ) -> Result<()> {
        self.write(move |connection, _| {
            connection.execute("DELETE FROM servers WHERE id = ?", [&id])?;
            connection.execute("DELETE FROM policies WHERE id = ?", [policy_id])?;
            grants.into_iter().try_for_each(|grant| insert_grant(connection, grant))?;
            // Its earlier commands are remembered with the rules that it had last.
            if let Some(last) = former.first() {
                connection.execute("UPDATE former_servers SET rules = ? WHERE id = ?", [&last.rules, &id])?;
            }
            insert_former(connection, former)
        })
        .await
    }

    pub async fn former_servers(
        &self,
        wanted: impl Fn(&[String]) -> bool + Send + 'static,
    ) -> Result<Vec<FormerServer>> {
        self.read(move |connection| {
            let mut query = connection.prepare("SELECT id, target, rules FROM former_servers")?;
            let (mut rows, mut found) = (query.query([])?, Vec::new());
            while let Some(row) = rows.next()? {
                let target: Vec<String> = serde_json::from_str(&row.get::<_, String>(1)?)?;
                if wanted(&target) {
                    found.push(FormerServer { id: row.get(0)?, target, rules: row.get(2)? });
                }
            }
            Ok(found)
        })
        .await
    }

    /// Notes another command that a registered server was launched with. Its rules are filled in when it is removed.
    pub async fn note_target(&self, server_id: String, target: &[String]) -> Result<()> {
        let statement = "INSERT OR IGNORE INTO former_servers SELECT ?1, ?2, '{}'
                         WHERE (SELECT count(*) FROM former_servers WHERE id = ?1) < 64";
        self.execute(statement, [server_id, serde_json::to_string(target)?]).await
    }

    pub async fn former_server_ids(&self) -> Result<Vec<String>> {
        self.read(|connection| {
            let mut query = connection.prepare("SELECT DISTINCT id FROM former_servers")?;
            Ok(query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
        })
        .await
    }

    pub async fn put_note(&self, server_id: String, subject: &'static str, content: String) -> Result<()> {
        self.execute("INSERT OR REPLACE INTO server_notes VALUES (?, ?, ?)", (server_id, subject, content)).await
    }

    pub async fn put_grant(&self, grant: GrantRow) -> Result<()> {
        self.write(move |connection, _| insert_grant(connection, grant)).await
    }

    pub async fn remove_grant(&self, server_id: String, client: String) -> Result<()> {
        self.execute("DELETE FROM grants WHERE server = ? AND client = ?", [server_id, client]).await
    }

    async fn execute(&self, statement: &'static str, values: impl rusqlite::Params + Send + 'static) -> Result<()> {
        self.write(move |connection, _| Ok(connection.execute(statement, values).map(drop)?)).await
    }
}

fn insert_revision(connection: &Connection, log: &mut Log, revision: NewRevision) -> Result<()> {
    let NewRevision { policy, source, summary, content } = revision;
    connection.execute(
        "INSERT INTO policies VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET file = excluded.file",
        [&policy.id, &policy.name, &policy.file],
    )?;
    connection.execute(
        "INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?)",
        params![policy.id, policy.revision, crate::now(), source, summary, content],
    )?;
    let hash = blake3::hash(&content).to_string();
    let record = Record::Revision { policy: policy.name, number: policy.revision, source: source.into(), hash };
    log.append(connection, crate::now(), &Event { record, payload: None }).map(drop)
}

fn insert_grant(connection: &Connection, grant: GrantRow) -> Result<()> {
    let values = (grant.server, grant.client, grant.policy, grant.token_hash, grant.created);
    Ok(connection.execute("INSERT OR REPLACE INTO grants VALUES (?, ?, ?, ?, ?)", values).map(drop)?)
}

fn insert_former(connection: &Connection, former: Vec<FormerServer>) -> Result<()> {
    for FormerServer { id, target, rules } in former {
        let values = [id, serde_json::to_string(&target)?, rules];
        connection.execute("INSERT OR REPLACE INTO former_servers VALUES (?, ?, ?)", values)?;
    }
    Ok(())
}
