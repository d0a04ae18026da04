//! One definition as words and arguments. Any JSON will do: what is missing or of the wrong type is empty.

use serde_json::Value;

use crate::classify::glossary;
use crate::vocabulary::{self, Tags};

/// What a tool does is said early; the rest is advice and examples. `scan` reads all of it.
const DESCRIPTION_BYTES: usize = 1200;
const NAME_BYTES: usize = 256;
const MOST_ARGUMENTS: usize = 256;
const DEEPEST_ARGUMENT: usize = 4;

pub(crate) struct Word {
    /// In lower case, and in English where the glossary has it.
    pub text: String,
    pub tags: Tags,
    pub inflected: bool,
    /// A mark that opens or separates a list's items comes before it.
    pub listed: bool,
    /// Written in another script, whose order of words is not that of English.
    pub foreign: bool,
}

pub(crate) struct Phrase<'a> {
    pub text: &'a str,
    lower: String,
    pub words: Vec<Word>,
    /// Of all its words together.
    pub tags: Tags,
}

pub(crate) struct Argument<'a> {
    /// As a policy writes it: `args.paths.*`. A policy cannot reach a name with a dot in it.
    pub path: Option<String>,
    pub name: Phrase<'a>,
    /// In lower case.
    description: String,
    /// For a list, its items'.
    pub schema: &'a Value,
    pub required: bool,
    pub nested: bool,
}

pub(crate) struct Tool<'a> {
    pub definition: &'a Value,
    pub name: Phrase<'a>,
    pub sentences: Vec<Phrase<'a>>,
    pub arguments: Vec<Argument<'a>>,
}

impl Word {
    fn latin(mut text: String, listed: bool) -> Self {
        let mut meanings = vocabulary::meanings(&text);
        if let Some(english) = Some(&text).filter(|_| meanings.0 == 0).and_then(|text| glossary::of_latin(text)) {
            (text, meanings) = (english.into(), vocabulary::meanings(english));
        }
        Self { text, tags: meanings.0, inflected: meanings.1, listed, foreign: false }
    }

    fn foreign((english, acts): (&str, bool)) -> Self {
        let tags = vocabulary::meanings(english).0;
        Self { text: english.into(), tags, inflected: !acts, listed: false, foreign: true }
    }

    pub fn is(&self, tags: Tags) -> bool {
        self.tags & tags != 0
    }

    /// Whether it is `stem`, with or without a final `-s`.
    pub fn is_form_of(&self, stem: &str) -> bool {
        self.text.strip_prefix(stem).is_some_and(|ending| ["", "s", "es"].contains(&ending))
    }

    pub fn is_one_of(&self, stems: &[&str]) -> bool {
        stems.iter().any(|stem| self.is_form_of(stem))
    }
}

impl<'a> Phrase<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut words = Vec::new();
        let (mut word, mut listed, mut previous) = (String::new(), false, ' ');
        let mut letters = text.chars().chain([' ']).peekable();
        while let Some(letter) = letters.next() {
            // `getURL` and `APIGet` both have two words, and `URLs` one.
            let hump = letter.is_uppercase()
                && (previous.is_lowercase()
                    || previous.is_alphanumeric()
                        && letters.peek().is_some_and(|next| next.is_lowercase() && *next != 's'));
            let is_latin = glossary::is_latin(previous);
            if (hump || !letter.is_alphanumeric() || is_latin != glossary::is_latin(letter)) && !word.is_empty() {
                let (word, listed) = (std::mem::take(&mut word), std::mem::take(&mut listed));
                if is_latin {
                    words.push(Word::latin(word, listed));
                } else {
                    words.extend(glossary::of_other_script(&word).into_iter().map(Word::foreign));
                }
            }
            if letter.is_alphanumeric() {
                word.push(if letter.is_ascii() {
                    letter.to_ascii_lowercase()
                } else {
                    glossary::without_accent(letter)
                });
            }
            listed |= matches!(letter, ',' | '/' | ':' | '(' | '|');
            previous = letter;
        }
        Self { text, lower: text.to_ascii_lowercase(), tags: words.iter().fold(0, |all, word| all | word.tags), words }
    }

    pub fn is(&self, tags: Tags) -> bool {
        self.tags & tags != 0
    }

    /// Whether one of its words is among `words`.
    pub fn has(&self, words: &[&str]) -> bool {
        self.words.iter().any(|word| words.contains(&word.text.as_str()))
    }

    pub fn ends_with(&self, words: &[&str]) -> bool {
        self.words.last().is_some_and(|word| words.contains(&word.text.as_str()))
    }
}

