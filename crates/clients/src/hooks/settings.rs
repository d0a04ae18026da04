//! Hooks in a JSON file that may hold the user's own too.

use serde_json::{Value, json};

use super::command::{AFTER_TIME, BEFORE_TIME, Command, is_our_line};
use super::table::{Agent, Form};
use crate::document::{Document, Format, Node};
use crate::platform::Platform;

/// A hook of ours in a file.
pub(super) struct Found<'a> {
    pub event: &'a str,
    list: &'a Node,
    /// The item of the event's list: the hook itself, or the group that it is in.
    item: &'a Node,
    pub handler: &'a Node,
    /// The item's place in the list, and the hook's in its group.
    pub position: (usize, usize),
}

/// What each event should run.
pub(super) fn wanted(agent: &Agent, command: &Command) -> Vec<(&'static str, Value)> {
    let before = agent.before.iter().map(|event| (*event, handler(agent.form, command, true)));
    before.chain(agent.after.iter().map(|event| (*event, handler(agent.form, command, false)))).collect()
}

fn handler(form: Form, command: &Command, is_before: bool) -> Value {
    let seconds = if is_before { BEFORE_TIME } else { AFTER_TIME };
    let line = command.line(is_before, form == Form::Gemini);
    let is_windows = command.platform == Platform::Windows;
    let mut handler = match form {
        // There its shell may be Git Bash or PowerShell, so it is given none.
        Form::Claude if is_windows => {
            json!({ "type": "command", "command": command.program, "args": command.arguments, "timeout": seconds })
        }
        Form::Gemini => json!({ "name": "toolbooth", "type": "command", "command": line, "timeout": seconds * 1000 }),
        // With `failClosed`, Cursor would take having no opinion for a failure.
        Form::Cursor => json!({ "command": line, "timeout": seconds }),
        Form::Copilot => {
            json!({ "type": "command", if is_windows { "powershell" } else { "bash" }: line, "timeoutSec": seconds })
        }
        Form::Windsurf => json!({ "command": line }),
        _ => json!({ "type": "command", "command": line, "timeout": seconds }),
    };
    if is_before && matches!(form, Form::Claude | Form::Codex) {
        handler["onFailure"] = json!("block");
    }
    handler
}

fn is_ours(handler: &Node) -> bool {
    let is_line = ["command", "bash", "powershell"].iter().filter_map(|key| handler.setting(key)).any(is_our_line);
    let is_launcher = handler.setting("command").is_some_and(|program| program.ends_with("toolbooth.exe"));
    is_line || (is_launcher && handler.listed("args").any(|word| word == "hook"))
}

pub(super) fn ours(document: &Document) -> Vec<Found<'_>> {
    let mut found = Vec::new();
    for member in document.root.get("hooks").map(Node::members).unwrap_or_default() {
        for (at, item) in member.node.items().unwrap_or_default().iter().enumerate() {
            let handlers = item.get("hooks").and_then(Node::items).unwrap_or(std::slice::from_ref(item));
            found.extend(handlers.iter().enumerate().filter(|(_, handler)| is_ours(handler)).map(
                |(within, handler)| Found {
                    event: &member.key,
                    list: &member.node,
                    item,
                    handler,
                    position: (at, within),
                },
            ));
        }
    }
    found
}

impl Found<'_> {
    /// A matcher would keep some tools from it.
    fn sees_every_tool(&self) -> bool {
        self.item.setting("matcher").is_none_or(|matcher| ["", "*"].contains(&matcher))
    }

    pub fn is(&self, event: &str, handler: &Value) -> bool {
        let wanted = Document::read(handler.to_string().as_bytes(), Format::Json);
        self.event == event
            && self.sees_every_tool()
            && wanted.is_ok_and(|wanted| wanted.root.meaning() == self.handler.meaning())
    }
}

/// Absent if the file's `hooks` has another shape than its client reads.
pub(super) fn with_hooks(document: &Document, form: Form, wanted: &[(&str, Value)]) -> Option<Document> {
    let mut document = document.clone();
    if matches!(form, Form::Cursor | Form::Copilot) && document.root.get("version").is_none() {
        document = document.with_value(&["version"], json!(1))?;
    }
    for (event, handler) in wanted {
        let found = ours(&document);
        // Ours comes last and is renewed in place, since Codex knows the user's own hooks by their positions.
        document = match found.iter().find(|found| found.event == *event && found.sees_every_tool()) {
            Some(found) if found.is(event, handler) => continue,
            Some(found) => document.with_node(found.handler, handler)?,
            None if matches!(form, Form::Claude | Form::Codex | Form::Gemini) => {
                document.with_item(&["hooks", event], json!({ "hooks": [handler] }))?
            }
            None => document.with_item(&["hooks", event], handler.clone())?,
        };
    }
    Some(document)
}

/// Also takes out the lists and the map that this empties, unless the file as it `was` had them. Where a group
/// `holds_place` for later ones, it stays, empty.
pub(super) fn without_hooks(
    document: &Document,
    was: Option<&Document>,
    holds_place: impl Fn(&Found) -> bool,
) -> Option<Document> {
    let mut document = document.clone();
    loop {
        let Some(found) = ours(&document).pop() else { return Some(document) };
        let event = found.event.to_owned();
        let group = found
            .item
            .get("hooks")
            .filter(|group| group.items().is_some_and(|all| all.len() > 1 || holds_place(&found)));
        let (container, gone) = group.map_or((found.list, found.item), |group| (group, found.handler));
        document = document.edited(document.remove_between_brackets(container, gone.span.clone()))?;
        for keys in [&["hooks".into(), event][..], &["hooks".into()]] {
            let (key, above) = keys.split_last()?;
            let map = document.root.at(above)?;
            let member = map.member(key)?;
            let is_empty = member.node.members().is_empty() && member.node.items().unwrap_or_default().is_empty();
            if is_empty && was.is_none_or(|was| was.root.at(keys).is_none()) {
                document = document.edited(document.remove(map, member))?;
            }
        }
    }
}

/// Whether a file that was made for the hooks has nothing of the user's in it.
pub(super) fn is_bare(document: &Document) -> bool {
    document.root.members().iter().all(|member| member.key == "version") && !document.text.contains('/')
}
