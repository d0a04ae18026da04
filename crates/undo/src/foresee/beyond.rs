//! What a call does beyond changing files while it runs.

use toolbooth_core::Hazard;
use toolbooth_effects::{Access, Action, Reading, SqlKind};

use super::commands::{among, commands, git_command, program};

/// What the call does that no file can take back.
pub fn beyond_files(reading: &Reading) -> Option<&'static str> {
    const DATABASE: &str = "It changes a database.";
    const OUTSIDE: &str = "It changes something outside the files that are saved.";
    let by_effect = reading.effects.iter().find_map(|effect| match &effect.action {
        Action::Sql { statement, .. } if statement.kind > SqlKind::Session => Some(DATABASE),
        Action::Message { .. } => Some("It sends a message."),
        Action::Payment { .. } => Some("It moves money."),
        Action::Path { access: Access::Write | Access::Delete, elsewhere: Some(_), .. } => {
            Some("It changes files that are not on this computer's disk.")
        }
        Action::Command { words, .. } if sends_data(words) => Some("It sends data to a server."),
        Action::Command { words, .. } => match git_command(words)? {
            "push" => Some("It pushes to another repository."),
            "config" if words.iter().any(|word| word == "--global" || word == "--system") => Some(OUTSIDE),
            _ => None,
        },
        _ => None,
    });
    by_effect.or_else(|| {
        reading.findings.iter().find_map(|finding| match finding.hazard {
            Hazard::WipeData | Hazard::ChangeData => Some(DATABASE),
            Hazard::RewriteRemote => Some("It changes a remote repository."),
            Hazard::Infrastructure => Some("It changes a cloud or a cluster."),
            Hazard::Publish => Some("It publishes or deploys."),
            Hazard::System => Some("It changes this computer."),
            Hazard::OutsideProject if finding.target.key.starts_with("command:") => Some(OUTSIDE),
            _ => None,
        })
    })
}

/// Whether it makes a request with a body, or with a method that changes something.
fn sends_data(words: &[String]) -> bool {
    let name = program(words);
    let sends = |word: &String| {
        // Of curl's short options in one word, those that take no value come first.
        let short = word.strip_prefix('-').map(|letters| letters.trim_start_matches(|it| "sSfLkviqgN#".contains(it)));
        let method = short.and_then(|short| short.strip_prefix('X')).or(word.rsplit('=').next()).unwrap_or_default();
        ["--data", "--form", "--json", "--upload-file", "--post-", "--body-"].iter().any(|it| word.starts_with(it))
            || name == "curl" && short.is_some_and(|short| short.starts_with(['d', 'F', 'T']))
            || among(&method.to_ascii_uppercase(), "POST PUT PATCH DELETE")
    };
    among(name, "curl wget http https xh") && words.iter().any(sends)
}

/// Whether it leaves something running in the background.
pub fn goes_on(reading: &Reading, arguments: &str) -> bool {
    if reading.lines.is_empty()
        || !arguments.contains('&') && !arguments.contains("background") && !arguments.contains("\\u0026")
    {
        return false;
    }
    let arguments: serde_json::Value = serde_json::from_str(arguments).unwrap_or_default();
    let is_told_to = ["run_in_background", "is_background", "background"].iter().any(|key| arguments[key] == true);
    let lines = reading.lines.iter().filter_map(|pointer| arguments.pointer(pointer)?.as_str());
    let inner = commands(reading).filter(|words| among(program(words), "sh bash zsh")).flatten().map(String::as_str);
    is_told_to || lines.chain(inner).any(has_job)
}

/// Whether the line has an `&` by itself, outside quotes.
fn has_job(line: &str) -> bool {
    let (bytes, mut quote, mut is_escaped) = (line.as_bytes(), None, false);
    // The quotes in a here-document need not pair up, and its code is full of `&name`.
    let has_document = line.contains("<<");
    bytes.iter().enumerate().any(|(at, &byte)| {
        match (quote, byte) {
            _ if std::mem::take(&mut is_escaped) => {}
            (None | Some(b'"'), b'\\') => is_escaped = true,
            (None, b'"' | b'\'') if !has_document => quote = Some(byte),
            (Some(open), _) if open == byte => quote = None,
            (None, b'&') => {
                let (previous, next) = (bytes[..at].last().unwrap_or(&b' '), bytes.get(at + 1).unwrap_or(&b' '));
                return !b"&<>|".contains(previous)
                    && !b"&>".contains(next)
                    && (!has_document || b" \n)".contains(next));
            }
            _ => {}
        }
        false
    })
}
