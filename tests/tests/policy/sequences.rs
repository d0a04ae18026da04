//! Seeded sequences of the tools screen's edits, through the methods that the screen calls, with saves of the file in
//! between. The rows are read here as a person would read them, by their English alone.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use toolbooth_tests::*;

const TOOLS: [&str; 3] = ["pay", "push", "run"];
const FIRST: &str = r#"// Mine.
{
  "version": "1",
  "default": "ask", // for now
  "all_tools": {
    "deny_if": [{ "conditions": [{ "path": "args.branch", "op": "eq", "value": "frozen" }] }],
    "allow_if": [{ "conditions": [{ "path": "args.n", "op": "lte", "value": 1 }] }]
  },
  "tools": {
    /* Costly. */ "pay": { "rate_limit": { "max": 30, "window": 60, "scope": "session", "exceeded": "ask" } },
    "theirs": { "rate_limit": { "max": 7000, "window": 60 } },
    "push": { "allow_if": [{ "conditions": [{ "path": "args.branch", "op": "eq", "value": "fix" }] }] }
  }
}
"#;
/// As they are typed into the builder.
const CONDITIONS: [(&str, &str, &str); 6] = [
    ("n", "gt", "1,000"),
    ("n", "lte", "50"),
    ("branch", "in", "main, master"),
    ("branch", "neq", "fix"),
    ("line", "command_is", "curl, wget"),
    ("line", "exists", "no"),
];

struct Dice(u64);

impl Dice {
    fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        all[(self.0 >> 33) as usize % all.len()].clone()
    }
}

struct Screen {
    socket: BufReader<UnixStream>,
    server: String,
    path: String,
}

impl Screen {
    fn open(booth: &Booth) -> Self {
        let server = booth.add(&[&TOOLS[..], &["theirs"]].concat(), allow_all()).name;
        booth.run(&["policy", "set", &server, &booth.file(FIRST)]);
        let socket = BufReader::new(UnixStream::connect(booth.home.join("run/control.sock")).unwrap());
        Self { socket, path: booth.run(&["policy", "path", &server]).trim_end().into(), server }
    }

    #[track_caller]
    fn call(&mut self, method: &str, mut params: Value) -> Value {
        params[if method == "servers.tools" { "server" } else { "policy" }] = json!(self.server);
        writeln!(self.socket.get_mut(), "{}", json!({"id": 1, "method": method, "params": params})).unwrap();
        let mut line = String::new();
        self.socket.read_line(&mut line).unwrap();
        let mut response: Value = serde_json::from_str(&line).unwrap();
        assert!(response["reply"].is_object(), "{method} {params}: {line}\n{}", self.file());
        response["reply"]["result"].take()
    }

    fn file(&self) -> String {
        std::fs::read_to_string(&self.path).unwrap()
    }

    /// A save in an editor. It only tightens, so it need not settle.
    fn save(&mut self, old: &str, new: &str) {
        assert!(self.file().contains(old));
        let saving = format!("{}.saving", self.path);
        std::fs::write(&saving, self.file().replace(old, new)).unwrap();
        std::fs::rename(saving, &self.path).unwrap();
    }

