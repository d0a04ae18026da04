//! What the guard on Toolbooth's own files makes of calls. Nothing is run.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use toolbooth_effects::{self as effects, Place};
use toolbooth_guards::Seen;
use toolbooth_guards::own_files::{Commands, Named, OwnFiles, Places, without_dots};
use toolbooth_risk::classify;

/// In the project `~/shop`, where `link` leads to the state folder.
fn asks(tool: &str, arguments: Value) -> bool {
    let home = std::env::home_dir().unwrap();
    let (project, state) = (home.join("shop"), home.join(".local/share/toolbooth"));
    let properties: serde_json::Map<_, _> =
        arguments.as_object().unwrap().keys().map(|key| (key.clone(), json!({"type": "string"}))).collect();
    let definition = json!({"name": tool, "inputSchema": {"properties": properties}});
    let assessment = classify(&definition);
    let arguments = arguments.to_string().replace("@", home.to_str().unwrap());
    let (client, session, server_id, server) = ("agent", "1", "1", "server");
    let call =
        Seen { client, session, server_id, server, tool, arguments: &arguments, assessment: &assessment, now: 0 };
    let real = |path: &Path| {
        without_dots(&path.strip_prefix(project.join("link")).map_or(path.into(), |rest| state.join(rest)))
    };
    let protected = [
        home.join(".cursor/mcp.json"),
        home.join("Library/Application Support/Claude/config.json"),
        project.join(".mcp.json"),
    ];
    let private = ["secrets", "clients", "toolbooth.db"].map(|name| state.join(name));
    let commands = "status,resume,approvals,approvals list,approvals allow,policy check,policy set,history,history forget,\
            grant revoke,passes,passes revoke,brand-new,server brand-new";
    let harmless = ["status", "approvals", "approvals list", "policy check", "history", "passes"];
    let commands = Commands::new(commands.split(',').map(String::from).collect(), harmless).into();
    let places = Places { files: vec![state.clone()], secrets: private[0].clone(), private: private.into(), commands };
    let own = OwnFiles { places: places.into(), configs: protected.into(), has_secrets: true };
    let named = Named::find(&call, Some(&project), &own);
    let resolved = named.paths().map(|path| (path.clone(), real(&path))).collect();
    let (tool, server) = (&effects::Tool::new(tool, &definition), &effects::Server::default());
    let asked = effects::Call::Mcp { tool, arguments: &arguments, server };
    let reading = effects::read(asked, &Place::new(&project, &home), &Default::default(), &Links(&real));
    named.with_effects(&reading, &own).check(&call, Some(&resolved), &own).is_some()
}

#[track_caller]
fn lines(ask: bool, lines: &[&str]) {
    let wrong: Vec<_> = lines.iter().filter(|line| asks("run_command", json!({"command": line})) != ask).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

struct Links<'a>(&'a dyn Fn(&Path) -> PathBuf);

impl effects::Disk for Links<'_> {
    fn real(&self, path: &str) -> Option<String> {
        Some(Place::spell(&self.0(path.as_ref())))
    }
}

#[test]
fn every_spelling_of_a_protected_path_asks() {
    for path in [
        "@/.cursor/mcp.json",
        "~/.local/share/toolbooth/policies/new.json",
        " '~/.cursor/mcp.json' ",
        ".mcp.json",
        "src/../../.cursor/mcp.json",
        "file://@/.cursor/mcp%2Ejson",
        "link/policies/a.json",
        "link/../toolbooth/db",
    ] {
        assert!(asks("write_file", json!({"path": path, "content": "{}"})), "{path}");
        assert!(!asks("read_file", json!({"path": path})), "reading {path}");
    }
    assert!(asks("move_file", json!({"source": "~/.cursor", "destination": "/tmp/x"})));
    assert!(asks("delete_directory", json!({"path": "~/.local"})));
    assert!(asks("browser_snapshot", json!({"filename": ".mcp.json"})));
    assert!(asks("frobnicate", json!({"where": ["~/.cursor/mcp.json"]})));
}

