//! Values as people type them: `curl, wget` is two commands and `1,000` is a number. Text that could mean two things
//! is refused, with the way to write each.

pub(crate) mod declared;
pub(crate) mod lists;
pub(crate) mod numbers;

use serde_json::Value;

use crate::diagnostic::{Report, quoted};
use crate::entries::EntryCondition;
use crate::operators::sql::{SqlKind, sql_kinds};
use crate::read::{Node, json};
use declared::Kind;
pub(crate) use lists::trimmed;

const LIST_OPERATORS: [&str; 7] = ["in", "not_in", "path_within", "path_matches", "host_in", "sql_is", "command_is"];

/// The builder's own operators, which are saved as `regex`, `host_in` and `sql_is`.
const ANY_CASE: &str = "contains_any_case";
const SQL_LIKE: &str = "sql_like";
const SITE_IN: &str = "site_in";

impl EntryCondition {
    /// As the builder shows it: without the pattern that stands for "contains, in any case".
    pub(crate) fn for_builder(self) -> EntryCondition {
        match any_case_text(&self.op, &self.value) {
            Some(text) => EntryCondition { op: ANY_CASE.into(), value: json::string(&text), ..self },
            None => self,
        }
    }

    /// The condition with what was typed: added to its list, or in place of its one value. `schema` is the tool's input
    /// schema, or null. An error is a sentence that names the fix.
    pub fn with_typed(mut self, typed: Option<&str>, schema: &Value) -> Result<EntryCondition, String> {
        let name = self.path.strip_prefix("args.").map_or("The condition".into(), quoted);
        let kind = declared::kind(schema, &self.path);
        if self.op == SQL_LIKE {
            return Ok(EntryCondition { op: "sql_is".into(), value: kinds_of(&self.value), ..self });
        }
        let chosen = self.op.clone();
        match chosen.as_str() {
            ANY_CASE => self.op = "contains".into(),
            SITE_IN => self.op = "host_in".into(),
            _ => {}
        }
        let is_list = LIST_OPERATORS.contains(&self.op.as_str());
        let read = match typed {
            Some(typed) if is_list => self.add_items(typed, kind),
            Some(typed) => self.set_value(typed, kind),
            None => Ok(()),
        };
        read.map_err(|fix| format!("{name} {fix}."))?;
        if self.value.trim().is_empty() || (is_list && self.value == "[]") {
            return Err(format!("{name} needs a value."));
        }
        if chosen == ANY_CASE {
            let text = serde_json::from_str::<String>(&self.value).unwrap_or(self.value);
            self.value = json::string(&format!(r"(?i)\Q{}\E", text.replace(r"\E", r"\E\\E\Q")));
            self.op = "regex".into();
        } else if chosen == SITE_IN {
            self.value = with_subdomains(&self.value).unwrap_or(self.value);
        }
        Ok(self)
    }

    fn add_items(&mut self, typed: &str, kind: Kind) -> Result<(), String> {
        let known = json::read(&self.value, &mut Report::default());
        let mut items: Vec<String> = known.iter().flat_map(Node::items).map(Node::to_json).collect();
        for piece in lists::typed_items(&self.op, typed)? {
            let read = match self.op.as_str() {
                "in" | "not_in" => literals(piece, kind)?,
                "host_in" => vec![json::string(&host(unquoted(piece).unwrap_or(piece)))],
                "sql_is" => vec![json::string(&piece.to_lowercase())],
                _ => vec![json::string(unquoted(piece).unwrap_or(piece))],
            };
            for item in read {
                if !items.contains(&item) {
                    items.push(item);
                }
            }
        }
        self.value = format!("[{}]", items.join(", "));
        Ok(())
    }

    fn set_value(&mut self, typed: &str, kind: Kind) -> Result<(), String> {
        let text = trimmed(typed);
        let several = |fix: &str| {
            Err(format!(
                "takes one value here, and {} looks like several. {fix}. For exactly this text, put it in double quotes",
                quoted(text)
            ))
        };
        self.value = match (self.op.as_str(), unquoted(text)) {
            _ if text.is_empty() => String::new(),
            ("lt" | "lte" | "gt" | "gte", inner) => numbers::read(inner.unwrap_or(text))?,
            ("exists", _) => boolean(text)?,
            ("contains" | "regex", Some(inner)) => json::string(inner),
            ("contains", None) if lists::looks_like_several(text) => return several("Add a condition for each"),
            ("regex", None) if lists::looks_like_several(text) => return several("Put `|` between them"),
            ("regex", None) if is_between_slashes(text) => {
                return Err("needs the pattern without the slashes around it; `(?i)` at its start ignores case".into());
            }
            // A space may be the point of these, as in "rm ".
            ("contains" | "regex", None) => json::string(typed),
            (_, None) if lists::looks_like_several(text) => return several("Choose “is one of” or “is none of”"),
            (op, _) => match literals(text, kind)?.as_slice() {
                [one] => one.clone(),
                both => {
                    self.op = if op == "neq" {
                        "not_in"
                    } else if op == "eq" {
                        "in"
                    } else {
                        op
                    }
                    .into();
                    format!("[{}]", both.join(", "))
                }
            },
        };
        Ok(())
    }
}

