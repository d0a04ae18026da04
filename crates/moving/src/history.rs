//! Writes the history to a file, a page at a time. The file appears only once it is whole.

use std::io::{self, ErrorKind};
use std::path::Path;

use serde::de::IgnoredAny;
use tokio::io::AsyncWriteExt;
use toolbooth_api::{CallDetail, Error, ErrorCode, ExportCalls, ExportFormat, Exported, ListCalls, Result};
use toolbooth_catalogue::Catalogue;
use toolbooth_core::{json, visible};

const PAGE: u32 = 250;
/// In this order in both formats. A new one goes at the end.
const FIELDS: [&str; 23] = [
    "id",
    "time",
    "server",
    "client",
    "project",
    "connection",
    "method",
    "tool",
    "arguments",
    "cut",
    "decision",
    "observed",
    "rule",
    "message",
    "revision",
    "outcome",
    "duration",
    "result",
    "forgotten",
    "session",
    "client_tool",
    "unprotected",
    "hosts",
];

/// `left_out` gives the ids of calls that do not count as fitting the filter.
pub async fn export_history(
    catalogue: &Catalogue,
    ExportCalls { filter, path, format, overwrite }: ExportCalls,
    left_out: impl Fn(&ListCalls) -> Vec<i64>,
) -> Result<Exported> {
    let unwritable = |error: io::Error| match error.kind() {
        ErrorKind::AlreadyExists => Error::new(ErrorCode::Conflict, format!("{path} already exists.")),
        ErrorKind::NotFound => {
            Error::invalid(format!("{path} cannot be written: its folder does not exist. Make it, or choose another."))
        }
        _ => Error::failed(format!("{path} cannot be written: {error}. Choose another file, or make room.")),
    };
    let target = Path::new(&path);
    let Some(folder) = target.parent().filter(|_| target.is_absolute()) else {
        return Err(Error::invalid(format!("`{path}` is not the whole path of a file.")));
    };
    let real = folder.canonicalize().map_err(unwritable)?.join(target.file_name().unwrap_or_default());
    if real.starts_with(catalogue.home.path().canonicalize().map_err(unwritable)?) {
        return Err(Error::invalid(format!("{path} is in Toolbooth's own folder. Choose another.")));
    }
    // The database may be a link to another disk, where SQLite then keeps its other files too.
    let database = catalogue.home.database().canonicalize().map_err(unwritable)?;
    let ending = real.as_os_str().as_encoded_bytes().strip_prefix(database.as_os_str().as_encoded_bytes());
    if matches!(ending, Some(b"" | b"-wal" | b"-shm" | b"-journal")) {
        return Err(Error::invalid(format!("{path} is Toolbooth's own database. Choose another.")));
    }
    match target.symlink_metadata() {
        Ok(found) if !found.is_file() => {
            return Err(Error::invalid(format!("{path} is no plain file. Choose another.")));
        }
        Ok(_) if !overwrite => return Err(unwritable(ErrorKind::AlreadyExists.into())),
        _ => {}
    }
    // It is made for its owner alone, and removed if anything fails. The target itself is never opened: it may be a hard
    // link to the database, and closing that would drop SQLite's locks.
    let (file, partial) = tempfile::NamedTempFile::with_prefix_in(".export", folder).map_err(unwritable)?.into_parts();
    let mut file = tokio::fs::File::from_std(file);

    // Calls that are made meanwhile must not keep it going for ever.
    let filter = ListCalls { partial: None, ..filter };
    let newest = ListCalls { limit: Some(1), before: filter.before, ..Default::default() };
    let end = catalogue.store.calls(newest).await.map_err(Error::failed)?.first().map_or(0, |call| call.id + 1);
    let mut filter = ListCalls { limit: Some(PAGE), before: Some(end), after: filter.after.or(Some(0)), ..filter };
    // Without the mark, Excel reads the file in the machine's own code page.
    let mut text =
        if format == ExportFormat::Csv { format!("\u{feff}{}\r\n", FIELDS.join(",")) } else { String::new() };
    let mut calls = 0;
    loop {
        let page = catalogue.store.details(filter.clone(), left_out(&filter)).await.map_err(Error::failed)?;
        let Some(last) = page.last() else { break };
        (filter.after, calls) = (Some(last.call.id), calls + page.len() as u64);
        let lines = tokio::task::spawn_blocking(move || page.iter().map(|call| line(call, format)).collect());
        let lines: serde_json::Result<String> = lines.await.map_err(Error::failed)?;
        file.write_all((std::mem::take(&mut text) + &lines.map_err(Error::failed)?).as_bytes())
            .await
            .map_err(unwritable)?;
    }
    file.write_all(text.as_bytes()).await.map_err(unwritable)?;
    file.flush().await.map_err(unwritable)?;
    file.sync_all().await.map_err(unwritable)?;
    let placed = if overwrite { partial.persist(target) } else { partial.persist_noclobber(target) };
    placed.map_err(|error| unwritable(error.error))?;
    Ok(Exported { calls })
}

