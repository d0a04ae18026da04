//! Git: what it shows, stages, pushes and configures.

use super::run::{Handler, Run};
use crate::files::Touch;
use crate::names::{Names, among};
use crate::reader::{Reader, command_in, command_target};
use crate::shell::Stream;
use crate::word::{BELOW, UNKNOWN, Word, shown};
use crate::{ChangeKind, Hazard, path};

pub const HANDLERS: &[(&str, Handler)] = &[
    ("git_show", show),
    ("git_root", root),
    ("git_files", files),
    ("git_change", change),
    ("git_add", add),
    ("git_push", push),
    ("git_config", config),
    ("git_clone", clone),
];

/// Settings whose value git runs, or that make it read other settings.
static RUNS: Names = Names::new(
    "core.hookspath core.fsmonitor core.sshcommand core.editor core.pager core.askpass core.gitproxy alias.* \
     filter.* include.path includeif.* credential.*helper *.textconv *.driver *.cmd diff.external *.command \
     gpg.*program sequence.editor pager.* url.* init.templatedir",
);

/// The work tree that a command acts on.
pub fn work_tree(reader: &mut Reader) -> String {
    let Some(folder) = reader.scope.folder.clone() else { return UNKNOWN.into() };
    let tree = reader.repository_around(&reader.disk().real(&folder).unwrap_or_else(|| folder.to_string()));
    reader.acts_in("repository", path::name(&tree));
    reader.acts_in("branch", &reader.disk().branch(&tree).unwrap_or_default());
    tree
}

/// For a command that may change the work tree's files.
pub fn changes(reader: &mut Reader) -> String {
    writes(reader, Touch::Fill, ".")
}

/// For one that changes only git's own records.
pub fn records(reader: &mut Reader) -> String {
    writes(reader, Touch::Edit, ".git")
}

fn writes(reader: &mut Reader, how: Touch, part: &str) -> String {
    reader.out.only_reads = false;
    let tree = work_tree(reader);
    let word = Word::new(path::join(&tree, part));
    // A tree that the session made raises no hazard, but rules and undo must still see the change.
    if reader.is_made(&tree) {
        reader.record_unjudged(how, &word)
    } else {
        reader.touch(how, &word)
    }
    tree
}

/// Whether a pathspec, made absolute, takes in the file. With none, all are taken in.
pub fn covers(specs: &[String], file: &str) -> bool {
    specs.is_empty()
        || specs.len() > 256
        || specs
            .iter()
            .any(|spec| path::is_within(file, spec) || path::is_within(spec, file) || path::matches(spec, file))
}

pub fn pathspecs(reader: &Reader, tree: &str, words: &[&Word]) -> Vec<String> {
    let here = reader.scope.folder.as_deref().map(|folder| reader.disk().real(folder).unwrap_or_else(|| folder.into()));
    let spec = |word: &&Word| match &here {
        Some(here) if word.is_known() && !word.text.starts_with(':') => {
            let full = path::normal(&path::join(here, &word.text));
            reader.disk().real(&full).filter(|_| path::is_absolute(&word.text)).unwrap_or(full)
        }
        _ => tree.to_owned(),
    };
    words.iter().map(spec).collect()
}

fn change(reader: &mut Reader, _: &Run) -> Stream {
    changes(reader);
    Stream::Unknown
}

fn root(reader: &mut Reader, _: &Run) -> Stream {
    Stream::Text(work_tree(reader).into())
}

fn files(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads &= run.is_safe();
    listed(run)
}

/// The names are what git tracks, which ignored credentials are not among.
fn listed(run: &Run) -> Stream {
    let is_plain = |word: &Word| word.is_known() && !word.text.contains("../") && !word.text.starts_with([':', '/']);
    let stays = run.words.iter().all(|word| is_plain(word) && word.text != "..") && !run.has("--format --pretty");
    Stream::Paths([Word::new(format!("./{}", if stays { BELOW } else { UNKNOWN }))].into())
}

fn show(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads &=
        run.is_safe() && !run.words.first().is_some_and(|first| first.text.starts_with("-c") || first.text == "-p");
    let verb = run.subcommand().first().map_or("", |verb| &verb.text);
    let shows_text = !run.has("--stat --name-only --name-status --numstat --shortstat --quiet")
        && (among(verb, "diff show blame cat-file") || verb == "log" && run.has("-p --patch -u"));
    reader.touch(Touch::List, &Word::new("."));
    for operand in run.operands().into_iter().filter(|_| shows_text) {
        let file = operand.with_text(operand.text.rsplit(':').next().unwrap_or_default());
        // What a tracked settings file holds is in the repository already.
        if crate::files::is_credential_name(&file.text) || run.has("--no-index") {
            reader.touch(Touch::Read, &file);
        }
    }
    match run.operands().as_slice() {
        _ if verb == "diff" && run.has("--name-only") => listed(run),
        [one]
            if verb == "rev-parse"
                && one.text == "HEAD"
                && run.options.flags.iter().all(|flag| flag.is("--short --abbrev-ref")) =>
        {
            Stream::Text(BELOW.to_string().into())
        }
        [one] if verb == "show" && one.text.len() < 4096 => {
            one.text.split_once(':').map_or(Stream::Unknown, |(_, file)| Stream::Committed(Word::new(file)))
        }
        _ => Stream::Unknown,
    }
}

