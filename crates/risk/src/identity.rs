//! Which package, image, program or address a server is, told from how it is launched. Nothing is looked up.

use serde::{Deserialize, Serialize};
use toolbooth_core::hidden::quote;
use ts_rs::TS;
use url::Url;

use crate::secrets::redact;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Npm,
    Pypi,
    Container,
    /// Fetched from a repository or an archive's address.
    Source,
    /// Already on this computer.
    Local,
    Remote,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Identity {
    pub origin: Origin,
    /// The package, image, program or URL, without credentials and safe to show.
    pub name: String,
    /// As asked for, which may be a range or a tag.
    pub version: Option<String>,
    /// Whether the next launch fetches the same code. `None` where a launch fetches nothing.
    pub pinned: Option<bool>,
}

/// The words that start each launcher.
const LAUNCHERS: &[(&str, Origin)] = &[
    ("npx", Origin::Npm),
    ("bunx", Origin::Npm),
    ("pnpx", Origin::Npm),
    ("npm exec", Origin::Npm),
    ("npm x", Origin::Npm),
    ("bun x", Origin::Npm),
    ("pnpm dlx", Origin::Npm),
    ("yarn dlx", Origin::Npm),
    ("uvx", Origin::Pypi),
    ("uv tool run", Origin::Pypi),
    ("pipx run", Origin::Pypi),
    ("docker run", Origin::Container),
    ("docker container run", Origin::Container),
    ("podman run", Origin::Container),
];

impl Identity {
    /// `command` is the program and its arguments.
    pub fn of_command(command: &[String]) -> Self {
        let words = unwrapped(command);
        let mut words: Vec<&str> = words.iter().map(String::as_str).collect();
        let Some(first) = words.first_mut() else { return Self::new(Origin::Local, "", None, None) };
        let (path, program) = (*first, program(first));
        *first = &program;
        for (launcher, origin) in LAUNCHERS {
            let launcher: Vec<_> = launcher.split(' ').collect();
            if let Some(target) = words.strip_prefix(launcher.as_slice()).and_then(|rest| target(*origin, rest)) {
                return Self::of_target(*origin, target);
            }
        }
        // An interpreter is not the server: its script or module is.
        let is_interpreter = ["node", "python", "bun", "deno", "tsx", "ruby", "java"]
            .iter()
            .any(|name| program.trim_end_matches(|c: char| !c.is_alphabetic()) == *name);
        let script =
            words.iter().skip(1).find(|word| !word.starts_with('-') && **word != "run").filter(|_| is_interpreter);
        Self::new(Origin::Local, script.unwrap_or(&path), None, None)
    }

    pub fn of_url(url: &str) -> Self {
        Self::new(Origin::Remote, &public_part(url), None, None)
    }

    fn of_target(origin: Origin, target: &str) -> Self {
        let is_hash = |text: &str| text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        if origin == Origin::Container {
            // A tag can be moved to other code, and a digest cannot.
            let (image, digest) = split(target, target.find('@'));
            let (name, tag) =
                split(image, image.rfind(':').filter(|colon| image.rfind('/').is_none_or(|slash| slash < *colon)));
            return Self::new(
                origin,
                name,
                digest.or(tag),
                Some(digest.and_then(|d| d.strip_prefix("sha256:")).is_some_and(is_hash)),
            );
        }
        if target.starts_with(['.', '/', '~']) || target.starts_with("file:") || target.contains('\\') {
            return Self::new(Origin::Local, target, None, None);
        }
        if target.contains(':') && !target.starts_with("npm:") || target.contains('/') && !target.contains('@') {
            let (address, revision) =
                split(target, target.rfind(['#', '@']).filter(|at| Some(*at) > target.rfind('/')));
            let address = if address.contains("://") { &public_part(address) } else { address };
            return Self::new(Origin::Source, address, revision, Some(revision.is_some_and(is_hash)));
        }
        let at = target
            .char_indices()
            .skip(1)
            .find(|(_, letter)| "@=<>~!".contains(*letter))
            .map_or(target.len(), |(at, _)| at);
        let (name, version) = target.split_at_checked(at).unwrap_or((target, ""));
        let version = Some(version.trim_start_matches(['@', '=']).trim()).filter(|version| !version.is_empty());
        let name = name.split('[').next().unwrap_or(name).trim();
        Self::new(origin, name, version, Some(version.is_some_and(|version| is_exact(origin, version))))
    }

