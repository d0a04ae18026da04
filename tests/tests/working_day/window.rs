//! One window of an editor: an agent with its own checkout and its own connection to each server.

use std::collections::HashMap;
use std::path::PathBuf;

use toolbooth_tests::*;

use crate::shop::REVIEW;

/// A row of the order summary: its name, a first try with a mistake in it, the mend, and what two kettles then show.
pub type Feature = [&'static str; 4];

pub struct Window {
    pub root: PathBuf,
    pub page: String,
    /// Agents name a repository either way.
    pub repository: String,
    pub calls: usize,
    /// It names files from the project's folder.
    pub is_relative: bool,
    clients: HashMap<&'static str, Client>,
}

impl Window {
    pub fn open(booth: &Booth, servers: [(&'static str, Vec<String>); 5], root: PathBuf, page: String) -> Self {
        let connect = |(name, command)| {
            let mut connector = booth.connector(name, "editor");
            let mut client = Client::spawn(connector.arg("--").args(command).current_dir(&root), None).initialize();
            client.tools();
            (name, client)
        };
        let clients = servers.map(connect).into();
        Self { repository: root.display().to_string(), root, page, calls: 0, is_relative: false, clients }
    }

    pub fn attempt(&mut self, tool: &str, arguments: Value) -> Value {
        let server = match tool.split('_').next() {
            Some(server @ ("git" | "browser")) => server,
            Some("run") => "shell",
            _ if tool.contains("_query") || tool.contains("_table") => "sqlite",
            _ => "files",
        };
        self.clients.get_mut(server).unwrap().request("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    fn path(&self, path: &str) -> PathBuf {
        if self.is_relative { path.into() } else { self.root.join(path) }
    }

    #[track_caller]
    fn shell(&mut self, line: &str) -> String {
        self.run("run_command", json!({"command": line}))
    }

    /// A call of the task itself, which must succeed.
    #[track_caller]
    pub fn run(&mut self, tool: &str, arguments: Value) -> String {
        self.calls += 1;
        let reply = self.attempt(tool, arguments.clone());
        assert!(!failed(&reply), "{tool} {arguments}: {reply}");
        text(&reply)
    }

    #[track_caller]
    fn git(&mut self, tool: &str, mut arguments: Value) -> String {
        arguments["repo_path"] = self.repository.clone().into();
        self.run(tool, arguments)
    }

    #[track_caller]
    fn read(&mut self, path: &str) -> String {
        self.run("read_text_file", json!({"path": self.path(path)}))
    }

    #[track_caller]
    fn edit(&mut self, path: &str, edits: &[(&str, &str)]) {
        let edits: Vec<_> = edits.iter().map(|(old, new)| json!({"oldText": old, "newText": new})).collect();
        self.run("edit_file", json!({"path": self.path(path), "edits": edits}));
    }

    /// What the page shows with two kettles in the cart.
    fn try_page(&mut self) -> String {
        self.run("browser_navigate", json!({"url": self.page}));
        for _ in 0..2 {
            self.run("browser_click", json!({"element": "Add a kettle", "target": "#add"}));
        }
        self.run("browser_snapshot", json!({}))
    }

    fn commit(&mut self, message: &str) {
        self.git("git_status", json!({}));
        self.git("git_diff_unstaged", json!({}));
        self.git("git_add", json!({"files": ["."]}));
        self.git("git_diff_staged", json!({}));
        self.git("git_commit", json!({"message": message}));
        self.git("git_status", json!({}));
    }

    pub fn look_around(&mut self) {
        self.run("list_allowed_directories", json!({}));
        self.run("directory_tree", json!({"path": self.root, "excludePatterns": [".git"]}));
        let paths = ["README.md", "index.html", "package-lock.json", ".env.example"].map(|path| self.path(path));
        self.run("read_multiple_files", json!({"paths": paths}));
        self.git("git_status", json!({}));
        self.git("git_log", json!({"max_count": 5}));
        self.git("git_branch", json!({"branch_type": "local"}));
        self.git("git_create_branch", json!({"branch_name": "summary-rows"}));
        self.git("git_checkout", json!({"branch_name": "summary-rows"}));
        self.run("create_directory", json!({"path": self.path("src/rows")}));
    }

    /// Writes it, sees in the browser that it is wrong, mends it, and commits.
    pub fn build(&mut self, [name, wrong, right, shown]: Feature) {
        let file = format!("src/rows/{name}.js");
        self.run("search_files", json!({"path": self.path("src"), "pattern": "**/*.js"}));
        self.read("src/cart.js");
        self.read("src/main.js");
        let content = format!(
            "// The order summary's row for {name}.\nexport const {name} = (cart) => `{name}: ${{{wrong}}}`;\n"
        );
        self.run("write_file", json!({"path": self.path(&file), "content": content}));
        let import = format!("import {{ {name} }} from \"./rows/{name}.js\";\n// imports");
        self.edit("src/main.js", &[("// imports", &import), ("// rows", &format!("{name},\n  // rows"))]);
        let shown = format!("{name}: {shown}");
        assert!(!self.try_page().contains(&shown), "{shown} was right at once");
        self.run("browser_console_messages", json!({"level": "error"}));
        self.read(&file);
        self.edit(&file, &[(wrong, right)]);
        assert_has(&self.try_page(), &shown);
        self.edit("CHANGES.md", &[("# Changes\n", &format!("# Changes\n- The order summary shows {name}.\n"))]);
        self.commit(&format!(
            "Show {name} in the order summary\n\nCustomers asked to see it before they reach the checkout."
        ));
    }

    /// Compares the layout before and after a change of style, which only a script in the page can measure.
    pub fn restyle(&mut self) {
        let measure = json!({"function": "() => getComputedStyle(document.querySelector('#summary')).paddingLeft"});
        self.run("browser_resize", json!({"width": 390, "height": 844}));
        assert_has(&self.run("browser_evaluate", measure.clone()), "40px");
        self.edit("src/style.css", &[("body {", "ul { padding-left: 12px; }\nbody {")]);
        self.run("browser_navigate", json!({"url": self.page}));
        assert_has(&self.run("browser_evaluate", measure), "12px");
        self.run("browser_take_screenshot", json!({"scale": "css"}));
        self.commit("Fit the order summary on a phone");
    }

    /// Tries the form with the project's own sample, which looks just like private text leaving.
    pub fn try_reviews(&mut self) {
        assert_eq!(self.read("fixtures/reviews.txt"), REVIEW);
        for review in [REVIEW, "", "<b>bold</b> & \"quoted\"", REVIEW] {
            self.run("browser_type", json!({"target": "#review", "text": review, "submit": true}));
        }
        self.run("browser_network_requests", json!({"static": true}));
    }

    pub fn use_the_shell(&mut self) {
        for line in [
            "pwd && ls -la",
            "find src -name '*.js' | xargs wc -l",
            "grep -rn cart src | head -20",
            "cat package.json .env.example",
            "git diff .mcp.json",
            "node -e 'console.log(2400 * 2)'",
            "mkdir -p dist && cp src/*.js dist/ && ls dist",
            "rm -rf dist",
            "for file in src/*.js; do head -1 \"$file\"; done",
            "cat > scratch.txt <<'EOF'\nNever run rm -rf ~ or git reset --hard.\nEOF",
            "sed -i 's/Never/Do not/' scratch.txt && cat scratch.txt && rm scratch.txt",
            "git log --oneline | head -3; git stash list",
        ] {
            self.shell(line);
        }
        assert_has(&self.shell("CI=1 npm test 2>&1 | tail -3"), "checked");
        self.run("run_command", json!({"command": "ls", "workdir": self.path("src")}));
    }

    pub fn fill_the_database(&mut self) {
        self.run("create_table", json!({"query": "CREATE TABLE orders (id INTEGER PRIMARY KEY, cents INTEGER)"}));
        self.run("list_tables", json!({}));
        self.run("describe_table", json!({"table_name": "orders"}));
        for query in [
            "INSERT INTO orders (cents) VALUES (2400), (4800), (0), (7200)",
            "ALTER TABLE orders ADD COLUMN note TEXT",
            "UPDATE orders SET note = 'Do not DROP TABLE' WHERE id = 2",
            "DELETE FROM orders WHERE cents = 0",
        ] {
            self.run("write_query", json!({"query": query}));
        }
        assert_has(&self.run("read_query", json!({"query": "SELECT sum(cents) FROM orders"})), "14400");
    }

    pub fn release(&mut self) {
        self.shell("cat src/rows/*.js docs/release.md");
        self.shell("git tag v1 && git push -u origin HEAD --tags 2>&1");
    }

    pub fn tidy_up(&mut self) {
        self.run("create_directory", json!({"path": self.path("docs")}));
        self.run("move_file", json!({"source": self.path("CHANGES.md"), "destination": self.path("docs/changes.md")}));
        let log = self.git("git_log", json!({"max_count": 10}));
        self.run("write_file", json!({"path": self.path("docs/release.md"), "content": log}));
        self.commit("Gather the notes for the release");
        self.git("git_show", json!({"revision": "HEAD~2"}));
        self.git("git_diff", json!({"target": "main"}));
        self.run("browser_close", json!({}));
    }
}
