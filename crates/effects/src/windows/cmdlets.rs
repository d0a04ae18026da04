//! PowerShell's common commands, by their names and their aliases.

use super::cmd::FILE_COMMANDS;
use crate::dialect::Dialect;
use crate::files::Touch;
use crate::names::{Names, among};
use crate::programs::is_known_program;
use crate::reader::Reader;
use crate::shell::{Stream, values_of};
use crate::word::{DOWNLOADED, MANY_PROCESSES, Word, is_mark, joined, shown};
use crate::{Hazard, Target, path};

/// Those that pass on some of what they are given.
static FILTERS: Names = Names::new("where-object where ? select-object select sort-object sort get-unique out-string");
static HARMLESS: Names = Names::new(
    "write-host write-error write-warning write-verbose format-table ft format-list fl measure-object measure \
     group-object group compare-object out-null out-host convertto-json convertfrom-json convertto-csv convertfrom-csv \
     get-date get-command gcm get-help get-member gm get-service get-module get-random get-nettcpconnection \
     get-ciminstance get-psdrive split-path test-connection test-netconnection start-sleep sleep clear-host cls clear \
     set-strictmode exit break continue",
);
/// Each command's name, and then its aliases.
const CMDLETS: [&str; 24] = [
    "remove-item rm ri del erase rd rmdir",
    "copy-item cp cpi copy",
    "move-item mv mi move",
    "rename-item ren rni",
    "new-item ni",
    "mkdir md",
    "set-content",
    "add-content ac",
    "clear-content clc",
    "out-file tee-object tee export-csv",
    "get-content gc cat type",
    "select-string sls",
    "get-childitem gci ls dir",
    "get-item gi resolve-path test-path get-filehash",
    "join-path",
    "set-location sl cd chdir push-location pushd",
    "pop-location popd",
    "get-location gl pwd",
    "invoke-webrequest iwr invoke-restmethod irm curl wget",
    "invoke-expression iex",
    "get-process gps ps",
    "stop-process spps kill",
    "expand-archive",
    "compress-archive",
];
/// The start of a name stands for the first that has it. Those with `=` take a value.
const PARAMETERS: &str = "recurse force path= literalpath= destination= destinationpath= filepath= filter= include= \
    exclude= name= newname= itemtype= type= value= inputobject= pattern= childpath= uri= outfile= infile= method= body= \
    headers= contenttype= timeoutsec= id= processname= command= encoding= erroraction= ea= warningaction= depth= \
    totalcount= head= first= tail= last= context= pathtype= algorithm= width= whatif confirm verbose passthru append \
    nonewline noclobber raw file directory hidden simplematch casesensitive allmatches notmatch quiet list \
    usebasicparsing useb notypeinformation";

/// Several words if it is a list.
pub struct Argument {
    pub words: Vec<Word>,
    /// Only then can it name a parameter.
    pub is_bare: bool,
}

#[derive(Default)]
struct Given {
    named: Vec<(&'static str, Vec<Word>)>,
    /// The last first.
    unnamed: Vec<Vec<Word>>,
}

impl Given {
    /// Nothing if a parameter is not known.
    fn read(cmdlet: &str, arguments: &[Argument]) -> Option<Self> {
        let (mut given, mut rest) = (Self::default(), arguments.iter());
        while let Some(argument) = rest.next() {
            let Some(flag) =
                argument.words.first().filter(|_| argument.is_bare).and_then(|word| word.text.strip_prefix('-'))
            else {
                given.unnamed.push(argument.words.clone());
                continue;
            };
            let (name, attached) = flag.split_once(':').map_or((flag, None), |(name, value)| (name, Some(value)));
            let (name, mut known) = (name.to_lowercase(), PARAMETERS.split_whitespace());
            let exact = known.clone().find(|known| known.trim_end_matches('=') == name);
            let known = exact.or_else(|| known.find(|known| known.starts_with(&name) && !name.is_empty()))?;
            let takes_value = known.ends_with('=') && (cmdlet, known) != ("get-childitem", "name=");
            let value = match attached {
                Some("false") => continue,
                Some(value) if !value.is_empty() => vec![Word::new(value)],
                _ if takes_value || attached.is_some() => rest.next()?.words.clone(),
                _ => Vec::new(),
            };
            // `-WhatIf:$maybe` may be off.
            (known != "whatif" || value.iter().all(|value| value.text == "true")).then_some(())?;
            given.named.push((known.trim_end_matches('='), value));
        }
        given.unnamed.reverse();
        Some(given)
    }

