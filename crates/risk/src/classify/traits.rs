//! A tool's traits, which presets and the flow guard go by.

use std::collections::BTreeSet;

use crate::arguments::Role;
use crate::tool::{Tool, Word};
use crate::vocabulary::*;
use crate::{Category, Trait};

pub(super) fn of(tool: &Tool, category: Category, verb: Option<&Word>) -> BTreeSet<Trait> {
    let changes = category > Category::Other;
    let runs = category >= Category::Execute;
    let browser = drives_browser(tool, verb);
    let sql = tool.has_role(Role::Sql);
    let program = runs && (tool.has_role(Role::Command) || tool.has_role(Role::Code) || runs_unnamed_input(tool));
    let files = !tool.is_remote() && tool.has_role(Role::Path);
    let people = changes && !browser && acts_on_people(tool, verb);
    let url = tool.takes(&["url", "urls", "uri"]) && (!changes || runs);
    let public = !files
        && (url || tool.is_about(PUBLIC) && !tool.takes(&["id"]) && !tool.name.is(INBOX) || tool.name.has(&["web"]));
    let reads = !changes && (category == Category::Read || tool.is_about(FILE | INBOX));
    let shares = changes && !files && (tool.name.is(SHARED) || tool.hint("openWorldHint") == Some(true));
    let traits = [
        (Trait::EditsFiles, changes && category != Category::Execute && !browser && files),
        (Trait::DrivesBrowser, browser),
        (Trait::RunsFreeForm, program || sql && changes),
        (Trait::ActsOnPeople, people),
        (Trait::ReadsPrivateData, sql || !browser && (program || reads && !public && !tool.name.is(COMMON))),
        (
            Trait::TakesUntrustedText,
            browser || program || public && (reads || runs) || reads && !files && tool.is_about(INBOX),
        ),
        (Trait::SendsDataOut, people || program || shares || browser && changes || public && (reads || runs)),
    ];
    traits.into_iter().filter_map(|(found, holds)| holds.then_some(found)).collect()
}

pub(super) fn drives_browser(tool: &Tool, verb: Option<&Word>) -> bool {
    let gesture = verb.is_some_and(|verb| verb.is(GESTURE));
    let on_a_page = tool.headline().any(|phrase| phrase.has(&["page", "element", "url", "tab"]));
    tool.name.is(BROWSER)
        || gesture && (on_a_page || tool.mentions(BROWSER))
        || tool.sentences.first().is_some_and(|first| first.is(BROWSER)) && tool.is_about(SCREEN)
        || tool.says(&["selected page", "current page", "new tab"]).is_some()
            && !tool.takes(&["cursor", "limit", "offset"])
            && tool.is_about(SCREEN)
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

fn acts_on_people(tool: &Tool, verb: Option<&Word>) -> bool {
    let name = &tool.name;
    let is_draft = name.has(&["draft"]) && !name.has(&["send", "publish"]);
    let is_keystroke = name.has(&["key", "keys", "input", "signal"]);
    let verb_is = |words: &[&str]| verb.is_some_and(|verb| words.contains(&verb.text.as_str()));
    let proposal = name.has(&["pr", "mr"]) || name.has(&["pull", "merge"]) && name.has(&["request"]);
    let is_in_a_file = tool.has_role(Role::Path) && !tool.is_remote() && tool.is_about(FILE);
    !is_draft
        && !is_keystroke
        && (verb.is_some_and(|verb| verb.is(ADDRESS))
            || verb_is(&["merge", "approve", "create"]) && proposal
            || verb_is(&["push"])
                && tool
                    .headline()
                    .any(|p| p.is(SOCIAL) || p.has(&["git", "remote", "commit", "commits", "repository", "image"]))
            || verb_is(&["create", "add", "post", "submit", "schedule", "new"])
                && !is_in_a_file
                && (name.is(SOCIAL) && !name.is(TIE) && !verb_is(&["post"])
                    || name.has(&["message", "comment", "release", "deployment"]))
            || tool.takes(&["recipient", "recipients", "attendees", "bcc"]))
}
