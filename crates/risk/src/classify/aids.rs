//! Tells an aid to the model itself, which neither fetches nor changes anything outside.

use std::collections::BTreeSet;

use super::chance::draws_lots;
use super::turns::{only_tells_or_asks, passes_the_turn};
use super::verbs::{self, Verb};
use crate::arguments::Role;
use crate::tool::{Argument, Phrase, Tool, Word};
use crate::vocabulary::*;

pub(super) fn is_an_aid(tool: &Tool, named: Option<Verb>) -> bool {
    // A path of numbers leads through the model's own steps.
    let is_a_place = |argument: &Argument| argument.name.ends_with(&["path", "url"]) && !argument.is_number();
    let reaches_out = || tool.has_role(Role::Path) || tool.arguments.iter().any(is_a_place) || tool.is_about(BROWSER);
    let is_only_a_draw_or_a_word = || {
        (draws_lots(tool, named) || only_tells_or_asks(tool, named)) && !tool.needs_a_record() && !goes_on_to_act(tool)
    };
    ((helps_to_think(tool, named) || is_only_a_draw_or_a_word()) && !reaches_out() || passes_the_turn(tool))
        && ![Role::Sql, Role::Code, Role::Command].into_iter().any(|role| tool.has_role(role))
}

/// "Picks a pod at random and kills it", "Rolls the dice. Posts the result."
fn goes_on_to_act(tool: &Tool) -> bool {
    let acts = |word: &Word| word.is(WRITE | EXECUTE | DESTROY | PAY | MOVE) && !word.is_one_of(&["draw", "generate"]);
    let is_joined = |pair: &[Word]| matches!(pair, [join, verb] if join.is(JOIN) && acts(verb));
    let opens_so =
        |later: &Phrase| verbs::of_sentence(later).is_some_and(|verb| verb.word.inflected && acts(verb.word));
    tool.headline().any(|phrase| phrase.words.windows(2).any(is_joined))
        || tool.sentences.iter().skip(1).take(2).any(opens_so)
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
            && !tool.takes(&["problem"])
            && ideas(tool) < 4;
    // What thinks in the background is a program, and what is reflected about an axis is a shape.
    let only_sounds_so = named.is_some_and(|verb| verb.word.is(EXECUTE))
        && tool.sentences.first().is_some_and(|first| first.has(&["background", "daemon"]))
        || tool.headline().any(|phrase| phrase.has(&["reflect", "reflects"])) && tool.takes(&["axis", "plane"]);
    // A prompt goes to another model.
    if handles_records || only_sounds_so || tool.takes(&["prompt", "messages"]) && !tool.is_about(METHOD) {
        return false;
    }
    let names_a_record =
        || !tool.sentences.first().is_some_and(|first| first.has(&["solving"])) && tool.needs_a_record();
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
                    || !launches && dwells_on_thinking(tool, named)))
}

/// The model hands in a thought, or says whether it needs another step, as with `nextStageNeeded`.
pub(super) fn takes_a_thought(tool: &Tool) -> bool {
    tool.arguments.iter().any(|Argument { name, nested, .. }| {
        name.has(&["next"]) && name.ends_with(&["needed"])
            || name.has(&["needs"]) && name.has(&["more"]) && name.ends_with(&["thoughts", "steps", "rounds"])
            || !nested && name.has(&["thought", "premises", "reflection"]) && !name.has(&["id"])
    })
}

/// An invented name and a figure of speech say nothing, but the rest of the description keeps coming back to thinking.
fn dwells_on_thinking(tool: &Tool, named: Option<Verb>) -> bool {
    let speaks_to_the_model = [
        "how you think",
        "how you reason",
        "how you process",
        "think out loud",
        "think aloud",
        "rubber duck",
        "step back and",
    ];
    let counts_its_steps = tool.argument_names().any(|name| name.has(&["total"]) && name.ends_with(&["steps"]))
        && tool.argument_names().any(|name| name.has(&["step"]) && name.has(&["number", "current"]));
    // A name of one word that is no verb leaves less to outweigh.
    let enough = if named.is_none() && tool.name.words.len() == 1 { 3 } else { 4 };
    distinct_ideas(tool, tool.sentences.iter()) >= enough
        || counts_its_steps && tool.selectors().next().is_none()
        || tool.says(&speaks_to_the_model).is_some()
        || tool.sentences.iter().any(names_the_models_mind)
}

/// "Your reasoning", "your own assumptions".
fn names_the_models_mind(sentence: &Phrase) -> bool {
    let mind = ["reasoning", "thinking", "thought", "assumption", "processing", "conclusion", "belief", "bias"];
    let mut is_yours = false;
    sentence.words.iter().any(|word| {
        let found = is_yours && word.is_one_of(&mind);
        is_yours = word.text == "your" || is_yours && ["own", "current"].contains(&word.text.as_str());
        found
    })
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
        || sentence.has(&["break", "breaks"]) && sentence.has(&["problem", "problems", "concept", "idea"])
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
