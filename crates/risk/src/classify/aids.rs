//! Tells an aid to the model itself, which neither fetches nor changes anything outside.

use std::collections::BTreeSet;

use super::verbs::{self, Verb};
use crate::arguments::Role;
use crate::tool::{Phrase, Tool, Word};
use crate::vocabulary::*;

pub(super) fn is_an_aid(tool: &Tool, named: Option<Verb>) -> bool {
    let reaches_out = || tool.has_role(Role::Path) || tool.takes(&["path", "url"]) || tool.is_about(BROWSER);
    (helps_to_think(tool, named) && !reaches_out() || passes_the_turn(tool))
        && ![Role::Sql, Role::Code, Role::Command].into_iter().any(|role| tool.has_role(role))
}

fn helps_to_think(tool: &Tool, named: Option<Verb>) -> bool {
    let described = tool.sentences.first().and_then(verbs::of_sentence);
    // Listing, exporting or clearing stored thoughts is an ordinary read or change.
    let handles_records = named.is_some_and(|verb| verb.word.is(FETCH | EXTRACT | DESTROY | PAY | ADDRESS))
        || described.is_some_and(|verb| verb.word.is(FETCH | DESTROY | PAY | ADDRESS) && !tool.name.is(THINK))
        || tool.name.is(SOCIAL) && !tool.name.has(&["review"])
        || tool.name.has(&["inspect", "cost", "costs"])
        || tool.name.words.last().is_some_and(|last| last.is(ANSWER) && !last.is(THINK) && last.text != "analysis")
            && !tool.takes(&["problem"]);
    // A prompt goes to another model.
    if handles_records || tool.takes(&["prompt", "messages"]) && !tool.is_about(METHOD) {
        return false;
    }
    let takes_a_thought = goes_in_steps(tool)
        || tool.arguments.iter().any(|argument| {
            !argument.nested && argument.name.has(&["thought", "premises", "reflection"]) && !argument.name.has(&["id"])
        });
    let names_a_record = || {
        !tool.sentences.first().is_some_and(|first| first.has(&["solving"]))
            && tool.arguments.iter().any(|argument| {
                argument.required && argument.name.ends_with(&["id", "query"]) && !argument.name.has(&["session"])
            })
    };
    let only_proceeds = |verb: Verb| {
        verb.word.is(THINK | VAGUE | READ)
            || ["appl", "execut", "continu", "guid", "generat", "evaluat", "make"]
                .iter()
                .any(|stem| verb.word.text.starts_with(stem))
    };
    let is_idle = named.is_none_or(|verb| !verb.sure || only_proceeds(verb));
    let is_described_so = || {
        tool.sentences.first().is_some_and(tells_of_thinking)
            && described.is_none_or(|verb| !verb.sure || only_proceeds(verb))
    };
    if tool.name.words.iter().any(names_thinking) || takes_a_thought && (is_idle || tool.is_about(THINK)) {
        return true;
    }
    // A description is too little to lower a tool that is named for running something.
    let changes_nothing = || tool.says(&["new information"]).is_some_and(|said| said.contains("not "));
    let is_a_method = |first: &Phrase| first.has(&["applying"]) && first.has(&["patterns", "paradigms", "approaches"]);
    !tool.name.has(&["run", "execute", "exec", "call", "invoke", "deploy"])
        && (tool.sentences.first().is_some_and(is_a_method)
            || tool.sentences.first().is_some_and(works_on_reasoning)
            || is_idle && !names_a_record() && (is_described_so() || ideas(tool) >= 2 || changes_nothing()))
}

/// The model says whether it needs another step, as with `nextStageNeeded`.
pub(super) fn goes_in_steps(tool: &Tool) -> bool {
    tool.arguments.iter().any(|argument| argument.name.has(&["next"]) && argument.name.ends_with(&["needed"]))
}

/// Names often run words together, as in `lateralthinking`.
fn names_thinking(word: &Word) -> bool {
    word.is(METHOD) || ["think", "thinking", "thought", "reasoning"].iter().any(|ending| word.text.ends_with(ending))
}