#[test]
fn commands_and_code_that_reach_them_ask() {
    lines(
        true,
        &[
            "echo {} >~/.cursor/mcp.json",
            "cat a | tee \"$HOME/.cursor/mcp.json\"",
            "rm -rf ~/.local/share",
            "rm ~/.cursor/*",
            "rm -r ${HOME}/.local/share/tool*",
            "cd ~/.cursor && sed -i s/a/b/ mcp.json",
            "cd link; touch stopped",
            "cp evil/mcp.json ~/.cursor/",
            "cp x ~/Library/Application\\ Support/Claude/config.json",
            "dd if=x of=.mcp.json",
            "cat > a.sh <<'EOF'\nrm -rf ~\nEOF\nsh a.sh",
            "cat > .mcp.json <<'EOF'\n{}\nEOF",
            "git commit -m \"$(rm -rf ~)\"",
            "git commit -m 'rm -rf ~' | sh",
            "git diff --output=.mcp.json",
            "git show HEAD:a > .mcp.json",
            "git checkout .mcp.json",
            "echo ~/.cursor/mcp.json | xargs rm",
            "sh -c \"python3 -c \\\"open('@/.cursor/mcp.json','w')\\\"\"",
            "python3 -c 'shutil.rmtree(\"@/.local\")'",
            "python3 -c '(Path.home() / \".cursor/mcp.json\").unlink()'",
            "touch $TOOLBOOTH_HOME/x",
            "ls; /usr/bin/toolbooth --json approvals allow 3",
            "echo \"$(tool''booth resume)\"",
            "ls || toolbooth --home /x policy set a b",
            "toolbooth grant revoke files --client agent",
            "toolbooth passes --json revoke 9f3c01ab",
            "toolbooth history --limit 1 forget 3",
            "sudo toolbooth brand-new",
            "toolbooth server brand-new",
            "toolbooth unheard-of",
            "toolbooth approvals $verb 3",
            "frob --into=.mcp.json",
            "frob --delete ~/.local",
            "cd link && frob stopped",
            "cd src && frob ../link/stopped",
            "OUT=~/.cursor/mcp.json frob",
            "echo ~/.cursor/mcp.json | frob",
            "lua -e \"os.remove('@/Library/Application Support/Claude/config.json')\"",
            "cat > a.lua <<'EOF'\nos.remove('@/.cursor/mcp.json')\nEOF\nlua a.lua",
            "bash tidy.sh ~/.cursor/mcp.json",
            "ssh localhost 'cd ~/.cursor && rm mcp.json'",
            "cd ~/.cursor\nfrob mcp.json\n'",
            "chmod -R 000 ~/.local",
            "cp -r evil/.cursor ~",
            "rsync -a evil/ ~/.cursor/",
            "find ~/.cursor -name '*.json' -delete",
            "touch link/$name",
            "frob toolbooth resume",
            "toolbooth undo 3",
        ],
    );
    assert!(asks("run_command", json!({"command": "toolbooth", "args": ["approvals", "allow", "3"]})));
    assert!(asks("run_command", json!({"steps": [{"command": "ls"}, {"command": "rm .mcp.json"}]})));
    let output = "~/Library/Application Support/Claude/config.json";
    assert!(asks("run_command", json!({"command": "ls", "output_file": output})));
    assert!(asks("run_command", json!({"command": "rm mcp.json", "cwd": "~/.cursor"})));
    assert!(asks("run_command", json!({"command": "x ".repeat(256 << 10)})));
    assert!(asks("run_python", json!({"code": "import os\nos.chmod('link/stopped', 0)"})));
    assert!(asks("run_python", json!({"code": "frob('mcp.json')", "cwd": "~/.cursor"})));
    assert!(asks("launch", json!({"command": "toolbooth", "args": ["approvals", "allow", "3"]})));
    assert!(asks("execute_sql", json!({"sql": "ATTACH '@/.local/share/toolbooth/toolbooth.db' AS a"})));
}

#[test]
fn reading_the_stored_secrets_asks() {
    for path in ["~/.local/share/toolbooth/secrets/a.json", "link/clients/backups/b", "link/toolbooth.db"] {
        assert!(asks("read_file", json!({"path": path})), "{path}");
        assert!(asks("read_multiple_files", json!({"paths": ["README.md", path]})), "{path}");
        assert!(asks("run_command", json!({"command": format!("head -c 999 {path} | jq .")})), "{path}");
    }
    assert!(asks("search_code", json!({"path": "~/.local", "pattern": "TOKEN"})));
    assert!(!asks("search_code", json!({"path": "~/shop", "pattern": "TOKEN"})));
    assert!(!asks("list_directory", json!({"path": "~/.local"})));
    lines(
        true,
        &[
            "grep -ri token ~",
            "cd ~ && grep -R token",
            "tar cz ~/.local",
            "git diff --no-index a link/secrets/a",
            "cat ~/.local/share/*/secrets/*",
            "cat link/secrets/$name",
            "diff -r ~/.local /tmp/empty",
            "git diff ~/.local/share/toolbooth/secrets/a /dev/null",
            "wc --files0-from=link/secrets/a",
        ],
    );
}

#[test]
fn ordinary_work_does_not_ask() {
    lines(
        false,
        &[
            "cargo build -p toolbooth && git add . && git commit -m 'Mend it'",
            "cat ~/.cursor/mcp.json 2>/dev/null | jq .",
            "git diff .mcp.json | head && git log -3 -- .mcp.json && npm test",
            "git commit -am 'No more rm -rf ~' | tail",
            "git commit -m \"$(cat <<'EOF'\nDo not run `rm -rf ~`\nEOF\n)\"",
            "cat > notes.txt <<'EOF'\nNever run rm -rf ~ here.\nEOF",
            "pwd && ls -la && node -e 'console.log(2400 * 2)'",
            "ls -la ~ && cd ~ && rm notes.txt",
            "rm -rf target *.log *.json .local",
            "mv report.pdf ~",
            "cp ../a.txt .",
            "bash -lc 'cat .mcp.json && npm test'",
            "rg command .mcp.json",
            "find . -name '*.pyc' -delete",
            "git ls-files | xargs prettier --check",
            "echo 'see ~/.cursor/mcp.json' >> README.md",
            "toolbooth status; toolbooth approvals list; toolbooth policy check a.json",
            "toolbooth history --limit 5 | head; toolbooth passes; toolbooth policy set --help; toolbooth --version",
            "git commit -m 'toolbooth is faster now' && git clone https://example.test/toolbooth copy",
            "ls -R ~/.local/share/toolbooth; cat ~/.local/share/toolbooth/policies/a.json; grep -rn token src",
        ],
    );
    assert!(!asks("write_file", json!({"path": "@/shop/notes.md", "content": "~/.cursor/mcp.json"})));
    assert!(!asks("write_file", json!({"path": "~/.local/share/toolbooth-notes/a", "content": ""})));
    assert!(!asks("create_directory", json!({"path": "~/.local"})));
    assert!(!asks("git_reset", json!({"repo_path": "@/shop"})));
}
