//! The key `team`, which makes a policy a baseline.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use url::Url;

use super::compiler::Compiler;
use crate::diagnostic::{quoted, visible};
use crate::read::{Node, Value};
use crate::team::Team;

const TEAM_KEYS: &[&str] = &["name", "serial", "expires", "refresh", "redis"];
const LONGEST_NAME: usize = 64;
/// The largest whole number that every reader of JSON keeps exact.
const MAX_SERIAL: u64 = (1 << 53) - 1;
const USUAL_REFRESH: u64 = 600;

impl Compiler<'_> {
    pub(super) fn team(&mut self, node: &Node) -> Option<Team> {
        self.object(node, "`team`", TEAM_KEYS)?;
        let name = self.required(node, "name", r#"name the team, as in "name": "shop""#);
        let serial = self.required(node, "serial", r#"add "serial": 1, and raise it with each change"#);
        let (name, serial) = (
            name.and_then(|name| self.team_name(name)),
            serial.and_then(|serial| self.whole(serial, "serial", MAX_SERIAL)),
        );
        let refresh = node.get("refresh").and_then(|refresh| self.whole(refresh, "refresh", 86_400));
        let expires = node.get("expires").and_then(|expires| self.moment(expires));
        let redis = node.get("redis").and_then(|redis| self.redis(redis));
        Some(Team { name: name?, serial: serial?, expires, refresh: refresh.unwrap_or(USUAL_REFRESH), redis })
    }

    /// It stands in backticks in messages, and in braces in Redis's keys.
    fn team_name(&mut self, node: &Node) -> Option<String> {
        let name = self.text(node, "`name`")?;
        let is_plain = *visible(name) == *name && !name.contains(['`', '{', '}', '\n', '\t']);
        if name.trim().is_empty() || name.chars().count() > LONGEST_NAME || !is_plain {
            let help = format!("write up to {LONGEST_NAME} visible characters, without backticks or braces");
            self.report.error(&node.span, "this will not do as the team's name", help);
        }
        Some(name.into())
    }

    fn whole(&mut self, node: &Node, key: &str, most: u64) -> Option<u64> {
        let number = if let Value::Number(text) = &node.value { text.parse().ok() } else { None };
        let number = number.filter(|number| (1..=most).contains(number));
        if number.is_none() {
            let message = format!("`{key}` must be a whole number from 1 to {most}");
            self.report.error(&node.span, message, "write digits, without quotes");
        }
        number
    }

    /// A day alone means its end, in UTC.
    fn moment(&mut self, node: &Node) -> Option<i64> {
        let text = self.text(node, "`expires`")?;
        let end_of_day = || {
            let day: Date = text.parse().ok().filter(|_| text.len() == "2030-12-31".len())?;
            TimeZone::UTC.to_timestamp(day.at(23, 59, 59, 0)).ok()
        };
        let moment = text.parse::<Timestamp>().ok().or_else(end_of_day);
        if moment.is_none() {
            let help = "write a day, as in 2030-12-31, or a time with its zone, as in 2030-12-31T18:00:00Z";
            self.report.error(&node.span, format!("invalid `expires` {}", quoted(text)), help);
        }
        moment.map(Timestamp::as_millisecond)
    }

    fn redis(&mut self, node: &Node) -> Option<String> {
        let text = self.text(node, "`redis`")?;
        let is_address = |url: &Url| {
            let database = url.path().trim_start_matches('/');
            matches!(url.scheme(), "redis" | "rediss")
                && url.host_str().is_some_and(|host| !host.is_empty())
                && (database.is_empty() || database.parse::<u16>().is_ok())
                && url.query().or(url.fragment()).is_none()
        };
        match Url::parse(text).ok().filter(is_address) {
            Some(url) if url.password().is_none() => return Some(url.into()),
            Some(_) => self.report.error(
                &node.span,
                "the address holds a password, which everyone who gets the baseline could read",
                "leave it out; each member gives it with `toolbooth team password`",
            ),
            None => self.report.error(
                &node.span,
                "`redis` is not the address of a Redis or Valkey server",
                "write redis://HOST:PORT, or rediss://HOST:PORT for TLS; USER@ may precede the host, and /DATABASE follow",
            ),
        }
        None
    }
}
