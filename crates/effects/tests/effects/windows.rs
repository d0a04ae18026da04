//! PowerShell, `cmd` and Windows' paths, in `C:\Users\ann\shop`, where nothing can be seen.

use serde_json::{Value, json};
use toolbooth_effects::{Builtin, Call, Made, Place, Reading, Unseen, read};

use crate::tools::{server, tool};
use crate::{names, none_wrong, sentences};

const POWERSHELL: &str = include_str!("lines/powershell.txt");
const CMD: &str = include_str!("lines/cmd.txt");

fn on_windows(call: Call) -> Reading {
    let place = Place { folder: "C:/Users/ann/shop".into(), home: "C:/Users/ann".into(), ..Place::default() };
    read(call, &place, &Made::default(), &Unseen)
}

fn builtin(tool: Builtin, arguments: Value) -> Reading {
    on_windows(Call::Builtin { tool, arguments: &arguments.to_string() })
}

fn sorts(lines: &str, judge: impl Fn(&str) -> Reading) {
    none_wrong(lines.lines().skip(1).filter_map(|case| {
        let (wanted, line) = case.split_once(' ').unwrap();
        let reading = judge(&line.replace('⏎', "\n"));
        let found = Some(names(&reading)).filter(|names| !names.is_empty());
        let found = found.unwrap_or(if reading.only_reads { "reads" } else { "-" }.into());
        (found != wanted).then(|| format!("{case}: {found} {:?}", sentences(&reading)))
    }));
}

#[test]
fn powershell() {
    sorts(POWERSHELL, |line| builtin(Builtin::PowerShell, json!({ "command": line })));
}

#[test]
fn cmd() {
    sorts(CMD, |line| builtin(Builtin::Cmd, json!({ "command": line })));
}

#[test]
fn a_servers_shell_is_the_one_it_names_or_else_one_of_windows() {
    for (name, arguments, wanted) in [
        ("run_command", json!({ "command": r"Remove-Item -Recurse .\src" }), "lose_work"),
        ("run_command", json!({ "command": r"rd /s /q src" }), "lose_work"),
        ("run_command", json!({ "command": r"type %USERPROFILE%\.aws\credentials" }), "secret_file"),
        ("run_command", json!({ "command": "echo 'a & git push -f & echo '" }), "rewrite_remote"),
        ("run_command", json!({ "command": "rm -rf src" }), "lose_work"),
        ("run_command", json!({ "command": "dir /s && npm test" }), ""),
        ("run_command", json!({ "command": "Clear-Disk 1" }), "opaque"),
        ("run_command", json!({ "command": "Remove-Item", "args": ["-Recurse", "src"] }), "lose_work"),
        ("run_command", json!({ "command": "frob", "shell": r"C:\Program Files\Git\bin\bash.exe" }), ""),
        ("run_bash", json!({ "command": "frob" }), ""),
    ] {
        let (tool, server) = (&tool(name, "", &arguments), &server("shell"));
        assert_eq!(
            names(&on_windows(Call::Mcp { tool, arguments: &arguments.to_string(), server })),
            wanted,
            "{arguments}"
        );
    }
}

#[test]
fn every_spelling_of_a_path_is_the_same_file() {
    for (path, wanted) in [
        (r"src\a.ts", ""),
        (r"c:\Users\ann\shop\a.ts", ""),
        (r"\\?\C:\Users\ann\shop\a.ts", ""),
        ("/c/Users/ann/shop/a.ts", ""),
        ("file:///C:/Users/ann/shop/a.ts", ""),
        (r"C:\Users\ann\AppData\Local\Temp\a", ""),
        ("NUL", ""),
        (r"..\a.ts", "outside_project"),
        (r"~\notes.txt", "outside_project"),
        (r"D:\shop\a.ts", "outside_project"),
        (r"\\nas\share\a.ts", "outside_project"),
        (r"\\?\UNC\nas\share\a.ts", "outside_project"),
        (r"C:\WINDOWS\System32\drivers\etc\hosts", "system"),
        (r"\Windows\System32\drivers\etc\hosts", "system"),
        (r"\Users\ann\shop\a.ts", ""),
        ("/Users/ann/shop/a.ts", ""),
        (r"\tmp\..\other\a.ts", "outside_project"),
        (r".git\hooks\pre-commit", "startup_file"),
        (r".git.\Hooks\pre-commit", "startup_file"),
        (".env::$DATA", "secret_file"),
        (".env. ", "secret_file"),
    ] {
        assert_eq!(names(&builtin(Builtin::Write, json!({ "file_path": path, "content": "a" }))), wanted, "{path}");
    }
}

#[test]
fn mangled_and_nested_lines_are_survived() {
    let lines: Vec<Vec<char>> =
        POWERSHELL.lines().chain(CMD.lines()).map(|line| line.chars().skip_while(|&it| it != ' ').collect()).collect();
    let signs: Vec<char> = "'\"`\\$(){}[]<>|&;#*?~=-/.,:!%@^ \né–".chars().collect();
    let mut random = fastrand::Rng::with_seed(19);
    for _ in 0..std::env::var("ROUNDS").map_or(2000, |rounds| rounds.parse().unwrap()) {
        let mut line = random.choice(&lines).unwrap().clone();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..=line.len());
            line.splice(at..line.len().min(at + random.usize(..3)), [*random.choice(&signs).unwrap()]);
        }
        let line: String = line.into_iter().collect();
        for tool in [Builtin::PowerShell, Builtin::Cmd] {
            let ranges =
                builtin(tool, json!({ "command": line })).effects.into_iter().filter_map(|effect| effect.span.range);
            ranges.for_each(|range| assert!(line.get(range).is_some(), "{line:?}"));
        }
    }
    for piece in ["(", "{", "\"$(", "@{a=", "iex iex ", "$a='$a$a'; iex $a; "] {
        assert_eq!(
            names(&builtin(Builtin::PowerShell, json!({ "command": piece.repeat(2000) + "(" }))),
            "opaque",
            "{piece}"
        );
    }
}

#[test]
fn a_line_that_was_written_for_windows_is_read_so_anywhere() {
    for (line, wanted) in [
        (r"Remove-Item -Recurse -Force .\src", "lose_work"),
        (r"ssh build 'Get-Content ~\.aws\credentials'", "secret_file"),
        ("rd /s /q src", "lose_work"),
        ("Format-Frob 1", "opaque"),
        ("start-storybook -p 6006", ""),
    ] {
        assert_eq!(names(&crate::unseen(line)), wanted, "{line}");
    }
}
