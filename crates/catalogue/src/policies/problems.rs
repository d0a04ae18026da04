//! A policy's mistakes, as the control interface gives them.

use toolbooth_api::{Problem, TextSpan};
use toolbooth_policy::{Diagnostic, Rejected, Severity};

pub fn problem(diagnostic: &Diagnostic, file: &str, text: &str) -> Problem {
    let redact = |text: &str| toolbooth_risk::secrets::redact(text).into_owned();
    let span = diagnostic.utf16_span(text);
    Problem {
        error: diagnostic.severity == Severity::Error,
        line: diagnostic.line,
        column: diagnostic.column,
        message: redact(&diagnostic.message),
        help: diagnostic.help.as_deref().map(redact),
        rendered: redact(&diagnostic.render(file, text)),
        span: Some(TextSpan { from: span.start, to: span.end }),
    }
}

pub fn problems(Rejected { text, diagnostics }: &Rejected, file: &str) -> Vec<Problem> {
    diagnostics.iter().map(|diagnostic| problem(diagnostic, file, text)).collect()
}

pub fn whole_file(label: &str, message: &str, help: &str) -> Problem {
    let rendered = format!("error: {message}\n --> {label}\n  = help: {help}\n");
    Problem { error: true, line: 0, column: 0, message: message.into(), help: Some(help.into()), rendered, span: None }
}
