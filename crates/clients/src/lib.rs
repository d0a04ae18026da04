//! Finds and edits the config files of AI clients.
