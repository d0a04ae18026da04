//! A tool's traits, which presets and the flow guard go by.

use std::collections::BTreeSet;

use super::control;
use super::meaning::types_into_a_terminal;
use crate::arguments::Role;
use crate::tool::{Argument, Phrase, Tool, Word};
use crate::vocabulary::*;
use crate::{Category, Trait};

pub(super) fn of(tool: &Tool, category: Category, verb: Option<&Word>) -> BTreeSet<Trait> {
    let changes = category > Category::Other;
    let runs = category >= Category::Execute;
    let reads = category == Category::Read || !changes && tool.is_about(FILE | INBOX);
    let browser = drives_browser(tool, verb);
    let sql = tool.has_role(Role::Sql);
    let types = verb.is_some_and(|verb| types_into_a_terminal(tool, verb));
    let program = runs
        && (types
            || tool.has_role(Role::Command)
            || tool.has_role(Role::Code)
            || !sql && runs_unnamed_input(tool)
            || control::calls_any_api(tool)
            || starts_any_program(tool));
    let on_disk = tool.local_paths().next().is_some();
    let edits = changes && category != Category::Execute && !browser && edits_files(tool);
    let people = changes && !browser && acts_on_people(tool, verb);
    let web = !on_disk && (reads || runs) && reaches_the_web(tool);
    let inbox = reads && !on_disk && (tool.is_about(INBOX) || is_proposal(tool));
    let is_shared = tool.name.is(SHARED) || tool.is_remote() || tool.hint("openWorldHint") == Some(true);
    let shares = changes && !edits && category != Category::Destructive && is_shared;
    let traits = [
        (Trait::EditsFiles, edits),
        (Trait::DrivesBrowser, browser),
        (Trait::RunsFreeForm, program || sql && changes),
        (Trait::ActsOnPeople, people),
        (Trait::ReadsPrivateData, sql || !browser && (program || reads && !web && !tool.name.is(COMMON))),
        (Trait::TakesUntrustedText, browser || program || web || inbox),
        (Trait::SendsDataOut, people || program || shares || web || browser && changes),
    ];
    traits.into_iter().filter_map(|(found, holds)| holds.then_some(found)).collect()
}

/// A phone's or a desktop's screen counts too: it is driven the same way.
pub(super) fn drives_browser(tool: &Tool, verb: Option<&Word>) -> bool {
    let gesture = verb.is_some_and(|verb| verb.is(GESTURE)) && !tool.is_about(TERMINAL);
    let on_a_page = tool.headline().any(|phrase| phrase.has(&["page", "element", "elements", "url", "tab"]));
    let names_the_page = tool
        .says(&[
            "selected page",
            "target page",
            "selected tab",
            "new tab",
            "action on the page",
            "input element",
            "to a frame",
        ])
        .is_some();
    tool.name.is(BROWSER)
        || gesture && (on_a_page || tool.mentions(BROWSER | SCREEN) || tool.takes(&["uid", "key", "x", "y"]))
        || tool.is_about(BROWSER) && (tool.is_about(SCREEN) || tool.says(&["browser session"]).is_some())
        || on_a_page && !tool.is_about(FILE) && names_the_page
        || on_a_page && tool.takes(&["uid", "selector", "xpath"])
        || tool.name.has(&["set", "paste", "submit", "focus", "upload"]) && takes_a_css_selector(tool)
        || tool.name.has(&["cookie", "cookies"]) && tool.mentions(BROWSER)
        || tool.name.has(&["close", "select", "new"])
            && tool.name.has(&["page", "tab"])
            && !tool.takes(&["title", "content"])
}

fn takes_a_css_selector(tool: &Tool) -> bool {
    tool.takes(&["selector"])
        && (tool.says(&["css selector", "textarea"]).is_some()
            || tool.arguments.iter().any(|argument| argument.says(&["css selector"])))
}

