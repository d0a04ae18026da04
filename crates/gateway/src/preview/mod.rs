//! What a call would do, read from its arguments.
