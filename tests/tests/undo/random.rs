//! Random file operations as calls, with the user's edits and kills of the gateway between them.

use std::collections::HashSet;
use std::path::Path;

use toolbooth_tests::*;

use crate::scene::{Scene, Tree, tree};

const STEPS: usize = 45;
const SETUP: &str = "mkdir -p a/a b; for f in a/b a/a/c b/c c; do echo first $f > $f; done; chmod 600 c; ln -s c b/a
    for f in shared a/shared; do seq 1 9 > $f; done; echo first > own; cp -a . ../expected";

/// SplitMix64, so that a seed means the same for ever.
struct Rng(u64);

impl Rng {
    fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 33) as usize % end
    }

    fn choice<T: Copy>(&mut self, items: &[T]) -> Option<T> {
        items.get(self.below(items.len().max(1))).copied()
    }
}

/// `UNDO_SEEDS=200` tries more.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("UNDO_SEEDS").map_or(3, |seeds| seeds.parse().unwrap())
}

/// Few names, so that they collide.
fn path(random: &mut Rng) -> String {
    (0..=random.below(3)).map(|_| random.choice(&["a", "b", "c"]).unwrap()).collect::<Vec<_>>().join("/")
}

/// It may well fail, as an agent's do.
fn operation(random: &mut Rng, step: usize) -> String {
    let (one, other) = (path(random), path(random));
    match random.below(11) {
        0 | 1 => format!("mkdir -p $(dirname {one}); echo agent {step} > {one}"),
        2 => format!("echo agent {step} >> {one}"),
        3 => format!("rm -r {one}"),
        4 | 5 => format!("mv {one} {other}"),
        6 => format!("cp {one} {other}"),
        7 => format!("chmod {} {one}", random.choice(&[700, 750, 755]).unwrap()),
        8 => format!("rm -r {one}; ln -s {other} {one}"),
        9 => format!("rm {one}; mkdir -p {one}/{other}"),
        _ => format!("(echo agent {step}; tail -n +2 shared) > draft; mv draft shared"),
    }
}

/// Plays a session. `edit` is the user, who is told the step and every path that a call has changed.
fn play(
    seed: u64,
    mut edit: impl FnMut(&Scene, &mut Rng, usize, &HashSet<std::path::PathBuf>),
) -> (Scene, Vec<String>) {
    let (mut scene, mut random) = (Scene::new(SETUP), Rng(seed));
    let (mut words, mut touched) = (Vec::new(), HashSet::new());
    for step in 0..STEPS {
        let before = scene.tree();
        let line = (0..=random.below(3)).map(|_| operation(&mut random, step)).collect::<Vec<_>>().join("; ");
        let (event, run) = (scene.line(&format!("{line} # {step}")), format!("set +e; {line}; true"));
        match random.below(30) {
            0 => scene.restart(),
            1 => {
                scene.before(&event);
                scene.sh(&run);
                scene.restart();
                scene.after(&event);
                // It waits until the gateway has caught up.
                scene.undo(&[&scene.newest("id"), "--dry-run"]);
                words = vec!["--anyway".into()];
            }
            2..10 => {
                edit(&scene, &mut random, step, &touched);
                continue;
            }
            10..14 => {
                let file = path(&mut random);
                let write =
                    scene.event("Write", json!({"file_path": scene.project.join(&file), "content": step.to_string()}));
                scene.play(&write, &format!("set +e; mkdir -p $(dirname {file}) && echo tool {step} > {file}; true"));
            }
            _ => scene.play(&event, &run),
        }
        let after = scene.tree();
        touched.extend(before.keys().chain(after.keys()).filter(|path| before.get(*path) != after.get(*path)).cloned());
    }
    words.extend(["--session".into(), scene.newest("session")]);
    (scene, words)
}

fn files(tree: &Tree) -> Vec<&Path> {
    tree.iter().filter(|(_, (mode, _))| mode & 0o170000 == 0o100000).map(|(path, _)| path.as_path()).collect()
}

#[test]
fn undoing_gives_back_the_exact_tree_with_the_users_edits() {
    for seed in seeds() {
        let (scene, words) = play(seed, |scene, random, step, touched| {
            let now = scene.tree();
            let can_merge = |path: &&Path| !touched.contains(*path) || *path == Path::new("shared");
            let file = match random.choice(&files(&now).into_iter().filter(can_merge).collect::<Vec<_>>()) {
                Some(file) if random.below(4) > 0 => file.display().to_string(),
                _ => format!("user{step}"),
            };
            scene.sh(&format!("echo user {step} | tee -a {file} ../expected/{file}"));
        });
        let (words, played): (Vec<_>, _) = (words.iter().map(String::as_str).collect(), scene.tree());
        let (is_whole, text) = scene.undo(&words);
        assert!(is_whole, "seed {seed}: {text}");
        assert_eq!(scene.tree(), tree(&scene.booth.root.join("expected")), "seed {seed}: {text}");
        scene.undoes(&["--redo"]);
        assert_eq!(scene.tree(), played, "seed {seed}, redone");
    }
}

#[test]
fn no_edit_of_the_users_is_lost_wherever_it_is_made() {
    let edits = |tree: &Tree| -> HashSet<String> {
        tree.values()
            .flat_map(|(_, text)| text.lines())
            .filter(|line| line.starts_with("user"))
            .map(Into::into)
            .collect()
    };
    for seed in seeds() {
        let (scene, words) = play(seed + 1000, |scene, random, step, _| {
            let existing = random
                .choice(&files(&scene.tree()))
                .filter(|_| random.below(2) == 0)
                .map(|file| file.display().to_string());
            let file = existing.unwrap_or_else(|| path(random));
            scene.sh(&format!("set +e; mkdir -p $(dirname {file}); echo user {step} >> {file}; true"));
        });
        let (words, played): (Vec<_>, _) = (words.iter().map(String::as_str).collect(), scene.tree());
        let (_, text) = scene.undo(&words);
        let lost: Vec<_> = edits(&played).difference(&edits(&scene.tree())).cloned().collect();
        assert_eq!(lost, [""; 0], "seed {seed}: {text}");
        assert_has(&text, "--redo");
        scene.undoes(&["--redo"]);
        assert_eq!(scene.tree(), played, "seed {seed}, redone");
    }
}
