//! login

use anyhow::Result;

use crate::Context;

#[derive(clap::Subcommand)]
pub enum Command {}

pub async fn run(_: &Context, command: Command) -> Result<()> {
    match command {}
}
