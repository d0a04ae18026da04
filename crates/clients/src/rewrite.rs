//! Turns an entry into a `connect` entry and back. Each result is read again, and dropped unless it says what was meant.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::document::{Document, Member, New, Node, Splice};
use crate::entry::{
    self, CLIENT_CREDENTIAL_KEYS, CommandLine, ENVIRONMENT_KEYS, Entry, HEADER_KEYS, HELPER_KEYS, Kind, URL_KEYS,
    transport,
};

/// Clients refuse these beside a command.
const OTHER_REMOTE_KEYS: [&str; 8] =
    ["client_id", "type", "transport", "bearer_token", "oauth", "oauth_resource", "auth", "scopes"];

pub(crate) enum Rewrite {
    /// Puts these words, from the launcher to the last flag, before a command or in place of a URL.
    Wrap(Vec<String>),
    /// Takes them away again, along with an `args` that held nothing else and was not there before.
    Unwrap { drop_empty_args: bool },
    /// Brings back the URL and headers that the entry under these keys had in a backup.
    Revert(Box<Document>, Vec<String>),
    /// Changes one word of a command line.
    Replace { at: usize, word: String },
    /// Changes the command that a `connect` entry runs, and the values of some of its variables.
    Run { command: Vec<String>, variables: BTreeMap<String, String> },
    /// Takes the whole entry out.
    Delete,
}

/// Absent if the layout of any of the entries is beyond these edits.
pub(crate) fn rewrite(document: &Document, edits: &[(&Entry, Rewrite)]) -> Option<Document> {
    // Local entries are edited in one go, since a large file is slow to parse and its client may write it any moment.
    let mut splices = Vec::new();
    for (entry, rewrite) in edits {
        let line = CommandLine::of(document.root.at(&entry.keys)?);
        match (rewrite, &entry.kind) {
            (Rewrite::Wrap(lead), Kind::Local(command)) => {
                splices.extend(wrap(document, &line?, &joined(lead, command))?)
            }
            (Rewrite::Unwrap { drop_empty_args }, Kind::Connect(connect)) => {
                splices.extend(unwrap(document, &line?, connect.command.len(), *drop_empty_args)?);
            }
            (Rewrite::Replace { at, word }, _) => {
                splices.push(document.replace(line?.words().get(*at)?, New::Text(word)))
            }
            _ => {}
        }
    }
    let mut edited = document.edited(splices)?;
    for (entry, rewrite) in edits {
        edited = match (rewrite, &entry.kind) {
            (Rewrite::Wrap(lead), Kind::Remote(_)) => wrap_remote(&edited, &entry.keys, lead)?,
            (Rewrite::Revert(backup, keys), _) => {
                revert(&edited, &entry.keys, backup, transport(backup.root.at(keys)?))?
            }
            (Rewrite::Run { command, variables }, _) => {
                if entry.command() != command {
                    edited = set_words(&edited, &entry.keys, &running(document, entry, command)?)?;
                }
                set_variables(&edited, &entry.keys, variables)?
            }
            (Rewrite::Delete, _) => {
                let (name, above) = entry.keys.split_last()?;
                let section = edited.root.at(above)?;
                edited.edited(edited.remove(section, section.member(name)?))?
            }
            _ => edited,
        };
    }
    let as_meant = edits.iter().all(|(entry, rewrite)| is_as_meant(document, &edited, entry, rewrite) == Some(true));
    (as_meant && the_rest(document, edits)? == the_rest(&edited, edits)?).then_some(edited)
}

fn joined(lead: &[String], command: &[String]) -> Vec<String> {
    [lead, &["--".to_owned()], command].concat()
}

/// All the words of a `connect` entry, with another command after its `--`.
fn running(document: &Document, entry: &Entry, command: &[String]) -> Option<Vec<String>> {
    let words = CommandLine::of(document.root.at(&entry.keys)?)?.words();
    let lead = words.get(..words.len().checked_sub(entry.connect()?.command.len())?)?;
    lead.iter().map(|word| word.scalar().map(String::from)).chain(command.iter().cloned().map(Some)).collect()
}

