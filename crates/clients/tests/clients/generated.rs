//! Seeded properties, over files in many layouts, encodings and line ends.

use fastrand::Rng;

use super::*;

const WORDS: [&str; 10] =
    ["-y", "--", "a b", "é", "x,y", "#1", "${workspaceFolder}", "C:\\dir", "say \"hi\"", "https://a.example/x"];

struct Server {
    name: String,
    /// Absent for a remote one.
    command: Option<Vec<&'static str>>,
    has_args: bool,
}

fn pick<T: Copy>(random: &mut Rng, options: &[T]) -> T {
    options[random.usize(..options.len())]
}

fn quoted(word: &str) -> String {
    serde_json::json!(word).to_string()
}

/// Between brackets, on one line or many, with or without comments and a last comma.
fn bracketed(random: &mut Rng, brackets: [&str; 2], items: Vec<String>, indent: &str, comment: &str) -> String {
    let [open, close] = brackets;
    match random.u8(..if comment.is_empty() { 3 } else { 6 }) {
        0 => format!("{open}{}{close}", items.join(",")),
        1 => format!("{open} {} {close}", items.join(", ")),
        2 => format!("{open}{}{close}", items.join(", ")),
        _ => {
            let (last, last_comma) = (items.len().saturating_sub(1), random.bool());
            let line = |(at, item): (usize, &String)| {
                let comma = if at < last || last_comma { "," } else { "" };
                format!("\n{indent}  {item}{comma}{}", if random.u8(..4) == 0 { comment } else { "" })
            };
            format!("{open}{}\n{indent}{close}", items.iter().enumerate().map(line).collect::<String>())
        }
    }
}

/// A server's keys and values, in any order. `list` and `map` write the nested ones.
fn members(
    random: &mut Rng,
    server: &Server,
    keys: [&'static str; 4],
    list: impl Fn(&mut Rng, Vec<String>) -> String,
    map: &str,
) -> Vec<(&'static str, String)> {
    let [command, variables, url, headers] = keys;
    let mut members = match &server.command {
        Some(words) => {
            let args =
                server.has_args.then(|| ("args", list(random, words[1..].iter().map(|word| quoted(word)).collect())));
            [(command, quoted(words[0])), (variables, map.into())].into_iter().chain(args).collect()
        }
        None => vec![(url, quoted(&format!("https://{}.example", server.name))), (headers, map.into())],
    };
    members.retain(|(key, _)| ![variables, headers].contains(key) || random.bool());
    members.extend(random.bool().then(|| ("timeout", "1.50".into())));
    random.shuffle(&mut members);
    members
}

fn json(random: &mut Rng, servers: &[Server]) -> String {
    let comment = pick(random, &[" // é, \"x\"", " /* } */"]);
    let entry = |server: &Server| {
        let list = |random: &mut Rng, items| bracketed(random, ["[", "]"], items, "    ", comment);
        let members = members(random, server, ["command", "env", "url", "headers"], list, "{\"K\": \"v\"}");
        let colon = pick(random, &[": ", ":", " : "]);
        let members = members.iter().map(|(key, value)| format!("\"{key}\"{colon}{value}")).collect();
        format!("\"{}\": {}", server.name, bracketed(random, ["{", "}"], members, "  ", comment))
    };
    let entries = servers.iter().map(entry).collect();
    format!("{{\"n\": 1.50, \"mcpServers\": {}}}", bracketed(random, ["{", "}"], entries, "", comment))
}

fn toml(random: &mut Rng, servers: &[Server]) -> String {
    let style = random.u8(..3);
    let entry = |server: &Server| {
        let comment = if style == 2 { "" } else { " # é" };
        let list = |random: &mut Rng, items| bracketed(random, ["[", "]"], items, "", comment);
        let members = members(random, server, ["command", "env", "url", "http_headers"], list, "{ K = 'v' }");
        let (name, end) = (&server.name, pick(random, &["\n", " # note\n", "\n\n"]));
        let lines = |lead: &str, members: &[(&str, String)]| -> String {
            members.iter().map(|(key, value)| format!("{lead}{key} = {value}{end}")).collect()
        };
        match style {
            0 => {
                let (tables, plain): (Vec<_>, Vec<_>) =
                    members.into_iter().partition(|(_, value)| value.starts_with('{'));
                let tables: String =
                    tables.iter().map(|(key, _)| format!("[mcp_servers.{name}.{key}]\nK = 'v'\n")).collect();
                format!("[mcp_servers.{name}]\n{}{tables}", lines(pick(random, &["", "  "]), &plain))
            }
            1 => lines(&format!("mcp_servers.{name}."), &members).replace(" = { K = 'v' }", ".K = 'v'"),
            _ => {
                let members: Vec<_> = members.iter().map(|(key, value)| format!("{key} = {value}")).collect();
                format!("mcp_servers.{name} = {{ {} }}{end}", members.join(", "))
            }
        }
    };
    format!("model = 'x'\n{}", servers.iter().map(entry).collect::<String>().trim_end())
}

fn yaml(random: &mut Rng, servers: &[Server]) -> String {
    let entry = |server: &Server| {
        let list = |random: &mut Rng, items: Vec<String>| match pick(random, &["", "\n    - ", "\n      -  "]) {
            dash if dash.is_empty() || items.is_empty() => bracketed(random, ["[", "]"], items, "     ", " # é"),
            dash => items.iter().map(|item| format!("{dash}{item}")).collect(),
        };
        let map = pick(random, &["{K: v}", "\n      K: v"]);
        let members = members(random, server, ["cmd", "envs", "uri", "headers"], list, map);
        let end = pick(random, &["\n", " # note\n", "\n\n"]);
        let lines: String = members.iter().map(|(key, value)| format!("    {key}: {value}{end}")).collect();
        let lines = if random.bool() { lines.replace("\"bunx\"", "bunx").replace("\"-y\"", "-y") } else { lines };
        format!("  {}:\n{lines}", server.name)
    };
    format!("# é\nextensions:\n{}", servers.iter().map(entry).collect::<String>().trim_end())
}

fn encode(text: &str, encoding: u8) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    match encoding {
        0 => marked.into(),
        1 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        2 => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into(),
    }
}

