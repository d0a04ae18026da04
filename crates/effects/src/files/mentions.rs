//! Finds mentions in what cannot be read exactly: the words of a program that may do anything with them, and code.
//! It knows no grammar, and errs towards finding.

use std::collections::BTreeSet;

use crate::mention::{Mention, Reach};
use crate::names::among;
use crate::reader::{FOREIGN_HOME, Reader};
use crate::shell::Stream;
use crate::word::{Word, is_mark, unmarked};
use crate::{Disk, path};

/// A byte of text takes so much of a reading's room, which leaves room for 256 KiB.
const TEXT_COST: usize = 64;
/// Further paths stay as they are written.
const MOST_FOLLOWED: usize = 2048;
/// More words than any command has before its last subcommand.
const COMMAND_WORDS: usize = 32;
const MESSAGE_OPTIONS: &str = "-m -am -qm --message --title --body --notes";
/// Programs and functions that take a folder's content with them.
const SWEEPERS: &str = "rm rmdir mv rename renamesync rmsync rmtree move remove-item move-item rimraf trash shred \
    chmod chown chattr -delete --delete del rd cp rsync";
/// Those that may read all that lies below a folder.
const DEEP_READERS: &str = "tar 7z zip rg ag ack grep egrep scp diff -exec";
const VARIABLES: [(&str, &str); 13] = [
    ("~", ""),
    (FOREIGN_HOME, ""),
    ("$HOME", ""),
    ("${HOME}", ""),
    ("%USERPROFILE%", ""),
    ("%APPDATA%", "/AppData/Roaming"),
    ("%LOCALAPPDATA%", "/AppData/Local"),
    ("$env:USERPROFILE", ""),
    ("$env:APPDATA", "/AppData/Roaming"),
    ("$env:LOCALAPPDATA", "/AppData/Local"),
    ("$XDG_CONFIG_HOME", "/.config"),
    ("$XDG_DATA_HOME", "/.local/share"),
    ("$XDG_STATE_HOME", "/.local/state"),
];

fn separates(letter: char) -> bool {
    letter.is_whitespace() || ";&|()<>`,=[]\"'".contains(letter)
}

/// `rm` for `/bin/rm`, `fs.rm` and `RM.EXE`.
fn verb(piece: &str) -> String {
    let name = piece.rsplit(['/', '\\']).next().unwrap_or_default();
    let name = name.strip_suffix(".exe").unwrap_or(name).rsplit('.').next().unwrap_or_default();
    if name.len() <= 16 { name.to_ascii_lowercase() } else { String::new() }
}

