//! Lines of `cmd.exe`, and its own commands.

use super::programs::below;
use crate::files::Touch;
use crate::mention::Mention;
use crate::names::among;
use crate::reader::Reader;
use crate::shell::Stream;
use crate::word::{UNKNOWN, Word, joined};
use crate::{Entry, path};

/// Those that PowerShell has no other meaning for, or has one without their switches.
pub const FILE_COMMANDS: &str = "del erase rd rmdir dir copy move ren rename md mkdir type cd chdir xcopy robocopy";

#[derive(Default)]
struct Command {
    words: Vec<Word>,
    /// Each with its sign: `<`, `>` or `>>`.
    files: Vec<(&'static str, Word)>,
    is_piped_on: bool,
}

fn commands(line: &str) -> Vec<Command> {
    let (mut all, mut command) = (Vec::new(), Command::default());
    let (mut word, mut sign, mut is_quoted, mut depth) = (None::<String>, None, false, 0usize);
    let mut letters = line.chars().peekable();
    loop {
        let letter = letters.next();
        let opens = letter == Some('(')
            && word.is_none()
            && command.words.first().is_none_or(|first| among(&first.text.to_lowercase(), "if else"));
        match letter {
            Some('"') => (is_quoted, _) = (!is_quoted, word.get_or_insert_default()),
            Some('^') if !is_quoted => word.get_or_insert_default().extend(letters.next()),
            Some(letter)
                if is_quoted
                    || !(opens || letter.is_whitespace() || "&|<>".contains(letter) || letter == ')' && depth > 0) =>
            {
                word.get_or_insert_default().push(letter);
            }
            _ => {
                let is_descriptor = letter == Some('>') && matches!(word.as_deref(), Some("1" | "2"));
                match word.take().filter(|_| !is_descriptor).map(|text| (sign.take(), Word::new(text))) {
                    Some((Some(sign), file)) => command.files.push((sign, file)),
                    Some((None, word)) => command.words.push(word),
                    None => {}
                }
                depth = depth + usize::from(opens) - usize::from(letter == Some(')'));
                match letter {
                    Some('>') if letters.next_if_eq(&'&').is_some() => drop(letters.next()),
                    Some('>') if letters.next_if_eq(&'>').is_some() || is_descriptor => sign = Some(">>"),
                    Some('>') => sign = Some(">"),
                    Some('<') => sign = Some("<"),
                    Some(blank) if blank.is_whitespace() => {}
                    _ => {
                        command.is_piped_on = letter == Some('|') && letters.next_if_eq(&'|').is_none();
                        all.push(std::mem::take(&mut command));
                    }
                }
                if letter.is_none() {
                    return all;
                }
            }
        }
    }
}

/// The command that an `if`, an `else` or a `call` leads to. Every branch counts.
fn without_conditions(mut words: &[Word]) -> &[Word] {
    loop {
        let word =
            |at: usize| words.get(at).map_or(String::new(), |word| word.text.trim_start_matches('@').to_lowercase());
        let skipped = match word(0).as_str() {
            "else" | "call" => 1,
            "if" => {
                let at = 1 + (1..3).take_while(|&at| among(&word(at), "/i not")).count();
                at + match () {
                    () if among(&word(at), "exist defined errorlevel") => 2,
                    () if among(&word(at + 1), "== equ neq lss leq gtr geq") => 3,
                    () => 1,
                }
            }
            _ => return words,
        };
        words = words.get(skipped..).unwrap_or_default();
    }
}

impl Reader<'_> {
    pub(super) fn cmd(&mut self, text: &str, input: &Stream) {
        let mut input = input.clone();
        for line in text.replace("^\r\n", "").replace("^\n", "").lines() {
            let start = line.trim_start_matches(['@', ' ', '\t']);
            if start.starts_with(':') || start.get(..4).is_some_and(|word| word.eq_ignore_ascii_case("rem ")) {
                continue;
            }
            // Variables are filled in before the line is split.
            for Command { words, files, is_piped_on } in commands(&self.with_variables(line)) {
                for (_, file) in files.iter().filter(|(sign, _)| *sign == "<") {
                    input = self.like("cat", &[self.windows_path(file)], &Stream::Nothing);
                }
                let output = self.deeper(|this| this.cmd_command(without_conditions(&words), &input));
                for (sign, file) in
                    files.iter().filter(|(sign, file)| *sign != "<" && !file.text.eq_ignore_ascii_case("nul"))
                {
                    self.write_to(file, *sign == ">>", if words.is_empty() { &Stream::Unknown } else { &output });
                }
                input = if is_piped_on { output } else { Stream::Nothing };
            }
        }
    }

    pub(super) fn with_variables(&mut self, line: &str) -> String {
        let (mut filled, mut rest) = (String::new(), line);
        while let Some((before, after)) = rest.split_once('%').filter(|_| self.spend(16)) {
            let length =
                after.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').unwrap_or(after.len());
            let (value, taken) = match after.split_at(length) {
                (name, end) if end.starts_with('%') && !name.is_empty() => {
                    self.mentions.extend(name.eq_ignore_ascii_case("TOOLBOOTH_HOME").then_some(Mention::StateVariable));
                    (self.environment_variable(name).text, length + 1)
                }
                _ if after.starts_with("~dp0") => {
                    (self.setting("psscriptroot").map_or(UNKNOWN.into(), |folder| format!("{folder}/")), 4)
                }
                // A script's argument, or a variable with an operation on it.
                (name, end) if end.starts_with([':', '~', '*']) || name.starts_with(char::is_numeric) => {
                    (UNKNOWN.into(), length)
                }
                _ => ("%".into(), 0),
            };
            self.spend(value.len());
            filled.extend([before, &value]);
            rest = &after[taken..];
        }
        filled + rest
    }

