//! `export`, `import` and `backup`.

use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, bail};
use clap::Args;
use toolbooth_api::{BackUp, ExportSetup, ImportChange, ImportPlan, ImportSetup, PreviewImport};

use crate::{Context, clients, output};

const LARGEST_FILE: u64 = 8 << 20;

#[derive(Args)]
pub struct Export {
    file: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
    /// Carry this policy as it is, though a rule of it seems to hold a secret
    #[arg(long, value_name = "POLICY")]
    as_written: Vec<String>,
}

#[derive(Args)]
pub struct Import {
    file: PathBuf,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Replace what is here without asking
    #[arg(long, conflicts_with = "dry_run")]
    yes: bool,
}

pub async fn export(context: &Context, Export { file, force, as_written }: Export) -> Result<()> {
    let exported = context.call(ExportSetup { as_written }).await?;
    if exported.text.len() as u64 > LARGEST_FILE {
        bail!("The file would be larger than the 8 MiB that `import` reads. Use `toolbooth backup` instead.");
    }
    write(context, &file, &exported.text, force)?;
    if context.json {
        let (servers, policies, notes) = (exported.servers, exported.policies, exported.notes);
        return output::json([serde_json::json!({"servers": servers, "policies": policies, "notes": notes})]);
    }
    exported.notes.iter().for_each(|note| output::line(note));
    output::line(&format!(
        "Exported to {}, without secrets or history. Servers: {}. Policies: {}.",
        file.display(),
        exported.servers,
        exported.policies
    ));
    Ok(())
}

/// For its owner alone, and only once it is whole.
fn write(context: &Context, file: &Path, text: &str, force: bool) -> Result<()> {
    let shown = file.display();
    let unwritable = |error: std::io::Error| match error.kind() {
        ErrorKind::AlreadyExists => anyhow!("{shown} already exists. Name another file, or add --force."),
        ErrorKind::NotFound => {
            anyhow!("{shown} cannot be written: its folder does not exist. Make it, or choose another.")
        }
        _ => anyhow!("{shown} cannot be written: {error}. Choose another file, or make room."),
    };
    let whole = std::path::absolute(file).map_err(unwritable)?;
    let folder = whole.parent().unwrap_or(&whole).canonicalize().map_err(unwritable)?;
    if context.home.path().canonicalize().is_ok_and(|state| folder.starts_with(state)) {
        bail!("{shown} is in Toolbooth's own folder. Choose another.");
    }
    if file.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        bail!("{shown} is no plain file. Choose another.");
    }
    let mut draft = tempfile::NamedTempFile::new_in(folder).map_err(unwritable)?;
    draft.write_all(text.as_bytes()).and_then(|()| draft.as_file().sync_all()).map_err(unwritable)?;
    let kept = if force { draft.persist(file) } else { draft.persist_noclobber(file) };
    kept.map(drop).map_err(|failure| unwritable(failure.error))
}

pub async fn import(context: &Context, Import { file, dry_run, yes }: Import) -> Result<()> {
    let (text, gateway) = (read(&file)?, context.gateway().await?);
    let plan = gateway.call(PreviewImport { text: text.clone() }).await.context("Nothing was imported")?;
    if context.json {
        output::json([&plan])?;
    } else {
        show(&plan);
    }
    if dry_run || plan.changes.is_empty() {
        return Ok(());
    }
    match if yes { Some(true) } else { (!context.json).then(|| clients::ask("Import all of this?")).flatten() } {
        Some(false) => bail!("Nothing was imported."),
        None if plan.changes.iter().any(|change| change.replaces) => {
            bail!("Nothing was imported, since it would replace what is here. Add --yes to go ahead.")
        }
        None if plan.changes.iter().any(|change| change.sends_history) => {
            bail!("Nothing was imported, since it would send the history to a collector. Add --yes to go ahead.")
        }
        _ => gateway.call(ImportSetup { text, shown: plan.changes }).await?,
    }
    context.tell("Imported.");
    Ok(())
}

fn read(file: &Path) -> Result<String> {
    let (shown, mut bytes) = (file.display(), Vec::new());
    if file.is_dir() {
        bail!(
            "{shown} is a folder, and `import` takes a file that `export` wrote. A backup is restored by putting it in \
             the state folder's place; see docs/moving.md."
        );
    }
    let read = std::fs::File::open(file).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes));
    if read.map_err(|error| anyhow!("{shown} cannot be read: {error}. Check its name."))? as u64 > LARGEST_FILE {
        bail!("{shown} is larger than 8 MiB. Name a file that `toolbooth export` wrote.");
    }
    let decoded = toolbooth_core::text::decode(&bytes);
    Ok(decoded.ok_or_else(|| anyhow!("{shown} is not text in UTF-8. Save it so, or export it again."))?.0)
}

fn show(ImportPlan { changes, secrets, notes }: &ImportPlan) {
    if changes.is_empty() {
        output::say("It would change nothing here.");
    }
    for ImportChange { what, replaces, details, diff, .. } in changes {
        output::line(&format!("{} {what}", if *replaces || diff.is_some() { "Replaces" } else { "Adds" }));
        let lines = details.iter().map(String::as_str).chain(diff.iter().flat_map(|diff| diff.lines()));
        lines.for_each(|line| output::line(&format!("    {line}")));
    }
    if !secrets.is_empty() {
        output::say("Secrets to enter again:");
        secrets.iter().for_each(|secret| output::line(&format!("    {secret}")));
    }
    notes.iter().for_each(|note| output::line(&format!("Note: {note}")));
}

pub async fn back_up(context: &Context, folder: PathBuf) -> Result<()> {
    let whole: PathBuf = std::path::absolute(&folder)?.components().collect();
    let folder = whole.to_str().context("The folder's name is not UTF-8. Choose another")?;
    context.call(BackUp { folder: folder.into() }).await?;
    context.tell(&format!(
        "Backed up to {folder}. It holds your history, saved files and any secrets that are not in the keychain, so \
         keep it to yourself."
    ));
    Ok(())
}
