//! The file in which a machine's administrator names its team. No variable or setting moves it.

use std::io::{self, ErrorKind};
use std::path::Path;

use toolbooth_catalogue::read_bounded;
use toolbooth_core::text::decode;

use crate::record::Enrolment;
use crate::signed::public_key;
use crate::source::Source;

/// On Windows it is not under `ProgramData`, where any user could make it.
pub const FILE: &str = if cfg!(windows) {
    r"C:\Program Files\Toolbooth\team.json"
} else if cfg!(target_os = "macos") {
    "/Library/Application Support/Toolbooth/team.json"
} else {
    "/etc/toolbooth/team.json"
};

/// Nothing if there is no such file. One that cannot be used is an error, so that a slip switches nothing off.
pub async fn enrolment() -> Option<Result<Enrolment, String>> {
    let reading = tokio::task::spawn_blocking(|| read(FILE.as_ref())).await.unwrap_or_else(|error| Err(error.into()));
    let parsed =
        reading.map_err(|error| format!("It cannot be read: {error}.")).transpose()?.and_then(|bytes| parse(&bytes));
    Some(
        parsed.map_err(|why| {
            format!("{FILE} names this machine's team, and cannot be used. {why} Tell the administrator.")
        }),
    )
}

fn read(file: &Path) -> io::Result<Option<Vec<u8>>> {
    match file.symlink_metadata() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        found => found?,
    };
    let opened = toolbooth_os::open_plain(file)?;
    #[cfg(unix)]
    for found in [opened.metadata()?, file.parent().unwrap_or(file).metadata()?] {
        use std::os::unix::fs::MetadataExt;
        if found.uid() != 0 || found.mode() & 0o022 != 0 {
            return Err(io::Error::other("it and its folder must belong to root, and be writable by nobody else"));
        }
    }
    read_bounded(opened).map(Some)
}

fn parse(bytes: &[u8]) -> Result<Enrolment, String> {
    let (text, _) = decode(bytes).ok_or("It is not text. Save it as UTF-8.")?;
    let Enrolment { source, keys } = serde_json::from_str(&text).map_err(|error| {
        format!(r#"It has a mistake ({error}). Write it like {{"source": "URL", "keys": ["RW…"]}}."#)
    })?;
    if keys.is_empty() {
        return Err("It lists no key.".into());
    }
    let keys = keys.iter().map(|key| public_key(key)).collect::<Result<_, _>>()?;
    Ok(Enrolment { source: Source::parse(&source)?.text(), keys })
}
