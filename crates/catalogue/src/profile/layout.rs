//! A record for people, as plain text or as Markdown. Both have the same parts, in the same order.

use serde::Serialize;
use toolbooth_api::{RecordedTool, ServerRecord};
use toolbooth_core::visible;
use toolbooth_risk::{AuthMethod, Channel, Grade, Origin};

enum Part {
    Heading(String),
    /// A label of ours, and a value that may be the server's.
    Fact(String, String),
    Item(String),
    Diff(String),
    Break,
}

pub fn as_text(record: &ServerRecord) -> String {
    let line = |part: Part| match part {
        Part::Heading(text) => format!("\n{}\n", one_line(&text)),
        Part::Fact(label, value) => format!("  {:<16}{}\n", label + ":", one_line(&value)),
        Part::Item(text) => format!("  - {}\n", one_line(&text)),
        Part::Diff(diff) => diff.lines().map(|line| format!("      {}\n", one_line(line))).collect(),
        Part::Break => "\n".into(),
    };
    format!("Risk record of {}\n{}", one_line(&record.server), parts(record).into_iter().map(line).collect::<String>())
}

/// A value that is more than plain words is a code span, the one place where no renderer finds markup, links or mentions.
pub fn as_markdown(record: &ServerRecord) -> String {
    let line = |part: Part| match part {
        Part::Heading(text) => format!("\n## {text}\n\n"),
        Part::Fact(label, value) => format!("- **{label}:** {}\n", span(&value)),
        Part::Item(text) => format!("- {}\n", span(&text)),
        Part::Diff(diff) => {
            let (fence, lines) = (fence(&diff, 3), diff.lines().map(one_line).collect::<Vec<_>>());
            format!("\n{fence}diff\n{}\n{fence}\n\n", lines.join("\n"))
        }
        Part::Break => "\n---\n\n".into(),
    };
    format!("# Risk record of {}\n{}", span(&record.server), parts(record).into_iter().map(line).collect::<String>())
}

fn one_line(text: &str) -> String {
    visible(&text.replace("\r\n", " ").replace(['\n', '\t'], " ")).into_owned()
}

fn span(text: &str) -> String {
    let is_word = |word: &str| {
        let word = word.trim_start_matches('(').trim_end_matches([')', '.', ',', ':', ';']);
        !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'\'')
    };
    if text.starts_with(char::is_alphabetic) && text.split(' ').all(is_word) {
        return text.into();
    }
    let (fence, text) = (fence(text, 1), one_line(text));
    let gap = if text.is_empty() || text.contains('`') { " " } else { "" };
    format!("{fence}{gap}{text}{gap}{fence}")
}

/// More backticks than the text has in a row.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|letter| letter != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

fn fact(label: &str, value: impl ToString) -> Part {
    Part::Fact(label.into(), value.to_string())
}

fn parts(record: &ServerRecord) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut section = |heading: &str, body: Vec<Part>| {
        if !body.is_empty() {
            parts.push(Part::Heading(heading.into()));
            parts.extend(body);
        }
    };
    section("Identity", identity(record));
    section("Auth", auth(record));
    if let Some(grades) = &record.grades {
        section(&format!("Grade with its policy: {}", score(&grades.with_policy)), deductions(&grades.with_policy));
        section(
            &format!("Grade without a policy: {}", score(&grades.without_policy)),
            deductions(&grades.without_policy),
        );
    }
    let findings = record.findings.iter().map(|finding| {
        fact(&words(finding.severity), format!("{}: {} “{}”", finding.tool, finding.message, finding.quote))
    });
    section("Findings", or_else(findings.collect(), "None."));
    let of_clients = record.client_flows.iter().map(|flow| format!("In {}: {}", flow.client, flow.note.message));
    let flows = record.flow.iter().map(|note| note.message.clone()).chain(of_clients);
    section("Private data, untrusted text and a way out", flows.map(Part::Item).collect());
    let changes = record.changes.iter().flat_map(|change| {
        let name = fact(if change.new { "New" } else { "Changed" }, &change.tool);
        let warnings = change.warnings.iter().map(|warning| fact("Warning", warning));
        [name].into_iter().chain(warnings).chain([Part::Diff(change.diff.clone())])
    });
    section("Changes that wait for review", changes.collect());
    let updates = record.updates.iter().flat_map(|update| {
        let day = jiff::Timestamp::from_millisecond(update.time).unwrap_or_default().strftime("%Y-%m-%d").to_string();
        [fact(&day, format!("{}, in version {}", update.tool, update.version)), Part::Diff(update.diff.clone())]
    });
    section("Changes that were let through", updates.collect());
    let tools = record.tools.iter().flat_map(tool).skip(1).collect();
    section("Tools", or_else(tools, "None are known yet, so there is no grade."));
    parts
}