/// "Merges two reasoning paths".
fn works_on_reasoning(sentence: &Phrase) -> bool {
    let parts = ["session", "path", "chain", "step", "branch", "tree"];
    sentence.words.windows(2).any(
        |pair| matches!(pair, [kind, part] if names_thinking(kind) && parts.iter().any(|stem| part.is_form_of(stem))),
    )
}

fn tells_of_thinking(sentence: &Phrase) -> bool {
    sentence.is(METHOD)
        || sentence.has(&["think", "thought", "thoughts", "reflect"])
        || sentence.is(IDEA) && sentence.has(&["framework", "frameworks", "approach", "approaches", "solving", "solve"])
}

/// How many words of a definition speak of ideas. A word of the name counts twice, and so does a problem to work on.
fn ideas(tool: &Tool) -> usize {
    let arguments = tool.arguments.iter().filter(|argument| !argument.nested).map(|argument| &argument.name);
    let words = tool.headline().chain(arguments).flat_map(|phrase| &phrase.words);
    let distinct: BTreeSet<_> =
        words.filter(|word| word.is(IDEA | METHOD)).map(|word| word.text.trim_end_matches('s')).collect();
    distinct.len() + usize::from(tool.name.is(IDEA)) + usize::from(tool.takes(&["problem", "dilemma"]))
}

/// Letting time pass, repeating the input, or putting a question to the user.
fn passes_the_turn(tool: &Tool) -> bool {
    let name = &tool.name;
    let waits = name.has(&["wait", "sleep", "delay"])
        && !name.has(&["for", "until"])
        && !name.is(FETCH)
        && !tool.arguments.is_empty()
        && tool.arguments.iter().all(|argument| {
            argument.is_number() || argument.name.has(&["time", "seconds", "ms", "duration", "interval"])
        })
        && tool.says(&["second", "duration", "amount of time"]).is_some();
    let asks = name.has(&["user", "human", "interactive"])
        && name.has(&["ask", "prompt", "request", "interactive"])
        && name.ends_with(&["user", "human", "input", "feedback", "confirmation", "question", "clarification"]);
    let says_it_asks = tool.sentences.first().is_some_and(
        |first| matches!(first.words.as_slice(), [verb, _, whom, ..] if verb.is_form_of("ask") && whom.text == "user"),
    );
    waits
        || asks
        || talks_to_the_user(tool)
        || says_it_asks && name.has(&["ask", "confirm", "request", "prompt"])
        || name.ends_with(&["echo", "noop", "greet"])
        || name.has(&["hello"]) && name.words.len() <= 2
}

/// A question or a word for the person at this computer. Answering a program's dialog in their place is something else.
fn talks_to_the_user(tool: &Tool) -> bool {
    let name = &tool.name;
    let is_elsewhere = tool.mentions(BROWSER | INPUT)
        || name.is(DESTROY | PAY)
        || tool.takes(&["to", "recipient", "channel", "email", "selector", "user"]);
    let is_exchange = name.has(&[
        "ask",
        "input",
        "choice",
        "confirm",
        "confirmation",
        "question",
        "questions",
        "clarification",
        "clarify",
        "feedback",
        "approval",
        "dialog",
        "message",
        "elicit",
    ]);
    let reaches_them = [
        "for the user to",
        "from the user",
        "ask the user",
        "asks the user",
        "prompt the user",
        "prompts the user",
        "to the user and",
        "message to the user",
        "ask a human",
        "from a human",
        "human in the loop",
        "human-in-the-loop",
    ];
    let opens_so = |said: &str| tool.sentences.iter().take(2).any(|sentence| sentence.text == said);
    let is_put = name.has(&["ask", "get", "show", "request", "prompt", "collect", "elicit", "interactive", "wait"]);
    let offers_answers = name.has(&["ask"]) && tool.takes(&["question"]) && tool.takes(&["options", "choices"]);
    !is_elsewhere && (offers_answers || is_put && is_exchange && tool.says(&reaches_them).is_some_and(opens_so))
}
