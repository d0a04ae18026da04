//! What a team's baseline has beyond a policy.

/// The key `team`.
#[derive(Clone, Debug, PartialEq)]
pub struct Team {
    pub name: String,
    /// It rises with each baseline, so that an old one cannot be passed off as the latest.
    pub serial: u64,
    /// In Unix milliseconds.
    pub expires: Option<i64>,
    /// Seconds between two looks for a newer one.
    pub refresh: u64,
    /// Where the limits of the scope `team` count. It holds no password.
    pub redis: Option<String>,
}
