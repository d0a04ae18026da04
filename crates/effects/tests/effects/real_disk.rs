//! With scratch folders and real git. Only the lines given to `Home::sh` are run; the others are judged.
#![cfg(unix)]

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use serde_json::json;
use toolbooth_disk::RealDisk;
use toolbooth_effects::{Call, Disk, Made, Place, Reading, read};

use crate::{names, none_wrong, sentences};

struct Home {
    _folder: tempfile::TempDir,
    path: PathBuf,
    made: Made,
}

impl Home {
    /// With `~/shop`: one commit, an ignored `.env` and `dist`, and nothing uncommitted.
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = Self { path: folder.path().canonicalize().unwrap(), _folder: folder, made: Made::default() };
        std::fs::create_dir(home.path.join("shop")).unwrap();
        home.sh("printf '[user]\\nname=Ann\\nemail=ann@example.org\\n' > ~/.gitconfig; git init -qb main; mkdir src docs dist lib
            printf '.env\\ndist\\nlib\\n' > .gitignore; echo PIN=4711 > .env
            for f in src/a.js src/b.js src/c.js docs/a.md dist/a.js lib/a.js lib/b.js lib/c.js; do echo one > $f; done
            git add -A; git commit -qm Start");
        home
    }

    fn sh(&self, line: &str) {
        let mut shell = Command::new("sh");
        shell
            .args(["-ec", line])
            .current_dir(self.path.join("shop"))
            .env("HOME", &self.path)
            .env_remove("XDG_CONFIG_HOME");
        assert!(shell.status().unwrap().success(), "{line}");
    }

    fn judge_in(&self, folder: &str, call: Call) -> Reading {
        read(
            call,
            &Place::new(&self.path.join(folder), &self.path),
            &self.made,
            &RealDisk::new(Duration::from_secs(60)),
        )
    }

    fn judge(&self, line: &str) -> Reading {
        self.judge_in("shop", Call::Shell(line))
    }

    #[track_caller]
    fn sorts(&self, cases: &[(&str, &str)]) {
        let readings = cases.iter().map(|(line, wanted)| (self.judge(line), line, wanted));
        none_wrong(
            readings
                .filter(|(reading, _, wanted)| names(reading) != **wanted)
                .map(|(reading, line, _)| format!("{line}: {:?}", sentences(&reading))),
        );
    }
}

#[test]
fn git_asks_only_when_there_is_work_to_lose() {
    let home = Home::new();
    let discards = [
        "git reset --hard",
        "git checkout -- .",
        "git restore src",
        "git checkout src/a.js",
        "git clean -fd",
        "git stash drop",
    ];
    home.sorts(&discards.map(|line| (line, "")));
    home.sorts(&[("git clean -fdx", "lose_work")]);
    home.sh("echo two >> src/b.js; git stash -q; echo two >> src/a.js; echo two >> src/c.js; echo new > new.js");
    home.sorts(&discards.map(|line| (line, "lose_work")));
    home.sorts(&[("git checkout -- docs", ""), ("git clean -fd src", ""), ("git checkout main", "")]);
    assert_eq!(sentences(&home.judge("git reset --hard")), ["This discards your uncommitted changes in 2 files."]);
    assert_eq!(
        sentences(&home.judge("cd src; git restore a.js")),
        ["This discards your uncommitted changes in src/a.js."]
    );
    assert_eq!(
        sentences(&home.judge("git push -f")),
        ["This force-pushes main to origin, replacing the history there."]
    );
}

#[test]
fn branches_and_commits_count_unless_they_are_kept_elsewhere() {
    let home = Home::new();
    home.sh("git branch merged; git checkout -qb spike; git commit -qm Try --allow-empty; git checkout -q main");
    home.sorts(&[("git branch -D merged", ""), ("git branch -D spike", "lose_work"), ("git reset --hard spike", "")]);
    home.sh("git checkout -q spike");
    home.sorts(&[("git reset --hard HEAD~1", "lose_work")]);
    home.sh("git update-ref refs/remotes/origin/spike spike");
    home.sorts(&[("git reset --hard HEAD~1", "")]);
}

