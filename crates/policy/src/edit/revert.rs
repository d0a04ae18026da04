//! Taking back one edit after others have been made. Only the tools and keys that it changed are put back, so whatever
//! was written elsewhere in the file since then stays.

use std::collections::{BTreeSet, HashMap, HashSet};

use toolbooth_core::text::{decode, encode};

use super::error::EditError;
use super::splice::Source;
use crate::read::{Node, Value, json};
use crate::{Dialect, parse};

/// `now` without the edit that made `after` of `before`.
pub fn revert(before: &[u8], after: &[u8], now: &[u8]) -> Result<Vec<u8>, EditError> {
    if now == after {
        return Ok(before.to_vec());
    }
    let read = |file| match parse(file) {
        Ok(parsed) if parsed.dialect == Dialect::Json => Ok(Source::new(parsed.text)),
        _ => Err(EditError::Changed),
    };
    let (before, after, mut source) = (read(before)?, read(after)?, read(now)?);
    put_back(&mut source, &before, &after, &[])?;
    let had_tools = source.find(&["tools"]).is_some();
    source.ensure_object(&[], "tools");
    put_back(&mut source, &before, &after, &["tools"])?;
    put_back_hidden(&mut source, &before, &after);
    for (key, empty) in [("tools", "{}"), ("hide", "[]")] {
        let is_empty = source.find(&[key]).is_some_and(|node| source.text.get(node.span) == Some(empty));
        if is_empty && (before.find(&[key]).is_none() || (key == "tools" && !had_tools)) {
            source.remove(&[], key);
        }
    }
    let (_, encoding) = decode(now).ok_or(EditError::Changed)?;
    let reverted = encode(&source.text, encoding);
    parse(&reverted).map(|_| reverted).map_err(|_| EditError::Changed)
}

/// A member's value as it is written, and as it reads.
#[derive(PartialEq)]
struct Written {
    text: String,
    json: String,
}

fn members(source: &Source, path: &[&str]) -> HashMap<String, Written> {
    let object = source.find(path);
    let all = object.iter().flat_map(Node::members);
    let own = all.filter(|member| !path.is_empty() || !matches!(member.key.as_str(), "tools" | "hide"));
    let written = |node: &Node| Written {
        text: source.text.get(node.span.clone()).unwrap_or_default().into(),
        json: node.to_json(),
    };
    own.map(|member| (member.key.clone(), written(&member.node))).collect()
}

fn put_back(source: &mut Source, before: &Source, after: &Source, path: &[&str]) -> Result<(), EditError> {
    let (was, became, is) = (members(before, path), members(after, path), members(source, path));
    let changed: BTreeSet<&String> =
        was.keys().chain(became.keys()).filter(|key| was.get(*key) != became.get(*key)).collect();
    let is_untouched = |key: &&String| match (became.get(*key), is.get(*key)) {
        // Another layout loses nothing, but a new comment would be lost.
        (Some(became), Some(is)) => became == is || (became.json == is.json && !json::has_comments(&is.text)),
        (became, is) => became == is,
    };
    if !changed.iter().all(is_untouched) {
        return Err(EditError::Changed);
    }
    let missing: Vec<&str> = changed.iter().filter(|key| !is.contains_key(**key)).map(|key| key.as_str()).collect();
    if !missing.is_empty() {
        source.add(path, &missing, "{}");
    }
    let old = changed.iter().filter_map(|key| Some((key.as_str(), was.get(*key)?.text.as_str()))).collect();
    source.change_members(path, &old, |member, text: &&str| {
        member.text.truncate(member.text.len() - member.text.trim_start().len());
        member.text += text;
    });
    source.remove_members(path, |key| became.contains_key(key) && !was.contains_key(key));
    Ok(())
}

fn put_back_hidden(source: &mut Source, before: &Source, after: &Source) {
    let hidden = |source: &Source| -> HashSet<String> {
        let Some(Node { value: Value::List(items), .. }) = source.find(&["hide"]) else { return HashSet::new() };
        items.iter().map(Node::to_json).collect()
    };
    let (was, became, is) = (hidden(before), hidden(after), hidden(source));
    let shown: BTreeSet<_> = was.difference(&became).filter(|name| !is.contains(*name)).cloned().collect();
    if !shown.is_empty() {
        source.append(&[], "hide", &Vec::from_iter(shown));
    }
    source.remove_items(&["hide"], |item| became.contains(&item.to_json()) && !was.contains(&item.to_json()));
}
