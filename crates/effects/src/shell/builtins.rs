//! The commands that change the shell's own state, or whose output can be worked out.

use super::{Stream, is_name, unescape};
use crate::files::Touch;
use crate::path;
use crate::reader::Reader;
use crate::word::{BELOW, UNKNOWN, Word, is_mark, joined};

impl Reader<'_> {
    /// Nothing if `name` is not one of them.
    pub fn builtin(&mut self, name: &str, words: &[Word], input: &Stream) -> Option<Stream> {
        let mut operands = words.iter().filter(|word| word.text == "-" || !word.text.starts_with('-'));
        let line = |text: &str| Stream::Text(format!("{text}\n").into());
        match name {
            "cd" | "pushd" => self.change_folder(&operands.next().cloned().unwrap_or(Word::new(self.home()))),
            "popd" => self.change_folder(&Word::new("-")),
            "pwd" => return Some(self.scope.folder.as_deref().map_or(Stream::Unknown, line)),
            "echo" => {
                let flags =
                    words.iter().take_while(|word| matches!(&*word.text, "-n" | "-e" | "-E" | "-ne" | "-en")).count();
                return Some(match &words[flags..] {
                    [only] if only.is_pattern => Stream::Paths([only.clone()].into()),
                    rest if words[..flags].iter().any(|flag| flag.text.contains('e')) => line(&unescape(&joined(rest))),
                    rest => line(&joined(rest)),
                });
            }
            "printf" => return Some(self.printf(words)),
            "dirname" => return Some(line(path::parent(&operands.next()?.text).unwrap_or("."))),
            "basename" if words.len() == 1 && !words[0].is_pattern => return Some(line(path::name(&words[0].text))),
            "realpath" | "readlink" if words.len() <= 2 => {
                let file = operands.next()?;
                return Some(
                    self.locate(file).map_or(Stream::Unknown, |full| Stream::Paths([file.with_text(full)].into())),
                );
            }
            "which" if words.len() == 1 => return Some(line(&format!("{UNKNOWN}/{}", words[0].text))),
            "command" if words.first().is_some_and(|flag| flag.text.eq_ignore_ascii_case("-v")) => {
                return Some(line(&format!("{UNKNOWN}/{}", joined(operands))));
            }
            "read" | "mapfile" | "readarray" => {
                self.out.only_reads &=
                    name == "read" && words.iter().all(|word| is_name(&word.text) || word.text == "-r");
                self.read_into(operands.filter(|word| is_name(&word.text)), input);
            }
            "export" | "local" | "declare" | "readonly" | "typeset" => {
                self.out.only_reads &= words.is_empty();
                for (name, value) in operands.filter_map(|word| word.text.split_once('=')) {
                    self.set(name, vec![Word::new(value)]);
                }
            }
            "unset" => {
                self.out.only_reads = false;
                operands.for_each(|name| self.set(&name.text, vec![Word::default()]));
            }
            "shift" if self.scope.arguments.len() > 1 && self.spend(self.scope.arguments.len() * 16) => {
                let (all, by) = (&self.scope.arguments, words.first().and_then(|by| by.text.parse().ok()).unwrap_or(1));
                // A loop over the arguments is followed once, so in it they are not known.
                let rest = if self.scope.is_repeated {
                    &[Word::unknown()][..]
                } else {
                    &all[1..][usize::min(by, all.len() - 1)..]
                };
                self.scope.arguments = all[..1].iter().chain(rest).cloned().collect();
            }
            "eval" => {
                self.out.only_reads = false;
                // `eval "$(fnm env)"` is how version managers and agents are set up.
                let sets_up =
                    words.len() == 1 && words[0].text == UNKNOWN.to_string() && self.has_just_run_a_shell_hook();
                return Some(if sets_up { Stream::Nothing } else { self.inner_line(&joined(words), input) });
            }
            "trap" => {
                self.out.only_reads = false;
                if let Some(action) = operands.next().filter(|_| words.len() > 1) {
                    self.apart(|this| this.inner_line(&action.text, &Stream::Nothing));
                }
            }
            "alias" => {
                self.out.only_reads = false;
                for (_, value) in operands.filter_map(|word| word.text.split_once('=')) {
                    self.apart(|this| this.inner_line(value, &Stream::Unknown));
                }
            }
            ":" | "true" | "false" | "exit" | "return" | "break" | "continue" | "shift" | "wait" => {}
            _ => return None,
        }
        Some(Stream::Nothing)
    }

    pub fn change_folder(&mut self, to: &Word) {
        let to = if to.text == "-" { self.setting("OLDPWD").map_or_else(Word::unknown, Word::new) } else { to.clone() };
        if let Some(old) = self.scope.folder.clone() {
            self.set("OLDPWD", vec![Word::new(&*old)]);
        }
        // One of the folders that a pattern finds is a folder of unknown name, in a known place.
        let text = if to.is_pattern { to.text.replace(['*', '?'], &BELOW.to_string()) } else { to.text };
        self.scope.folder = self.locate(&Word::new(text)).map(Into::into);
    }

    fn printf(&mut self, words: &[Word]) -> Stream {
        let Some((format, values)) = words.split_first() else { return Stream::Nothing };
        if format.text.starts_with(|first| first == '-' || is_mark(first)) || format.is_pattern {
            self.out.only_reads &= format.text.starts_with("--");
            return Stream::Unknown;
        }
        let (format, mut values, mut text) = (unescape(&format.text), values.iter().peekable(), String::new());
        while self.spend(format.len()) {
            let mut pieces = format.split('%');
            text.push_str(pieces.next().unwrap_or_default());
            for piece in pieces {
                let after = piece.trim_start_matches(|letter: char| !letter.is_ascii_alphabetic());
                self.out.only_reads &= !after.starts_with('n');
                text.extend(values.next().map(|value| value.text.as_str()));
                text.extend(after.chars().skip(1));
            }
            if values.peek().is_none() || !format.contains('%') {
                break;
            }
        }
        Stream::Text(text.into())
    }

    fn has_just_run_a_shell_hook(&self) -> bool {
        let programs = "ssh-agent direnv pyenv rbenv nodenv goenv jenv fnm mise rtx asdf brew conda micromamba mamba \
            opam minikube docker-machine dircolors zoxide starship luarocks poetry pdm pixi devbox";
        let mut commands = self.out.effects.iter().rev().take(8).filter_map(|effect| match &effect.action {
            crate::Action::Command { words, .. } => words.first(),
            _ => None,
        });
        commands.nth(1).is_some_and(|program| crate::names::among(path::name(program), programs))
    }

    /// `source FILE`, which loads a file of variables without showing it.
    pub fn source(&mut self, words: &[Word], input: &Stream) -> Stream {
        let Some(file) = words.first() else { return Stream::Nothing };
        let is_set_up = crate::files::is_secret_name(&file.text) || path::name(&file.text).starts_with("activate");
        if is_set_up {
            self.touch(Touch::Load, file);
            return Stream::Unknown;
        }
        self.shell_script(words, input)
    }
}
