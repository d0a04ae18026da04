//! MCP frames, transports, server processes and the relay.
