//! Printing. Text from servers and agents must not be able to drive the terminal, so all of it goes through here.

use std::io::{ErrorKind, Write};

use anyhow::Result;
use serde::Serialize;
use toolbooth_core::visible;

/// A name or a reason can be as long as an agent likes. `--json` has the whole of it.
const LONGEST_CELL: usize = 2000;

/// For what we composed ourselves and must print exactly, such as JSON or a path.
pub fn raw(text: &str) {
    let mut stdout = std::io::stdout().lock();
    // A question ends without a line feed, and would otherwise show only once it is answered.
    if let Err(error) = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        // As other tools do when their reader, such as `head`, has had enough.
        if error.kind() == ErrorKind::BrokenPipe {
            std::process::exit(0);
        }
        warn(&format!("The output cannot be written: {error}."));
        std::process::exit(1);
    }
}

/// Keeps line feeds and tabs, and shows every other control or hidden character as an escape.
pub fn safe(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(|part| visible(part).to_string()).collect::<Vec<_>>().join("\t");
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

pub fn say(text: &str) {
    raw(&(safe(text) + "\n"));
}

/// As `say`, but the text cannot start a line of its own.
pub fn line(text: &str) {
    say(&text.replace('\n', "\\n"));
}

/// To standard error.
pub fn warn(text: &str) {
    let _ = writeln!(std::io::stderr(), "toolbooth: {}", safe(text));
}

pub fn json<T: Serialize>(rows: impl IntoIterator<Item = T>) -> Result<()> {
    let mut lines = String::new();
    for row in rows {
        // JSON leaves hidden characters raw, though they can drive a terminal or end a line. They occur only inside strings.
        for letter in serde_json::to_string(&row)?.chars() {
            if letter < '\u{7f}' || visible(letter.encode_utf8(&mut [0; 4])).chars().eq([letter]) {
                lines.push(letter);
            } else {
                letter.encode_utf16(&mut [0; 2]).iter().for_each(|unit| lines += &format!("\\u{unit:04x}"));
            }
        }
        lines.push('\n');
    }
    raw(&lines);
    Ok(())
}

/// Aligned columns, or `empty` if there are no rows.
pub fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>, empty: &str) {
    let one_line = |cell: String| safe(&clip(&cell, LONGEST_CELL)).replace('\n', "\\n").replace('\t', "\\t");
    let rows: Vec<_> =
        [headings.map(String::from)].into_iter().chain(rows.into_iter().map(|row| row.map(one_line))).collect();
    if rows.len() == 1 {
        return say(empty);
    }
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count().min(40)).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        format!("{}\n", cells.trim_end())
    };
    raw(&rows.iter().map(line).collect::<String>());
}

pub fn clip(text: &str, letters: usize) -> String {
    match text.char_indices().nth(letters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// For people: in their own time zone.
pub fn local_time(milliseconds: i64) -> String {
    let time = jiff::Timestamp::from_millisecond(milliseconds).unwrap_or_default();
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

pub fn time_left(until: i64) -> String {
    match (until - jiff::Timestamp::now().as_millisecond()).max(0) / 1000 {
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ ..7200 => format!("{} min", seconds / 60),
        seconds => format!("{} h", (seconds + 1800) / 3600),
    }
}

/// For programs: RFC 3339, in UTC.
pub fn timestamp(milliseconds: i64) -> String {
    format!("{:.3}", jiff::Timestamp::from_millisecond(milliseconds).unwrap_or_default())
}

/// The word that an enumeration's value has in JSON.
pub fn word(value: impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|value| value.as_str().map(String::from)).unwrap_or_default()
}

/// Quoted for a shell, so that a command which we suggest can be pasted.
pub fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.into(), Into::into)
}

/// A row for `--json`: times become RFC 3339, and `arguments`, which is JSON text, becomes that JSON.
pub fn row(value: &impl Serialize) -> Result<Box<serde_json::value::RawValue>> {
    use toolbooth_core::json;
    let text = serde_json::to_string(value)?;
    let object = json::Object::parse(&text).unwrap_or_default();
    let convert = |(key, value): (&str, &str)| match (key, value.parse()) {
        ("time" | "expires" | "created", Ok(time)) => json::quote(&timestamp(time)),
        ("arguments", _) => {
            let inner =
                json::string(value).filter(|inner| serde_json::from_str::<serde::de::IgnoredAny>(inner).is_ok());
            inner.map_or(value.into(), Into::into)
        }
        _ => value.into(),
    };
    let values: Vec<String> = object.members().map(convert).collect();
    let members = object.members().zip(&values).map(|((key, _), value)| (key, value.as_str()));
    Ok(serde_json::value::RawValue::from_string(json::object_of(members))?)
}

/// Prints each as a `row`.
pub fn rows<T: Serialize>(values: &[T]) -> Result<()> {
    json(values.iter().map(row).collect::<Result<Vec<_>>>()?)
}
