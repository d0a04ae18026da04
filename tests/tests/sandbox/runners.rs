//! The real `npx` and `uvx` in a sandbox, with registries of the test's own.

use toolbooth_tests::{Client, Value, assert_has, in_tests, json, text};

use crate::scene::{PYTHON, Scene, attempt, permissions, works};
use crate::site::Site;
use crate::users::as_each_user;

fn source(name: &str) -> String {
    std::fs::read_to_string(in_tests("tests/sandbox").join(name)).unwrap()
}

/// Runs a command whose last word but one is the archive that it makes of `folder`, and returns that.
fn pack(scene: &Scene, folder: &str, words: &[&str]) -> Vec<u8> {
    assert!(scene.other(words[0]).args(&words[1..]).current_dir(scene.path(folder)).status().unwrap().success());
    std::fs::read(scene.root.join(folder).join(words[words.len() - 2])).unwrap()
}

/// The runner has only its registries proposed, and needs them for the first start alone.
fn starts_cold_and_then_warm(
    scene: &Scene,
    command: &[&str],
    registries: &[&Site],
    does_its_job: impl Fn(Client, &Site),
) {
    let visits = || registries.iter().map(|site| site.visits()).sum::<usize>();
    scene.add("package", &[&["--no-check", "--"], command].concat());
    let mut hosts: Vec<_> = registries.iter().map(|site| format!("host {}", site.address())).collect();
    hosts.sort();

    let cold = scene.sandbox("package", &[]);
    assert_eq!((&cold["fault"], &cold["blocked"], permissions(&cold)), (&Value::Null, &json!([]), hosts), "{cold}");
    let site = Site::start();
    scene.sandbox("package", &["--host", &site.named("docs")]);
    does_its_job(scene.client("package"), &site);

    let removals: Vec<_> = registries.iter().map(|site| format!("--remove={}", site.address())).collect();
    let before = visits();
    let warm = scene.sandbox("package", &removals.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!((&warm["fault"], &warm["blocked"]), (&Value::Null, &json!([])), "{warm}");
    does_its_job(scene.client("package"), &site);
    assert_eq!(visits(), before);
    assert_eq!(scene.sandbox("package", &["--read", "~", "--restart"])["fault"], Value::Null);
    scene.run(&["server", "refresh", "package"]);
}

#[test]
fn npx_works_on_a_cold_and_a_warm_cache() {
    as_each_user(|scene| {
        let registry = Site::start();
        let mut manifest = json!({"name": "fetcher", "version": "1.0.0", "bin": {"fetcher": "fetch.mjs"}});
        scene.write("npm/package/package.json", &manifest.to_string());
        scene.write("npm/package/fetch.mjs", &format!("#!/usr/bin/env node\n{}", source("fetch.mjs")));
        registry.put("/fetcher.tgz", "application/gzip", pack(&scene, "npm", &["tar", "-czf", "all.tgz", "package"]));
        manifest["dist"] = json!({"tarball": format!("http://{}/fetcher.tgz", registry.address())});
        let versions = json!({"name": "fetcher", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": manifest}});
        registry.put("/fetcher", "application/json", versions.to_string());
        scene.write(".npmrc", &format!("registry=http://{}/\n", registry.address()));

        starts_cold_and_then_warm(&scene, &["npx", "-y", "fetcher"], &[&registry], |mut client, site| {
            let url = format!("http://{}/", site.named("docs"));
            assert_eq!(text(&client.call("fetch", json!({"url": url}))), Site::PAGE);
        });
        assert!(!scene.root.join(".npm/_npx").exists());
    });
}

/// As with PyPI, the files are on another host than the index.
#[test]
fn uvx_works_on_a_cold_and_a_warm_cache() {
    as_each_user(|scene| {
        let (index, files) = (Site::start(), Site::start());
        let contents = [
            ("prober-1.0.data/scripts/prober", format!("#!python\n{}", source("probe.py"))),
            ("prober-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: prober\nVersion: 1.0\n".into()),
            ("prober-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n".into()),
        ];
        let record: String = contents.iter().map(|(name, _)| format!("{name},,\n")).collect();
        for (name, content) in contents.into_iter().chain([("prober-1.0.dist-info/RECORD", record)]) {
            scene.write(&format!("wheel/files/{name}"), &content);
        }
        let wheel = "prober-1.0-py3-none-any.whl";
        let archive = pack(&scene, "wheel/files", &[PYTHON, "-m", "zipfile", "-c", "../all.zip", "."]);
        files.put(&format!("/{wheel}"), "application/zip", archive);
        let link = format!(r#"<a href="http://{}/{wheel}">{wheel}</a>"#, files.address());
        index.put("/simple/prober/", "text/html", link);
        let settings = format!("[[index]]\nurl = \"http://{}/simple\"\ndefault = true\n", index.address());
        scene.write(".config/uv/uv.toml", &settings);

        let (uvx, diary) = (in_tests(".venv/sandbox/bin/uvx"), scene.write("diary", ""));
        starts_cold_and_then_warm(&scene, &[uvx.to_str().unwrap(), "prober"], &[&index, &files], |mut client, site| {
            assert_has(&attempt(&mut client, &["tcp", &site.named("docs")]), Site::PAGE);
            assert!(!works(&mut client, &["read", &diary]));
        });
    });
}
