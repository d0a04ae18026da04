//! What the user is shown when asked: a call's effect, and the scopes for which the answer can be remembered.
//!
//! Nothing here runs anything. It reads a bounded amount from the disk, and so blocks.

mod arguments;
mod commands;
mod diff;
mod display;
mod effects;
mod scope;
mod scopes;
mod subject;

use std::cell::Cell;

use arguments::Arguments;
use display::Display;
pub use scope::Scope;
pub use scopes::scopes;
pub use subject::Subject;
use toolbooth_api::{Effect, Preview, SqlEffect};
use toolbooth_risk::{Category, Role, Trait};

pub fn preview(subject: &Subject, redact: &dyn Fn(&str) -> String) -> Preview {
    let display = Display { redact, cut: Cell::new(false) };
    let (unknown, places) = (format!("use {}", display.text(subject.tool)), effects::places(subject.reading, &display));
    let Some(arguments) = Arguments::read(subject) else {
        return Preview { headline: unknown, places, cut: true, ..Preview::default() };
    };
    let changes = subject.assessment.category != Category::Read;
    let (said, diff) = changes.then(|| diff::of(subject, &arguments, &display)).flatten().unzip();
    let has_diff = diff.is_some();
    let code: Vec<_> = arguments
        .with_role(Role::Code)
        .filter(|code| subject.reading.lines.is_empty() && code.top().is_some())
        .collect();
    let effects = (diff.into_iter())
        .chain(code.iter().map(|code| Effect::Code { code: display.text(&code.text()) }))
        .chain(effects::of(subject, &arguments.tree, has_diff, &display));
    let effects = display.list(effects);
    let is_shown = |name: &str| {
        code.iter().any(|code| code.top() == Some(name)) || has_diff && diff::shows(name, &arguments.tree[name])
    };
    // With no effect, the arguments are shown as they are.
    let others = if effects.is_empty() { Vec::new() } else { effects::others(subject, is_shown, &display) };
    let headline = said.map(String::from).or_else(|| headline(subject, &effects)).unwrap_or(unknown);
    Preview { headline, places, effects, others, cut: display.cut.get() }
}

/// Where the effect alone does not say what is done, the tool's name says it better than a guess.
fn headline(subject: &Subject, effects: &[Effect]) -> Option<String> {
    let (assessment, tool) = (subject.assessment, subject.tool.to_lowercase());
    let has_kind =
        |kind| effects.iter().any(|effect| matches!(effect, Effect::Sql { kinds, .. } if kinds.contains(&kind)));
    let is_named = |verb| tool.starts_with(verb);
    Some(String::from(match effects.first()? {
        Effect::Command { .. } if matches!(effects.get(1), Some(Effect::Command { .. })) => "run commands",
        Effect::Command { .. } | Effect::Input { .. } => "run a command",
        Effect::Code { .. } => "run code",
        Effect::Sql { .. } if has_kind(SqlEffect::Wipe) => "wipe data in a database",
        Effect::Sql { .. } if has_kind(SqlEffect::Schema) => "change a database's structure",
        Effect::Sql { .. } if has_kind(SqlEffect::Write) => "change data in a database",
        Effect::Sql { .. } if has_kind(SqlEffect::Read) && !has_kind(SqlEffect::Unknown) => "read from a database",
        Effect::Sql { .. } => "run SQL",
        Effect::Amount { .. } if assessment.category == Category::Financial => "move money",
        Effect::Recipients { .. } if assessment.has(Trait::ActsOnPeople) => "send a message",
        Effect::Host { host, .. } if assessment.category <= Category::Other || tool.contains("navigate") => {
            return Some(format!("contact {host}"));
        }
        Effect::Paths { paths } if paths.len() == 1 && is_named("delete_file") => "delete a file",
        Effect::Paths { .. } if is_named("move_file") => "move a file",
        Effect::Paths { paths } if is_named("read") => ["read a file", "read files"][usize::from(paths.len() > 1)],
        _ => return None,
    }))
}
