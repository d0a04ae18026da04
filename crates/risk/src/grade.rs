//! A server's grade, by the formula in `docs/risk.md`.

use toolbooth_core::hidden::quote;
use toolbooth_core::profile::{Deduction, Grade, Grades, Letter, Treatment};

use crate::{Assessment, AuthMethod, AuthPosture, Category, Channel, Finding, Identity, Severity, Trait, flow_note};

#[derive(Debug, Clone, Copy)]
pub struct GradedTool<'a> {
    pub name: &'a str,
    pub assessment: &'a Assessment,
    pub treatment: Treatment,
}

/// A sandbox counts only while it holds for every process of the server.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Confinement {
    None,
    WithHosts,
    /// It can reach no host at all.
    Offline,
}

pub fn grade(identity: &Identity, auth: &AuthPosture, findings: &[Finding], tools: &[GradedTool]) -> Grades {
    grade_confined(identity, auth, findings, tools, Confinement::None)
}

/// The grade without a policy is without the sandbox too.
pub fn grade_confined(
    identity: &Identity,
    auth: &AuthPosture,
    findings: &[Finding],
    tools: &[GradedTool],
    confinement: Confinement,
) -> Grades {
    let bare: Vec<_> = tools.iter().map(|tool| GradedTool { treatment: Treatment::Allowed, ..*tool }).collect();
    Grades {
        without_policy: one(identity, auth, findings, &bare, Confinement::None),
        with_policy: one(identity, auth, findings, tools, confinement),
    }
}

fn one(
    identity: &Identity,
    auth: &AuthPosture,
    findings: &[Finding],
    tools: &[GradedTool],
    confinement: Confinement,
) -> Grade {
    let (share, place) = match confinement {
        Confinement::None => (100, ""),
        Confinement::WithHosts => (75, ", in a sandbox"),
        Confinement::Offline => (50, ", in a sandbox with no network"),
    };
    let exposure = |tool: &GradedTool| exposure(tool) * share / 100;
    let mut deductions = Vec::new();
    let mut deduct = |points: u32, reason: &str| {
        if points > 0 {
            deductions.push(Deduction { points, reason: reason.into() });
        }
    };
    if let Some(worst) = tools.iter().rev().max_by_key(|tool| exposure(tool)) {
        let (name, category) = (quote(worst.name), worst.assessment.category);
        let treatment = format!("{:?}", worst.treatment).to_lowercase();
        deduct(exposure(worst), &format!("The most exposed tool is {name}: {category}, {treatment}{place}."));
        let others = tools.iter().map(exposure).fold(0, u32::saturating_add) - exposure(worst);
        deduct((others / 20).min(15), "Other tools can change things too.");
    }
    let unasked = tools.iter().filter(|tool| tool.treatment < Treatment::Asked && confinement != Confinement::Offline);
    if let Some(note) = flow_note(unasked.map(|tool| (tool.name, tool.assessment))) {
        deduct(10, &note.message);
    }
    // A denied tool's description still reaches the model. A hidden one's does not.
    let is_hidden = |name: &str| tools.iter().any(|tool| tool.name == name && tool.treatment == Treatment::Hidden);
    if let Some(worst) =
        findings.iter().rev().filter(|finding| !is_hidden(&finding.tool)).max_by_key(|finding| finding.severity)
    {
        let points = match worst.severity {
            Severity::Low => 0,
            Severity::Medium => 15,
            Severity::High | Severity::Critical => 55,
        };
        deduct(points, &format!("{}: {}", quote(&worst.tool), worst.message));
    }
    let is_open = auth.channel != Channel::Local && auth.method == AuthMethod::None;
    let changes = tools.iter().any(|tool| tool.assessment.category > Category::Other);
    for (holds, points, reason) in [
        (identity.pinned == Some(false), 5, "Its version is not pinned, so any launch may run new code."),
        (!auth.plain_text_secrets.is_empty(), 10, "A secret is kept in plain text."),
        (auth.channel == Channel::Unencrypted, 20, "Calls cross the network without TLS."),
        (is_open && changes, 10, "It changes things for anyone, with no sign-in."),
    ] {
        deduct(if holds { points } else { 0 }, reason);
    }
    let score = 100u32.saturating_sub(deductions.iter().map(|deduction| deduction.points).sum());
    let letter = match score {
        85.. => Letter::A,
        70.. => Letter::B,
        50.. => Letter::C,
        30.. => Letter::D,
        _ => Letter::F,
    };
    Grade { letter, score, deductions }
}

fn exposure(tool: &GradedTool) -> u32 {
    let weight = match tool.assessment.category {
        Category::Financial => 50,
        Category::Destructive => 40,
        _ if tool.assessment.has(Trait::RunsFreeForm) => 40,
        Category::Execute => 30,
        Category::Write => 20,
        Category::Other => 10,
        Category::Read => 0,
    };
    let percent = match tool.treatment {
        Treatment::Allowed => 100,
        Treatment::Limited => 50,
        Treatment::Conditional => 30,
        Treatment::Asked => 10,
        Treatment::Denied | Treatment::Hidden => 0,
    };
    weight * percent / 100
}