    fn has(&self, names: &str) -> bool {
        self.named.iter().any(|(name, _)| among(name, names))
    }

    fn value(&self, names: &str) -> Vec<Word> {
        self.named.iter().filter(|(name, _)| among(name, names)).flat_map(|(_, value)| value.clone()).collect()
    }

    /// By its name, or else the next that has none.
    fn take(&mut self, names: &str) -> Vec<Word> {
        if self.has(names) { self.value(names) } else { self.unnamed.pop().unwrap_or_default() }
    }
}

/// `HKLM:`, `Env:` and the like, which hold no files.
fn provider(word: &Word) -> Option<String> {
    let (drive, _) = word.text.split_once(':')?;
    (drive.len() > 1 && !drive.contains(['/', '\\'])).then(|| drive.to_lowercase())
}

fn in_each(folders: &[Word], names: &[Word], is_deep: bool) -> Vec<Word> {
    let any = [Word::new("*")];
    let names = if names.is_empty() || names.len() * folders.len() > 64 { &any } else { names };
    let inside = |folder: &Word, name: &Word| {
        let (start, own) = if folder.is_pattern {
            folder.text.rsplit_once('/').unwrap_or((".", &folder.text))
        } else {
            (&*folder.text, "*")
        };
        Word::pattern(format!(
            "{start}/{}{}",
            if is_deep { "**/" } else { "" },
            if name.text == "*" { own } else { &name.text }
        ))
    };
    folders.iter().flat_map(|folder| names.iter().map(|name| inside(folder, name))).collect()
}

impl Reader<'_> {
    pub(super) fn cmdlet(&mut self, arguments: &[Argument], input: &Stream) -> Stream {
        let words: Vec<Word> = arguments.iter().flat_map(|argument| argument.words.clone()).collect();
        let name = joined(&arguments[0].words).to_lowercase();
        if arguments[0].words.len() != 1 || path::name(&name.replace('\\', "/")).starts_with(is_mark) {
            self.opaque("runs a program whose name is known only when it runs");
            return Stream::Unknown;
        }
        // With a switch such as `/s`, it was written for `cmd`.
        let is_switch = |word: &Word| {
            word.text.strip_prefix('/').is_some_and(|rest| rest.split(['/', ':']).all(|part| part.len() < 3))
        };
        if among(&name, FILE_COMMANDS) && (name.ends_with("copy") && name != "copy" || words.iter().any(is_switch)) {
            let words: Vec<Word> = words.iter().map(|word| Word::new(self.with_variables(&word.text))).collect();
            return self.cmd_command(&words, input);
        }
        let cmdlet = CMDLETS.iter().find(|names| among(&name, names)).and_then(|names| names.split(' ').next());
        let given = cmdlet.and_then(|cmdlet| Given::read(cmdlet, &arguments[1..]));
        let is_own = FILTERS.has(&name)
            || HARMLESS.has(&name)
            || among(&name, "foreach-object foreach % write-output echo write");
        let is_program = among(&name, "curl wget")
            && !given.as_ref().is_some_and(|given| given.has("uri outfile infile method usebasicparsing useb"));
        if !is_own
            && (cmdlet.is_none() || is_program || given.is_none() && !name.contains('-') && is_known_program(&name))
        {
            return self.windows_program(&words, input);
        }
        self.own_command(&words.iter().collect::<Vec<_>>());
        match (cmdlet, given) {
            (Some(_), Some(given)) if given.has("whatif") => Stream::Unknown,
            (Some(cmdlet), Some(given)) => self.known_cmdlet(cmdlet, given, input),
            _ if FILTERS.has(&name) => input.filtered(),
            _ if HARMLESS.has(&name) => Stream::Unknown,
            _ if among(&name, "write-output echo write") => Stream::Text(joined(&words[1..]).into()),
            // With a name in place of a block, it calls that method.
            (None, _) if arguments[1..].iter().all(|block| block.words == [Word::unknown()] && !block.is_bare) => {
                Stream::Unknown
            }
            _ => self.not_known(&joined(&words)),
        }
    }

