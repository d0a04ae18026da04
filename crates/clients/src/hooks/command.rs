//! The line that a client's shell runs for a hook.
//!
//! Whatever goes wrong before a call ends in status 2, which every client takes for a refusal. The exception is a
//! launcher whose whole folder is gone: Toolbooth was removed then, and must not leave a client that refuses everything.

use crate::Clients;
use crate::platform::Platform;

/// Seconds. `toolbooth hook` gives up on a question before this.
pub(super) const BEFORE_TIME: u64 = 600;
pub(super) const AFTER_TIME: u64 = 30;

pub(super) const UNCHECKED: &str = "Toolbooth could not check this call. Run toolbooth doctor.";

const SHELL_OPENING: &str = "test -d ";
const POWERSHELL_OPENING: &str = "if (Test-Path -LiteralPath ";

pub(super) struct Command {
    pub platform: Platform,
    /// The launcher's folder.
    pub folder: String,
    pub program: String,
    pub arguments: Vec<String>,
}

impl Command {
    /// It always names the state folder, since a project can set variables for a hook.
    pub fn new(clients: &Clients, label: &str) -> Self {
        let launcher = clients.own_launcher();
        Self {
            platform: clients.machine.platform,
            folder: launcher.parent().unwrap_or(&launcher).display().to_string(),
            program: launcher.display().to_string(),
            arguments: vec!["--home".into(), clients.state_folder.display().to_string(), "hook".into(), label.into()],
        }
    }

    /// In the platform's shell. With `explains`, a failure also says so, for a client that ignores a silent one.
    pub fn line(&self, is_before: bool, explains: bool) -> String {
        let (folder, run) = (self.quote(&self.folder), self.run());
        if self.platform == Platform::Windows {
            let explain = if explains { format!("[Console]::Error.WriteLine('{UNCHECKED}'); ") } else { String::new() };
            let ending =
                if is_before { format!("if ($LASTEXITCODE -ne 0) {{ {explain}exit 2 }}") } else { "exit 0".into() };
            return format!("{POWERSHELL_OPENING}{folder}) {{ {run}; {ending} }}; exit 0");
        }
        let on_failure = match (is_before, explains) {
            (true, true) => format!("{{ echo '{UNCHECKED}' >&2; exit 2; }}"),
            (true, false) => "exit 2".into(),
            (false, _) => "true".into(),
        };
        format!("{SHELL_OPENING}{folder} || exit 0; {run} || {on_failure}")
    }

    /// Only the program and its arguments.
    pub fn run(&self) -> String {
        let words: Vec<_> =
            std::iter::once(&self.program).chain(&self.arguments).map(|word| self.quote(word)).collect();
        format!("{}{}", if self.platform == Platform::Windows { "& " } else { "" }, words.join(" "))
    }

    pub fn quote(&self, word: &str) -> String {
        if self.platform != Platform::Windows {
            return shlex::try_quote(word).unwrap_or_default().into();
        }
        // PowerShell takes the typographic quotes for the plain one.
        let doubled =
            word.chars().flat_map(|letter| std::iter::repeat_n(letter, 1 + usize::from("'‘’‚‛".contains(letter))));
        format!("'{}'", doubled.collect::<String>())
    }
}

/// Whether Toolbooth wrote this line, for whichever state folder. A user's own line that runs `toolbooth` is not one.
pub(super) fn is_our_line(line: &str) -> bool {
    [SHELL_OPENING, POWERSHELL_OPENING].iter().any(|opening| line.starts_with(opening))
        && ["toolbooth", "--home", "hook"].iter().all(|word| line.contains(word))
}
