//! Tells a tool that only passes the turn: to the clock, to the user, or straight back to the model.

use super::verbs::{self, Verb};
use crate::tool::{Argument, Phrase, Tool, Word};
use crate::vocabulary::*;

/// Letting time pass, repeating the input, or putting a question to the user.
pub(super) fn passes_the_turn(tool: &Tool) -> bool {
    let name = &tool.name;
    let asks = name.has(&["user", "human", "interactive"])
        && name.has(&["ask", "prompt", "request", "interactive"])
        && name.ends_with(&["user", "human", "input", "feedback", "confirmation", "question", "clarification"]);
    let says_it_asks = tool.sentences.first().is_some_and(
        |first| matches!(first.words.as_slice(), [verb, _, whom, ..] if verb.is_form_of("ask") && whom.text == "user"),
    );
    waits(tool)
        || asks
        || talks_to_the_user(tool)
        || says_it_asks && name.has(&["ask", "confirm", "request", "prompt"])
        || name.ends_with(&["echo", "noop", "greet"])
        || name.words.first().is_some_and(|first| first.text == "echo")
            && tool.arguments.len() == 1
            && tool.takes(&["message", "text"])
        || name.has(&["hello"]) && name.words.len() <= 2
}

/// Takes a length of time, and at most a remark beside it. To set a delay or put a computer to sleep is more.
fn waits(tool: &Tool) -> bool {
    let (name, first) = (&tool.name, tool.sentences.first());
    let described = || first.and_then(verbs::of_sentence).map(|verb| verb.word);
    let times = ["time", "seconds", "ms", "milliseconds", "minutes", "duration", "interval"];
    let is_time =
        |argument: &Argument| (argument.is_number() || argument.name.has(&times)) && !argument.names_a_record();
    let is_remark = |argument: &Argument| argument.name.ends_with(&["reason", "message", "unit"]) && !argument.required;
    (name.has(&["wait", "sleep", "delay"])
        || name.has(&["pause"]) && described().is_some_and(|verb| verb.is_form_of("wait")))
        && (!name.has(&["for", "until"]) || name.ends_with(&times))
        && !name.is(FETCH | WRITE | MACHINE)
        && described().is_none_or(|verb| !verb.is(WRITE) || verb.is_one_of(&["add", "create"]))
        && tool.arguments.iter().any(is_time)
        && tool.arguments.iter().all(|argument| is_time(argument) || is_remark(argument))
        && (tool.says(&["second", "duration", "amount of time", "period of time"]).is_some()
            || name.words.len() == 1 && tool.takes(&times) && !tool.is_about(MACHINE))
}

/// A notice, a question or a greeting that stays on this computer. One that may travel is a message like any other.
pub(super) fn only_tells_or_asks(tool: &Tool, named: Option<Verb>) -> bool {
    let Some(first) = tool.sentences.first() else { return false };
    let only_speaks = |verb: Verb| {
        verb.word.is_one_of(&["show", "display", "send", "notify", "ask", "request", "get", "return", "echo"])
    };
    let may_travel = || {
        tool.mentions(AFAR | BROWSER | PAY)
            || first.has(&["users", "all"])
            || tool.takes(&["to", "user", "users", "ids", "topic", "token", "device", "target", "host"])
            || tool.argument_names().any(|name| name.ends_with(&["id"]) && !name.has(&["app", "session"]))
    };
    (notifies_here(tool, first) || turns_to_the_user(first) || answers_in_kind(tool, first))
        && [named, verbs::of_sentence(first)].into_iter().flatten().all(only_speaks)
        && !may_travel()
}

fn notifies_here(tool: &Tool, first: &Phrase) -> bool {
    let is_here = |word: &Word| word.is_one_of(&["desktop", "macos", "windows", "linux", "os"]);
    let is_local = |pair: &[Word]| {
        matches!(pair, [one, two] if (is_here(one) || one.is_one_of(&["local", "toast"])) && two.is(NOTICE)
            || one.is_one_of(&["to", "via", "using"]) && is_here(two))
    };
    // A web application has system notifications too, but they make no sound.
    let is_heard =
        || first.has(&["system", "native", "visual"]) && (first.has(&["sound", "speech"]) || tool.takes(&["sound"]));
    let sends = || tool.headline().any(|phrase| phrase.has(&["send", "sends", "notify"])) && !tool.name.is(FETCH);
    tool.is_about(NOTICE)
        && (shows_a_notice(tool)
            || sends() && (tool.headline().any(|phrase| phrase.words.windows(2).any(is_local)) || is_heard()))
}

/// What is shown is the caller's own text, and no stored notification.
pub(super) fn shows_a_notice(tool: &Tool) -> bool {
    let is_one = |word: &Word| word.is(NOTICE) && !word.inflected || ["alert", "banner"].contains(&word.text.as_str());
    let shows =
        |phrase: &Phrase| phrase.has(&["show", "shows", "display", "displays"]) && phrase.words.iter().any(is_one);
    tool.headline().any(shows) && tool.takes(&["message", "text", "body", "question"])
}

/// "Asks the user which…", "Presents options for the user to choose from", but not "Requests a user to be removed".
fn turns_to_the_user(sentence: &Phrase) -> bool {
    let words = || sentence.words.iter().filter(|word| !["the", "a"].contains(&word.text.as_str()));
    let is_at = |at: usize, stems: &[&str]| words().nth(at).is_some_and(|word| word.is_one_of(stems));
    is_at(0, &["ask", "prompt", "request"])
        && is_at(1, &["user", "human", "operator"])
        && is_at(2, &["to", "for", "which", "what", "whether", "if", "question", "yes"])
        && !is_at(3, &["be"])
        || is_at(0, &["present"]) && sentence.has(&["user"]) && sentence.has(&["options", "choices", "question"])
}

/// An echo or a greeting, which is made of the one thing that it is given.
fn answers_in_kind(tool: &Tool, first: &Phrase) -> bool {
    let opens_with = |stems: &[&str]| first.words.first().is_some_and(|verb| verb.is_one_of(stems));
    tool.arguments.len() <= 1
        && (opens_with(&["echo", "greet"])
            || opens_with(&["return"]) && first.ends_with(&["greeting", "unchanged"]) && !tool.name.is(FETCH))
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
    let is_described_so =
        tool.sentences.first().is_some_and(asks_a_person) && !name.is(FETCH) && !tool.needs_a_record();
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
