//! Programs that find files, and those that run a command for each.

use super::run::{Handler, Run};
use crate::files::Touch;
use crate::names::among;
use crate::path;
use crate::reader::Reader;
use crate::shell::{Stream, values_of};
use crate::word::{BELOW, Word};

pub const HANDLERS: &[(&str, Handler)] = &[("find", find), ("fd", fd), ("xargs", xargs), ("ls", ls)];

const MAX_PATTERNS: usize = 64;

fn ls(reader: &mut Reader, run: &Run) -> Stream {
    let (here, mut listed) = (Word::new("."), run.operands());
    if listed.is_empty() {
        listed.push(&here);
    }
    listed.iter().for_each(|folder| reader.touch(Touch::List, folder));
    let names = |word: &&Word| if word.is_pattern || run.has("-d") { (*word).clone() } else { Word::new(BELOW) };
    Stream::Paths(if run.operands().is_empty() {
        [Word::pattern("*")].into()
    } else {
        listed.iter().map(names).collect()
    })
}

/// Patterns that stand for at least all that is found.
fn found(roots: &[Word], names: &[&str], is_shallow: bool) -> Vec<Word> {
    let names = if names.is_empty() || names.len() * roots.len() > MAX_PATTERNS { &["*"][..] } else { names };
    let depth = if is_shallow { "" } else { "**/" };
    roots
        .iter()
        .flat_map(|root| names.iter().map(move |name| Word::pattern(format!("{}/{depth}{name}", root.text))))
        .collect()
}

fn find(reader: &mut Reader, run: &Run) -> Stream {
    let words = &run.words[run.words.iter().take_while(|word| among(&word.text, "-H -L -P -E")).count()..];
    let (roots, tests) =
        words.split_at(words.iter().take_while(|word| !word.text.starts_with(['-', '(', '!'])).count());
    let roots = if roots.is_empty() { vec![Word::new(".")] } else { roots.to_vec() };
    roots.iter().for_each(|root| reader.touch(Touch::ListAll, root));
    reader.out.only_reads &= !run.words.iter().any(Word::may_be_a_flag);
    let (mut names, mut actions, mut is_shallow, mut only_empty, mut only_files) =
        (Vec::new(), Vec::new(), false, false, false);
    let (mut at, mut is_negated) = (0, false);
    while let Some(test) = tests.get(at) {
        let value = tests.get(at + 1).map_or("", |value| value.text.as_str());
        match test.text.as_str() {
            "-name" | "-iname" if !is_negated => names.push(value),
            "-path" | "-ipath" | "-wholename" if !is_negated => {
                names.push(value.trim_start_matches("./").trim_start_matches("*/"))
            }
            // What was named before this is what is left out.
            "-prune" if value == "-o" => names.clear(),
            "-maxdepth" => is_shallow = value == "1",
            "-type" => only_files = value == "f",
            "-empty" | "-xtype" => only_empty = !is_negated,
            "-delete" => actions.push(&tests[at..=at]),
            "-fprint" | "-fprint0" | "-fprintf" | "-fls" => reader.touch(Touch::Write, &Word::new(value)),
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let length = tests[at..].iter().take_while(|word| !among(&word.text, "; +")).count();
                actions.push(&tests[at..at + length]);
                at += length;
            }
            _ => {}
        }
        is_negated = among(&test.text, "! -not") || is_negated && test.text == "(";
        at += 1;
    }
    let found = found(&roots, &names, is_shallow);
    for action in actions {
        reader.out.only_reads = false;
        if !reader.spend(found.len() + action.len()) {
            break;
        } else if only_empty {
            roots.iter().for_each(|root| reader.touch(Touch::Fill, root));
        } else if action[0].text == "-delete" {
            found.iter().for_each(|each| {
                reader.touch(if only_files || !names.is_empty() { Touch::Delete } else { Touch::DeleteAll }, each)
            });
        } else {
            for_each(reader, &action[1..], Some("{}"), &found);
        }
    }
    Stream::Paths(found.into())
}

fn fd(reader: &mut Reader, run: &Run) -> Stream {
    let cut = run
        .options
        .flags
        .iter()
        .find(|flag| flag.is("-x -X --exec --exec-batch"))
        .map_or(run.words.len(), |flag| flag.at);
    let mut operands = run.options.operands.iter().filter(|&&at| at < cut).map(|&at| run.words[at].clone());
    let name = operands.next().map(|name| name.text.replace(['^', '$', '\\'], "")).filter(|name| name != ".");
    let roots: Vec<Word> =
        Some(operands.collect::<Vec<_>>()).filter(|roots| !roots.is_empty()).unwrap_or(vec![Word::new(".")]);
    roots.iter().for_each(|root| reader.touch(Touch::ListAll, root));
    let name =
        run.value("-e --extension").map(|extension| format!("*.{extension}")).or(name.map(|name| format!("*{name}")));
    let found = found(&roots, &Vec::from_iter(name.as_deref()), false);
    reader.out.only_reads &= run.is_safe();
    if let Some(command) = run.words.get(cut + 1..) {
        for_each(reader, command, command.iter().any(|word| word.text.contains("{}")).then_some("{}"), &found);
    }
    Stream::Paths(found.into())
}

fn xargs(reader: &mut Reader, run: &Run) -> Stream {
    let own = run.words.len() - run.rest().len();
    let flag = run.options.flags.iter().find(|flag| flag.at < own && flag.is("-I -i -J --replace"));
    let (command, listed) =
        run.rest().split_at(run.rest().iter().position(|word| word.text == ":::").unwrap_or(run.rest().len()));
    let stands_in = flag.map(|flag| flag.value.as_ref().map_or("{}", |value| &value.text));
    let stands_in =
        stands_in.or((run.name == "parallel" && command.iter().any(|word| word.text.contains("{}"))).then_some("{}"));
    let values = if listed.is_empty() { values_of(run.input) } else { listed[1..].to_vec() };
    reader.out.only_reads = false;
    reader.spend(if let Stream::Text(text) = run.input { text.len() } else { 0 });
    for_each(reader, command, stands_in, &if values.is_empty() { vec![Word::unknown()] } else { values })
}

fn for_each(reader: &mut Reader, command: &[Word], stands_in: Option<&str>, values: &[Word]) -> Stream {
    reader.repeated(|reader| {
        match stands_in.filter(|mark| !mark.is_empty()) {
            _ if command.is_empty() => {}
            None => drop(reader.command(&[command, values].concat(), &Stream::Nothing)),
            Some(mark) => {
                for value in values {
                    let cost =
                        command.iter().map(|word| word.text.len() + word.text.matches(mark).count() * value.text.len());
                    if !reader.spend(cost.sum()) {
                        break;
                    }
                    let filled = |word: &Word| match word.text.contains(mark) {
                        // In a quoted line the name may be quoted again, and then it is no pattern.
                        true if value.is_pattern && word.text.contains(' ') => Word::new(
                            word.text.replace(mark, &value.text.replace("**/", "").replace('*', &BELOW.to_string())),
                        ),
                        true => value.with_text(word.text.replace(mark, &value.text)),
                        false => word.clone(),
                    };
                    // One file of many is not a program's name.
                    let is_program = command[0].text == mark && path::has_wildcard(&value.text);
                    if !is_program {
                        reader.command(&command.iter().map(filled).collect::<Vec<_>>(), &Stream::Nothing);
                    }
                }
            }
        }
        Stream::Unknown
    })
}
