//! The checkpoint that every call passes, and the sockets that reach it.
