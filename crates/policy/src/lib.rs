//! Toolbooth's policy language: parse, validate, decide, edit.
//!
//! Nothing here reads a file or a clock. Time, counters and resolved paths come in as values.
//!
//! `read` turns every dialect into one tree, `compile` turns that into a [`Policy`], and `decide`
//! judges a [`Call`] with the help of `operators`. `docs/policy.md` describes the language.

mod arguments;
mod call;
mod caller;
mod compile;
mod control;
mod convert;
mod counters;
mod decide;
mod diagnostic;
mod edit;
mod entries;
mod learn;
mod model;
mod number;
mod operators;
mod read;
mod ready;
mod stricter;
mod strictness;
mod team;
mod typed;
mod upgrade;
mod words;

pub use arguments::ArgumentSchema;
pub use call::Call;
pub use caller::{Owners, Place, Resolved};
pub use compile::lint::SET_ASIDE_HELP;
pub use control::{Control, ToolControl};
pub use convert::to_json;
pub use counters::{Charge, Counters};
pub use decide::{About, Decision, Facts, Finding, Ground, SharedCounter, SharedLimit, Stage, Step};
pub use diagnostic::{Diagnostic, Severity};
pub use edit::{Edit, EditError, Undo, edit, edit_all, revert};
pub use entries::{Entry, EntryCondition, List, ListedEntry};
pub use learn::{Fared, Learner, PastCall};
pub use model::{Action, Feature, Guard, GuardAction, Policy};
pub use operators::sql::{SqlKind, sql_kinds};
pub use read::Dialect;
pub use read::quote::escape_hidden;
pub use ready::{READY, Ready};
pub use stricter::stricter;
pub use strictness::loosenings;
pub use team::Team;
pub use toolbooth_effects::{Hazard, Reading, shell_commands};
pub use typed::whole_number;
pub use upgrade::upgraded;
pub use words::{Clause, ClauseKind, conditions_in_words};

use compile::Kind;
use diagnostic::Report;

pub const MAX_POLICY_BYTES: usize = 4 << 20;

#[derive(Debug)]
pub struct Parsed {
    pub policy: Policy,
    /// The file decoded, without a byte-order mark, with its own line ends.
    pub text: String,
    pub dialect: Dialect,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
pub struct Rejected {
    pub text: String,
    /// The errors, in the order of the file; never empty.
    pub diagnostics: Vec<Diagnostic>,
}

impl std::fmt::Display for Rejected {
    /// The first error and its fix, on one line.
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Some(first) = self.diagnostics.first() else { return Ok(()) };
        write!(formatter, "line {}: {}", first.line, diagnostic::visible(&first.message))?;
        first.help.iter().try_for_each(|help| write!(formatter, "; {}", diagnostic::visible(help)))
    }
}

impl std::error::Error for Rejected {}

/// Reads a policy's file in any dialect, as UTF-8 or as UTF-16 with its mark.
pub fn parse(bytes: &[u8]) -> Result<Parsed, Rejected> {
    parse_as(bytes, Some(Kind::Own))
}

/// As `parse`, for a team's baseline, which has the key `team`.
pub fn parse_baseline(bytes: &[u8]) -> Result<Parsed, Rejected> {
    parse_as(bytes, Some(Kind::Baseline))
}

/// For a file that is only being checked, and may be either.
pub fn parse_either(bytes: &[u8]) -> Result<Parsed, Rejected> {
    parse_as(bytes, None)
}

fn parse_as(bytes: &[u8], kind: Option<Kind>) -> Result<Parsed, Rejected> {
    let mut report = Report::default();
    let reject = |report: Report, text: String| Rejected { diagnostics: report.finish(&text), text };
    if bytes.len() > MAX_POLICY_BYTES {
        let message = format!("the policy is larger than the limit of {} MiB", MAX_POLICY_BYTES >> 20);
        report.error(
            &(0..0),
            message,
            "check that this is the right file; `default` and `all_tools` can replace many rules",
        );
        return Err(reject(report, String::new()));
    }
    let Some((text, _)) = toolbooth_core::text::decode(bytes) else {
        // Text in a code page can still be shown, with a mark at its first letter that is not UTF-8.
        let text = if bytes.contains(&0) { String::new() } else { String::from_utf8_lossy(bytes).into_owned() };
        let span = text.find('\u{fffd}').map_or(0..0, |at| at..at + '\u{fffd}'.len_utf8());
        report.error(
            &span,
            "the file's encoding is neither UTF-8 nor UTF-16 with a byte order mark",
            "save it as UTF-8",
        );
        return Err(reject(report, text));
    };
    // The parsers recurse as deep as their own limits allow, which is too deep for a small stack.
    let compiled = stacker::maybe_grow(4 << 20, 8 << 20, || {
        let document = read::document(&text, &mut report)?;
        Some((compile::policy(&document.root, &text, kind, &mut report)?, document.dialect))
    });
    match compiled {
        Some((policy, dialect)) => Ok(Parsed { policy, warnings: report.finish(&text), text, dialect }),
        None => Err(reject(report, text)),
    }
}
