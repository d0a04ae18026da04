//! Protecting a config file and restoring it gives the same bytes; after an edit by the user, the same entries.
#![no_main]

use std::fs;

use toolbooth_clients::{Clients, Machine, Mode, Platform, Selection};

/// By the input's first byte.
const FILES: [&str; 6] = [
    ".cursor/mcp.json",
    ".codex/config.toml",
    ".config/goose/config.yaml",
    ".config/opencode/opencode.json",
    ".config/zed/settings.json",
    ".claude.json",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&choice, original)) = input.split_first() else { return };
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join(FILES[usize::from(choice) % FILES.len()]);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, original).unwrap();
    let machine = Machine { platform: Platform::Linux, home: home.path().into(), variables: Default::default() };
    let clients = Clients { machine, state_folder: home.path().join("state"), proxy_port: None };
    // Only this file, so that a project that the input names is never touched.
    let file = Selection { file: Some(path.to_str().unwrap().into()), ..Selection::default() };
    let entries = || clients.list(&file).unwrap().into_iter().flat_map(|file| file.entries).collect::<Vec<_>>();
    let protect = || {
        let candidates = clients.candidates(&file, &[]).unwrap();
        let changes = clients.protect(&file, &candidates, &["toolbooth".into()], Mode::Write).unwrap();
        changes.iter().map(|change| change.changed.len()).sum::<usize>()
    };

    let before = entries();
    // Restoring rightly unwraps an entry that was protected to begin with.
    if before.iter().any(|entry| entry.server.is_some()) {
        return;
    }
    let changed = protect();
    let protected = fs::read(&path).unwrap();
    if changed == 0 {
        return assert_eq!(protected, original);
    }
    assert_eq!(entries().iter().filter(|entry| entry.protected).count(), changed);
    assert_eq!(protect(), 0, "an entry was wrapped twice");
    clients.restore(&file, Mode::Write).unwrap();
    assert_eq!(fs::read(&path).unwrap(), original);

    // Once the file differs, the backup cannot simply be put back, and each entry is undone by itself.
    if protected.ends_with(b"\n") && !protected.contains(&0) {
        protect();
        fs::write(&path, [&protected[..], b"\n"].concat()).unwrap();
        clients.restore(&file, Mode::Write).unwrap();
        let reach = |entries: Vec<toolbooth_clients::ClientEntry>| {
            entries
                .into_iter()
                .map(|entry| (entry.name, entry.target, entry.protected, entry.disabled))
                .collect::<Vec<_>>()
        };
        assert_eq!(reach(entries()), reach(before));
    }
});
