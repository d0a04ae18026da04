//! Finds the verb of a name or a sentence.

use super::glossary;
use crate::Category;
use crate::tool::{Phrase, Word};
use crate::vocabulary::*;

pub(super) const VERB: Tags = READ | WRITE | EXECUTE | DESTROY | PAY | MOVE | GESTURE | VAGUE | THINK;

/// A word before one of these is a verb.
const OBJECT_STARTS: [&str; 12] =
    ["a", "an", "the", "all", "one", "any", "new", "multiple", "your", "this", "it", "them"];

#[derive(Clone, Copy)]
pub(super) struct Verb<'a> {
    pub word: &'a Word,
    /// False when the word may well be a noun here.
    pub sure: bool,
}

/// What a verb means with no regard to its object.
pub(super) fn plain_category(word: &Word) -> Category {
    let meanings = [
        (PAY, Category::Financial),
        (DESTROY, Category::Destructive),
        (EXECUTE | GESTURE, Category::Execute),
        (WRITE | MOVE, Category::Write),
        (READ, Category::Read),
    ];
    meanings.into_iter().find(|(tags, _)| word.is(*tags)).map_or(Category::Other, |(_, category)| category)
}

/// Names come as `verb_object`, `object_verb` and either behind a prefix. `described` settles a doubt.
pub(super) fn of_name<'a>(name: &'a Phrase, described: Option<Verb>) -> Option<Verb<'a>> {
    let words = name.words.as_slice();
    let verbs = || words.iter().enumerate().filter(|(_, word)| word.is(VERB) && !word.inflected);
    let agrees = |word: &Word| described.is_some_and(|verb| plain_category(verb.word) == plain_category(word));
    let (first_at, first) = verbs().next()?;
    let closes = verbs().next_back().filter(|(at, last)| at + 1 == words.len() && last.text == "get" && agrees(last));
    // In `draw_remove`: "Removes…", the first verb is only a prefix.
    let repeated = verbs()
        .find(|(_, word)| !word.is(NOUNLIKE | VAGUE) && described.is_some_and(|verb| verb.word.is_form_of(&word.text)));
    // So it is in `protect_list_cameras`: "Lists…".
    let follows = verbs().nth(1).filter(|(at, word)| {
        *at == first_at + 1
            && at + 1 < words.len()
            && ["get", "list", "search"].contains(&word.text.as_str())
            && agrees(word)
    });
    let (at, word) = if let Some(last) =
        closes.or(repeated).or(follows).filter(|_| !first.is(DESTROY | PAY) || first.is(NOUNLIKE))
    {
        last
    } else if !first.is(NOUNLIKE | VAGUE) {
        (first_at, first)
    } else {
        // `list_delete_markers` lists, where `list_delete` and `order_get_all` do not list or order.
        let is_object = |at: usize| first.is(READ | WRITE) && at + 1 < words.len() && agrees(first);
        let plain = verbs().find(|(at, word)| !word.is(NOUNLIKE | VAGUE) && !is_object(*at));
        // With nothing to settle it, `run_wait` runs.
        let plain = plain.filter(|(_, word)| {
            agrees(word)
                || word.is(FETCH)
                || plain_category(word) >= plain_category(first)
                || first_at > 0
                || !first.is(EXECUTE)
        });
        let plain = plain.filter(|(_, word)| agrees(word) || !agrees(first) || word.is(DESTROY) && first.is(READ));
        let usual =
            || verbs().find(|(_, word)| ["list", "search", "set"].contains(&word.text.as_str()) && !first.is(EXECUTE));
        plain.or_else(|| verbs().find(|(_, word)| agrees(word))).or_else(usual).unwrap_or((first_at, first))
    };
    let leads = at == 0 && words.len() > 1 && !words.last().is_some_and(|last| last.is(ANSWER));
    let sure = !word.is(NOUNLIKE | VAGUE) || agrees(word) || leads && !word.is(VAGUE) || word.text == "list";
    Some(riskiest_joined(words, at, Verb { word, sure }))
}

/// The verb that a sentence opens with, after any "This tool will".
pub(super) fn of_sentence<'a>(sentence: &'a Phrase) -> Option<Verb<'a>> {
    let words = sentence.words.as_slice();
    // "Enables you to list" and "Call this to list" list; "Enables alerts" enables.
    let is_filler = |at: usize, word: &Word| {
        let is_advice = word.is(EXECUTE)
            && !word.inflected
            && words.get(at + 1).is_some_and(|next| ["this", "here"].contains(&next.text.as_str()));
        // "This action returns", where "Action items" has no verb.
        let is_itself = at == 1 && word.text == "action" && words.first().is_some_and(|first| first.text == "this");
        is_advice
            || is_itself
            || word.is(FILLER)
                && (word.text != "enable" && word.text != "enables"
                    || words.iter().skip(at).take(4).any(|word| word.text == "to"))
    };
    let (at, word) = words.iter().enumerate().find(|(at, word)| !is_filler(*at, word))?;
    // After an English verb, another script is only quoted.
    if word.foreign || !word.is(VERB) && words.iter().any(|word| word.foreign && word.is(VERB)) {
        return of_foreign_sentence(sentence);
    }
    let before = at.checked_sub(1).and_then(|at| words.get(at)).map_or("", |word| word.text.as_str());
    let is_noun = ["a", "an", "the"].contains(&before)
        || word.text == "complete"
            && !words.get(at + 1).is_some_and(|next| OBJECT_STARTS.contains(&next.text.as_str()))
        || word.text.ends_with("ing") && !["for", "allows"].contains(&before) && !word.is(THINK);
    if word.is(VERB) && !is_noun {
        let next = words.get(at + 1).map_or("", |word| word.text.as_str());
        let has_object = OBJECT_STARTS.contains(&next);
        return Some(riskiest_joined(words, at, Verb { word, sure: !word.is(NOUNLIKE) || has_object }));
    }
    // "Acme: list the boards", "Call this when you want to delete a board".
    let opens = |pair: &&'a [Word]| match pair {
        [before, word] => {
            let colon = || sentence.text.to_ascii_lowercase().contains(&format!("{}: {}", before.text, word.text));
            word.is(VERB)
                && !word.is(FILLER)
                && (["to", "will"].contains(&before.text.as_str()) && !word.inflected
                    || before.text == "api" && word.is(FETCH)
                    || colon())
        }
        _ => false,
    };
    let (at, pair) = words.windows(2).take(9).enumerate().find(|(_, pair)| opens(pair))?;
    Some(riskiest_joined(words, at + 1, Verb { word: pair.last()?, sure: false }))
}

