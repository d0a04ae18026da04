//! The hazards of SQL in a database.

use super::database::Database;
use super::sql_statements;
use super::statement::SqlKind;
use crate::address::host_of;
use crate::files::Touch;
use crate::reader::{FOREIGN_HOME, Reader};
use crate::word::{Word, shown};
use crate::{Action, Hazard, Target};

impl Reader<'_> {
    /// With `is_own_text`, the SQL is the whole of the current argument, so a range can point into it.
    pub fn sql(&mut self, sql: &str, database: &Database, is_own_text: bool) {
        if !self.spend(sql.len() * 4) {
            return;
        }
        let (mut gravest, name) = (SqlKind::Read, Target::database(&self.located(database)).words);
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
        Database::Behind(self.database_owner())
    }

    /// The current folder, or the other machine if its folder is not known.
    pub fn database_owner(&self) -> String {
        match (self.scope.folder.as_deref(), self.elsewhere()) {
            (Some(FOREIGN_HOME | "/…"), Some(site)) => format!("elsewhere/{site}"),
            (folder, _) => folder.unwrap_or("\u{1}").into(),
        }
    }

    pub fn opens(&mut self, database: &Database, writes: bool) {
        match database {
            Database::File(file) => self.touch(if writes { Touch::Rows } else { Touch::Read }, &Word::new(file)),
            Database::Served { host: Some(host), .. } => self.effect(Action::Request { host: host_of(host) }),
            _ => {}
        }
        let words = Target::database(&self.located(database)).words;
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
            let target = Target::database(&database);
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
