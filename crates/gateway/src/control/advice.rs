//! One message serves the app and the command line. It names the cause and the fix in words that suit both, and may
//! add the command in a sentence of its own that starts with "In a terminal". The app is not sent that sentence.

use crate::control::Context;

const OPENING: &str = "In a terminal";

impl Context {
    /// One of the gateway's own messages, as this caller should read it. Never use it on a call's text.
    pub fn worded(&self, message: String) -> String {
        self.wording()(message)
    }

    pub fn wording(&self) -> fn(String) -> String {
        if self.is_from_app() { |message| without_commands(&message) } else { |message| message }
    }
}

fn without_commands(message: &str) -> String {
    let (mut kept, mut rest) = (String::new(), message);
    while let Some(start) = rest.find(OPENING) {
        let (before, sentence) = rest.split_at(start);
        let starts_sentence = before.ends_with('\n') || before.trim_end_matches(' ').ends_with(['.', '?']);
        match sentence_length(sentence).filter(|_| starts_sentence) {
            Some(length) => {
                kept += before.trim_end();
                rest = &sentence[length..];
            }
            None => {
                kept += &rest[..start + OPENING.len()];
                rest = &sentence[OPENING.len()..];
            }
        }
    }
    kept + rest
}

/// A full stop between backticks belongs to the command.
fn sentence_length(text: &str) -> Option<usize> {
    let mut in_code = false;
    let ends = |&(at, letter): &(usize, char)| {
        in_code ^= letter == '`';
        letter == '.' && !in_code && text[at + 1..].chars().next().is_none_or(char::is_whitespace)
    };
    text.lines().next()?.char_indices().find(ends).map(|(at, _)| at + 1)
}

#[test]
fn only_the_sentence_with_the_command_goes() {
    for (message, in_the_app) in [
        ("Sign in. In a terminal, run `toolbooth server login 'a. b'`. Then go on.", "Sign in. Then go on."),
        ("It broke:\nboom\nIn a terminal, `toolbooth server log a` shows more.", "It broke:\nboom"),
        ("There is no server named `In a terminal. x`.", "There is no server named `In a terminal. x`."),
    ] {
        assert_eq!(without_commands(message), in_the_app);
    }
}
