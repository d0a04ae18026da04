mod bounds;
mod real_disk;
mod shell;
mod sql;
mod targets;
mod tools;
mod windows;

use std::path::Path;

use toolbooth_effects::{Call, Made, Place, Reading, Unseen, read};

fn place() -> Place {
    Place::new(Path::new("/home/ann/shop"), Path::new("/home/ann"))
}

/// In `~/shop`, where nothing can be seen.
fn unseen(line: &str) -> Reading {
    read(Call::Shell(line), &place(), &Made::default(), &Unseen)
}

/// The hazards' names, sorted and joined by commas.
fn names(reading: &Reading) -> String {
    let mut names: Vec<_> = reading.hazards().into_iter().map(|hazard| hazard.name()).collect();
    names.sort_unstable();
    names.join(",")
}

fn sentences(reading: &Reading) -> Vec<&str> {
    reading.findings.iter().map(|finding| finding.sentence.as_str()).collect()
}

/// Reports every line that is wrong, and not only the first.
#[track_caller]
fn none_wrong(wrong: impl IntoIterator<Item = String>) {
    let wrong: Vec<_> = wrong.into_iter().collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
