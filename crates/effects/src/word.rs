//! A word after expansion. A part that is known only when the line runs is one of five marks in its text, so that it
//! travels through variables, quoted lines and scripts as text does.

/// Some value.
pub const UNKNOWN: char = '\u{1}';
/// A variable that the line does not set, and that may therefore be empty.
pub const UNSET: char = '\u{2}';
/// What was fetched from the network.
pub const DOWNLOADED: char = '\u{3}';
/// The ids of processes that were picked by a broad name.
pub const MANY_PROCESSES: char = '\u{4}';
/// Some name, or a path of names, which cannot lead out of the folder that it is in.
pub const BELOW: char = '\u{5}';

const LONGEST_SHOWN: usize = 100;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Word {
    pub text: String,
    /// Its wildcards stand for names on the disk. `**` stands for any depth.
    pub is_pattern: bool,
}

impl Word {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_pattern: false }
    }

    pub fn pattern(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_pattern: true }
    }

    pub fn unknown() -> Self {
        Self::new(UNKNOWN)
    }

    pub fn is_known(&self) -> bool {
        !self.text.contains(is_mark)
    }

    /// Whether it could turn out to begin with a dash.
    pub fn may_be_a_flag(&self) -> bool {
        // What is unknown may hold spaces too, and so be several words.
        !self.is_known() || self.is_pattern && self.text.starts_with(['*', '?', '['])
    }

    pub fn with_text(&self, text: impl Into<String>) -> Self {
        Self { text: text.into(), is_pattern: self.is_pattern }
    }
}

pub fn is_mark(letter: char) -> bool {
    (UNKNOWN..=BELOW).contains(&letter)
}

/// Whether it may be any text at all, such as `/` or `..`.
pub fn is_open_mark(letter: char) -> bool {
    is_mark(letter) && letter != BELOW
}

pub fn unmarked(text: &str) -> String {
    if text.contains(is_mark) { text.replace(is_mark, "…") } else { text.into() }
}

/// Fit for a sentence: on one line, and short. Both ends are kept, since a path's name is at its end.
pub fn shown(text: &str) -> String {
    let plain = |letter: char| match letter {
        _ if is_mark(letter) => '…',
        _ if letter.is_control() => ' ',
        _ => letter,
    };
    let length = text.chars().count();
    if length <= LONGEST_SHOWN {
        return text.chars().map(plain).collect();
    }
    let half = LONGEST_SHOWN / 2;
    text.chars().take(half).chain(['…']).chain(text.chars().skip(length - half)).map(plain).collect()
}

pub fn joined<'a>(words: impl IntoIterator<Item = &'a Word>) -> String {
    words.into_iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
}

pub fn count(number: usize, thing: &str) -> String {
    format!("{number} {thing}{}", if number == 1 { "" } else { "s" })
}
