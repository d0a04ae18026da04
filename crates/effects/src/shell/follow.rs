//! Follows a parsed line. Every branch is taken, since any of them may be.

use std::ops::Range;
use std::rc::Rc;

use super::parse::parse;
use super::syntax::{Assignment, Node, Part, Redirect, Simple, Written, plain};
use super::{Stream, values_of};
use crate::names::among;
use crate::reader::{Reader, command_target};
use crate::word::{DOWNLOADED, Word, is_mark};
use crate::{Action, Entry, Hazard, path};

const MAX_FUNCTIONS: usize = 200;

impl Reader<'_> {
    /// A line that is the call's own text, so that ranges point into it.
    pub fn whole_line(&mut self, line: &str, input: &Stream) {
        self.span.range = None;
        self.refuse_marks(line);
        self.parsed(line, input);
        if self.is_lost() {
            self.mention_text(line);
        }
    }

    /// The marks for what is unknown must not come from outside.
    pub fn refuse_marks(&mut self, text: &str) {
        if text.contains(is_mark) {
            self.opaque("holds control characters, so it cannot be read with certainty");
        }
    }

    /// A line that a command runs, in this scope.
    pub fn inner_line(&mut self, line: &str, input: &Stream) -> Stream {
        if line.trim_start().starts_with(DOWNLOADED) {
            self.runs_download();
            return Stream::Unknown;
        }
        let was_quoted = std::mem::replace(&mut self.scope.is_quoted, true);
        let output = self.parsed(line, input);
        self.scope.is_quoted = was_quoted;
        output
    }

    pub fn runs_download(&mut self) {
        self.out.only_reads = false;
        let mut hosts = self.out.effects.iter().rev().take(32).filter_map(|effect| match &effect.action {
            Action::Request { host } => host.clone(),
            _ => None,
        });
        let (from, target) = match hosts.next() {
            Some(host) => (crate::word::shown(&host), command_target(&format!("scripts from {host}"))),
            None => ("the network".into(), self.this_call()),
        };
        self.flag(Hazard::System, &format!("downloads a script from {from} and runs it unread"), target);
    }

    fn parsed(&mut self, line: &str, input: &Stream) -> Stream {
        if !self.spend(line.len()) {
            return Stream::Unknown;
        }
        let Some(node) = parse(line) else {
            self.opaque("cannot be read as a shell command, so what it does is unknown");
            return Stream::Unknown;
        };
        let outer = self.meant_for.take();
        let output = self.follow(&node, input);
        if let Some(dialect) = std::mem::replace(&mut self.meant_for, outer).filter(|_| self.scope.scripts == 0) {
            self.deeper(|this| this.inner_line_in(dialect, line, input));
        }
        output
    }

    pub(super) fn follow(&mut self, node: &Node, input: &Stream) -> Stream {
        self.deeper(|this| match node {
            Node::Simple(simple) => this.simple(simple, input),
            Node::List(items) => this.list(items, input),
            Node::Pipe(stages) => this.pipe(stages, input),
            Node::Subshell(inner) => this.apart(|this| this.follow(inner, input)),
            Node::Redirected(inner, redirects, range) => {
                this.redirected(redirects, range, input, |this, input| this.follow(inner, input))
            }
            Node::For { name, values, body } => this.for_loop(name, values, body, input),
            Node::While(body) => this.repeated(|this| this.follow(body, input)),
            Node::Case { subject, arms } => this.case(subject, arms, input),
            Node::Function(name, body) => {
                this.out.only_reads = false;
                if this.scope.functions.len() < MAX_FUNCTIONS && this.spend(this.scope.functions.len()) {
                    Rc::make_mut(&mut this.scope.functions).insert(name.as_str().into(), body.clone());
                } else {
                    this.follow(body, input);
                }
                Stream::Nothing
            }
            Node::Test(words) => {
                for word in words {
                    let word = this.expand_whole(word);
                    this.out.only_reads &= !among(&word.text, "-v -R -eq -ne -lt -le -gt -ge");
                }
                Stream::Nothing
            }
        })
    }

    fn pipe(&mut self, stages: &[Node], input: &Stream) -> Stream {
        let start = self.out.effects.len();
        stages.iter().fold(input.clone(), |stream, stage| {
            self.apart(|this| {
                this.scope.pipe_start = matches!(stage, Node::Simple(_)).then_some(start);
                match this.follow(stage, &stream) {
                    Stream::Nothing => Stream::Text("".into()),
                    output => output,
                }
            })
        })
    }

    fn list(&mut self, items: &[(Node, bool)], input: &Stream) -> Stream {
        let mut output = Stream::Nothing;
        for (index, (node, guards)) in items.iter().enumerate() {
            let before = self.scope.folder.clone();
            output = match (output, self.follow(node, input)) {
                (Stream::Nothing, only) | (only, Stream::Nothing) => only,
                (Stream::Downloaded, _) | (_, Stream::Downloaded) => Stream::Downloaded,
                (Stream::Text(first), Stream::Text(second)) if self.spend(first.len()) => {
                    Stream::Text(format!("{first}{second}").into())
                }
                _ => Stream::Unknown,
            };
            // After `cd missing;` the rest runs where the line was before.
            let goes_on = !guards && self.out.only_reads && items.get(index + 1).is_some_and(|(next, _)| !leaves(next));
            let moved = self.scope.folder.as_deref().filter(|&now| goes_on && Some(now) != before.as_deref());
            if moved.is_some_and(|folder| self.disk().entry(folder) == Entry::Absent) {
                self.scope.folder = before;
            }
        }
        output
    }

    pub fn repeated(&mut self, work: impl FnOnce(&mut Self) -> Stream) -> Stream {
        let was_repeated = std::mem::replace(&mut self.scope.is_repeated, true);
        work(self);
        self.scope.is_repeated = was_repeated;
        Stream::Unknown
    }

    fn for_loop(&mut self, name: &str, values: &[Written], body: &Node, input: &Stream) -> Stream {
        let values: Vec<Word> = values.iter().flat_map(|value| self.expand(value)).collect();
        for value in if values.is_empty() { vec![Word::unknown()] } else { values } {
            let is_one = value.is_known();
            self.set(name, vec![value]);
            if is_one {
                self.follow(body, input)
            } else {
                self.repeated(|this| this.follow(body, input))
            };
        }
        Stream::Unknown
    }

    /// A script that picks its work by an argument does only that work.
    fn case(&mut self, subject: &[Part], arms: &[(Vec<Written>, Node)], input: &Stream) -> Stream {
        let subject = self.expand_whole(subject);
        let is_certain =
            self.scope.scripts > 0 && subject.is_known() && !subject.is_pattern && subject.text.len() < 256;
        for (patterns, body) in arms {
            let patterns: Vec<Word> = patterns.iter().map(|pattern| self.expand_whole(pattern)).collect();
            let fits = is_certain && patterns.iter().any(|pattern| path::matches(&pattern.text, &subject.text));
            if fits || !is_certain || !patterns.iter().all(Word::is_known) {
                self.follow(body, input);
            }
            if fits {
                break;
            }
        }
        Stream::Unknown
    }

    pub fn point_at(&mut self, range: &Range<usize>) {
        if !self.scope.is_quoted {
            self.span.range = Some(range.clone());
        }
    }

    fn simple(&mut self, simple: &Simple, input: &Stream) -> Stream {
        self.point_at(&simple.range);
        self.unset = None;
        let words: Vec<Word> = self.words_of(simple);
        let lasts = words.first().is_none_or(|first| among(&first.text, "export local declare readonly typeset read"));
        let outer = (!lasts && !simple.assignments.is_empty()).then(|| self.scope.variables.clone());
        simple.assignments.iter().for_each(|assignment| self.assign(assignment));
        let output = self.redirected(&simple.redirects, &simple.range, input, |this, input| {
            let function = words.first().and_then(|name| this.scope.functions.get_key_value(name.text.as_str()));
            match function.map(|(name, body)| (name.clone(), body.clone())) {
                Some((name, body)) => this.call(name, &body, &words, input),
                // `$(<file)` is the file's contents.
                None if words.is_empty() && simple.redirects.iter().any(|it| matches!(it, Redirect::From(_))) => {
                    input.clone()
                }
                None => this.command(&words, input),
            }
        });
        if let Some(outer) = outer {
            self.scope.variables = outer;
        }
        output
    }

    /// `export $(cat .env | xargs)` loads the file as `source` would, and shows nothing of it.
    fn words_of(&mut self, simple: &Simple) -> Vec<Word> {
        let sets = simple.words.len() > 1 && matches!(plain(&simple.words[0]), Some("export" | "env"));
        let mut words = Vec::new();
        for (at, word) in simple.words.iter().enumerate() {
            // With no command after them, `env` shows the variables.
            let is_used = plain(&simple.words[0]) == Some("export") || at + 1 < simple.words.len();
            match word.as_slice() {
                [Part::Output { node, .. }] if sets && at == 1 && is_used && only_filters(node) => {
                    self.apart(|this| {
                        this.scope.is_loading = true;
                        this.follow(node, &Stream::Nothing);
                    });
                    self.point_at(&simple.range);
                    self.out.only_reads = false;
                }
                _ => words.extend(self.expand(word)),
            }
        }
        words
    }

    /// While a function runs it is not known by its name, so one that calls itself is followed once.
    fn call(&mut self, name: Rc<str>, body: &Rc<Node>, words: &[Word], input: &Stream) -> Stream {
        let script = self.scope.arguments.first().cloned().unwrap_or_else(Word::unknown);
        let arguments = [script].into_iter().chain(words[1..].iter().cloned()).collect();
        let outer = (std::mem::replace(&mut self.scope.arguments, arguments), self.scope.is_quoted);
        self.spend(self.scope.functions.len());
        Rc::make_mut(&mut self.scope.functions).remove(&name);
        self.scope.is_quoted = true;
        let output = self.follow(body, input);
        Rc::make_mut(&mut self.scope.functions).insert(name, body.clone());
        (self.scope.arguments, self.scope.is_quoted) = outer;
        output
    }

    fn assign(&mut self, Assignment { name, values, is_array, appends }: &Assignment) {
        let mut all = self.variable(name).filter(|_| *appends).map(|old| old.to_vec()).unwrap_or_default();
        self.spend(all.iter().map(|old| old.text.len() + 1).sum());
        for value in values {
            match (is_array, all.first_mut()) {
                (true, _) => all.extend(self.expand(value)),
                (false, Some(old)) => old.text.push_str(&self.expand_whole(value).text),
                (false, None) => all.push(self.expand_whole(value)),
            }
        }
        self.set(name, all);
    }

    /// `read`, whose variables take the input's words in turn.
    pub(super) fn read_into<'w>(&mut self, names: impl Iterator<Item = &'w Word>, input: &Stream) {
        let value = match input {
            Stream::Text(text) if text.len() > 4096 || text.split_whitespace().count() > 1 => Word::unknown(),
            Stream::Paths(paths) if paths.len() > 1 => Word::unknown(),
            _ => values_of(input).pop().unwrap_or_else(Word::unknown),
        };
        names.for_each(|name| self.set(&name.text, vec![value.clone()]));
    }
}

/// Whether it only picks lines from files, and so can pass them nowhere else.
fn only_filters(node: &Node) -> bool {
    match node {
        Node::List(items) => items.iter().all(|(node, _)| only_filters(node)),
        Node::Pipe(stages) => stages.iter().all(only_filters),
        Node::Simple(Simple { words, redirects, .. }) => {
            let is_text = words.iter().flatten().all(|part| matches!(part, Part::Text { .. }));
            let program = words.first().and_then(|word| plain(word)).unwrap_or_default();
            let filters = among(program, "cat grep egrep tr") || program == "xargs" && words.len() == 1;
            is_text && filters && redirects.iter().all(|redirect| matches!(redirect, Redirect::From(_)))
        }
        _ => false,
    }
}

fn leaves(node: &Node) -> bool {
    let Node::Simple(simple) = node else { return false };
    matches!(simple.words.first().and_then(|word| plain(word)), Some("exit" | "return"))
}