/// The file's place, its text, and its servers.
fn generate(random: &mut Rng) -> (&'static str, String, Vec<Server>) {
    let server = |number| {
        let mut command = vec![pick(random, &["bunx", "/opt/é/run", "C:\\Program Files\\run.exe"])];
        command.extend((0..random.usize(..4)).map(|_| pick(random, &WORDS)));
        let has_args = command.len() > 1 || random.bool();
        Server { name: format!("s{number}"), command: (random.u8(..4) > 0).then_some(command), has_args }
    };
    let mut servers: Vec<_> = (0..3).map(server).collect();
    servers.truncate(random.usize(1..=3));
    let (place, text) = match random.u8(..3) {
        0 => (CURSOR, json(random, &servers)),
        1 => (".codex/config.toml", toml(random, &servers)),
        _ => (".config/goose/config.yaml", yaml(random, &servers)),
    };
    let text = text + pick(random, &["", "\n"]);
    (place, text.replace('\n', pick(random, &["\n", "\n", "\r\n", "\r"])), servers)
}

fn targets(laptop: &Laptop) -> Vec<String> {
    laptop.entries().into_iter().map(|entry| entry.target).collect()
}

#[test]
fn protecting_then_restoring_gives_the_same_bytes() {
    for seed in 0..300 {
        let (random, laptop) = (&mut Rng::with_seed(seed), Laptop::new());
        let (place, text, servers) = generate(random);
        let bytes = encode(&text, random.u8(..7));
        let path = laptop.write(place, &bytes);
        let changes = laptop.protect();
        assert_eq!(changes[0].changed.len(), servers.len(), "seed {seed}: {text}\n{changes:?}");

        let shown = |word: &&str| if word.contains(' ') { format!("'{word}'") } else { word.to_string() };
        let line = |server: &Server| server.command.iter().flatten().map(shown).collect::<Vec<_>>().join(" ");
        assert_eq!(targets(&laptop), servers.iter().map(line).collect::<Vec<_>>(), "seed {seed}");
        assert!(laptop.entries().iter().all(|entry| entry.protected), "seed {seed}");

        laptop.restore();
        assert!(fs::read(&path).unwrap() == bytes, "seed {seed}: {text}");
    }
}

/// The backup is of no use here, so each edit is undone by itself.
#[test]
fn after_an_edit_elsewhere_local_entries_return_to_the_byte_and_remote_ones_in_meaning() {
    for seed in 1000..1300 {
        let (random, laptop) = (&mut Rng::with_seed(seed), Laptop::new());
        let (place, text, servers) = generate(random);
        let path = laptop.write(place, &text);
        let before = laptop.entries();
        laptop.protect();
        let edit = if place == CURSOR { "// new\n" } else { "# new\n" };
        laptop.write(place, format!("{edit}{}", fs::read_to_string(&path).unwrap()));

        let changes = laptop.restore();
        let restored = laptop.read(&path);
        // Which server an entry was is remembered beside the file, and not in it.
        let after: Vec<_> =
            laptop.entries().into_iter().map(|own| ClientEntry { former_server: None, ..own }).collect();
        assert_eq!(after, before, "seed {seed}: {restored}\n{changes:?}");
        assert_eq!(restored.matches('K').count(), text.matches('K').count(), "seed {seed}: {restored}");
        if servers.iter().all(|server| server.command.is_some()) {
            assert_eq!(restored, format!("{edit}{text}"), "seed {seed}");
        }
    }
}

#[test]
fn a_damaged_file_is_refused_or_comes_back_the_same() {
    let mut refused = 0;
    for seed in 2000..2400 {
        let (random, laptop) = (&mut Rng::with_seed(seed), Laptop::new());
        let (place, text, _) = generate(random);
        let mut bytes = text.into_bytes();
        let at = random.usize(..bytes.len());
        match random.u8(..3) {
            0 => bytes.truncate(at),
            1 => drop(bytes.drain(at..bytes.len().min(at + 3))),
            _ => bytes.insert(at, pick(random, b"\"'{}[]:,#&*|>!?-\\\n\t \0\xff")),
        }
        let path = laptop.write(place, &bytes);
        refused += laptop.protect().iter().filter(|change| change.problem.is_some()).count();
        laptop.restore();
        assert!(fs::read(&path).unwrap() == bytes, "seed {seed}");
    }
    assert!((100..350).contains(&refused), "{refused} of 400 were refused, so one side is hardly tested");
}
