//! What is known of one tool's risk.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// In order of risk.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
pub enum Category {
    Read,
    Other,
    Write,
    Execute,
    Destructive,
    Financial,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
pub enum Severity {
    Low,
    Medium,
    High,
    Critical,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
pub enum Confidence {
    /// A guess, or the sources disagree.
    Low,
    /// One source says so.
    Medium,
    /// The name and the description agree, or the user chose.
    High,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Trait {
    EditsFiles,
    DrivesBrowser,
    /// Takes a command, code or SQL.
    RunsFreeForm,
    /// Messages, merges, publishes or deploys.
    ActsOnPeople,
    ReadsPrivateData,
    TakesUntrustedText,
    SendsDataOut,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum EvidenceSource {
    Name,
    Description,
    Schema,
    Annotations,
    User,
}

/// A short quotation from the definition, with hidden characters shown as escapes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Evidence {
    pub source: EvidenceSource,
    pub quote: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Assessment {
    pub category: Category,
    pub severity: Severity,
    pub confidence: Confidence,
    pub evidence: Vec<Evidence>,
    pub traits: BTreeSet<Trait>,
    /// A sentence or two, in our words only.
    pub what_could_go_wrong: String,
}

impl Category {
    pub const ALL: [Self; 6] =
        [Self::Read, Self::Other, Self::Write, Self::Execute, Self::Destructive, Self::Financial];

    pub fn severity(self) -> Severity {
        match self {
            Self::Read | Self::Other => Severity::Low,
            Self::Write => Severity::Medium,
            Self::Execute => Severity::High,
            Self::Destructive | Self::Financial => Severity::Critical,
        }
    }
}

impl fmt::Display for Category {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}"))
    }
}

impl FromStr for Category {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|category| category.to_string().eq_ignore_ascii_case(text));
        found.ok_or_else(|| {
            format!("unknown category {text:?}; write Read, Write, Execute, Destructive, Financial or Other")
        })
    }
}

impl Evidence {
    pub fn new(source: EvidenceSource, text: &str) -> Self {
        Self { source, quote: crate::hidden::quote(text) }
    }
}

impl Assessment {
    pub fn new(category: Category, confidence: Confidence, evidence: Vec<Evidence>, traits: BTreeSet<Trait>) -> Self {
        let what_could_go_wrong = dangers(category, &traits);
        Self { category, severity: category.severity(), confidence, evidence, traits, what_could_go_wrong }
    }

    pub fn has(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }

    /// With the category that the user chose. A tool that they call Read loses the traits of changing things.
    pub fn overruled(mut self, category: Category) -> Self {
        if category == Category::Read && self.category != Category::Read {
            self.traits.retain(|kept| !matches!(kept, Trait::EditsFiles | Trait::RunsFreeForm | Trait::ActsOnPeople));
        }
        self.evidence
            .insert(0, Evidence::new(EvidenceSource::User, &format!("{category}, in place of {}", self.category)));
        Self::new(category, Confidence::High, self.evidence, self.traits)
    }
}

fn dangers(category: Category, traits: &BTreeSet<Trait>) -> String {
    let has = |wanted| traits.contains(&wanted);
    let effect = match category {
        Category::Financial => {
            "It can spend or move money, and a loop or an injected instruction would do so again and again."
        }
        Category::Destructive => "What it removes or overwrites may be gone for good.",
        Category::Read => "It should change nothing, though a loop could use up a quota.",
        _ if has(Trait::RunsFreeForm) => {
            "It runs what the agent writes, so an injected instruction can do all that the server can."
        }
        _ if has(Trait::ActsOnPeople) => "It acts in your name where other people see it, which cannot be taken back.",
        _ if has(Trait::DrivesBrowser) => "It can act on any site that the browser is signed in to.",
        _ if has(Trait::EditsFiles) => "It can change files that you did not mean it to.",
        Category::Execute => "It starts or stops work, which a runaway loop would repeat at your cost.",
        Category::Write => "A runaway loop could make many changes that you must undo one by one.",
        Category::Other => "Its definition does not say that it reads or what it changes.",
    };
    let flow = match (has(Trait::ReadsPrivateData), has(Trait::TakesUntrustedText), has(Trait::SendsDataOut)) {
        (_, true, true) => " Its results can carry injected instructions, and its arguments can carry your data out.",
        (_, false, true) => " Its arguments can carry your data out.",
        (true, true, _) => " Its results are private, and can carry instructions that someone else wrote.",
        (_, true, _) => " Its results can carry injected instructions.",
        (true, ..) => " Its results are private, and another tool could send them on.",
        _ => "",
    };
    [effect, flow].concat()
}
