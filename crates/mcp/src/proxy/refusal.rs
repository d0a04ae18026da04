//! A request that is turned away before it reaches a relay.

use hyper::StatusCode;

use crate::id::Id;
use crate::message::INVALID_REQUEST;

pub struct Refusal {
    pub status: StatusCode,
    pub code: i64,
    pub id: Option<Id>,
    pub text: String,
}

impl Refusal {
    pub fn new(status: StatusCode, text: impl Into<String>) -> Self {
        Self { status, code: INVALID_REQUEST, id: None, text: text.into() }
    }

    pub fn bad(code: i64, text: impl Into<String>) -> Self {
        Self { code, ..Self::new(StatusCode::BAD_REQUEST, text) }
    }

    pub fn of(self, id: Option<&Id>) -> Self {
        Self { id: id.cloned(), ..self }
    }
}
