//! The time that limits and passes run on: time since boot, which counts a sleep and ignores a jump, from an origin
//! that is chosen at each start. Retention runs on the part of it that does not rest on the wall clock alone.

use std::time::{SystemTime, UNIX_EPOCH};

use rusqlite::{Connection, params};

use crate::Result;

/// Of the time that the wall clock says the machine was off, this much counts as elapsed: a long weekend.
const BELIEVED_OFF: i64 = 3 * 86_400_000;

/// Unix milliseconds, by the wall clock.
pub fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as i64)
}

#[derive(Clone, Copy)]
pub struct Clock {
    origin: i64,
    doubted: i64,
}

struct Readings {
    wall: i64,
    uptime: i64,
    /// The stored origin, if it belongs to this boot.
    origin: Option<i64>,
    reached: i64,
    /// What the wall clock showed then.
    wall_then: Option<i64>,
    /// When the last counter expires.
    counting_until: i64,
}

impl Clock {
    pub fn open(connection: &Connection) -> Result<Self> {
        let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok();
        // Hashed, since a copy of the database has no need to identify the boot.
        let boot = boot.map(|id| blake3::hash(id.as_bytes()).to_string());
        let stored = "SELECT iif(boot = ?, origin, NULL), reached, wall, doubted,
                             (SELECT ifnull(max(expires), 0) FROM counters) FROM clock";
        let (readings, doubted): (_, i64) = connection.query_row(stored, [&boot], |row| {
            let readings = Readings {
                wall: now(),
                uptime: uptime(),
                origin: row.get(0)?,
                reached: row.get(1)?,
                wall_then: row.get(2)?,
                counting_until: row.get(4)?,
            };
            Ok((readings, row.get(3)?))
        })?;
        let origin = readings.start().saturating_sub(readings.uptime);
        let clock = Self { origin, doubted: doubted.saturating_add(readings.doubted()) };
        connection
            .execute("UPDATE clock SET boot = ?, origin = ?, doubted = ?", params![boot, origin, clock.doubted])?;
        clock.save(connection)?;
        Ok(clock)
    }

    pub fn now(self) -> i64 {
        self.origin.saturating_add(uptime())
    }

    /// Grows only by time that is known to have passed. Only compare it with itself.
    pub fn elapsed(self) -> i64 {
        self.now().saturating_sub(self.doubted)
    }

    /// Lets the next boot know how far it got.
    pub fn save(self, connection: &Connection) -> Result<()> {
        let mut update = connection.prepare_cached("UPDATE clock SET reached = ?, wall = ?")?;
        Ok(update.execute([self.now(), now()]).map(drop)?)
    }
}

impl Readings {
    /// What the clock would show by the time since boot, if this is the same boot.
    fn steady(&self) -> Option<i64> {
        self.origin.map(|origin| origin.saturating_add(self.uptime).max(self.reached))
    }

    /// What the clock shows at this start.
    fn start(&self) -> i64 {
        match self.steady() {
            Some(steady) if steady < self.counting_until => steady,
            // No limit can be refilled early, so this is the moment to rejoin a wall clock that has moved ahead.
            Some(steady) => steady.max(self.wall),
            // Only the wall clock knows how long the machine was off.
            None if self.wall >= self.reached => self.wall,
            // This clock once followed a wall clock that was ahead. Time off must still refill limits and end passes.
            None => self.reached.saturating_add(self.wall_then.map_or(0, |then| self.wall.saturating_sub(then).max(0))),
        }
    }

    /// How much of this start's step forward may be a wrong clock's.
    fn doubted(&self) -> i64 {
        let believed = self.steady().unwrap_or(self.reached.saturating_add(BELIEVED_OFF));
        self.start().saturating_sub(believed).max(0)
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
            let readings = Readings { wall, uptime, origin, reached: 1400, wall_then: Some(1400), counting_until };
            assert_eq!(readings.start(), expected, "{case}");
        }
    }

    const DAY: i64 = 86_400_000;

    fn new_boot(reached: i64, wall_then: i64, wall: i64) -> Readings {
        Readings { wall, uptime: 20, origin: None, reached, wall_then: Some(wall_then), counting_until: 0 }
    }

    #[test]
    fn time_off_counts_again_once_a_wrong_wall_clock_is_corrected() {
        assert_eq!(new_boot(465 * DAY, 100 * DAY, 101 * DAY).start(), 466 * DAY, "it was ahead");
        assert_eq!(new_boot(100 * DAY, 0, 101 * DAY).start(), 101 * DAY, "it was behind");
    }

    #[test]
    fn a_night_off_has_elapsed_and_a_year_off_is_doubted() {
        assert_eq!(new_boot(DAY, DAY, 2 * DAY).doubted(), 0);
        assert_eq!(new_boot(DAY, DAY, 366 * DAY).doubted(), 362 * DAY);
        // Within one boot nothing needs believing, and a sleep has elapsed however long it was.
        let same_boot = |uptime| Readings { origin: Some(DAY), uptime, ..new_boot(DAY, DAY, 366 * DAY) };
        assert_eq!([same_boot(0).doubted(), same_boot(365 * DAY).doubted()], [365 * DAY, 0]);
    }
}
