//! From a launch as the user gave it, to what the database may hold and what only the keychain may.

use std::path::{Path, PathBuf, is_separator};

use toolbooth_api::{Error, NewLaunch, Result};
use toolbooth_auth::Secrets;
use toolbooth_clients::{Platform, without_secrets};
use toolbooth_store::Launch;

pub fn home_folder() -> Option<String> {
    std::env::home_dir().map(|home| home.display().to_string())
}

/// `directory` is where the user is, and `cwd` the folder that the server must always run in.
pub fn split(launch: NewLaunch, directory: Option<String>, cwd: Option<&str>) -> Result<(Launch, Secrets)> {
    let (mut command, env) = match launch {
        NewLaunch::Local { command, env } => (command, env),
        line @ NewLaunch::Line { .. } => return split(read_line(line)?, directory, cwd),
        NewLaunch::Remote { url, headers } => {
            toolbooth_auth::validate(&url, &headers).map_err(Error::invalid)?;
            let shown = without_secrets(std::slice::from_ref(&url)).concat();
            let launch =
                Launch::Remote { url: shown.clone(), headers: headers.keys().cloned().collect(), edition: None };
            return Ok((launch, Secrets { url: (shown != url).then_some(url), headers, ..Default::default() }));
        }
    };
    if let Some(name) = env.keys().find(|name| name.is_empty() || name.contains(['=', '\0'])) {
        return Err(Error::invalid(format!("`{name}` cannot name a variable. Write each as NAME=VALUE.")));
    }
    let cwd = cwd.map(str::trim).filter(|cwd| !cwd.is_empty()).map(|cwd| below(directory.as_ref(), &expand(cwd)));
    if let Some(cwd) = cwd.as_ref().filter(|cwd| !Path::new(cwd).is_dir()) {
        return Err(Error::invalid(format!(
            "The server should run in {cwd}, but there is no such folder. Name another."
        )));
    }
    let program = command.first_mut().filter(|program| !program.is_empty());
    let program =
        program.ok_or_else(|| Error::invalid("The command is empty. Give the program that starts the server."))?;
    // Each client starts it from a folder of its own.
    if program.contains(is_separator) && Path::new(program).is_relative() && !program.starts_with('$') {
        *program = below(cwd.as_ref().or(directory.as_ref()), program);
    }
    let shown = without_secrets(&command);
    let redacted = shown != command;
    let names = env.keys().cloned().collect();
    let launch = Launch::Local { command: shown, redacted, directory, env: names, cwd, edition: None };
    Ok((launch, Secrets { command: redacted.then_some(command), env, ..Default::default() }))
}

fn below(folder: Option<&String>, path: &str) -> String {
    Path::new(folder.map_or("", String::as_str)).join(path).components().collect::<PathBuf>().display().to_string()
}

fn expand(word: &str) -> String {
    match word.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with(is_separator) => home_folder().unwrap_or_default() + rest,
        _ => word.into(),
    }
}

/// Reads a line as a shell would, as far as quotes, `~` and leading `NAME=VALUE` go. Any other launch stays as it is.
pub fn read_line(launch: NewLaunch) -> Result<NewLaunch> {
    let NewLaunch::Line { line, mut env } = launch else { return Ok(launch) };
    let words = split_line(&line, Platform::THIS)
        .ok_or_else(|| Error::invalid("The command has a quote that is never closed. Close it."))?;
    let mut command = Vec::new();
    for word in words {
        let is_name =
            |name: &str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match word.split_once('=').filter(|(name, _)| command.is_empty() && is_name(name)) {
            Some((name, value)) => drop(env.insert(name.into(), value.into())),
            None => command.push(expand(&word)),
        }
    }
    env.values_mut().filter(|value| value.len() > 1).for_each(|value| *value = expand(value));
    Ok(NewLaunch::Local { command, env })
}

fn split_line(line: &str, platform: Platform) -> Option<Vec<String>> {
    if platform != Platform::Windows {
        return shlex::split(line);
    }
    // A backslash parts folders there and escapes nothing, so a character that no command can hold stands in for it.
    let words = shlex::split(&line.replace('\\', "\0"))?;
    Some(words.iter().map(|word| word.replace('\0', "\\")).collect())
}

#[test]
fn a_windows_path_keeps_its_backslashes() {
    let words = split_line(r#""C:\Program Files\node.exe" \\host\server.js "D:\a b\""#, Platform::Windows);
    assert_eq!(words.unwrap(), [r"C:\Program Files\node.exe", r"\\host\server.js", r"D:\a b\"]);
    assert_eq!(split_line(r"run a\ b", Platform::Linux).unwrap(), ["run", "a b"]);
}
