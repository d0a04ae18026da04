//! Which database a call acts on.

use crate::address::host_of;
use crate::names::among;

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
}
