//! Why the database could not do something, with the fix.

use rusqlite::ErrorCode;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("The database cannot be used: {0}. Check that its disk has room and that its folder is writable.")]
    Database(String),
    #[error("The database is damaged: {0}. Run `toolbooth stop`; the next start sets it aside and keeps what it can.")]
    Damaged(String),
    #[error("The database's file was deleted, moved or replaced while in use. Put it back, or run `toolbooth stop`.")]
    Gone,
    #[error(
        "The database's write-ahead log was deleted while in use, and cannot be made again while another program has \
         the database open. Close that program."
    )]
    LogGone,
    #[error("The database was written by a newer Toolbooth, and was left untouched. Upgrade Toolbooth to open it.")]
    TooNew,
    #[error("The database is too far behind to take more.")]
    Busy,
    #[error("The newest calls or results would be missing, because the history cannot be brought up to date. {0}")]
    Behind(Box<Error>),
    #[error("Another program is writing to the database. Close it, or let it finish, and try again.")]
    Locked,
    #[error(
        "The call's text has left the history, but it stays in the database's files while another program reads them. \
         Close that program; Toolbooth then erases it there too."
    )]
    StillRead,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged(error.to_string()),
            Some(ErrorCode::DatabaseBusy) => Self::Locked,
            _ => Self::Database(error.to_string()),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(format!("a record cannot be read ({error})"))
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Database(error.to_string())
    }
}
