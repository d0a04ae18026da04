//! The cookies of one session. A load balancer sets one to lead each request back to the machine that has the session.
//!
//! Every request of a session goes to one origin, so `Domain`, `Path` and `Secure` decide nothing here.

use std::time::{Duration, SystemTime};

use reqwest::header::{COOKIE, HeaderMap, HeaderValue, SET_COOKIE};

const MAX_COOKIES: usize = 32;
const LONGEST_COOKIE: usize = 4096;

/// Oldest first.
#[derive(Default)]
pub struct Cookies(Vec<Cookie>);

struct Cookie {
    name: String,
    value: String,
    expires: Option<SystemTime>,
}

impl Cookies {
    pub fn keep(&mut self, response: &HeaderMap) {
        let lines = response.get_all(SET_COOKIE).iter().filter_map(|line| line.to_str().ok());
        for cookie in lines.filter_map(Cookie::parse) {
            self.0.retain(|old| old.name != cookie.name);
            self.0.push(cookie);
            self.0.drain(..self.0.len().saturating_sub(MAX_COOKIES));
        }
    }

    /// Adds them to the cookies in the user's own header. One that the server has set replaces the user's of that name.
    pub fn add_to(&self, request: &mut HeaderMap) {
        if self.0.is_empty() {
            return;
        }
        let now = SystemTime::now();
        let live: Vec<_> = self.0.iter().filter(|cookie| cookie.expires.is_none_or(|time| time > now)).collect();
        let is_replaced = |pair: &str| live.iter().any(|cookie| pair.split('=').next() == Some(&cookie.name));
        let given = request.get(COOKIE).and_then(|header| header.to_str().ok()).unwrap_or_default();
        let given = given.split(';').map(str::trim).filter(|pair| !pair.is_empty() && !is_replaced(pair));
        let set = live.iter().map(|cookie| format!("{}={}", cookie.name, cookie.value));
        let pairs: Vec<_> = given.map(String::from).chain(set).collect();
        if let Some(mut header) = HeaderValue::try_from(pairs.join("; ")).ok().filter(|header| !header.is_empty()) {
            header.set_sensitive(true);
            request.insert(COOKIE, header);
        }
    }
}

impl Cookie {
    fn parse(line: &str) -> Option<Self> {
        let (pair, attributes) = line.split_once(';').unwrap_or((line, ""));
        let (name, value) = pair.split_once('=').filter(|_| pair.len() <= LONGEST_COOKIE)?;
        let attribute = |wanted: &str| {
            let mut all = attributes.split(';').filter_map(|attribute| attribute.split_once('='));
            all.find(|(name, _)| name.trim().eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim())
        };
        let expires = match attribute("max-age").and_then(|seconds| seconds.parse::<i64>().ok()) {
            Some(seconds) => SystemTime::now().checked_add(Duration::from_secs(seconds.max(0).unsigned_abs())),
            // Many servers write `01-Jan-1970`.
            None => attribute("expires").and_then(|date| httpdate::parse_http_date(&date.replace('-', " ")).ok()),
        };
        Some(Self { name: name.trim().into(), value: value.trim().into(), expires })
    }
}

#[test]
fn the_newest_live_cookies_join_the_users_own() {
    let (mut cookies, mut response) = (Cookies::default(), HeaderMap::new());
    for line in [
        "route=old",
        "route=new; Path=/; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT",
        "aged=1",
        "aged=; max-age=0",
        "dated=1; expires=Thu, 01-Jan-1970 00:00:01 GMT",
        "padded=YQ==; Max-Age=9223372036854775807",
        "no pair",
    ] {
        response.append(SET_COOKIE, HeaderValue::from_static(line));
    }
    cookies.keep(&response);
    let mut request = HeaderMap::from_iter([(COOKIE, HeaderValue::from_static("user=me; route=given"))]);
    cookies.add_to(&mut request);
    assert_eq!(request[COOKIE], "user=me; route=new; padded=YQ==");
}
