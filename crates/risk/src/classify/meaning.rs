//! What a verb means beside its object: to resolve a name reads, and to resolve an incident writes.

use super::turns::shows_a_notice;
use super::verbs::plain_category;
use crate::Category::{self, Destructive, Execute, Financial, Other, Read, Write};
use crate::arguments::Role;
use crate::tool::{Argument, Phrase, Tool, Word};
use crate::vocabulary::*;

/// Verbs, objects that soon follow them (or come before, in a name), and what the two mean together.
const PAIRS: &[(&[&str], &[&str], Category)] = &[
    (&["resolve"], &["id", "name", "dns", "domain", "hostname", "url", "address", "path", "symbol", "reference"], Read),
    (&["select"], &["rows", "records", "query", "data", "from", "statement"], Read),
    (&["simulate"], &["mouse", "keyboard", "click", "key", "tap", "input", "touch"], Execute),
    (&["convert"], &["dust", "balance", "fund"], Financial),
    (&["place"], &["order", "bet", "bid", "trade"], Financial),
    (&["launch", "launching", "deploy"], &["token", "coin", "memecoin"], Financial),
    (&["execute"], &["swap", "trade"], Financial),
    (&["exercise"], &["option"], Financial),
    (&["take"], &["profit", "loan", "payment", "deposit", "position"], Financial),
    (&["collect"], &["fee", "reward", "winning"], Financial),
    (&["give", "provide", "report"], &["feedback", "bug", "issue", "spam", "abuse", "finding"], Write),
    (&["track", "capture"], &["event", "purchase", "conversion", "note", "thought"], Write),
    (&["watch"], &["mailbox", "inbox", "issue", "card", "repository", "repo", "page", "calendar"], Write),
    (&["verify"], &["otp", "passcode", "login", "mfa", "totp", "domain", "ownership"], Write),
    (&["extract"], &["archive", "zip"], Write),
    (&["track"], &["presence"], Write),
    (&["convert"], &["lead", "issue", "task", "draft"], Write),
    (&["capture", "collect"], &["payment", "charge", "fund", "authorization", "transaction"], Financial),
    (
        &["close", "switch", "accept", "dismiss", "select", "new"],
        &["tab", "page", "window", "dialog", "app", "browser"],
        Execute,
    ),
    (&["forward"], &["port"], Execute),
    (&["submit", "queue", "enqueue"], &["job", "run", "build", "workflow", "pipeline"], Execute),
    (&["send"], &["key", "keystroke", "command", "input", "signal", "control"], Execute),
    (&["terminate"], &["instance", "vm", "cluster"], Destructive),
    (&["run", "execute", "perform"], &["search", "lookup", "report"], Read),
    (
        &["perform"],
        &["check", "audit", "research", "calculation", "arithmetic", "aggregation", "calculus", "analysis"],
        Read,
    ),
    (&["solve"], &["equation", "system", "inequality", "integral"], Read),
    (&["open"], &["node", "entity", "entities", "record", "entry"], Read),
    (&["reverse"], &["geocode", "lookup", "dns", "search"], Read),
    (&["walk", "navigate"], &["directory", "graph", "tree"], Read),
    (&["build"], &["query", "url", "prompt", "context", "summary", "timeline"], Read),
    (&["block"], &["until"], Read),
    (&["reset"], &["password"], Write),
    (&["execute", "perform"], &["update"], Write),
    (&["test"], &["connection", "connectivity"], Read),
];