fn or_else(parts: Vec<Part>, otherwise: &str) -> Vec<Part> {
    if parts.is_empty() { vec![Part::Item(otherwise.into())] } else { parts }
}

fn identity(record: &ServerRecord) -> Vec<Part> {
    let identity = &record.identity;
    let label = match identity.origin {
        Origin::Npm => "npm package",
        Origin::Pypi => "PyPI package",
        Origin::Container => "Image",
        Origin::Source => "Source",
        Origin::Local => "Program",
        Origin::Remote => "URL",
    };
    let mut parts = vec![fact(label, record.program.as_ref().map_or(&identity.name, |program| &program.path))];
    parts.extend(identity.pinned.map(|pinned| {
        let version = identity.version.as_deref().unwrap_or("the newest");
        fact("Version", format!("{version} ({})", if pinned { "pinned" } else { "not pinned" }))
    }));
    parts.extend(record.program.as_ref().map(|program| fact("SHA-256", &program.sha256)));
    parts.extend(record.claims.as_ref().map(|claims| {
        fact("Calls itself", claims.name.iter().chain(&claims.version).cloned().collect::<Vec<_>>().join(" "))
    }));
    parts.extend(record.verified.iter().map(|sentence| fact("Verified", sentence)));
    parts.extend(record.unverified.iter().map(|sentence| fact("Not verified", sentence)));
    parts
}

fn auth(record: &ServerRecord) -> Vec<Part> {
    let method = match record.auth.method {
        AuthMethod::OAuth => "OAuth",
        AuthMethod::StaticToken => "a static token",
        AuthMethod::None => "none",
    };
    let channel = match record.auth.channel {
        Channel::Local => "stays on this computer",
        Channel::Tls => "TLS",
        Channel::Unencrypted => "crosses the network without TLS",
    };
    let secrets = record.auth.plain_text_secrets.iter().map(|place| fact("Plain secret", place));
    [fact("Sign-in", method), fact("Channel", channel)].into_iter().chain(secrets).collect()
}

fn score(grade: &Grade) -> String {
    format!("{} ({} of 100)", words(grade.letter), grade.score)
}

fn deductions(grade: &Grade) -> Vec<Part> {
    let all = grade.deductions.iter().map(|deduction| fact(&format!("Less {}", deduction.points), &deduction.reason));
    or_else(all.collect(), "Nothing is deducted.")
}

fn tool(tool: &RecordedTool) -> Vec<Part> {
    let assessment = &tool.assessment;
    let (severity, confidence) =
        (words(assessment.severity).to_lowercase(), words(assessment.confidence).to_lowercase());
    let waiting = if tool.unreviewed { "; its definition is not reviewed" } else { "" };
    let mut parts = vec![
        Part::Break,
        fact("Tool", &tool.name),
        fact("Description", &tool.description),
        fact("Category", format!("{} ({severity} severity, {confidence} confidence)", assessment.category)),
        fact("Policy", words(tool.treatment) + waiting),
    ];
    if !assessment.traits.is_empty() {
        parts.push(fact("Traits", assessment.traits.iter().map(words).collect::<Vec<_>>().join(", ")));
    }
    parts.extend(
        assessment.evidence.iter().map(|one| fact("Evidence", format!("{}: {}", words(one.source), one.quote))),
    );
    parts.push(fact("Could go wrong", &assessment.what_could_go_wrong));
    parts
}

/// An enumeration's value, as in JSON but with spaces.
fn words(value: impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|value| Some(value.as_str()?.replace('_', " "))).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::span;

    #[test]
    fn only_plain_words_go_without_a_span() {
        assert_eq!(span("Read (low severity): it's fine."), "Read (low severity): it's fine.");
        for text in ["see www.a.test", "ask @someone", "1. first", "a *b*", "a _b_", "a :b:", "a &amp;", "fixes #1"] {
            assert_eq!(span(text), format!("`{text}`"));
        }
    }
}
