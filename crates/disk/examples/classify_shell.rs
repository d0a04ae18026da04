//! For each line of `{"command", "cwd", "project"}` in a file, prints its hazards as JSON. It runs none of them.
//!
//! `cargo run --example classify_shell FILE`

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use toolbooth_disk::RealDisk;
use toolbooth_effects::{Call, Made, Place, read};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = std::env::args().nth(1).ok_or("Name a file of JSON lines.")?;
    let home = std::env::home_dir().ok_or("There is no home folder.")?;
    for line in std::fs::read_to_string(file)?.lines().filter(|line| !line.trim().is_empty()) {
        let row: Value = serde_json::from_str(line)?;
        let text = |key: &str| row[key].as_str().ok_or(format!("A line has no \"{key}\"."));
        let place =
            Place { project: text("project").ok().map(Into::into), ..Place::new(Path::new(text("cwd")?), &home) };
        let disk = RealDisk::new(Duration::from_secs(3));
        let reading = read(Call::Shell(text("command")?), &place, &Made::default(), &disk);
        let reasons: Vec<_> = reading.findings.iter().map(|finding| &finding.sentence).collect();
        println!("{}", json!({ "hazards": reading.hazards(), "reasons": reasons, "only_reads": reading.only_reads }));
    }
    Ok(())
}