fn line(CallDetail { call, result }: &CallDetail, format: ExportFormat) -> serde_json::Result<String> {
    let text = serde_json::to_string(call)?;
    let members = json::Object::parse(&text).unwrap_or_default();
    let value = |field| match field {
        "time" => json::quote(&format!("{:.3}", jiff::Timestamp::from_millisecond(call.time).unwrap_or_default())),
        // In JSON, a raw line break or tab can only lie between two tokens.
        "arguments" if serde_json::from_str::<IgnoredAny>(&call.arguments).is_ok() => {
            call.arguments.replace(['\r', '\n', '\t'], " ")
        }
        "result" => result.as_deref().map_or("null".into(), json::quote),
        _ => members.get(field).unwrap_or("null").into(),
    };
    let values = FIELDS.map(value);
    Ok(match format {
        ExportFormat::Jsonl => {
            escape_hidden(&json::object_of(FIELDS.into_iter().zip(values.iter().map(String::as_str)))) + "\n"
        }
        ExportFormat::Csv => {
            let plain = |value: String| match json::string(&value) {
                None if value == "null" => String::new(),
                None => cell(&escape_hidden(&value)),
                Some(text) => cell(&visible(&text.replace('\r', "\\r").replace('\n', "\\n").replace('\t', "\\t"))),
            };
            values.map(plain).join(",") + "\r\n"
        }
    })
}

/// The same JSON, with escapes for what could drive a terminal, end a line or hide. These occur only inside strings.
fn escape_hidden(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for letter in json.chars() {
        let is_hidden = !matches!(letter, ' '..='~') && !visible(letter.encode_utf8(&mut [0; 4])).starts_with(letter);
        if is_hidden {
            escaped.extend(letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            escaped.push(letter);
        }
    }
    escaped
}

/// Quoted, with a `'` before whatever a spreadsheet would take for a formula. One that splits at semicolons does not
/// see our quotes, so a cell may also start after those. Tabs and line breaks are escapes by now.
fn cell(text: &str) -> String {
    let (mut cell, mut at_start) = (String::from('"'), true);
    for letter in text.chars() {
        if at_start && matches!(letter, '=' | '+' | '-' | '@' | '＝' | '＋' | '－' | '＠') {
            cell.push('\'');
        }
        at_start = letter == ';' || at_start && (letter.is_whitespace() || letter == '"');
        cell.extend([letter].into_iter().chain((letter == '"').then_some('"')));
    }
    cell + "\""
}

#[cfg(test)]
mod tests {
    use super::cell;

    #[test]
    fn no_way_of_splitting_a_cell_leaves_a_formula() {
        for (text, expected) in [
            ("a-b=c, \"d\"", r#""a-b=c, ""d""""#),
            ("=1+1", r#""'=1+1""#),
            (" \u{a0}@SUM(A1)", "\" \u{a0}'@SUM(A1)\""),
            ("＋1", r#""'＋1""#),
            ("a;\"-1; +2", "\"a;\"\"'-1; '+2\""),
        ] {
            assert_eq!(cell(text), expected);
        }
    }
}
