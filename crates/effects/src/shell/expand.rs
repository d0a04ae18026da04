//! From words as written to words as a program would get them.

use std::rc::Rc;

use super::Stream;
use super::syntax::{Node, Part, plain};
use crate::mention::Mention;
use crate::names::among;
use crate::reader::Reader;
use crate::word::{BELOW, DOWNLOADED, MANY_PROCESSES, UNKNOWN, UNSET, Word, joined, unmarked};
use crate::{Action, path};

const MAX_ALTERNATIVES: usize = 64;
const MAX_VARIABLES: usize = 200;
/// Longer text is no path, so braces and trimming are not tried on it.
const LONGEST_PATH: usize = 1024;
/// Stand for unquoted `{`, `,` and `}` until the word is whole.
const BRACES: [char; 3] = ['\u{e}', '\u{f}', '\u{10}'];

#[derive(Default)]
struct Fields {
    done: Vec<Word>,
    open: Option<Word>,
}

impl Fields {
    fn add(&mut self, text: &str, is_pattern: bool) {
        let word = self.open.get_or_insert_default();
        word.text.push_str(text);
        word.is_pattern |= is_pattern;
    }

    fn close(&mut self) {
        self.done.extend(self.open.take());
    }

    fn add_values(&mut self, values: &[Word], splits: bool) {
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                self.close();
            }
            if !splits {
                self.add(&value.text, value.is_pattern);
                continue;
            }
            for (index, piece) in value.text.split([' ', '\t', '\n']).enumerate() {
                if index > 0 {
                    self.close();
                }
                if !piece.is_empty() {
                    self.add(piece, path::has_wildcard(piece));
                }
            }
        }
    }
}

