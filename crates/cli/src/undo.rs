//! `undo`: takes back what a call or a session did to files.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use clap::{ArgGroup, Args};
use toolbooth_api::{Changer, Deed, PreviewUndo, RunUndo, UndoReport, UndoRequest, UndoneFile, spell_path};

use crate::{Context, output};

#[derive(Args)]
#[command(group(ArgGroup::new("what").required(true)))]
pub struct Arguments {
    /// The call's id, as `history` shows it
    #[arg(group = "what", value_parser = call_id)]
    call: Option<i64>,
    /// Every call of this session, as `sessions` shows it
    #[arg(long, value_name = "ID", group = "what")]
    session: Option<String>,
    /// Take back an undo: the one with this id, such as u3, or else the newest
    #[arg(long, value_name = "UNDO", group = "what", num_args = 0..=1, value_parser = undo_id)]
    redo: Option<Option<i64>>,
    /// Only this file, or the files in this folder
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    /// List what would be done, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Also take back what is left out of caution, such as a change that may be your own
    #[arg(long)]
    anyway: bool,
}

fn call_id(typed: &str) -> Result<i64, String> {
    typed.parse().map_err(|_| match undo_id(typed) {
        Ok(_) => format!("that is an undo's id. `toolbooth undo --redo {typed}` takes it back"),
        Err(_) => "a call's id is a number, as `toolbooth history` shows it".into(),
    })
}

/// The letter keeps it from being taken for a call's.
fn undo_id(typed: &str) -> Result<i64, &'static str> {
    let id = typed.strip_prefix('u').and_then(|number| number.parse().ok());
    id.ok_or("an undo's id looks like u3, and was printed when it ran. Without one, the newest undo is taken back")
}

pub async fn run(context: &Context, Arguments { call, session, redo, file, dry_run, anyway }: Arguments) -> Result<()> {
    let of = match (call, session) {
        (Some(id), _) => Changer::Call { id },
        (_, Some(id)) => Changer::Session { id },
        _ => Changer::Undo { id: redo.flatten() },
    };
    let request = UndoRequest { of, path: file.as_deref().map(real).transpose()?, anyway };
    let report = if dry_run {
        context.call(PreviewUndo { request }).await?
    } else {
        context.call(RunUndo { request, previewed: None }).await?
    };
    if context.json {
        output::json([&report])?;
    } else {
        print(&report, dry_run);
    }
    if !report.is_whole {
        let insist =
            if report.can_insist { " Once you have checked the list, `--anyway` takes back more." } else { "" };
        bail!("Not everything {} undone.{insist}", if dry_run { "would be" } else { "was" });
    }
    Ok(())
}

/// As the gateway names it. The file itself may be gone, or a link.
fn real(typed: &Path) -> Result<String> {
    let path = std::path::absolute(typed).with_context(|| format!("`{}` is no path", typed.display()))?;
    let resolved = |folder: &Path| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?));
    let real = path.ancestors().skip(usize::from(path.file_name().is_some())).find_map(resolved);
    Ok(spell_path(&real.as_ref().unwrap_or(&path).components().collect::<PathBuf>()))
}

fn print(report: &UndoReport, is_preview: bool) {
    if !report.files.is_empty() {
        output::line(&format!("{} {}:", if is_preview { "This would be done in" } else { "In" }, report.folder));
    }
    for UndoneFile { name, deed, note, .. } in &report.files {
        let verbs = match deed {
            Deed::Leave => ["left", "leave"],
            Deed::Merge => ["merged", "merge"],
            Deed::Restore => ["restored", "restore"],
            Deed::Delete => ["deleted", "delete"],
        };
        let note = note.as_ref().map(|note| format!("  ({})", note.trim_end_matches('.'))).unwrap_or_default();
        output::line(&format!("  {:9} {name}{note}", verbs[usize::from(is_preview)]));
    }
    report.notes.iter().for_each(|note| output::line(note));
    if let Some(undo) = report.undo {
        output::say(&format!("Only files were changed back. `toolbooth undo --redo u{undo}` reverses this."));
    }
}
