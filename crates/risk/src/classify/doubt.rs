//! Finds reasons to doubt that a tool only reads. A Read tool runs unasked and unlimited, so doubt counts against it.

use super::verdict::Verdict;
use super::{traits, verbs};
use crate::Category::{Other, Read, Write};
use crate::arguments::Role;
use crate::tool::{Argument, Phrase, Tool, Word};
use crate::vocabulary::*;
use crate::{Confidence, EvidenceSource as Source};

pub(super) fn weigh(tool: &Tool, verdict: &mut Verdict) {
    if verdict.category == Read && is_named_for_a_file(tool) {
        verdict.raise(Write, Source::Name, tool.name.text);
    }
    // A browser's picture of its page is a look at it, wherever the picture is kept.
    if verdict.category != Read || traits::drives_browser(tool, verdict.verb) {
        return;
    }
    let fetches = verdict.verb.is_some_and(|verb| verb.is(FETCH));
    let claims_to_read = tool.hint("readOnlyHint") == Some(true)
        || tool.sentences.first().is_some_and(|first| first.text.contains("read-only"));
    let output = || {
        tool.arguments.iter().find(|argument| {
            argument.name.ends_with(&["output", "outfile"]) && argument.is_text() && argument.says(&["path"])
        })
    };
    if let Some(path) = tool.with_role(Role::Path).find(|path| receives_a_result(path)).or_else(output) {
        verdict.raise(Write, Source::Schema, path.name.text);
    } else if let Some(sentence) = keeps_its_result(tool) {
        verdict.raise(Write, Source::Description, sentence);
    } else if let Some(sentence) = looks_and_then_changes(tool) {
        verdict.raise(Write, Source::Description, sentence);
    } else if let Some(switch) =
        tool.arguments.iter().find(|argument| !fetches && switches_on_a_change(argument, verdict.confidence))
    {
        verdict.raise(Write, Source::Schema, switch.name.text);
    } else if verdict.verb.is_some_and(|verb| may_make_something(tool, verb)) {
        verdict.raise(Write, Source::Name, tool.name.text);
    } else if verdict.confidence == Confidence::Low && !fetches && !claims_to_read && !names_an_answer(tool) {
        verdict.raise(Other, Source::Name, tool.name.text);
    }
}

/// A change that is mentioned in passing: "Creates it if it is missing", "Also saves the result".
pub(super) fn admits_a_change<'a>(tool: &Tool<'a>) -> Option<&'a str> {
    const ADMISSIONS: [&str; 13] = [
        "this is a write operation",
        "modifies state",
        "marks them as",
        "marks it as",
        "and marks ",
        "side effect:",
        "as a side effect",
        "creates it if",
        "creating it if",
        "create it if",
        "creates one if",
        "creating one if",
        "create one if",
    ];
    let keeps = |sentence: &&Phrase| {
        let mut words = sentence.words.iter().skip_while(|word| word.is(FILLER));
        let changes = ["saves", "stores", "writes", "persists", "updates", "marks", "advances", "consumes"];
        words.next().is_some_and(|verb| changes.contains(&verb.text.as_str()))
            && words.next().is_some_and(|next| ["a", "an", "the", "it", "them"].contains(&next.text.as_str()))
    };
    let admitted = tool.says(&ADMISSIONS).filter(|said| !Phrase::new(said).has(&["never", "no", "without"]));
    admitted.or_else(|| tool.sentences.iter().take(3).skip(1).find(keeps).map(|sentence| sentence.text))
}

/// `scrape_to_file` writes one, where `get_path_to_file` does not.
fn is_named_for_a_file(tool: &Tool) -> bool {
    let ending = tool.name.words.last_chunk();
    ending.is_some_and(|[to, place]| to.text == "to" && place.is_one_of(&["file", "disk"])) && !tool.name.is(FETCH)
}

fn receives_a_result(path: &Argument) -> bool {
    path.name.has(&["output", "out", "save", "destination", "dest", "export", "download"])
        || path.says(&["to save", "save to", "to write", "write to", "be saved", "be written"])
}

/// A check that can also mend what it finds. Only a change needs a dry run, unless the tool plainly checks one.
fn switches_on_a_change(argument: &Argument, confidence: Confidence) -> bool {
    let name = &argument.name;
    name.words.len() <= 2 && name.ends_with(&["apply", "fix", "autofix", "repair", "overwrite"])
        || name.has(&["dry"]) && name.ends_with(&["run"]) && confidence < Confidence::High
}

/// `style_text`: "Finds the text and applies a style". The name opens with a change, and the finding only leads to it.
fn looks_and_then_changes<'a>(tool: &Tool<'a>) -> Option<&'a str> {
    tool.name.words.first().filter(|word| word.is(WRITE) && !word.is(READ) && !word.inflected)?;
    let first = tool.sentences.first()?;
    let is_change = |verb: &Word| verb.is(WRITE) && !verb.is(NOUNLIKE | READ) || verb.is_form_of("convert");
    let changes = first.words.windows(2).any(|pair| matches!(pair, [join, verb] if join.is(JOIN) && is_change(verb)));
    changes.then_some(first.text)
}

/// "Fetches the page and stores it", "Renders the chart to a file".
fn keeps_its_result<'a>(tool: &Tool<'a>) -> Option<&'a str> {
    let first = tool.sentences.first()?;
    let keeps = first.words.windows(2).any(|pair| {
        matches!(pair, [join, verb] if ["and", "then", "optionally"].contains(&join.text.as_str())
            && ["save", "saves", "store", "stores", "persist", "persists", "writes"].contains(&verb.text.as_str()))
    });
    let files = tool.says(&[" to a file", " to a local", " to disk"]) == Some(first.text)
        && verbs::of_sentence(first).is_some_and(|verb| !verb.word.is(FETCH));
    (keeps || files).then_some(first.text)
}

/// Converting a unit makes nothing, where converting a document may.
fn may_make_something(tool: &Tool, verb: &Word) -> bool {
    let is = |stem: &str| verb.text.starts_with(stem);
    let is_a_look = is("capture")
        && !tool.name.has(&["video", "recording", "event", "exception"])
        && (tool.is_about(SCREEN) || tool.headline().any(|phrase| phrase.has(&["screenshot", "pane", "desktop"])));
    let makes_media = tool.sentences.first().is_some_and(|first| {
        first.words.first().is_some_and(|verb| verb.is_form_of("generate") || verb.is_form_of("create"))
            && first.has(&["speech", "spoken", "audio", "image", "video", "pdf"])
    }) || tool.name.has(&["text"]) && tool.name.ends_with(&["speech"]);
    // In `audit_log_export`, the first verb is part of what is exported.
    let exports = tool.name.has(&["export"])
        && tool.sentences.first().and_then(verbs::of_sentence).is_some_and(|verb| verb.word.is_form_of("export"));
    (makes_media
        || exports
        || ["export", "download", "dump", "capture"].into_iter().any(is)
        || is("generate") && tool.name.has(&["generate"]))
        && !is_a_look
        && !tool.name.is(FETCH)
        && !tool.name.ends_with(&["status"])
        || is("convert") && (tool.mentions(FILE) || tool.has_role(Role::Path) || tool.takes(&["id"]))
}

fn names_an_answer(tool: &Tool) -> bool {
    // Resolving and selecting are Read only where their object has already settled that.
    tool.name.has(&["resolve", "select"])
        || tool.name.words.last().is_some_and(|last| last.is(ANSWER))
        || tool.name.words.iter().any(|word| word.is(READ) && !word.is(DOUBTFUL | NOUNLIKE) || word.is(FETCH))
}
