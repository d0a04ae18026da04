//! Parses, validates and decides Toolbooth policies.
