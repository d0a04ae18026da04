//! Any text can be read as a shell line, as SQL and as a tool's input, and what is found points into that text.
#![no_main]

use std::path::Path;

use toolbooth_effects::{
    Builtin, Call, Made, Place, SqlKind, Unseen, read, shell_commands, sql_kinds, sql_only_reads, sql_statements,
};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (place, made) = (Place::new(Path::new("/home/ann/shop"), Path::new("/home/ann")), Made::default());
    let reading = read(Call::Shell(text), &place, &made, &Unseen);
    let spans =
        reading.effects.iter().map(|effect| &effect.span).chain(reading.findings.iter().map(|found| &found.span));
    assert!(spans.filter_map(|span| span.range.clone()).all(|range| text.get(range).is_some()));
    for finding in &reading.findings {
        assert!(finding.sentence.starts_with("This ") && finding.target.covers(&finding.target));
        // Showing a secret is the one hazard that changes nothing.
        assert!(!reading.only_reads || finding.hazard.name() == "secret_file");
    }

    let statements = sql_statements(text);
    assert!(statements.iter().all(|statement| text.get(statement.range.clone()).is_some()));
    assert!(!sql_only_reads(text) || statements.iter().all(|statement| statement.kind == SqlKind::Read));

    assert!(sql_kinds(text) != Ok(vec![SqlKind::Read]) || statements.iter().all(|one| one.kind != SqlKind::Wipe));
    assert!(shell_commands(text).iter().flatten().all(|words| !words.is_empty()));

    let line = serde_json::json!({ "command": text }).to_string();
    for tool in [Builtin::PowerShell, Builtin::Cmd] {
        read(Call::Builtin { tool, arguments: &line }, &place, &made, &Unseen);
    }
    for tool in [Builtin::Shell, Builtin::Write, Builtin::Patch, Builtin::Search] {
        read(Call::Builtin { tool, arguments: text }, &place, &made, &Unseen);
    }
});
