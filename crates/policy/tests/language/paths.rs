use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::booth::*;

/// `@` stands for a scratch home folder that holds the project, `@/app`.
#[track_caller]
fn paths(op: &str, value: Value, lists: [&[&str]; 3]) {
    let home = tempfile::tempdir().unwrap();
    let at = |rest: &str| home.path().join(rest);
    std::fs::create_dir_all(at("app/a/b")).unwrap();
    std::fs::create_dir(at("other")).unwrap();
    std::fs::write(at("app/.env"), "").unwrap();
    for (link, target) in [("app/out", "other"), ("app/deep", "app/a/b"), ("app/notes", "app/.env"), ("alias", "app")] {
        symlink(at(target), at(link)).unwrap();
    }
    let lists = lists.map(|list| {
        strings(list).iter().map(|path| path.replace('@', home.path().to_str().unwrap())).collect::<Vec<_>>()
    });
    let prepare = |booth: &mut Booth| (booth.project, booth.home) = (vec![at("alias")], Some(at("")));
    sorts(prepare, when("x", op, value), lists.each_ref().map(Vec::as_slice));
}

#[test]
fn within_compares_real_paths_by_component() {
    let inside = [
        "@/app",
        "@/app/",
        "@//app/./new/file",
        "@/alias/a/../b",
        "~/app/a",
        "file://@/app/a%20b",
        "FILE://localhost@/app/a",
    ];
    let outside =
        ["@/app-old/a", "@/app/../a", "@/app/out/new", "@/app/new/../../a", "~", "file://@/app/%2e%2e/a", "~//etc"];
    let unclear = [
        "",
        "a.txt",
        "./a",
        "~root/a",
        "@/app/a\0",
        " @/app/a",
        "@/app/out/../a",
        "@/app/deep/../../a",
        "file://host@/app/a",
        "file://@/app/a?/../../b",
        "https://example.com/",
    ];
    paths("path_within", json!(["${project}"]), [&inside, &outside, &unclear]);
    paths("path_within", json!(["~/other/", "${project}/a"]), [&["@/app/out/x", "@/app/deep"], &["@/app/b"], &[]]);
}

#[test]
fn globs_match_as_written_or_resolved() {
    let secrets =
        ["@/app/.env", "/.env", "@/app/notes", "@/app/.env/", "@/app/a/../.env", "@/a\nb/k.pem", "~/.ssh/a/id"];
    let unclear = [".env", "@/app/.env ", "@/app/.env\"", "~/.ssh"];
    paths(
        "path_matches",
        json!(["**/.env", "*.pem", "~/.ssh/**"]),
        [&secrets, &["@/app/.envy", "@/app/.ssh/id"], &unclear],
    );
    let escapes = ["@/alias/out/a.md", "@/alias/../a.md"];
    paths(
        "path_matches",
        json!(["${project}/**/*.md"]),
        [&["@/app/a.md", "@/alias/a/b.md"], &["@/other/a.md"], &escapes],
    );
    paths(
        "path_matches",
        json!(["${project}/*.{rs,md}", "~/other"]),
        [&["@/app/a.rs", "@/other"], &["@/app/a/b.rs", "@/other/a", "@/app"], &[]],
    );
}

#[test]
fn an_unknown_project_cannot_be_judged() {
    let condition = when("x", "path_within", json!(["${project}", "/known"]));
    sorts(|_| {}, condition, [&strings(&["/known/a"]), &[], &strings(&["/elsewhere", "~/a"])]);
}

#[test]
fn relative_paths_start_from_relative_to() {
    let rules = json!({ "require": when("x", "path_within", json!(["src"])) });
    let mut booth =
        Booth::new(json!({ "version": "1", "default": "deny", "relative_to": "${project}", "tools": { "a": rules } }));
    booth.project = vec!["/no/such/app".into()];
    let decided =
        ["src/a", "./src", "a", "src/../../a", "$HOME/../src"].map(|path| booth.call("a", json!({ "x": path })));
    assert_eq!(decided, ["allow", "allow", "deny", "deny", "deny"]);
}

#[test]
fn paths_past_the_bound_cannot_be_judged() {
    let mut booth = Booth::of(json!({ "require": when("x.*", "path_within", json!(["/no-such"])) }));
    let many = |count| json!({ "x": (0..count).map(|n| format!("/no-such/{n}")).collect::<Vec<_>>() });
    assert_eq!([booth.call("a", many(1000)), booth.call("a", many(5000))], ["allow", "deny"]);
}