    fn known_cmdlet(&mut self, cmdlet: &str, mut given: Given, input: &Stream) -> Stream {
        match cmdlet {
            "pop-location" => self.like("popd", &[], input),
            "get-location" => self.like("pwd", &[], input),
            "get-process" => match given.take("name processname") {
                _ if given.has("id") => Stream::Processes { is_broad: false },
                names => self.like("pgrep", &names, input),
            },
            "stop-process" => match given.value("name processname") {
                names if !names.is_empty() => self.like("pkill", &names, input),
                _ => {
                    let mut ids = [given.take("id inputobject"), values_of(input)].concat();
                    ids.retain(|id| id.text.contains(MANY_PROCESSES));
                    self.like("kill", &ids, input)
                }
            },
            "invoke-expression" => match (given.take("command").first(), input) {
                (Some(Word { text, .. }), _) => self.inner_line_in(Dialect::PowerShell, text, &Stream::Nothing),
                (_, Stream::Text(text)) => self.inner_line_in(Dialect::PowerShell, text, &Stream::Nothing),
                (_, Stream::Downloaded) => self.inner_line(&DOWNLOADED.to_string(), &Stream::Nothing),
                _ => self.not_known("commands that another program prints"),
            },
            "invoke-webrequest" => {
                let mut words = given.take("uri");
                for (flag, name) in [("-X", "method"), ("-o", "outfile"), ("-T", "infile")] {
                    words
                        .extend(given.value(name).iter().flat_map(|value| [Word::new(flag), self.windows_path(value)]));
                }
                self.like("curl", &words, input)
            }
            _ => self.file_cmdlet(cmdlet, given, input),
        }
    }

