//! A hazard that was found in a call.

use serde::Serialize;

use crate::{Hazard, Span, Target};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub hazard: Hazard,
    /// It quotes the call, so redact it as the call is redacted.
    pub sentence: String,
    pub target: Target,
    pub span: Span,
}

impl Finding {
    /// What a remembered answer would cover: "discarding work in shop".
    pub fn remember(&self) -> String {
        self.target.remembered(self.hazard)
    }
}
