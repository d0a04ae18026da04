//! Who a server is and how it signs in, as far as this computer can tell.

use std::io::Read;
use std::path::{Path, PathBuf};

use toolbooth_api::{Claims, Program};
use toolbooth_clients::{Clients, Machine};
use toolbooth_core::json::Object;
use toolbooth_core::visible;
use toolbooth_risk::{AuthMethod, AuthPosture, Channel, Identity, Origin, Setup};
use toolbooth_store::Launch;

use crate::catalogue::Catalogue;
use crate::server::Server;

const LARGEST_PROGRAM: u64 = 1 << 30;

/// A server's name, and where one of its entries in a client's file holds a secret in plain text.
pub type PlainSecrets = Vec<(String, String)>;

pub fn of(server: &Server) -> Identity {
    match &server.launch {
        Launch::Local { command, .. } => toolbooth_risk::identify_command(command),
        Launch::Remote { url, .. } => toolbooth_risk::identify_url(url),
    }
}

/// The file that the identity names, which for an interpreter is its script.
pub async fn program(server: &Server, identity: &Identity) -> Option<Program> {
    let Launch::Local { command, directory, .. } = &server.launch else { return None };
    let is_named = |word: &String| toolbooth_risk::identify_command(std::slice::from_ref(word)).name == identity.name;
    let inner = command.iter().filter_map(|word| shlex::split(word)).flatten();
    let word = command.iter().cloned().chain(inner).find(is_named).filter(|_| identity.origin == Origin::Local)?;
    let folders: Vec<PathBuf> = match command.first() {
        Some(first) if *first == word && !word.contains('/') => {
            std::env::split_paths(&std::env::var_os("PATH")?).collect()
        }
        _ => vec![directory.as_deref().unwrap_or("/").into()],
    };
    let hashing = move || {
        folders.iter().map(|folder| folder.join(&word)).find(|path| path.is_file()).and_then(|path| hash(&path))
    };
    tokio::task::spawn_blocking(hashing).await.ok()?
}

fn hash(path: &Path) -> Option<Program> {
    let path = path.canonicalize().ok()?;
    let (mut file, mut digest) =
        (toolbooth_os::open_plain(&path).ok()?, ring::digest::Context::new(&ring::digest::SHA256));
    let (mut buffer, mut total) = (vec![0; 64 << 10], 0);
    while let read @ 1.. = file.read(&mut buffer).ok()? {
        total = Some(total + read as u64).filter(|total| *total <= LARGEST_PROGRAM)?;
        digest.update(buffer.get(..read)?);
    }
    let sha256 = digest.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    Some(Program { path: path.display().to_string(), sha256 })
}

/// What was verified, and what was not.
pub fn checks(
    identity: &Identity,
    program: Option<&Program>,
    claims: Option<&Claims>,
    auth: &AuthPosture,
) -> (Vec<String>, Vec<String>) {
    let (mut verified, mut unverified) = (Vec::new(), Vec::new());
    match identity.origin {
        Origin::Local if program.is_some() => {
            verified.push("The hash is that of the file as it is now.");
            unverified.push("The files that the program loads are not hashed.");
        }
        Origin::Local => unverified.push("The program's file was not found, so it has no hash."),
        Origin::Remote if auth.channel == Channel::Tls => {
            verified.push("A connection is made only if the host's certificate is valid.");
        }
        Origin::Remote => unverified.push("Without TLS, nothing proves who answers at the address."),
        _ => unverified.push("The package and version are read from the command. No registry was asked."),
    }
    if claims.is_some() {
        unverified.push("The name and version that it gives are its own claim.");
    }
    unverified.push("Its tools are judged by their definitions, not by what they do.");
    let owned = |sentences: Vec<&str>| sentences.into_iter().map(String::from).collect();
    (owned(verified), owned(unverified))
}

impl Catalogue {
    pub(super) fn claims(&self, server: &Server) -> Option<Claims> {
        let info = server.info()?;
        let info = Object::parse(&info)?;
        let claim = |key| info.string(key).map(|text| format!("{:.200}", visible(&self.redact(&text))));
        Some(Claims { name: claim("name"), version: claim("version") })
    }

    /// This may ask the keychain.
    pub(super) async fn is_signed_in(&self, server: &Server) -> bool {
        matches!(server.launch, Launch::Remote { .. })
            && self
                .vault
                .get(&server.vault_key)
                .await
                .is_ok_and(|secrets| secrets.login.is_some_and(|login| login.tokens.is_some()))
    }

    /// Reads the clients' files.
    pub async fn plain_secrets(&self) -> PlainSecrets {
        let state_folder = self.home.path().into();
        let read =
            move || Clients { machine: Machine::this()?, state_folder, proxy_port: None }.list(&Default::default());
        let files = tokio::task::spawn_blocking(read).await.ok().and_then(Result::ok);
        let mut found = Vec::new();
        for file in files.unwrap_or_default() {
            for entry in file.entries {
                let Some(server) = entry.server.as_ref().or(entry.former_server.as_ref()) else { continue };
                let place = |secret| format!("{}, in {}", visible(secret), visible(&file.path));
                found.extend(entry.secrets.iter().map(|secret| (server.clone(), place(secret))));
            }
        }
        found
    }

    pub fn posture(&self, server: &Server, plain: &PlainSecrets, signed_in: bool) -> AuthPosture {
        let (mut auth, has_secret_word) = match &server.launch {
            Launch::Local { command, env, redacted, .. } => {
                // Only the names are here, which is enough to tell a token from a setting.
                let names: Vec<_> = env.iter().map(|name| (name.clone(), String::new())).collect();
                (toolbooth_risk::auth_posture(Setup { command, plain_values: &names, ..Setup::default() }), *redacted)
            }
            Launch::Remote { url, .. } => {
                let has_stored_secrets = self.vault.has(&server.vault_key);
                let uses_oauth = signed_in || self.accounts.needs_login(&server.id);
                let auth = toolbooth_risk::auth_posture(Setup {
                    url: Some(url),
                    has_stored_secrets,
                    uses_oauth,
                    ..Setup::default()
                });
                // A URL's secrets are in the keychain.
                (AuthPosture { plain_text_secrets: Vec::new(), ..auth }, false)
            }
        };
        // Wherever it is kept, any process can read another's command line.
        if has_secret_word && auth.plain_text_secrets.is_empty() {
            auth.plain_text_secrets.push("the command".into());
        }
        auth.plain_text_secrets.extend(plain.iter().filter(|(name, _)| *name == server.name).map(|(_, at)| at.clone()));
        if auth.method == AuthMethod::None && !auth.plain_text_secrets.is_empty() {
            auth.method = AuthMethod::StaticToken;
        }
        auth
    }
}
