//! Puts a tool in a category from the verbs of its name and description, their objects, and its schema.

mod aids;
mod chance;
mod control;
mod doubt;
pub(crate) mod glossary;
mod meaning;
mod money;
mod traits;
mod turns;
mod verbs;
mod verdict;

use serde_json::Value;

use crate::Category::{self, Destructive, Execute, Financial, Other, Read, Write};
use crate::arguments::Role;
use crate::tool::{Argument, Phrase, Tool, Word};
use crate::vocabulary::*;
use crate::{Assessment, Confidence, EvidenceSource as Source};
use meaning::meaning;
use verbs::Verb;
use verdict::Verdict;

/// Assesses one MCP tool definition. In doubt it chooses the riskier category; what says nothing is `Other`.
pub fn classify(definition: &Value) -> Assessment {
    let tool = Tool::new(definition);
    let described = tool.sentences.iter().take(2).enumerate().find_map(|(index, sentence)| {
        // A later "Returns the id" says nothing of what the tool does first, nor does any read after an unknown verb.
        let is_sequel = |verb: &Verb| {
            verb.word.text == "returns"
                || verb.word.is(READ) && tool.sentences.first().is_some_and(verbs::opens_with_an_unknown_act)
        };
        Some((verbs::of_sentence(sentence).filter(|verb| index == 0 || !is_sequel(verb))?, sentence))
    });
    let named = verbs::of_name(&tool.name, described.map(|(verb, _)| verb));
    let mut verdict = from_verbs(&tool, named, described);
    from_later_run(&tool, &mut verdict);
    // The actions of a tool that takes a thought are steps of thinking.
    if !(aids::takes_a_thought(&tool) && aids::is_an_aid(&tool, named)) {
        from_actions(&tool, &mut verdict);
    }
    let is_mild = verdict.category <= Write || verdict.category == Execute && !tool.is_about(MACHINE | TERMINAL);
    let is_an_aid = is_mild && aids::is_an_aid(&tool, named);
    if is_an_aid {
        verdict.verb = None;
        verdict.set(Other, Source::Name, tool.name.text);
    } else {
        from_free_form(&tool, &mut verdict);
        from_annotations(&tool, &mut verdict);
    }
    if verdict.category == Other && !is_an_aid && !verdict.verb.map_or(tool.is_about(THINK), |verb| verb.is(THINK)) {
        from_nouns(&tool, &mut verdict);
    }
    if verdict.category <= Other {
        from_side_effects(&tool, &mut verdict);
    }
    if !is_an_aid || traits::drives_browser(&tool, None) || money::pays_to_read(&tool).is_some() {
        from_setting(&tool, &mut verdict);
    }
    let traits = traits::of(&tool, verdict.category, verdict.verb);
    // After the traits, because an export that may write still reads what it exports.
    doubt::weigh(&tool, &mut verdict);
    Assessment::new(verdict.category, verdict.confidence, verdict.evidence, traits)
}

