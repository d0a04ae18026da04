//! record

use anyhow::Result;

use crate::Context;

#[derive(clap::Args)]
pub struct Classify {}

#[derive(clap::Subcommand)]
pub enum ServerCommand {}

#[derive(clap::Subcommand)]
pub enum PolicyCommand {}

pub fn classify(_: &Context, _: Classify) -> Result<()> {
    anyhow::bail!("Not available.")
}

pub async fn server(_: &Context, command: ServerCommand) -> Result<()> {
    match command {}
}

pub async fn policy(_: &Context, command: PolicyCommand) -> Result<()> {
    match command {}
}
