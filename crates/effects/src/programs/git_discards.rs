//! The commands of git that throw work away, and whether there is any to throw.
//!
//! Uncommitted changes, untracked files, stashes and commits are each a target of their own, so that a yes to losing
//! one kind is no yes to losing another.

use super::git::{changes, covers, pathspecs, records};
use super::run::{Handler, Run};
use crate::files::Touch;
use crate::names::among;
use crate::reader::{Reader, command_in};
use crate::shell::Stream;
use crate::word::{Word, count, is_mark, shown};
use crate::{ChangeKind, Entry, Hazard, Target, path};

const MOST_NAMED: usize = 4;

pub const HANDLERS: &[(&str, Handler)] = &[
    ("git_reset", reset),
    ("git_checkout", checkout),
    ("git_restore", restore),
    ("git_clean", clean),
    ("git_rm", remove),
    ("git_branch", branch),
    ("git_fetch", fetch),
    ("git_update_ref", update_ref),
    ("git_stash", stash),
    ("git_worktree", worktree),
];

fn describe(reader: &Reader, files: &[String]) -> String {
    if let [only] = files { reader.show(only) } else { count(files.len(), "file") }
}

/// The first few by name, since any of them may be a whole folder.
fn list(reader: &Reader, paths: &[String]) -> String {
    let mut names: Vec<_> = paths.iter().take(MOST_NAMED).map(|path| reader.show(path)).collect();
    names.extend((paths.len() > MOST_NAMED).then(|| format!("{} more", paths.len() - MOST_NAMED)));
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) }
}

/// With `only_unstaged`, the files are put back to what is staged.
fn discards(reader: &mut Reader, tree: &str, specs: &[&Word], only_unstaged: bool) {
    let specs = pathspecs(reader, tree, specs);
    if reader.is_temporary(tree) {
        return;
    }
    let deed = match reader.changes_in(tree) {
        Some(changes) => {
            let is_lost = |kind| match kind {
                ChangeKind::Tracked { is_unstaged, is_gone, .. } => !is_gone && (is_unstaged || !only_unstaged),
                _ => false,
            };
            let lost = changes.iter().filter(|change| is_lost(change.kind) && covers(&specs, &change.path));
            match lost.map(|change| change.path.clone()).collect::<Vec<_>>() {
                lost if lost.is_empty() => return,
                lost => {
                    reader.risks(&lost);
                    format!("discards your uncommitted changes in {}", describe(reader, &lost))
                }
            }
        }
        None if specs.iter().all(|spec| spec == tree) => "discards your uncommitted changes".into(),
        None => format!("discards your uncommitted changes in {}", describe(reader, &specs)),
    };
    let target = if specs.is_empty() || specs.iter().any(|spec| spec == tree) {
        Target::new("repository", tree, path::name(tree))
    } else {
        Target::new("repository", tree, &list(reader, &specs)).only(&specs.join("\n"))
    };
    reader.flag(Hazard::LoseWork, &deed, target);
}

fn reset(reader: &mut Reader, run: &Run) -> Stream {
    let tree = changes(reader);
    discards(reader, &tree, &[], false);
    let to =
        run.operands().first().map(|to| to.text.as_str()).filter(|to| *to != "HEAD" && !reader.is_temporary(&tree));
    let deed = match to.map(|to| reader.disk().commits_beyond(&tree, "HEAD", to)) {
        None | Some(Some(0)) => return Stream::Unknown,
        Some(Some(commits)) => format!("drops {}, never pushed", count(commits, "commit")),
        Some(None) => "drops any commits that were never pushed".into(),
    };
    reader.flag(Hazard::LoseWork, &deed, command_in("git reset --hard to another commit", &tree));
    Stream::Unknown
}