/// The first verb of a Chinese or Russian sentence may be a noun. Japanese and Korean show a verb by its ending.
fn of_foreign_sentence<'a>(sentence: &'a Phrase) -> Option<Verb<'a>> {
    let words = sentence.words.as_slice();
    let verbs = || words.iter().enumerate().filter(|(_, word)| word.foreign && word.is(VERB) && !word.is(THINK));
    let mut acting = verbs().filter(|(_, word)| !word.inflected);
    if glossary::ends_with_its_verb(sentence.text) {
        let riskiest = acting.max_by_key(|(_, word)| plain_category(word)).map(|(_, word)| Verb { word, sure: true });
        return riskiest.or_else(|| verbs().next_back().map(|(_, word)| Verb { word, sure: false }));
    }
    acting.next().map(|(at, word)| riskiest_joined(words, at, Verb { word, sure: false }))
}

/// Of "list, create or delete" and `find_and_replace`, the riskiest.
fn riskiest_joined<'a>(words: &'a [Word], at: usize, first: Verb<'a>) -> Verb<'a> {
    let mut riskiest = first;
    let mut joined = false;
    for word in words.iter().skip(at + 1) {
        if word.is(JOIN) {
            joined = true;
        } else if word.text == "drop" && first.word.is_form_of("drag") {
            break;
        } else if word.is(VERB) && (std::mem::take(&mut joined) || word.listed) {
            // To select is more than to list, though both may read.
            if (plain_category(word), word.is_form_of("select")) > (plain_category(riskiest.word), false) {
                riskiest = Verb { word, sure: true };
            }
        } else {
            break;
        }
    }
    riskiest
}

/// A second verb further on, as in "Reads the queue and deletes what it read" or "fetches it, paying the fee".
pub(super) fn later_change<'a>(sentence: &'a Phrase) -> Option<&'a Word> {
    let third_person = sentence.words.first().is_some_and(|first| first.inflected && first.is(VERB));
    let is_doubtful = sentence.words.first().is_some_and(|first| first.is(DOUBTFUL));
    let changes = sentence.words.windows(3).filter_map(|three| {
        let [before, word, next] = three else { return None };
        // "Gets the volume or sets it".
        let is_offered = ["or", "optionally"].contains(&before.text.as_str())
            && ["set", "toggle", "configure"].iter().any(|stem| word.is_form_of(stem))
            && next.text != "of";
        let is_joined = ["and", "then", "also", "automatically", "optionally"].contains(&before.text.as_str());
        let has_object = ["a", "an", "the", "it", "them"].contains(&next.text.as_str());
        let is_verb = OBJECT_STARTS.contains(&next.text.as_str())
            || (is_doubtful || before.text == "optionally") && !word.inflected
            || third_person && word.text.ends_with('s') && word.inflected;
        (is_offered
            || is_joined
                && is_verb
                && word.is(DESTROY | PAY | WRITE)
                && (is_doubtful && word.text == "create" || !word.is(PRODUCE) && (!word.is(NOUNLIKE) || has_object)))
            .then_some(word)
    });
    changes.max_by_key(|word| plain_category(word))
}

/// Whether a sentence opens with a verb that we do not know: "Frobnicate the widget", or "Frobnicates widgets" for
/// `frobnicate_widget`.
pub(super) fn opens_with_unknown(sentence: &Phrase, name: &Phrase) -> bool {
    let [first, next, ..] = sentence.words.as_slice() else { return false };
    // "Server domains" only spells out `server_domains`.
    let is_spelt_out =
        name.words.windows(2).any(|pair| matches!(pair, [one, two] if one.text == first.text && two.text == next.text));
    let is_named =
        name.words.iter().any(|word| first.is_form_of(&word.text)) && (!is_spelt_out || next.text.ends_with('s'));
    opens_with_an_unknown_act(sentence) || first.tags == 0 && !first.foreign && !next.listed && is_named
}

/// An object shows that the word before it is a verb, even one that we know as a noun: "Email the invoice".
pub(super) fn opens_with_an_unknown_act(sentence: &Phrase) -> bool {
    let [first, next, ..] = sentence.words.as_slice() else { return false };
    !first.is(VERB | FILLER | ANSWER | JOIN) && !next.listed && OBJECT_STARTS.contains(&next.text.as_str())
}

/// The verbs of a list such as "Manages boards: list, create or delete".
pub(super) fn listed<'a>(sentence: &'a Phrase) -> impl Iterator<Item = &'a Word> {
    let words = sentence.words.as_slice();
    let before = |at: usize| at.checked_sub(1).and_then(|at| words.get(at));
    let opens = move |at: usize, word: &Word| word.listed || before(at).is_none_or(|before| before.is(JOIN));
    let is_verb = |word: &Word| word.is(VERB) && !word.inflected && !word.is(VAGUE | THINK);
    words.iter().enumerate().filter(move |(at, word)| is_verb(word) && opens(*at, word)).map(|(_, word)| word)
}
