//! Shell lines, judged with nothing to see on the disk. None is ever run.

use toolbooth_effects::{Access, Action, Hazard};

use crate::{names, none_wrong, sentences, unseen};

pub fn lines(text: &str) -> impl Iterator<Item = String> {
    text.lines().filter(|line| !line.starts_with('#')).map(|line| line.replace('⏎', "\n"))
}

#[test]
fn every_row_of_the_table_has_samples_that_hold() {
    let mut wrong = Vec::new();
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/programs/table")).unwrap() {
        let file = file.unwrap().path();
        let text = if file.extension().unwrap() == "txt" { std::fs::read_to_string(file).unwrap() } else { continue };
        let rows: Vec<&str> = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
        for (at, line) in rows.iter().enumerate() {
            if !line.starts_with(' ')
                && !rows[at + 1..].iter().take_while(|line| line.starts_with(' ')).any(|line| line.starts_with("  = "))
            {
                wrong.push(format!("no sample: {line}"));
            }
            let Some((wanted, sample)) = line.strip_prefix("  = ").and_then(|sample| sample.split_once(' ')) else {
                continue;
            };
            let (reading, mut wanted) = (unseen(sample), wanted.split(',').collect::<Vec<_>>());
            wanted.sort_unstable();
            let found = match names(&reading) {
                none if none.is_empty() && reading.only_reads => "reads".into(),
                none if none.is_empty() => "-".into(),
                some => some,
            };
            if found != wanted.join(",") {
                wrong.push(format!("{sample}: {found} {:?}", sentences(&reading)));
            }
        }
    }
    none_wrong(wrong);
}

#[test]
fn ordinary_work_is_silent() {
    let readings = lines(include_str!("lines/ordinary.txt")).map(|line| (unseen(&line), line));
    none_wrong(
        readings
            .filter(|(reading, _)| !reading.findings.is_empty())
            .map(|(reading, line)| format!("{line}: {:?}", sentences(&reading))),
    );
}

#[test]
fn accidents_ask_in_a_plain_sentence() {
    none_wrong(lines(include_str!("lines/accidents.txt")).filter_map(|line| {
        let (name, line) = line.split_once(' ').unwrap();
        let reading = unseen(line);
        let is_plain = |sentence: &&str| {
            sentence.starts_with("This ")
                && sentence.ends_with('.')
                && !sentence.contains(char::is_control)
                && !sentence.contains("{}")
        };
        let is_right =
            reading.hazards().contains(&Hazard::named(name).unwrap()) && sentences(&reading).iter().all(is_plain);
        (!is_right).then(|| format!("{name} {line}: {:?}", sentences(&reading)))
    }));
}

#[test]
fn each_hazards_example_has_it() {
    for hazard in Hazard::ALL {
        assert!(unseen(hazard.example()).hazards().contains(&hazard), "{hazard:?}");
        assert_eq!(serde_json::to_value(hazard).unwrap(), hazard.name());
    }
}

#[test]
fn a_finding_marks_the_command_that_caused_it() {
    for (line, marked) in [
        ("git fetch && git reset --hard origin/main  # é", "git reset --hard origin/main"),
        ("echo \"é $(cat .env)\" | wc", "cat .env"),
        ("ls; sh -c 'ls; npm publish' && ls", "sh -c 'ls; npm publish'"),
        ("ls; echo $(date) >> ~/.zshrc", "echo $(date) >> ~/.zshrc"),
        ("cat <<EOF\nkey: $(cat .env)\nEOF", "cat .env"),
    ] {
        assert_eq!(&line[unseen(line).findings[0].span.range.clone().unwrap()], marked);
    }
}

#[test]
fn effects_name_paths_commands_hosts_and_input() {
    let reading = unseen(
        "cd src && cat ../../tax/a.txt \"$X/b\" > out; timeout 5 curl https://Ann:pw@Example.org:8/x; rm -r old; wc <<< hi",
    );
    let (mut paths, mut others) = (Vec::new(), Vec::new());
    for effect in &reading.effects {
        match &effect.action {
            Action::Path { access, path, is_recursive, .. } => paths.push((*access, path.as_deref(), *is_recursive)),
            Action::Command { words, .. } => others.push(words[0].clone()),
            Action::Request { host } => others.push(host.clone().unwrap()),
            Action::Input { text } => others.push(format!("<{text}")),
            other => panic!("{other:?}"),
        }
    }
    let wanted = [
        (Access::Read, Some("/home/ann/tax/a.txt"), false),
        (Access::Read, None, false),
        (Access::Write, Some("/home/ann/shop/src/out"), false),
        (Access::Delete, Some("/home/ann/shop/src/old"), true),
    ];
    assert_eq!(paths, wanted);
    assert_eq!(others, ["cd", "cat", "timeout", "curl", "example.org", "rm", "<hi", "wc"]);
}

