//! `path_within` and `path_matches`. Links are followed by the caller: `readings` and `folders`
//! say which paths it must resolve.

use std::path::{Component, Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::verdict::{Need, Verdict};
use crate::call::same_but_for_case;
use crate::caller::{Place, Resolved};

const MAX_PATH_BYTES: usize = 4096;
/// On these systems a volume usually ignores letter case, but need not.
const MAY_IGNORE_CASE: bool = cfg!(any(windows, target_os = "macos"));

const NO_FOLDER: &str = "the folder that the rule names is not known here";
const UNRESOLVED: &str = "its real location could not be found";
const TWO_WAYS: &str = "it leads to different places depending on how links and `..` are followed";
const NEARLY: &str = "it may stand for a path that the rule names";

pub(crate) struct Files<'a> {
    pub place: Place<'a>,
    pub resolved: &'a Resolved,
    pub relative_to: Option<&'a Folder>,
}

/// A folder as a policy names it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Folder {
    Absolute(PathBuf),
    Home(PathBuf),
    Project(PathBuf),
}

impl Folder {
    pub fn parse(text: &str, relative_to: Option<&Folder>) -> Result<Folder, String> {
        let (folder, rest) = if let Some(rest) = below(text, "${project}") {
            (Folder::Project(rest.into()), rest)
        } else if let Some(rest) = below(text, "~") {
            (Folder::Home(rest.into()), rest)
        } else if Path::new(text).has_root() {
            (Folder::Absolute(text.into()), text)
        } else {
            let mut folder = relative_to.filter(|_| !text.starts_with(['~', '$']) && !text.is_empty()).cloned();
            if let Some(Folder::Absolute(base) | Folder::Home(base) | Folder::Project(base)) = &mut folder {
                base.push(text);
            }
            (folder.ok_or("start it with `${project}`, `~` or the root of the file system")?, text)
        };
        if rest.contains("${") {
            return Err("`${project}` is the only variable, and it comes first".into());
        }
        Ok(folder)
    }

    /// The whole of an absolute folder, or what follows `~` or `${project}`.
    pub fn path(&self) -> &Path {
        let (Folder::Absolute(path) | Folder::Home(path) | Folder::Project(path)) = self;
        path
    }

    pub fn written(&self) -> String {
        let start = match self {
            Folder::Absolute(path) => return path.display().to_string(),
            Folder::Home(_) => "~",
            Folder::Project(_) => "${project}",
        };
        if self.path() == "" { start.to_owned() } else { format!("{start}/{}", self.path().display()) }
    }

    /// The absolute paths that it stands for: none if unknown, several for a project with several roots.
    fn expand(&self, place: Place) -> Vec<PathBuf> {
        match self {
            Folder::Absolute(path) => Vec::from_iter(path.is_absolute().then(|| path.clone())),
            Folder::Home(rest) => place.home.iter().map(|home| tidy(&home.join(rest))).collect(),
            Folder::Project(rest) => place.project.iter().map(|root| tidy(&root.join(rest))).collect(),
        }
    }
}

/// What follows `start`, if that is the whole first component of `text`.
fn below<'a>(text: &'a str, start: &str) -> Option<&'a str> {
    let rest = text.strip_prefix(start)?;
    (rest.is_empty() || rest.starts_with(std::path::is_separator))
        .then(|| rest.trim_start_matches(std::path::is_separator))
}

/// Without `.`, doubled separators or a final one.
fn tidy(path: &Path) -> PathBuf {
    path.components().collect()
}

/// Without `..`, taken out as text.
fn collapse(path: &Path) -> PathBuf {
    let mut collapsed = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            collapsed.pop();
        } else {
            collapsed.push(component);
        }
    }
    collapsed
}

/// Each absolute path that a server may take an argument for. The system follows a link before the
/// `..` after it, while many servers take `..` out first, so both readings count.
pub(crate) fn readings(text: &str, place: Place, relative_to: Option<&Folder>) -> Result<Vec<PathBuf>, &'static str> {
    if text.len() > MAX_PATH_BYTES {
        return Err("it is too long for a path");
    }
    let is_url = text.get(..5).is_some_and(|start| start.eq_ignore_ascii_case("file:"));
    let text = if is_url { &file_url(text).ok_or("it is not a plain local file URL")? } else { text };
    if text.is_empty() || text.contains('\0') {
        return Err("it is not a path");
    }
    let padding = |c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '\u{feff}');
    if text.starts_with(padding) || text.trim_end_matches(['/', '.']).ends_with(padding) {
        return Err("some servers strip the spaces or quotes around it");
    }
    let path = Path::new(text);
    if cfg!(windows) && path.components().any(is_windows_alias) {
        return Err("Windows reads it as another name");
    }
    let written = if let Some(rest) = below(text, "~") {
        Folder::Home(rest.into()).expand(place)
    } else if path.is_absolute() {
        vec![tidy(path)]
    } else {
        let is_plain =
            matches!(path.components().next(), Some(Component::Normal(_) | Component::CurDir | Component::ParentDir))
                && !text.starts_with(['~', '$', '%'])
                && !text.contains("://");
        let base = relative_to.filter(|_| is_plain).ok_or("it is not an absolute path")?;
        base.expand(place).iter().map(|base| tidy(&base.join(path))).collect()
    };
    if written.is_empty() {
        return Err("the folder that it starts from is not known here");
    }
    let mut all: Vec<PathBuf> = written.into_iter().flat_map(|path| [collapse(&path), path]).collect();
    all.dedup();
    Ok(all)
}