impl Reader<'_> {
    pub fn expand(&mut self, written: &[Part]) -> Vec<Word> {
        let mut words = Vec::new();
        for word in self.fields(written, true) {
            match word.text.contains(BRACES) {
                true => {
                    words.extend(alternatives(&word.text).into_iter().map(|text| word.with_text(self.tilde(&text))))
                }
                false => words.push(word),
            }
        }
        self.spend(words.iter().map(|word| word.text.len() + 1).sum());
        words
    }

    /// As on the right of `=`, where nothing is split.
    pub fn expand_whole(&mut self, written: &[Part]) -> Word {
        let mut words = self.fields(written, false);
        if words.len() == 1 { words.remove(0) } else { Word::new(joined(&words)) }
    }

    fn fields(&mut self, written: &[Part], splits: bool) -> Vec<Word> {
        let mut fields = Fields::default();
        for (index, part) in written.iter().enumerate() {
            let (values, is_quoted): (Rc<[Word]>, _) = match part {
                Part::Text { text, is_quoted } => {
                    if self.spend(text.len()) {
                        self.add_text(&mut fields, text, *is_quoted, index == 0, splits);
                    }
                    continue;
                }
                Part::Variable { name, operation, is_quoted } => (self.operate(name, operation), *is_quoted),
                Part::Output { node, is_quoted } => (self.capture(node).into(), *is_quoted),
                Part::Process(node) => {
                    let mark =
                        if matches!(self.subshell(node, false), Stream::Downloaded) { DOWNLOADED } else { UNKNOWN };
                    ([Word::new(format!("/dev/fd/{mark}"))].into(), true)
                }
                Part::Arithmetic(sum) => {
                    // Bash evaluates a name in a sum, and runs any command in its value.
                    let sum = self.deeper(|this| this.expand_whole(sum));
                    self.out.only_reads &=
                        sum.text.bytes().all(|byte| byte.is_ascii_digit() || b" +-*/%()".contains(&byte));
                    ([Word::new(BELOW)].into(), true)
                }
            };
            if self.spend(values.iter().map(|value| value.text.len() + 1).sum()) {
                fields.add_values(&values, splits && !is_quoted);
            }
        }
        fields.close();
        fields.done
    }

    fn add_text(&self, fields: &mut Fields, text: &str, is_quoted: bool, is_first: bool, splits: bool) {
        if is_quoted {
            return fields.add(text, false);
        }
        let mut text = if is_first { self.tilde(text) } else { text.into() };
        if splits && text.contains(['{', ',', '}']) {
            text = text.chars().map(|letter| "{,}".find(letter).map_or(letter, |index| BRACES[index])).collect();
        }
        fields.add(&text, splits && path::has_wildcard(&text));
    }

    fn tilde(&self, text: &str) -> String {
        match (text.strip_prefix('~'), text.split_once("=~/")) {
            (Some(rest), _) if rest.starts_with(|letter: char| letter.is_ascii_alphabetic()) => {
                path::join(path::parent(self.home()).unwrap_or("/home"), rest)
            }
            (None, Some((name, rest))) if super::syntax::is_name(name) => format!("{name}={}/{rest}", self.home()),
            _ => path::with_home(text, self.home()),
        }
    }

    fn subshell(&mut self, node: &Node, is_captured: bool) -> Stream {
        let span = self.span.range.clone();
        let stream = self.apart(|this| {
            this.scope.is_captured = is_captured;
            this.follow(node, &Stream::Nothing)
        });
        self.span.range = span;
        stream
    }

    fn capture(&mut self, node: &Node) -> Vec<Word> {
        match self.subshell(node, true) {
            Stream::Text(text) => vec![Word::new(text.trim_end_matches('\n'))],
            stream => values_of(&stream),
        }
    }

    pub fn variable(&self, name: &str) -> Option<Rc<[Word]>> {
        if let Some(values) = self.scope.variables.get(name) {
            return Some(values.clone());
        }
        let arguments = &self.scope.arguments;
        let text = match name {
            "HOME" => self.home().into(),
            "PWD" => self.scope.folder.as_deref().map_or(UNKNOWN.into(), Into::into),
            "TMPDIR" | "TMP" | "TEMP" | "RUNNER_TEMP" | "XDG_RUNTIME_DIR" => "/tmp".into(),
            "XDG_CONFIG_HOME" => path::join(self.home(), ".config"),
            "XDG_CACHE_HOME" => path::join(self.home(), ".cache"),
            "XDG_DATA_HOME" => path::join(self.home(), ".local/share"),
            "XDG_STATE_HOME" => path::join(self.home(), ".local/state"),
            "CLAUDE_PROJECT_DIR" | "GEMINI_PROJECT_DIR" => self.out.project.first()?.clone(),
            "SHELL" | "BASH" => "/bin/bash".into(),
            "@" | "*" if !arguments.is_empty() => return Some(arguments[1..].into()),
            "BASH_SOURCE" => arguments.first()?.text.clone(),
            "OLDPWD" => UNKNOWN.into(),
            _ if among(name, "$ ! ? # - USER LOGNAME UID RANDOM PPID HOSTNAME SECONDS") => BELOW.into(),
            _ => {
                let index: usize = name.parse().ok().filter(|_| !arguments.is_empty())?;
                return Some([arguments.get(index).cloned().unwrap_or_default()].into());
            }
        };
        Some([Word::new(text)].into())
    }

    /// The text of a variable that the line itself sets.
    pub fn setting(&self, name: &str) -> Option<&str> {
        Some(&self.scope.variables.get(name)?.first()?.text)
    }

    pub fn set(&mut self, name: &str, values: Vec<Word>) {
        // Many programs take a command to run from a variable, and the shell finds programs by one.
        let is_inert = name.starts_with("LC_") || among(name, "LANG TZ NO_COLOR FORCE_COLOR TERM COLUMNS CI");
        let is_private =
            !name.contains(|letter: char| letter.is_ascii_uppercase()) && !name.contains("_config") && name != "path";
        if !is_inert && !is_private && name != "OLDPWD" {
            self.out.only_reads = false;
            let words = vec!["export".into(), unmarked(&format!("{name}={}", joined(&values)))];
            self.effect(Action::Command { words, is_resolved: values.iter().all(Word::is_known) });
            if self.scope.scripts == 0 {
                self.mention_words(&values.iter().map(|value| value.text.as_str()).collect::<Vec<_>>());
            }
        }
        if Rc::strong_count(&self.scope.variables) > 1 {
            self.spend(self.scope.variables.len());
        }
        let variables = Rc::make_mut(&mut self.scope.variables);
        if variables.len() < MAX_VARIABLES || variables.contains_key(name) {
            variables.insert(name.into(), values.into());
        }
    }

    fn operate(&mut self, name: &str, operation: &[Part]) -> Rc<[Word]> {
        let value = self.variable(name);
        self.mentions.extend((name == "TOOLBOOTH_HOME").then_some(Mention::StateVariable));
        self.unset = value.is_none().then(|| crate::word::shown(name));
        let one = |word: Word| -> Rc<[Word]> { [word].into() };
        if operation.is_empty() || matches!(plain(operation), Some("[@]" | "[*]")) {
            return value.unwrap_or_else(|| one(Word::new(UNSET)));
        }
        let written = self.deeper(|this| this.expand_whole(operation)).text;
        let first = value.as_ref().and_then(|values| values.first()).filter(|first| !first.text.is_empty());
        let mut letters = written.strip_prefix(':').unwrap_or(&written).chars();
        let (sign, operand) = (letters.next().filter(|_| name != "!"), letters.as_str());
        self.out.only_reads &= matches!(sign, Some('-' | '?' | '+' | '%' | '#' | '/')) || written == "[0]";
        match (sign, first) {
            (Some('-' | '=' | '?'), Some(first)) => one(first.clone()),
            (Some('-' | '='), None) if operand.is_empty() && value.is_none() => one(Word::new(UNSET)),
            (Some('-' | '='), None) => {
                let default = Word::new(self.tilde(operand));
                if sign == Some('=') {
                    self.set(name, vec![default.clone()]);
                }
                one(default)
            }
            (Some('['), Some(first)) if operand == "0]" => one(first.clone()),
            (Some('%' | '#'), Some(first)) if first.text.len() + written.len() < LONGEST_PATH => {
                self.spend(first.text.len() * first.text.len() / 16);
                one(trimmed(first, &written))
            }
            (Some('%' | '#' | '/'), None) if value.is_none() => one(Word::new(UNSET)),
            _ => one(Word::unknown()),
        }
    }
}

