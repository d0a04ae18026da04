//! Reads a shell line or code loosely, for the files that it may change or read, and the `toolbooth` commands that it runs.
//!
//! The policy's shell parser gives up on a redirection or a variable. This must go on, and errs towards finding.

/// Quotes within quotes, as in `sh -c "python -c '…'"`. Deeper ones are read as if they were not there.
const DEEPEST: usize = 3;
const READERS: &str = "cat ls ll head tail grep wc stat file du df diff cmp jq echo printf test pwd which realpath cd";
const GIT_READERS: &str = "diff log show blame status ls-files check-ignore";
const MESSAGE_OPTIONS: &str = "-m -am -qm --message --title --body --notes";
/// Programs and functions that take a folder's content with them.
const SWEEPERS: &str = "rm rmdir mv rename renamesync rmsync rmtree move remove-item move-item rimraf trash shred \
    chmod chown chattr -delete --delete del rd";
const COPIERS: &str = "cp mv ln install rsync";
/// Those of the readers that show no file's content.
const LISTERS: &str = "ls ll stat file du df echo printf test pwd which realpath cd";
/// Programs that read all that lies below a folder, and those that do with an option such as `-r`.
const DEEP_READERS: &str = "tar rsync 7z rg ag ack -exec";
const DEEP_WITH_OPTION: &str = "grep egrep cp scp zip diff";
/// More words than any command has before its last subcommand.
const COMMAND_WORDS: usize = 32;

pub enum Found<'a> {
    /// Later relative paths start here.
    Folder(&'a str),
    /// A path that may be written to, and whether all that lies below it may be too.
    Path(&'a str, bool),
    /// A path that may be read, and whether all that lies below it may be too.
    Read(&'a str, bool),
    /// The words after `toolbooth`, and whether that word stands where a program's name does.
    Command(&'a [&'a str], bool),
}

#[derive(Default)]
struct Word {
    text: String,
    quoted: bool,
    /// It follows `>`.
    written: bool,
    /// It follows `|`, `(` or a backtick, and so may name a program.
    leads: bool,
}

pub fn is_among(list: &str, word: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|known| known.eq_ignore_ascii_case(word.as_bytes()))
}

pub fn read(script: &str, found: &mut dyn FnMut(Found)) {
    read_at(without_stored_text(script), 0, found);
}

/// A script that is only `cat > FILE <<'EOF'` and its text stores that text, which may mention anything.
fn without_stored_text(script: &str) -> &str {
    let is_stored = |(command, text): &(&str, &str)| {
        let Some((start, end)) = command.strip_suffix('\'').and_then(|rest| rest.split_once("<<'")) else {
            return false;
        };
        let mut after = text.lines().skip_while(|line| *line != end).skip(1);
        start.starts_with("cat >")
            && !start.contains(['|', ';', '&', '(', '`', '#', '\\', '"', '\'', '<'])
            && end.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && after.all(|line| line.trim().is_empty())
    };
    script.trim_start().split_once('\n').filter(is_stored).map_or(script, |(command, _)| command)
}

fn read_at(script: &str, depth: usize, found: &mut dyn FnMut(Found)) {
    let (mut words, mut word) = (Vec::new(), Word { leads: true, ..Word::default() });
    let (mut letters, mut quote) = (script.chars(), None);
    loop {
        let letter = letters.next();
        match (quote, letter) {
            (Some(open), Some(letter)) if letter == open => quote = None,
            (None | Some('"'), Some('\\')) if !cfg!(windows) => word.text.extend(letters.next().filter(|c| *c != '\n')),
            (Some(_), Some(letter)) => word.text.push(letter),
            (None, Some(open @ ('"' | '\''))) if depth < DEEPEST => (quote, word.quoted) = (Some(open), true),
            (None, Some(letter)) if !letter.is_whitespace() && !";&|()<>`,=[]\"'".contains(letter) => {
                word.text.push(letter);
            }
            _ => {
                if !word.text.is_empty() {
                    words.push(std::mem::take(&mut word));
                }
                word.written |= letter == Some('>');
                word.leads |= matches!(letter, Some('|' | '(' | '`'));
                if matches!(letter, None | Some(';' | '\n' | '&')) {
                    read_pipeline(&std::mem::take(&mut words), depth, found);
                    word.leads = true;
                }
                if letter.is_none() {
                    return;
                }
            }
        }
    }
}

