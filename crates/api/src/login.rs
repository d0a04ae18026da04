//! Signing in to remote servers.

use std::io;
use std::process::{Command, Stdio};

use crate::{methods, types};

methods! {
    "servers.login": StartLogin => LoginPage,
    "servers.await_login": AwaitLogin => Vec<String>,
    "servers.logout": Logout => (),
}

types! {
    /// Prepares a sign-in, in place of any that is under way for the server.
    pub struct StartLogin {
        pub server: String,
        /// An app that the user registered. Absent stands for the one given last time, or else a new registration.
        #[serde(default)]
        pub client_id: Option<String>,
        #[serde(default)]
        pub client_secret: Option<String>,
        /// The host in the redirect URL, `http://HOST:PORT/callback`: `127.0.0.1` or `localhost`.
        #[serde(default)]
        #[ts(optional)]
        pub callback_host: Option<String>,
        /// The port in that URL.
        #[serde(default)]
        pub callback_port: Option<u16>,
        /// Empty stands for those that the server asks for.
        #[serde(default)]
        pub scopes: Vec<String>,
        /// The gateway opens the page, for a caller that cannot.
        #[serde(default)]
        pub open_browser: bool,
    }

    pub struct LoginPage {
        /// HTTPS, or HTTP on loopback. Show it too, since a browser may not open.
        pub url: String,
    }

    /// Returns once the user has signed in and the server's tools are listed, with what to tell them about where the
    /// tokens are kept. Fails after five minutes.
    pub struct AwaitLogin {
        pub server: String,
    }

    /// Forgets the server's tokens, and asks their issuer to revoke them.
    pub struct Logout {
        pub server: String,
    }
}

impl LoginPage {
    /// Starts `$BROWSER` or the system's opener, with no shell in between.
    pub fn open(&self) -> io::Result<()> {
        let chosen = std::env::var("BROWSER").unwrap_or_default();
        let (separator, usual) = match std::env::consts::OS {
            // `start` is a part of the shell, which would cut the URL at its first `&`.
            "windows" => (';', "rundll32 url.dll,FileProtocolHandler"),
            "macos" => (':', "open"),
            _ => (':', "xdg-open"),
        };
        let mut outcome = Ok(());
        // By convention a list of commands, in which `%s` stands for the URL.
        for choice in chosen.split(separator).filter(|choice| !choice.trim().is_empty()).chain([usual]) {
            let is_program = std::path::Path::new(choice).is_file();
            let words: Vec<_> = if is_program { vec![choice] } else { choice.split_whitespace().collect() };
            let Some((program, arguments)) = words.split_first() else { continue };
            let mut command = Command::new(program);
            command.args(arguments.iter().map(|argument| argument.replace("%s", &self.url)));
            command.args((!arguments.iter().any(|argument| argument.contains("%s"))).then_some(&self.url));
            outcome = command
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .and_then(|mut browser| std::thread::Builder::new().spawn(move || browser.wait()).map(drop));
            if outcome.is_ok() {
                break;
            }
        }
        outcome
    }
}
