//! Which database a call acts on, and the hazards of SQL in it.

use super::{SqlKind, sql_statements};
use crate::files::{Touch, host_of};
use crate::names::among;
use crate::reader::Reader;
use crate::word::{Word, shown};
use crate::{Action, Hazard, Target, path};

#[derive(Clone, Debug, PartialEq)]
pub enum Database {
    /// As written.
    File(String),
    Served {
        host: Option<String>,
        name: Option<String>,
    },
    /// Known only by what reaches it, such as a server or a project's settings.
    Behind(String),
    Memory,
}

impl Database {
    /// No password is kept.
    pub fn at_url(url: &str) -> Option<Self> {
        let (scheme, rest) = url.trim_start_matches("jdbc:").split_once(':')?;
        let scheme = scheme.split('+').next()?;
        if among(scheme, "sqlite sqlite3 duckdb file") {
            let file = rest.split('?').next()?;
            // Three slashes begin a relative path, and four an absolute one; but not after `file:`.
            let file =
                if scheme == "file" { None } else { file.strip_prefix("///") }.unwrap_or(file.trim_start_matches("//"));
            return Some(Self::in_file(file));
        }
        let schemes = "postgres postgresql pg mysql mysql2 mariadb mongodb redis rediss sqlserver mssql clickhouse \
            cockroachdb libsql";
        let rest = rest.strip_prefix("//").filter(|_| among(scheme, schemes))?;
        let address = rest.rsplit('@').next()?.split(['?', ';']).next()?;
        let name = address.split_once('/').map(|(_, name)| name).filter(|name| !name.is_empty());
        Some(Self::served(host_of(address).as_deref(), name))
    }

    pub fn in_file(file: &str) -> Self {
        if matches!(file, "" | ":memory:") { Self::Memory } else { Self::File(file.into()) }
    }

    pub fn served(host: Option<&str>, name: Option<&str>) -> Self {
        let host = host.filter(|host| !among(host, "localhost 127.0.0.1 [::1] ::1") && !host.starts_with('/'));
        Self::Served { host: host.map(str::to_lowercase), name: name.map(Into::into) }
    }

    pub fn target(&self) -> Target {
        let (key, words) = match self {
            Self::File(file) => (file.clone(), format!("the database {}", path::name(file))),
            Self::Served { host, name } => {
                let key = format!("{}/{}", host.as_deref().unwrap_or("localhost"), name.as_deref().unwrap_or_default());
                let name = name.as_ref().map_or("the default database".into(), |name| format!("the database {name}"));
                (key, host.as_ref().map_or(name.clone(), |host| format!("{name} on {host}")))
            }
            Self::Behind(owner) => (format!("of/{owner}"), format!("the database of {}", path::name(owner))),
            Self::Memory => ("memory".into(), "a database in memory".into()),
        };
        Target::new("database", &key, &words)
    }
}

impl Reader<'_> {
    /// With `is_own_text`, the SQL is the whole of the current argument, so a range can point into it.
    pub fn sql(&mut self, sql: &str, database: &Database, is_own_text: bool) {
        if !self.spend(sql.len() * 4) {
            return;
        }
        let (mut gravest, name) = (SqlKind::Read, self.located(database).target().words);
        let mut statements = sql_statements(sql);
        for statement in &statements {
            self.span.range = if is_own_text { Some(statement.range.clone()) } else { self.span.range.take() };
            self.effect(Action::Sql { statement: statement.clone(), database: name.clone() });
            gravest = gravest.max(statement.kind);
        }
        self.out.only_reads &= gravest == SqlKind::Read && !sql.contains(crate::word::is_mark);
        statements.retain(|statement| statement.kind > SqlKind::Session);
        for wipes in [true, false] {
            let mut alike = statements.iter().filter(|statement| (statement.kind == SqlKind::Wipe) == wipes);
            let Some(first) = alike.next() else { continue };
            self.span.range = if is_own_text { Some(first.range.clone()) } else { self.span.range.take() };
            let deed = match alike.count() {
                0 => first.deed.clone(),
                more => format!("{}, and makes {}", first.deed, crate::word::count(more, "more such change")),
            };
            self.changes_data(if wipes { Hazard::WipeData } else { Hazard::ChangeData }, &deed, database);
        }
        self.opens(database, gravest > SqlKind::Session);
    }

    /// Whichever one the settings in the current folder name.
    pub fn project_database(&self) -> Database {
        Database::Behind(self.scope.folder.as_deref().unwrap_or("\u{1}").into())
    }

    pub fn opens(&mut self, database: &Database, writes: bool) {
        match database {
            Database::File(file) => self.touch(if writes { Touch::Rows } else { Touch::Read }, &Word::new(file)),
            Database::Served { host: Some(host), .. } => self.effect(Action::Request { host: host_of(host) }),
            _ => {}
        }
        let words = self.located(database).target().words;
        self.acts_in("database", words.trim_start_matches("the database ").trim_start_matches("of "));
    }

    pub fn changes_data(&mut self, hazard: Hazard, deed: &str, database: &Database) {
        self.out.only_reads = false;
        let database = self.located(database);
        let is_spared = match &database {
            Database::Memory => true,
            Database::File(full) => {
                self.is_temporary(full) || hazard == Hazard::ChangeData && self.inner(full).is_some()
            }
            _ => false,
        };
        if !is_spared {
            let target = database.target();
            let comma = if deed.contains(',') { "," } else { "" };
            self.flag(hazard, &format!("{deed}{comma} in {}", shown(&target.words)), target);
        }
    }

    fn located(&self, database: &Database) -> Database {
        let Database::File(file) = database else { return database.clone() };
        let full = self.locate(&Word::new(file)).unwrap_or_else(|| file.clone());
        Database::File(self.disk().real(&full).unwrap_or(full))
    }
}
