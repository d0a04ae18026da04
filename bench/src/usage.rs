//! What a process uses, as Linux tells it. Elsewhere these figures are left out.

use std::time::Duration;

/// The memory of these processes together, of which `kind` is their own, `RssAnon`, all that is resident, `Rss`, or
/// the peak, `VmHWM`.
pub fn memory(kind: &str, processes: &[u32]) -> String {
    let kilobytes = |process: &u32| {
        let read = |file| std::fs::read_to_string(format!("/proc/{process}/{file}")).ok();
        let totals = read("smaps_rollup")? + &read("status")?;
        let line = totals.lines().find_map(|line| line.strip_prefix(kind)?.strip_prefix(':'))?;
        line.split_whitespace().next()?.parse::<f64>().ok()
    };
    let total: Option<f64> = processes.iter().map(kilobytes).sum();
    total.map_or_else(|| "not measured".into(), |total| format!("{:.1} MB", total * 1024.0 / 1e6))
}

/// In steps of 10 ms, with that of threads that have ended.
pub fn cpu_time(process: u32) -> Option<Duration> {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let user_and_system = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
    let ticks: Option<u64> = user_and_system.map(|ticks| ticks.parse::<u64>().ok()).sum();
    Some(Duration::from_millis(ticks? * 10))
}
