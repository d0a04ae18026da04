//! Tells a tool that only passes the turn: to the clock, to the user, or straight back to the model.

use super::verbs;
use crate::tool::{Phrase, Tool};
use crate::vocabulary::*;

/// Letting time pass, repeating the input, or putting a question to the user.
pub(super) fn passes_the_turn(tool: &Tool) -> bool {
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
        || name.words.first().is_some_and(|first| first.text == "echo")
            && tool.arguments.len() == 1
            && tool.takes(&["message", "text"])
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
    let names_a_record = || tool.arguments.iter().any(|argument| argument.required && argument.names_a_record());
    let is_described_so = tool.sentences.first().is_some_and(asks_a_person) && !name.is(FETCH) && !names_a_record();
    !is_elsewhere
        && (offers_answers
            || is_described_so
            || is_put && is_exchange && tool.says(&reaches_them).is_some_and(opens_so))
}

/// "Requests the user's feedback", "Sends a message to the user and waits for the reply".
fn asks_a_person(sentence: &Phrase) -> bool {
    let Some(verb) = verbs::of_sentence(sentence) else { return false };
    let asks = ["ask", "request", "collect", "gather", "wait", "pause"].iter().any(|stem| verb.word.is_form_of(stem))
        || verb.word.is_form_of("send") && sentence.has(&["wait", "waits", "collect", "collects", "question"]);
    let answers = ["question", "feedback", "input", "response", "reply", "answer", "confirmation", "clarification"];
    asks && sentence.has(&["user", "human"]) && sentence.has(&answers)
}
