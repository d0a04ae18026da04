//! Toolbooth's SQLite database: revisions, counters and history.
