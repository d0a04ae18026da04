//! No input panics, overflows a small stack, or gets through by being too large to read.

use serde_json::json;
use toolbooth_effects::{Builtin, Call, Made, Unseen, read, sql_statements};

use crate::{names, place, unseen};

#[test]
fn deep_and_explosive_lines_are_opaque() {
    let mut lines: Vec<String> = [
        "(",
        "$(",
        "\"$(",
        "${a:-",
        "{ ",
        "if ",
        "f() ",
        "$((",
        "<(",
        "env ",
        "eval ",
        "xargs ",
        "find -exec ",
        "ssh a ",
    ]
    .map(|opening| format!("{}rm -rf src", opening.repeat(3000)))
    .into();
    lines.push(format!("a=xx; {} echo $a", "a=$a$a; ".repeat(60)));
    lines.push(format!("{} ls; {}", "for a in 1 2 3 4 5 6 7 8; do ".repeat(12), "done; ".repeat(12)));
    lines.push(format!("{} f40", (1..=40).map(|n| format!("f{n}() {{ f{0}; f{0}; }}; ", n - 1)).collect::<String>()));
    lines.push(format!("a='eval \"$a\"'; {}eval \"$a\"; {}", "{ ".repeat(20), "}; ".repeat(20)));
    let judging = std::thread::Builder::new().stack_size(1 << 20).spawn(move || {
        for line in lines {
            assert!(names(&unseen(&line)).contains("opaque"), "{}", &line[..60]);
        }
    });
    judging.unwrap().join().unwrap();
}

#[test]
fn a_hazard_at_the_end_of_a_long_line_is_found() {
    for filler in ["ls -l src; ", "echo 'a b' | cat > /tmp/a\n", "x=1 ", "# a\n"] {
        assert_eq!(names(&unseen(&format!("{}git push -f", filler.repeat(5000)))), "rewrite_remote", "{filler}");
    }
}

#[test]
fn mangled_input_never_panics() {
    let known = [
        include_str!("lines/ordinary.txt"),
        include_str!("lines/accidents.txt"),
        include_str!("../../src/programs/table/git.txt"),
        include_str!("../../src/programs/table/databases.txt"),
    ];
    let lines: Vec<Vec<char>> =
        known.iter().flat_map(|text| crate::shell::lines(text)).map(|line| line.chars().collect()).collect();
    let signs: Vec<char> = "'\"`\\$(){}[]<>|&;#*?~=-/.,:!%@ \n\té😀\0\u{1}\u{5}".chars().collect();
    let mut random = fastrand::Rng::with_seed(16);
    for _ in 0..std::env::var("ROUNDS").map_or(10_000, |rounds| rounds.parse().unwrap()) {
        let mut line = random.choice(&lines).unwrap().clone();
        if random.bool() {
            line.drain(..line.iter().position(|&letter| letter == ' ').unwrap_or(0));
        }
        for _ in 0..random.usize(1..5) {
            let (at, other) = (random.usize(..=line.len()), random.choice(&lines).unwrap());
            match random.u8(..4) {
                0 => drop(line.drain(at..line.len().min(at + random.usize(..12)))),
                1 => drop(line.splice(at..at, other[random.usize(..=other.len())..].iter().copied())),
                _ => line.insert(at, *random.choice(&signs).unwrap()),
            }
        }
        let line: String = line.into_iter().collect();
        let reading = unseen(&line);
        assert!(!reading.only_reads || matches!(&*names(&reading), "" | "secret_file"), "{line:?}");
        let ranges = reading.effects.into_iter().filter_map(|effect| effect.span.range);
        for range in ranges.chain(sql_statements(&line).into_iter().map(|statement| statement.range)) {
            assert!(line.get(range).is_some(), "{line:?}");
        }
        let arguments = json!({ "path": line, "patch": line, "code": line }).to_string();
        read(Call::Builtin { tool: Builtin::Write, arguments: &arguments }, &place(), &Made::default(), &Unseen);
    }
}

#[test]
fn numbers_in_a_list_are_passed_over_and_too_much_else_is_opaque() {
    let with = |item: &str| {
        let arguments = format!(r#"{{"data": [{}0], "path": ".env"}}"#, format!("{item},").repeat(60_000));
        names(&read(Call::Builtin { tool: Builtin::Read, arguments: &arguments }, &place(), &Made::default(), &Unseen))
    };
    assert_eq!([with("1"), with("[]")], ["secret_file", "opaque"]);
}