    fn any_edit(&mut self, dice: &mut Dice) -> Value {
        let tool = dice.pick(&TOOLS);
        let entries = self.call("policies.entries", json!({"tool": tool}))["entries"].take();
        let mut places: Vec<_> = entries
            .as_array()
            .unwrap()
            .iter()
            .map(|entry| json!({"list": entry["list"], "index": entry["index"], "key": entry["key"]}))
            .collect();
        places.push(Value::Null);
        let place = dice.pick(&places);
        let controls = [
            json!({"kind": "allow"}),
            json!({"kind": "limit", "max": dice.pick(&[2, 9]), "seconds": dice.pick(&[60, 3600])}),
            json!({"kind": "ask"}),
            json!({"kind": "deny", "reason": dice.pick(&[None, Some("No.")])}),
            json!({"kind": "hide"}),
        ];
        match dice.pick(&[0, 0, 0, 1, 2, 3, 4, 5, 5, 5, 5, 5]) {
            0 => json!({"kind": "tool", "tool": tool, "control": dice.pick(&controls)}),
            1 => json!({"kind": "unlist", "tool": tool}),
            2 => json!({"kind": "default", "action": dice.pick(&["allow", "ask", "deny"])}),
            3 => json!({"kind": "always_ask", "tool": tool}),
            4 if !place.is_null() => json!({"kind": "remove_entry", "tool": tool, "place": place}),
            _ => {
                let typed =
                    |(name, op, typed)| json!({"path": format!("args.{name}"), "op": op, "value": "", "typed": typed});
                let conditions: Vec<_> = (0..dice.pick(&[1, 1, 2])).map(|_| typed(dice.pick(&CONDITIONS))).collect();
                let list = dice.pick(&["require", "deny_if", "ask_if", "allow_if"]);
                json!({"kind": "build_entry", "tool": tool, "list": list, "conditions": conditions, "old": dice.pick(&[Value::Null, place])})
            }
        }
    }

    /// Each tool's sentences.
    fn rows(&mut self) -> Vec<Vec<String>> {
        let tools = self.call("servers.tools", json!({}))["tools"].take();
        let sentences = |tool: &Value| {
            tool["words"].as_array().unwrap().iter().map(|clause| clause["text"].as_str().unwrap().into()).collect()
        };
        tools.as_array().unwrap().iter().take(TOOLS.len()).map(sentences).collect()
    }

    /// Returns the decisions that were compared.
    fn check_rows(&mut self, dice: &mut Dice) -> Vec<&'static str> {
        let mut decisions = Vec::new();
        for (tool, row) in TOOLS.iter().zip(self.rows()) {
            for _ in 0..4 {
                let mut arguments = json!({
                    "n": dice.pick(&[json!(1), json!(50), json!(1000), json!(1001), json!("many"), json!(null)]),
                    "branch": dice.pick(&[json!("main"), json!("fix"), json!("fix"), json!("frozen"), json!("x"), json!(null)]),
                    "line": dice.pick(&[json!("wget a"), json!("ls"), json!("ls && curl a"), json!("ls $A"), json!(null)]),
                });
                arguments.as_object_mut().unwrap().retain(|_, value| !value.is_null());
                let explained =
                    self.call("policies.explain", json!({"tool": tool, "arguments": arguments.to_string()}));
                decisions.push(read(&row, &arguments));
                assert_eq!(
                    explained["decision"],
                    read(&row, &arguments),
                    "{tool} {arguments}\n{row:#?}\n{}",
                    self.file()
                );
            }
        }
        decisions
    }
}

/// What the first sentence that fits the call says of it.
fn read(row: &[String], arguments: &Value) -> &'static str {
    let decision = row.iter().find_map(|sentence| {
        let sentence = sentence.trim_start_matches("All tools: ");
        let (sentence, doubt_counts) =
            sentence.strip_suffix(", or if that cannot be judged").map_or((sentence, false), |rest| (rest, true));
        let fits = |lead| sentence.strip_prefix(lead).map(|claims| holds(claims, arguments).unwrap_or(doubt_counts));
        match sentence {
            "The tool is hidden, and every call fails" => Some("hide"),
            "Every call is denied" => Some("deny"),
            "Every call asks you first" | "Other calls ask you first" => Some("ask"),
            "Every call runs" | "Other calls run" => Some("allow"),
            _ if fits("Denied unless ") == Some(false) || fits("Denied if ") == Some(true) => Some("deny"),
            _ if fits("Asks if ") == Some(true) => Some("ask"),
            _ => (fits("Runs without asking if ") == Some(true)).then_some("allow"),
        }
    });
    decision.unwrap()
}

