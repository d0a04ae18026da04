//! What every part of the compiler works with.

use std::collections::HashMap;
use std::sync::Arc;

use crate::diagnostic::{Report, quoted};
use crate::operators::Test;
use crate::operators::path::Folder;
use crate::operators::pattern::Budget;
use crate::read::Span;

/// The name under which Intercept keeps the counters of all tools.
pub(crate) const ALL_TOOLS_OWNER: &str = "_global";

pub(crate) struct Compiler<'a> {
    pub report: &'a mut Report,
    pub(super) relative_to: Option<Folder>,
    /// Generated policies repeat the same patterns for many tools; each is built once.
    pub(super) tests: HashMap<String, Arc<Test>>,
    pub(super) patterns: Budget,
    pub(super) is_baseline: bool,
    /// The baseline says where limits of the scope `team` count.
    pub(super) has_redis: bool,
}

impl<'a> Compiler<'a> {
    pub fn new(report: &'a mut Report) -> Compiler<'a> {
        Compiler {
            report,
            relative_to: None,
            tests: HashMap::new(),
            patterns: Budget::default(),
            is_baseline: false,
            has_redis: false,
        }
    }

    pub(super) fn folder(&mut self, text: &str, span: &Span) -> Option<Folder> {
        let folder = Folder::parse(text, self.relative_to.as_ref());
        folder.map_err(|help| self.report.error(span, format!("{} is not an absolute folder", quoted(text)), help)).ok()
    }
}

/// A name as one segment of a rule's id, escaped as in a JSON pointer.
pub(super) fn segment(name: &str) -> String {
    crate::diagnostic::clip(name, 256).replace('~', "~0").replace('/', "~1")
}

/// Makes the ids of one list distinct, since a pass is tied to the id of the rule that asked.
#[derive(Default)]
pub(super) struct Ids(HashMap<String, usize>);

impl Ids {
    pub fn unique(&mut self, id: String) -> String {
        match *self.0.entry(id.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => id,
            count => format!("{id}#{count}"),
        }
    }
}