/// Whether git would take this lone operand of `checkout` for a file.
fn is_file(reader: &Reader, word: &Word) -> bool {
    let has_extension = word
        .text
        .rsplit_once('.')
        .is_some_and(|(_, end)| end.len() > 1 && end.bytes().all(|byte| byte.is_ascii_alphabetic()));
    match reader.locate(word).map(|full| reader.disk().entry(&full)) {
        _ if word.is_pattern || word.text.contains('*') => true,
        Some(Entry::File { .. } | Entry::Folder) => true,
        Some(Entry::Unknown) => has_extension || word.text.starts_with('.') || word.text.ends_with('/'),
        _ => word.text.starts_with('.'),
    }
}

/// Also `switch`.
fn checkout(reader: &mut Reader, run: &Run) -> Stream {
    let (tree, operands) = (changes(reader), run.operands());
    // Before the subcommand, `-C` names a folder.
    let flag = run
        .words
        .iter()
        .enumerate()
        .skip(run.options.operands[0])
        .find(|(_, word)| among(&word.text, "-B -C --force-create"));
    if let Some([name, rest @ ..]) = flag.map(|(at, _)| &run.words[at + 1..]) {
        moves_branch(reader, &tree, &name.text, rest.iter().map(|to| to.text.as_str()).find(|to| !to.starts_with('-')));
    }
    let switches_to = run.value("-c").filter(|name| !name.contains('='));
    if let Some(name) =
        switches_to.or(operands.first().filter(|_| run.has("-b --create")).map(|name| name.text.as_str()))
    {
        note_branch(reader, &tree, name);
    }
    let after_dashes = run.options.end.map(|end| run.options.operands.iter().filter(|&&at| at > end).count());
    let names_a_branch = run.subcommand()[0].text == "switch" || run.has("-b -B --orphan -t --track --detach");
    let (sources, files) = operands.split_at(match (after_dashes, operands.first()) {
        (Some(files), _) => operands.len().saturating_sub(files),
        (None, Some(first)) if !names_a_branch => usize::from(!is_file(reader, first)),
        _ => operands.len(),
    });
    // Taking one side of a conflict is how a merge is finished.
    if !files.is_empty() && !run.has("--ours --theirs -p --patch") {
        discards(reader, &tree, files, sources.is_empty());
    } else if run.has("-f --force --discard-changes") {
        discards(reader, &tree, &[], false);
    }
    Stream::Unknown
}

fn restore(reader: &mut Reader, run: &Run) -> Stream {
    let (tree, from_commit) = (changes(reader), run.has("-S --staged -s --source"));
    if (!run.has("-S --staged") || run.has("-W --worktree")) && !run.has("--ours --theirs") {
        discards(reader, &tree, &run.operands_besides("-s"), !from_commit);
    }
    Stream::Unknown
}

fn remove(reader: &mut Reader, run: &Run) -> Stream {
    let (tree, files) = (changes(reader), run.operands());
    // Without force, git refuses to remove what it could not bring back.
    if run.has("-f --force")
        && !run.has("--cached -n")
        && !run.is_rehearsal()
        && (run.has("-r") || reader.changes_in(&tree).is_some())
    {
        discards(reader, &tree, &files, false);
    }
    Stream::Unknown
}