/// Nothing if it cannot be judged.
fn holds(claims: &str, arguments: &Value) -> Option<bool> {
    let (mut argument, mut verdicts) = (&Value::Null, Vec::new());
    for mut claim in claims.split(" and ") {
        if let Some((name, rest)) = claim.strip_prefix('`').and_then(|claim| claim.split_once("` ")) {
            (argument, claim) = (&arguments[name], rest);
        }
        let values: Vec<_> = claim.split('`').skip(1).step_by(2).collect();
        let (text, bound) = (argument.as_str().unwrap_or_default(), || values[0].parse::<i64>().unwrap());
        let mut listed = text.split(" && ").map(|command| values.contains(&command.split(' ').next().unwrap()));
        verdicts.push(match claim.split(" `").next().unwrap() {
            "is missing" => Some(argument.is_null()),
            "is given" => Some(!argument.is_null()),
            "is not" => Some(!values.contains(&text)),
            _ if argument.is_null() => Some(false),
            "is" => Some(values.contains(&text)),
            "is more than" => argument.as_i64().map(|number| number > bound()),
            "is at most" => argument.as_i64().map(|number| number <= bound()),
            _ if claim.starts_with("runs") && text.contains('$') => None,
            "runs" => Some(listed.any(|is| is)),
            "runs only commands that start with" => Some(listed.all(|is| is)),
            other => panic!("nobody knows what “{other}” means"),
        });
    }
    if verdicts.contains(&Some(false)) {
        Some(false)
    } else {
        verdicts.into_iter().all(|verdict| verdict.is_some()).then_some(true)
    }
}

fn limits(rows: &[Vec<String>]) -> Vec<Option<String>> {
    let terms =
        |sentence: &String| sentence.starts_with("At most").then(|| sentence.split_once(" for ").unwrap().1.to_owned());
    rows.iter().map(|row| row.iter().find_map(terms)).collect()
}

#[test]
fn rows_agree_with_explain_after_every_edit_and_undo_gives_back_the_first_file() {
    let booth = Booth::started();
    let mut decisions = Vec::new();
    for seed in 0..8 {
        let (mut screen, mut dice) = (Screen::open(&booth), Dice(seed));

        let mut steps = Vec::new();
        let mut theirs = 7000;
        for _ in 0..20 {
            // As with an open builder, the save comes between the look at the rule and the edit.
            let (edit, before) = (screen.any_edit(&mut dice), limits(&screen.rows()));
            if seed > 1 && dice.pick(&[true, false, false]) {
                screen.save(&format!("\"max\": {theirs}"), &format!("\"max\": {}", theirs - 1));
                theirs -= 1;
            }
            let activated = screen.call("policies.edit", json!({"edits": [edit]}));
            steps.extend(activated["undo"].as_str().map(String::from));
            decisions.extend(screen.check_rows(&mut dice));

            let rows = screen.rows();
            for ((was, is), row) in before.iter().zip(limits(&rows)).zip(&rows) {
                let is_told = activated["notes"].to_string().contains("At most");
                let can_run = !matches!(read(row, &json!({})), "hide") && row[0] != "Every call is denied";
                assert!(
                    was.is_none() || *was == is || is_told || !can_run,
                    "{edit} changed a limit without a word: {row:?}"
                );
            }
        }
        for change in steps.into_iter().rev() {
            screen.call("policies.undo", json!({"change": change}));
            screen.check_rows(&mut dice);
        }
        // Undo never takes back a save. Where there was one, a tool that was removed comes back at the end of the list.
        let (wanted, file) = (FIRST.replace("7000", &theirs.to_string()), screen.file());
        if theirs == 7000 {
            assert_eq!(file, wanted);
        }
        let data = |text: &str| {
            let plain = ["// Mine.", "// for now", "/* Costly. */"].iter().fold(text.to_owned(), |text, comment| {
                assert!(text.contains(comment), "{comment} is lost from {text}");
                text.replace(comment, "")
            });
            serde_json::from_str::<Value>(&plain).unwrap()
        };
        assert_eq!(data(&file), data(&wanted));
    }
    for decision in ["allow", "ask", "deny", "hide"] {
        assert!(decisions.iter().filter(|made| **made == decision).count() > 30, "too few calls came to {decision}");
    }
}
