use std::path::Path;

#[test]
fn the_apps_types_match_the_rust_ones() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../ui/src/api/generated.ts");
    let wanted = toolbooth_api::typescript();
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&path, &wanted).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == wanted, "run `UPDATE=1 cargo test -p toolbooth-api`");
}