fn program(word: &Word) -> &str {
    let name = word.text.rsplit(['/', '\\']).next().unwrap_or_default();
    name.strip_suffix(".exe").unwrap_or(name)
}

/// Text that runs nothing, whether it is written out or in a quoted here-document.
fn is_message(word: &Word) -> bool {
    let document = word.text.strip_prefix("$(cat <<'EOF'\n").and_then(|rest| rest.split_once("\nEOF"));
    let is_inert =
        document.map_or(!word.text.contains("$(") && !word.text.contains('`'), |(_, after)| after.trim() == ")");
    word.quoted && !word.written && is_inert
}

fn read_pipeline(words: &[Word], depth: usize, found: &mut dyn FnMut(Found)) {
    let substitutes = |word: &Word| word.text.contains("$(") || word.text.contains('`');
    let git_shows =
        |at: usize| words[at].text == "git" && words.get(at + 1).is_some_and(|next| is_among(GIT_READERS, &next.text));
    let reads = |(at, word): (usize, &Word)| {
        (!word.leads || is_among(READERS, &word.text) || git_shows(at))
            && !substitutes(word)
            && !word.text.starts_with("--out")
    };
    let only_reads = words.iter().enumerate().all(reads);
    let sweeps = words.iter().any(|word| is_among(SWEEPERS, program(word).rsplit('.').next().unwrap_or_default()));
    let operands: Vec<_> = words.iter().skip(1).filter(|word| !word.text.starts_with('-') && !word.written).collect();
    let first = words.first().map_or("", program);
    // The last operand of a copy or a move is only added to.
    let target = operands.last().filter(|_| is_among(COPIERS, first) && operands.len() > 1);
    let stores_text =
        is_among("git gh", first) && words.iter().skip(1).all(|word| !word.leads || is_among(READERS, &word.text));
    for (at, word) in words.iter().enumerate().filter(|(_, word)| word.written || !only_reads) {
        if stores_text && at > 0 && is_among(MESSAGE_OPTIONS, &words[at - 1].text) && is_message(word) {
            continue;
        }
        let is_target = target.is_some_and(|target| std::ptr::eq(*target, word));
        if word.written || sweeps || word.text.contains(['/', '\\', '.', '~', '$']) {
            found(Found::Path(&word.text, sweeps && !is_target));
        }
        if word.quoted && word.text.contains(|letter: char| letter.is_whitespace() || "(>;".contains(letter)) {
            read_at(&word.text, depth + 1, found);
        }
        if program(word).eq_ignore_ascii_case("toolbooth") {
            let rest = words.iter().skip(at + 1).take(COMMAND_WORDS).filter(|word| !word.written);
            found(Found::Command(&rest.map(|word| word.text.as_str()).collect::<Vec<_>>(), word.leads && depth == 0));
        }
    }
    if let Some(target) = target.filter(|target| target.text.len() < 4096) {
        for source in operands.iter().take(operands.len() - 1) {
            found(Found::Path(&format!("{}/{}", target.text, program(source)), true));
        }
    }
    find_reads(words, &operands, found);
    if matches!(first, "cd" | "pushd") {
        found(Found::Folder(operands.first().map_or("~", |folder| &folder.text)));
    }
}

fn find_reads(words: &[Word], operands: &[&Word], found: &mut dyn FnMut(Found)) {
    if words.iter().all(|word| !word.leads || is_among(LISTERS, program(word))) {
        return;
    }
    let names = |programs| words.iter().any(|word| is_among(programs, program(word)));
    let recurses = |word: &Word| match word.text.strip_prefix('-') {
        Some(option) if option.starts_with('-') => option == "-recursive",
        option => option.is_some_and(|letters| letters.contains(['r', 'R', 'a'])),
    };
    let is_deep = names(DEEP_READERS) || names(DEEP_WITH_OPTION) && words.iter().any(recurses);
    for word in operands.iter().filter(|word| is_deep || word.text.contains(['/', '\\', '.', '~', '$', '*'])) {
        found(Found::Read(&word.text, is_deep));
    }
    // A search with only its pattern starts in the current folder.
    if is_deep && operands.len() < 2 {
        found(Found::Read(".", true));
    }
}
