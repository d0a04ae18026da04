//! The shells whose lines are read.

use crate::names::{among, words_of};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Bash,
    PowerShell,
    Cmd,
    /// One of those two.
    Windows,
}

impl Dialect {
    /// From a program's name or path.
    pub fn of_program(program: &str) -> Option<Self> {
        let words = words_of(program.rsplit(['/', '\\']).next()?);
        if words.first().is_some_and(|name| name == "cmd") { Some(Self::Cmd) } else { Self::named(&words) }
    }

    /// The shell that a command belongs to, if Bash has no such.
    pub fn of_command(name: &str) -> Option<Self> {
        let verbs = "get set new add remove clear copy move rename invoke start stop restart out write format expand";
        let lower = name.to_lowercase();
        match lower.split_once('-') {
            Some((verb, noun)) if among(verb, verbs) && (lower != name || among(noun, "item content childitem")) => {
                Some(Self::PowerShell)
            }
            _ => among(&lower, "rd del erase xcopy robocopy").then_some(Self::Cmd),
        }
    }

    /// From the words of a tool's name or description, if they name one shell. `cmd` alone is short for "command".
    pub fn named(words: &[String]) -> Option<Self> {
        let has = |list: &str| words.iter().any(|word| among(word, list));
        match (has("bash sh zsh wsl"), has("powershell pwsh"), has("cmd") && has("windows exe")) {
            (true, false, false) => Some(Self::Bash),
            (false, true, false) => Some(Self::PowerShell),
            (false, false, true) => Some(Self::Cmd),
            _ => None,
        }
    }
}
