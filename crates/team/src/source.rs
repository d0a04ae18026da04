//! Where a baseline is published, and fetching it from there.

use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::header::CACHE_CONTROL;
use reqwest::redirect::Policy;
use reqwest::{Client, StatusCode};
use toolbooth_api::Home;
use toolbooth_auth::HttpClients;
use toolbooth_catalogue::read_bounded;
use toolbooth_clients::without_secrets;
use toolbooth_mcp::remote::http::explain;
use toolbooth_policy::MAX_POLICY_BYTES;
use url::Url;

use crate::signed::Signed;

const PATIENCE: Duration = Duration::from_secs(20);
const MAX_REDIRECTS: usize = 5;
const UNSIGNED: &str = "It has no signature beside it, under the same name with `.minisig`. Whoever publishes it makes one \
     with `minisign -S -m FILE`.";
const WEB_PAGE: &str =
    "Its address gives a web page, such as a login, and not the file. Ask for an address that needs no login.";

pub enum Source {
    File(PathBuf),
    Web(Url),
}

/// Why there is no new baseline, in sentences.
#[derive(Clone)]
pub enum Failure {
    /// As when the machine is offline, which is no news.
    Unreachable(String),
    Refused(String),
}

impl Failure {
    pub fn sentences(&self) -> String {
        match self {
            Self::Unreachable(why) => format!("The team's baseline cannot be fetched. {why}"),
            Self::Refused(why) => format!("The baseline at the team's source was refused. {why}"),
        }
    }
}

impl Source {
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let below_home = text.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        let path = below_home.unwrap_or_else(|| text.into());
        if path.is_absolute() {
            return Ok(Self::File(path));
        }
        let neither = "The baseline's address is neither a URL nor an absolute path. Write it like https://example.com/baseline.json.";
        let url = Url::parse(text).map_err(|_| neither)?;
        match url.scheme() {
            "file" => url.to_file_path().map(Self::File).map_err(|()| neither.into()),
            "http" | "https" if !holds_secret(&url) => Ok(Self::Web(url)),
            "http" | "https" => {
                Err("The baseline's URL holds a user, a password or a token, which would be stored in the clear. \
                                     Publish it where members need none, or in a folder that they sync."
                    .into())
            }
            _ => Err(neither.into()),
        }
    }

    pub fn text(&self) -> String {
        match self {
            Self::File(path) => path.display().to_string(),
            Self::Web(url) => url.to_string(),
        }
    }

    pub async fn fetch(&self, home: &Home) -> Result<Signed, Failure> {
        let fetching = async {
            match self {
                Self::File(path) => Ok((read(path).await?, read(&path.with_added_extension("minisig")).await?)),
                Self::Web(url) => {
                    // The signature makes up for wherever a redirect leads, and nothing secret is sent.
                    let follow = |usual: reqwest::ClientBuilder| usual.redirect(Policy::limited(MAX_REDIRECTS));
                    let client = HttpClients::new(home.clone()).build(url, follow).await?;
                    let mut beside = url.clone();
                    beside.set_path(&format!("{}.minisig", url.path()));
                    Ok((download(&client, url).await?, download(&client, &beside).await?))
                }
            }
        };
        let is_web = matches!(self, Self::Web(_));
        let late = |_| Err(format!("Its source did not answer in {} s.", PATIENCE.as_secs()));
        match tokio::time::timeout(PATIENCE, fetching).await.unwrap_or_else(late).map_err(Failure::Unreachable)? {
            (None, _) if is_web => Err(Failure::Unreachable("There is nothing at its address. Check that address.".into())),
            (None, _) => Err(Failure::Unreachable(
                "There is nothing at its address, which is read as a file's path. Check it: a URL starts with https:// \
                 or http://."
                    .into(),
            )),
            (Some(content), signature) if is_web && signature.iter().chain([&content]).any(|body| is_page(body)) => {
                Err(Failure::Refused(WEB_PAGE.into()))
            }
            (Some(content), _) if content.len() > MAX_POLICY_BYTES => {
                Err(Failure::Refused(format!("It is larger than the limit of {} MiB.", MAX_POLICY_BYTES >> 20)))
            }
            (Some(_), None) => Err(Failure::Refused(UNSIGNED.into())),
            (Some(content), Some(signature)) => Ok(Signed { content, signature }),
        }
    }
}

/// A long id in the path is no sign of one, since public addresses have them too.
fn holds_secret(url: &Url) -> bool {
    let after_path = format!("{}://?{}&{}", url.scheme(), url.query().unwrap_or(""), url.fragment().unwrap_or(""));
    let parts = [url.path().to_owned(), after_path];
    !url.username().is_empty() || url.password().is_some() || without_secrets(&parts) != parts
}

fn is_page(body: &[u8]) -> bool {
    body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).trim_ascii_start().starts_with(b"<")
}

/// Nothing if there is no such file.
async fn read(path: &Path) -> Result<Option<Vec<u8>>, String> {
    let own = path.to_owned();
    let reading = tokio::task::spawn_blocking(move || read_bounded(toolbooth_os::open_plain(&own)?));
    match reading.await.unwrap_or_else(|error| Err(error.into())) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(|error| format!("{} cannot be read: {error}.", path.display())),
    }
}

/// Nothing if there is no such page. It stops just past the size limit.
async fn download(client: &Client, url: &Url) -> Result<Option<Vec<u8>>, String> {
    let failed = |error| explain(url, &error);
    let mut response = client.get(url.clone()).header(CACHE_CONTROL, "no-cache").send().await.map_err(failed)?;
    match response.status() {
        StatusCode::OK => {}
        StatusCode::NOT_FOUND => return Ok(None),
        status => return Err(format!("{} answered {status}.", url.origin().ascii_serialization())),
    }
    let mut content = Vec::new();
    while content.len() <= MAX_POLICY_BYTES
        && let Some(piece) = response.chunk().await.map_err(failed)?
    {
        content.extend_from_slice(&piece);
    }
    Ok(Some(content))
}
