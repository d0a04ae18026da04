//! `classify --shell`: the hazards of shell lines. It reads the disk as a call's judgement would, and runs no line.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use serde::{Deserialize, Serialize};
use toolbooth_disk::RealDisk;
use toolbooth_effects::{Call, Hazard, Made, Place, read};

use crate::{Context, output};

const DISK_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Deserialize)]
struct Line {
    command: String,
    /// Absent is the current folder.
    cwd: Option<PathBuf>,
    /// Absent is worked out from the folder.
    project: Option<PathBuf>,
}

#[derive(Serialize)]
struct Verdict {
    command: String,
    hazards: Vec<Hazard>,
    reasons: Vec<String>,
    only_reads: bool,
}

pub fn classify(context: &Context, file: &Path, text: &str) -> Result<()> {
    let lines = parse(text).with_context(|| file.display().to_string())?;
    let home = std::env::home_dir().context("There is no home folder. Set HOME.")?;
    let absolute =
        |path: &Path| std::path::absolute(path.strip_prefix("~").map_or(path.into(), |rest| home.join(rest)));
    let mut verdicts = Vec::new();
    for Line { command, cwd, project } in lines {
        let folder = absolute(cwd.as_deref().unwrap_or(Path::new(".")))?;
        let project = project.as_deref().map(absolute).transpose()?.as_deref().map(Place::spell);
        let place = Place { project, state: vec![Place::spell(context.home.path())], ..Place::new(&folder, &home) };
        let reading = read(Call::Shell(&command), &place, &Made::default(), &RealDisk::new(DISK_TIMEOUT));
        let reasons = reading.findings.iter().map(|finding| finding.sentence.clone()).collect();
        verdicts.push(Verdict { command, hazards: reading.hazards(), reasons, only_reads: reading.only_reads });
    }
    if context.json {
        return output::json(verdicts);
    }
    let row = |Verdict { command, hazards, reasons, .. }| {
        let names = hazards.into_iter().map(output::word).collect::<Vec<_>>().join(", ");
        [command, if names.is_empty() { "none".into() } else { names }, reasons.join(" ")]
    };
    output::table(["COMMAND", "HAZARDS", "WHY"], verdicts.into_iter().map(row), "The file has no lines.");
    Ok(())
}

fn parse(text: &str) -> Result<Vec<Line>> {
    let text = text.trim_end_matches('\u{1a}').replace("\r\n", "\n");
    let lines = text.split(['\n', '\r']).map(|line| line.trim_start_matches('\u{feff}').trim());
    let parse_line = |(line, number): (&str, usize)| {
        serde_json::from_str(line).map_err(|_| {
            anyhow!(
                r#"line {number} is not JSON with a command. Write each as {{"command": "git status", "cwd": "/a/b"}}."#
            )
        })
    };
    lines.zip(1..).filter(|(line, _)| !line.is_empty()).map(parse_line).collect()
}
