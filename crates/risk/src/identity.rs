//! Which package, image, program or address a server is, told from how it is launched. Nothing is looked up.

use toolbooth_core::hidden::quote;
use toolbooth_core::profile::{Identity, Origin};
use url::Url;

use crate::secrets::redact;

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

/// `command` is the program and its arguments.
pub fn identify_command(command: &[String]) -> Identity {
    let words = unwrapped(command);
    let mut words: Vec<&str> = words.iter().map(String::as_str).collect();
    let Some(first) = words.first_mut() else { return identity(Origin::Local, "", None, None) };
    let (path, program) = (*first, program(first));
    *first = &program;
    for (launcher, origin) in LAUNCHERS {
        let launcher: Vec<_> = launcher.split(' ').collect();
        if let Some(target) = words.strip_prefix(launcher.as_slice()).and_then(|rest| target(*origin, rest)) {
            return identify_target(*origin, target);
        }
    }
    // An interpreter is not the server: its script or module is.
    let is_interpreter = ["node", "python", "bun", "deno", "tsx", "ruby", "java"]
        .iter()
        .any(|name| program.trim_end_matches(|c: char| !c.is_alphabetic()) == *name);
    let script = words.iter().skip(1).find(|word| !word.starts_with('-') && **word != "run").filter(|_| is_interpreter);
    identity(Origin::Local, script.unwrap_or(&path), None, None)
}

pub fn identify_url(url: &str) -> Identity {
    identity(Origin::Remote, &public_part(url), None, None)
}

fn identify_target(origin: Origin, target: &str) -> Identity {
    let is_hash = |text: &str| text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    if origin == Origin::Container {
        // A tag can be moved to other code, and a digest cannot.
        let (image, digest) = split(target, target.find('@'));
        let (name, tag) =
            split(image, image.rfind(':').filter(|colon| image.rfind('/').is_none_or(|slash| slash < *colon)));
        return identity(
            origin,
            name,
            digest.or(tag),
            Some(digest.and_then(|d| d.strip_prefix("sha256:")).is_some_and(is_hash)),
        );
    }
    if target.starts_with(['.', '/', '~']) || target.starts_with("file:") || target.contains('\\') {
        return identity(Origin::Local, target, None, None);
    }
    if target.contains(':') && !target.starts_with("npm:") || target.contains('/') && !target.contains('@') {
        let (address, revision) = split(target, target.rfind(['#', '@']).filter(|at| Some(*at) > target.rfind('/')));
        let address = if address.contains("://") { &public_part(address) } else { address };
        return identity(Origin::Source, address, revision, Some(revision.is_some_and(is_hash)));
    }
    let at =
        target.char_indices().skip(1).find(|(_, letter)| "@=<>~!".contains(*letter)).map_or(target.len(), |(at, _)| at);
    let (name, version) = target.split_at_checked(at).unwrap_or((target, ""));
    let version = Some(version.trim_start_matches(['@', '=']).trim()).filter(|version| !version.is_empty());
    let name = name.split('[').next().unwrap_or(name).trim();
    identity(origin, name, version, Some(version.is_some_and(|version| is_exact(origin, version))))
}

fn identity(origin: Origin, name: &str, version: Option<&str>, pinned: Option<bool>) -> Identity {
    let shown = |text| quote(&redact(text));
    Identity { origin, name: shown(name), version: version.map(shown), pinned }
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
