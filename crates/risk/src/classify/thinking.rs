//! Tells an aid to the model's own thinking, which neither fetches nor changes anything outside.

use super::verbs::{self, Verb};
use crate::arguments::Role;
use crate::tool::{Phrase, Tool, Word};
use crate::vocabulary::*;

pub(super) fn is_an_aid(tool: &Tool, named: Option<Verb>) -> bool {
    let reaches_out = [Role::Path, Role::Sql, Role::Code, Role::Command].into_iter().any(|role| tool.has_role(role))
        || tool.takes(&["path", "url", "prompt"]);
    // Listing, exporting or clearing stored thoughts is an ordinary read or change.
    let handles_records = named.is_some_and(|verb| verb.word.is(FETCH | EXTRACT | DESTROY | PAY | ADDRESS))
        || tool.name.words.last().is_some_and(|last| last.is(ANSWER) && !last.is(THINK));
    if reaches_out || handles_records {
        return false;
    }
    let takes_a_thought = tool.arguments.iter().any(|argument| {
        !argument.nested && argument.name.has(&["thought", "premises", "reflection"]) && !argument.name.has(&["id"])
    });
    let only_proceeds = |verb: Verb| {
        verb.word.is(THINK | VAGUE)
            || ["appl", "execut", "continu", "guid", "help"].iter().any(|stem| verb.word.text.starts_with(stem))
    };
    let is_named_for_it = tool.name.words.iter().any(names_thinking);
    let is_described_so = tool.sentences.first().is_some_and(|first| {
        tells_of_thinking(first) && verbs::of_sentence(first).is_none_or(|verb| !verb.sure || only_proceeds(verb))
    });
    takes_a_thought && (is_named_for_it || named.is_none_or(only_proceeds) || tool.is_about(THINK))
        || is_named_for_it && named.is_none_or(|verb| !verb.sure || only_proceeds(verb))
        || is_described_so && named.is_none_or(only_proceeds) && !tool.takes(&["query"])
}

/// Names often run words together, as in `lateralthinking`.
fn names_thinking(word: &Word) -> bool {
    ["think", "thinking", "thought", "reasoning", "reasoner"].iter().any(|ending| word.text.ends_with(ending))
        || word.is(METHOD) && !["decision", "hypothesis", "systematic"].contains(&word.text.as_str())
}

fn tells_of_thinking(sentence: &Phrase) -> bool {
    sentence.is(METHOD) && sentence.has(&["framework", "frameworks", "approach", "approaches", "models"])
        || sentence.has(&["think", "thinking", "thought", "thoughts", "reasoning", "reflect", "reflection"])
        || sentence.has(&["problem", "problems"]) && sentence.has(&["solving", "solve", "decompose", "decomposing"])
}
