//! Finds the files of plugins and extensions, which other files point to.

use std::path::{Path, PathBuf};

use crate::disk;
use crate::document::{Document, Format, Node};
use crate::machine::below;
use crate::table::{BARE_OR_USUAL, Sections};

const MANIFEST: Sections = &[&["mcpServers"]];
const AGENT: Sections = &[&["mcp_servers"]];
const MARKETPLACE: Sections = &[&["plugins", "#", "mcpServers"]];

const CLAUDES_MANIFEST: &str = ".claude-plugin/plugin.json";
/// Codex, Cursor and Copilot CLI also take plugins that were made for each other.
const MANIFESTS: [&str; 6] = [
    CLAUDES_MANIFEST,
    ".codex-plugin/plugin.json",
    ".cursor-plugin/plugin.json",
    ".github/plugin/plugin.json",
    ".plugin/plugin.json",
    "plugin.json",
];

pub(crate) type Files = Vec<(PathBuf, Sections)>;

pub(crate) type Finder = fn(&Path) -> Files;

fn json(path: &Path) -> Option<Node> {
    Some(Document::read(&disk::read(path).ok()?, Format::Json).ok()?.root)
}

/// Those of every installed plugin, since any project may switch one on.
pub(crate) fn of_claude_code(folder: &Path) -> Files {
    let list = folder.join("installed_plugins.json");
    // It is watched, although it holds no server.
    let mut files = vec![(list.clone(), MANIFEST)];
    files.extend(["synced/*", "synced/*/*"].iter().flat_map(|place| with_manifests(folder, place)));
    let Some(installed) = json(&list) else {
        files.extend(below(folder.into(), "cache/*/*/*").iter().flat_map(|root| of_plugin(root, None)));
        return files;
    };
    let marketplaces = json(&folder.join("known_marketplaces.json"));
    for plugin in installed.get("plugins").map(Node::members).unwrap_or_default() {
        let (name, marketplace) = plugin.key.rsplit_once('@').unwrap_or((&plugin.key, ""));
        let marketplace = marketplaces.as_ref().and_then(|known| known.get(marketplace));
        let location = marketplace.and_then(|known| known.setting("installLocation")).map(Path::new);
        let catalogue_path = location.map(|location| location.join(".claude-plugin").join("marketplace.json"));
        let catalogue = catalogue_path.as_deref().and_then(json);
        let offers = catalogue.as_ref().and_then(|catalogue| catalogue.get("plugins")?.items()).unwrap_or_default();
        let offer = offers.iter().find(|offer| offer.setting("name") == Some(name));
        if offer.and_then(|offer| offer.get("mcpServers")).is_some_and(Node::is_map) {
            files.extend(catalogue_path.map(|path| (path, MARKETPLACE)));
        }
        // A marketplace in a local folder is read where it is, and its copy in the cache is not.
        let is_local = marketplace.and_then(|known| known.setting("source.source")) == Some("directory");
        let source = location.zip(offer.and_then(|offer| offer.setting("source"))).filter(|_| is_local);
        let installs = plugin.node.items().unwrap_or(std::slice::from_ref(&plugin.node));
        let roots = match source {
            Some((location, source)) => vec![within(location, source)],
            None => installs.iter().filter_map(|install| install.setting("installPath")).map(PathBuf::from).collect(),
        };
        files.extend(roots.iter().flat_map(|root| of_plugin(root, offer)));
    }
    files
}

/// Claude Code takes such a folder for a plugin without its being installed.
pub(crate) fn with_manifests(folder: &Path, place: &str) -> Files {
    let roots = below(folder.into(), place).into_iter().filter(|root| root.join(CLAUDES_MANIFEST).exists());
    roots.flat_map(|root| of_plugin(&root, None)).collect()
}

/// A folder that the user gives Claude Code is one plugin, or holds several.
pub(crate) fn given(folder: &Path) -> Files {
    [of_plugin(folder, None), with_manifests(folder, "*")].concat()
}

/// Those of the plugins at this place, whichever client they were made for.
pub(crate) fn of_any_kind(folder: &Path, place: &str) -> Files {
    let of_root = |root: PathBuf| {
        let mut files = vec![(root.join("mcp.json"), BARE_OR_USUAL), (root.join(".mcp.json"), BARE_OR_USUAL)];
        let manifests = MANIFESTS.iter().filter(|manifest| root.join(manifest).exists());
        files.extend(manifests.flat_map(|manifest| by_manifest(&root, manifest, None)));
        files
    };
    below(folder.into(), place).into_iter().flat_map(of_root).collect()
}

fn of_plugin(root: &Path, offer: Option<&Node>) -> Files {
    by_manifest(root, CLAUDES_MANIFEST, offer)
}

fn by_manifest(root: &Path, manifest: &str, offer: Option<&Node>) -> Files {
    let manifest_path = within(root, manifest);
    let manifest = json(&manifest_path);
    let named =
        manifest.iter().chain(offer).flat_map(|node| node.listed("mcpServers").chain(node.setting("mcpServers")));
    let named = named.filter(|path| path.ends_with(".json")).chain([".mcp.json"]);
    let inline: Sections = &[&["mcpServers"], &["mcpServers", "#"]];
    named.map(|path| (within(root, path), BARE_OR_USUAL)).chain([(manifest_path, inline)]).collect()
}

fn within(root: &Path, path: &str) -> PathBuf {
    root.join(path.trim_start_matches("${CLAUDE_PLUGIN_ROOT}/")).components().collect()
}

pub(crate) fn of_gemini_cli(folder: &Path) -> Files {
    let of_extension = |installed: PathBuf| {
        let how = json(&installed.join(".gemini-extension-install.json"));
        let link = how.as_ref().filter(|how| how.setting("type") == Some("link")).and_then(|how| how.setting("source"));
        let root = link.map_or(installed, PathBuf::from);
        let agents = below(root.clone(), "agents/*.md").into_iter().map(|path| (path, AGENT));
        agents.chain([(root.join("gemini-extension.json"), MANIFEST)])
    };
    below(folder.into(), "*").into_iter().flat_map(of_extension).collect()
}