    fn file_cmdlet(&mut self, cmdlet: &str, mut given: Given, input: &Stream) -> Stream {
        let patterns = if cmdlet == "select-string" { given.take("pattern") } else { Vec::new() };
        let takes_text = among(cmdlet, "set-content add-content out-file");
        let is_piped = !matches!(input, Stream::Nothing) && !takes_text && !given.has("path literalpath");
        let mut written = if is_piped && among(cmdlet, "copy-item move-item rename-item") {
            Vec::new()
        } else {
            given.take("path literalpath filepath")
        };
        match input {
            _ if !written.is_empty() || !is_piped => {}
            Stream::Paths(_) => written = values_of(input),
            _ if cmdlet == "select-string" => {}
            Stream::Text(text) => written.push(Word::new(&**text)),
            _ => written.push(Word::unknown()),
        }
        if let Some(drive) = written.iter().find_map(provider) {
            return self.of_provider(cmdlet, &drive, &joined(&written));
        }
        let is_literal = given.has("literalpath");
        let located = |this: &Self, words: &[Word]| -> Vec<Word> {
            let paths = words.iter().map(|word| this.windows_path(word));
            paths.map(|path| Word { is_pattern: path.is_pattern && !is_literal, ..path }).collect()
        };
        let (mut paths, is_deep) = (located(self, &written), given.has("recurse depth"));
        if paths.is_empty() && among(cmdlet, "get-childitem new-item mkdir") {
            paths.push(Word::new("."));
        }
        let names = [
            given.value("filter include"),
            if cmdlet == "get-childitem" { given.unnamed.concat() } else { Vec::new() },
        ]
        .concat();
        if let (Some(name), true) = (given.value("name").first(), among(cmdlet, "new-item mkdir")) {
            paths
                .iter_mut()
                .for_each(|folder| folder.text = format!("{}/{}", folder.text, name.text.replace('\\', "/")));
        }
        let mut second = |this: &Self, names: &str| {
            let mut words = located(this, &given.take(names));
            words.pop().unwrap_or(Word::new("."))
        };
        let to = match cmdlet {
            "copy-item" | "move-item" | "expand-archive" | "compress-archive" => {
                second(self, "destination destinationpath")
            }
            "rename-item" | "join-path" => second(self, "newname childpath"),
            _ => Word::default(),
        };
        let and = |last: &Word| paths.iter().chain([last]).cloned().collect::<Vec<_>>();
        match cmdlet {
            "remove-item" => {
                // Words after the first are an error to PowerShell, and more files to `cmd`.
                let paths = [paths, located(self, &given.unnamed.concat())].concat();
                let paths = if names.is_empty() { paths } else { in_each(&paths, &names, is_deep) };
                self.like(if is_deep { "rm -r --" } else { "rm --" }, &paths, input)
            }
            "copy-item" => self.like("cp -r --", &and(&to), input),
            "move-item" => self.like("mv --", &and(&to), input),
            "rename-item" => paths.iter().map(|from| self.rename(from, &to)).last().unwrap_or_default(),
            "expand-archive" => self.like("unzip -d", &[vec![to], paths].concat(), input),
            "compress-archive" => self.like("zip", &[vec![to], paths].concat(), input),
            "join-path" => {
                let rest: String = given.unnamed.iter().rev().flatten().map(|part| format!("/{}", part.text)).collect();
                Stream::Paths(
                    paths.iter().map(|folder| to.with_text(format!("{}/{}{rest}", folder.text, to.text))).collect(),
                )
            }
            "set-location" => self.like("cd", &paths, input),
            "get-content" => self.like("cat --", &paths, input),
            "select-string" => {
                let patterns = patterns.iter().flat_map(|pattern| [Word::new("-e"), Word::new(&pattern.text)]);
                let words: Vec<Word> = patterns.chain([Word::new("--")]).chain(paths).collect();
                let input = if matches!(input, Stream::Paths(_)) { &Stream::Nothing } else { input };
                self.like(if given.has("notmatch") { "grep -v" } else { "grep -i" }, &words, input)
            }
            "get-item" | "get-childitem" => {
                paths.iter().for_each(|folder| self.touch(if is_deep { Touch::ListAll } else { Touch::List }, folder));
                Stream::Paths(if cmdlet == "get-item" { paths } else { in_each(&paths, &names, is_deep) }.into())
            }
            "mkdir" | "new-item" => match joined(&given.value("itemtype type")).to_lowercase() {
                kind if cmdlet == "mkdir" || kind.starts_with('d') => self.like("mkdir --", &paths, input),
                kind if !"file".starts_with(&kind) => self.not_known("New-Item for a link"),
                _ if !given.has("force value") => self.like("touch --", &paths, input),
                _ => self.store(&paths, false, &Stream::Text(joined(&given.value("value")).into())),
            },
            _ => {
                let has_value = given.has("value inputobject") || !given.unnamed.is_empty() && cmdlet != "out-file";
                let value = if has_value {
                    Stream::Text(joined(&given.take("value inputobject")).into())
                } else {
                    input.clone()
                };
                let value = if cmdlet == "clear-content" { Stream::Nothing } else { value };
                self.store(&paths, cmdlet == "add-content" || given.has("append noclobber"), &value)
            }
        }
    }

    fn store(&mut self, files: &[Word], appends: bool, contents: &Stream) -> Stream {
        self.out.only_reads = false;
        files.iter().for_each(|file| self.write_to(file, appends, contents));
        Stream::Unknown
    }

    fn of_provider(&mut self, cmdlet: &str, drive: &str, written: &str) -> Stream {
        let only_looks = cmdlet.starts_with("get-");
        self.out.only_reads = false;
        match drive {
            "env" if only_looks => return self.like("printenv", &[], &Stream::Nothing),
            "env" if cmdlet == "remove-item" => {}
            "hklm" | "hkcu" | "cert" if only_looks => {}
            "hklm" | "hkcu" | "cert" if cmdlet != "set-location" => {
                let target = Target::new("command", &format!("{cmdlet} {written}"), &format!("{cmdlet} {written}"));
                self.flag(Hazard::System, &format!("changes {}, which is part of the system", shown(written)), target);
            }
            _ => return self.not_known(&format!("{cmdlet} {written}")),
        }
        Stream::Unknown
    }
}
