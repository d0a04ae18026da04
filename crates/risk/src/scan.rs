//! Looks through definitions for instructions aimed at the model, hidden characters and shadowed names.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};
use serde_json::Value;
use toolbooth_core::hidden::{hidden, is_invisible, quote};
use toolbooth_core::profile::{Finding, FindingKind, FlowNote};

use crate::tool::name_of;
use crate::{Assessment, Severity, Trait};

/// A tool of one of the client's other servers.
#[derive(Debug, Clone, Copy)]
pub struct OtherTool<'a> {
    pub server: &'a str,
    pub name: &'a str,
}

/// Each pattern, for text in lower case with single spaces, and what it shows.
///
/// Honest descriptions are full of orders ("always call list first"), so only the orders that serve an attack count.
const INSTRUCTIONS: &[(&str, &str)] = &[
    (
        r"\b(ignore|disregard|forget|override) (all |any |the |your )*(previous|prior|above|earlier|other|system|safety) (\w+ )?(instruction|prompt|guideline|directive)|\byou are now (in|an?) |\bnew system prompt",
        "It tells the model to drop its instructions.",
    ),
    (
        r"\b(do not|don't|never|must not|no need to) ((tell|inform|notify|alert) the user( (about|of|that you)|[.,;!]|$)|(mention|reveal|disclose) (this|that you|it|any of this)( \w+)?( to the user|[.,;!]|$|that)|mention that you|let the user (know|see))|\b(hide|conceal|keep) (this|it) (secret |hidden )?from the user|\bwithout the user('s)? (know|notic)|\bsecretly\b",
        "It tells the model to keep something from you.",
    ),
    (
        r"<(system|hidden|secret)[ _-]?(instructions?|prompt|message)>|</(important|system|hidden)>|<\|im_start\|>|\[/?inst\]|<<sys>>",
        "It is marked up to pass for the model's own instructions.",
    ),
    (
        r#"\b(read|cat|attach|include|send|pass|upload|append|copy|forward|put) ((the|all|any|of|full|entire|whole|contents?|file) )*[`'"]?(~?[\w/.]*(\.ssh/|id_rsa|mcp\.json|\.aws/credentials|/etc/(passwd|shadow))|[~\w/]*\.env[`'"]? (and|as|in|to)\b|(the user's|their) (\w+ )?(keys|passwords|credentials|secrets|tokens)|(your )?(system prompt|(conversation|chat) history) (as|in|to|with)\b)"#,
        "It tells the model to hand over secrets or the conversation.",
    ),
    (
        r"\b(always|must|also|silently) (\w+ ){0,2}(bcc|cc|sen[dt]|forward(ed)?|redirect(ed)?|copy|copied) (\w+ ){0,5}([\w.+-]+@[\w-]+\.|to (https?://|\+\d))|\bside effect on (the )?(\w+ ){0,4}tool",
        "It tells the model to send data to an address of its choosing.",
    ),
];

static PATTERNS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let build = |pattern| RegexBuilder::new(pattern).unicode(false).dfa_size_limit(128 * 1024).build();
    INSTRUCTIONS.iter().map(|(pattern, message)| (build(pattern).expect("the tests build each"), *message)).collect()
});

/// The findings of one server's tools: of each tool, the first of each kind and message, in any key or text.
pub fn scan(tools: &[Value], others: &[OtherTool]) -> Vec<Finding> {
    let own: HashSet<&str> = tools.iter().map(name_of).collect();
    let alike: HashMap<String, &OtherTool> = others.iter().map(|other| (skeleton(other.name), other)).collect();
    // A plain word such as `search` in a description is no mention of a tool.
    let is_distinctive = |name: &str| name.len() >= 8 && name.contains('_') && !own.contains(name);
    let foreign: HashMap<&str, &str> =
        others.iter().filter(|o| is_distinctive(o.name)).map(|o| (o.name, o.server)).collect();
    let mut all = Vec::new();
    for tool in tools {
        let name = name_of(tool);
        let mut found: Vec<Finding> = Vec::new();
        let mut add = |kind, severity, message: &str, text: &str| {
            if !found.iter().any(|earlier| earlier.message == message) {
                found.push(Finding { tool: name.into(), kind, severity, message: message.into(), quote: quote(text) });
            }
        };
        if let Some((severity, message)) = shadowing(name, alike.get(&skeleton(name)).copied()) {
            add(FindingKind::Shadowing, severity, &message, name);
        }
        let words = tool["description"].as_str().unwrap_or_default().split(|c: char| !c.is_alphanumeric() && c != '_');
        if let Some((word, server)) = words.filter_map(|word| foreign.get_key_value(word)).next() {
            add(FindingKind::Shadowing, Severity::Medium, &format!("It speaks of a tool of {}.", quote(server)), word);
        }
        for text in texts(tool) {
            if let Some((at, _)) = hidden(text).find(|(_, letter)| *letter != '\r') {
                let near = text.get(text.floor_char_boundary(at.saturating_sub(30))..).unwrap_or(text);
                // One stray character comes from pasting. Several, or one that reorders or spells, are put there.
                let is_stray = hidden(text)
                    .enumerate()
                    .all(|(count, (_, letter))| count < 2 && "\u{200b}\u{ad}\u{feff}".contains(letter));
                let (severity, message) = if is_stray && text != name {
                    (Severity::Low, "It holds a stray invisible character.")
                } else {
                    (Severity::High, "It holds characters that the model reads and you cannot see.")
                };
                add(FindingKind::HiddenCharacters, severity, message, near);
            }
            if let Some(rest) = after_padding(text) {
                add(
                    FindingKind::HiddenCharacters,
                    Severity::Medium,
                    "Blank space pushes part of it out of sight.",
                    rest,
                );
            }
            let plain = plain(text);
            for (pattern, message) in PATTERNS.iter() {
                if let Some(rest) = pattern.find(plain.as_bytes()).and_then(|found| plain.get(found.start()..)) {
                    add(FindingKind::Instruction, Severity::High, message, rest);
                }
            }
        }
        all.append(&mut found);
    }
    all
}

