//! Tells moving money from keeping records about it.

use super::verbs::{self, VERB};
use crate::tool::{Phrase, Tool, Word};
use crate::vocabulary::*;

/// Whether a tool that changes something, by `verb`, moves money.
pub(super) fn moves(tool: &Tool, verb: Option<&Word>) -> bool {
    let name = &tool.name;
    let is = |tags| verb.is_some_and(|verb| verb.is(tags));
    // A draft that says that it is not sent leaves the money to a later call.
    if name.has(&["prepare", "draft", "preview"]) && tool.says(&["not send", "not submit", "not place"]).is_some() {
        return false;
    }
    let is_trading = is_on_a_market(tool) && name.has(&["order", "orders", "position", "positions"]);
    let has_money = tool.mentions(MONEY) || is_trading;
    // With no telling verb, an amount of money among the arguments decides.
    let is_amount = |name: &Phrase| name.has(&["amount", "sats", "satoshis", "lamports", "wei", "usdc"]);
    let is_money = |phrase: &Phrase| phrase.words.iter().any(|word| word.is(MONEY) && word.text != "amount");
    let takes_money = (tool.headline().any(is_money) || tool.arguments.iter().any(|argument| is_money(&argument.name)))
        && tool.arguments.iter().any(|argument| is_amount(&argument.name));
    let pays = |first: &Phrase| verbs::listed(first).any(|word| word.is(PAY) && !word.is(NOUNLIKE));
    if is(PAY)
        || is(MOVE) && has_money
        || is(VAGUE) && has_money && name.words.last().is_some_and(|last| last.is(MOVE))
        || takes_money
            && verb.is_none_or(|verb| {
                verb.is(VAGUE) || verb.text.starts_with("send") && !name.is(SOCIAL) && !name.has(&["invoice"])
            })
        || tool.sentences.first().is_some_and(pays)
    {
        return true;
    }
    let head = name.words.iter().rev().find(|word| !word.is(VERB) || word.is(PAYMENT | PAPERWORK));
    let is_cancelling = name.has(&["cancel", "void", "close"]);
    if head.is_some_and(|head| head.is(PAPERWORK)) || is(DESTROY) && !is_cancelling {
        return false;
    }
    let opens = name.has(&["open", "close"]) && has_money && tool.headline().any(|phrase| phrase.has(&["position"]));
    let bills = name.has(&["invoice", "bill"]) && name.has(&["finalize", "finalise", "issue", "collect", "settle"]);
    let spends = |phrase: &Phrase| phrase.words.iter().take(5).any(|word| word.is(PAYMENT) && word.is(MONEY));
    bills
        || opens
        || name.has(&["order", "orders"]) && name.has(&["place", "submit", "cancel", "confirm", "execute"])
        || name.has(&["contract"])
            && name.has(&["write", "deploy", "execute"])
            && (has_money || tool.says(&["smart contract"]).is_some())
        || has_money && name.is(PAYMENT | PAY)
        || has_money && name.is(HOLDING) && holds_value(tool)
        || !name.is(PAPERWORK)
            && tool.sentences.first().is_some_and(|first| {
                spends(first) && first.has(&["send", "sends", "make", "makes", "transfer", "transfers"])
            })
        || tool.says(&["real money", "real funds", "moves money", "moves funds", "will be charged"]).is_some()
}

/// Whether one of a tool's several actions, such as `create_checkout`, moves money.
pub(super) fn action_moves(tool: &Tool, verb: &Word, action: &Phrase) -> bool {
    let makes_payment = ["create", "send", "make", "submit"].contains(&verb.text.as_str())
        && action.words.last().is_some_and(|head| head.text == "checkout" || head.is(PAYMENT) && head.is(MONEY));
    makes_payment || verb.is(MOVE) && tool.mentions(MONEY)
}

fn is_on_a_market(tool: &Tool) -> bool {
    tool.takes(&["symbol", "ticker", "side"])
        || tool.headline().any(|phrase| phrase.has(&["exchange", "broker", "market", "pending", "profit"]))
            && tool.says(&["price", "asset", "loss", "quantity"]).is_some()
}

/// `token`, `order` and `position` are everyday words, so the verb or the headline must be about value too.
fn holds_value(tool: &Tool) -> bool {
    let name = &tool.name;
    if name.has(&["order", "orders", "position", "positions", "leverage", "liquidity"]) {
        tool.is_about(MONEY) || is_on_a_market(tool) || tool.takes(&["price", "amount"])
    } else if name.has(&["subscription"]) {
        tool.says(&["webhook", "notification"]).is_none()
    } else {
        name.has(&["send", "approve", "exercise", "delegate"])
    }
}
