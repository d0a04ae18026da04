//! The time that limits and passes run on: time since boot, which counts a sleep and ignores a jump, from an origin
//! that is chosen at each start.

use rusqlite::{Connection, params};

use crate::Result;

#[derive(Clone, Copy)]
pub struct Clock {
    origin: i64,
}

struct Readings {
    wall: i64,
    uptime: i64,
    /// The stored origin, if it belongs to this boot.
    origin: Option<i64>,
    reached: i64,
    /// When the last counter expires.
    counting_until: i64,
}

impl Clock {
    pub fn open(connection: &Connection) -> Result<Self> {
        let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok();
        // Hashed, since a copy of the database has no need to identify the boot.
        let boot = boot.map(|id| blake3::hash(id.as_bytes()).to_string());
        let stored =
            "SELECT iif(boot = ?, origin, NULL), reached, (SELECT ifnull(max(expires), 0) FROM counters) FROM clock";
        let readings = connection.query_row(stored, [&boot], |row| {
            let (wall, uptime) = (crate::now(), uptime());
            Ok(Readings { wall, uptime, origin: row.get(0)?, reached: row.get(1)?, counting_until: row.get(2)? })
        })?;
        let clock = Self { origin: readings.start().saturating_sub(readings.uptime) };
        connection.execute("UPDATE clock SET boot = ?, origin = ?", params![boot, clock.origin])?;
        clock.save(connection)?;
        Ok(clock)
    }

    pub fn now(self) -> i64 {
        self.origin.saturating_add(uptime())
    }

    /// Lets the next boot know how far it got.
    pub fn save(self, connection: &Connection) -> Result<()> {
        Ok(connection.prepare_cached("UPDATE clock SET reached = ?")?.execute([self.now()]).map(drop)?)
    }
}

impl Readings {
    /// What the clock shows at this start.
    fn start(&self) -> i64 {
        let steady = self.origin.map(|origin| origin.saturating_add(self.uptime).max(self.reached));
        match steady {
            Some(steady) if steady < self.counting_until => steady,
            // No limit can be refilled early, so this is the moment to rejoin a wall clock that has moved ahead.
            Some(steady) => steady.max(self.wall),
            // Only the wall clock knows how long the machine was off.
            None => self.reached.max(self.wall),
        }
    }
}

#[cfg(unix)]
fn uptime() -> i64 {
    use rustix::time::{ClockId, clock_gettime};
    #[cfg(target_os = "linux")]
    let time = clock_gettime(ClockId::Boottime);
    // On macOS this one counts sleep.
    #[cfg(not(target_os = "linux"))]
    let time = clock_gettime(ClockId::Monotonic);
    time.tv_sec * 1000 + time.tv_nsec / 1_000_000
}

/// Without a boot's id each start is a new boot, so any origin will do.
#[cfg(not(unix))]
fn uptime() -> i64 {
    static START: std::sync::LazyLock<std::time::Instant> = std::sync::LazyLock::new(std::time::Instant::now);
    START.elapsed().as_millis() as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_start_follows_the_wall_clock_unless_that_would_refill_or_revive() {
        // The boot began at 1,000, and the clock was last saved at 1,400.
        for (case, wall, uptime, origin, counting_until, expected) in [
            ("a restart", 1500, 500, Some(1000), 2000, 1500),
            ("a sleep", 9000, 8000, Some(1000), 2000, 9000),
            ("a jump forward", 9000, 500, Some(1000), 2000, 1500),
            ("a jump forward with nothing counted", 9000, 500, Some(1000), 1200, 9000),
            ("a jump back", 100, 500, Some(1000), 2000, 1500),
            ("a jump back with nothing counted", 100, 500, Some(1000), 0, 1500),
            ("a restored snapshot", 1100, 100, Some(1000), 2000, 1400),
            ("a new boot", 9000, 20, None, 2000, 9000),
            ("a new boot after a jump back", 100, 20, None, 2000, 1400),
        ] {
            assert_eq!(Readings { wall, uptime, origin, reached: 1400, counting_until }.start(), expected, "{case}");
        }
    }
}
