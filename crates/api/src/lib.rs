//! The gateway's control methods and events, and their client.