impl Reader<'_> {
    /// After a command was followed.
    pub fn mention_command(&mut self, words: &[Word], input: &Stream, only_reads: bool) {
        let program = path::name(&words[0].text);
        if only_reads {
            // Its operands are effects, but for the files outside a repository that git compares.
            for word in &words[1..] {
                let value = word.text.split_once('=').filter(|(flag, _)| flag.starts_with('-')).map(|(_, value)| value);
                let is_outside = program == "git" && (path::is_absolute(&word.text) || word.text.starts_with("../"));
                if let Some(file) = value.filter(|value| value.contains('/')).or(is_outside.then_some(&word.text)) {
                    self.mention_path(file, false, false);
                }
            }
            return;
        }
        // What these words say has been followed, or is only stored.
        let is_known = |flag: &str| match program {
            "find" => true,
            "git" | "gh" => among(flag, MESSAGE_OPTIONS),
            _ => {
                let is_shell = among(&program.replace(".exe", ""), "sh bash zsh dash pwsh powershell");
                is_shell && among(&flag.to_lowercase(), "-c -lc -ec -command")
            }
        };
        let rest = words.windows(2).filter(|pair| !is_known(&pair[0].text)).map(|pair| pair[1].text.as_str());
        let unknown = (!crate::programs::is_known_program(program)).then_some(words[0].text.as_str());
        self.mention_words(&unknown.into_iter().chain(rest).collect::<Vec<_>>());
        // Any bare word could be one of its folder's files.
        if self.scope.folder.as_deref() != Some(&self.place.folder) {
            self.mention_path(".", true, false);
        }
        let fed = std::mem::take(&mut self.documents);
        match input {
            Stream::Text(text) if !fed.contains(text) => self.mention_text(text),
            Stream::Paths(paths) => paths.iter().for_each(|file| self.mention_path(&file.text, true, false)),
            _ => {}
        }
        fed.iter().for_each(|text| self.mention_text(text));
    }

    /// The words of one command, any of which may be a path or a text.
    pub fn mention_words(&mut self, words: &[&str]) {
        let (texts, plain): (Vec<&str>, Vec<&str>) = words.iter().partition(|word| word.contains(separates));
        if self.has_room(plain.iter().map(|word| word.len() + 1).sum::<usize>() * TEXT_COST) {
            self.mention_pieces(words, &[]);
        }
        texts.iter().for_each(|text| self.mention_text(text));
    }

    pub fn mention_text(&mut self, text: &str) {
        if !self.has_room(text.len().saturating_mul(TEXT_COST)) {
            return;
        }
        self.apart(|this| {
            for line in text.split(['\n', ';', '&']) {
                // Quotes may join the parts of a word, or hold a path with spaces.
                let joined = line.replace("\\ ", "\0").replace(['"', '\''], "");
                let pieces: Vec<&str> = joined.split(separates).filter(|piece| !piece.is_empty()).collect();
                let quoted: Vec<&str> = line.split(['"', '\'']).skip(1).map(|it| it.trim_end_matches('\\')).collect();
                this.mention_pieces(&pieces, &quoted);
                if let ["cd" | "pushd", rest @ ..] = pieces.as_slice() {
                    this.scope.folder = this.mentioned(rest.first().unwrap_or(&"~")).map(Into::into);
                    this.mention_path(".", true, false);
                }
            }
        });
    }

    fn mention_pieces(&mut self, pieces: &[&str], quoted: &[&str]) {
        let verbs: Vec<String> = pieces.iter().map(|piece| verb(piece)).collect();
        let has = |list: &str| verbs.iter().any(|verb| among(verb, list));
        let (sweeps, reads_deep) = (has(SWEEPERS), has(DEEP_READERS));
        for at in (0..pieces.len()).filter(|&at| verbs[at] == "toolbooth") {
            let words: Vec<String> = pieces[at + 1..].iter().take(COMMAND_WORDS).map(|word| unmarked(word)).collect();
            if self.has_room(words.iter().map(|word| word.len() + 24).sum()) {
                self.mentions.insert(Mention::Toolbooth(words));
            }
        }
        for piece in pieces.iter().chain(quoted) {
            if piece.contains("TOOLBOOTH_HOME") {
                self.mentions.insert(Mention::StateVariable);
            }
            if sweeps || piece.contains(['/', '\\', '.', '~', '$']) {
                self.mention_named(piece, true, sweeps);
            }
            if reads_deep && !sweeps {
                self.mention_path(piece, false, true);
            }
        }
    }

    /// Code joins a path such as `.cursor/mcp.json` to the home folder, and a server may start from there too.
    pub fn mention_named(&mut self, text: &str, changes: bool, is_deep: bool) {
        self.mention_path(text, changes, is_deep);
        if text.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
            && !path::has_wildcard(text)
        {
            self.mention_path(&format!("~/{text}"), changes, false);
        }
    }

    pub fn mention_path(&mut self, text: &str, changes: bool, is_deep: bool) {
        let Some(full) = self.mentioned(text).filter(|full| self.has_room(full.len() + 64)) else { return };
        let (folder, pattern) = match full.find(|letter| is_mark(letter) || "*?{".contains(letter)) {
            Some(wild) => full.split_at(full[..wild].rfind('/').map_or(0, |slash| slash + 1)),
            None => (full.as_str(), ""),
        };
        let any_choice = |part: &str| part.split_once('{').map_or(part.into(), |(start, _)| format!("{start}*"));
        let pattern = pattern.split('/').map(any_choice).collect::<Vec<String>>().join("/").replace(is_mark, "?*");
        self.mentions.insert(Mention::Path(Reach { path: folder.into(), pattern, changes, is_deep }));
    }

    /// As on this disk, since another machine may be this one, and a container may have it mounted.
    fn mentioned(&self, text: &str) -> Option<String> {
        let text = path::without_scheme(text).replace('\0', " ");
        let at_home = VARIABLES.iter().find_map(|(variable, folder)| {
            let rest = text.strip_prefix(variable).filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\']))?;
            Some(format!("{}{folder}{rest}", self.home))
        });
        let full = self.absolute(&Word::new(at_home.or((!text.contains("://")).then_some(text))?))?;
        Some(match (path::below(&full, FOREIGN_HOME), path::below(&full, "/…")) {
            (Some(rest), _) => path::join(&self.home, rest),
            (_, Some(rest)) => path::join(&self.place.folder, rest),
            _ => full,
        })
    }

    fn has_room(&mut self, cost: usize) -> bool {
        let left = self.room.checked_sub(cost);
        self.room = left.unwrap_or(0);
        self.mentions.extend(left.is_none().then_some(Mention::TooLong));
        left.is_some()
    }
}

/// Each path as it is written, and where it leads. The system follows a link before the `..` after it, and many
/// servers take `..` out first.
pub fn followed(mentions: BTreeSet<Mention>, disk: &dyn Disk) -> Vec<Mention> {
    let mut all = Vec::new();
    for (count, mention) in mentions.into_iter().enumerate() {
        let Mention::Path(reach) = mention else {
            all.push(mention);
            continue;
        };
        let plain = path::normal(&reach.path);
        let real = |path: &str| if count < MOST_FOLLOWED { disk.real(path) } else { None };
        let climbs = reach.path.contains("/..");
        let paths = [real(&plain), climbs.then(|| real(&reach.path).unwrap_or(reach.path.clone())), Some(plain)];
        let paths: BTreeSet<String> = paths.into_iter().flatten().collect();
        all.extend(paths.into_iter().map(|path| Mention::Path(Reach { path, ..reach.clone() })));
    }
    all
}
