//! One start of a server, as it would be without a sandbox.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Their work is done by a daemon outside, which no sandbox here would hold.
const CONTAINER_ENGINES: [&str; 3] = ["docker", "podman", "nerdctl"];
const INTERPRETERS: &str = "node nodejs bun deno tsx python pypy ruby perl php java dotnet sh bash dash zsh";
const SCRIPT_ENDINGS: &str = "js mjs cjs ts mts py rb pl php jar dll sh";

#[derive(Clone, Default)]
pub struct Start {
    pub command: Vec<String>,
    pub directory: PathBuf,
    /// All of it.
    pub environment: BTreeMap<String, String>,
}

impl Start {
    /// Where the system would find it.
    pub fn find(&self, program: &str) -> Option<PathBuf> {
        if program.contains('/') {
            return Some(self.directory.join(program)).filter(|path| path.is_file());
        }
        let folders = std::env::split_paths(self.environment.get("PATH").map_or("/usr/bin:/bin", String::as_str));
        folders.map(|folder| self.directory.join(folder).join(program)).find(|path| is_executable(path))
    }

    /// The words of the command. Behind a shell, those of its line too.
    pub(crate) fn words(&self) -> Vec<String> {
        if !self.is_wrapped() {
            return self.command.clone();
        }
        let split =
            |word: &String| shlex::split(word).filter(|_| !Path::new(word).exists()).unwrap_or(vec![word.clone()]);
        self.command.iter().flat_map(split).collect()
    }

    /// The words that may name a program that runs.
    pub(crate) fn programs(&self) -> Vec<String> {
        self.words().into_iter().take(if self.is_wrapped() { 32 } else { 1 }).collect()
    }

    /// The path of the first program with one of these names.
    pub(crate) fn runs(&self, names: &[&str]) -> Option<PathBuf> {
        self.programs().iter().filter(|word| names.contains(&name_of(Path::new(word)))).find_map(|word| self.find(word))
    }

    /// The file that an interpreter is told to run.
    pub(crate) fn script(&self) -> Option<PathBuf> {
        let words = self.words();
        let first = Path::new(words.first()?);
        let has_ending = |word: &&String| word.rsplit_once('.').is_some_and(|(_, end)| is_among(end, SCRIPT_ENDINGS));
        let is_runner = is_interpreter(first) || self.is_wrapped() || ["uv", "npx"].contains(&name_of(first));
        let named = words.iter().skip(1).find(has_ending).filter(|_| is_runner);
        let second = words.get(1).filter(|_| is_interpreter(first));
        second.into_iter().chain(named).map(|word| self.directory.join(word)).find(|path| path.is_file())
    }

    fn is_wrapped(&self) -> bool {
        self.command.first().map(Path::new).is_some_and(|program| is_shell(program) || name_of(program) == "env")
    }
}

/// Why a server with this command cannot be confined, if it cannot.
pub fn unconfinable(command: &[String]) -> Option<String> {
    let programs = Start { command: command.into(), ..Start::default() }.programs();
    let engine = programs.iter().map(|word| name_of(Path::new(word))).find(|name| CONTAINER_ENGINES.contains(name))?;
    Some(format!(
        "This server runs in a container, which `{engine}` starts outside any sandbox of Toolbooth's. Limit it with \
         that command's own options, such as `--network none` and read-only mounts."
    ))
}

/// The first word that plainly means another file in each folder.
pub fn relative_path(command: &[String]) -> Option<&str> {
    command.iter().filter_map(|word| word.rsplit('=').next()).find(|value| {
        let is_dotted = Path::new(value).starts_with(".") || Path::new(value).starts_with("..");
        let is_script = value.rsplit_once('.').is_some_and(|(_, end)| is_among(end, SCRIPT_ENDINGS));
        is_dotted || is_script && !value.starts_with(['/', '\\', '~', '@']) && !value.contains([':', ' '])
    })
}

pub fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

pub fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|other| other == word)
}

pub fn is_shell(program: &Path) -> bool {
    is_among(name_of(program), "sh bash dash zsh")
}

/// In any version, as `python3.12` is.
pub fn is_interpreter(program: &Path) -> bool {
    is_among(name_of(program).trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.'), INTERPRETERS)
}

pub fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    return path
        .metadata()
        .is_ok_and(|file| file.is_file() && std::os::unix::fs::MetadataExt::mode(&file) & 0o111 != 0);
    #[cfg(not(unix))]
    path.is_file()
}