pub(super) fn meaning(tool: &Tool, verb: &Word, phrase: &Phrase) -> Category {
    let is = |stem: &&str| verb.is_form_of(stem);
    let at = phrase.words.iter().position(|word| std::ptr::eq(word, verb)).unwrap_or_default();
    let objects = || phrase.words.iter().skip(at.saturating_sub(1)).take(6).filter(|word| !std::ptr::eq(*word, verb));
    // "Report the issues" reads, where `report_issue` does not.
    let takes = |object: &&str, category| {
        objects().any(|word| word.text == *object || category != Write && word.is_form_of(object))
    };
    let pair = PAIRS
        .iter()
        .find(|(verbs, objects, category)| verbs.iter().any(is) && objects.iter().any(|o| takes(o, *category)));
    if let Some((.., category)) = pair {
        return *category;
    }
    match plain_category(verb) {
        Write if is(&"create") && starts_a_job(tool) => Execute,
        Read if verb.is(EXTRACT) && (is(&"download") || has_output(tool)) => Write,
        Read if verb.is(FETCH) && phrase.text.to_ascii_lowercase().contains("or_create") => Write,
        Read if is(&"select") && (tool.is_about(SCREEN | BROWSER) || tool.takes(&["selector", "xpath"])) => Execute,
        Read if is(&"take") && tool.name.has(&["take"]) && !objects().any(|word| word.is(READ) || word.is(SCREEN)) => {
            Write
        }
        // A refactoring moves code, where other extraction copies text.
        Read if is(&"extract") && tool.says(&["into a new", "refactor"]).is_some() => Write,
        // The caller has the answer or the news, and hands it in.
        Read if is(&"answer") && tool.takes(&["answer", "reply", "body", "text"]) && tool.takes(&["id"]) => Write,
        Read if is(&"report") && tool.name.has(&["report"]) && tells_of_an_event(tool) => Write,
        Read if (is(&"show") || is(&"display")) && shows_a_notice(tool) => Write,
        // What is loaded stays loaded, unless it is handed back.
        Read if is(&"load") && tool.says(&["return", "retriev", "read", "get ", "fetch"]).is_none() => Write,
        Read if is(&"load") && objects().any(|word| ["into", "onto"].contains(&word.text.as_str())) => Write,
        Read if is(&"select") || is(&"resolve") && !phrase.has(&["to", "returns"]) => Write,
        // Code is evaluated by running it, and an offer by reading it.
        Execute
            if is(&"evaluate")
                && !tool.mentions(BROWSER | SCREEN)
                && !tool.takes(&["code", "script", "expression", "function", "command", "source"])
                && !tool.headline().any(|phrase| {
                    phrase.has(&["script", "js", "javascript", "code", "expression", "expressions", "template", "run"])
                }) =>
        {
            Read
        }
        Write if is(&"add") && adds_numbers(tool) => Read,
        Write if types_into_a_terminal(tool, verb) => Execute,
        Write if is(&"generate") && !has_output(tool) && tool.name.is(ANSWER) => Read,
        Destructive if is(&"cancel") && tool.name.is(PROCESS) => Execute,
        Destructive if verb.is(DETACH) && !is(&"cancel") && is_untying(tool) => Write,
        Other if (is(&"operate") || is(&"control")) && phrase.is(MACHINE) => Execute,
        Other if is(&"reflect") && tool.takes(&["axis", "plane"]) => Write,
        Other if verb.text.starts_with("manag") => Write,
        Other if verb.is(VAGUE) && objects().any(|word| word.is(READ) && word.is(ANSWER)) => Read,
        Other
            if is(&"open")
                && (tool.is_about(SCREEN | BROWSER | PUBLIC)
                    || tool.says(&["editor", "default app", "default program", "viewer"]).is_some()) =>
        {
            Execute
        }
        category => category,
    }
}

pub(super) fn types_into_a_terminal(tool: &Tool, verb: &Word) -> bool {
    ["send", "paste", "write", "type", "input", "interact"].iter().any(|stem| verb.is_form_of(stem))
        && !tool.name.is(FILE | SOCIAL)
        && (tool.is_about(TERMINAL)
            || tool.name.has(&["session", "process"]) && tool.takes(&["input", "keys", "stdin"]))
}

/// To create a run is to start it. A job on a schedule, or a template for one, is only a setting.
fn starts_a_job(tool: &Tool) -> bool {
    let is_run = tool.name.ends_with(&["run", "build", "execution", "deployment", "backtest", "compile", "simulation"]);
    let is_job = tool.name.ends_with(&["job"])
        || tool
            .sentences
            .first()
            .is_some_and(|first| first.has(&["job"]) && first.has(&["asynchronously", "async", "background", "batch"]));
    let is_setting = tool.headline().any(|phrase| {
        phrase.has(&["cron", "schedule", "scheduled", "template", "definition", "posting", "hiring", "record"])
    });
    (is_run || is_job || tool.name.has(&["live"]) && tool.name.has(&["algorithm", "bot", "strategy"])) && !is_setting
}

/// "Adds two numbers", which is all that it takes.
fn adds_numbers(tool: &Tool) -> bool {
    let is_a_sum = |first: &Phrase| first.has(&["numbers", "integers"]) && !first.has(&["to", "into", "and"]);
    tool.name.ends_with(&["add", "numbers", "integers"])
        && tool.sentences.first().is_some_and(is_a_sum)
        && !tool.arguments.is_empty()
        && tool.arguments.iter().all(|argument| argument.is_number() && !argument.names_a_record())
}

/// "Report a chargeback", "Report that it arrived".
fn tells_of_an_event(tool: &Tool) -> bool {
    let opening = tool.sentences.first().and_then(|first| first.words.first_chunk());
    opening.is_some_and(|[verb, next]| verb.is_form_of("report") && ["a", "an", "that"].contains(&next.text.as_str()))
        && !tool.arguments.is_empty()
}

/// A label is removed *from* an issue. Removed outright, it is gone.
fn is_untying(tool: &Tool) -> bool {
    tool.name.is(TIE) && (!tool.name.has(&["remove"]) || tool.headline().any(|phrase| phrase.has(&["from"])))
}

fn has_output(tool: &Tool) -> bool {
    tool.with_role(Role::Path).any(Argument::is_output)
}
