//! Classifies tools, grades servers, recommends policies, fingerprints definitions and spots secrets.
//!
//! Nothing here does I/O. `docs/risk.md` gives the method.

mod arguments;
mod classify;
mod fingerprint;
mod grade;
mod identity;
mod posture;
mod recommend;
mod scan;
pub mod secrets;
mod tool;
mod vocabulary;

pub use arguments::{Declared, Role, declared_arguments};
pub use classify::classify;
pub use fingerprint::{UNORDERED, diff, fingerprint, unordered_fingerprint};
pub use grade::{Confinement, GradedTool, grade, grade_confined};
pub use identity::{identify_command, identify_url};
pub use posture::{Setup, auth_posture};
pub use recommend::recommend;
pub use scan::{OtherTool, flow_note, scan};
pub use toolbooth_core::assessment::{Assessment, Category, Confidence, Evidence, EvidenceSource, Severity, Trait};
pub use toolbooth_core::profile::{
    AuthMethod, AuthPosture, Channel, Deduction, Finding, FindingKind, FlowNote, Grade, Grades, Identity, Letter,
    Origin, Preset, Treatment,
};
