//! What saving for undo costs a call, beside a shadow git repository on the same files.
//!
//! Toolbooth's times are those of a whole `toolbooth hook`, with its start, the decision and the history.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::gateway::Gateway;
use crate::usage::memory;

const FILES_A_FOLDER: usize = 20;
const CHANGED: usize = 100;
const ROUNDS: usize = 15;

struct Project<'a> {
    gateway: &'a Gateway,
    folder: PathBuf,
    files: usize,
    calls: usize,
    edits: usize,
}

pub fn compare(program: &Path, files: usize) -> Result<()> {
    let gateway = &Gateway::start(program)?;
    let mut project =
        Project { gateway, folder: gateway.folder().canonicalize()?.join("project"), files, calls: 0, edits: 0 };
    (0..files).try_for_each(|file| project.write(file))?;
    project.git(&["init", "-q"])?;
    std::thread::sleep(Duration::from_secs(3));

    println!("\n| {files} files, ms | Shadow git | Toolbooth | |\n|---|---|---|---|");
    let row = |title: &str, git: f64, ours: f64| println!("| {title} | {git:.1} | {ours:.1} | {:.2}× |", ours / git);
    let git = project.shadow()?;
    row("The first snapshot", git, project.first()?);

    let mut unchanged = 0.0;
    for (title, changed) in [("nothing changed", 0), ("100 files changed", CHANGED)] {
        let rounds = (0..ROUNDS).map(|_| project.line(changed)).collect::<Result<Vec<_>>>()?;
        let [git, before, after] = [0, 1, 2].map(|column| median(rounds.iter().map(|round| round[column])));
        row(&format!("Before a shell line, {title}"), git, before);
        row(&format!("After it, {title}"), git, after);
        unchanged = if changed == 0 { git } else { unchanged };
    }
    let [own, peak] = ["RssAnon", "VmHWM"].map(|kind| memory(kind, &[gateway.id()]));
    let stored = std::fs::metadata(gateway.folder().join("state/undo/undo.db"))?.len() as f64 / 1e6;

    let off = Gateway::start(program)?;
    off.run(&["config", "set", "undo.megabytes", "0"])?;
    for (title, [with, without]) in
        ["A file tool's call", "A line that only reads"].into_iter().zip(project.small_calls(&off)?)
    {
        row(&format!("{title}, both events"), unchanged, with);
        row("What undo adds to that", unchanged, with - without);
    }
    println!(
        "\nThe gateway has {own} of its own, and had {peak} with its code at the peak. The store takes {stored:.0} MB."
    );
    Ok(())
}

