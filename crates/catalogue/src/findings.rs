//! Scans definitions for what should not reach a model.

use std::collections::HashMap;
use std::sync::Arc;

use toolbooth_risk::secrets::Secrets;
use toolbooth_risk::{Finding, OtherTool, Severity, scan};

use crate::tools::{Tool, Tools};

/// The findings of these definitions. A quote is cut and put in lower case, after which no secret in it could be
/// recognised, so it is taken from the redacted definition.
pub fn findings_of(tools: &[Arc<Tool>], others: &[OtherTool], secrets: &Secrets) -> Vec<Finding> {
    let mut findings = scan(&tools.iter().map(|tool| tool.scannable()).collect::<Vec<_>>(), others);
    let by_name: HashMap<_, _> = tools.iter().map(|tool| (tool.name.as_str(), tool)).collect();
    for found in findings.chunk_by_mut(|one, other| one.tool == other.tool) {
        let Some(tool) = by_name.get(found[0].tool.as_str()) else { continue };
        let redacted = secrets.redact_for_review(&tool.definition);
        if redacted != tool.definition {
            let clean = scan(&[Tool::new(tool.name.clone(), redacted.into()).scannable()], others);
            for finding in found {
                let same = clean.iter().find(|clean| clean.message == finding.message);
                finding.quote = same.map(|clean| clean.quote.clone()).unwrap_or_default();
            }
        }
    }
    findings
}

/// What the High ones say.
pub fn alarms(findings: &[Finding]) -> Vec<String> {
    findings
        .iter()
        .filter(|finding| finding.severity >= Severity::High)
        .map(|finding| finding.message.clone())
        .collect()
}

pub fn other_tools(neighbours: &[(String, Arc<Tools>)]) -> Vec<OtherTool<'_>> {
    let of = neighbours.iter().map(|(server, tools)| tools.iter().map(|tool| OtherTool { server, name: &tool.name }));
    of.flatten().collect()
}
