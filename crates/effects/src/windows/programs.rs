//! What both shells share: Windows' variables, and running a program or a script.

use crate::dialect::Dialect;
use crate::files::Touch;
use crate::names::{Names, among};
use crate::programs::is_known_program;
use crate::reader::Reader;
use crate::shell::Stream;
use crate::word::{BELOW, UNSET, Word, shown, unmarked};
use crate::{Action, path};

const MAX_SCRIPT_DEPTH: usize = 5;

/// Programs that have no row in the table, because they have no hazard.
static HARMLESS: Names = Names::new(
    "pytest tox mypy pyright flake8 pylint isort tsc vite vitest jest mocha playwright webpack esbuild rollup next \
     rustc java javac kotlinc msbuild cl gcc g++ clang cmake ctest ninja rspec phpunit hostname systeminfo tasklist \
     ipconfig ping tracert nslookup where chcp ver",
);

/// With `/` for `\`, unless it looks like code. Windows' programs take wildcards however they are quoted.
pub fn slashed(word: &Word) -> Word {
    let is_code = word.text.contains(['(', ';', '\n', '|']) && !path::is_absolute(&word.text);
    if is_code {
        return Word::new(&word.text);
    }
    let text = word.text.replace('\\', "/").replace("*.*", "*");
    Word { is_pattern: word.is_pattern || text.trim_start_matches("//?").contains(['*', '?']), text }
}

