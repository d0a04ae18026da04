//! Files in encodings that are no longer read.

use super::*;

const TEXT: &str =
    "// Zoë\n{\"mcpServers\": {\"a\": {\"command\": \"npx\"}, \"b\": {\"url\": \"https://b.test/mcp\"}}}\n";
const ENCODINGS: [fn(&str) -> Vec<u8>; 3] = [
    |text| text.chars().map(|letter| letter as u8).collect(),
    |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    |text| format!("\u{feff}{text}").chars().flat_map(|letter| u32::from(letter).to_le_bytes()).collect(),
];

/// Leaves the file, its backup and the state as the first release did. Returns the file and its protected text.
fn protected_in(laptop: &Laptop, encode: fn(&str) -> Vec<u8>) -> (PathBuf, String) {
    let path = laptop.write(CURSOR, TEXT);
    let backup = PathBuf::from(laptop.protect().remove(0).backup.unwrap());
    let protected = fs::read_to_string(&path).unwrap();
    fs::write(&backup, encode(TEXT)).unwrap();
    fs::write(&path, encode(&protected)).unwrap();
    let state = backup.parent().unwrap().with_file_name("state.json");
    let [old, new] = [protected.clone().into_bytes(), encode(&protected)].map(|bytes| blake3::hash(&bytes).to_string());
    fs::write(&state, fs::read_to_string(&state).unwrap().replace(&old, &new)).unwrap();
    (path, protected)
}

#[test]
fn another_encoding_or_suffix_is_left_alone_with_its_fix() {
    let laptop = Laptop::new();
    for encode in ENCODINGS {
        let path = laptop.write(CURSOR, encode(TEXT));
        assert!(laptop.protect()[0].problem.as_ref().unwrap().ends_with("Save it as UTF-8."));
        assert_eq!(fs::read(path).unwrap(), encode(TEXT));
    }
    let path = laptop.write("servers.conf", "[mcp_servers.a]\ncommand = 'npx'\n");
    assert!(laptop.protect_some(&file(&path), Mode::Write)[0].problem.as_ref().unwrap().contains("must end in .toml"));
}

#[test]
fn a_file_that_was_protected_in_another_encoding_still_restores() {
    for encode in ENCODINGS {
        let laptop = Laptop::new();
        let (path, _) = protected_in(&laptop, encode);
        assert_complete(&laptop.restore());
        assert_eq!(fs::read(path).unwrap(), encode(TEXT));
    }
}

#[test]
fn one_that_was_edited_since_keeps_the_edit_and_restores_once_it_is_utf8() {
    for encode in ENCODINGS {
        let laptop = Laptop::new();
        let (path, protected) = protected_in(&laptop, encode);
        let edited = format!("// new\n{protected}");
        fs::write(&path, encode(&edited)).unwrap();
        assert!(laptop.restore()[0].problem.as_ref().unwrap().ends_with("Save it as UTF-8."));
        assert_eq!(fs::read(&path).unwrap(), encode(&edited));
        fs::write(&path, edited).unwrap();
        assert_complete(&laptop.restore());
        assert_eq!(laptop.read(&path), format!("// new\n{TEXT}"));
    }
}
