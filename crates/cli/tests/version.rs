//! Cargo builds a package's program for `cargo test` only if the package has a test here. The end-to-end tests need it.

#[test]
fn the_program_names_its_version() {
    let said = std::process::Command::new(env!("CARGO_BIN_EXE_toolbooth")).arg("--version").output().unwrap().stdout;
    assert_eq!(String::from_utf8(said).unwrap(), concat!("toolbooth ", env!("CARGO_PKG_VERSION"), "\n"));
}
