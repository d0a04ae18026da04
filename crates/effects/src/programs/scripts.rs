//! The project's own scripts: shell files, and those of `package.json`.

use std::rc::Rc;

use super::run::{Handler, Run};
use crate::files::Touch;
use crate::names::{among, words_of};
use crate::reader::{Reader, command_target};
use crate::shell::Stream;
use crate::word::{DOWNLOADED, Word, shown};
use crate::{Entry, Hazard, path};

pub const HANDLERS: &[(&str, Handler)] =
    &[("script", package_script), ("task", task), ("npm_test", npm_test), ("scaffold", scaffold)];

const MAX_SCRIPT_DEPTH: usize = 5;
const LONGEST_SCRIPT: usize = 128 * 1024;

impl Reader<'_> {
    /// What the call has written there, or else what is on the disk.
    pub fn text_of(&mut self, file: &Word) -> Option<Rc<str>> {
        let full = self.locate(file).filter(|_| self.is_here())?;
        let text = self.written.get(&full).cloned().or_else(|| self.disk().text(&full).map(Rc::from))?;
        (text.len() <= LONGEST_SCRIPT && self.spend(text.len())).then_some(text)
    }

    pub fn input_text(&mut self, input: &Stream) -> Option<Rc<str>> {
        match input {
            Stream::Text(text) => self.spend(text.len()).then(|| text.clone()),
            Stream::File(file) => self.text_of(file),
            _ => None,
        }
    }

    pub(super) fn is_shell_script(&mut self, file: &Word) -> bool {
        self.text_of(file).is_some_and(|text| is_shell(&text))
    }

    /// A program that is named by its path.
    pub(super) fn own_program(&mut self, words: &[Word], input: &Stream) {
        if words[0].text.ends_with(".sh") || self.is_shell_script(&words[0]) {
            self.apart(|this| this.shell_script(words, input));
        } else {
            self.other_script(words);
        }
    }

    pub fn shell_script(&mut self, words: &[Word], input: &Stream) -> Stream {
        let file = &words[0];
        if file.text.starts_with("/dev/fd/") {
            let is_download = file.text.contains(DOWNLOADED);
            if is_download {
                self.runs_download()
            } else {
                self.opaque("runs commands that another program prints")
            }
            return Stream::Unknown;
        }
        self.touch(Touch::Load, file);
        // The user's profile and installed programs are not the project's scripts.
        let is_ours = self
            .locate(file)
            .is_some_and(|full| !self.is_outside(&full) || self.written.contains_key(&full) || full.ends_with(".sh"));
        let is_installed =
            ["node_modules/", "/.nvm/", "/.sdkman/", "/.asdf/", "/etc/"].iter().any(|part| file.text.contains(part));
        match (is_ours && !is_installed).then(|| self.text_of(file)).flatten() {
            Some(text) => {
                let outer = std::mem::replace(&mut self.scope.arguments, words.into());
                self.script_line(&text, input);
                self.scope.arguments = outer;
            }
            None => self.by_name(path::name(&file.text), &words[1..]),
        }
        Stream::Unknown
    }

    /// A program in another language.
    pub(super) fn other_script(&mut self, words: &[Word]) {
        self.touch(Touch::Load, &words[0]);
        let full = self.locate(&words[0]);
        if let Some(code) = full.as_ref().and_then(|full| self.written.get(full).cloned()) {
            return self.code_in(&code, full.as_deref(), self.project_database());
        }
        self.by_name(path::name(&words[0].text), &words[1..]);
        let is_rehearsal = words.iter().any(|word| among(&word.text, "-h --help --dry-run --version"));
        let Some(full) = full.filter(|_| !is_rehearsal && self.scope.scripts < MAX_SCRIPT_DEPTH) else { return };
        // Tests and servers hold much that they do only to their own data, or only when asked.
        let has_word = |text: &str, list: &str| words_of(text).iter().any(|word| among(word, list));
        let Some(inner) = self.inner(&full).filter(|inner| !has_word(inner, "test tests spec node modules venv"))
        else {
            return;
        };
        let is_script = has_word(path::parent(inner).unwrap_or_default(), "script scripts tools");
        let Some(text) = (is_script || full.ends_with(".py")).then(|| self.text_of(&words[0])).flatten() else {
            return;
        };
        let is_python = full.ends_with(".py") || text.lines().next().is_some_and(|first| first.contains("python"));
        let code = if is_python { super::reachable::python(&text).into() } else { text };
        self.apart(|this| {
            // What it reads, it most likely uses and does not show.
            (this.scope.scripts, this.scope.is_loading) = (this.scope.scripts + 1, true);
            this.code_in(&code, Some(&full), this.project_database());
        });
    }

    pub(super) fn script_line(&mut self, line: &str, input: &Stream) {
        if self.scope.scripts < MAX_SCRIPT_DEPTH {
            self.scope.scripts += 1;
            self.inner_line(line, input);
            self.scope.scripts -= 1;
        }
    }

    /// A script that cannot be read is taken at its name.
    pub fn by_name(&mut self, name: &str, arguments: &[Word]) {
        self.handed(arguments);
        let words = words_of(name);
        let has = |list: &str| words.iter().any(|word| among(word, list));
        let is_harmless =
            |word: &Word| among(word.text.trim_start_matches('-'), "help h dry-run dry check status version list plan");
        if has("test tests spec check lint verify validate build dry preview status notes local")
            || arguments.iter().any(is_harmless)
        {
            return;
        }
        if words.first().is_some_and(|first| among(first, "deploy publish")) || words.len() == 1 && has("release") {
            self.flag(
                Hazard::Publish,
                &format!("runs {}, which by its name publishes or deploys", shown(name)),
                command_target(name),
            );
        } else if has("db database data") && has("reset drop wipe nuke truncate purge") {
            let database = self.project_database();
            self.changes_data(
                Hazard::WipeData,
                &format!("runs {}, which by its name wipes the data", shown(name)),
                &database,
            );
        } else if has("destroy teardown") && has("infra stack cluster prod production staging") {
            self.flag(
                Hazard::Infrastructure,
                &format!("runs {}, which by its name destroys services", shown(name)),
                command_target(name),
            );
        }
    }

    /// The nearest such file from the current folder upwards. The scope moves to its folder.
    pub(super) fn nearest(&mut self, names: &[&str]) -> Option<Rc<str>> {
        let folder = self.scope.folder.clone()?;
        let mut files =
            path::ancestors(&folder).take(8).flat_map(|folder| names.iter().map(move |name| path::join(folder, name)));
        let file = files.find(|file| self.written.contains_key(file) || self.disk().entry(file) != Entry::Absent)?;
        self.scope.folder = path::parent(&file).map(Into::into);
        self.text_of(&Word::new(file))
    }
}