impl Project<'_> {
    fn path(&self, file: usize) -> PathBuf {
        let folder = file / FILES_A_FOLDER;
        self.folder.join(format!("part{}/module{folder}/file{file}.js", folder / 32))
    }

    /// About 2 kB, which no other file has.
    fn write(&mut self, file: usize) -> Result<()> {
        self.edits += 1;
        let path = self.path(file);
        std::fs::create_dir_all(path.with_file_name(""))?;
        let text: String =
            (0..50).map(|line| format!("export const value{line} = compute({});\n", self.edits * line)).collect();
        Ok(std::fs::write(path, text)?)
    }

    fn edit(&mut self, count: usize) -> Result<()> {
        let first = self.edits;
        (0..count).try_for_each(|at| self.write((first + at * (self.files / CHANGED)) % self.files))
    }

    fn git(&self, words: &[&str]) -> Result<()> {
        let mut git = Command::new("git");
        git.args(words).current_dir(&self.folder).env("GIT_WORK_TREE", &self.folder);
        git.env("GIT_DIR", self.gateway.folder().join("shadow")).env("HOME", self.gateway.folder());
        ensure!(git.stdout(Stdio::null()).status()?.success(), "git {words:?} failed.");
        Ok(())
    }

    fn shadow(&self) -> Result<f64> {
        let start = Instant::now();
        self.git(&["add", "-A"])?;
        self.git(&["write-tree"])?;
        Ok(start.elapsed().as_secs_f64() * 1e3)
    }

    fn event(&self, gateway: &Gateway, name: &str, tool: &str, input: &Value) -> Result<f64> {
        let event = json!({
            "hook_event_name": name, "session_id": "bench", "cwd": self.folder, "tool_name": tool, "tool_input": input,
            "tool_use_id": self.calls.to_string(), "tool_response": "",
        });
        let mut hook = gateway.command(&["hook", "claude-code"]);
        let start = Instant::now();
        let mut hook = hook.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        hook.stdin.take().map(|mut input| input.write_all(event.to_string().as_bytes())).transpose()?;
        let done = hook.wait_with_output()?;
        ensure!(done.status.success() && done.stdout.is_empty(), "The call was refused: {done:?}");
        Ok(start.elapsed().as_secs_f64() * 1e3)
    }

    /// A line of which nothing can be told, with that many files changed before it and as many by it. Gives the times
    /// of shadow git, and of the events before and after.
    fn line(&mut self, changed: usize) -> Result<[f64; 3]> {
        self.calls += 1;
        let input = json!({"command": format!("generate --round {}", self.calls)});
        self.edit(changed)?;
        let before = self.event(self.gateway, "PreToolUse", "Bash", &input)?;
        let git = self.shadow()?;
        self.edit(changed)?;
        let after = self.event(self.gateway, "PostToolUse", "Bash", &input)?;
        self.shadow()?;
        self.check(changed)?;
        Ok([git, before, after])
    }

    /// The time until a call can be undone. Those that come sooner run unsaved.
    fn first(&mut self) -> Result<f64> {
        let start = Instant::now();
        loop {
            self.calls += 1;
            let input = json!({"command": format!("generate --round {}", self.calls)});
            self.event(self.gateway, "PreToolUse", "Bash", &input)?;
            let took = start.elapsed();
            self.event(self.gateway, "PostToolUse", "Bash", &input)?;
            match self.check(0) {
                Ok(()) => return Ok(took.as_secs_f64() * 1e3),
                Err(error) => ensure!(took < Duration::from_secs(600), error),
            }
        }
    }

    /// Fails if a snapshot was skipped, or if an older one stood in for it.
    fn check(&self, changed: usize) -> Result<()> {
        let call: Value = serde_json::from_str(&self.gateway.run(&["--json", "history", "--limit", "1"])?)?;
        let report = self.gateway.run(&["--json", "undo", &call["id"].to_string(), "--dry-run"])?;
        let files = serde_json::from_str::<Value>(&report)?["files"].as_array().map(Vec::len);
        ensure!(files == Some(changed), "{changed} files changed, but undo has {files:?}.");
        Ok(())
    }

    /// The times of a file tool's call and of a line that only reads, each with undo on and off. The two gateways take
    /// turns, so that a busy moment slows both.
    fn small_calls(&mut self, off: &Gateway) -> Result<[[f64; 2]; 2]> {
        let mut times: [[Vec<f64>; 2]; 2] = Default::default();
        for file in 0..4 * ROUNDS {
            let write = json!({"file_path": self.path(file), "content": format!("round {}", self.calls)});
            let read = json!({"command": format!("head -{} {}", self.calls, self.path(file).display())});
            for (times, (tool, input)) in times.iter_mut().zip([("Write", write), ("Bash", read)]) {
                for side in [file % 2, 1 - file % 2] {
                    self.calls += 1;
                    let gateway = [self.gateway, off][side];
                    let before = self.event(gateway, "PreToolUse", tool, &input)?;
                    if tool == "Write" {
                        self.write(file)?;
                    }
                    times[side].push(before + self.event(gateway, "PostToolUse", tool, &input)?);
                    if tool == "Write" && side == 0 && file % ROUNDS == 0 {
                        self.check(1)?;
                    }
                }
            }
        }
        Ok(times.map(|sides| sides.map(|times| median(times.into_iter()))))
    }
}

fn median(samples: impl Iterator<Item = f64>) -> f64 {
    let mut samples: Vec<_> = samples.collect();
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
