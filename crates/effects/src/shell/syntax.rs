//! The syntax tree. It keeps what decides which commands may run, and no more: an `if` is a list of its parts.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

pub enum Node {
    Simple(Simple),
    /// Each with whether the next runs only if it succeeds.
    List(Vec<(Node, bool)>),
    Pipe(Vec<Node>),
    Subshell(Box<Node>),
    Redirected(Box<Node>, Vec<Redirect>, Range<usize>),
    For {
        name: String,
        values: Vec<Written>,
        body: Box<Node>,
    },
    While(Box<Node>),
    Case {
        subject: Written,
        arms: Vec<(Vec<Written>, Node)>,
    },
    Function(String, Rc<Node>),
    /// `[[ … ]]` and `(( … ))`, whose words matter only for the commands inside them.
    Test(Vec<Written>),
}

#[derive(Default)]
pub struct Simple {
    pub assignments: Vec<Assignment>,
    pub words: Vec<Written>,
    pub redirects: Vec<Redirect>,
    pub range: Range<usize>,
}

pub struct Assignment {
    pub name: String,
    pub values: Vec<Written>,
    pub is_array: bool,
    pub appends: bool,
}

pub enum Redirect {
    From(Written),
    To {
        file: Written,
        appends: bool,
        is_output: bool,
    },
    /// A here-document's text is filled in when the parser reaches the end of its line.
    Text(Rc<OnceCell<Written>>),
}

/// A word before expansion.
pub type Written = Vec<Part>;

pub enum Part {
    Text {
        text: String,
        is_quoted: bool,
    },
    /// `operation` is whatever follows the name in `${…}`.
    Variable {
        name: String,
        operation: Written,
        is_quoted: bool,
    },
    Output {
        node: Node,
        is_quoted: bool,
    },
    /// `<(…)` or `>(…)`.
    Process(Node),
    Arithmetic(Written),
}

pub fn plain(word: &[Part]) -> Option<&str> {
    match word {
        [Part::Text { text, is_quoted: false }] => Some(text),
        _ => None,
    }
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|letter: char| !letter.is_ascii_digit())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