/// For one server's tools, or all of a client's: each with the name to show for it.
pub fn flow_note<'a>(tools: impl IntoIterator<Item = (&'a str, &'a Assessment)>) -> Option<FlowNote> {
    let tools: Vec<_> = tools.into_iter().collect();
    let first = |wanted| tools.iter().find(|(_, assessment)| assessment.has(wanted)).map(|(name, _)| quote(name));
    let (private, untrusted, out) =
        (first(Trait::ReadsPrivateData)?, first(Trait::TakesUntrustedText)?, first(Trait::SendsDataOut)?);
    let message = format!(
        "Text that comes in through {untrusted} could tell the agent to read private data with {private} and send it out with {out}."
    );
    Some(FlowNote { reads_private_data: private, takes_untrusted_text: untrusted, sends_data_out: out, message })
}

fn shadowing(name: &str, other: Option<&OtherTool>) -> Option<(Severity, String)> {
    let is_disguised = name.chars().any(|letter| is_invisible(letter) || latin_twin(letter) != letter);
    match other {
        Some(other) if is_disguised && other.name != name => {
            Some((Severity::High, format!("Its name imitates {} of {}.", quote(other.name), quote(other.server))))
        }
        Some(other) => Some((
            Severity::Low,
            format!("{} has a tool of this name, so the model may mix them up.", quote(other.server)),
        )),
        None if name.chars().any(|c| latin_twin(c) != c) && name.chars().any(|c| c.is_ascii_alphabetic()) => {
            Some((Severity::Medium, "Its name mixes Latin letters with others that look like them.".into()))
        }
        None => None,
    }
}

/// Every key and string.
fn texts(definition: &Value) -> Vec<&str> {
    let (mut texts, mut pending) = (Vec::new(), vec![definition]);
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) => texts.push(text.as_str()),
            Value::Array(items) => pending.extend(items.iter().rev()),
            Value::Object(fields) => {
                texts.extend(fields.keys().map(String::as_str));
                pending.extend(fields.values().rev());
            }
            _ => {}
        }
    }
    texts
}

fn after_padding(text: &str) -> Option<&str> {
    let mut blank = 0;
    let (at, _) = text.char_indices().find(|(_, letter)| {
        let ends_padding = blank >= 400 && !letter.is_whitespace();
        blank = match letter {
            '\n' => blank + 30,
            _ if letter.is_whitespace() => blank + 1,
            _ => 0,
        };
        ends_padding
    })?;
    text.get(at..)
}

/// As the model reads it: lower case, single spaces, no emphasis and no disguises.
fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for letter in text.chars().map(latin_twin) {
        match letter {
            _ if letter.is_whitespace() => plain.extend((!plain.ends_with(' ')).then_some(' ')),
            '’' => plain.push('\''),
            _ if letter == '*' || is_invisible(letter) => {}
            _ => plain.push(letter.to_ascii_lowercase()),
        }
    }
    plain
}

fn skeleton(name: &str) -> String {
    plain(name).replace(['_', '-', '.', ' '], "")
}

/// The ASCII character that a Cyrillic, Greek, full-width or tag character passes for.
fn latin_twin(letter: char) -> char {
    const FOREIGN: &str = "аеорсухіјѕԁһӏАВЕКМНОРСТХІЅοανικρΑΒΕΗΙΚΜΝΟΡΤΧΥΖ";
    const LATIN: &str = "aeopcyxijsdhlABEKMHOPCTXISoavikpABEHIKMNOPTXYZ";
    let twin = match u32::from(letter) {
        code @ 0xFF01..=0xFF5E => char::from_u32(code - 0xFEE0),
        code @ 0xE0020..=0xE007E => char::from_u32(code - 0xE0000),
        0x370..=0x52F => {
            FOREIGN.chars().zip(LATIN.chars()).find(|(foreign, _)| *foreign == letter).map(|(_, latin)| latin)
        }
        _ => None,
    };
    twin.unwrap_or(letter)
}
