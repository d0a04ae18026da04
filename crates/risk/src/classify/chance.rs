//! Tells a tool that only leaves something to chance: dice, a coin, a card or a random number.

use super::verbs::{self, Verb};
use crate::tool::{Phrase, Tool, Word};
use crate::vocabulary::*;

pub(super) fn draws_lots(tool: &Tool, named: Option<Verb>) -> bool {
    // A tool that is named for making something else, such as a key, only uses chance on the way.
    let is_random = || (named.is_none() || tool.name.has(&["random"])) && tool.headline().any(tells_of_a_random_value);
    if !tool.headline().any(tells_of_a_draw) && !is_random() {
        return false;
    }
    // Looking up a card's meaning reads, and saving a roll writes.
    let only_draws = |verb: Verb| {
        verb.word.is_one_of(&["draw", "flip", "cast", "generate", "perform", "select", "consult", "simulate", "return"])
            || verb.word.is_form_of("get") && tool.headline().any(|phrase| phrase.has(&["random"]))
    };
    let is_a_stake = |word: &Word| {
        word.is(MONEY) && !word.is_form_of("coin") || word.is_one_of(&["bet", "wager", "stake", "casino", "gamble"])
    };
    [named, tool.sentences.first().and_then(verbs::of_sentence)].into_iter().flatten().all(only_draws)
        && !tool.name.is(ANSWER)
        && !tool.is_about(SOCIAL | INBOX | MACHINE)
        && !tool.takes(&["x", "y"])
        && !tool.headline().chain(tool.argument_names()).flat_map(|phrase| &phrase.words).any(is_a_stake)
        && tool.says(&["wager", "your bet", "payout", "wallet"]).is_none()
}

fn tells_of_a_draw(phrase: &Phrase) -> bool {
    phrase.is(CHANCE)
        || phrase.has(&["flip", "flips", "toss", "tosses"]) && phrase.has(&["coin", "coins"])
        || phrase.has(&["roll", "rolls"]) && phrase.has(&["die", "d6", "d20"])
        || phrase.has(&["draw", "draws"])
            && phrase.has(&["card", "cards"])
            && phrase.has(&["single", "random", "deck", "daily", "spread"])
        || phrase.has(&["generate", "generates"]) && phrase.ends_with(&["uuid", "uuids"])
}

/// A random number is made up, where a random article is fetched.
fn tells_of_a_random_value(phrase: &Phrase) -> bool {
    let values = ["number", "integer", "int", "float", "double", "boolean", "choice", "string", "byte", "card", "uuid"];
    let after = || phrase.words.iter().skip_while(|word| word.text != "random").take(4);
    // "A random number of" counts something else.
    after().any(|word| word.is_one_of(&values)) && !after().any(|word| word.text == "of")
        || phrase.has(&["random", "randomly"])
            && phrase.words.iter().any(|word| word.is_one_of(&["select", "pick", "choose"]))
}
