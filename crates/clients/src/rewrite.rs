//! Turns an entry into a `connect` entry and back. Each result is read again, and dropped unless it says what was meant.

use serde_json::Value;

use crate::document::{Document, New, Node, Splice};
use crate::entry::{self, CLIENT_CREDENTIAL_KEYS, CommandLine, Entry, HEADER_KEYS, Kind, URL_KEYS, transport};

/// Clients refuse these beside a command.
const OTHER_REMOTE_KEYS: [&str; 7] = ["type", "transport", "bearer_token", "oauth", "oauth_resource", "auth", "scopes"];

pub(crate) enum Rewrite<'a> {
    /// Puts these words, from the launcher to the last flag, before a command or in place of a URL.
    Wrap(Vec<String>),
    /// Takes them away again, along with an `args` that held nothing else and was not there before.
    Unwrap { drop_empty_args: bool },
    /// Brings back the URL and headers that the entry under these keys had in a backup.
    Revert(&'a Document, &'a [String]),
    /// Changes one word of a command line.
    Replace { at: usize, word: &'a str },
}

/// Absent if the entry's layout is beyond these edits.
pub(crate) fn rewrite(document: &Document, entry: &Entry, rewrite: &Rewrite) -> Option<Document> {
    let node = document.root.at(&entry.keys)?;
    let words = |node| -> Option<Vec<String>> {
        CommandLine::of(node)?.words().iter().map(|word| word.scalar().map(String::from)).collect()
    };
    let (edited, meant) = match (rewrite, &entry.kind) {
        (Rewrite::Wrap(lead), Kind::Local(command)) => {
            let all = [lead, &["--".to_owned()][..], command].concat();
            (document.edited(wrap(document, &CommandLine::of(node)?, &all)?)?, Some(all))
        }
        (Rewrite::Wrap(lead), Kind::Remote(_)) => (wrap_remote(document, &entry.keys, lead)?, Some(lead.clone())),
        (Rewrite::Unwrap { drop_empty_args }, Kind::Connect(connect)) => {
            let splices = unwrap(document, &CommandLine::of(node)?, connect.command.len(), *drop_empty_args)?;
            (document.edited(splices)?, Some(connect.command.clone()))
        }
        (Rewrite::Revert(backup, keys), Kind::Connect(_)) => {
            (revert(document, &entry.keys, backup, transport(backup.root.at(keys)?))?, None)
        }
        (Rewrite::Replace { at, word }, Kind::Connect(_)) => {
            let mut meant = words(node)?;
            *meant.get_mut(*at)? = (*word).into();
            let splice = document.replace(CommandLine::of(node)?.words().get(*at)?, New::Text(word));
            (document.edited(vec![splice])?, Some(meant))
        }
        _ => return None,
    };
    let after = edited.root.at(&entry.keys)?;
    let as_meant = match rewrite {
        Rewrite::Revert(backup, keys) => {
            entry::read(Vec::new(), after)?.kind == entry::read(Vec::new(), backup.root.at(keys)?)?.kind
        }
        _ => words(after) == meant,
    };
    (as_meant && the_rest(document, &entry.keys) == the_rest(&edited, &entry.keys)).then_some(edited)
}

/// All that the file says, but for how this entry reaches its server.
fn the_rest(document: &Document, keys: &[String]) -> Option<Value> {
    let mut meaning = document.root.meaning();
    let entry = keys.iter().try_fold(&mut meaning, |value, key| value.get_mut(key))?.as_object_mut()?;
    entry.retain(|key, _| !is_remote_key(key) && !["command", "cmd", "args"].contains(&key.as_str()));
    Some(meaning)
}

fn is_remote_key(key: &str) -> bool {
    [&URL_KEYS[..], &HEADER_KEYS, &CLIENT_CREDENTIAL_KEYS, &OTHER_REMOTE_KEYS].iter().any(|keys| keys.contains(&key))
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
    let url = URL_KEYS.into_iter().find(|key| map.get(key).is_some())?;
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
    let remote = was.members().iter().filter(|member| is_remote_key(&member.key));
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