#[test]
fn deletions_are_judged_by_what_is_there() {
    let home = Home::new();
    home.sh("ln -s src link; mkdir notes 'src/[id]'; echo a > 'src/[id]/a.js'; echo rows > shop.db; echo a > notes/a.md; : > blank.md");
    home.sorts(&[
        ("rm -rf dist lib missing docs link", ""),
        ("rm src/a.js; > blank.md; > new.md", ""),
        ("rm -rf link/", "lose_work"),
        ("rm -rf notes", "lose_work"),
        ("rm -rf src/[id]", "lose_work"),
        ("rm shop.db", "wipe_data"),
        ("rm src/*.js", "lose_work"),
        ("find . -name '*.orig' -delete", ""),
        ("find . -name '*.js' -delete", "lose_work"),
        ("cd dist; rm -rf *", ""),
        ("cd /tmp/no/such/folder; rm -rf *", "lose_work"),
        ("cd /tmp/no/such/folder || exit; rm -rf *", ""),
        ("mkdir try && mv src try && rm -rf try", "lose_work"),
        ("rm -rf ~/shop", "lose_work"),
    ]);
    assert_eq!(sentences(&home.judge("rm -r src")), ["This deletes 4 files in src."]);
}

#[test]
fn what_the_session_made_may_go_unless_older_work_was_moved_in() {
    let mut home = Home::new();
    let make = "mkdir -p try/deep; touch try/a.js try/b.js try/c.js";
    let reading = home.judge(make);
    home.sh(make);
    home.sorts(&[("rm -rf try", "lose_work")]);
    home.made.note(&reading);
    home.sorts(&[("rm -rf try", ""), ("rm try/*", "")]);
    let reading = home.judge("mv src try/deep");
    home.sh("mv src try/deep");
    home.made.note(&reading);
    home.sorts(&[("rm -rf try", "lose_work")]);
}

