//! `sql_is`: what a piece of SQL does.

use toolbooth_effects as effects;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SqlKind {
    Read,
    Write,
    Schema,
}

impl SqlKind {
    pub(crate) const NAMED: [(&str, SqlKind); 3] =
        [("read", SqlKind::Read), ("write", SqlKind::Write), ("schema", SqlKind::Schema)];

    pub(crate) fn effect(self) -> &'static str {
        match self {
            Self::Read => "reads",
            Self::Write => "writes",
            Self::Schema => "changes the schema",
        }
    }
}

/// Each kind of statement in `sql`, or why that cannot be known.
pub fn sql_kinds(sql: &str) -> Result<Vec<SqlKind>, &'static str> {
    let named = |kind| match kind {
        effects::SqlKind::Read => SqlKind::Read,
        effects::SqlKind::Write => SqlKind::Write,
        _ => SqlKind::Schema,
    };
    Ok(effects::sql_kinds(sql)?.into_iter().map(named).collect())
}
