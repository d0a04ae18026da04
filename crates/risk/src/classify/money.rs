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
    let is_trading =
        name.has(&["order", "orders", "position", "positions"]) && (is_on_a_market(tool) || tool.is_about(MONEY));
    let has_money = tool.mentions(MONEY) || is_trading;
    // With no telling verb, an amount of money among the arguments decides.
    let is_amount = |name: &Phrase| name.has(&["amount", "sats", "satoshis", "lamports", "wei", "usdc"]);
    let is_money = |phrase: &Phrase| phrase.words.iter().any(|word| word.is(MONEY) && word.text != "amount");
    let takes_money = (tool.headline().any(is_money) || tool.arguments.iter().any(|argument| is_money(&argument.name)))
        && tool.arguments.iter().any(|argument| is_amount(&argument.name));
    let pays = |first: &Phrase| verbs::listed(first).any(|word| word.is(PAY) && !word.is(NOUNLIKE));
    if is(PAY)
        || is(MOVE) && (has_money || name.has(&["token", "tokens"]) && !name.has(&["exchange", "release", "claim"]))
        || (is(MOVE) || name.has(&["subscribe", "convert"])) && tool.takes(&["amount"])
        || name.has(&["accept", "execute"]) && name.has(&["quote"]) && (has_money || tool.says(&["conver"]).is_some())
        || name.has(&["create"])
            && name.has(&["pool", "plan"])
            && tool.headline().any(|phrase| phrase.has(&["liquidity", "amm", "invest", "investment", "dca"]))
        || is(VAGUE) && has_money && name.words.last().is_some_and(|last| last.is(MOVE))
        || takes_money
            && verb.is_none_or(|verb| {
                verb.is(VAGUE) || verb.text.starts_with("send") && !name.is(SOCIAL) && !name.has(&["invoice"])
            })
        || tool.sentences.first().is_some_and(pays)
        || is_an_order(tool)
        || sends_tokens(tool)
        || is_trading && is(DESTROY)
        || !name.is(PAPERWORK) && (trades(tool) || shops(tool) || signs_a_transaction(tool) || tells_of_paying(tool))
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
        || commits_an_amount(tool, verb)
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
        || tool
            .says(&[
                "real money",
                "real funds",
                "real trade",
                "real order",
                "costs gas",
                "moves money",
                "moves funds",
                "will be charged",
            ])
            .is_some()
}

/// Whether one of a tool's several actions, such as `create_checkout`, moves money.
pub(super) fn action_moves(tool: &Tool, verb: &Word, action: &Phrase) -> bool {
    let makes_payment = ["create", "send", "make", "submit"].contains(&verb.text.as_str())
        && action.words.last().is_some_and(|head| head.text == "checkout" || head.is(PAYMENT) && head.is(MONEY));
    makes_payment || verb.is(MOVE) && tool.mentions(MONEY)
}

/// Whether a tool that seems only to fetch pays for what it fetches.
pub(super) fn pays_to_read<'a>(tool: &Tool<'a>) -> Option<&'a str> {
    // "Checks the total and transfers USDC".
    let goes_on_to_pay = |three: &[Word]| {
        matches!(three, [join, verb, what] if ["and", "then"].contains(&join.text.as_str())
            && (verb.is_form_of("transfer") && what.is(MONEY) && !what.is(PAPERWORK | ANSWER)
                || verb.is_form_of("pay") && ["via", "with", "for", "the", "it"].contains(&what.text.as_str())))
    };
    let first = tool.sentences.first().filter(|_| !tool.name.is(FETCH));
    if let Some(sentence) = first.filter(|first| first.words.windows(3).any(goes_on_to_pay)) {
        return Some(sentence.text);
    }
    let is_free = tool.says(&["without pay", "not pay", "no payment", "never pay"]).is_some()
        || tool.name.has(&["check", "preview", "estimate", "discover", "inspect", "probe", "search", "list"]);
    let fetches = tool.arguments.iter().any(|argument| !argument.nested && argument.name.ends_with(&["url"]));
    let has_cap = tool.arguments.iter().any(|argument| {
        argument.name.has(&["max"]) && argument.name.has(&["payment", "sats", "spend", "usdc", "cost"])
    });
    let tolled = tool.says(&["paid resource", "paid api", "paid endpoint", "paid content", "payment required", "402"]);
    let automatic =
        tool.says(&[" payment", " pays ", " paying ", "auto-pay"]).filter(|_| tool.says(&["auto"]).is_some());
    automatic.filter(|_| fetches).or(tolled.filter(|_| !is_free && (fetches || has_cap)))
}

/// In "limit order", the limit is a kind of order and not a setting. To replace an order is to place another.
fn is_an_order(tool: &Tool) -> bool {
    let name = &tool.name;
    let kinds = ["limit", "market", "stop", "trigger", "conditional", "algo", "replace", "amend"];
    name.ends_with(&["order", "orders"])
        && (name.has(&kinds) || tool.takes(&["side"]) || tool.says(&["limit order", "market order"]).is_some())
}

/// A token that signs somebody in is sent too, but it is not money.
fn sends_tokens(tool: &Tool) -> bool {
    let is_credential = tool.headline().any(|phrase| {
        phrase.has(&["auth", "access", "api", "reset", "verification", "login", "push", "device", "session", "csrf"])
    });
    tool.name.has(&["send", "transfer"])
        && !tool.name.is(SOCIAL | PAPERWORK)
        && !is_credential
        && tool.headline().any(|phrase| phrase.has(&["token", "tokens", "coin", "coins"]))
}