/// Decoded by hand because a URL parser would take `..` out, and so hide one of the readings.
fn file_url(text: &str) -> Option<String> {
    let rest = text.get(5..)?;
    let rest = rest.strip_prefix("//").map_or(rest, |rest| rest.strip_prefix("localhost").unwrap_or(rest));
    if !rest.starts_with('/') || rest.contains(|c: char| c.is_control() || matches!(c, '?' | '#' | '\\')) {
        return None;
    }
    let path = if cfg!(windows) { rest.get(1..)? } else { rest };
    Some(percent_encoding::percent_decode_str(path).decode_utf8().ok()?.into_owned())
}

/// A stream such as `a.txt::$DATA`, or a name whose last dot or space Windows drops.
fn is_windows_alias(component: Component) -> bool {
    let Component::Normal(name) = component else { return false };
    let name = name.to_string_lossy();
    name.contains(':') || name.ends_with(['.', ' '])
}

#[derive(Debug)]
pub(crate) enum PathTest {
    Within(Vec<Folder>),
    Matches(Vec<Globs>),
}

/// The globs that start from one folder, or from anywhere.
#[derive(Debug)]
pub(crate) struct Globs {
    base: Option<Folder>,
    exact: GlobSet,
    /// Also the folder `a` for `a/**`, since moving it moves all that, and other letter cases.
    near: GlobSet,
    /// What the globs say of the base itself, whose empty remainder any `*` would match.
    at_base: Verdict,
}

/// A glob, split into the folder that it starts from and the pattern below that.
pub(crate) fn split_glob(text: &str, relative_to: Option<&Folder>) -> Result<(Option<Folder>, String), String> {
    let text = if cfg!(windows) { &text.replace('\\', "/") } else { text };
    let text = text.strip_suffix('/').map_or_else(|| text.to_owned(), |folder| format!("{folder}/**"));
    let searched_from = if text.starts_with("${project}") { "${project}".len() } else { 0 };
    let wildcard = text.match_indices(['*', '?', '[', '{', '\\']).map(|(at, _)| at).find(|at| *at >= searched_from);
    let (base, pattern) = match wildcard {
        _ if text.is_empty() || text.get(searched_from..).is_some_and(|rest| rest.contains("${")) => {
            return Err(
                "write a pattern such as `**/.env`; `${project}` is the only variable, and it comes first".into()
            );
        }
        _ if text.starts_with("**/") => (None, text.clone()),
        _ if !text.contains('/') && !text.starts_with(['~', '$']) => (None, format!("**/{text}")),
        _ => {
            let cut = wildcard.map_or(text.len(), |at| text.split_at(at).0.rfind('/').map_or(0, |slash| slash + 1));
            let (base, pattern) = text.split_at(cut);
            let base = Folder::parse(if base.is_empty() { "." } else { base }, relative_to);
            (Some(base.map_err(|help| format!("{help}, or with `**/` to match in any folder"))?), pattern.to_owned())
        }
    };
    GlobBuilder::new(&pattern).build().map_err(|error| error.kind().to_string())?;
    Ok((base, pattern))
}

impl PathTest {
    pub fn matching(mut globs: Vec<(Option<Folder>, String)>) -> Result<PathTest, globset::Error> {
        let mut groups = Vec::new();
        while let Some(base) = globs.first().map(|(base, _)| base.clone()) {
            let (mut exact, mut near) = (GlobSetBuilder::new(), GlobSetBuilder::new());
            let mut at_base = Verdict::No;
            for (_, pattern) in globs.extract_if(.., |(other, _)| *other == base) {
                match pattern.as_str() {
                    "" => at_base = Verdict::Yes,
                    "**" => at_base = Need::Any.join(at_base, Verdict::Unclear(NEARLY)),
                    _ => {}
                }
                let glob =
                    |pattern, fold| GlobBuilder::new(pattern).literal_separator(true).case_insensitive(fold).build();
                exact.add(glob(&pattern, cfg!(windows))?);
                if MAY_IGNORE_CASE {
                    near.add(glob(&pattern, true)?);
                }
                if let Some(Ok(folder)) = pattern.strip_suffix("/**").map(|folder| glob(folder, MAY_IGNORE_CASE)) {
                    near.add(folder);
                }
            }
            groups.push(Globs { base, exact: exact.build()?, near: near.build()?, at_base });
        }
        Ok(PathTest::Matches(groups))
    }