impl<'a> Tool<'a> {
    pub fn new(definition: &'a Value) -> Self {
        let description = [&definition["description"], &definition["title"], &definition["annotations"]["title"]]
            .into_iter()
            .find_map(|text| text.as_str().filter(|text| !text.trim().is_empty()));
        let mut tool = Self {
            definition,
            name: Phrase::new(clip(name_of(definition), NAME_BYTES)),
            sentences: sentences(clip(description.unwrap_or_default(), DESCRIPTION_BYTES)),
            arguments: Vec::new(),
        };
        tool.collect(&definition["inputSchema"], Some("args"), 0, true);
        tool
    }

    /// The name and the description's first sentence, which say what the tool is about.
    pub fn headline(&self) -> impl Iterator<Item = &Phrase<'a>> {
        [&self.name].into_iter().chain(self.sentences.first())
    }

    pub fn is_about(&self, tags: Tags) -> bool {
        self.headline().any(|phrase| phrase.is(tags))
    }

    /// Anywhere in the name, the description or the arguments' names.
    pub fn mentions(&self, tags: Tags) -> bool {
        [&self.name].into_iter().chain(&self.sentences).chain(self.argument_names()).any(|p| p.is(tags))
    }

    /// The first sentence that holds one of `phrases`, which are in lower case.
    pub fn says(&self, phrases: &[&str]) -> Option<&'a str> {
        self.sentences.iter().find(|sentence| holds(&sentence.lower, phrases)).map(|sentence| sentence.text)
    }

    pub fn argument_names(&self) -> impl Iterator<Item = &Phrase<'a>> {
        self.arguments.iter().map(|argument| &argument.name)
    }

    pub fn takes(&self, words: &[&str]) -> bool {
        self.arguments.iter().any(|argument| argument.name.ends_with(words))
    }

    /// Whether it works on something that is stored, which the caller must pick out.
    pub fn needs_a_record(&self) -> bool {
        self.arguments.iter().any(|argument| argument.required && argument.names_a_record())
    }

    pub fn hint(&self, name: &str) -> Option<bool> {
        self.definition["annotations"][name].as_bool()
    }

    fn collect(&mut self, schema: &'a Value, path: Option<&str>, depth: usize, required: bool) {
        let Some(properties) = schema["properties"].as_object().filter(|_| depth < DEEPEST_ARGUMENT) else { return };
        let mut objects = Vec::new();
        for (name, property) in properties.iter().take(MOST_ARGUMENTS.saturating_sub(self.arguments.len())) {
            let is_plain = |letter: char| letter.is_alphanumeric() || "_-$".contains(letter);
            let is_reachable = (1..NAME_BYTES).contains(&name.len()) && name.chars().all(is_plain);
            let mut path = path.filter(|_| is_reachable).map(|path| format!("{path}.{name}"));
            let mut inner = self.resolve(property);
            if has_type(inner, "array") {
                path = path.map(|path| path + ".*");
                inner = self.resolve(&inner["items"]);
            }
            let required =
                required && schema["required"].as_array().is_some_and(|names| names.iter().any(|n| n == name));
            objects.push((inner, path.clone(), required));
            let description = property["description"].as_str().or(inner["description"].as_str()).unwrap_or_default();
            let (name, description) =
                (Phrase::new(clip(name, NAME_BYTES)), clip(description, NAME_BYTES).to_ascii_lowercase());
            self.arguments.push(Argument { path, name, description, schema: inner, required, nested: depth > 0 });
        }
        for (schema, path, required) in objects {
            self.collect(schema, path.as_deref(), depth + 1, required);
        }
    }

    /// Looks through local references and through "this, or null".
    fn resolve(&self, mut schema: &'a Value) -> &'a Value {
        for _ in 0..4 {
            let pointer = schema["$ref"].as_str().and_then(|target| target.strip_prefix('#'));
            let choices = ["anyOf", "oneOf", "allOf"].into_iter().find_map(|key| schema[key].as_array());
            let choice = choices.and_then(|choices| choices.iter().find(|choice| choice["type"] != "null"));
            match pointer.and_then(|pointer| self.definition["inputSchema"].pointer(pointer)).or(choice) {
                Some(next) if schema["properties"].is_null() => schema = next,
                _ => break,
            }
        }
        schema
    }
}

