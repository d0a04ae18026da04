//! The parts of a server's risk profile, as they are stored and shown. `toolbooth-risk` works them out.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::assessment::Severity;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Npm,
    Pypi,
    Container,
    /// Fetched from a repository or an archive's address.
    Source,
    /// Already on this computer.
    Local,
    Remote,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Identity {
    pub origin: Origin,
    /// The package, image, program or URL, without credentials and safe to show.
    pub name: String,
    /// As asked for, which may be a range or a tag.
    pub version: Option<String>,
    /// Whether the next launch fetches the same code. `None` where a launch fetches nothing.
    pub pinned: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum AuthMethod {
    #[serde(rename = "oauth")]
    OAuth,
    StaticToken,
    None,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Channel {
    /// Standard input and output, or an address on this computer.
    Local,
    Tls,
    Unencrypted,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct AuthPosture {
    pub method: AuthMethod,
    pub channel: Channel,
    /// The variables, headers and flags that hold a secret in plain text.
    pub plain_text_secrets: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    Instruction,
    HiddenCharacters,
    Shadowing,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Finding {
    /// Exactly as the server spells it: show it through `visible`.
    pub tool: String,
    pub kind: FindingKind,
    pub severity: Severity,
    pub message: String,
    /// From the definition, with hidden characters shown as escapes.
    pub quote: String,
}

/// Three tools, or fewer, that together let injected text send private data out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct FlowNote {
    pub reads_private_data: String,
    pub takes_untrusted_text: String,
    pub sends_data_out: String,
    pub message: String,
}

/// What the policy does with a tool. Without a policy, or in observe mode, every tool is `Allowed`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Treatment {
    Allowed,
    Limited,
    /// Runs unasked for some arguments only.
    Conditional,
    Asked,
    Denied,
    Hidden,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
pub enum Letter {
    A,
    B,
    C,
    D,
    F,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Deduction {
    pub points: u32,
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Grade {
    pub letter: Letter,
    /// 100 less the deductions, and at least 0.
    pub score: u32,
    pub deductions: Vec<Deduction>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Grades {
    pub without_policy: Grade,
    pub with_policy: Grade,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Preset {
    #[default]
    Balanced,
    Strict,
    /// Balanced, in observe mode.
    Observe,
}

impl fmt::Display for Preset {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}"))
    }
}

impl FromStr for Preset {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = [Self::Balanced, Self::Strict, Self::Observe]
            .into_iter()
            .find(|preset| preset.to_string().eq_ignore_ascii_case(text));
        found.ok_or_else(|| format!("unknown preset {text:?}; write balanced, strict or observe"))
    }
}