/// The program stays. The list's last item stays in place too, since an empty list would forget its layout.
fn set_words(document: &Document, keys: &[String], words: &[String]) -> Option<Document> {
    fn list<'a>(document: &'a Document, keys: &[String]) -> Option<&'a Member> {
        CommandLine::of(document.root.at(keys)?)?.list
    }
    let has_program = CommandLine::of(document.root.at(keys)?)?.program.is_some();
    let (last, others) = words.get(usize::from(has_program)..)?.split_last()?;
    let items = list(document, keys)?.node.items()?;
    let cut = document.remove_first(list(document, keys)?, items.len().checked_sub(1)?)?;
    let shorter = document.edited(vec![cut, document.replace(items.last()?, New::Text(last))])?;
    let others: Vec<_> = others.iter().map(|word| New::Text(word)).collect();
    shorter.edited(vec![shorter.prepend(&list(&shorter, keys)?.node, &others)])
}

fn set_variables(document: &Document, keys: &[String], variables: &BTreeMap<String, String>) -> Option<Document> {
    let holder = CommandLine::of(document.root.at(keys)?)?.map;
    let members = ENVIRONMENT_KEYS.iter().filter_map(|key| holder.get(key)).flat_map(Node::members);
    let replace = |member: &Member| Some(document.replace(&member.node, New::Text(variables.get(&member.key)?)));
    document.edited(members.filter_map(replace).collect())
}

fn is_as_meant(before: &Document, after: &Document, entry: &Entry, rewrite: &Rewrite) -> Option<bool> {
    let words = |document: &Document| -> Option<Vec<String>> {
        let line = CommandLine::of(document.root.at(&entry.keys)?)?;
        line.words().iter().map(|word| word.scalar().map(String::from)).collect()
    };
    let kind = |document: &Document, keys| Some(entry::read(Vec::new(), document.root.at(keys)?)?.kind);
    let meant = match (rewrite, &entry.kind) {
        (Rewrite::Wrap(lead), Kind::Local(command)) => joined(lead, command),
        (Rewrite::Wrap(lead), _) => lead.clone(),
        (Rewrite::Unwrap { .. }, _) => entry.connect()?.command.clone(),
        (Rewrite::Replace { at, word }, _) => {
            let mut meant = words(before)?;
            meant.get_mut(*at)?.clone_from(word);
            meant
        }
        (Rewrite::Run { command, variables }, _) => {
            let mut meant = entry.surroundings.variables.clone();
            meant.extend(variables.clone());
            (entry::read(Vec::new(), after.root.at(&entry.keys)?)?.surroundings.variables == meant).then_some(())?;
            running(before, entry, command)?
        }
        (Rewrite::Delete, _) => return Some(after.root.at(&entry.keys).is_none()),
        (Rewrite::Revert(backup, keys), _) => return Some(kind(after, &entry.keys)? == kind(backup, keys)?),
    };
    Some(words(after)? == meant)
}

/// All that the file says, but for how these entries reach their servers.
fn the_rest(document: &Document, edits: &[(&Entry, Rewrite)]) -> Option<Value> {
    let mut meaning = document.root.meaning();
    for (entry, rewrite) in edits {
        if let Rewrite::Delete = rewrite {
            forget(&mut meaning, &entry.keys);
            continue;
        }
        let members = entry.keys.iter().try_fold(&mut meaning, |value, key| match value {
            Value::Array(items) => items.get_mut(key.parse::<usize>().ok()?),
            map => map.get_mut(key),
        });
        let members = members?.as_object_mut()?;
        // `is_as_meant` has compared its variables.
        if let Rewrite::Run { .. } = rewrite {
            members.retain(|key, _| !ENVIRONMENT_KEYS.contains(&key.as_str()));
        }
        members.retain(|key, _| !is_remote_key(key) && !["command", "cmd", "args"].contains(&key.as_str()));
    }
    Some(meaning)
}

/// Also forgets a section that this leaves empty, since TOML and YAML then write it as nothing.
fn forget(meaning: &mut Value, keys: &[String]) {
    let (Some((key, below)), Some(members)) = (keys.split_first(), meaning.as_object_mut()) else { return };
    let Some(inner) = members.get_mut(key) else { return };
    forget(inner, below);
    if below.is_empty() || inner.as_object().is_none_or(serde_json::Map::is_empty) {
        members.remove(key);
    }
}

fn is_remote_key(key: &str) -> bool {
    [&URL_KEYS[..], &HEADER_KEYS, &CLIENT_CREDENTIAL_KEYS, &HELPER_KEYS, &OTHER_REMOTE_KEYS]
        .iter()
        .any(|keys| keys.contains(&key))
}

