//! A pause of less than everything.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// The calls that match all that is given.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct Pause {
    pub client: Option<String>,
    pub server: Option<String>,
    pub connection: Option<String>,
}
