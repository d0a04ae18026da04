//! PowerShell's grammar, followed as it is read. Every function gives nothing for what it cannot read.

use super::cmdlets::Argument;
use crate::mention::Mention;
use crate::names::among;
use crate::path;
use crate::reader::Reader;
use crate::shell::{Stream, values_of};
use crate::word::{DOWNLOADED, UNKNOWN, UNSET, Word, joined};

/// Each runs what is in its brackets, and ends with a block.
const KEYWORDS: &str = "if elseif else foreach for while until do try catch finally param function";
const HARMLESS_METHODS: &str = "trim trimstart trimend split replace substring tostring tolower toupper contains \
    startswith endswith indexof padleft padright adddays addhours addminutes";

struct Cursor<'a> {
    length: usize,
    rest: &'a str,
    /// Inside `@{ … }`, where a statement starts with a key.
    is_in_table: bool,
}

impl<'a> Cursor<'a> {
    fn eat(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, fits: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|letter| !fits(letter)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn take_until(&mut self, end: &str) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(taken)
    }

    fn next(&mut self) -> Option<char> {
        let letter = self.rest.chars().next()?;
        self.rest = &self.rest[letter.len_utf8()..];
        Some(letter)
    }

    fn name(&mut self) -> String {
        self.take_while(|letter| letter.is_alphanumeric() || letter == '_').to_lowercase()
    }

    fn blanks(&mut self) {
        loop {
            self.take_while(|letter| letter.is_whitespace() && !ends_line(letter));
            if self.eat("<#") {
                self.take_until("#>");
            } else if self.rest.starts_with('#') {
                self.take_while(|letter| !ends_line(letter));
            } else if !self.eat("`\n") && !self.eat("`\r\n") {
                return;
            }
        }
    }

    fn lines(&mut self) {
        self.blanks();
        while self.eat("\n") || self.eat("\r") {
            self.blanks();
        }
    }

    fn variable(&mut self) -> Option<String> {
        if self.eat("{") {
            return Some(self.take_until("}")?.to_lowercase());
        }
        let name = self.name();
        Some(if among(&name, "env script global") && self.eat(":") { format!("{name}:{}", self.name()) } else { name })
    }

    /// The variable, if the statement gives one a value.
    fn assigned(&mut self) -> Option<String> {
        let mut ahead = Cursor { ..*self };
        let name = if ahead.eat("$") {
            ahead.variable()?
        } else {
            self.is_in_table.then(|| ahead.name()).map(|_| "null".into())?
        };
        ahead.blanks();
        (ahead.eat("=") || ahead.eat("in ")).then(|| self.rest = ahead.rest)?;
        Some(name)
    }
}

fn ends_line(letter: char) -> bool {
    matches!(letter, '\n' | '\r')
}

fn ends_command(letter: char) -> bool {
    ends_line(letter) || ";|&)}".contains(letter)
}

fn words_in(stream: &Stream) -> Vec<Word> {
    match stream {
        Stream::Text(text) => vec![Word::new(text.trim_end_matches('\n'))],
        stream => values_of(stream),
    }
}

