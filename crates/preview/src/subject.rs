//! The call that the user is asked about.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toolbooth_effects::Reading;
use toolbooth_risk::Assessment;

pub struct Subject<'a> {
    pub tool: &'a str,
    /// JSON text.
    pub arguments: &'a str,
    pub definition: Option<&'a Value>,
    pub assessment: &'a Assessment,
    pub project: &'a [PathBuf],
    pub directory: Option<&'a Path>,
    /// False for a server in a container or on another machine.
    pub own_disk: bool,
    pub reading: &'a Reading,
}