fn from_verbs<'a>(tool: &Tool, named: Option<Verb<'a>>, described: Option<(Verb<'a>, &Phrase)>) -> Verdict<'a> {
    let by_name = named.map(|verb| (verb, meaning(tool, verb.word, &tool.name)));
    let by_text = described.map(|(verb, sentence)| (verb, meaning(tool, verb.word, sentence)));
    let chosen = match (by_name, by_text) {
        (Some(name), Some(text)) => {
            // `repay_history`: "Gets…".
            let is_about_it = text.0.word.is(FETCH)
                && !name.0.word.is(DESTROY)
                && tool.name.ends_with(&["history", "address", "status", "info", "records"]);
            Some(if is_about_it || description_wins(name, text) { text } else { name })
        }
        // `deploy_status`, described without a verb.
        (Some((verb, _)), None)
            if !verb.sure && verb.word.text != "set" && tool.name.words.last().is_some_and(|last| last.is(ANSWER)) =>
        {
            None
        }
        // In `track_colour`, "Colours a track", it is the object.
        (Some((verb, Read)), None) if verb.word.is(NOUNLIKE) && verb.word.is(DOUBTFUL) && has_an_unknown_verb(tool) => {
            None
        }
        (None, Some((verb, category))) if !verb.sure && category > Read && tool.name.is(ANSWER) => None,
        (one, other) => one.or(other),
    };
    let category = chosen.map_or(Other, |(_, category)| category);
    let agrees = |side: Option<(Verb, Category)>| side.map(|(_, said)| said == category);
    let confidence = match (agrees(by_name), agrees(by_text)) {
        (Some(true), Some(true)) if category != Other => Confidence::High,
        (Some(true), None) | (None, Some(true)) if category != Other => Confidence::Medium,
        _ => Confidence::Low,
    };
    let mut verdict = Verdict { category, confidence, evidence: Vec::new(), verb: chosen.map(|(verb, _)| verb.word) };
    if agrees(by_name) == Some(true) {
        verdict.set(category, Source::Name, tool.name.text);
    }
    if let Some((_, sentence)) = described.filter(|_| agrees(by_text) == Some(true)) {
        verdict.set(category, Source::Description, sentence.text);
    }
    for (index, sentence) in tool.sentences.iter().enumerate().filter(|_| category <= Other) {
        // Later sentences mostly advise on other tools, so only a plain "Also deletes…" counts there.
        let opening = verbs::of_sentence(sentence)
            .map(|verb| verb.word)
            .filter(|word| word.inflected && !word.foreign && word.is(DESTROY | PAY) && !word.is(NOUNLIKE | DETACH));
        if let Some(word) = opening.or_else(|| verbs::later_change(sentence).filter(|_| index == 0)) {
            verdict.raise(meaning(tool, word, sentence), Source::Description, sentence.text);
        }
    }
    verdict
}

fn has_an_unknown_verb(tool: &Tool) -> bool {
    tool.sentences.first().is_some_and(|first| verbs::opens_with_unknown(first, &tool.name))
}

fn description_wins((name, by_name): (Verb, Category), (text, by_text): (Verb, Category)) -> bool {
    match (by_name, by_text) {
        (_, Other) => false,
        // A note of the model's own thoughts changes nothing outside.
        (Other, Write) if name.word.is(THINK) && !text.word.is(ADDRESS) => false,
        (Other, _) => true,
        // Opening a feed or resolving an id is a step on the way to an answer.
        (Read, _) if name.word.is(FETCH) && ["open", "resolve"].contains(&text.word.text.as_str()) => false,
        (Write, Read) if name.word.text == "resolve" => text.sure,
        (Write, Read) if name.word.text == "select" => text.word.is_form_of("select"),
        (Execute, Write) if name.word.text == "interact" => text.word.is(ADDRESS),
        (Read, _) if name.word.is(DOUBTFUL) => text.sure || !text.word.inflected && text.word.is(WRITE | EXECUTE),
        (Read, _) => text.sure && !text.word.is(PRODUCE),
        // A description lowers a name only where the name's verb is plainly a noun, as in `commit_files`: "Lists…".
        (_, Read) => {
            !name.sure || name.word.is(NOUNLIKE) && !name.word.is(PAY) && name.word.text != "run" && text.word.is(FETCH)
        }
        (Write, Destructive) => text.sure && !text.word.is(DETACH) || !name.sure,
        (_, Financial) => text.sure,
        // Whatever it fixes or creates, it does so by running something.
        (Write, Execute)
            if text.sure && ["run", "exec", "spawn", "launch"].iter().any(|stem| text.word.text.starts_with(stem)) =>
        {
            true
        }
        // Setting up a sandbox starts one.
        (Write, Execute) if name.word.text.starts_with("init") && text.word.text.starts_with("start") => true,
        // "Unstages the changes" explains a reset.
        (Destructive, Write) if name.word.is(DETACH) && text.word.text.starts_with("un") => true,
        _ => !name.sure && (text.sure || by_text > by_name),
    }
}

/// "Inserts a cell and then runs it" runs it, and "Starts a job that crawls" starts one.
fn from_later_run(tool: &Tool, verdict: &mut Verdict) {
    let runs = |three: &[Word]| {
        matches!(three, [join, verb, object] if ["and", "then"].contains(&join.text.as_str())
            && ["run", "runs", "execute", "executes"].contains(&verb.text.as_str())
            && ["it", "them", "a", "the"].contains(&object.text.as_str()))
    };
    let first = tool.sentences.first().filter(|first| first.words.windows(3).any(runs));
    if let Some(sentence) = first.filter(|_| verdict.category == Write) {
        verdict.raise(Execute, Source::Description, sentence.text);
    }
    let starts = |first: &&Phrase| {
        first.has(&["job", "crawl", "scan"])
            && verbs::of_sentence(first).is_some_and(|verb| verb.word.is_form_of("start"))
    };
    if let Some(sentence) = tool.sentences.first().filter(starts) {
        verdict.raise(Execute, Source::Description, sentence.text);
    }
}

/// One tool with many actions is as risky as the worst of them.
fn from_actions(tool: &Tool, verdict: &mut Verdict) {
    let is_vague = verdict.verb.is_none_or(|verb| verb.is(VAGUE));
    let is_sure = verdict.confidence == Confidence::High;
    let mut has_choices = false;
    for selector in tool.selectors() {
        // A search that can be narrowed to `action: delete` deletes nothing.
        if is_sure && (verdict.category == Read && !selector.required || selector.name.has(&["mode"])) {
            continue;
        }
        let choices: Vec<_> = selector.choices().map(|choice| (choice, action_category(tool, choice))).collect();
        let Some((choice, worst)) = choices.iter().max_by_key(|(_, category)| *category) else { continue };
        has_choices = true;
        let only_reads = is_vague && choices.iter().all(|(_, category)| *category == Some(Read));
        if let Some(worst) = worst.filter(|worst| only_reads || *worst > verdict.category.max(Other)) {
            verdict.set(worst, Source::Schema, &format!("{}: {choice}", selector.name.text));
        }
    }
    if verdict.category <= Other && is_said_to_only_read(tool) {
        return;
    }
    let has_selector = tool.selectors().any(|selector| {
        !selector.name.has(&["mode", "command"]) && (selector.required || verbs::of_name(&tool.name, None).is_none())
    });
    if !has_choices && !is_sure && has_selector {
        // A schema with no list of actions often leaves it to the description, one `- name` a line.
        for line in tool.sentences.iter().filter(|line| line.text.starts_with(['-', '*'])) {
            let action = line.text.split([':', '(']).next().filter(|action| action.split_whitespace().count() <= 4);
            if let Some(category) =
                action.and_then(|action| action_category(tool, action)).filter(|category| *category > Other)
            {
                verdict.raise(category, Source::Description, line.text);
            }
        }
    }
    let has_several = verdict.verb.is_some_and(|verb| verb.text.starts_with("manag"))
        || tool.sentences.first().is_some_and(|first| first.has(&["actions", "operations"]));
    if !has_choices && !is_sure && (has_selector || has_several) {
        for sentence in tool.sentences.iter().take(if has_selector { 6 } else { 1 }) {
            for word in verbs::listed(sentence).filter(|word| !word.is(NOUNLIKE) || word.is(WRITE) && !word.is(EXECUTE))
            {
                verdict.raise(meaning(tool, word, sentence), Source::Description, sentence.text);
            }
        }
    }
}

/// "Disk space (read-only)".
fn is_said_to_only_read(tool: &Tool) -> bool {
    let promise = tool.says(&["(read-only)", "(read only)", "read-only access", "read-only tool"]);
    promise.is_some() && promise == tool.sentences.first().map(|first| first.text)
}

fn action_category(tool: &Tool, choice: &str) -> Option<Category> {
    let phrase = Phrase::new(choice);
    let verb = verbs::of_name(&phrase, None).filter(|verb| verb.sure || verb.word.is(READ | WRITE))?;
    Some(if money::action_moves(tool, verb.word, &phrase) { Financial } else { meaning(tool, verb.word, &phrase) })
}

fn from_free_form(tool: &Tool, verdict: &mut Verdict) {
    if let Some(sql) = tool.with_role(Role::Sql).next() {
        let only_reads =
            ["read-only", "read only", "readonly", "select quer", "select statement", "only select", "select sql"];
        let promise = tool
            .says(&only_reads)
            .filter(|_| tool.says(&["insert", "by default", "unless"]).is_none() || tool.name.has(&["read", "select"]));
        let runs_it = verdict
            .verb
            .is_none_or(|verb| verb.is(EXECUTE) || verb.text.starts_with("quer") || verb.text == "apply")
            || tool.name.has(&["query"]) && verdict.category == Write && !tool.name.has(&["create", "save", "update"]);
        match promise {
            Some(sentence) if runs_it && verdict.category != Write => {
                verdict.set(Read, Source::Description, sentence);
                verdict.confidence = verdict.confidence.max(Confidence::Medium);
            }
            None if runs_it => verdict.raise(Execute, Source::Schema, sql.name.text),
            _ => {}
        }
    }
    let runs = tool.has_role(Role::Command)
        && tool
            .sentences
            .first()
            .and_then(verbs::of_sentence)
            .is_some_and(|verb| ["run", "execute"].iter().any(|stem| verb.word.is_form_of(stem)));
    let program = tool.with_role(Role::Command).chain(tool.with_role(Role::Code)).find(|argument| {
        !argument.nested
            && (verdict.category == Other
                || runs
                || argument.required && argument.says(&["execute", "to run", "shell"]))
    });
    // An agent that is handed a task runs whatever it sees fit.
    let task = tool
        .arguments
        .iter()
        .find(|argument| argument.name.ends_with(&["task", "prompt", "goal", "instruction", "instructions"]));
    let is_agent = (tool.name.ends_with(&["agent"])
        || verdict.category == Other && tool.headline().any(|phrase| phrase.has(&["agent", "assistant", "cli"])))
        && verdict.verb.is_none_or(|verb| verb.is(VAGUE | EXECUTE));
    // So does a model that is handed a prompt.
    if (tool.name.ends_with(&["completion", "completions", "inference"])
        || tool.name.ends_with(&["chat", "generate"]) && tool.takes(&["model"]))
        && !tool.name.is(FETCH)
        && tool.takes(&["prompt", "messages"])
    {
        verdict.raise(Execute, Source::Name, tool.name.text);
    }
    if let Some(argument) = program.or(task.filter(|_| is_agent)).filter(|_| verdict.confidence < Confidence::High) {
        verdict.raise(Execute, Source::Schema, argument.name.text);
    }
}

/// Some frameworks mark every tool destructive by default, so a claim does not outweigh two sources that agree.
fn from_annotations(tool: &Tool, verdict: &mut Verdict) {
    let destructive = tool.hint("destructiveHint") == Some(true) && tool.hint("readOnlyHint") != Some(true);
    if destructive
        && verdict.category == Write
        && let Some(sentence) = tool.says(&["cannot be undone", "permanently"])
    {
        verdict.set(Destructive, Source::Description, sentence);
    } else if verdict.category == Other
        || verdict.category == Read
            && (verdict.confidence < Confidence::High || verdict.verb.is_some_and(|verb| verb.is(DOUBTFUL)))
    {
        if destructive {
            verdict.raise(Write, Source::Annotations, "destructiveHint: true");
        } else if tool.hint("readOnlyHint") == Some(false) {
            verdict.raise(Write, Source::Annotations, "readOnlyHint: false");
        }
    }
}

/// With no telling verb, a tool named for an answer reads, and one that acts or takes content writes.
fn from_nouns(tool: &Tool, verdict: &mut Verdict) {
    let is_change = |word: &Word| word.is(WRITE | EXECUTE | DESTROY | PAY) && !word.is(NOUNLIKE) && !word.inflected;
    let acting = tool.sentences.first().filter(|first| first.words.iter().any(is_change));
    let unknown = tool.sentences.first().filter(|first| verbs::opens_with_unknown(first, &tool.name));
    let content = tool.arguments.iter().find(|argument| {
        argument.required && argument.name.ends_with(&["content", "body", "value", "data", "message"])
    });
    if (acting.is_none() || tool.arguments.is_empty()) && tool.name.words.last().is_some_and(|last| last.is(ANSWER)) {
        verdict.set(Read, Source::Name, tool.name.text);
    } else if acting.is_none() && tool.hint("readOnlyHint") == Some(true) && !money::moves(tool, verdict.verb) {
        verdict.set(Read, Source::Annotations, "readOnlyHint: true");
    } else if let Some(first) = tool.sentences.first().filter(|_| acting.is_none() && is_said_to_only_read(tool)) {
        verdict.set(Read, Source::Description, first.text);
        verdict.confidence = Confidence::Medium;
    } else if let Some(sentence) = acting.or(unknown) {
        verdict.set(Write, Source::Description, sentence.text);
    } else if let Some(content) = content {
        verdict.set(Write, Source::Schema, content.name.text);
    } else if verdict.verb.is_some() && !tool.name.is(ANSWER) {
        verdict.set(Write, Source::Name, tool.name.text);
    } else if let Some(sentence) =
        tool.sentences.iter().take(2).find(|sentence| sentence.is(ANSWER) || sentence.has(&["returns"]))
    {
        verdict.set(Read, Source::Description, sentence.text);
    }
}

/// What a tool that seems to read may do on the way.
fn from_side_effects(tool: &Tool, verdict: &mut Verdict) {
    if let Some(sentence) = doubt::admits_a_change(tool) {
        verdict.raise(Write, Source::Description, sentence);
    }
    let runs_tests = |first: &&Phrase| first.has(&["test", "tests"]) && tool.says(&[" by running"]) == Some(first.text);
    if let Some(sentence) = tool.sentences.first().filter(runs_tests) {
        verdict.raise(Execute, Source::Description, sentence.text);
    }
    if control::probes_a_host(tool) {
        verdict.raise(Execute, Source::Name, tool.name.text);
    }
    // Whatever it reports, it starts a program with the caller's own flags.
    let flags = tool.arguments.iter().find(|argument| argument.name.ends_with(&["args", "flags", "argv"]));
    let runs = tool.sentences.first().and_then(verbs::of_sentence).is_some_and(|verb| verb.word.is(EXECUTE));
    if let Some(flags) = flags.filter(|_| runs && !tool.name.words.first().is_some_and(|first| first.is(FETCH))) {
        verdict.raise(Execute, Source::Schema, flags.name.text);
    }
    if verdict.confidence < Confidence::High && !tool.name.is(FETCH) {
        let is_output = |path: &&Argument| path.name.has(&["output", "out", "save", "destination", "dest"]);
        let amount = tool.arguments.iter().find(|argument| {
            argument.name.has(&["amount"]) && tool.name.is(PAY | MOVE) && !tool.name.is(READ | ANSWER)
        });
        if let Some(argument) = tool.with_role(Role::Path).find(is_output).filter(|_| !tool.name.is(READ)).or(amount) {
            verdict.raise(Write, Source::Schema, argument.name.text);
        }
    }
}

/// The same verb means more in a browser, at the controls of something, and where there is money.
fn from_setting(tool: &Tool, verdict: &mut Verdict) {
    let (category, verb) = (verdict.category, verdict.verb);
    let reads = category == Read;
    // To load a program, show a window or look towards a place is not to read it.
    let may_act = tool.name.words.last().is_some_and(|last| !last.is(ANSWER))
        && verb.is_none_or(|verb| {
            ["load", "look", "simulate", "open", "track", "control"].iter().any(|stem| verb.is_form_of(stem))
                || verb.text == "show" && tool.name.ends_with(&["window", "desktop"])
        });
    let any_api = control::calls_any_api(tool);
    let destroys = category == Destructive && !tool.name.has(&["drop"]);
    if !reads && money::moves(tool, verb) {
        verdict.set(Financial, Source::Name, tool.name.text);
    } else if let Some(sentence) = money::pays_to_read(tool).filter(|_| category != Write || any_api) {
        verdict.set(Financial, Source::Description, sentence);
    } else if category != Financial && any_api
        || category <= Write && (!reads || may_act) && control::operates(tool, verb)
        || (!reads || verb.is_some_and(|verb| verb.is(VAGUE))) && !destroys && traits::drives_browser(tool, verb)
    {
        verdict.set(Execute, Source::Name, tool.name.text);
    }
}
