//! Tells operating something that is running, such as a desktop, a player or a debugger, from editing a record.

use crate::tool::{Phrase, Tool, Word};
use crate::vocabulary::*;

/// What is done, and what it is done to. Either word alone is an everyday one: a file moves, and an API has keys.
#[rustfmt::skip]
const CONTROLS: &[(&[&str], &[&str])] = &[
    (
        &["down", "up", "hold", "release", "send", "simulate", "inject", "combo", "combination", "sequence"],
        &["key", "button", "touch", "pointer", "shortcut", "tap", "swipe"],
    ),
    (&["move"], &["cursor", "pointer", "camera", "forward", "direction"]),
    (
        &["open", "close", "focus", "activate", "switch", "select", "raise", "bring", "hide", "show", "dismiss",
            "accept", "control", "manage", "management"],
        &["window", "win", "app", "application", "program", "dialog", "popup", "menu", "desktop", "tab", "pane",
            "iframe", "browser"],
    ),
    (
        &["restore", "move", "resize", "snap", "tile", "arrange", "position"],
        &["window", "win", "dialog", "popup", "desktop", "tab", "pane", "browser"],
    ),
    (
        &["sleep", "wake", "suspend", "lock", "unlock", "rotate", "orientation", "turn", "control", "operate"],
        &["screen", "monitor", "display", "device", "computer", "system", "workstation", "machine", "vm", "light"],
    ),
    (&["skip", "next", "previous", "seek", "rewind", "control"], &["track", "song", "media", "playback", "player"]),
    (&["activate"], &["scene", "hyperlink", "element"]),
    (&["turn"], &["on", "off"]),
    (&["toggle"], &["play", "pause", "playback", "stream", "recording", "power"]),
    (&["control", "manage", "manager", "management"], &["process", "service", "power"]),
    (
        &["step", "attach", "detach"],
        &["process", "program", "application", "debugger", "execution", "instruction", "over", "into", "out", "cpu"],
    ),
    (
        &["open", "load"],
        &["program", "binary", "executable", "project", "scene", "level", "plugin", "extension", "dump", "url", "link",
            "browser", "terminal", "shell", "editor", "viewer", "settings", "preferences"],
    ),
    (&["create", "new"], &["terminal", "shell", "sandbox", "container"]),
    (&["send", "inject"], &["command", "signal", "script", "javascript", "gcode"]),
    (&["flash", "program"], &["firmware", "board", "chip"]),
    (
        &["make", "move", "turn", "rotate", "look", "land", "arm", "control", "operate", "drive", "raise", "lower"],
        &["bot", "robot", "drone", "vehicle", "rover", "gripper", "servo", "motor", "wheel", "joint"],
    ),
];

/// Whether a tool that does not plainly read, by `verb`, operates something.
pub(super) fn operates(tool: &Tool, verb: Option<&Word>) -> bool {
    let name = &tool.name;
    let is_named = |(acts, things): &(&[&str], &[&str])| has(&name.words, acts) && has(&name.words, things);
    // The description's verb and its object come first.
    let opening = tool.sentences.first().and_then(|first| first.words.split_first());
    let is_described = |(acts, things): &(&[&str], &[&str])| {
        opening.is_some_and(|(first, rest)| {
            has(std::slice::from_ref(first), acts) && has(rest.get(..5).unwrap_or(rest), things)
        })
    };
    let edits = verb.is_some_and(|verb| has(std::slice::from_ref(verb), &["add", "update", "rename", "save", "edit"]));
    let is_paperwork = || name.is(PAPERWORK | SOCIAL | FILE) && !name.has(&["open"]) || tool.is_about(HIRING);
    let is_hands_on = name.is(INPUT)
        || name.has(&["control", "operate"]) && name.is(MACHINE)
        || verb.is_none_or(|verb| verb.is(VAGUE))
            && (name.has(&["automation", "runner", "launcher", "command", "commands"])
                || name.ends_with(&["execution", "executor", "dispatcher", "interpreter", "caller", "fuzzer"])
                || name.ends_with(&["control", "controller"])
                    && !name.has(&["access", "version", "source", "quality"])
                || tool.sentences.first().is_some_and(tells_of_a_hand))
        || name.has(&["set", "input", "send"]) && tool.says(&["ui element", "focused element", "focused ui"]).is_some()
        || name.has(&["session"])
            && name.has(&["open", "close", "create", "new", "attach"])
            && tool.mentions(TERMINAL | BROWSER)
        || name.has(&["action"]) && tool.headline().any(|phrase| phrase.has(&["perform", "performs", "toggle"]));
    !edits
        && (is_hands_on || CONTROLS.iter().any(|control| is_named(control) || is_described(control)))
        && !is_paperwork()
}

/// Scanning a host for weaknesses sends it traffic that it did not ask for, whatever comes back.
pub(super) fn probes_a_host(tool: &Tool) -> bool {
    let weaknesses = ["port", "vulnerability", "vulnerabilities", "penetration", "pentest", "security"];
    tool.name.has(&["scan", "scanner", "probe"])
        && !tool.name.is(FETCH | ANSWER)
        && tool.headline().any(|phrase| has(&phrase.words, &weaknesses))
        && tool.takes(&["target", "targets", "host", "endpoint"])
}

/// One tool that stands for a whole API: the caller picks the method and the endpoint.
pub(super) fn calls_any_api(tool: &Tool) -> bool {
    let top = || tool.arguments.iter().filter(|argument| !argument.nested);
    let method = top().find(|argument| argument.name.ends_with(&["method"]) && !argument.name.has(&["payment"]));
    let only_gets = method.is_some_and(|method| {
        method.choices().next().is_some() && method.choices().all(|choice| choice.eq_ignore_ascii_case("get"))
    });
    let has_target = top().any(|argument| argument.name.ends_with(&["endpoint", "path", "url", "service", "params"]));
    let is_named = tool.name.has(&["api", "http", "rest", "rpc", "graphql", "raw", "generic"])
        && tool.name.ends_with(&["request", "call", "api", "http", "invoke", "execute", "graphql", "rpc"]);
    let verbs = || tool.name.words.iter().filter(|word| word.is(READ | WRITE | DESTROY | PAY));
    let only_calls = verbs().all(|verb| ["make", "send", "request", "fetch"].contains(&verb.text.as_str()));
    let is_http =
        || method.is_some_and(|method| method.says(&["http", "post"]) || method.choices().any(|c| c == "POST"));
    only_calls
        && !only_gets
        && (is_named && (method.is_some() || has_target || verbs().any(|verb| !verb.is(FETCH)))
            || has_target && is_http())
}

fn tells_of_a_hand(sentence: &Phrase) -> bool {
    sentence.is(INPUT) || sentence.is(SCREEN) && sentence.has(&["interaction", "interact", "automation"])
}

fn has(words: &[Word], stems: &[&str]) -> bool {
    words.iter().any(|word| stems.iter().any(|stem| word.is_form_of(stem)))
}
