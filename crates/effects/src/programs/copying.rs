//! Programs that delete, copy, move and pack files.

use super::run::{Handler, Run};
use crate::files::{Search, Touch};
use crate::reader::{Reader, command_target};
use crate::shell::Stream;
use crate::site::Site;
use crate::word::{BELOW, Word, is_mark, shown};
use crate::{Entry, Hazard, path};

pub const HANDLERS: &[(&str, Handler)] = &[
    ("cp", copy),
    ("mv", copy),
    ("ln", link),
    ("rsync", sync),
    ("tar", tar),
    ("zip", zip),
    ("unzip", unzip),
    ("dd", dd),
    ("tee", tee),
    ("chmod", chmod),
    ("mkdir", mkdir),
    ("mktemp", mktemp),
    ("truncate", truncate),
];

/// Where `source` ends up when it is copied to `to`.
fn landing(reader: &Reader, source: &Word, to: &Word, is_folder: bool) -> Word {
    let is_folder = is_folder
        || to.text.ends_with('/')
        || matches!(path::name(&to.text), "." | "..")
        || reader.locate(to).is_some_and(|full| {
            full == reader.home()
                || full == "/tmp"
                || reader.folders.contains(&full)
                || reader.disk().entry(&full) == Entry::Folder
        });
    let name = path::name(&source.text).replace(['*', '?'], &BELOW.to_string());
    if is_folder { to.with_text(format!("{}/{name}", to.text.trim_end_matches('/'))) } else { to.clone() }
}

fn pairs(reader: &Reader, run: &Run) -> Vec<(Word, Word)> {
    let mut sources = run.operands();
    let folder = run.values("-t --target-directory").next();
    let Some(to) = folder.or_else(|| sources.pop()) else { return Vec::new() };
    let is_folder = folder.is_some() || sources.len() > 1;
    sources
        .into_iter()
        .map(|source| (source.clone(), landing(reader, source, to, is_folder || source.is_pattern)))
        .collect()
}

fn copy(reader: &mut Reader, run: &Run) -> Stream {
    for (source, to) in pairs(reader, run) {
        if crate::names::among(run.name, "mv git") {
            reader.moves(&source, &to);
            continue;
        }
        reader.touch(Touch::Copy, &source);
        let how = match source.text.as_str() {
            _ if run.has("-n --no-clobber --update=none") => Touch::Append,
            "/dev/null" => Touch::Empty,
            _ => Touch::Write,
        };
        reader.touch(how, &to);
    }
    Stream::Nothing
}

fn link(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    for (source, to) in pairs(reader, run) {
        // A later look at the link is judged by where it leads, but a hard link leads nowhere.
        let is_personal =
            path::is_absolute(&source.text) && reader.is_outside(&source.text) && reader.is_secret(&source.text);
        reader.touch(if run.has("-s --symbolic") && !is_personal { Touch::List } else { Touch::Copy }, &source);
        reader.touch(Touch::Write, &to);
    }
    Stream::Nothing
}

/// `host:path`, or a URL such as `s3://bucket/key`.
fn remote(word: &Word) -> Option<(&str, &str)> {
    let (host, rest) = word.text.split_once(':')?;
    (!host.contains('/') && host.len() > 1 && !host.starts_with(is_mark)
        || host.len() == 1 && host.starts_with(is_mark))
    .then_some((host, rest))
}

/// `rsync`, `scp`, `docker cp`, and the clouds' copies.
fn sync(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    let mut sources = run.operands();
    let Some(to) = sources.pop().filter(|_| !run.is_rehearsal()) else { return Stream::Unknown };
    let verb = run.subcommand().last().map_or("", |verb| &verb.text);
    let deletes = run.has("--del*") || run.name == "gsutil" && run.has("-d") || run.name == "rclone" && verb == "sync";
    let is_container = crate::names::among(run.row.name, "docker kubectl docker-compose");
    let there = |reader: &mut Reader, how: Touch, (host, file): (&str, &str)| {
        let host = host.rsplit('@').next().unwrap_or(host);
        if !is_container {
            reader.request(host);
        }
        reader.apart(|reader| {
            reader.enter(if is_container { Site::Container(host.into()) } else { Site::Host(host.into()) });
            reader.touch(how, &Word::pattern(path::with_home(if file.is_empty() { "." } else { file }, reader.home())));
        });
    };
    let search =
        Search { except: run.values("--exclude").map(|glob| glob.text.clone()).collect(), ..Search::default() };
    for source in &sources {
        match remote(source) {
            Some((_, rest)) if rest.starts_with("//") || run.name == "rclone" => {}
            Some(place) => there(reader, Touch::Read, place),
            None => reader.search(if remote(to).is_some() { "sends" } else { "copies" }, source, &search),
        }
    }
    match remote(to) {
        Some((_, rest)) if rest.starts_with("//") || run.name == "rclone" => {
            let bucket = to.text.splitn(4, '/').take(3).collect::<Vec<_>>().join("/");
            let (hazard, deed, flag) =
                match deletes || verb == "mv" && sources.iter().any(|source| remote(source).is_some()) {
                    true => (Hazard::Infrastructure, "overwrites and deletes files in", " --delete"),
                    false => (Hazard::Publish, "uploads files to", ""),
                };
            reader.acts_in("bucket", &bucket);
            reader.flag(
                hazard,
                &format!("{deed} {}", shown(&to.text)),
                command_target(&format!("{} {verb}{flag} {bucket}", run.row.name)),
            );
        }
        Some(place) => there(reader, if deletes { Touch::DeleteAll } else { Touch::Fill }, place),
        None => {
            for source in sources {
                let whole = source.text.ends_with('/') || verb.ends_with("sync");
                let landed =
                    if whole { to.clone() } else { landing(reader, source, to, run.name == "rsync" && deletes) };
                reader.mention_path(&landed.text, true, true);
                reader.touch(
                    if deletes {
                        Touch::DeleteAll
                    } else if whole {
                        Touch::Fill
                    } else {
                        Touch::Write
                    },
                    &landed,
                );
            }
        }
    }
    Stream::Unknown
}