fn clean(reader: &mut Reader, run: &Run) -> Stream {
    if run.has("-n") || run.is_rehearsal() {
        reader.out.only_reads = false;
        return Stream::Unknown;
    }
    let (tree, here, mut operands) = (changes(reader), Word::new("."), run.operands());
    operands.extend(operands.is_empty().then_some(&here));
    let specs = pathspecs(reader, &tree, &operands);
    let is_output = |spec: &String| reader.inner(spec).is_some_and(crate::files::is_rebuilt);
    if reader.is_temporary(&tree) || specs.iter().all(is_output) {
        return Stream::Unknown;
    }
    let mut deed = "deletes the files that git does not track".to_owned();
    if let Some(changes) = reader.changes_in(&tree) {
        let mut lost = Vec::new();
        for change in changes.iter().filter(|change| covers(&specs, &change.path)) {
            let is_taken = match change.kind {
                ChangeKind::Untracked => !run.has("-X"),
                ChangeKind::Ignored => run.has("-x -X") && !crate::files::is_output_name(path::name(&change.path)),
                ChangeKind::Tracked { .. } => false,
            };
            let is_kept =
                run.values("-e --exclude").take(64).any(|kept| path::matches(&kept.text, path::name(&change.path)));
            let is_output = crate::files::is_rebuilt(path::below(&change.path, &tree).unwrap_or_default());
            lost.extend((is_taken && !is_kept && !is_output).then(|| change.path.clone()));
        }
        if lost.is_empty() {
            return Stream::Unknown;
        }
        if lost.len() > MOST_NAMED {
            reader.risks(&lost);
        }
        deed = format!("deletes {}, which git does not track", list(reader, &lost));
    }
    let command = if run.has("-x -X") { "git clean -x" } else { "git clean" };
    reader.flag(Hazard::LoseWork, &deed, command_in(command, &tree));
    Stream::Unknown
}

/// Git refuses the name if it is taken, and a later `-D` would then delete the older branch.
fn note_branch(reader: &mut Reader, tree: &str, name: &str) {
    if !name.contains(is_mark)
        && reader.disk().commits_beyond(tree, &format!("refs/heads/{name}"), "HEAD").unwrap_or(0) == 0
    {
        reader.branches.insert((tree.into(), name.into()));
    }
}

/// The branch is made to point at `to`, whatever it held. Mostly it does not exist yet, so what is unseen does not ask.
fn moves_branch(reader: &mut Reader, tree: &str, name: &str, to: Option<&str>) {
    let commits = reader.disk().commits_beyond(tree, &format!("refs/heads/{name}"), to.unwrap_or("HEAD"));
    if let Some(commits @ 1..) = commits.filter(|_| !reader.is_temporary(tree)) {
        let deed =
            format!("replaces the branch {}, with {} not merged or pushed", shown(name), count(commits, "commit"));
        reader.flag(Hazard::LoseWork, &deed, command_in(&format!("git branch -D {name}"), tree));
    }
}

fn fetch(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    reader.handed(run.words);
    for spec in run.operands().iter().skip(1).filter(|spec| spec.text.starts_with('+') || run.has("-f --force")) {
        if let Some((_, to)) = spec.text.split_once(':') {
            let tree = super::git::work_tree(reader);
            moves_branch(reader, &tree, to.trim_start_matches("refs/heads/"), None);
        }
    }
    Stream::Unknown
}

fn update_ref(reader: &mut Reader, run: &Run) -> Stream {
    let tree = records(reader);
    if let [reference, to, ..] = run.operands().as_slice()
        && let Some(name) = reference.text.strip_prefix("refs/heads/")
    {
        moves_branch(reader, &tree, name, Some(&to.text));
    }
    Stream::Unknown
}