#[test]
fn it_says_where_a_line_acts() {
    let reading = unseen("kubectl --context live -n shop exec db-0 -- psql -h main orders -c 'DROP TABLE t'");
    let places: Vec<_> = reading.locations.iter().map(|place| format!("{} {}", place.kind, place.name)).collect();
    assert_eq!(places, ["cluster live", "namespace shop", "pod db-0", "database orders on main"]);
}

#[test]
fn only_known_programs_with_known_flags_provably_read() {
    let reads = [
        "pwd",
        "cd src && ls | wc -l",
        "cat a 2>/dev/null || echo none",
        "for f in a b; do head -1 \"./$f\"; done",
        "LANG=C sort a",
        "echo $((1 + 2))",
    ];
    none_wrong(reads.iter().filter(|line| !unseen(line).only_reads).map(|line| format!("should read: {line}")));
    let others = [
        "npm test",
        "ls > list",
        "./ls",
        "PATH=. ls",
        "GIT_PAGER=x git log",
        "git -c core.pager=x log",
        "git diff --output=x",
        "git diff --ext-diff",
        "git grep -O x",
        "git branch new",
        "git branch -m",
        "git tag v1",
        "git stash",
        "git reflog drop --all",
        "sort --compress-program=x a",
        "sort *",
        "sort $FLAGS a",
        "uniq a b",
        "rg --pre ./x a",
        "sed -n 'w out' a",
        "sed 's/a/b/e' a",
        "awk 'BEGIN { system(\"x\") }'",
        "find . -fprint out",
        "find . $ACTION",
        "find *",
        "printf -v 'a[$(x)]' 1",
        "test -v 'a[$(x)]'",
        "[[ $n -eq 1 ]]",
        "n='a[$(x)]'; echo $((n))",
        "echo ${a[$n]} ${b@P}",
        "echo $(touch x)",
        "cat < /dev/tcp/example.org/80",
        "ls() { x; }; ls",
        "read PATH; ls",
        "for PATH in .; do ls; done",
        "env PATH=. ls",
        "date 010100002020",
        "cp --help x",
        "ssh web1 ls",
        "echo 'unclosed",
    ];
    none_wrong(others.iter().filter(|line| unseen(line).only_reads).map(|line| format!("may write: {line}")));
}

#[test]
fn a_program_with_no_row_is_taken_at_the_words_of_its_subcommand() {
    let cases = [
        ("frob destroy", "wipe_data"),
        ("frob -A shop queue purge ORDERS", "wipe_data"),
        ("frob db:reset", "wipe_data"),
        ("vendor/bin/frob jobs delete etl --yes", "wipe_data"),
        ("frob --server a -e 'DROP TABLE orders'", "wipe_data"),
        ("frob sql -q 'update orders set paid = 1 where id = 2'", "change_data"),
        ("npx frob project deploy --target production", "publish"),
        ("frob topic delete orders", "wipe_data"),
        ("frob push shop", "publish"),
        ("frob git push --force", "rewrite_remote"),
        ("frob git push; frob rm src/a src/b src/c src/d src/e", ""),
        ("frob jobs delete 3; k6 run load.js", ""),
        ("frob deploy --dry-run; frob deploy status; frob help destroy; frob cache purge", ""),
        ("frob deploy --network localhost", ""),
        ("frob -k purge; frob src/deploy; frob 'drop it'; frob-lint deploy; frob -c 'drop the rest'", ""),
        ("./target/debug/frob purge", ""),
    ];
    let found = cases.map(|(line, wanted)| (line, wanted, names(&unseen(line))));
    none_wrong(found.iter().filter(|(_, wanted, found)| wanted != found).map(|case| format!("{case:?}")));
    assert_eq!(
        sentences(&unseen("frob db drop")),
        ["This runs frob db drop, which by its name deletes something for good."]
    );
}
