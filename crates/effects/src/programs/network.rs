//! Programs that reach other machines.

use super::run::{Handler, Run};
use crate::address::host_of;
use crate::files::Touch;
use crate::names::among;
use crate::reader::{Reader, command_target};
use crate::shell::Stream;
use crate::site::Site;
use crate::word::{Word, joined, shown};
use crate::{Hazard, path};

pub const HANDLERS: &[(&str, Handler)] = &[("curl", curl), ("ssh", ssh), ("nc", netcat), ("gh_api", gh_api)];

fn sends_input(reader: &mut Reader, run: &Run) {
    if matches!(run.input, Stream::Environment) {
        let deed = "sends every environment variable, with the keys among them";
        reader.flag(Hazard::SecretFile, deed, command_target(&format!("env | {}", run.name)));
    }
}

/// Also `wget` and HTTPie.
fn curl(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    sends_input(reader, run);
    let is_method = |word: &&Word| among(&word.text, "GET POST PUT PATCH DELETE HEAD");
    let operands = run.operands();
    let is_httpie = run.row.name == "http";
    let urls = operands.iter().copied().filter(|word| !is_method(word)).take(if is_httpie { 1 } else { usize::MAX });
    let urls: Vec<&Word> = urls.chain(run.values("--url")).collect();
    for url in &urls {
        match url.text.strip_prefix("file://") {
            Some(file) => reader.touch(Touch::Read, &Word::new(file)),
            None => reader.request(&url.text),
        }
    }
    let items = operands.iter().copied().filter(|_| is_httpie);
    for data in
        run.values("-d --data --data-binary --data-ascii --data-urlencode --json -F --form -H --header").chain(items)
    {
        let file = data
            .text
            .split_once(['@', '<'])
            .filter(|(name, _)| !name.contains([' ', '{', ':']) && !name.trim_end_matches('=').contains('='));
        if let Some((_, file)) = file {
            reader
                .touch(Touch::Send, &Word::new(path::with_home(file.split(';').next().unwrap_or(file), reader.home())));
        }
    }
    let method =
        run.value("-X --request --method").or(operands.iter().copied().find(is_method).map(|word| word.text.as_str()));
    if let Some(url) = urls.first() {
        let host = host_of(&url.text).unwrap_or_else(|| crate::word::UNKNOWN.into());
        let is_search_index =
            [":9200/", ":6333/collections/"].iter().any(|port| url.text.contains(port)) && !url.text.contains("/_doc/");
        let is_local = among(&host, "localhost 127.0.0.1 0.0.0.0 [::1] \u{1}")
            || !host.contains('.')
            || host.ends_with(".localhost");
        let is_by_query = url.text.contains("/_delete_by_query");
        let is_search_index = is_search_index || is_by_query;
        if is_by_query
            || method.is_some_and(|method| method.eq_ignore_ascii_case("DELETE")) && (is_search_index || !is_local)
        {
            let hazard = if is_search_index { Hazard::WipeData } else { Hazard::Infrastructure };
            let address = url.text.split('?').next().unwrap_or_default().rsplit('@').next().unwrap_or_default();
            reader.flag(
                hazard,
                &format!("deletes {}", shown(address)),
                command_target(&format!("curl -X DELETE {host}")),
            );
        }
    }
    let saved = run.value(if run.name == "wget" { "-O --output-document" } else { "-o --output" });
    let by_name = (run.name == "wget" || run.has("-O --remote-name"))
        .then(|| urls.first().map(|url| path::name(&url.text)))
        .flatten();
    if let Some(file) = saved.or(by_name).filter(|file| *file != "-") {
        let file = Word::new(
            run.value("-P --directory-prefix --output-dir").map_or(file.into(), |folder| path::join(folder, file)),
        );
        reader.touch(Touch::Write, &file);
        reader.keep_text(reader.locate(&file), &Stream::Text(crate::word::DOWNLOADED.to_string().into()), false);
    }
    Stream::Downloaded
}

fn netcat(reader: &mut Reader, run: &Run) -> Stream {
    sends_input(reader, run);
    reader.request(run.operands().first().map_or("", |host| &host.text));
    if run.has("-e -c --exec --sh-exec") {
        reader.opaque("lets another machine run commands here");
    }
    Stream::Downloaded
}

fn ssh(reader: &mut Reader, run: &Run) -> Stream {
    let Some(host) = run.subcommand().last().map(|host| host.text.rsplit('@').next().unwrap_or_default()) else {
        return Stream::Unknown;
    };
    reader.request(host);
    let own = run.words.len() - run.rest().len();
    let is_only_a_tunnel = run.options.flags.iter().any(|flag| flag.at < own && flag.is("-N -T -G -O -W"));
    let input = reader.input_text(run.input).map_or(run.input.clone(), Stream::Text);
    reader.enter(Site::Host(host.into()));
    match run.rest() {
        [] if is_only_a_tunnel && matches!(input, Stream::Nothing) => Stream::Unknown,
        [] => reader.command(&[Word::new("sh")], &input),
        words => reader.inner_line(&joined(words), &input),
    }
}

/// GitHub's and GitLab's own interfaces, which can do whatever their commands can.
fn gh_api(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    let endpoint = run
        .operands()
        .first()
        .map_or("", |endpoint| endpoint.text.split('?').next().unwrap_or_default().trim_matches('/'));
    let has_fields = run.has("-f -F --field --raw-field --input");
    let method = run.value("-X --method").unwrap_or(if has_fields { "POST" } else { "GET" }).to_uppercase();
    let mutates = |name: &str| run.values("-f -F --field --raw-field").any(|field| field.text.contains(name));
    let parts: Vec<&str> = endpoint.split('/').collect();
    let (hazard, deed) = match (method.as_str(), parts.get(3..).unwrap_or_default()) {
        ("GET" | "HEAD", _) => return Stream::Unknown,
        _ if endpoint == "graphql" && (mutates("mergePullRequest") || mutates("AutoMerge")) => {
            (Hazard::Publish, "merges a pull request")
        }
        (_, []) if mutates("private=false") || mutates("visibility=public") => {
            (Hazard::Publish, "makes a repository public")
        }
        (_, [.., "merge" | "merges"]) => (Hazard::Publish, "merges a pull request"),
        (_, ["releases", rest @ ..]) if rest != ["generate-notes"] => (Hazard::Publish, "changes a release"),
        ("DELETE" | "PATCH", ["git", "refs", ..]) => (Hazard::RewriteRemote, "deletes or moves a remote branch or tag"),
        (_, rest) if rest.iter().any(|part| among(part, "protection rulesets secrets collaborators keys hooks")) => {
            (Hazard::Infrastructure, "changes a repository's protections or access")
        }
        ("DELETE", rest)
            if !rest
                .iter()
                .any(|part| among(part, "comments labels reactions assignees requested_reviewers caches")) =>
        {
            (Hazard::Infrastructure, "deletes something on the code host")
        }
        _ => return Stream::Unknown,
    };
    let target = command_target(&format!("{} api {method} {endpoint}", run.name));
    reader.flag(hazard, &format!("{deed} ({})", shown(endpoint)), target);
    Stream::Unknown
}
