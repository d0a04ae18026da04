//! What a server must read in order to run at all: the system, its program, and what that program was installed with.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::links::{Links, follow};
use crate::profile::Profile;
use crate::site::home;
use crate::start::{Start, is_among, is_executable, is_interpreter, is_shell, name_of};

const SYSTEM: &str = "/usr /bin /sbin /lib /lib32 /lib64 /nix/store /gnu/store /home/linuxbrew/.linuxbrew \
    /sys/devices/system/cpu";
/// Not all of `/etc`, which holds passwords and keys that root, or a careless mode, would let a server read.
const SETTINGS: &str = "ld.so.cache alternatives passwd group localtime timezone os-release mime.types protocols \
    services gitconfig fonts ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates pki/ca-trust pki/tls/certs \
    pki/tls/cert.pem pki/tls/openssl.cnf crypto-policies";
/// Of the folder that holds a program's `bin`. The rest may be a user's data, as `~/.local/share` is.
const INSTALLED: &str = "bin lib lib64 libexec include pyvenv.cfg";
/// Their shims choose among the versions that they hold.
const VERSION_MANAGERS: &str = ".pyenv .rbenv .nodenv .asdf .volta mise";
/// Each names certificates that the user trusts.
pub const CERTIFICATES: &str = "SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE \
    GIT_SSL_CAINFO PIP_CERT npm_config_cafile";
/// A script's interpreter may be a script too.
const DEEPEST: usize = 5;

pub struct Runtime<'a> {
    /// Real paths.
    pub system: BTreeSet<PathBuf>,
    /// Those that are particular to this server.
    pub own: BTreeSet<PathBuf>,
    pub links: Links,
    start: &'a Start,
    profile: &'a Profile,
    home: PathBuf,
    seen: BTreeSet<PathBuf>,
}

impl<'a> Runtime<'a> {
    pub fn of(start: &'a Start, profile: &'a Profile) -> Self {
        let mut links = Links::new();
        let settings = SETTINGS.split_whitespace().map(|name| Path::new("/etc").join(name));
        let system = SYSTEM.split_whitespace().map(PathBuf::from).chain(settings);
        let system = system.filter_map(|path| follow(&path, &mut links)).collect();
        let mut runtime =
            Self { system, links, start, profile, own: BTreeSet::new(), home: home(), seen: BTreeSet::new() };
        start.programs().iter().for_each(|word| runtime.add_named(word, 0, false));
        start.script().inspect(|script| runtime.add_script(script));
        if start.runs(&["uv", "uvx", "pipx"]).is_some() {
            ["uv", "python3"].into_iter().for_each(|name| runtime.add_named(name, 0, false));
            runtime.add(&runtime.home.join(".local/share/uv/python"));
            let settings = [runtime.home.join(".config/uv/uv.toml"), "/etc/uv/uv.toml".into()];
            settings.iter().filter(|path| !may_hold_password(path)).for_each(|path| runtime.add(path));
        }
        if start.runs(&["npx", "npm"]).is_some() {
            // An employer's mirror is often set for every user. Debian's npm looks in `/etc`, and others beside Node.
            let node = start.find("node").and_then(|node| node.canonicalize().ok());
            let prefixes = [node.as_deref().and_then(|node| node.ancestors().nth(2)), Some(Path::new("/"))];
            let settings = prefixes.into_iter().flatten().map(|prefix| prefix.join("etc/npmrc"));
            settings.filter(|path| !may_hold_password(path)).for_each(|path| runtime.add(&path));
        }
        if start.runs(&["java"]).is_some() {
            // Debian keeps a runtime's settings apart from it.
            let entries = Path::new("/etc").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            entries.filter(|path| name_of(path).starts_with("java")).for_each(|path| runtime.add(&path));
        }
        let certificates = CERTIFICATES.split_whitespace().filter_map(|name| start.environment.get(name));
        let certificates: BTreeSet<_> = certificates.map(Path::new).filter(|path| path.is_absolute()).collect();
        certificates.into_iter().for_each(|path| runtime.add(path));
        runtime
    }

    pub fn has(&self, path: &Path) -> bool {
        path.ancestors().any(|folder| self.system.contains(folder) || self.own.contains(folder))
    }

    /// The real path, and whether the server could have laid a link on the way there.
    fn follow(&mut self, path: &Path) -> Option<(PathBuf, bool)> {
        let mut links = Links::new();
        let real = follow(path, &mut links)?;
        let is_suspect = links.keys().any(|link| self.is_writable(link));
        self.links.append(&mut links);
        Some((real, is_suspect))
    }

    fn is_writable(&self, path: &Path) -> bool {
        self.profile.write.iter().any(|folder| path.starts_with(folder))
    }