    fn new(origin: Origin, name: &str, version: Option<&str>, pinned: Option<bool>) -> Self {
        let shown = |text| quote(&redact(text));
        Self { origin, name: shown(name), version: version.map(shown), pinned }
    }
}

/// Without `env A=b`, `cmd /c` or `sh -c` in front.
fn unwrapped(command: &[String]) -> Vec<String> {
    let mut words = command.to_vec();
    for _ in 0..4 {
        let Some((first, rest)) = words.split_first() else { break };
        words = match (program(first).as_str(), rest) {
            ("env" | "exec", _) => {
                rest.iter().skip_while(|word| word.contains('=') || word.starts_with('-')).cloned().collect()
            }
            ("cmd", [flag, line]) if flag.eq_ignore_ascii_case("/c") => {
                line.split_whitespace().map(String::from).collect()
            }
            ("cmd", [flag, rest @ ..]) if flag.eq_ignore_ascii_case("/c") => rest.to_vec(),
            ("sh" | "bash" | "zsh", [flag, line]) if flag.ends_with('c') && !line.contains([';', '&', '|', '\n']) => {
                let inner = shlex::split(line).unwrap_or_default();
                inner.into_iter().skip_while(|word| word.contains('=')).collect()
            }
            _ => break,
        };
    }
    words
}

fn program(path: &str) -> String {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path).to_ascii_lowercase();
    [".exe", ".cmd", ".bat"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name).to_owned()
}

/// The package or image among a launcher's arguments.
fn target<'a>(origin: Origin, arguments: &[&'a str]) -> Option<&'a str> {
    let among = |flags: &str, flag: &str| flags.split_whitespace().any(|listed| listed == flag);
    let mut arguments = arguments.iter().copied().filter(|word| *word != "--");
    while let Some(word) = arguments.next() {
        if !word.starts_with('-') {
            return Some(word);
        }
        let (flag, inline) = split(word, word.find('='));
        let (names_it, takes_value) = match origin {
            Origin::Npm => (
                among("-p --package", flag),
                among("--registry --cache --prefix --userconfig --node-options --loglevel -c --call", flag),
            ),
            Origin::Pypi => (
                among("--from --spec", flag),
                among(
                    "-p --python -w --with --with-editable --with-requirements -i --index --index-url --default-index --extra-index-url -f --find-links -c --constraints --overrides --directory --project --env-file --cache-dir --config-file --refresh-package --prerelease --exclude-newer --pip-args",
                    flag,
                ),
            ),
            // Most of Docker's many flags take a value.
            _ if flag.starts_with("--") => (
                false,
                !among(
                    "--rm --interactive --tty --init --detach --privileged --read-only --quiet --publish-all --no-healthcheck --sig-proxy",
                    flag,
                ),
            ),
            _ => (false, flag.len() <= 4 && flag.ends_with(['a', 'c', 'e', 'h', 'l', 'm', 'p', 'u', 'v', 'w'])),
        };
        let value = inline.or_else(|| if names_it || takes_value { arguments.next() } else { None });
        if names_it {
            return value;
        }
    }
    None
}

/// To npm, `1.2` is a range. To Python it is a version.
fn is_exact(origin: Origin, version: &str) -> bool {
    let release = version.trim_start_matches('v').split(['-', '+']).next().unwrap_or_default();
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    match origin {
        Origin::Npm => {
            release.split('.').count() == 3 && release.split('.').all(is_number) && !version.contains([' ', '|'])
        }
        _ => release.starts_with(|first: char| first.is_ascii_digit()) && !version.contains(['*', ',']),
    }
}

/// The text before and after the one-byte separator at `at`.
fn split(text: &str, at: Option<usize>) -> (&str, Option<&str>) {
    at.and_then(|at| Some((text.get(..at)?, text.get(at + 1..)))).unwrap_or((text, None))
}

/// A login and a query are where credentials go.
fn public_part(address: &str) -> String {
    let Ok(url) = Url::parse(address) else { return "(not a URL)".into() };
    format!("{}://{}", url.scheme(), &url[url::Position::BeforeHost..url::Position::AfterPath])
}
