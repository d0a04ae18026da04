//! The store on real folders, with a real shell and a real git playing the calls.
#![cfg(unix)]

mod files;
mod git;
mod limits;
mod scene;