impl Reader<'_> {
    pub(super) fn powershell(&mut self, line: &str, input: &Stream) {
        // It takes typographic quotes and dashes for plain ones.
        let is_plain = !line.contains(|letter| matches!(letter, '\u{2013}'..='\u{2015}' | '\u{2018}'..='\u{201e}'));
        let plain = |letter| match letter {
            '\u{2013}'..='\u{2015}' => '-',
            '\u{2018}'..='\u{201b}' => '\'',
            '\u{201c}'..='\u{201e}' => '"',
            other => other,
        };
        let line: String = line.chars().map(plain).collect();
        let was_quoted = self.scope.is_quoted;
        self.scope.is_quoted |= !is_plain;
        if self.block(&mut Cursor { length: line.len(), rest: &line, is_in_table: false }, "", input).is_none() {
            self.opaque("cannot be read as PowerShell, so what it does is unknown");
        }
        self.scope.is_quoted = was_quoted;
    }

    /// The statements up to `closer`, or to the end if that is empty.
    fn block(&mut self, at: &mut Cursor, closer: &str, input: &Stream) -> Option<Stream> {
        self.deeper(|this| {
            let mut output = Stream::Nothing;
            loop {
                at.lines();
                if if closer.is_empty() { at.rest.is_empty() } else { at.eat(closer) } {
                    return Some(output);
                }
                if !(at.eat(";") || at.eat("&&") || at.eat("||") || at.rest.trim_end() == "&" && at.eat("&")) {
                    let before = at.rest.len();
                    let next = this.pipeline(at, input).filter(|_| at.rest.len() < before && this.spend(8))?;
                    output = if matches!(output, Stream::Nothing) { next } else { Stream::Unknown };
                }
            }
        })
    }

    fn pipeline(&mut self, at: &mut Cursor, input: &Stream) -> Option<Stream> {
        let assigned = at.assigned();
        let was_in_table = std::mem::take(&mut at.is_in_table);
        let mut stream = self.stage(at, input)?;
        while !at.rest.starts_with("||") && at.eat("|") {
            let outer = self.scope.variables.get("_").cloned();
            self.set("_", words_in(&stream));
            stream = self.stage(at, if matches!(stream, Stream::Nothing) { &Stream::Unknown } else { &stream })?;
            self.set("_", outer.map_or_else(|| vec![Word::unknown()], |words| words.to_vec()));
        }
        at.is_in_table = was_in_table;
        let Some(name) = assigned else { return Some(stream) };
        let name = name
            .strip_prefix("env:")
            .map_or_else(|| name.rsplit(':').next().unwrap_or_default().into(), str::to_uppercase);
        self.set(&name, words_in(&stream));
        Some(Stream::Nothing)
    }

    /// One command or expression.
    fn stage(&mut self, at: &mut Cursor, input: &Stream) -> Option<Stream> {
        at.lines();
        while at.eat("return ") {}
        let start = at.length - at.rest.len();
        let is_call = at.eat("&") || at.eat(". ");
        let is_number = at.rest.trim_start_matches(|letter: char| letter.is_ascii_digit()).len() < at.rest.len()
            && !at.rest.starts_with("7z");
        let is_expression =
            !is_call && (is_number || at.rest.starts_with(['$', '"', '\'', '(', '{', '@', '[', '-', '!']));
        let (mut arguments, mut files, mut goes_on) = (Vec::<Argument>::new(), Vec::new(), false);
        loop {
            at.blanks();
            let redirect =
                at.rest.strip_prefix(|stream: char| stream.is_ascii_digit() || stream == '*').unwrap_or(at.rest);
            if at.rest.is_empty() || at.rest.starts_with(ends_command) {
                break;
            } else if let Some(rest) = redirect.strip_prefix('>') {
                let is_output = !at.rest.starts_with(['2', '3', '4', '5', '6']);
                at.rest = rest;
                if !at.eat("&1") {
                    let appends = at.eat(">") || !is_output;
                    at.blanks();
                    files.extend(self.argument(at, false)?.words.into_iter().map(|file| (file, appends)));
                }
            } else if at.eat(",") {
                goes_on = true;
                at.lines();
            } else {
                let is_keyword =
                    |first: &Argument| first.is_bare && among(&joined(&first.words).to_lowercase(), KEYWORDS);
                let has_keyword = arguments.first().is_some_and(is_keyword);
                let ends = has_keyword && at.rest.starts_with('{');
                let next = self.argument(at, is_expression)?;
                // In an expression, these would assign or compute what cannot be followed.
                (!is_expression || !next.is_bare || !joined(&next.words).contains('=')).then_some(())?;
                match arguments.last_mut().filter(|_| std::mem::take(&mut goes_on)) {
                    Some(last) => last.words.extend(next.words),
                    None => arguments.push(next),
                }
                if ends {
                    return Some(Stream::Unknown);
                }
            }
        }
        self.point_at(&(start..at.length - at.rest.len()));
        let output = match arguments.as_slice() {
            [] => Stream::Nothing,
            [only] if is_expression => match only.words.as_slice() {
                [] => Stream::Nothing,
                [word] if word.text.starts_with(DOWNLOADED) => Stream::Downloaded,
                [word] if !word.is_pattern => Stream::Text(word.text.as_str().into()),
                words => Stream::Paths(words.into()),
            },
            [first, ..]
                if is_expression
                    || among(&joined(&first.words).to_lowercase(), KEYWORDS) && matches!(input, Stream::Nothing) =>
            {
                Stream::Unknown
            }
            _ => self.deeper(|this| this.cmdlet(&arguments, input)),
        };
        files.iter().for_each(|(file, appends)| self.write_to(file, *appends, &output));
        Some(if files.iter().any(|(_, appends)| !appends) { Stream::Nothing } else { output })
    }

    fn argument(&mut self, at: &mut Cursor, is_expression: bool) -> Option<Argument> {
        let before = at.rest.len();
        let value = if at.eat("(") || at.eat("$(") || at.eat("@(") {
            Some(words_in(&self.block(at, ")", &Stream::Nothing)?))
        } else if at.rest.starts_with('{') || at.eat("@") && at.rest.starts_with('{') {
            at.is_in_table = at.rest.len() < before;
            at.eat("{");
            let was_repeated = std::mem::replace(&mut self.scope.is_repeated, true);
            let read = self.block(at, "}", &Stream::Nothing);
            (self.scope.is_repeated, at.is_in_table) = (was_repeated, false);
            return read.map(|_| Argument { words: vec![Word::unknown()], is_bare: false });
        } else if at.rest.len() < before {
            // After `@`, anything but a here-string is a table of arguments that cannot be seen.
            let text = match at.next()? {
                '\'' => at.take_until("\n'@")?.to_owned(),
                '"' => self.expanded(at, "\n\"@")?,
                _ => return None,
            };
            Some(vec![Word::new(text.trim_start_matches(ends_line))])
        } else if at.eat("$") {
            Some(self.powershell_variable(&at.variable()?))
        } else if at.rest.starts_with(['\'', '"']) {
            Some(vec![Word::new(self.quoted(at)?)])
        } else {
            None
        };
        let is_bare = value.is_none();
        let mut words = match value {
            Some(value) => self.members(at, value)?,
            None if at.rest.starts_with('[') || at.rest.starts_with("--%") => return None,
            None => vec![Word::default()],
        };
        // A value may be the start of a path.
        let mut more = String::new();
        while let Some(letter) = at.rest.chars().next() {
            if letter.is_whitespace()
                || ends_command(letter)
                || ",({".contains(letter)
                || letter == '>' && (is_expression || !is_bare)
            {
                break;
            } else if letter == '\'' || letter == '"' {
                more += &self.quoted(at)?;
            } else {
                self.letter(at, &mut more)?;
            }
        }
        (at.rest.len() < before && !(is_expression && more.contains("::"))).then_some(())?;
        if words.is_empty() && !more.is_empty() {
            words.push(Word::default());
        }
        self.spend(words.iter().map(|word| word.text.len() + more.len() + 1).sum()).then_some(())?;
        words.iter_mut().for_each(|word| word.text += &more);
        Some(Argument { words, is_bare })
    }

    /// What follows a value: its properties, its methods and its items.
    fn members(&mut self, at: &mut Cursor, mut value: Vec<Word>) -> Option<Vec<Word>> {
        loop {
            if at.eat("[") {
                at.take_until("]").filter(|index| !index.contains('('))?;
            } else if at.rest.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphabetic)) {
                at.eat(".");
                let name = at.name();
                if at.eat("(") {
                    among(&name, HARMLESS_METHODS).then_some(())?;
                    self.block(at, ")", &Stream::Nothing)?;
                }
                if !among(&name, "fullname path content trim tostring id") {
                    value = vec![Word::unknown()];
                }
            } else {
                // A method whose name is computed, or one of a type.
                return (!at.rest.starts_with("::")
                    && ![".'", ".\"", ".$", ".("].iter().any(|start| at.rest.starts_with(start)))
                .then_some(value);
            }
        }
    }

    fn quoted(&mut self, at: &mut Cursor) -> Option<String> {
        let (quote, mut text) = (if at.next()? == '"' { "\"" } else { "'" }, String::new());
        loop {
            text += &if quote == "'" { at.take_until(quote)?.into() } else { self.expanded(at, quote)? };
            if !at.eat(quote) {
                return Some(text);
            }
            text += quote;
        }
    }

    fn expanded(&mut self, at: &mut Cursor, end: &str) -> Option<String> {
        let mut text = String::new();
        while !at.eat(end) {
            self.letter(at, &mut text)?;
        }
        Some(text)
    }

    /// One letter, escape, variable or inner command.
    fn letter(&mut self, at: &mut Cursor, text: &mut String) -> Option<()> {
        let value = match at.next()? {
            '`' => {
                text.push(at.next().map(|letter| if letter == 'n' { '\n' } else { letter })?);
                return Some(());
            }
            '$' if at.eat("(") => words_in(&self.block(at, ")", &Stream::Nothing)?),
            '$' if at.rest.starts_with(|first: char| first.is_alphanumeric() || "_{".contains(first)) => {
                self.powershell_variable(&at.variable()?)
            }
            letter => {
                text.push(letter);
                return Some(());
            }
        };
        let value = if value.len() > 1 { UNKNOWN.into() } else { joined(&value) };
        self.spend(value.len()).then(|| *text += &value)
    }

    fn powershell_variable(&mut self, name: &str) -> Vec<Word> {
        self.mentions.extend((name == "env:toolbooth_home").then_some(Mention::StateVariable));
        let own = name.rsplit(':').next().unwrap_or(name);
        vec![match (name.strip_prefix("env:"), own) {
            (Some(name), _) => self.environment_variable(name),
            (_, "null") => return Vec::new(),
            (_, "true" | "false") => Word::new(own),
            (_, "home") => Word::new(self.home()),
            (_, "pwd") => self.environment_variable("cd"),
            (_, "profile") => {
                Word::new(path::join(self.home(), "Documents/PowerShell/Microsoft.PowerShell_profile.ps1"))
            }
            (_, own) => {
                let values = self.scope.variables.get(if own == "psitem" { "_" } else { own });
                return values.map_or_else(|| vec![Word::new(UNSET)], |values| values.to_vec());
            }
        }]
    }
}
