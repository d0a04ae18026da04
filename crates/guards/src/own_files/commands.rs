//! Tells a `toolbooth` command that can loosen something from a harmless one.

/// Every command of the program, as its words after `toolbooth`, with whether it is harmless.
pub struct Commands(Vec<(Vec<String>, bool)>);

impl Commands {
    /// `all` is the command line's own list, so a new command is guarded until it is named as harmless.
    pub fn new<'a>(all: Vec<String>, harmless: impl IntoIterator<Item = &'a str>) -> Self {
        let harmless: Vec<_> = harmless.into_iter().collect();
        let read =
            |command: &String| (command.split(' ').map(String::from).collect(), harmless.contains(&command.as_str()));
        Self(all.iter().map(read).collect())
    }

    /// The guarded command that these words after `toolbooth` may run. `is_program` says that `toolbooth` stands where
    /// a program's name does, so that words which we do not know are a command too.
    pub fn guarded(&self, mut words: &[&str], is_program: bool) -> Option<String> {
        while let ["--json", rest @ ..] | ["--home", _, rest @ ..] = words {
            words = rest;
        }
        let (first, rest) = words.split_first()?;
        let mut family = self.0.iter().filter(|(command, _)| command[0] == *first).peekable();
        if family.peek().is_none() {
            return (is_program && !["help", "--help", "-h", "--version", "-V"].contains(first))
                .then(|| (*first).into());
        }
        // The shell may put any subcommand in such a word's place.
        let is_computed = rest.first().is_some_and(|word| word.contains(['$', '`', '…']));
        // Options may stand between a command's words.
        let may_run = |command: &[String]| {
            let mut given = rest.iter();
            is_computed || command[1..].iter().all(|word| given.any(|given| given == word))
        };
        let asks_for_help = |command: &[String]| matches!(words.get(command.len()), Some(&("--help" | "-h")));
        let found = family.find(|(command, is_harmless)| !is_harmless && may_run(command) && !asks_for_help(command));
        found.map(|(command, _)| command.join(" "))
    }
}
