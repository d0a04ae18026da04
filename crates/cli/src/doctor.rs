//! doctor

use anyhow::Result;

use crate::Context;

pub async fn run(_: &Context) -> Result<()> {
    anyhow::bail!("Not available.")
}