    pub(super) fn cmd_command(&mut self, words: &[Word], input: &Stream) -> Stream {
        let Some((first, rest)) = words.split_first() else { return Stream::Nothing };
        // A switch or a path may follow at once, as in `rd/s` and `cd..`.
        let written = first.text.trim_start_matches('@').to_lowercase();
        let (name, glued) = written.split_at(written.find(['/', '.', '\\']).unwrap_or(written.len()));
        let glued = if glued == ".exe" && name.ends_with("copy") { "" } else { glued };
        let is_own = among(name, FILE_COMMANDS)
            || among(name, "echo set pushd popd cls title pause exit goto setlocal endlocal");
        if !is_own || glued.starts_with('.') && !among(name, "cd echo") {
            return self.windows_program(&[&[Word::new(first.text.trim_start_matches('@'))], rest].concat(), input);
        }
        self.own_command(&words.iter().collect::<Vec<_>>());
        let given = [Word::new(glued)].into_iter().chain(rest.iter().cloned()).filter(|word| !word.text.is_empty());
        let (switches, operands): (Vec<Word>, Vec<Word>) = given.partition(|word| word.text.starts_with('/'));
        let switches = joined(&switches).to_lowercase();
        let has = |names: &str| switches.split(['/', ' ']).any(|switch| among(switch, names));
        let is_list = among(name, "del erase rd rmdir");
        let operands =
            operands.iter().flat_map(|word| word.text.split(move |sign| is_list && matches!(sign, ',' | ';')));
        let paths: Vec<Word> =
            operands.filter(|text| !text.is_empty()).map(|text| self.windows_path(&Word::new(text))).collect();
        match (name, paths.as_slice()) {
            ("echo", _) => return Stream::Text(joined(rest).into()),
            ("set", []) => return self.like("printenv", &[], input),
            ("set", _) => {
                if let Some((name, value)) =
                    joined(rest.iter().filter(|word| !word.text.starts_with('/'))).split_once('=')
                {
                    self.set(&name.to_uppercase(), vec![Word::new(value)]);
                }
            }
            ("cd" | "chdir" | "pushd", [_, ..]) => self.change_folder(&Word::new(joined(&paths))),
            ("popd", _) => self.change_folder(&Word::new("-")),
            ("dir", _) => return self.like("ls --", &paths, input),
            ("type", [only]) if only.text.eq_ignore_ascii_case("nul") => {}
            ("type", _) => return self.like("cat --", &paths, input),
            ("md" | "mkdir", _) => return self.like("mkdir --", &paths, input),
            ("rd" | "rmdir", _) => return self.like(if has("s") { "rm -r --" } else { "rmdir --" }, &paths, input),
            ("del" | "erase", _) => {
                let files: Vec<Word> = paths.iter().map(|file| self.files_of(file)).collect();
                let files: Vec<Word> = if has("s") { files.iter().map(below).collect() } else { files };
                return self.like("rm --", &files, input);
            }
            ("copy", [from, to]) if from.text.eq_ignore_ascii_case("nul") => self.touch(Touch::Empty, to),
            ("copy" | "xcopy" | "move", [from, to @ ..]) => {
                let to = to.last().cloned().unwrap_or(Word::new("."));
                return self.like(if name == "move" { "mv --" } else { "cp -r --" }, &[from.clone(), to], input);
            }
            ("ren" | "rename", [from, name]) => return self.rename(from, name),
            ("robocopy", [from, to, ..]) if !has("l") => {
                let folders = [from, to].map(|folder| folder.with_text(format!("{}/", folder.text)));
                self.like(if has("mir purge") { "rsync --delete --" } else { "rsync --" }, &folders, input);
                if has("mov move") {
                    self.touch(Touch::MoveAway, from);
                }
            }
            _ => return Stream::Unknown,
        }
        Stream::Nothing
    }

    /// `del` takes a folder for all the files in it.
    fn files_of(&self, file: &Word) -> Word {
        let entry = self.locate(file).filter(|_| !file.is_pattern).map(|full| self.disk().entry(&full));
        let is_folder =
            entry == Some(Entry::Folder) || entry == Some(Entry::Unknown) && !path::name(&file.text).contains('.');
        if is_folder { Word::pattern(format!("{}/*", file.text)) } else { file.clone() }
    }

    /// The new name is in the old one's folder.
    pub(super) fn rename(&mut self, from: &Word, name: &Word) -> Stream {
        let folder = from.text.trim_end_matches('/').rsplit_once('/').map_or(".", |(folder, _)| folder);
        self.like("mv --", &[from.clone(), Word::new(path::join(folder, &name.text))], &Stream::Nothing)
    }
}
