//! An operator's answer, and how several make one.

pub(super) const ROUNDING: &str = "it has more digits than a server may keep";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Verdict {
    Yes,
    No,
    /// Fails `require` and `allow_if`, and matches `deny_if` and `ask_if`. The text follows "because".
    Unclear(&'static str),
}

impl From<bool> for Verdict {
    fn from(held: bool) -> Verdict {
        if held { Verdict::Yes } else { Verdict::No }
    }
}

impl Verdict {
    /// The verdict of two ways in which a server may read the same value.
    pub fn agreed(self, other: Verdict, why: &'static str) -> Verdict {
        if self == other { self } else { Verdict::Unclear(why) }
    }
}

/// How many of several items, statements or commands must match.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Need {
    All,
    Any,
}

impl Need {
    pub fn of_nothing(self) -> Verdict {
        (self == Need::All).into()
    }

    pub fn is_settled(self, verdict: Verdict) -> bool {
        verdict == (self == Need::Any).into()
    }

    pub fn join(self, so_far: Verdict, next: Verdict) -> Verdict {
        if self.is_settled(next) || so_far == self.of_nothing() { next } else { so_far }
    }

    pub fn of(self, verdicts: impl IntoIterator<Item = Verdict>) -> Verdict {
        let mut verdict = self.of_nothing();
        for next in verdicts {
            verdict = self.join(verdict, next);
            if self.is_settled(verdict) {
                break;
            }
        }
        verdict
    }
}