/// A position is closed only on a market, even where no money is named.
fn trades(tool: &Tool) -> bool {
    let name = &tool.name;
    let is_elsewhere = tool.mentions(SCREEN | FILE) || tool.says(&["job", "hiring", "candidate", "cursor"]).is_some();
    let is_held = || tool.says(&["open position", "short position", "long position"]).is_some();
    let is_ended = name.has(&["close", "exit", "flatten", "reduce", "reverse"]);
    let is_named = name.has(&["position", "positions"]);
    is_named && !is_elsewhere && (is_ended || is_held())
        || is_ended && name.has(&["market"])
        || name.has(&["add", "remove"]) && name.has(&["collateral", "liquidity"])
        || name.has(&["stake", "stakes", "staking", "bet", "bets", "bid"]) && tool.mentions(MONEY | PAYMENT)
        || tool.says(&["copy trading", "copy-trading"]).is_some()
        || name.has(&["live"]) && name.has(&["algorithm", "strategy"]) && name.has(&["create", "start", "deploy"])
        || name.has(&["stop", "take"]) && name.has(&["loss", "profit"])
}

/// Whatever is written to a chain costs a fee, and may spend more.
fn signs_a_transaction(tool: &Tool) -> bool {
    let has_fee = tool.arguments.iter().any(|argument| {
        argument.name.has(&["gas", "slippage"])
            || argument.name.has(&["fee"]) && argument.name.has(&["max", "priority"])
    });
    let hands_it_in = tool.headline().any(|phrase| {
        phrase.has(&["sign", "signs", "signed", "broadcast", "broadcasts"])
            && phrase.has(&["transaction", "transactions", "tx", "psbt"])
    });
    hands_it_in || has_fee && !tool.name.has(&["config", "settings"])
}

/// "…and places the order", "Releases the held funds".
fn tells_of_paying(tool: &Tool) -> bool {
    let Some(first) = tool.sentences.first() else { return false };
    let orders = |(at, verb): (usize, &Word)| {
        let is_trade = |object: &Word| ["order", "bet", "trade"].iter().any(|stem| object.is_form_of(stem));
        let revises = first.is(MONEY | MARKET) && (verb.is_form_of("amend") || verb.is_form_of("cancel"));
        (verb.is_form_of("place") || revises) && first.words.iter().skip(at + 1).take(6).any(is_trade)
    };
    first.has(&["funds"]) && !tool.name.is(LEDGER) && !tool.name.has(&["wallet"])
        || first.words.iter().enumerate().any(orders)
}

/// Checking out a cart, booking a fare, and setting what an advertisement may spend.
fn shops(tool: &Tool) -> bool {
    let name = &tool.name;
    let is_advert = || tool.headline().any(|phrase| phrase.has(&["ad", "ads", "adset", "campaign", "advertising"]));
    name.has(&["checkout"])
        && tool.headline().any(|phrase| phrase.has(&["cart", "basket", "purchase", "pay", "payment"]))
        || name.has(&["book", "booking", "reserve", "rebook"]) && tool.is_about(FARE) && !name.has(&["cancel"])
        || name.has(&["budget", "bid", "bids"]) && is_advert()
        || name.has(&["subscription"]) && tool.says(&["recurring", "checkout"]).is_some()
        || name.has(&["renew", "register", "upgrade", "subscribe", "order"])
            && tool.says(&["charge", "credit card", "payment method", "account balance", "costs "]).is_some()
}

/// A change that takes a sum of money moves it, unless it is an entry in the books.
fn commits_an_amount(tool: &Tool, verb: Option<&Word>) -> bool {
    let takes = |words: &[&str]| tool.arguments.iter().any(|argument| !argument.nested && argument.name.has(words));
    let is_record = tool.name.is(LEDGER | PAPERWORK | SOCIAL)
        || verb.is_some_and(|verb| ["record", "log", "generate"].contains(&verb.text.as_str()));
    let is_money = |phrase: &Phrase| {
        phrase.words.iter().any(|word| word.is(MONEY) && !["amount", "currency"].contains(&word.text.as_str()))
    };
    let has_sum = takes(&["amount", "sats", "lamports", "wei", "usdc", "stake", "notional"])
        && (tool.headline().any(is_money)
            || takes(&["buy", "sell", "wallet", "payee", "iban", "beneficiary", "slippage", "odds"]));
    let has_ticket = takes(&["quantity", "qty", "size", "shares", "volume"]) && takes(&["side", "leverage"]);
    !is_record && (has_sum || has_ticket)
}

fn is_on_a_market(tool: &Tool) -> bool {
    tool.takes(&["symbol", "ticker", "side"])
        || tool.is_about(MARKET)
        || tool.arguments.iter().any(|argument| argument.name.is(MARKET))
        || tool.headline().any(|phrase| phrase.has(&["exchange", "broker", "market", "pending", "profit"]))
            && tool.says(&["price", "asset", "loss", "quantity"]).is_some()
}

/// `token`, `order` and `position` are everyday words, so the verb or the headline must be about value too.
fn holds_value(tool: &Tool) -> bool {
    let name = &tool.name;
    if name.has(&["order", "orders", "position", "positions", "leverage", "liquidity"]) {
        tool.is_about(MONEY) || name.has(&["create"]) || is_on_a_market(tool) || tool.takes(&["price", "amount"])
    } else if name.has(&["subscription"]) {
        tool.says(&["webhook", "notification"]).is_none()
    } else {
        name.has(&["send", "approve", "exercise", "delegate"])
    }
}
