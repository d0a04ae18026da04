//! What a server's command line tells: whose disk it works on, its folders, and its database.

use crate::address::host_of;
use crate::names::among;
use crate::site::Site;
use crate::sql::Database;
use crate::{Place, path};

#[derive(Clone, Default)]
pub struct Server {
    name: String,
    /// The host, or what runs the container, if its disk is not ours.
    elsewhere: Option<(String, bool)>,
    /// As written.
    folders: Vec<String>,
    database: Option<Database>,
}

impl Server {
    /// `name` stands for its database if `command` names none.
    pub fn local(name: &str, command: &[String]) -> Self {
        let program = command
            .first()
            .map_or(String::new(), |program| path::name(&program.replace('\\', "/")).replace(".exe", ""));
        let values = || {
            command.iter().skip(1).map(|word| {
                word.split_once('=').filter(|(flag, _)| flag.starts_with('-')).map_or(&**word, |(_, value)| value)
            })
        };
        let is_database = |word: &&str| [".db", ".sqlite", ".sqlite3", ".duckdb"].iter().any(|end| word.ends_with(end));
        let after = |flags: &str| command.windows(2).find(|pair| among(&pair[0], flags)).map(|pair| pair[1].as_str());
        let database = values()
            .find_map(Database::at_url)
            .or_else(|| values().find(is_database).or(after("--db-path")).map(Database::in_file));
        let database =
            database.or_else(|| Some(Database::served(after("--host"), Some(after("--database --dbname")?))));
        let is_program = |word: &str| {
            word.contains("bin/")
                || word
                    .rsplit_once('.')
                    .is_some_and(|(_, end)| among(end, "js mjs cjs ts py rb jar sh exe json toml yaml yml"))
        };
        let folders = values().map(|word| word.replace('\\', "/")).filter(|word| {
            let is_path = path::is_absolute(word) || word.starts_with(['~', '.']);
            is_path
                && !is_program(word)
                && !is_database(&word.as_str())
                && after("--directory --project --from") != Some(word)
        });
        let elsewhere =
            among(&program, "docker podman nerdctl kubectl ssh").then(|| (name.to_owned(), program == "ssh"));
        Self { name: name.into(), folders: folders.filter(|_| elsewhere.is_none()).collect(), elsewhere, database }
    }

    pub fn remote(name: &str, url: &str) -> Self {
        let host = host_of(url).filter(|host| {
            !among(host, "localhost [::1]") && host.parse().ok().is_none_or(|ip: std::net::Ipv4Addr| !ip.is_loopback())
        });
        Self { name: name.into(), elsewhere: host.map(|host| (host, false)), ..Self::default() }
    }

    /// For a server that is given its database's URL in a variable.
    pub fn with_variables<'a>(mut self, values: impl IntoIterator<Item = &'a str>) -> Self {
        self.database = self.database.or_else(|| values.into_iter().find_map(Database::at_url));
        self
    }

    pub fn is_on_this_disk(&self) -> bool {
        self.elsewhere.is_none()
    }

    pub(crate) fn site(&self) -> Site {
        match &self.elsewhere {
            Some((name, true)) => Site::Host(name.as_str().into()),
            Some((name, false)) => Site::Container(name.as_str().into()),
            None => Site::Here,
        }
    }

    pub(crate) fn folders(&self, place: &Place) -> Vec<String> {
        self.folders
            .iter()
            .map(|folder| path::normal(&path::join(&place.folder, &path::with_home(folder, &place.home))))
            .collect()
    }

    /// `named` is what the call's own arguments say.
    pub(crate) fn database(&self, named: Option<&str>) -> Database {
        match (named, &self.database) {
            (Some(name), _) if Database::at_url(name).is_some() => Database::at_url(name).unwrap_or(Database::Memory),
            (Some(file), _) if file.contains('/') || file.ends_with(".db") || file.contains(".sqlite") => {
                Database::in_file(file)
            }
            (Some(name), Some(Database::Served { host, .. })) => Database::served(host.as_deref(), Some(name)),
            (Some(name), _) => Database::served(Some(&self.name), Some(name)),
            (None, Some(database)) => database.clone(),
            (None, None) => Database::Behind(self.name.clone()),
        }
    }
}