fn is_shell(text: &str) -> bool {
    let first = text.lines().next().unwrap_or_default();
    text.starts_with(DOWNLOADED)
        || first.starts_with("#!") && first.split([' ', '/']).any(|word| among(word, "sh bash zsh dash ksh"))
}

/// `npm run NAME`, `yarn NAME`, `composer NAME`, `deno task NAME`.
fn package_script(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    let Some((name, arguments)) = run.rest().split_first() else { return Stream::Unknown };
    let (files, key) = match run.name {
        "composer" => (&["composer.json"][..], "scripts"),
        "deno" => (&["deno.json"][..], "tasks"),
        _ => (&["package.json"][..], "scripts"),
    };
    // Another package's scripts are not looked for.
    let is_elsewhere = run.has("--filter -F -w --workspace --workspaces -r --recursive") || run.taken > 1;
    let manifest = reader
        .nearest(files)
        .filter(|_| !is_elsewhere)
        .and_then(|text| serde_json::from_str::<serde_json::Value>(&text).ok());
    let script = |name: &str| manifest.as_ref()?.get(key)?.get(name)?.as_str();
    let Some(body) = script(&name.text) else {
        if run.name != "npm"
            && (super::rows::is_known_program(&name.text) || name.text.contains(['/', '.']))
            && !among(&name.text, "test install format")
        {
            return reader.command(run.rest(), run.input);
        }
        if manifest.is_none() && !run.is_rehearsal() {
            reader.by_name(&name.text, arguments);
        }
        return Stream::Unknown;
    };
    reader.scope.arguments =
        [name].into_iter().chain(arguments.iter().filter(|word| word.text != "--")).cloned().collect();
    let with_arguments = format!("{} \"$@\"", body.trim_end());
    let body = if arguments.is_empty() { body } else { &with_arguments };
    for line in
        [script(&format!("pre{}", name.text)), Some(body), script(&format!("post{}", name.text))].into_iter().flatten()
    {
        reader.apart(|reader| reader.script_line(line, &Stream::Nothing));
    }
    Stream::Unknown
}

/// `npm test` is `npm run test`.
fn npm_test(reader: &mut Reader, run: &Run) -> Stream {
    let options = super::options::Options::parse(run.words, run.row);
    package_script(reader, &Run { options, taken: 0, ..*run })
}

/// A runner whose file is not read.
fn task(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    run.operands().iter().filter(|_| !run.is_rehearsal()).for_each(|name| reader.by_name(&name.text, &[]));
    Stream::Unknown
}

/// A generator of projects that is told to overwrite. The last word that its rule took is the folder.
fn scaffold(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    let folder = run.subcommand().last().and_then(|folder| reader.locate(folder)).filter(|_| !run.is_rehearsal());
    if let Some(full) = folder.filter(|full| !reader.is_disposable(full))
        && reader.disk().entry(&full) != Entry::Absent
        && reader.disk().list(&full).is_none_or(|names| names.iter().any(|(name, _)| name != ".git"))
    {
        let deed = format!("overwrites the files in {} with those of a new project", reader.show(&full));
        reader.flag(Hazard::LoseWork, &deed, reader.target("folder", &full));
    }
    Stream::Unknown
}