/// `all` ends with the words that are there already, which keep their text.
fn wrap(document: &Document, line: &CommandLine, all: &[String]) -> Option<Vec<Splice>> {
    let kept = line.list.and_then(|list| list.node.items()).map_or(0, <[Node]>::len);
    let mut new: Vec<New> = all.get(..all.len().checked_sub(kept)?)?.iter().map(|word| New::Text(word)).collect();
    let Some(program) = line.program else { return Some(vec![document.prepend(&line.list?.node, &new)]) };
    if let Some(last @ New::Text(_)) = new.last_mut()
        && matches!(*last, New::Text(text) if program.node.scalar() == Some(text))
    {
        *last = New::Copy(document, &program.node);
    }
    let (launcher, arguments) = new.split_first()?;
    let arguments = match line.list {
        Some(list) => document.prepend(&list.node, arguments),
        None => document.insert_after(line.map, program, "args", New::List(arguments)),
    };
    Some(vec![document.replace(&program.node, *launcher), arguments])
}

/// Keeps the last `length` words.
fn unwrap(document: &Document, line: &CommandLine, length: usize, drop_empty_args: bool) -> Option<Vec<Splice>> {
    let (list, words) = (line.list?, line.words());
    let ours = words.len().checked_sub(length)?;
    let Some(program) = line.program else { return Some(vec![document.remove_first(list, ours)?]) };
    let mut splices = match length == 1 && drop_empty_args {
        true => document.remove(line.map, list),
        false => vec![document.remove_first(list, ours)?],
    };
    splices.push(document.replace(&program.node, New::Copy(document, words.get(ours)?)));
    Some(splices)
}

fn wrap_remote(document: &Document, keys: &[String], lead: &[String]) -> Option<Document> {
    let map = transport(document.root.at(keys)?);
    let url = URL_KEYS.into_iter().find(|key| map.given(key).is_some())?;
    let words: Vec<New> = lead.iter().map(|word| New::Text(word)).collect();
    let (program, arguments) = words.split_first()?;
    let is_opencode = map.get("type").and_then(Node::scalar) == Some("remote");
    let mut members = match url {
        _ if is_opencode => vec![("command", New::List(&words))],
        "uri" => vec![("cmd", *program), ("args", New::List(arguments))],
        _ => vec![("command", *program), ("args", New::List(arguments))],
    };
    members.extend(map.get("type").map(|_| ("type", New::Text(if is_opencode { "local" } else { "stdio" }))));
    exchange(document, keys, url, &members, is_remote_key)
}

fn revert(document: &Document, keys: &[String], backup: &Document, was: &Node) -> Option<Document> {
    let line = CommandLine::of(document.root.at(keys)?)?;
    // Of a repeated key, only the one that the client used comes back.
    let counts = |member: &Member| was.member(&member.key).is_some_and(|last| std::ptr::eq(last, member));
    let remote = was.members().iter().filter(|member| is_remote_key(&member.key) && counts(member));
    let members: Vec<_> = remote.map(|member| (member.key.as_str(), New::Copy(backup, &member.node))).collect();
    let anchor = &line.program.or(line.list)?.key;
    exchange(document, keys, anchor, &members, |key| ["command", "cmd", "args", "type"].contains(&key))
}

/// Sets the members, new ones after `anchor`, and removes the others that `goes` picks.
///
/// One edit at a time, since neighbours share their commas.
fn exchange(
    document: &Document,
    keys: &[String],
    anchor: &str,
    members: &[(&str, New)],
    goes: impl Fn(&str) -> bool,
) -> Option<Document> {
    let mut document = document.clone();
    for (key, new) in members.iter().rev() {
        let map = transport(document.root.at(keys)?);
        let splice = match map.get(key) {
            Some(node) => document.replace(node, *new),
            None => document.insert_after(map, map.member(anchor)?, key, *new),
        };
        document = document.edited(vec![splice])?;
    }
    let goes = |key: &str| goes(key) && members.iter().all(|(kept, _)| *kept != key);
    for _ in 0..transport(document.root.at(keys)?).members().len() {
        let map = transport(document.root.at(keys)?);
        let Some(member) = map.members().iter().rfind(|member| goes(&member.key)) else { break };
        document = document.edited(document.remove(map, member))?;
    }
    Some(document)
}