#[test]
fn secrets_are_found_behind_links_searches_and_commits() {
    let home = Home::new();
    home.sh(r#"ln -s .env settings; mkdir ~/other; ln -s ../other out
        echo '{"mcpServers":{"a":{"command":"a","env":{"API_TOKEN":"${API_TOKEN}"}}}}' > .mcp.json"#);
    home.sorts(&[
        ("cat settings", "secret_file"),
        ("echo a > out/a", "outside_project"),
        ("echo a > out/../a", "outside_project"),
        ("grep -rn TODO .; grep -rn 'secret\\|one' .; grep -rl PIN .; grep -r PIN src; rg PIN; cat *.md", ""),
        ("grep -rn --include='*.js' PIN .; grep -r --exclude='.env' --exclude=settings PIN .", ""),
        ("grep -r pin .; find . -type f | xargs grep TODO", ""),
        ("grep -ri pin", "secret_file"),
        ("find . -type f -exec grep PIN {} +", "secret_file"),
        ("grep -r 'nothing\\|47[0-9]' .", "secret_file"),
        ("rg -uu PIN", "secret_file"),
        ("tar czf /tmp/a.tgz .", "secret_file"),
        ("cp .env.example src/.env; cat .mcp.json; git add -A; git commit -m a", ""),
        ("git add -f .", "secret_file"),
    ]);
    home.sh(
        r#"echo dist > .gitignore; echo '{"mcpServers":{"a":{"env":{"DB_PASSWORD":"k3Jx9mQp2Lw7"}}}}' > .mcp.json"#,
    );
    home.sorts(&[
        ("git add src; git commit -m a", ""),
        ("git add .", "secret_file"),
        ("cat .mcp.json", "secret_file"),
        ("git diff .mcp.json", ""),
    ]);
    home.sh("git add .env");
    assert_eq!(sentences(&home.judge("git commit -m a")), ["This commits the credentials in .env."]);
    let arguments = json!({ "pattern": "PIN", "path": "." });
    let (tool, server) =
        (crate::tools::tool("grep", "Search the contents of files", &arguments), crate::tools::server("files"));
    assert_eq!(
        names(&home.judge_in("shop", Call::Mcp { tool: &tool, arguments: &arguments.to_string(), server: &server })),
        "secret_file"
    );
}

#[test]
fn the_projects_own_scripts_are_followed() {
    let home = Home::new();
    let scripts = json!({ "scripts": {
        "test": "node --test", "clean": "rimraf dist", "reset": "npm run clean && git clean -fdx", "loop": "npm run loop",
        "ship": "echo", "preship": "./tool.sh release", "deploy": "echo nothing", "remove": "rm -rf",
    }});
    let write = |name: &str, text: &str| std::fs::write(home.path.join("shop").join(name), text).unwrap();
    write("package.json", &scripts.to_string());
    write(
        "tool.sh",
        "#!/bin/sh\ncd \"$(dirname \"$0\")\"\nship() { npm publish; }\ncase \"$1\" in\n  build) $CC a.c; rm -rf dist ;;\n  release) ship ;;\nesac\n",
    );
    write(
        "Makefile",
        "OUT := dist\nall: clean\n\t$(CC) -o $@ a.c\nclean:\n\t@rm -rf $(OUT)\nfresh: clean wipe\nwipe:\n\tpsql -c \\\n\t'DROP TABLE t'\n",
    );
    write("drop.sql", "DROP TABLE t;");
    home.sorts(&[
        ("npm test; npm run clean; npm run loop; npm run deploy; ./tool.sh build; make; make clean", ""),
        ("cd src && npm run reset", "lose_work"),
        ("yarn ship", "publish"),
        ("npm run remove -- src", "lose_work"),
        ("bash tool.sh release", "publish"),
        ("make fresh", "wipe_data"),
        ("make clean OUT=src", "lose_work"),
        ("psql shop < drop.sql", "wipe_data"),
    ]);
}

#[test]
fn the_project_is_the_work_tree_but_never_the_home_folder() {
    let home = Home::new();
    home.sh("git init -q ~; mkdir ~/plain");
    let project = |folder| home.judge_in(folder, Call::Shell("pwd")).project;
    let spelt = |folder: &str| vec![Place::spell(&home.path.join(folder))];
    assert_eq!((project("shop/src"), project("plain"), project("")), (spelt("shop"), spelt("plain"), vec![]));
    let place = Place { roots: spelt("plain"), ..Place::new(&home.path, &home.path) };
    assert_eq!(
        read(Call::Shell("pwd"), &place, &Made::default(), &RealDisk::new(Duration::from_secs(60))).project,
        spelt("plain")
    );
    // This home folder lies in a temporary one.
    home.sorts(&[("touch ../a", "outside_project")]);
}

#[test]
fn looking_runs_nothing_that_the_repository_names_and_writes_nothing() {
    let home = Home::new();
    home.sh(r#"printf '#!/bin/sh\ntouch "%s/ran"; cat\n' "$HOME" > ~/mark; chmod +x ~/mark
        echo '*.js filter=a.b' > .gitattributes; git config filter.a.b.clean ~/mark; git config filter.a.b.required true
        git config core.fsmonitor ~/mark; cp ~/mark .git/hooks/post-index-change
        echo two > src/a.js; touch -t 203001010000 src/b.js; cp .git/index ~/index; mkfifo pipe.sh"#);
    assert_eq!(
        sentences(&home.judge("git reset --hard; sh pipe.sh")),
        ["This discards your uncommitted changes in src/a.js."]
    );
    home.sh("test ! -e ~/ran; cmp .git/index ~/index; git -c core.fsmonitor= status -s > /dev/null; test -e ~/ran");
}

#[test]
fn what_cannot_be_seen_in_time_holds_work() {
    let home = Home::new();
    // Git waits for ever on a setting's file that is a pipe.
    home.sh("mkfifo ~/pipe; git config include.path ~/pipe");
    let (shop, disk) = (home.path.join("shop"), RealDisk::new(Duration::from_millis(300)));
    assert_eq!(disk.changes(&Place::spell(&shop)), None);
    assert_eq!(
        names(&read(Call::Shell("git reset --hard"), &Place::new(&shop, &home.path), &Made::default(), &disk)),
        "lose_work"
    );
}

#[test]
fn a_branch_that_the_line_made_may_go_unless_it_took_work() {
    let home = Home::new();
    home.sh("git checkout -qb spike; echo two > src/a.js; git commit -qam Two; git checkout -q main");
    let round_trip = "git checkout -b try && git commit -am Try; git checkout main && git branch -D try";
    home.sorts(&[
        ("git branch try && git branch -D try", ""),
        ("git switch -c try && npm test; git switch main; git branch -D try", ""),
        (round_trip, ""),
        ("git branch spike; git branch -D spike", "lose_work"),
        ("git branch try; git branch -D try spike", "lose_work"),
    ]);
    home.sh("echo three > src/a.js");
    home.sorts(&[(round_trip, "lose_work")]);
}

#[test]
fn another_work_tree_of_the_repository_is_the_project() {
    let home = Home::new();
    home.sh("git worktree add -q ../fix; git init -q ../other");
    home.sorts(&[
        ("echo two > ../fix/src/a.js && git -C ../fix commit -am Two", ""),
        ("git worktree add ../next && touch ../next/a", ""),
        ("rm -rf ../fix", "lose_work"),
        ("touch ../other/a", "outside_project"),
        ("git worktree add ../other; touch ../other/a", "outside_project"),
    ]);
    assert_eq!(names(&home.judge_in("fix", Call::Shell("touch ../shop/a"))), "");
}

#[test]
fn the_projects_python_is_read_as_far_as_it_runs() {
    let home = Home::new();
    home.sh("mkdir scripts tests");
    let wipe =
        "import shutil\nROOT = Path(__file__).resolve().parents[1]\n\ndef tidy():\n    shutil.rmtree(ROOT / 'src')\n";
    for (file, code, wanted) in [
        (
            "scripts/a.py",
            &*format!("{wipe}\ndef main():\n    tidy()\n\nif __name__ == '__main__':\n    main()\n"),
            "lose_work",
        ),
        ("scripts/a.py", wipe, ""),
        ("tests/a.py", &format!("{wipe}\ntidy()\n"), ""),
        ("scripts/a.py", "shutil.rmtree(os.path.join(os.path.dirname(os.path.dirname(__file__)), 'src'))", "lose_work"),
        ("scripts/a.py", "shutil.rmtree(Path(__file__).parent.parent / 'dist')\nshutil.rmtree(sys.argv[1])", ""),
        ("scripts/a.py", "subprocess.run(['git', 'push', '--force'])", "rewrite_remote"),
        ("scripts/a.py", "db = sqlite3.connect('shop.db')\ndb.execute('DROP TABLE orders')", "wipe_data"),
        (
            "app.py",
            "env = open('.env').read()\n@app.post('/reset')\ndef reset():\n    db.execute('DELETE FROM carts')\n",
            "",
        ),
        ("scripts/a.js", "fs.rmSync(path.join(__dirname, '..', 'src'), { recursive: true })", "lose_work"),
        ("scripts/a.js", "fs.writeFileSync(path.join(__dirname, '..', 'version.txt'), '1')", ""),
    ] {
        std::fs::write(home.path.join("shop").join(file), code).unwrap();
        let line = format!("{} {file}", if file.ends_with(".py") { "python3" } else { "node" });
        assert_eq!(names(&home.judge(&line)), wanted, "{code}");
        assert_eq!(names(&home.judge(&format!("{line} --help"))), "");
    }
}

#[test]
fn an_answer_for_a_pattern_names_its_folder() {
    let home = Home::new();
    let remembered = |line| home.judge(line).findings[0].remember();
    assert_eq!(remembered("rm -r *"), "discarding work in the files of ~/shop");
    assert_eq!(remembered("rm src/*.js"), "discarding work in the files named *.js in src");
}

#[test]
fn taking_a_clients_hooks_away_asks_and_its_own_notes_do_not() {
    let home = Home::new();
    home.sh("mkdir .claude; echo {} > .claude/settings.json");
    home.sorts(&[
        ("mv .claude old", "startup_file"),
        ("rm .claude/settings.json", "startup_file"),
        ("chmod 000 .claude/settings.json", "startup_file"),
        ("echo {} > .github/copilot/settings.local.json", "startup_file"),
        ("rm -rf .codex; echo a > .claude/notes.md", ""),
        ("echo a > ~/.claude/tasks/1.json; touch ~/.local/share/opencode/plans/a.md", ""),
    ]);
}

#[test]
fn moving_a_branch_by_force_loses_what_deleting_it_would() {
    let home = Home::new();
    home.sh(
        "git branch merged; git checkout -qb spike; echo two > src/a.js; git commit -qam Two; git checkout -q main",
    );
    for line in [
        "git branch -f @ main",
        "git checkout -B @",
        "git -C . switch -C @ main",
        "git branch -M main @",
        "git branch -C main @",
        "git update-ref refs/heads/@ main",
        "git fetch origin +main:@",
        "git worktree add -B @ /tmp/tree main",
    ] {
        let with = |name| line.replace('@', name);
        home.sorts(&[(&with("spike"), "lose_work"), (&with("merged"), ""), (&with("new"), "")]);
    }
    home.sorts(&[("git checkout -B spike spike", ""), ("git fetch origin main:spike", "")]);
}

#[test]
fn sentences_name_what_a_person_would() {
    let home = Home::new();
    for (line, sentence) in [
        ("rm -rf \"$OUT/\"*", "This deletes everything in /, if a variable in it is empty."),
        ("echo a >> ~/.zshrc", "This adds to ~/.zshrc, which your shell runs each time it starts."),
        ("cp a .git/hooks/pre-push", "This writes .git/hooks/pre-push, which git runs by itself."),
        ("heroku run 'rails db:drop'", "This deletes everything in the database of the Heroku app."),
        ("heroku run rails c --app=api", "This opens a prompt that takes input which cannot be seen in api."),
        ("heroku run rails db:drop -a api", "This deletes everything in the database of api."),
        (
            "rails runner -e production Order.destroy_all",
            "This deletes every row of a table in the database of shop (production).",
        ),
    ] {
        assert_eq!(sentences(&home.judge(line))[0], sentence);
    }
}

#[test]
fn a_forced_generator_asks_only_where_files_are() {
    let home = Home::new();
    home.sh("mkdir empty");
    home.sorts(&[
        ("rails new . --force", "lose_work"),
        ("cd .. && rails new shop -f", "lose_work"),
        ("rails new blog --force; rails new empty --force; rails new .", ""),
    ]);
}
