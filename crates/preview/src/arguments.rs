//! A call's values, each with what it is for.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Map, Value, json};
use toolbooth_disk::RealDisk;
use toolbooth_effects::{Disk, Place};
use toolbooth_risk::{Declared, Role, declared_arguments};

use super::subject::Subject;

const MOST_BYTES: usize = 4 << 20;
const MOST_VALUES: usize = 4096;
const LONGEST_KEY: usize = 256;
pub const CONTENT: &[&str] = &["content", "contents", "text", "filetext", "data"];
pub const OLD: &[&str] = &["oldtext", "oldstring", "oldstr", "search", "find", "old"];
pub const NEW: &[&str] = &["newtext", "newstring", "newstr", "replace", "replacement", "new"];

pub struct Arguments {
    pub tree: Value,
    pub values: Vec<Argument>,
    pub declared: Vec<Declared>,
}

/// A string, a number or a boolean.
pub struct Argument {
    /// As a policy writes it: `args.paths.*`.
    pub path: String,
    /// Its key or its list's, as `plain` spells it.
    pub name: String,
    pub value: Value,
    pub role: Option<Role>,
    pub is_local: bool,
}

/// `old_text` and `oldText` alike are `oldtext`.
pub fn plain(key: &str) -> String {
    key.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
}

impl Argument {
    pub fn text(&self) -> String {
        self.value.as_str().map_or_else(|| self.value.to_string(), String::from)
    }

    /// Its name, unless it is inside another argument.
    pub fn top(&self) -> Option<&str> {
        self.path.strip_prefix("args.").filter(|name| !name.contains('.'))
    }

    pub fn is(&self, names: &[&str]) -> bool {
        names.contains(&self.name.as_str())
    }

    fn is_prose(&self) -> bool {
        [CONTENT, OLD, NEW, &["body", "message", "description", "title"]].iter().any(|names| self.is(names))
    }
}

impl Arguments {
    /// `None` when they are too many to go through.
    pub fn read(subject: &Subject) -> Option<Self> {
        let text =
            Some(subject.arguments).filter(|text| text.len() <= MOST_BYTES && commas(text) <= 2 * MOST_VALUES)?;
        let tree: Value = if text.trim().is_empty() { json!({}) } else { serde_json::from_str(text).ok()? };
        let mut values = Vec::new();
        let schema = gather(&tree, "args", "", &mut values)?;
        let declared = subject.definition.map(declared_arguments).unwrap_or_default();
        // An argument that the definition lacks is judged by its name.
        let guessed = declared_arguments(&json!({"name": subject.tool, "inputSchema": schema}));
        for argument in &mut values {
            if let Some(known) =
                declared.iter().chain(&guessed).find(|known| known.path.as_ref() == Some(&argument.path))
            {
                (argument.role, argument.is_local) = (known.role, known.is_local);
            }
            let is_absolute = argument.value.as_str().is_some_and(|text| absolute(text).is_some());
            if argument.role.is_none() && is_absolute && !argument.is_prose() {
                (argument.role, argument.is_local) = (Some(Role::Path), true);
            }
        }
        Some(Self { tree, values, declared })
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Argument> {
        self.values.iter().filter(move |argument| argument.role == Some(role))
    }

    pub fn named(&self, names: &'static [&str]) -> impl Iterator<Item = &Argument> {
        self.values.iter().filter(move |argument| argument.is(names))
    }
}

/// Those outside strings. They are counted first, since a value takes many times the memory of its text.
fn commas(json: &str) -> usize {
    let (mut is_inside, mut is_escaped) = (false, false);
    let counts = |&byte: &u8| {
        is_inside ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        byte == b',' && !is_inside
    };
    json.bytes().filter(counts).count()
}

/// Collects the values, and returns a schema that they fit. The parser has bounded the depth.
fn gather(value: &Value, path: &str, key: &str, found: &mut Vec<Argument>) -> Option<Value> {
    Some(match value {
        Value::Null => json!({}),
        Value::Object(members) => {
            let mut properties = Map::new();
            for (key, member) in members {
                if key.len() > LONGEST_KEY || members.len() > MOST_VALUES {
                    return None;
                }
                properties.insert(key.clone(), gather(member, &format!("{path}.{key}"), key, found)?);
            }
            json!({"type": "object", "properties": properties})
        }
        Value::Array(items) => {
            let (path, mut first) = (format!("{path}.*"), None);
            for item in items {
                first.get_or_insert(gather(item, &path, key, found)?);
            }
            json!({"type": "array", "items": first})
        }
        _ if found.len() == MOST_VALUES => return None,
        _ => {
            found.push(Argument {
                path: path.into(),
                name: plain(key),
                value: value.clone(),
                role: None,
                is_local: false,
            });
            json!({"type": if value.is_string() { "string" } else { "number" }})
        }
    })
}

/// A path that starts from the root, from `~` or with `file://`.
pub fn absolute(text: &str) -> Option<PathBuf> {
    if text.contains('\n') {
        None
    } else if text.starts_with("file://") {
        url::Url::parse(text).ok()?.to_file_path().ok()
    } else if let Ok(rest) = Path::new(text).strip_prefix("~") {
        Some(std::env::home_dir()?.join(rest))
    } else {
        Path::new(text).is_absolute().then(|| text.into())
    }
}

/// With `~` for the home folder.
pub fn short(path: &Path) -> String {
    match std::env::home_dir().and_then(|home| path.strip_prefix(home).ok()) {
        Some(rest) => Path::new("~").join(rest).display().to_string(),
        None => path.display().to_string(),
    }
}

/// With links followed as far as the path exists. Nothing where that cannot be seen, or must not be looked at.
pub fn followed(path: &Path) -> Option<PathBuf> {
    RealDisk::new(Duration::ZERO).real(&Place::spell(path)).map(Into::into)
}

pub fn real(path: &Path) -> PathBuf {
    followed(path).unwrap_or_else(|| path.into())
}
