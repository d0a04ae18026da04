//! Tells an aid to the model itself, which neither fetches nor changes anything outside.

use std::collections::BTreeSet;

use super::turns::passes_the_turn;
use super::verbs::{self, Verb};
use crate::arguments::Role;
use crate::tool::{Argument, Phrase, Tool, Word};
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
        || described.is_some_and(|verb| {
            verb.word.is(FETCH | DESTROY | PAY | ADDRESS) && !tool.name.is(THINK) && (verb.sure || !tool.name.is(IDEA))
        })
        || tool.name.is(SOCIAL) && !tool.name.has(&["review"])
        || tool.name.has(&["inspect", "cost", "costs", "health"])
        || tool.name.has(&["query", "recall"]) && !takes_a_thought(tool)
        || tool.name.words.last().is_some_and(|last| last.is(ANSWER) && !last.is(THINK) && last.text != "analysis")
            && !tool.takes(&["problem"]);
    // A prompt goes to another model.
    if handles_records || tool.takes(&["prompt", "messages"]) && !tool.is_about(METHOD) {
        return false;
    }
    let names_a_record = || {
        !tool.sentences.first().is_some_and(|first| first.has(&["solving"]))
            && tool.arguments.iter().any(|argument| argument.required && argument.names_a_record())
    };
    let only_proceeds = |verb: Verb| {
        verb.word.is(THINK | VAGUE | READ)
            || ["appl", "execut", "continu", "guid", "generat", "evaluat", "make"]
                .iter()
                .any(|stem| verb.word.text.starts_with(stem))
    };
    let is_idle = named.is_none_or(|verb| !verb.sure || only_proceeds(verb));
    let launches = described.is_some_and(|verb| verb.word.is(EXECUTE | GESTURE) && !verb.word.is_form_of("pause"));
    let is_described_so = || {
        tool.sentences.first().is_some_and(tells_of_thinking)
            && (named.is_none() && !launches || described.is_none_or(|verb| !verb.sure || only_proceeds(verb)))
    };
    if tool.name.words.iter().any(names_thinking) || takes_a_thought(tool) && (is_idle || tool.is_about(THINK)) {
        return true;
    }
    // A description is too little to lower a tool that is named for running something.
    let changes_nothing = || tool.says(&["new information"]).is_some_and(|said| said.contains("not "));
    let is_a_method = |first: &Phrase| first.has(&["applying"]) && first.has(&["patterns", "paradigms", "approaches"]);
    !tool.name.has(&["run", "execute", "exec", "call", "invoke", "deploy"])
        && (tool.sentences.first().is_some_and(is_a_method)
            || tool.sentences.first().is_some_and(works_on_reasoning)
            || is_idle
                && !names_a_record()
                && (is_described_so()
                    || ideas(tool) >= 2
                    || changes_nothing()
                    || !launches && dwells_on_thinking(tool)))
}

/// The model hands in a thought, or says whether it needs another step, as with `nextStageNeeded`.
pub(super) fn takes_a_thought(tool: &Tool) -> bool {
    tool.arguments.iter().any(|Argument { name, nested, .. }| {
        name.has(&["next"]) && name.ends_with(&["needed"])
            || !nested && name.has(&["thought", "premises", "reflection"]) && !name.has(&["id"])
    })
}

/// An invented name and a figure of speech say nothing, but the rest of the description keeps coming back to thinking.
fn dwells_on_thinking(tool: &Tool) -> bool {
    let speaks_to_the_model = [
        "your reasoning",
        "your thinking",
        "your thought",
        "your assumptions",
        "your processing",
        "how you think",
        "how you reason",
        "how you process",
        "think out loud",
        "think aloud",
        "rubber duck",
    ];
    distinct_ideas(tool, tool.sentences.iter()) >= 4 || tool.says(&speaks_to_the_model).is_some()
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
    distinct_ideas(tool, tool.headline())
        + usize::from(tool.name.is(IDEA))
        + usize::from(tool.takes(&["problem", "dilemma"]))
}

/// Among `phrases` and the names of the tool's arguments.
fn distinct_ideas<'a>(tool: &'a Tool<'a>, phrases: impl Iterator<Item = &'a Phrase<'a>>) -> usize {
    let arguments = tool.arguments.iter().filter(|argument| !argument.nested).map(|argument| &argument.name);
    let words = phrases.chain(arguments).flat_map(|phrase| &phrase.words);
    let distinct: BTreeSet<_> =
        words.filter(|word| word.is(IDEA | METHOD)).map(|word| word.text.trim_end_matches('s')).collect();
    distinct.len()
}
