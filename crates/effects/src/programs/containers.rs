//! New containers, which reach this disk only through what is mounted in them.

use super::run::{Handler, Run};
use crate::files::Touch;
use crate::reader::{Reader, command_target};
use crate::shell::Stream;
use crate::site::Site;
use crate::word::Word;
use crate::{Hazard, path};

pub const HANDLERS: &[(&str, Handler)] =
    &[("docker_run", docker_run), ("compose", compose), ("docker_ps", list), ("docker_end", end)];

const MAX_MOUNTS: usize = 32;

fn docker_run(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    let own = run.words.len() - run.rest().len();
    let flags = |names: &'static str| run.options.flags.iter().filter(move |flag| flag.at < own && flag.is(names));
    let mut mounts = Vec::new();
    for text in flags("-v --volume --mount")
        .filter_map(|flag| flag.value.as_ref())
        .map(|value| value.text.as_str())
        .take(MAX_MOUNTS)
    {
        let field =
            |keys: [&str; 2]| text.split(',').find_map(|field| keys.iter().find_map(|key| field.strip_prefix(key)));
        let mut parts = text.split(':');
        let (ours, inside) = (field(["source=", "src="]).or(parts.next()), field(["target=", "dst="]).or(parts.next()));
        let ours = ours
            .filter(|ours| ours.starts_with(['/', '.']) && reader.is_here())
            .and_then(|ours| reader.locate(&Word::new(ours)));
        if let (Some(ours), Some(inside)) = (ours, inside) {
            reader.touch(Touch::Scan, &Word::new(&ours));
            mounts.push((path::normal(inside), ours));
        }
    }
    if flags("--privileged").next().is_some() || mounts.iter().any(|(_, ours)| ours == "/") {
        reader.flag(
            Hazard::System,
            "starts a container with full power over this computer",
            command_target("docker run --privileged"),
        );
    }
    reader.enter(Site::Fresh(mounts.into()));
    flags("-w --workdir").filter_map(|flag| flag.value.as_ref()).for_each(|folder| reader.change_folder(folder));
    let entry = flags("--entrypoint").filter_map(|flag| flag.value.clone());
    reader.command(&entry.chain(run.rest().iter().cloned()).collect::<Vec<_>>(), run.input)
}

fn compose(reader: &mut Reader, run: &Run) -> Stream {
    reader.command(&[&[Word::new("docker-compose")], &run.words[run.options.operands[0] + 1..]].concat(), run.input)
}

fn list(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    Stream::Processes { is_broad: !run.has("-f --filter") }
}

fn end(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    if run.words.iter().any(|word| word.text.contains(crate::word::MANY_PROCESSES)) {
        let command = format!("docker {} on every container", crate::word::joined(run.subcommand()));
        reader.flag(Hazard::System, "ends every container, whichever project it belongs to", command_target(&command));
    }
    Stream::Unknown
}

/// It names no container, takes its app even after the command, and gives a lone word to a shell.
pub fn heroku_run(reader: &mut Reader, run: &Run, inner: &[Word]) -> Stream {
    let (mut app, mut command, mut words) = (run.value("-a --app -r --remote"), Vec::new(), inner.iter());
    while let Some(word) = words.next() {
        match word.text.strip_prefix("--app=") {
            Some(name) => app = Some(name),
            None if word.text == "-a" || word.text == "--app" => app = words.next().map(|name| &*name.text).or(app),
            None => command.push(word.clone()),
        }
    }
    reader.acts_in("app", app.unwrap_or_default());
    reader.enter(Site::Container(app.unwrap_or("the Heroku app").into()));
    match command.as_slice() {
        [line] => reader.inner_line(&line.text, run.input),
        words => reader.command(words, run.input),
    }
}
