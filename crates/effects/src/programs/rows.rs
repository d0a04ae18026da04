//! The table of programs. `table/README.md` describes its rows.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::Hazard;
use crate::files::Touch;

pub const TABLES: [&str; 7] = [
    include_str!("table/shell.txt"),
    include_str!("table/system.txt"),
    include_str!("table/git.txt"),
    include_str!("table/languages.txt"),
    include_str!("table/containers.txt"),
    include_str!("table/clouds.txt"),
    include_str!("table/databases.txt"),
];

#[derive(Default)]
pub struct Row {
    /// The first of its names, which stands for all in a target.
    pub name: &'static str,
    values: Vec<&'static str>,
    pub has_long_flags: bool,
    /// Passes on some of its input's lines.
    pub is_filter: bool,
    pub roles: Vec<(Role, &'static str)>,
    /// The flags that leave a command one that only reads.
    pub safe: &'static str,
    /// The flags that make a run a rehearsal.
    pub dry: &'static str,
    pub rules: Vec<Rule>,
}

/// What a flag's value is.
#[derive(Clone, Copy)]
pub enum Role {
    File(Touch),
    Folder,
    Line,
    At(&'static str),
}

pub struct Rule {
    pub act: Act,
    pub pattern: Vec<&'static str>,
    pub deed: &'static str,
}

#[derive(Clone, Copy)]
pub enum Act {
    Hazard(Hazard),
    Migrate,
    Nothing,
    Looks,
    Files(Touch),
    Run,
    Root,
    Inside(&'static str),
    Line,
    /// The name of a function.
    Code(&'static str),
}

pub fn is_known_program(name: &str) -> bool {
    row(name).is_some()
}

pub fn row(program: &str) -> Option<&'static Row> {
    static ROWS: LazyLock<(Vec<Row>, HashMap<&str, usize>)> = LazyLock::new(load);
    let (rows, by_name) = &*ROWS;
    // `python3.12` is `python`, and `mkfs.ext4` is `mkfs`.
    let plain =
        || program.split('.').next().unwrap_or_default().trim_end_matches(|letter: char| letter.is_ascii_digit());
    let is_variant = program.starts_with("mkfs.") || program.ends_with(|letter: char| letter.is_ascii_digit());
    // But `k6` is not `k`.
    by_name
        .get(program)
        .or_else(|| by_name.get(plain()).filter(|_| is_variant && plain().len() > 1))
        .map(|&index| &rows[index])
}

/// The table is part of the program, and a test loads it, so a mistake in it never reaches a user.
fn load() -> (Vec<Row>, HashMap<&'static str, usize>) {
    let (mut rows, mut by_name) = (Vec::<Row>::new(), HashMap::new());
    for line in TABLES.iter().flat_map(|table| table.lines()).filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        match rows.last_mut().filter(|_| line.starts_with(' ')) {
            Some(row) => row.add(line.trim_start()),
            None => {
                for name in line.split(' ') {
                    assert!(by_name.insert(name, rows.len()).is_none(), "{name} has two rows");
                }
                rows.push(Row { name: line.split(' ').next().unwrap_or(line), ..Row::default() });
            }
        }
    }
    rows.iter_mut().for_each(|row| row.values.sort_unstable());
    (rows, by_name)
}

impl Row {
    pub fn takes_value(&self, flag: &str) -> bool {
        self.values.binary_search(&flag).is_ok()
    }

    /// Whether it is a tool that works on the project's own database.
    pub fn migrates(&self) -> bool {
        self.rules.iter().any(|rule| matches!(rule.act, Act::Migrate))
    }

    fn add(&mut self, line: &'static str) {
        let (key, rest) = line.split_once(' ').unwrap_or((line, ""));
        let (role, flags) = match key {
            "=" => return,
            "long" => return self.has_long_flags = true,
            "filter" => return self.is_filter = true,
            "safe" => return self.safe = rest,
            "dry" => return self.dry = rest,
            "values" => return self.values.extend(rest.split(' ')),
            "loading" => (Role::File(Touch::Load), rest),
            "reading" => (Role::File(Touch::Read), rest),
            "sending" => (Role::File(Touch::Send), rest),
            "writing" => (Role::File(Touch::Write), rest),
            "filling" => (Role::File(Touch::Fill), rest),
            "folder" => (Role::Folder, rest),
            "running" => (Role::Line, rest),
            "at" => {
                rest.split_once(' ').map(|(kind, flags)| (Role::At(kind), flags)).expect("a kind of place, and flags")
            }
            _ => {
                let (pattern, deed) = rest.split_once("> ").unwrap_or((rest, ""));
                return self.rules.push(Rule { act: act(key), pattern: pattern.split_whitespace().collect(), deed });
            }
        };
        self.values.extend(flags.split(' '));
        self.roles.push((role, flags));
    }
}

fn act(name: &'static str) -> Act {
    match name {
        "migrate" => Act::Migrate,
        "ok" => Act::Nothing,
        "looks" => Act::Looks,
        "list" => Act::Files(Touch::List),
        "load" => Act::Files(Touch::Load),
        "read" => Act::Files(Touch::Read),
        "send" => Act::Files(Touch::Send),
        "write" => Act::Files(Touch::Write),
        "edit" => Act::Files(Touch::Edit),
        "create" => Act::Files(Touch::Create),
        "fill" => Act::Files(Touch::Fill),
        "delete" => Act::Files(Touch::Delete),
        "delete_all" => Act::Files(Touch::DeleteAll),
        "run" => Act::Run,
        "root" => Act::Root,
        "in_container" => Act::Inside("container"),
        "in_pod" => Act::Inside("pod"),
        "line" => Act::Line,
        _ => {
            let known = Hazard::named(name).map(Act::Hazard).or(name.strip_prefix('@').map(Act::Code));
            known.unwrap_or_else(|| panic!("the table of programs has no `{name}`"))
        }
    }
}