fn branch(reader: &mut Reader, run: &Run) -> Stream {
    let tree = records(reader);
    let is_forced = run.has("-D") || run.has("-d --delete") && run.has("-f --force");
    if let Some(name) = run.operands().first().filter(|_| run.options.flags.is_empty()) {
        note_branch(reader, &tree, &name.text);
    }
    // The row takes the word after `-C` for a value.
    let copied = run.options.flags.iter().find(|flag| flag.at > run.options.operands[0] && flag.is("-C"));
    let names = copied.and_then(|flag| flag.value.as_ref()).into_iter().chain(run.operands());
    let names: Vec<&str> = names.map(|name| name.text.as_str()).collect();
    let renames = copied.is_some() || run.has("-M") || run.has("--move --copy") && run.has("-f --force");
    match names.as_slice() {
        [from @ .., name] if renames => moves_branch(reader, &tree, name, from.first().copied()),
        [name, to @ ..] if run.has("-f --force") && !is_forced => {
            moves_branch(reader, &tree, name, to.first().copied())
        }
        _ => {}
    }
    for name in run
        .operands()
        .into_iter()
        .filter(|_| is_forced && !run.has("-r --remotes") && !reader.is_temporary(&tree))
        .collect::<Vec<_>>()
    {
        let deed = match reader
            .disk()
            .commits_beyond(&tree, &format!("refs/heads/{}", name.text), "HEAD")
            .filter(|_| name.is_known())
        {
            _ if reader.branches.contains(&(tree.clone(), name.text.clone())) => continue,
            Some(0) => continue,
            Some(commits) => format!(
                "deletes the branch {}, with {} not merged or pushed",
                shown(&name.text),
                count(commits, "commit")
            ),
            None if name.is_known() => format!("deletes the branch {}, even if it is not merged", shown(&name.text)),
            None => "deletes branches, even those that are not merged".into(),
        };
        reader.flag(Hazard::LoseWork, &deed, command_in(&format!("git branch -D {}", name.text), &tree));
    }
    Stream::Unknown
}

fn stash(reader: &mut Reader, run: &Run) -> Stream {
    let (tree, verb) = (records(reader), run.subcommand().last().map_or("", |verb| &verb.text));
    if reader.disk().has_stashes(&tree) != Some(false) || reader.has_run(&["git", "stash"]) {
        let deed = if verb == "clear" { "deletes all of your stashed changes" } else { "deletes stashed changes" };
        reader.flag(Hazard::LoseWork, deed, command_in(&format!("git stash {verb}"), &tree));
    }
    Stream::Unknown
}

fn worktree(reader: &mut Reader, run: &Run) -> Stream {
    let tree = records(reader);
    let Some(folder) = run.operands_besides("-b -B").first().copied() else { return Stream::Unknown };
    if let Some(at) = run.words.iter().position(|word| word.text == "-b") {
        run.words.get(at + 1).into_iter().for_each(|name| note_branch(reader, &tree, &name.text));
    }
    if let Some(pair) = run.words.windows(2).find(|pair| pair[0].text == "-B") {
        moves_branch(reader, &tree, &pair[1].text, run.operands_besides("-B").get(1).map(|to| to.text.as_str()));
    }
    // Git makes a work tree only where nothing is, and removes one only if it is clean, unless forced.
    reader.touch(Touch::List, folder);
    let full = reader.locate(folder).unwrap_or_else(|| folder.text.clone());
    if run.subcommand()[1].text == "add" {
        reader.note_new(&full);
        reader.adopt_new_work_tree(&tree, &full);
    } else if run.has("-f --force") && !reader.is_temporary(&full) {
        let is_work = |kind| !matches!(kind, ChangeKind::Ignored);
        if reader.changes_in(&full).is_none_or(|changes| changes.iter().any(|change| is_work(change.kind))) {
            let deed = format!("deletes the work tree {}, with its uncommitted changes", reader.show(&full));
            reader.flag(Hazard::LoseWork, &deed, reader.target("folder", &full));
        }
    }
    Stream::Unknown
}

impl Reader<'_> {
    /// `git show HEAD:file > file` is a checkout by hand.
    pub fn discards_changes_in(&mut self, file: &Word) {
        if self.locate(file).is_some_and(|full| self.inner(&full).is_some()) {
            let tree = super::git::work_tree(self);
            discards(self, &tree, &[file], false);
        }
    }

    /// Whether one of the last few commands, before the current one, began with these words.
    fn has_run(&self, start: &[&str]) -> bool {
        let commands = self.out.effects.iter().rev().take(64).filter_map(|effect| match &effect.action {
            crate::Action::Command { words, .. } => Some(words),
            _ => None,
        });
        commands
            .skip(1)
            .any(|words| words.len() >= start.len() && words.iter().zip(start).all(|(word, wanted)| word == wanted))
    }
}
