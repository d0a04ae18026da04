//! What programs do. Most are a row of the table; those whose words need more thought name a function here.

mod containers;
mod copying;
mod databases;
mod finding;
mod git;
mod git_discards;
mod guess;
mod inline;
mod inline_tokens;
mod interpreters;
mod network;
mod options;
mod processes;
mod reachable;
mod recipes;
mod rows;
mod run;
mod scripts;
mod text;

use options::Options;
pub use rows::is_known_program;
use rows::{Act, Role, Row, Rule};
use run::{Handler, Run};

use crate::dialect::Dialect;
use crate::files::Touch;
use crate::names::among;
use crate::reader::{Reader, command_in, command_target};
use crate::shell::{Stream, is_name};
use crate::site::Site;
use crate::word::{BELOW, DOWNLOADED, Word, is_mark, joined, shown, unmarked};
use crate::{Action, Hazard, path};

/// Flags that make a command graver, so that a yes without them is no yes with them.
const GRAVE_FLAGS: &str = "--force --all --all-namespaces -A --admin --prod --production --recursive --delete \
    --prune --volumes -destroy --destroy --remote --purge --cascade";
/// Programs that print a word which is often made part of a file's name.
const NAMERS: &str = "date whoami hostname uuidgen seq nproc uname";
/// Variables that choose where a command acts.
const SETTINGS: [(&str, &str); 5] = [
    ("AWS_PROFILE", "profile"),
    ("KUBECONFIG", "cluster"),
    ("TF_WORKSPACE", "workspace"),
    ("DOCKER_HOST", "host"),
    ("CLOUDSDK_CORE_PROJECT", "project"),
];

/// Each question about a flag goes through them all.
const MAX_FLAGS: usize = 200;

/// A test looks up every name in the table.
fn handler(name: &str) -> Handler {
    let families = [
        containers::HANDLERS,
        copying::HANDLERS,
        databases::HANDLERS,
        finding::HANDLERS,
        git::HANDLERS,
        git_discards::HANDLERS,
        interpreters::HANDLERS,
        network::HANDLERS,
        processes::HANDLERS,
        recipes::HANDLERS,
        scripts::HANDLERS,
        text::HANDLERS,
    ];
    families.into_iter().flatten().find(|(known, _)| *known == name).expect("the table names only known functions").1
}

fn is_installed(program: &Word) -> bool {
    ["node_modules/", "vendor/", "venv/"].iter().any(|folder| program.text.contains(folder))
}

