//! The process that started this one, and whether it still runs.

/// What a client may start a command through. On Windows they end in `.exe`.
const WRAPPERS: &str = "sh bash dash ash zsh ksh fish nu busybox env timeout cmd powershell pwsh toolbooth";
const MOST_WRAPPERS: usize = 8;

/// The nearest ancestor that is not a shell.
pub fn client_process() -> Option<u32> {
    let mut id = name_and_parent(std::process::id())?.1;
    for _ in 0..MOST_WRAPPERS {
        let (name, parent) = name_and_parent(id)?;
        let name = name.to_lowercase();
        if !WRAPPERS.split(' ').any(|known| known == name.trim_end_matches(".exe")) {
            return Some(id);
        }
        id = parent;
    }
    None
}

/// This process's parent, then that one's, and so on.
pub fn ancestors() -> impl Iterator<Item = u32> {
    // On Windows the id of a parent that has ended may be a descendant's by now.
    const MOST: usize = 16;
    let parent = |id| Some(name_and_parent(id)?.1);
    std::iter::successors(parent(std::process::id()), move |&id| parent(id)).take(MOST)
}

pub fn is_running(id: u32) -> bool {
    name_and_parent(id).is_some()
}

#[cfg(target_os = "linux")]
fn name_and_parent(id: u32) -> Option<(String, u32)> {
    let stat = std::fs::read(format!("/proc/{id}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
    // One that has ended is listed until its parent asks.
    let parent = rest.split(' ').nth(1).filter(|_| !rest.starts_with('Z'))?;
    Some((name.into(), parent.parse().ok()?))
}

#[cfg(not(target_os = "linux"))]
fn name_and_parent(id: u32) -> Option<(String, u32)> {
    crate::process_table::look_up_with(id, sysinfo::ProcessRefreshKind::nothing(), |process| {
        Some((process.name().to_string_lossy().into_owned(), process.parent().map_or(0, sysinfo::Pid::as_u32)))
    })
}
