//! Where in a call something was read.

use std::ops::Range;

use serde::Serialize;

/// The part of a call that something came from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Span {
    /// A JSON pointer into the arguments, such as `/paths/1`. It is empty for a bare line, and for a call as a whole.
    pub argument: String,
    /// Bytes of that text. For what a script or a quoted line does, it is the command that runs it.
    pub range: Option<Range<usize>>,
}