/// The words that a command's output would give to another.
pub fn values_of(stream: &Stream) -> Vec<Word> {
    match stream {
        Stream::Nothing => Vec::new(),
        Stream::Text(text) => text.split_whitespace().map(Word::new).collect(),
        Stream::Paths(paths) => paths.to_vec(),
        Stream::Downloaded => vec![Word::new(DOWNLOADED)],
        Stream::Processes { is_broad: true } => vec![Word::new(MANY_PROCESSES)],
        _ => vec![Word::unknown()],
    }
}

/// `${name%pattern}` and its three relatives.
fn trimmed(value: &Word, operation: &str) -> Word {
    let (text, pattern) = (&value.text, operation.trim_start_matches(['%', '#']));
    let (from_end, is_longest) = (operation.starts_with('%'), operation.len() - pattern.len() > 1);
    let mut cuts = (0..=text.len()).filter(|&cut| text.is_char_boundary(cut));
    let fits = |&cut: &usize| path::matches(pattern, if from_end { &text[cut..] } else { &text[..cut] });
    match if from_end == is_longest { cuts.find(fits) } else { cuts.rfind(fits) } {
        Some(cut) => value.with_text(if from_end { &text[..cut] } else { &text[cut..] }),
        None => value.clone(),
    }
}

/// `a{b,c}` is `ab` and `ac`. A range, and whatever would give too many, is some unknown text.
fn alternatives(marked: &str) -> Vec<String> {
    let [open, comma, close] = BRACES;
    let restore = |text: &str| text.replace(open, "{").replace(comma, ",").replace(close, "}");
    let (mut waiting, mut done, mut steps) = (vec![marked.to_owned()], Vec::new(), 0);
    while let Some(text) = waiting.pop() {
        let innermost = text.find(close).and_then(|end| Some((text[..end].rfind(open)?, end)));
        let Some((start, end)) = innermost.filter(|_| text.len() < LONGEST_PATH) else {
            done.push(restore(&text));
            continue;
        };
        let (before, inner, after) = (&text[..start], &text[start + 1..end], &text[end + 1..]);
        steps += inner.split(comma).count();
        if steps > MAX_ALTERNATIVES {
            done.push(restore(&format!("{before}{UNKNOWN}{after}")));
        } else if inner.contains(comma) {
            waiting.extend(inner.rsplit(comma).map(|choice| format!("{before}{choice}{after}")));
        } else if inner.contains("..") {
            waiting.push(format!("{before}{BELOW}{after}"));
        } else {
            waiting.push(format!("{before}{{{inner}}}{after}"));
        }
    }
    done
}

/// The backslash escapes of `$'…'`, `printf` and most languages' strings.
pub fn unescape(text: &str) -> String {
    let (mut plain, mut letters) = (String::new(), text.chars());
    while let Some(letter) = letters.next() {
        if letter != '\\' {
            plain.push(letter);
            continue;
        }
        let rest = letters.as_str();
        let (skip, radix, longest) = match rest.bytes().next() {
            Some(b'x') => (1, 16, 2),
            Some(b'u') => (1, 16, 4),
            _ => (0, 8, 3),
        };
        let digits = rest[skip..].chars().take(longest).take_while(|digit| digit.is_digit(radix)).count();
        if let Some(coded) = u32::from_str_radix(&rest[skip..skip + digits], radix).ok().and_then(char::from_u32) {
            plain.push(coded);
            letters = rest[skip + digits..].chars();
            continue;
        }
        match letters.next() {
            Some('n') => plain.push('\n'),
            Some('t') => plain.push('\t'),
            Some(quoted @ ('\\' | '\'' | '"' | '`')) => plain.push(quoted),
            other => plain.extend(['\\'].into_iter().chain(other)),
        }
    }
    plain
}
