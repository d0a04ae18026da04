//! Classifies tools, grades servers, recommends policies, fingerprints definitions and spots secrets.
//!
//! Nothing here does I/O. `docs/risk.md` gives the method.

mod arguments;
mod assessment;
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
pub mod watch;

pub use arguments::{Declared, Role, declared_arguments};
pub use assessment::{Assessment, Category, Confidence, Evidence, EvidenceSource, Severity, Trait};
pub use classify::classify;
pub use fingerprint::{diff, fingerprint};
pub use grade::{Deduction, Grade, GradedTool, Grades, Letter, Treatment, grade};
pub use identity::{Identity, Origin};
pub use posture::{AuthMethod, AuthPosture, Channel, Setup};
pub use recommend::{Preset, recommend};
pub use scan::{Finding, FindingKind, FlowNote, OtherTool, flow_note, scan};
use toolbooth_core::hidden;
pub use toolbooth_core::visible;