impl Reader<'_> {
    pub fn command(&mut self, words: &[Word], input: &Stream) -> Stream {
        let Some((program, rest)) = words.split_first() else { return Stream::Nothing };
        if !self.spend(words.iter().map(|word| word.text.len() + 4).sum()) {
            return Stream::Unknown;
        }
        let is_resolved = words.iter().all(Word::is_known);
        self.effect(Action::Command { words: words.iter().map(|word| unmarked(&word.text)).collect(), is_resolved });
        let name = path::name(&program.text);
        if program.text.starts_with(DOWNLOADED) {
            self.runs_download();
        } else if name.starts_with(is_mark) || program.is_pattern && name.contains(['*', '?']) {
            self.opaque("runs a program whose name is known only when it runs");
        } else if let Some(output) = (name == program.text).then(|| self.builtin(name, rest, input)).flatten() {
            return output;
        } else {
            let is_own =
                program.text.contains('/') && !among(path::parent(&program.text).unwrap_or_default(), "/bin /usr/bin");
            let name = name.to_lowercase();
            let name = name.trim_end_matches(".exe").trim_end_matches(".cmd");
            // `npx prisma@6` and `npx @railway/cli`.
            let row = rows::row(
                program
                    .text
                    .rsplit_once('@')
                    .filter(|(package, _)| !package.is_empty())
                    .map_or(&*program.text, |(package, _)| package),
            )
            .or_else(|| rows::row(name));
            // A project's `./install` or `scripts/test` is not the system's.
            let is_script = is_own
                && !is_installed(program)
                && self.locate(program).is_some_and(|full| !self.is_outside(&full))
                && self.is_shell_script(program);
            let only_read_before = std::mem::replace(&mut self.out.only_reads, !is_own);
            let output = self.deeper(|this| match row.filter(|row| !is_script || among(row.name, "gradle mvn")) {
                Some(row) => this.apart_unless(row.name == "source", |this| this.known(name, row, rest, input)),
                None => this.unknown(words, input),
            });
            if self.scope.scripts == 0 {
                self.mention_command(words, input, self.out.only_reads);
            }
            self.out.only_reads &= only_read_before;
            let is_plain = |word: &Word| !word.text.contains("..") && !word.text.contains("+/");
            let prints_a_name = name == "basename" || rest.iter().all(Word::is_known) && among(name, NAMERS);
            return if prints_a_name && !is_own && rest.iter().all(is_plain) {
                Stream::Text(BELOW.to_string().into())
            } else {
                output
            };
        }
        Stream::Unknown
    }

    fn apart_unless(&mut self, lasts: bool, work: impl FnOnce(&mut Self) -> Stream) -> Stream {
        if lasts { work(self) } else { self.apart(work) }
    }

    fn unknown(&mut self, words: &[Word], input: &Stream) -> Stream {
        self.out.only_reads = false;
        if words[0].text.contains('/') {
            self.own_program(words, input);
            if is_installed(&words[0]) {
                self.guess(words, input);
            }
        } else {
            self.meant_for = self.meant_for.or(Dialect::of_command(&words[0].text));
            self.handed(&words[1..]);
            self.guess(words, input);
        }
        Stream::Unknown
    }

    /// What a program does with the paths and URLs that it is given is not known, but rules should see them.
    fn handed(&mut self, words: &[Word]) {
        for (at, word) in words.iter().enumerate() {
            let value = word.text.split_once('=').filter(|(flag, _)| flag.starts_with('-')).map(|(_, value)| value);
            let text = value.unwrap_or(&word.text);
            if text.starts_with("http://") || text.starts_with("https://") {
                self.request(text);
            } else if (path::is_absolute(text) || text.starts_with("../")) && !text.contains('\n') && text.len() < 1024
            {
                // After a flag, a key is most likely used to sign in. Alone, it is what the program works on.
                let is_used =
                    value.is_some() || at > 0 && words[at - 1].text.starts_with('-') || self.inner(text).is_some();
                self.touch(
                    if is_used || path::name(text).starts_with(".env") { Touch::Load } else { Touch::Read },
                    &word.with_text(text),
                );
            }
        }
    }

    fn known(&mut self, name: &str, row: &'static Row, words: &[Word], input: &Stream) -> Stream {
        let mut run = Run { name, row, words, options: Options::parse(words, row), taken: 0, input };
        if matches!(words, [only] if among(&only.text, "--version --help")) {
            self.out.only_reads &= !among(row.name, "npx gradle mvn make");
            return Stream::Unknown;
        }
        self.out.only_reads &= !row.safe.is_empty();
        if run.options.flags.len() > MAX_FLAGS {
            self.opaque("has too many options to be read");
            return Stream::Unknown;
        }
        let rule = row.rules.iter().find_map(|rule| Some((rule, run.taken_by(rule)?)));
        run.taken = rule.map_or(0, |(_, taken)| taken);
        let act = rule.map_or(Act::Nothing, |(rule, _)| rule.act);
        if matches!(act, Act::Run | Act::Root | Act::Inside(_) | Act::Line) {
            run.drop_inner_flags();
        }
        let places = self.flag_values(&run);
        match (act, rule) {
            (Act::Code(function), _) => return handler(function)(self, &run),
            (Act::Run | Act::Root | Act::Inside(_) | Act::Line, _) => return self.wrapped(act, &run),
            (Act::Looks, _) => self.out.only_reads &= run.is_safe(),
            (Act::Files(how), _) => return self.operand_files(how, &run),
            (Act::Hazard(_) | Act::Migrate, Some((rule, _))) if !run.is_rehearsal() => {
                self.by_rule(rule, &run, &places)
            }
            _ => {
                self.out.only_reads = false;
                self.handed(words);
            }
        }
        if row.is_filter { input.filtered() } else { Stream::Unknown }
    }

    /// Follows the flags whose values have a role, and gives those that say where the command acts.
    fn flag_values(&mut self, run: &Run) -> Vec<String> {
        let mut places = Vec::new();
        for &(role, flags) in &run.row.roles {
            // After git's subcommand, `-C` has other meanings.
            let is_global = matches!(role, Role::Folder) && run.row.name == "git";
            let end = run.options.operands.first().copied().filter(|_| is_global).unwrap_or(usize::MAX);
            let given = run.options.flags.iter().filter(|flag| flag.at < end && flag.is(flags));
            for value in given.filter_map(|flag| flag.value.as_ref()) {
                match role {
                    Role::File(how) => self.touch(how, value),
                    Role::Folder => self.change_folder(value),
                    Role::Line => drop(self.apart(|this| this.inner_line(&value.text, run.input))),
                    Role::At(kind) => {
                        self.acts_in(kind, &value.text);
                        places.push(format!("{kind} {}", value.text));
                    }
                }
            }
        }
        places
    }

    fn operand_files(&mut self, how: Touch, run: &Run) -> Stream {
        self.out.only_reads &= run.is_safe();
        let operands = run.operands();
        operands.iter().for_each(|file| self.touch(how, file));
        match operands.as_slice() {
            [] if run.name == "cat" => run.input.clone(),
            [file] if run.name == "cat" && file.text == "-" => run.input.clone(),
            [file] if run.name == "cat" && file.text.len() < 4096 => Stream::File((*file).clone()),
            [] if run.row.is_filter => run.input.filtered(),
            _ => Stream::Unknown,
        }
    }

    fn wrapped(&mut self, act: Act, run: &Run) -> Stream {
        self.out.only_reads &= run.is_safe();
        let mut inner = run.rest();
        while let Some((name, value)) =
            inner.first().and_then(|word| word.text.split_once('=')).filter(|(name, _)| is_name(name))
        {
            self.set(name, vec![Word::new(value)]);
            inner = &inner[1..];
        }
        inner = if inner.first().is_some_and(|word| word.text == "--") { &inner[1..] } else { inner };
        match act {
            Act::Root => {
                let program = joined(inner.iter().filter(|word| !word.text.starts_with('-')).take(2));
                let (what, command) = (if inner.is_empty() { "a shell" } else { &program }, format!("sudo {program}"));
                self.flag(
                    Hazard::System,
                    &format!("runs {} as the administrator", shown(what)),
                    command_target(command.trim()),
                );
                if inner.is_empty() && !run.has("-c --command -v -l -k") {
                    return self.command(&[Word::new("sh")], run.input);
                }
            }
            Act::Inside(_) if run.row.name == "heroku" => return containers::heroku_run(self, run, inner),
            Act::Inside(kind) => {
                let name = run.subcommand().last().map_or(run.name, |name| &name.text);
                self.acts_in(kind, name);
                self.enter(Site::Container(name.into()));
                run.values("-w --workdir").for_each(|folder| self.change_folder(folder));
            }
            Act::Line => return self.inner_line(&joined(inner), run.input),
            _ if inner.is_empty() && run.name == "env" => return processes::environment(self, run),
            _ => {}
        }
        self.command(inner, run.input)
    }

    fn by_rule(&mut self, rule: &Rule, run: &Run, places: &[String]) {
        self.out.only_reads = false;
        let mut places = places.to_vec();
        for (variable, kind) in SETTINGS {
            if let Some(value) = self.setting(variable).map(String::from) {
                self.acts_in(kind, &value);
                places.push(format!("{kind} {value}"));
            }
        }
        let operands = run.operands();
        let named = shown(&joined(
            operands
                .iter()
                .copied()
                .filter(|word| !(word.text.contains('=') || word.text.contains(':') && word.text.contains('@')))
                .take(3),
        ));
        let mut command = format!("{} {}", run.row.name, joined(run.subcommand())).trim().to_owned();
        let deed =
            if rule.deed.is_empty() { "runs migrations" } else { rule.deed }.replace("{command}", &shown(&command));
        let deed = if named.is_empty() { deed.replace(" {}", "") } else { deed.replace("{}", &named) };
        let hazard = match rule.act {
            Act::Hazard(Hazard::SecretFile) => return self.shows_secret(&deed, &command),
            Act::Hazard(hazard) => hazard,
            _ => Hazard::ChangeData,
        };
        if matches!(hazard, Hazard::WipeData | Hazard::ChangeData)
            && places.is_empty()
            && !run.has("--linked")
            && run.row.migrates()
        {
            if let Some(database) = databases::of_project(self, run, hazard) {
                self.changes_data(hazard, &deed, &database);
            }
            return;
        }
        // Deleting one pod is not deleting a namespace, but one release is much like the next.
        if let Some(first) = operands.first().filter(|_| hazard != Hazard::Publish) {
            command = format!("{command} {}", first.text.split(['=', '@']).next().unwrap_or_default());
        }
        let mut grave: Vec<_> = run
            .options
            .flags
            .iter()
            .filter(|flag| flag.is(GRAVE_FLAGS) || flag.is_needed_by(rule))
            .map(|flag| &*flag.name)
            .collect();
        grave.sort_unstable();
        grave.dedup();
        let place = if places.is_empty() { String::new() } else { format!(" ({})", places.join(", ")) };
        let command = [command.as_str()].into_iter().chain(grave).collect::<Vec<_>>().join(" ");
        // What `terraform apply` or `npm publish` acts on depends on the folder.
        let target = match hazard {
            Hazard::System | Hazard::StartupFile | Hazard::OutsideProject => {
                command_target(&format!("{command}{place}"))
            }
            _ => command_in(&format!("{command}{place}"), self.scope.folder.as_deref().unwrap_or("\u{1}")),
        };
        self.flag(hazard, &format!("{deed}{}", shown(&place)), target);
        self.handed(run.words);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_function_in_the_table_exists() {
        let lines = super::rows::TABLES.iter().flat_map(|table| table.lines()).filter(|line| line.starts_with(' '));
        let names = lines.filter_map(|line| line.trim_start().strip_prefix('@')?.split(' ').next());
        assert!(names.map(super::handler).collect::<Vec<_>>().len() > 50);
    }
}
