//! Writes a server's first policy. `rules` decides what each tool gets, and this file lays it out.
//!
//! Comments hold only our own words. A server's text appears in JSON strings and nowhere else.

mod rules;

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use toolbooth_core::profile::Preset;

use crate::Assessment;
use crate::tool::name_of;
use rules::{Group, Rule};
use toolbooth_core::hidden::is_invisible;

/// The same in every preset. A call that does not fit its schema is the model's to mend, so the user is not asked.
const GUARDS: &str = r#"{ "schema": "deny", "changed_tool": "ask", "loop": "ask", "secrets": "ask", "flow": "ask" }"#;

/// A commented JSON policy for these definitions, each with its assessment as the user may have overruled it.
pub fn recommend<'a>(preset: Preset, tools: impl IntoIterator<Item = (&'a Value, &'a Assessment)>) -> String {
    let mut chosen: HashMap<&str, Rule> = HashMap::new();
    // A tool with no usable name is left unlisted, and so asks.
    for (definition, assessment) in tools.into_iter().filter(|(definition, _)| !name_of(definition).trim().is_empty()) {
        let rule = rules::of(preset, definition, assessment);
        let name = name_of(definition);
        let rule = match chosen.remove(name) {
            Some(earlier) if earlier != rule => rules::for_ambiguous(earlier, rule),
            _ => rule,
        };
        chosen.insert(name, rule);
    }
    let mut groups: BTreeMap<Group, BTreeMap<&str, Value>> = BTreeMap::new();
    for (name, rule) in chosen {
        groups.entry(rule.group).or_default().insert(name, rule.body);
    }

    let state = match groups.is_empty() {
        true => "for a server that has listed no tools yet",
        false => "fitted to this server's tools",
    };
    let mut text = format!("// The {preset} preset, {state}. Edit it freely.\n{{\n  \"version\": \"1\",\n");
    if preset == Preset::Observe {
        text += "  \"mode\": \"observe\", // Nothing is stopped: the history shows what would have been.\n";
    }
    text += "  \"default\": \"ask\", // For tools that are not listed below.\n";
    text += &format!("  \"guards\": {GUARDS},\n");
    if let Some(hidden) = groups.remove(&Group::Hidden) {
        text += &format!("  // {}\n  \"hide\": {},\n", Group::Hidden.comment(), inline(&hidden.into_keys().collect()));
    }
    let sections = groups.iter().map(|(group, tools)| {
        let entries: Vec<_> = tools.iter().map(|(name, body)| entry(name, body)).collect();
        format!("\n    // {}\n{}", group.comment(), entries.join(",\n"))
    });
    text + &format!("  \"tools\": {{{}\n  }}\n}}\n", sections.collect::<Vec<_>>().join(",\n"))
}

/// On one line where it fits, and otherwise with a line for each key and each further condition.
fn entry(name: &str, body: &Value) -> String {
    let (name, short) = (string(name), inline(body));
    let Some(fields) = body.as_object().filter(|_| short.len() > 100) else { return format!("    {name}: {short}") };
    let field = |(key, value): (&String, &Value)| match value.as_array().filter(|items| items.len() > 1) {
        Some(items) => format!(
            "      {}: [\n        {}\n      ]",
            string(key),
            items.iter().map(inline).collect::<Vec<_>>().join(",\n        ")
        ),
        None => format!("      {}: {}", string(key), inline(value)),
    };
    format!("    {name}: {{\n{}\n    }}", fields.iter().map(field).collect::<Vec<_>>().join(",\n"))
}

fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => string(text),
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) if !fields.is_empty() => {
            let fields: Vec<_> =
                fields.iter().map(|(key, value)| format!("{}: {}", string(key), inline(value))).collect();
            format!("{{ {} }}", fields.join(", "))
        }
        other => other.to_string(),
    }
}

/// A JSON string in which an editor shows every character.
fn string(text: &str) -> String {
    let mut escaped = String::new();
    for letter in Value::from(text).to_string().chars() {
        if is_invisible(letter) {
            escaped.extend(letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            escaped.push(letter);
        }
    }
    escaped
}
