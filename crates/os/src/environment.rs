//! The environments of the programs that started this one.

type Environment = Vec<(String, String)>;

/// The parent's first. It ends at the first that is not this user's to read.
pub fn ancestors_environments() -> Vec<Environment> {
    crate::ancestry::ancestors().map_while(environment).collect()
}

fn variable(entry: &[u8]) -> Option<(String, String)> {
    str::from_utf8(entry).ok()?.split_once('=').map(|(name, value)| (name.into(), value.into()))
}

#[cfg(target_os = "linux")]
fn environment(pid: u32) -> Option<Environment> {
    Some(std::fs::read(format!("/proc/{pid}/environ")).ok()?.split(|&byte| byte == 0).filter_map(variable).collect())
}

#[cfg(not(target_os = "linux"))]
fn environment(pid: u32) -> Option<Environment> {
    let wanted = sysinfo::ProcessRefreshKind::nothing().with_environ(sysinfo::UpdateKind::Always);
    crate::process_table::look_up_with(pid, wanted, |process| {
        Some(process.environ().iter().filter_map(|entry| variable(entry.as_encoded_bytes())).collect())
    })
}
