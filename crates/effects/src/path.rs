//! Paths as text, with `/` between their parts. The host's own rules do not apply: a path may be another machine's.

pub fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/', ..] | [b'A'..=b'Z' | b'a'..=b'z', b':', b'/' | b'\\', ..])
}

pub fn join(folder: &str, path: &str) -> String {
    if is_absolute(path) { path.into() } else { format!("{}/{path}", folder.trim_end_matches('/')) }
}

pub fn with_home(path: &str, home: &str) -> String {
    match path.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with(['/', '\\']) => format!("{home}{rest}"),
        _ => path.into(),
    }
}

/// As Windows would take it in that folder. Nothing for `C:name`, which starts in a folder that is not known.
pub fn as_on_windows(text: &str, folder: &str) -> Option<String> {
    let own_drive = folder.get(..2).filter(|start| start.ends_with(':') && lacks_only_its_drive(text));
    let text = format!("{}{text}", own_drive.unwrap_or_default()).replace('\\', "/");
    let text = match text.strip_prefix("//?/").or(text.strip_prefix("//./")) {
        Some(rest) => rest
            .strip_prefix("UNC/")
            .map_or_else(|| if is_absolute(rest) { rest.into() } else { text.clone() }, |share| format!("//{share}")),
        None => text,
    };
    let (drive, rest) = match *text.as_bytes() {
        // Git Bash's spelling of a drive.
        [b'/', drive, b'/', ..] | [b'/', drive] | [drive, b':', b'/', ..] | [drive, b':']
            if drive.is_ascii_alphabetic() =>
        {
            (format!("{}:/", drive.to_ascii_uppercase() as char), text[2..].trim_start_matches('/'))
        }
        [_, b':', ..] => return None,
        _ => (String::new(), text.as_str()),
    };
    // It drops the dots and spaces at the end of a name, and `name:stream` is a part of `name`.
    let plain = |name| match name {
        "." | ".." => name,
        _ => str::split(name, ':').next().unwrap_or(name).trim_end_matches(['.', ' ']),
    };
    Some(drive + &rest.split('/').map(plain).collect::<Vec<_>>().join("/"))
}

/// Other paths that start with one `/` may be Git Bash's or a container's.
fn lacks_only_its_drive(text: &str) -> bool {
    const AT_THE_TOP: [&str; 5] = ["Users", "Windows", "ProgramData", "Program Files", "Program Files (x86)"];
    let first = text.split(['/', '\\']).nth(1).unwrap_or_default();
    text.starts_with('\\') && (text.len() == 1 || !first.is_empty())
        || text.starts_with('/') && AT_THE_TOP.iter().any(|name| name.eq_ignore_ascii_case(first))
}

/// With no `.`, `..` or doubled slash. On Windows a share keeps its two, and `..` does not lead out of it.
pub fn normal(path: &str) -> String {
    let mut parts = path.split('/');
    let first = parts.next().unwrap_or_default();
    let (drive, fixed) = if cfg!(windows) && path.starts_with("//") { ("/", 2) } else { (first, 0) };
    let mut kept = Vec::new();
    for part in parts {
        match part {
            "" | "." => {}
            ".." if kept.len() > fixed => drop(kept.pop()),
            ".." => {}
            _ => kept.push(part),
        }
    }
    format!("{drive}/{}", kept.join("/"))
}

pub fn name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

pub fn parent(path: &str) -> Option<&str> {
    let cut = path.trim_end_matches('/').rfind('/')?;
    Some(if path[..cut].contains('/') { &path[..cut] } else { &path[..=cut] })
}

/// The path itself, and then each folder around it.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| parent(path))
}

/// The rest of `path` if it is `folder` or lies below it.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/')).filter(|_| !folder.is_empty())?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

pub fn is_within(path: &str, folder: &str) -> bool {
    below(path, folder).is_some()
}

pub fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?']) || text.split_once('[').is_some_and(|(_, rest)| rest.contains(']'))
}

/// The folder before a pattern's first wildcard, and the rest.
pub fn split_pattern(pattern: &str) -> (&str, &str) {
    let wild = pattern.find(['*', '?', '[']).unwrap_or(pattern.len());
    match pattern[..wild].rfind('/') {
        Some(cut) => (&pattern[..cut.max(1)], &pattern[cut + 1..]),
        None => ("", pattern),
    }
}

/// Whether `text` fits a pattern with `*`, `?` and `[a-z]`. What is too long to try in bounded time is taken to fit.
pub fn matches(pattern: &str, text: &str) -> bool {
    let (pattern, text) = (pattern.as_bytes(), text.as_bytes());
    let (mut at, mut taken, mut star) = (0, 0, None);
    let mut steps = 64 * (pattern.len() + text.len());
    while taken < text.len() {
        let Some(left) = steps.checked_sub(1) else { return true };
        steps = left;
        let width = match pattern.get(at) {
            Some(b'*') => {
                at += 1;
                star = Some((at, taken));
                continue;
            }
            Some(b'[') => class(&pattern[at..], text[taken]),
            Some(&byte) => (byte == b'?' || byte == text[taken]).then_some(1),
            None => None,
        };
        match (width, star) {
            (Some(width), _) => (at, taken) = (at + width, taken + 1),
            (None, Some((after, from))) => (at, taken, star) = (after, from + 1, Some((after, from + 1))),
            (None, None) => return false,
        }
    }
    pattern[at..].iter().all(|&byte| byte == b'*')
}

/// The length of the class that `pattern` starts with, if it holds `byte`.
fn class(pattern: &[u8], byte: u8) -> Option<usize> {
    let Some(end) = pattern.iter().take(64).skip(2).position(|&byte| byte == b']').map(|end| end + 2) else {
        return (byte == b'[').then_some(1);
    };
    let is_negated = matches!(pattern[1], b'!' | b'^');
    let set = &pattern[1 + usize::from(is_negated)..end];
    let holds =
        set.contains(&byte) || set.windows(3).any(|range| range[1] == b'-' && (range[0]..=range[2]).contains(&byte));
    (holds != is_negated).then_some(end + 1)
}

/// The path of a `file:` URL. Any other text stays as it is.
pub fn without_scheme(text: &str) -> String {
    let is_url = text.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("file:/"));
    let Some(rest) = text.get(5..).filter(|_| is_url) else { return text.into() };
    let rest = rest.strip_prefix("//").map_or(rest, |rest| rest.trim_start_matches("localhost"));
    let path = percent_encoding::percent_decode_str(rest).decode_utf8_lossy();
    // A drive follows the slash.
    path.strip_prefix('/').filter(|rest| rest.get(1..3) == Some(":/")).unwrap_or(&path).into()
}
