//! Undo, through the real gateway, hooks and command line. The crate's own tests have the fine points of files and git.

mod calls;
mod keeping;
mod promises;
mod random;
mod scene;
