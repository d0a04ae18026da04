//! Shells and other interpreters: where their program comes from.

use super::run::{Handler, Run};
use crate::Hazard;
use crate::dialect::Dialect;
use crate::files::Touch;
use crate::names::among;
use crate::reader::Reader;
use crate::shell::Stream;
use crate::sql::Database;
use crate::word::{DOWNLOADED, Word, joined};

pub const HANDLERS: &[(&str, Handler)] = &[
    ("sh", shell),
    ("pwsh", pwsh),
    ("cmd", cmd),
    ("source", source),
    ("interpreter", interpreter),
    ("code", code),
    ("lines", lines),
    ("again", again),
    ("agent", agent),
];

/// `cargo sqlx …`: the subcommand is a program of its own.
fn again(reader: &mut Reader, run: &Run) -> Stream {
    reader.command(&run.words[run.options.operands[0]..], run.input)
}

/// Another agent, which is judged call by call only if it finds its hooks.
fn agent(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    let moved = "HOME CLAUDE_CONFIG_DIR CLAUDE_CODE_SIMPLE CODEX_HOME GEMINI_CLI_HOME OPENCODE_PURE COPILOT_HOME";
    let sets_hooks = |pair: &[Word]| {
        pair[0].text == "-c"
            && pair[1].text.split('=').next().is_some_and(|key| key.contains("hooks") && !key.contains(' '))
    };
    if moved.split(' ').any(|variable| reader.setting(variable).is_some())
        || run.words.windows(2).any(sets_hooks)
        || run.name == "cline" && run.has("-y --yolo")
    {
        reader.opaque("starts an agent that may run without its hooks, unseen");
    }
    reader.handed(run.words);
    Stream::Unknown
}

fn source(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    reader.source(run.words, run.input)
}

fn shell(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    let (rest, own) = (run.rest(), run.words.len() - run.rest().len());
    let has = |names: &str| run.options.flags.iter().any(|flag| flag.at < own && flag.is(names));
    let is_command = has("-c --command");
    match rest {
        _ if has("-n") => Stream::Unknown,
        [line, arguments @ ..] if is_command => {
            reader.scope.arguments = if arguments.is_empty() { [Word::new(run.name)].into() } else { arguments.into() };
            reader.inner_line(&line.text, run.input)
        }
        [file, ..] if !has("-s") && !among(&file.text, "- /dev/stdin") => reader.shell_script(rest, run.input),
        _ => match run.input {
            Stream::Text(text) => reader.inner_line(text, &Stream::Nothing),
            Stream::File(file) => reader.shell_script(std::slice::from_ref(file), &Stream::Nothing),
            Stream::Downloaded => reader.inner_line(&DOWNLOADED.to_string(), &Stream::Nothing),
            _ => {
                reader.opaque("opens a shell that takes input which cannot be seen");
                Stream::Unknown
            }
        },
    }
}

fn pwsh(reader: &mut Reader, run: &Run) -> Stream {
    let mut rest = run.words;
    while let Some((first, after)) = rest.split_first() {
        let flag = first.text.strip_prefix(['-', '/']).filter(|_| !first.text.ends_with(".ps1")).map(str::to_lowercase);
        let is = |name: &str| flag.as_ref().is_some_and(|flag| !flag.is_empty() && name.starts_with(flag));
        match after {
            _ if is("encodedcommand") || is("ec") => {
                reader.opaque("runs a command that is encoded");
                return Stream::Unknown;
            }
            _ if is("command") => return windows_shell(reader, Dialect::PowerShell, &joined(after), run.input),
            [file, arguments @ ..] if is("file") => return reader.windows_script(file, arguments),
            _ if flag.is_none() => return windows_shell(reader, Dialect::PowerShell, &joined(rest), run.input),
            [folder, ..] if is("wd") || is("workingdirectory") && !is("w") => {
                reader.change_folder(folder);
                rest = &after[1..];
            }
            [_, ..] if ["executionpolicy", "ep", "windowstyle", "inputformat", "outputformat"].into_iter().any(is) => {
                rest = &after[1..]
            }
            _ => rest = after,
        }
    }
    windows_shell(reader, Dialect::PowerShell, "", run.input)
}

fn cmd(reader: &mut Reader, run: &Run) -> Stream {
    // Git Bash doubles the slash.
    let starts =
        |word: &Word| word.text.starts_with('/') && among(&word.text.trim_start_matches('/').to_lowercase(), "c k");
    let line = match run.words.iter().position(starts).map_or(&[][..], |at| &run.words[at + 1..]) {
        [only] => only.text.clone(),
        words => {
            let quoted = |word: &Word| {
                if word.text.contains(' ') { Word::new(format!("\"{}\"", word.text)) } else { word.clone() }
            };
            joined(&words.iter().map(quoted).collect::<Vec<_>>())
        }
    };
    windows_shell(reader, Dialect::Cmd, &line, run.input)
}

