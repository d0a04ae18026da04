//! The common calls that delete, write, read or run something, in a few lines of Python, JavaScript, Ruby and the like.
//!
//! This reads strings, names and brackets, and no grammar. It finds what an agent writes without guile.

use std::collections::HashMap;

use super::inline_tokens::Token::{self, Name, Sign, Text};
use super::inline_tokens::{Values, WINDOW, arguments, tokens};
use crate::Hazard;
use crate::files::Touch;
use crate::names::among;
use crate::reader::Reader;
use crate::shell::Stream;
use crate::sql::Database;
use crate::word::{DOWNLOADED, UNKNOWN, Word};

impl Reader<'_> {
    pub fn inline_code(&mut self, code: &str) {
        self.code_in(code, None, self.project_database());
    }

    /// `file` is the one that holds it, and `database` the one that it reaches unless it names another.
    pub(super) fn code_in(&mut self, code: &str, file: Option<&str>, mut database: Database) {
        self.out.only_reads = false;
        if code.trim_start().starts_with(DOWNLOADED) {
            return self.runs_download();
        }
        let tokens = if self.spend(code.len() * 2) { tokens(code) } else { Vec::new() };
        let mut values = Values { names: HashMap::new(), home: self.home().into() };
        if let Some(file) = file {
            let folder = crate::path::parent(file).unwrap_or(file);
            values.names.extend([("__file__", file.into()), ("__filename", file.into()), ("__dirname", folder.into())]);
        }
        // In `[remove(f) for f in files]` the name is used before it is given.
        for (at, window) in tokens.windows(3).enumerate() {
            if let [Name("for"), Name(name), Name("in")] = window {
                values.names.insert(name, values.of(arguments(&tokens[at + 3..], true)[0]));
            }
        }
        for (at, token) in tokens.iter().enumerate() {
            let Name(name) = *token else { continue };
            if !self.spend(1) {
                return;
            }
            let (before, after) = (&tokens[at.saturating_sub(WINDOW)..at], &tokens[at + 1..]);
            match after {
                [Sign('='), Sign('=' | '>'), ..] => {}
                [Sign('=') | Name("in" | "of"), right @ ..]
                    if !matches!(before.last(), Some(Sign('.' | '(' | ','))) =>
                {
                    let right = arguments(right, true)[0];
                    let value = values.of(right.split(|token| *token == Sign(':')).next().unwrap_or(right));
                    self.spend(value.len());
                    values.names.insert(name, value);
                }
                _ if matches!(name, "delete_all" | "destroy_all" | "update_all") && is_unfiltered(before, after) => {
                    let verb = if name == "update_all" { "changes" } else { "deletes" };
                    self.changes_data(Hazard::WipeData, &format!("{verb} every row of a table"), &database);
                }
                [Sign('('), given @ ..] | [Sign('!'), Sign('('), given @ ..] => {
                    self.inline_call(name, before, &arguments(given, false), &values, &mut database)
                }
                _ => {}
            }
        }
    }

    fn inline_call(
        &mut self,
        name: &str,
        before: &[Token],
        given: &[&[Token]],
        values: &Values,
        database: &mut Database,
    ) {
        let owner = match before {
            [.., Name(owner), Sign('.')] => *owner,
            [.., Text(module), Sign(')'), Sign('.')] => module.trim_start_matches("node:"),
            _ => "",
        };
        let word = |tokens: &[Token]| {
            let text = values.of(tokens);
            Word { is_pattern: text.contains('*'), text }
        };
        let (first, second) = (|| word(given[0]), || given.get(1).map_or_else(Word::unknown, |second| word(second)));
        // `Path("a").unlink()` and `file.write_text(…)` have their path before the dot.
        let receiver = || match before {
            [.., Name(name), Sign('.')] => word(&[Name(name)]),
            [inner @ .., Sign('.')] => {
                let start = inner.iter().rposition(|token| *token == Name("Path"));
                start.map_or_else(Word::unknown, |start| word(&inner[start..]))
            }
            _ => Word::unknown(),
        };
        let mentions = |wanted: &str| given.iter().any(|argument| argument.contains(&Name(wanted)));
        let is_files = among(owner, "os fs fsp fse promises shutil File FileUtils Deno Bun fs/promises fs-extra")
            || name.ends_with("Sync");
        let is_process = among(owner, "os subprocess child_process cp")
            || !matches!(before.last(), Some(Sign('.'))) && name != "run" && name != "call";
        match name {
            "rmtree" | "rm_rf" | "rm_r" | "remove_tree" | "rimraf" | "rimrafSync" | "removeSync" | "emptyDirSync" => {
                self.touch(Touch::DeleteAll, &first())
            }
            "rm" if owner.is_empty() && matches!(given[0], [Text(_)]) => self.touch(Touch::DeleteAll, &first()),
            "truncate" if given[0].is_empty() && matches!(before.last(), Some(Sign(':' | '>'))) => {
                self.changes_data(Hazard::WipeData, "deletes every row of a table", database)
            }
            "unlink" if given[0].is_empty() || mentions("missing_ok") => self.touch(Touch::Delete, &receiver()),
            "rm" | "rmSync" | "rmdirSync" | "remove" | "unlink" | "unlinkSync" | "delete"
                if is_files || name == "unlink" =>
            {
                self.touch(if mentions("recursive") { Touch::DeleteAll } else { Touch::Delete }, &first());
            }
            "open" if owner.is_empty() || among(owner, "io File codecs") => {
                let mode = given.get(1).and_then(|mode| {
                    mode.iter().find_map(|token| if let Text(mode) = token { Some(mode.as_str()) } else { None })
                });
                let how = match mode.filter(|mode| mode.len() <= 3).and_then(|mode| mode.chars().next()) {
                    Some('w' | 'x') => Touch::Write,
                    Some('a') => Touch::Append,
                    _ => Touch::Read,
                };
                self.touch(how, &first());
            }
            "read_text" | "read_bytes" => self.touch(Touch::Read, &receiver()),
            "write_text" | "write_bytes" => self.touch(Touch::Write, &receiver()),
            "readFileSync" | "readFile" | "readTextFile" | "file_get_contents" => self.touch(Touch::Read, &first()),
            "read" | "file" if is_files => self.touch(Touch::Read, &first()),
            "writeFileSync" | "writeFile" | "writeTextFile" | "file_put_contents" => self.touch(Touch::Write, &first()),
            "write" if is_files => self.touch(Touch::Write, &first()),
            "appendFileSync" | "appendFile" => self.touch(Touch::Append, &first()),
            "truncate" | "truncateSync" if is_files => self.touch(Touch::Empty, &first()),
            "rename" | "renameSync" | "move" | "replace" if is_files => self.moves(&first(), &second()),
            "copy" | "copy2" | "copyfile" | "copytree" | "copyFileSync" | "cpSync" if is_files => {
                self.touch(Touch::Copy, &first());
                self.touch(Touch::Write, &second());
            }
            "system" | "popen" | "Popen" | "run" | "call" | "check_call" | "check_output" | "getoutput" | "exec"
            | "execSync" | "spawn" | "spawnSync" | "execFileSync" | "shell_exec"
                if is_process || name.ends_with("Sync") =>
            {
                let list = given.iter().take(2).find_map(|argument| argument.strip_prefix(&[Sign('[')]));
                let program = (given[0].first() != Some(&Sign('['))).then(first);
                let words: Vec<Word> =
                    program.into_iter().chain(list.iter().flat_map(|list| arguments(list, false)).map(word)).collect();
                // Code that computes a command is a program that is merely unknown.
                if words.first().is_some_and(|program| !program.text.starts_with(UNKNOWN)) {
                    self.apart(|this| {
                        (this.scope.scripts, this.scope.is_loading) = (this.scope.scripts + 1, false);
                        if list.is_some() {
                            this.command(&words, &Stream::Nothing)
                        } else {
                            this.inner_line(&words[0].text, &Stream::Nothing)
                        }
                    });
                }
            }
            "connect" | "Database" | "DatabaseSync" | "create_engine" => {
                let text = first().text;
                let is_file = among(owner, "sqlite3 duckdb") || name.starts_with("Database");
                *database =
                    Database::at_url(&text).or(is_file.then(|| Database::in_file(&text))).unwrap_or(database.clone());
            }
            "execute" | "executescript" | "executemany" | "exec" | "query" | "run" | "prepare" | "raw"
            | "executeRawUnsafe" => {
                let sql = given[0].iter().find_map(|token| if let Text(sql) = token { Some(sql) } else { None });
                let verbs = "insert update delete drop truncate alter create";
                if let Some(sql) =
                    sql.filter(|sql| among(&sql.split_whitespace().next().unwrap_or_default().to_lowercase(), verbs))
                {
                    self.sql(sql, database, false);
                }
            }
            "drop_all" | "dropDatabase" | "flushall" | "flushdb" => {
                self.changes_data(Hazard::WipeData, "deletes everything", database)
            }
            "delete" | "deleteMany" | "delete_many" => {
                let follows_all = matches!(before, [.., Name("all"), Sign('('), Sign(')'), Sign('.')]);
                if follows_all || name != "delete" && matches!(given[0], [] | [Sign('{'), Sign('}')]) {
                    self.changes_data(Hazard::WipeData, "deletes every row of a table", database);
                }
            }
            _ => {}
        }
    }
}

/// A method of a model, with no `where` before it or among its arguments.
fn is_unfiltered(before: &[Token], after: &[Token]) -> bool {
    let given = after.strip_prefix(&[Sign('(')]).map_or(&[][..], |given| arguments(given, false)[0]);
    before.last() == Some(&Sign('.')) && !before.iter().rev().take(24).chain(given).any(|token| *token == Name("where"))
}

/// Whether code in a framework's console calls one of the usual methods that write a model's rows.
pub fn saves_models(code: &str) -> bool {
    let writes = "save create update delete destroy insert delete_all destroy_all update_all insert_all update_column \
        update_columns update_attribute bulk_create bulk_update create_user create_superuser forceDelete commit";
    tokens(code).windows(2).any(|pair| matches!(pair, [Sign('.' | '>' | ':'), Name(name)] if among(name, writes)))
}
