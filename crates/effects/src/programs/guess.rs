//! A program with no row, taken at its word. No table holds every program, but most name their subcommands alike.

use crate::names::{among, words_of};
use crate::reader::{Reader, command_in};
use crate::shell::Stream;
use crate::sql::Database;
use crate::word::{Word, shown};
use crate::{Hazard, path};

/// What is handed one of these first most likely runs it. `rm` or `test` may as well be a subcommand of its own.
const WRAPPED: &str = "git gh npm npx pnpm yarn cargo docker kubectl helm terraform aws gcloud psql";
const DESTROYS: &str = "destroy purge nuke wipe erase drop truncate terminate revoke decommission";
/// These mostly take one small thing away, so they count only for a large one, or with the program's own question off.
const REMOVES: &str = "delete del remove rm reset clear prune flush gc down";
const LARGE: &str = "all bulk db database databases data dataset table index topic queue bucket volume pool cluster \
    node server instance vm app project stack repo repository";
const UNASKED: &str = "-f -y --force --yes --all --recursive --confirm --no-confirm --no-prompt --no-input --noinput \
    --non-interactive --auto-approve";
const PUBLISHES: &str = "publish unpublish deploy upload push";
/// With one of these, the other words only name what it looks at or makes, or what can be made again.
const HARMLESS: &str = "test tests spec check lint fmt format build compile list ls get show describe status report \
    help log logs plan diff preview validate verify generate gen make new init create add search view info doc docs \
    cache caches local dev";
const REHEARSES: &str = "-h -n --help --dry-run --dryrun --dry --plan --preview --check --what-if --simulate --local";
const GIVES_SQL: &str = "-e -q -Q -c --execute --query --sql --command";
const SQL_CHANGES: [&str; 8] = [
    "drop table ",
    "drop schema ",
    "drop database ",
    "truncate table ",
    "delete from ",
    "insert into ",
    "alter table ",
    "merge into ",
];
const LONGEST_SUBCOMMAND: usize = 3;

impl Reader<'_> {
    pub(super) fn guess(&mut self, words: &[Word], input: &Stream) {
        let (program, arguments) = (path::name(&words[0].text), &words[1..]);
        if arguments.first().is_some_and(|first| among(&first.text, WRAPPED)) {
            return drop(self.apart(|this| this.command(arguments, input)));
        }
        let has_flag = |list: &str| arguments.iter().any(|word| among(&word.text, list));
        let subcommand = subcommand_of(arguments);
        let parts: Vec<String> = subcommand.iter().flat_map(|word| words_of(word)).collect();
        let has = |list: &str| parts.iter().any(|part| among(part, list));
        if has(HARMLESS) || has_flag(REHEARSES) || words_of(program).iter().any(|part| among(part, HARMLESS)) {
            return;
        }
        for pair in arguments.windows(2).filter(|pair| among(&pair[0].text, GIVES_SQL) && changes_data(&pair[1].text)) {
            self.sql(&pair[1].text, &Database::served(Some(program), None), false);
        }
        let is_local =
            || arguments.iter().any(|word| word.text.contains("localhost") || word.text.contains("127.0.0.1"));
        let (hazard, deed) = if has(DESTROYS) || has(REMOVES) && (has(LARGE) || has_flag(UNASKED)) {
            (Hazard::WipeData, "deletes something for good")
        } else if has(PUBLISHES) && !is_local() {
            (Hazard::Publish, "publishes or deploys")
        } else {
            return;
        };
        let command = format!("{program} {}", subcommand.join(" "));
        let target = command_in(&command, self.scope.folder.as_deref().unwrap_or("\u{1}"));
        self.flag(hazard, &format!("runs {}, which by its name {deed}", shown(&command)), target);
    }
}

/// The first plain words. Which flags take a value is not known, so a word after a flag is taken for one.
fn subcommand_of(arguments: &[Word]) -> Vec<&str> {
    let may_take_value = |flag: &str| flag.starts_with('-') && !flag.contains('=') && !among(flag, UNASKED);
    let is_plain = |text: &str| {
        text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_:".contains(&byte))
    };
    let operands = arguments
        .iter()
        .enumerate()
        .take_while(|(_, word)| word.text != "--")
        .filter(|&(at, word)| !word.text.starts_with('-') && (at == 0 || !may_take_value(&arguments[at - 1].text)));
    operands.map(|(_, word)| word.text.as_str()).take_while(|text| is_plain(text)).take(LONGEST_SUBCOMMAND).collect()
}

fn changes_data(text: &str) -> bool {
    let start = text.trim_start().chars().take(80).collect::<String>().to_lowercase();
    SQL_CHANGES.iter().any(|words| start.starts_with(words))
        || start.starts_with("update ") && start.split(' ').nth(2) == Some("set")
}