impl Reader<'_> {
    pub(super) fn environment_variable(&self, name: &str) -> Word {
        let name = name.to_uppercase();
        Word::new(match name.as_str() {
            _ if self.setting(&name).is_some() => self.setting(&name).unwrap_or_default().into(),
            "USERPROFILE" | "HOME" | "HOMEPATH" => self.home().into(),
            "HOMEDRIVE" => String::new(),
            "APPDATA" => path::join(self.home(), "AppData/Roaming"),
            "LOCALAPPDATA" => path::join(self.home(), "AppData/Local"),
            "TEMP" | "TMP" => path::join(self.home(), "AppData/Local/Temp"),
            "SYSTEMDRIVE" => "C:".into(),
            "SYSTEMROOT" | "WINDIR" => "C:/Windows".into(),
            "PROGRAMFILES" => "C:/Program Files".into(),
            "PROGRAMDATA" => "C:/ProgramData".into(),
            "USERNAME" | "COMPUTERNAME" | "RANDOM" | "ERRORLEVEL" => BELOW.into(),
            "CD" => return self.variable("PWD").map_or_else(Word::unknown, |folder| folder[0].clone()),
            _ => UNSET.into(),
        })
    }

    /// As a path, which may start at the home folder.
    pub(super) fn windows_path(&self, word: &Word) -> Word {
        let word = slashed(&Word { is_pattern: false, ..word.clone() });
        word.with_text(path::with_home(&word.text.replace('\\', "/"), self.home()))
    }

    /// Records one of the shell's own commands, as it was written.
    pub(super) fn own_command(&mut self, words: &[&Word]) {
        self.spend(words.iter().map(|word| word.text.len() + 4).sum());
        let is_resolved = words.iter().all(|word| word.is_known());
        self.effect(Action::Command { words: words.iter().map(|word| unmarked(&word.text)).collect(), is_resolved });
    }

    /// Follows the program of the table that does the same. `start` has its name and flags.
    pub(super) fn like(&mut self, start: &str, operands: &[Word], input: &Stream) -> Stream {
        let words: Vec<Word> = start.split_whitespace().map(Word::new).chain(operands.iter().cloned()).collect();
        self.command(&words, input)
    }

    pub(super) fn not_known(&mut self, what: &str) -> Stream {
        self.opaque(&format!("runs {}, and what that does is not known", shown(what)));
        Stream::Unknown
    }

    pub(super) fn write_to(&mut self, file: &Word, appends: bool, output: &Stream) {
        let how = match output {
            _ if appends => Touch::Append,
            Stream::Nothing => Touch::Empty,
            Stream::Text(text) if text.trim().is_empty() => Touch::Empty,
            _ => Touch::Write,
        };
        let file = self.windows_path(file);
        self.touch(how, &file);
        self.keep_text(self.locate(&file), output, appends);
    }

    /// Anything but one of the shell's own commands.
    pub(super) fn windows_program(&mut self, words: &[Word], input: &Stream) -> Stream {
        let program = self.windows_path(&words[0]);
        let name = path::name(&program.text).to_lowercase();
        let (stem, ending) =
            name.rsplit_once('.').filter(|(_, end)| among(end, "exe cmd bat ps1")).unwrap_or((&name, ""));
        let is_ours =
            program.text.contains('/') && self.locate(&program).is_some_and(|full| self.inner(&full).is_some());
        let is_script =
            among(ending, "ps1 bat cmd") && (is_ours && !among(stem, "gradlew mvnw") || !is_known_program(stem));
        // A shell reads its own backslashes.
        let as_given = |word: &Word| {
            if among(stem, "bash sh cmd pwsh powershell") { Word::new(&word.text) } else { slashed(word) }
        };
        let rest: Vec<Word> = words[1..].iter().map(as_given).collect();
        match stem {
            _ if is_script => self.windows_script(&program, &rest),
            "taskkill" => {
                let after = |flag: &str| rest.windows(2).find(|pair| pair[0].text.eq_ignore_ascii_case(flag));
                match (after("/im"), after("/fi")) {
                    (Some(pair), _) => self.like("pkill", &pair[1..], input),
                    (_, Some(_)) => self.like("pkill", &[], input),
                    _ => self.like("kill", &[Word::unknown()], input),
                }
            }
            "find" | "findstr" => {
                let (flags, operands): (Vec<Word>, Vec<Word>) =
                    rest.into_iter().partition(|word| word.text.starts_with('/'));
                let has = |start: &str| flags.iter().any(|flag| flag.text.to_lowercase().starts_with(start));
                // Each of its words is sought, and with `/s` its files in every folder.
                let files = operands.iter().skip(usize::from(!has("/c:")));
                let files = files.map(|file| if has("/s") { below(file) } else { file.clone() });
                let pattern = operands
                    .first()
                    .filter(|_| !has("/c:") && !has("/v"))
                    .map_or(".".into(), |it| it.text.replace(' ', "|"));
                self.like("grep -i -e", &[Word::new(pattern)].into_iter().chain(files).collect::<Vec<_>>(), input)
            }
            "timeout" => self.like("sleep", &[], input),
            _ if is_known_program(stem) || HARMLESS.has(stem) => {
                self.out.only_reads &= !program.text.contains('/');
                self.command(&[vec![Word::new(stem)], rest].concat(), input)
            }
            _ if is_ours => self.command(&[vec![program], rest].concat(), input),
            _ => {
                self.own_command(&words.iter().collect::<Vec<_>>());
                self.not_known(&words[0].text)
            }
        }
    }

    pub fn windows_script(&mut self, file: &Word, arguments: &[Word]) -> Stream {
        let file = self.windows_path(file);
        self.own_command(&[&file].into_iter().chain(arguments).collect::<Vec<_>>());
        self.out.only_reads = false;
        self.touch(Touch::Load, &file);
        self.mention_words(&arguments.iter().map(|word| word.text.as_str()).collect::<Vec<_>>());
        let name = path::name(&file.text).to_lowercase();
        if name.starts_with("activate.") {
            return Stream::Unknown;
        }
        let full = self.locate(&file).filter(|full| !self.is_outside(full));
        let Some((full, text)) = full.and_then(|full| Some((full, self.text_of(&file)?))) else {
            return self.not_known(&file.text);
        };
        let dialect = if name.ends_with(".ps1") { Dialect::PowerShell } else { Dialect::Cmd };
        let is_new = self.written.contains_key(&full);
        if self.scope.scripts < MAX_SCRIPT_DEPTH {
            self.apart(|this| {
                // What the call itself has written is as much the agent's as the line is.
                this.scope.scripts += usize::from(!is_new);
                this.set("psscriptroot", vec![Word::new(path::parent(&full).unwrap_or(&full))]);
                this.deeper(|this| this.inner_line_in(dialect, text.trim_start_matches('\u{feff}'), &Stream::Nothing));
            });
        }
        self.by_name(path::name(&file.text), arguments);
        Stream::Unknown
    }
}

/// The same name in its folder and in every folder below that.
pub fn below(file: &Word) -> Word {
    let (folder, name) = file.text.rsplit_once('/').unwrap_or((".", &file.text));
    Word::pattern(format!("{folder}/**/{name}"))
}