/// The text that a pattern looks for, if it does no more than find that in any letter case.
pub(crate) fn any_case_text(op: &str, value: &str) -> Option<String> {
    let pattern: String = serde_json::from_str(value).ok().filter(|_| op == "regex")?;
    pattern.strip_prefix(r"(?i)\Q")?.strip_suffix(r"\E").filter(|text| !text.contains(r"\E")).map(str::to_owned)
}

/// For a JSON list of SQL texts, the kinds under which a denial stops them all. One that cannot be judged meets any kind.
fn kinds_of(texts: &str) -> String {
    let texts: Vec<String> = serde_json::from_str(texts).unwrap_or_default();
    let found: Vec<_> =
        texts.iter().flat_map(|sql| sql_kinds(sql).unwrap_or(vec![SqlKind::Write, SqlKind::Schema])).collect();
    // A change is what the user minds, not the read beside it.
    let changes = found.iter().any(|kind| *kind != SqlKind::Read);
    let named = SqlKind::NAMED.iter().filter(|(_, kind)| found.contains(kind) && !(changes && *kind == SqlKind::Read));
    format!("[{}]", named.map(|(name, _)| json::string(name)).collect::<Vec<_>>().join(", "))
}

/// A JSON list of hosts, with each domain both as itself and for its subdomains.
fn with_subdomains(hosts: &str) -> Option<String> {
    let mut all = Vec::new();
    for host in serde_json::from_str::<Vec<String>>(hosts).ok()? {
        let domain = host.strip_prefix("*.").or_else(|| host.strip_prefix("www.").filter(|rest| rest.contains('.')));
        let domain = domain.unwrap_or(&host);
        let is_domain = matches!(url::Host::parse(domain), Ok(url::Host::Domain(_)));
        for host in [json::string(domain)].into_iter().chain(is_domain.then(|| json::string(&format!("*.{domain}")))) {
            if !all.contains(&host) {
                all.push(host);
            }
        }
    }
    Some(format!("[{}]", all.join(", ")))
}

/// What stands between one pair of quotes, which is taken exactly.
fn unquoted(text: &str) -> Option<&str> {
    lists::QUOTES
        .iter()
        .find_map(|&(open, close)| text.strip_prefix(open)?.strip_suffix(close).filter(|inner| !inner.contains(close)))
}

/// The JSON values that one typed value stands for.
fn literals(text: &str, kind: Kind) -> Result<Vec<String>, String> {
    Ok(match (kind, unquoted(text)) {
        (Kind::Number, inner) => vec![numbers::read(inner.unwrap_or(text))?],
        (Kind::Boolean, inner) => vec![boolean(inner.unwrap_or(text))?],
        (_, Some(inner)) => vec![json::string(inner)],
        (Kind::Unknown, None) if numbers::is_plain(text) => vec![text.to_owned()],
        // The agent may send this text, or the number that it stands for.
        (_, None) => [json::string(text)].into_iter().chain(numbers::grouped(text)).collect(),
    })
}

fn boolean(text: &str) -> Result<String, String> {
    match text.to_lowercase().as_str() {
        "true" | "yes" | "on" => Ok("true".into()),
        "false" | "no" | "off" => Ok("false".into()),
        _ => Err(format!("needs `true` or `false`, not {}", quoted(text))),
    }
}

/// People paste a whole address where a host is wanted.
fn host(text: &str) -> String {
    let address = if text.contains("://") { text.to_owned() } else { format!("https://{text}") };
    let url = url::Url::parse(&address).ok().filter(|_| text.contains([':', '/']));
    // An address range such as 10.0.0.0/8 must not become its first address.
    let url = url.filter(|url| text.contains("://") || url.domain().is_some() || url.path() == "/");
    url.as_ref().and_then(url::Url::host_str).unwrap_or(text).to_owned()
}

/// `/^fix/` or `/fix/i`, as JavaScript writes a pattern. `/etc/` is a fair pattern for a path.
fn is_between_slashes(text: &str) -> bool {
    let parts = text.strip_prefix('/').and_then(|rest| rest.rsplit_once('/'));
    parts.is_some_and(|(inner, flags)| {
        matches!(flags, "i" | "g" | "gi" | "ig")
            || (flags.is_empty() && (inner.starts_with('^') || inner.ends_with('$')))
    })
}

/// A number of calls or of seconds, as people type it. An error is a sentence.
pub fn whole_number(text: &str) -> Result<u64, String> {
    let number = numbers::read(trimmed(text)).ok().and_then(|digits| digits.parse().ok());
    // The app's numbers are exact up to about 9e15.
    number
        .filter(|number| (1..1_000_000_000_000_000).contains(number))
        .ok_or_else(|| "Enter a whole number from 1 up.".into())
}