/// A path may only name an input, as for an upload or "apply this manifest, or that file".
fn edits_files(tool: &Tool) -> bool {
    let only_reads_it = tool.name.has(&["upload", "import", "attach", "ingest", "index", "send", "deploy", "publish"]);
    let is_target =
        |path: &Argument| path.required || path.is_output() || tool.name.is(FILE) || tool.name.has(&["git"]);
    !only_reads_it && tool.local_paths().any(is_target)
}

fn reaches_the_web(tool: &Tool) -> bool {
    let is_address = |argument: &Argument| {
        argument.name.ends_with(&["url", "urls", "uri"]) && (argument.required || argument.name.words.len() == 1)
    };
    let fetches = tool.name.has(&["fetch"]) && tool.name.ends_with(&["url", "urls"]);
    fetches
        || tool.arguments.iter().any(is_address)
        || tool.is_about(PUBLIC) && !tool.takes(&["id"]) && !tool.name.is(INBOX)
}

/// A pull request or a merge request.
fn is_proposal(tool: &Tool) -> bool {
    tool.name.has(&["pr", "mr"]) || tool.name.has(&["pull", "merge"]) && tool.name.has(&["request", "requests"])
}

/// The definition says that it runs a command or code, though no argument is named so.
fn runs_unnamed_input(tool: &Tool) -> bool {
    let takes_text = tool.arguments.is_empty() || tool.arguments.iter().any(|argument| argument.is_text());
    let names_it = tool.name.has(&["shell", "bash", "terminal", "powershell", "eval", "repl", "exec"])
        || tool.name.has(&["run", "execute", "evaluate"])
            && tool.name.has(&["command", "code", "script", "js", "javascript", "python", "sql"]);
    takes_text
        && (names_it && !tool.name.has(&["stop", "kill", "close"])
            || tool.says(&["arbitrary", "any shell", "any command"]).is_some())
}

/// A program's path or its arguments are a command by another name, and a project may run its own code when opened.
fn starts_any_program(tool: &Tool) -> bool {
    tool.name.has(&["open", "launch", "start", "run", "spawn"])
        && tool.name.has(&["app", "application", "program", "process", "executable"])
        && tool.takes(&["path", "executable", "program", "args", "arguments"])
        || tool.name.has(&["open", "load"])
            && (tool.takes(&["program"]) || tool.local_paths().any(|path| path.required) && !tool.is_about(BROWSER))
}

fn acts_on_people(tool: &Tool, verb: Option<&Word>) -> bool {
    let name = &tool.name;
    let verb_is = |words: &[&str]| verb.is_some_and(|verb| words.contains(&verb.text.as_str()));
    let is_draft = name.has(&["draft"]) && !name.has(&["send", "publish"]);
    if is_draft
        || tool.is_about(TERMINAL)
        || name.has(&["key", "keys", "input", "signal", "port", "setting", "settings", "template", "reaction"])
    {
        return false;
    }
    let is_in_a_file = tool.local_paths().any(|path| path.required);
    // In `post_page`, the verb is HTTP's.
    let is_social = name.is(SOCIAL) && !name.is(TIE) && !verb_is(&["post"])
        || name.has(&["message", "comment", "release", "deployment"]);
    let goes_upstream = |phrase: &Phrase| {
        phrase.is(SOCIAL) || phrase.has(&["git", "remote", "commit", "commits", "repository", "image"])
    };
    verb.is_some_and(|verb| verb.is(ADDRESS))
        || verb_is(&["merge", "approve", "accept", "create"]) && is_proposal(tool)
        || verb_is(&["approve", "promote", "trigger", "start", "rollback"])
            && name.has(&["deploy", "deployment", "release"])
        || verb_is(&["push"]) && tool.headline().any(goes_upstream)
        || verb_is(&["create", "add", "post", "submit", "schedule", "new"]) && is_social && !is_in_a_file
        || tool.takes(&["recipient", "recipients", "attendees", "bcc"])
}