impl Argument<'_> {
    /// Takes any text, as opposed to one of a few choices.
    pub fn is_text(&self) -> bool {
        self.schema["enum"].is_null()
            && (has_type(self.schema, "string") || self.schema["type"].is_null() && self.schema["properties"].is_null())
    }

    pub fn choices(&self) -> impl Iterator<Item = &str> {
        self.schema["enum"]
            .as_array()
            .into_iter()
            .flatten()
            .take(64)
            .filter_map(Value::as_str)
            .map(|choice| clip(choice, 64))
    }

    /// Picks out something that is stored, other than the conversation itself.
    pub fn names_a_record(&self) -> bool {
        self.name.ends_with(&["id", "query"]) && !self.name.has(&["session"])
    }

    pub fn is_number(&self) -> bool {
        has_type(self.schema, "integer") || has_type(self.schema, "number")
    }

    pub fn says(&self, phrases: &[&str]) -> bool {
        holds(&self.description, phrases)
    }

    /// `JavaScript` is one, and a description or a subscription is none.
    pub fn speaks_of_a_script(&self) -> bool {
        let mut found = self.description.match_indices("script").map(|(start, _)| &self.description[start..]);
        found.any(|word| !word.starts_with("scripti") || word.starts_with("scripting"))
    }
}

pub(crate) fn name_of(definition: &Value) -> &str {
    definition["name"].as_str().unwrap_or_default()
}

pub(crate) fn clip(text: &str, bytes: usize) -> &str {
    text.get(..text.floor_char_boundary(bytes)).unwrap_or_default()
}

fn holds(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}

fn has_type(schema: &Value, name: &str) -> bool {
    schema["type"] == name || schema["type"].as_array().is_some_and(|types| types.iter().any(|kind| kind == name))
}

fn sentences(text: &str) -> Vec<Phrase<'_>> {
    let pieces =
        text.split('\n').flat_map(|line| line.split_inclusive(". ")).flat_map(|piece| piece.split_inclusive('。'));
    let mut sentences: Vec<_> = pieces.map(|piece| Phrase::new(without_label(piece.trim()))).collect();
    sentences.retain(|sentence| !sentence.words.is_empty());
    // A heading such as "Purpose:" says nothing.
    let is_heading =
        |first: &Phrase| matches!(first.words.as_slice(), [word] if !word.foreign && !word.is(!vocabulary::FILLER));
    if sentences.len() > 1 && sentences.first().is_some_and(is_heading) {
        sentences.remove(0);
    }
    sentences
}

/// Drops a leading `[Billing]` or `Acme | `.
fn without_label(text: &str) -> &str {
    let bracketed = text.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let label = bracketed.or_else(|| text.split_once(" | ")).filter(|(label, rest)| label.len() < 32 && rest.len() > 3);
    label.map_or(text, |(_, rest)| rest.trim_start())
}
