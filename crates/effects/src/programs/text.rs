//! Programs that search and edit text.

use super::run::{Handler, Run};
use crate::files::{Search, Touch};
use crate::names::among;
use crate::reader::Reader;
use crate::shell::Stream;
use crate::word::{BELOW, Word};

pub const HANDLERS: &[(&str, Handler)] =
    &[("grep", grep), ("sed", sed), ("awk", awk), ("patch", patch), ("diff", diff)];

/// The program's own text or pattern, and the files that follow it.
fn script_and_files<'a>(run: &'a Run, given_by: &str) -> (Vec<&'a Word>, Vec<&'a Word>) {
    let mut files = run.operands();
    // BSD's `sed -i ''`.
    if run.name == "sed" && files.first().is_some_and(|first| first.text.is_empty()) {
        files.remove(0);
    }
    let is_given = run.has(given_by) || run.has("-f --file --files") || files.is_empty();
    (
        if is_given {
            run.options.flags.iter().filter(|flag| flag.is(given_by)).flat_map(|flag| &flag.value).collect()
        } else {
            vec![files.remove(0)]
        },
        files,
    )
}

fn grep(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads &= run.is_safe();
    let (patterns, mut files) = script_and_files(run, "-e --regexp");
    let is_plain = run.row.name == "grep";
    let is_piped = files.is_empty() && !matches!(run.input, Stream::Nothing);
    let is_recursive = (!is_plain && !is_piped) || run.has("-r -R --recursive --dereference-recursive -d=recurse");
    let here = Word::new(".");
    if files.is_empty() && is_recursive {
        files.push(&here);
    }
    let lists = run.has("-l --files-with-matches --files-without-match --files") || is_plain && run.has("-L");
    let unrestricted = run.options.flags.iter().filter(|flag| flag.name == "-u").count();
    let globs = |flags: &'static str| run.values(flags).map(|glob| glob.text.clone());
    let (except, only): (Vec<_>, Vec<_>) = globs("--include -g --glob --iglob").partition(|glob| glob.starts_with('!'));
    let search = Search {
        patterns: patterns
            .iter()
            .filter(|_| !run.has("-v --invert-match --passthru"))
            .map(|pattern| pattern.text.clone())
            .collect(),
        minds_case: !run.has("-i -y --ignore-case -S --smart-case") && run.name != "ag",
        skips_hidden: !is_plain && run.name != "git" && !run.has("--hidden -.") && unrestricted < 2,
        skips_ignored: !is_plain && !run.has("--no-ignore* --no-exclude-standard") && unrestricted == 0,
        only: only.into_iter().chain(globs("-t --type").map(|kind| format!("*.{kind}"))).collect(),
        except: except.iter().map(|glob| glob[1..].to_owned()).chain(globs("--exclude --exclude-dir")).collect(),
    };
    for file in &files {
        if lists || run.has("-q --quiet --silent -c --count") {
            reader.touch(if is_recursive { Touch::Scan } else { Touch::Load }, file);
        } else if is_recursive || file.is_pattern {
            reader.search("searches", file, &search);
        } else {
            reader.touch(Touch::Read, file);
        }
    }
    match run.input {
        _ if lists => {
            Stream::Paths(files.iter().map(|file| file.with_text(format!("{}/{BELOW}", file.text))).collect())
        }
        Stream::Processes { .. } if !run.has("-v") => Stream::Processes {
            is_broad: patterns.iter().any(|pattern| super::processes::is_broad(&pattern.text, true)),
        },
        input if is_piped => input.filtered(),
        _ => Stream::Unknown,
    }
}

fn sed(reader: &mut Reader, run: &Run) -> Stream {
    let (scripts, files) = script_and_files(run, "-e --expression");
    let edits = run.has("-i --in-place");
    reader.out.only_reads &= run.is_safe() && scripts.iter().all(|script| only_prints(&script.text));
    let empties = scripts.iter().any(|script| among(&script.text, "d 1,$d"));
    let how = if !edits {
        Touch::Read
    } else if empties {
        Touch::Empty
    } else {
        Touch::Edit
    };
    files.iter().for_each(|file| reader.touch(how, file));
    if files.is_empty() { run.input.filtered() } else { Stream::Unknown }
}

/// Lines picked by number or pattern, or one plain substitution. Other commands of sed write files and run programs.
fn only_prints(script: &str) -> bool {
    let parts: Vec<&str> = script.split('/').collect();
    let is_address = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit() || b",;$pdq=+ ".contains(&byte));
    !script.contains(['\\', '\n', '['])
        && !script.contains(crate::word::is_mark)
        && match parts.as_slice() {
            ["s", _, _, flags] => flags.bytes().all(|byte| b"gip".contains(&byte)),
            parts => parts.len() % 2 == 1 && parts.iter().step_by(2).all(|between| is_address(between)),
        }
}

fn awk(reader: &mut Reader, run: &Run) -> Stream {
    let (scripts, files) = script_and_files(run, "-e --source");
    let acts = |script: &&Word| {
        !script.is_known() || ["system", "getline", ">", "|", "@"].iter().any(|sign| script.text.contains(sign))
    };
    reader.out.only_reads &= run.is_safe() && !scripts.iter().any(acts);
    for script in scripts.iter().filter(|script| script.text.contains("system")) {
        reader.inline_code(&script.text);
    }
    let how = if run.has("-i=inplace") { Touch::Edit } else { Touch::Read };
    files.iter().filter(|file| !file.text.contains('=')).for_each(|file| reader.touch(how, file));
    match run.input {
        Stream::Paths(_) => Stream::Unknown,
        input => input.filtered(),
    }
}

fn diff(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads &= run.is_safe();
    let how = if run.has("-q --brief") { Touch::Load } else { Touch::Read };
    for file in run.operands() {
        reader.touch(how, file);
        if run.has("-r --recursive") {
            reader.touch(Touch::Scan, file);
        }
    }
    Stream::Unknown
}

/// `patch`, `git apply` and `apply_patch`.
fn patch(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    if run.is_rehearsal() || run.has("--check --stat --cached") {
        return Stream::Unknown;
    }
    let mut operands = run.operands();
    if run.name == "patch" && !operands.is_empty() {
        reader.touch(Touch::Edit, operands.remove(0));
    }
    for source in operands.into_iter().chain(run.values("-i --input")) {
        let text = if source.text.contains('\n') { Some(source.text.as_str().into()) } else { reader.text_of(source) };
        reader.patch(&text.unwrap_or_default());
    }
    let text = reader.input_text(run.input);
    reader.patch(&text.unwrap_or_default());
    Stream::Unknown
}