    /// The rule's own folders, which may be links too.
    pub fn folders(&self, place: Place) -> Vec<PathBuf> {
        match self {
            PathTest::Within(folders) => folders.iter().flat_map(|folder| folder.expand(place)).collect(),
            PathTest::Matches(groups) => {
                groups.iter().flat_map(|group| &group.base).flat_map(|folder| folder.expand(place)).collect()
            }
        }
    }

    pub fn judge(&self, text: &str, files: &Files) -> Verdict {
        let written = match readings(text, files.place, files.relative_to) {
            Ok(written) => written,
            Err(why) => return Verdict::Unclear(why),
        };
        let real = written.iter().map(|path| match files.resolved.get(path) {
            Some(real) => self.holds(real, files),
            None => Verdict::Unclear(UNRESOLVED),
        });
        let verdict = real.reduce(|one, other| one.agreed(other, TWO_WAYS)).unwrap_or(Verdict::Unclear(UNRESOLVED));
        // A name that matches only as written is enough to refuse a call, and not enough to allow one.
        let by_name = || written.iter().any(|path| self.holds(path, files) != Verdict::No);
        if verdict == Verdict::No && matches!(self, PathTest::Matches(_)) && by_name() {
            return Verdict::Unclear("its name matches the rule, but it leads elsewhere");
        }
        verdict
    }

    /// Whether something below this real folder could meet the test.
    pub fn may_hold_below(&self, folder: &Path, files: &Files) -> bool {
        let lies_below = |base: &Folder| {
            let bases = base.expand(files.place);
            bases
                .iter()
                .chain(bases.iter().filter_map(|base| files.resolved.get(base)))
                .any(|base| base.starts_with(folder))
        };
        let is_around = |base: &Folder| under(folder, base, files, |_| Verdict::Yes) == Verdict::Yes;
        match self {
            PathTest::Within(folders) => folders.iter().any(lies_below),
            PathTest::Matches(groups) => {
                groups.iter().any(|group| group.base.as_ref().is_none_or(|base| lies_below(base) || is_around(base)))
            }
        }
    }

    /// Whether a glob for any folder matches the path as it is written.
    pub fn matches_name(&self, written: &str) -> bool {
        matches!(self, PathTest::Matches(groups) if groups.iter().any(|group| group.base.is_none() && group.exact.is_match(written)))
    }

    /// For a path whose links have been followed.
    pub fn holds(&self, path: &Path, files: &Files) -> Verdict {
        match self {
            PathTest::Within(folders) => {
                Need::Any.of(folders.iter().map(|one| under(path, one, files, |_| Verdict::Yes)))
            }
            PathTest::Matches(groups) => Need::Any.of(groups.iter().map(|group| {
                let matches = |rest: &Path| match group.exact.is_match(rest) {
                    _ if rest.as_os_str().is_empty() => group.at_base,
                    false if group.near.is_match(rest) => Verdict::Unclear(NEARLY),
                    exact => exact.into(),
                };
                group.base.as_ref().map_or_else(|| matches(path), |base| under(path, base, files, matches))
            })),
        }
    }
}

/// If `path` lies in `folder`, what `judge` says of the rest of it.
fn under(path: &Path, folder: &Folder, files: &Files, judge: impl Fn(&Path) -> Verdict) -> Verdict {
    let bases = folder.expand(files.place);
    if bases.is_empty() {
        return Verdict::Unclear(NO_FOLDER);
    }
    let from = |base: &Path| match path.strip_prefix(base) {
        Ok(rest) => judge(rest),
        Err(_) => match strip_ignoring_case(path, base).filter(|_| MAY_IGNORE_CASE).map(&judge) {
            Some(Verdict::Yes) if !cfg!(windows) => Verdict::Unclear(NEARLY),
            verdict => verdict.unwrap_or(Verdict::No),
        },
    };
    Need::Any.of(bases.iter().map(|base| match files.resolved.get(base) {
        Some(real) => Need::Any.join(from(real), from(base)),
        None => Verdict::Unclear(NO_FOLDER),
    }))
}

fn strip_ignoring_case<'a>(path: &'a Path, base: &Path) -> Option<&'a Path> {
    let mut rest = path.iter();
    let same = base.iter().all(|name| {
        rest.next().is_some_and(|other| same_but_for_case(&name.to_string_lossy(), &other.to_string_lossy()))
    });
    same.then_some(rest.as_path())
}