fn tar(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    // The oldest spelling has no dash.
    if let Some(first) = run.words.first().filter(|first| !first.text.starts_with('-')) {
        let words = [
            Word::new("tar"),
            Word::new(format!("-{}{}", first.text.replace('f', ""), if first.text.contains('f') { "f" } else { "" })),
        ];
        return reader.command(&[&words, &run.words[1..]].concat(), run.input);
    }
    let packs = run.has("-c --create -r --append -u --update");
    run.values("-f --file").for_each(|archive| reader.touch(if packs { Touch::Write } else { Touch::Load }, archive));
    run.values("-C --directory").for_each(|folder| reader.change_folder(folder));
    if packs {
        let search =
            Search { except: run.values("--exclude").map(|glob| glob.text.clone()).collect(), ..Search::default() };
        for source in run.operands() {
            reader.search("packs", source, &search);
            if run.has("--remove-files") {
                reader.touch(Touch::MoveAway, source);
            }
        }
    } else if run.has("-x --extract --get") && !run.has("-O --to-stdout") {
        unpacks(reader, &Word::new("."));
    }
    run.input.filtered()
}

fn unpacks(reader: &mut Reader, folder: &Word) {
    // It adds to the folder, so `/tmp` itself is as good as a place in it.
    let is_temporary = reader.locate(folder).is_some_and(|full| reader.is_temporary(&path::join(&full, "x")));
    reader.touch(
        Touch::Fill,
        &if is_temporary { folder.with_text(format!("{}/{BELOW}", folder.text)) } else { folder.clone() },
    );
}

fn zip(reader: &mut Reader, run: &Run) -> Stream {
    let cut = run.options.flags.iter().find(|flag| flag.is("-x --exclude")).map_or(usize::MAX, |flag| flag.at);
    let (named, excluded): (Vec<usize>, Vec<usize>) =
        run.options.operands[run.taken..].iter().partition(|&&at| at < cut);
    let search =
        Search { except: excluded.iter().map(|&at| run.words[at].text.clone()).collect(), ..Search::default() };
    reader.out.only_reads = false;
    if let Some((&archive, sources)) = named.split_first() {
        reader.touch(Touch::Write, &run.words[archive]);
        sources.iter().for_each(|&at| reader.search("packs", &run.words[at], &search));
    }
    Stream::Unknown
}

fn unzip(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    run.operands().iter().take(1).for_each(|archive| reader.touch(Touch::Load, archive));
    unpacks(reader, &run.values("-d").next().cloned().unwrap_or(Word::new(".")));
    Stream::Unknown
}

fn dd(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    let value = |key: &str| run.words.iter().find_map(|word| word.text.strip_prefix(key).map(Word::new));
    let source = value("if=").unwrap_or_default();
    reader.touch(Touch::Read, &source);
    let blanks = crate::names::among(&source.text, "/dev/zero /dev/null /dev/urandom /dev/random");
    reader.touch(if blanks { Touch::Empty } else { Touch::Write }, &value("of=").unwrap_or_default());
    Stream::Unknown
}

fn tee(reader: &mut Reader, run: &Run) -> Stream {
    let appends = run.has("-a --append");
    let is_blank = matches!(run.input, Stream::File(source) if source.text == "/dev/null");
    let writes = if is_blank { Touch::Empty } else { Touch::Write };
    for file in run.operands() {
        reader.touch(if appends { Touch::Append } else { writes }, file);
        reader.keep_text(reader.locate(file), run.input, appends);
    }
    run.input.clone()
}

fn chmod(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    let operands = run.operands();
    // `chmod -x file` has its mode among the flags.
    let (mode, files) = operands.split_at(usize::from(!run.has("-x -w -r --reference")).min(operands.len()));
    for file in files {
        reader.touch(Touch::Fill, file);
        reader.mention_path(&file.text, true, true);
        let Some(full) = reader.locate(file).filter(|_| run.has("-R --recursive")) else { continue };
        let is_open =
            mode.first().is_some_and(|mode| crate::names::among(&mode.text, "777 0777 666 000 a+rwx a+w o+w"));
        if path::is_within(reader.home(), &full) || is_open && !reader.is_disposable(&full) {
            let deed = format!("changes who may use everything in {}", reader.show(&full));
            reader.flag(Hazard::System, &deed, reader.target("folder", &full));
        }
    }
    Stream::Nothing
}

fn mkdir(reader: &mut Reader, run: &Run) -> Stream {
    for folder in run.operands() {
        reader.touch(Touch::Create, folder);
        reader.folders.extend(reader.locate(folder));
    }
    Stream::Nothing
}

fn mktemp(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    let template = run.operands().first().map_or("tmp.XXXXXX".into(), |template| template.text.clone());
    let is_here = !run.operands().is_empty() && !run.has("-t --tmpdir -p");
    let name =
        Word::new(if is_here { template } else { path::join(run.value("-p --tmpdir").unwrap_or("/tmp"), &template) });
    reader.created.extend(reader.locate(&name));
    reader.touch(Touch::Create, &name);
    Stream::Text(name.text.into())
}

fn truncate(reader: &mut Reader, run: &Run) -> Stream {
    let how = if run.value("-s --size") == Some("0") { Touch::Empty } else { Touch::Edit };
    run.operands().iter().for_each(|file| reader.touch(how, file));
    Stream::Nothing
}