/// With no line, it takes its input for one.
fn windows_shell(reader: &mut Reader, dialect: Dialect, line: &str, input: &Stream) -> Stream {
    reader.out.only_reads = false;
    match (line, input) {
        ("" | "-", Stream::Text(text)) => reader.inner_line_in(dialect, text, &Stream::Nothing),
        ("" | "-", Stream::Downloaded) => reader.inner_line(&DOWNLOADED.to_string(), &Stream::Nothing),
        ("" | "-", _) => {
            reader.opaque("opens a shell that takes input which cannot be seen");
            Stream::Unknown
        }
        _ => reader.inner_line_in(dialect, line, input),
    }
}

/// Python, Node, Ruby, Perl, PHP, R, Julia and Elixir.
fn interpreter(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    let own = run.words.len() - run.rest().len();
    let flags = |names: &'static str| run.options.flags.iter().filter(move |flag| flag.at < own && flag.is(names));
    if let Some(module) = flags("-m").next().filter(|_| run.row.name == "python") {
        let after = module.at + if run.words[module.at].text.ends_with("-m") { 2 } else { 1 };
        let words = module.value.iter().chain(run.words.get(after..).unwrap_or_default()).cloned();
        return reader.command(&words.collect::<Vec<_>>(), run.input);
    }
    let gives_code = match run.row.name {
        "python" => "-c",
        "php" => "-r",
        "node" => "-e --eval -p --print -pe",
        _ => "-e -E",
    };
    let codes: Vec<&Word> = flags(gives_code).filter_map(|flag| flag.value.as_ref()).collect();
    codes.iter().for_each(|code| reader.inline_code(&code.text));
    let edits = run.row.name == "perl"
        && run.words[..own]
            .iter()
            .any(|word| !word.text.starts_with("-M") && word.text.starts_with('-') && word.text.contains('i'));
    match (run.rest(), run.input) {
        _ if run.row.name == "perl" && (edits || flags("-n -p").next().is_some()) => {
            let files = run.operands().into_iter().skip(usize::from(codes.is_empty()));
            files.for_each(|file| reader.touch(if edits { Touch::Edit } else { Touch::Read }, file));
        }
        (rest, _) if !codes.is_empty() => reader.handed(rest),
        ([file, ..], _) if file.text.starts_with("/dev/fd/") && file.text.contains(DOWNLOADED) => {
            reader.runs_download()
        }
        ([file, ..], input) if file.text != "-" => {
            // `python manage.py migrate` and `php artisan migrate` have rows of their own.
            if among(crate::path::name(&file.text), "manage.py artisan console setup.py rails rake") {
                return reader.command(run.rest(), input);
            }
            reader.other_script(run.rest());
        }
        (_, Stream::Downloaded) => reader.runs_download(),
        (_, Stream::Text(code)) => reader.inline_code(code),
        ([], Stream::Nothing) if run.words.iter().all(|word| among(&word.text, "-i -u -q")) => {
            reader.opaque("opens a prompt that takes input which cannot be seen");
        }
        _ => {}
    }
    Stream::Unknown
}

/// `deno eval CODE`, `rails runner CODE`, `manage.py shell -c CODE`.
fn code(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    let flags = if super::databases::takes_environment(run) {
        "-c --command --execute"
    } else {
        "-c --command -e --eval -p --execute"
    };
    let given = joined(run.values(flags).chain(run.operands()));
    let piped = reader.input_text(run.input).unwrap_or_default();
    if given.is_empty() && piped.is_empty() && !run.is_rehearsal() {
        reader.opaque("opens a prompt that takes input which cannot be seen");
    }
    let database = match run.row.migrates() {
        true if run.is_rehearsal() => Database::Memory,
        true => super::databases::of_project(reader, run, Hazard::WipeData).unwrap_or(Database::Memory),
        false => reader.project_database(),
    };
    let (code, found) = (format!("{given}\n{piped}"), reader.out.findings.len());
    reader.code_in(&code, None, database);
    if run.row.migrates()
        && !run.is_rehearsal()
        && !reader.out.findings[found..].iter().any(|finding| finding.hazard == Hazard::WipeData)
        && super::inline::saves_models(&code)
        && let Some(database) = super::databases::of_project(reader, run, Hazard::ChangeData)
    {
        reader.changes_data(Hazard::ChangeData, "changes rows", &database);
    }
    Stream::Unknown
}

/// `concurrently` and `tmux`, of whose operands any may be a line.
fn lines(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    for line in run.operands() {
        let text = line.text.strip_prefix("npm:").map_or(line.text.clone(), |script| format!("npm run '{script}'"));
        reader.apart(|reader| reader.inner_line(&text, &Stream::Nothing));
    }
    Stream::Unknown
}