    fn add(&mut self, path: &Path) {
        if let Some((real, false)) = self.follow(path)
            && !self.has(&real)
            && !self.home.starts_with(&real)
        {
            self.own.retain(|other| !other.starts_with(&real));
            self.own.insert(real);
        }
    }

    fn add_named(&mut self, name: &str, depth: usize, is_suspect: bool) {
        self.start.find(name).inspect(|path| self.add_program(path, depth, is_suspect));
    }

    /// What a server can rewrite must not win it anything at its next start. So a link or a first line that lies in a
    /// writable folder may lead to an interpreter, as a project's `.venv` does, and to nothing else.
    fn add_program(&mut self, path: &Path, depth: usize, is_suspect: bool) {
        let Some((real, has_suspect_link)) = self.follow(path) else { return };
        let is_suspect = is_suspect || has_suspect_link;
        let is_fit = is_executable(&real) && (!is_suspect || is_interpreter(&real) || self.is_writable(&real));
        if !is_fit || depth > DEEPEST || !self.seen.insert(path.into()) {
            return;
        }
        self.add(&real);
        self.add_installation(&real, depth);
        // A virtual environment's `python` is a link to another, and its packages are beside the link.
        if let Some((folder, false)) = path.parent().and_then(|folder| self.follow(folder)).filter(|_| !is_suspect)
            && (folder.with_file_name("pyvenv.cfg").exists() || name_of(&folder) == "shims")
        {
            self.add_installation(&folder.join(name_of(path)), depth);
        }
        let start = head(&real);
        let line = start.strip_prefix("#!").and_then(|rest| rest.lines().next()).unwrap_or_default();
        let is_name = |word: &&str| !(word.ends_with("/env") || word.starts_with('-') || word.contains('='));
        let Some(interpreter) = line.split_whitespace().find(is_name) else { return };
        self.add_named(interpreter, depth + 1, is_suspect || self.is_writable(&real));
        if is_shell(Path::new(interpreter)) && depth == 0 {
            // What a wrapper goes on to run cannot be read from it.
            ["node", "python3"].into_iter().for_each(|name| self.add_named(name, depth + 1, false));
        }
    }

    fn add_installation(&mut self, program: &Path, depth: usize) {
        if let Some(modules) = program.ancestors().filter(|folder| name_of(folder) == "node_modules").last() {
            return self.add(modules);
        }
        let Some((folder, prefix)) = program.parent().and_then(|folder| Some((folder, folder.parent()?))) else {
            return;
        };
        if !is_among(name_of(folder), "bin shims") || self.home.starts_with(prefix) {
            return;
        }
        if is_among(name_of(prefix), VERSION_MANAGERS) {
            self.add(&self.home.join(".tool-versions"));
            return self.add(prefix);
        }
        if ["conda-meta", "lib/jvm.cfg"].iter().any(|sign| prefix.join(sign).exists()) {
            return self.add(prefix);
        }
        INSTALLED.split(' ').for_each(|part| self.add(&prefix.join(part)));
        let settings = head(&prefix.join("pyvenv.cfg"));
        if let Some(base) = settings.lines().find_map(|line| line.strip_prefix("home = ")) {
            for python in [prefix.join("bin/python"), Path::new(base.trim()).join("python3")] {
                self.add_program(&python, depth + 1, self.is_writable(prefix));
            }
        }
    }

    /// With the packages that Node would find for it. The rest of its project is the user's to give.
    fn add_script(&mut self, script: &Path) {
        let Some((real, false)) = self.follow(script) else { return };
        self.add(&real);
        if !is_among(name_of(&real).rsplit('.').next().unwrap_or_default(), "py rb pl php jar dll sh") {
            real.ancestors().skip(1).for_each(|folder| self.add(&folder.join("node_modules")));
            let manifest = real.ancestors().map(|folder| folder.join("package.json")).find(|path| path.is_file());
            manifest.inspect(|manifest| self.add(manifest));
        }
    }
}

/// The start of a plain file, or nothing.
pub fn head(path: &Path) -> String {
    let mut bytes = Vec::new();
    let _ = toolbooth_os::open_plain(path).and_then(|file| file.take(16 << 10).read_to_end(&mut bytes));
    String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into()
}

fn may_hold_password(settings: &Path) -> bool {
    let text = head(settings).to_lowercase();
    // An `@` that begins a line is one of npm's scopes. Any other may follow a password in a URL.
    let mut lines = text.lines().map(|line| line.trim_start().trim_start_matches('@'));
    lines.any(|line| ["@", "password", "token", "auth", "private key"].iter().any(|sign| line.contains(sign)))
}
