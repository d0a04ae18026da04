//! A call from the history, as the learner is given it.

use std::path::PathBuf;

use crate::call::Call;
use crate::caller::{Owners, Place, Resolved};

/// What became of a past call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fared {
    /// It ran without a question.
    Allowed,
    Approved,
    Declined,
    Limited,
    /// Denied, or never answered.
    Refused,
}

impl Fared {
    pub(super) fn ran(self) -> bool {
        matches!(self, Fared::Allowed | Fared::Approved)
    }
}

pub struct PastCall<'a> {
    pub call: &'a Call<'a>,
    pub fared: Fared,
    /// Unix milliseconds; never less than the previous call's.
    pub time: i64,
    pub owners: Owners<'a>,
    pub place: Place<'a>,
    /// The arguments that the record does not hold as they were sent. `None` if that is all of them.
    pub lost: Option<&'a [String]>,
}

impl PastCall<'_> {
    pub(super) fn has_lost(&self, argument: &str) -> bool {
        self.lost.is_none_or(|lost| lost.iter().any(|name| name == argument))
    }
}

/// Finds the real paths of these, as for `Policy::paths`.
pub(super) type Resolve<'a> = &'a dyn Fn(Vec<PathBuf>) -> Resolved;