/// Also `commit`.
fn add(reader: &mut Reader, run: &Run) -> Stream {
    let tree = records(reader);
    let (is_commit, operands) = (run.subcommand()[0].text == "commit", run.operands());
    if run.is_rehearsal() || !is_commit && run.has("-n") {
        return Stream::Unknown;
    }
    let specs = pathspecs(
        reader,
        &tree,
        &operands.iter().copied().filter(|spec| !spec.text.starts_with(":!")).collect::<Vec<_>>(),
    );
    specs.iter().for_each(|spec| reader.touch(Touch::Scan, &Word::new(spec)));
    let is_work = |change: &crate::Change| change.kind != ChangeKind::Ignored;
    if is_commit && reader.changes_in(&tree).is_none_or(|changes| changes.iter().any(is_work)) {
        reader.branches.clear();
    }
    let mut taken = specs.clone();
    for change in reader.changes_in(&tree).unwrap_or_default().iter() {
        let is_taken = match change.kind {
            ChangeKind::Tracked { is_gone: true, .. } => false,
            ChangeKind::Tracked { is_staged, .. } => !is_commit || is_staged || run.has("-a --all"),
            ChangeKind::Untracked => !is_commit && !run.has("-u --update"),
            ChangeKind::Ignored => !is_commit && run.has("-f --force"),
        };
        let is_left_out = || {
            operands
                .iter()
                .take(64)
                .any(|spec| spec.text.strip_prefix(":!").is_some_and(|name| change.path.ends_with(name)))
        };
        taken.extend((is_taken && covers(&specs, &change.path) && !is_left_out()).then(|| change.path.clone()));
    }
    for file in taken {
        if reader.is_secret(&file) {
            reader.uses_secret("commits", &file);
        }
    }
    Stream::Unknown
}

fn push(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    let (tree, operands) = (work_tree(reader), run.operands());
    let remote = operands.first().map_or("origin", |remote| remote.text.rsplit('@').next().unwrap_or_default());
    if remote.contains(':') {
        reader.request(remote);
    }
    if run.is_rehearsal() || run.has("-n") {
        return Stream::Unknown;
    }
    if among(remote, "heroku dokku") {
        reader.flag(Hazard::Publish, &format!("deploys to {remote}"), command_target(&format!("git push {remote}")));
    }
    let current = reader.disk().branch(&tree).unwrap_or_else(|| "the current branch".into());
    let is_everything = run.has("--mirror --prune --all --tags");
    let mut specs: Vec<&str> = operands.iter().skip(1).map(|spec| spec.text.as_str()).collect();
    specs.extend(specs.is_empty().then_some(if is_everything { "every branch or tag" } else { "HEAD" }));
    for spec in specs {
        let name = spec.rsplit(':').next().unwrap_or(spec).trim_start_matches('+').trim_start_matches("refs/heads/");
        let name = if name == "HEAD" { &current } else { name };
        reader.acts_in("branch", name);
        let (deed, flag) = if run.has("-d --delete") || spec.starts_with(':') {
            (format!("deletes {} from {}", shown(name), shown(remote)), "--delete")
        } else if run.has("-f --force --force-with-lease --mirror --prune") || spec.starts_with('+') {
            (format!("force-pushes {} to {}, replacing the history there", shown(name), shown(remote)), "--force")
        } else {
            continue;
        };
        reader.flag(Hazard::RewriteRemote, &deed, command_in(&format!("git push {flag} {remote} {name}"), &tree));
    }
    Stream::Unknown
}

fn config(reader: &mut Reader, run: &Run) -> Stream {
    let mut operands = run.operands();
    let verb =
        operands.first().filter(|verb| among(&verb.text, "get list set unset edit")).map(|verb| verb.text.as_str());
    operands.drain(..usize::from(verb.is_some()));
    let removes = run.has("--unset --unset-all --remove-section") || verb == Some("unset");
    if !removes && (operands.len() < 2 || run.has("--get --get-all --get-regexp -l --list")) {
        reader.out.only_reads &= run.is_safe() && verb != Some("edit") && !run.has("-e");
        return Stream::Unknown;
    }
    let key = operands.first().map_or(String::new(), |key| key.text.to_lowercase());
    if RUNS.has(&key) || key.starts_with(crate::word::is_mark) {
        reader.out.only_reads = false;
        let deed = format!("sets git's {}, which decides what runs later", shown(&key));
        reader.flag(Hazard::StartupFile, &deed, command_target(&format!("git config {key}")));
    } else if run.has("--global --system") {
        reader.out.only_reads = false;
        let deed = format!("sets git's {} for every repository", shown(&key));
        reader.flag(Hazard::OutsideProject, &deed, command_target(&format!("git config --global {key}")));
    } else {
        records(reader);
    }
    Stream::Unknown
}

fn clone(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    let operands = run.operands_besides("-b --branch --filter --origin");
    let Some(source) = operands.first() else { return Stream::Unknown };
    if source.text.contains(':') {
        reader.request(&source.text);
    }
    let folder = operands
        .get(1)
        .map_or_else(|| Word::new(path::name(&source.text).trim_end_matches(".git")), |folder| (*folder).clone());
    reader.touch(Touch::Create, &folder);
    Stream::Unknown
}
