//! The flow guard: private text on its way out, from a client that has also read text which anyone could write.

mod prints;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use foldhash::HashMap;
use toolbooth_core::hidden::quote;
use toolbooth_effects::{Action, Reading};
use toolbooth_risk::Trait;
use toolbooth_risk::secrets::base64_texts;
use url::{Host, Url};

use crate::alarm::{Alarm, Seen};
use crate::recent::{Recent, hash};
use crate::texts::{Text, texts, tokens};
use prints::{Runs, winnow, winnow_anywhere};

const MOST_CLIENTS: usize = 16;
/// What a table of 65,536 slots holds without growing: about half a million letters' worth.
const PRINTS_PER_PAGE: usize = 57_344;
const SOURCES_PER_PAGE: usize = 1024;
/// A page is written for this long at most, and read for twice as long.
const PAGE_MS: i64 = 2 * 3_600_000;
const MOST_WRITTEN: usize = 32_768;
const OWN_TEXT_BYTES: usize = 16 * 1024;
/// In place of a source: the agent wrote this text before it read it anywhere.
const HARMLESS: u16 = u16::MAX;

const ADDRESS_KEYS: [&str; 5] = ["url", "urls", "uri", "href", "endpoint"];
const RECIPIENT_KEYS: [&str; 10] =
    ["to", "cc", "bcc", "recipient", "recipients", "channel", "channel_id", "chat_id", "owner", "repo"];
/// Words without which a command or a script is taken to stay on this computer.
const NETWORK_WORDS: &str = "http https ftp ws wss curl wget ssh scp sftp rsync nc ncat netcat socat telnet tcp udp dig \
    nslookup host ping mail sendmail mutt gh glab push publish upload aws gcloud gsutil az rclone openssl socket fetch \
    requests urllib httpx smtplib axios net dns iwr irm webrequest restmethod webclient";

#[derive(Default)]
pub struct Flow(Recent<Client, MOST_CLIENTS>);

#[derive(Default)]
struct Client {
    read: Arc<Read>,
    /// The prints of what it has written since it last read anything private. They matter only once it does.
    written: VecDeque<u64>,
    /// When it wrote the first of them. What it had read by then is not its own.
    since: i64,
}

/// What one client has read. It is shared, so that a long check needs no lock, and copied if it changes during one.
#[derive(Default, Clone)]
pub struct Read {
    /// The last call that brought untrusted text, and when.
    untrusted: Option<(Source, i64)>,
    /// The newer one first. Dropping a whole page is how fingerprints expire.
    pages: [Page; 2],
}

#[derive(Default, Clone)]
struct Page {
    opened: i64,
    /// Six bytes of each hash, and the place of its source.
    prints: HashMap<[u8; 6], u16>,
    sources: Vec<Source>,
}

#[derive(Debug, Clone)]
pub struct Source {
    title: String,
    /// Of the server, the tool, and the folders or the repository that it read from.
    key: String,
    call: i64,
    private: bool,
    untrusted: bool,
}

impl Source {
    pub fn new(call: &Seen) -> Self {
        Self {
            title: title(call),
            key: key(call, origin),
            call: 0,
            private: call.assessment.has(Trait::ReadsPrivateData),
            untrusted: call.assessment.has(Trait::TakesUntrustedText),
        }
    }
}

fn short(hash: u64) -> [u8; 6] {
    let [_, a, b, c, d, e, f, _] = hash.to_le_bytes();
    [a, b, c, d, e, f]
}

fn is_fresh(since: i64, now: i64) -> bool {
    now.saturating_sub(since) < 2 * PAGE_MS
}

impl Read {
    /// `Some(None)` for text that is known and harmless.
    fn find(&self, hash: u64, now: i64) -> Option<Option<&Source>> {
        let mut pages = self.pages.iter().filter(|page| is_fresh(page.opened, now));
        pages.find_map(|page| Some(page.sources.get(usize::from(*page.prints.get(&short(hash))?))))
    }

    /// The newer page, with room for these prints and one source.
    fn page(&mut self, prints: usize, now: i64) -> &mut Page {
        let [newer, older] = &mut self.pages;
        if newer.prints.len() + prints > PRINTS_PER_PAGE
            || newer.sources.len() >= SOURCES_PER_PAGE
            || now.saturating_sub(newer.opened) >= PAGE_MS
        {
            *older = std::mem::replace(newer, Page { opened: now, ..Page::default() });
        }
        newer
    }
}

/// The fingerprints of what the agent wrote in a call.
pub struct OwnText(Vec<u64>);

impl OwnText {
    pub fn of(call: &Seen) -> Self {
        let mut prints = Vec::new();
        texts(clip(call.arguments, OWN_TEXT_BYTES)).for_each(|text| prints.extend(winnow_anywhere(&text.value)));
        Self(prints)
    }
}

impl Flow {
    /// What the agent wrote itself does not become private by being shown back to it, as a path or a commit message is.
    pub fn note_arguments(&mut self, call: &Seen, OwnText(prints): OwnText) {
        let Client { written, since, .. } = self.0.touch(hash(call.client));
        if written.is_empty() {
            *since = call.now;
        }
        written.drain(..(written.len() + prints.len()).saturating_sub(MOST_WRITTEN).min(written.len()));
        written.extend(prints);
    }

    pub fn note_result(&mut self, client: u64, source: Source, call: i64, result: &str, now: i64) {
        let Client { read, written, since } = self.0.touch(client);
        let memory = Arc::make_mut(read);
        let source = Source { call, ..source };
        if source.untrusted {
            memory.untrusted = Some((source.clone(), now));
        }
        if !source.private {
            return;
        }
        let own: Vec<_> = written.drain(..).filter(|print| memory.find(*print, *since).is_none()).collect();
        memory.page(own.len(), now).prints.extend(own.into_iter().map(|print| (short(print), HARMLESS)));
        let pieces: Vec<_> = texts(result).filter(|text| text.key != "type").map(|text| text.value).collect();
        let mut prints = winnow(pieces.iter());
        prints.retain(|print| !matches!(memory.find(*print, now), Some(None)));
        prints.truncate(PRINTS_PER_PAGE / 4 * 3);
        // A link that was built from private text must not become harmless by being saved and read back.
        let is_innocent = |link: &&str| {
            let mut is_private = false;
            Runs::default()
                .feed(link.as_bytes(), |print| is_private |= matches!(memory.find(print, now), Some(Some(_))));
            !is_private || memory.find(hash(link), now).is_some()
        };
        let links = pieces.iter().flat_map(|piece| links(piece)).take(PRINTS_PER_PAGE / 16);
        let links: Vec<_> = links.filter(is_innocent).map(hash).collect();
        if prints.is_empty() {
            return;
        }
        let page = memory.page(prints.len() + links.len(), now);
        let place = page.sources.len() as u16;
        page.sources.push(source);
        page.prints.extend(prints.into_iter().map(|print| (short(print), place)));
        page.prints.extend(links.into_iter().map(|link| (short(link), HARMLESS)));
    }

    pub fn read_by(&self, client: &str) -> Option<Arc<Read>> {
        self.0.get(hash(client)).map(|client| client.read.clone())
    }
}

impl Read {
    pub fn check(&self, call: &Seen, reading: &Reading) -> Option<Alarm> {
        let (untrusted, _) = self.untrusted.as_ref().filter(|(_, since)| is_fresh(*since, call.now))?;
        let mut sources = BTreeMap::new();
        let mut look = |print| {
            if let Some(Some(source)) = self.find(print, call.now) {
                sources.entry(source.key.as_str()).or_insert(source);
            }
        };
        // Following a link just as it was read tells nobody anything.
        let is_harmless = |text: &Text| {
            is_address(text)
                && call.assessment.has(Trait::TakesUntrustedText)
                && self.find(hash(&*text.value), call.now).is_some()
        };
        let mut runs = Runs::default();
        for text in texts(call.arguments).filter(|text| !is_harmless(text)) {
            runs.feed(text.value.as_bytes(), &mut look);
            base64_texts(text.value.as_bytes()).for_each(|decoded| Runs::default().feed(&decoded, &mut look));
        }
        for (_, key) in tokens(call.arguments).filter(|(is_key, key)| *is_key && key.len() >= 32) {
            Runs::default().feed(key.as_bytes(), &mut look);
        }
        let private = sources.values().max_by_key(|source| source.call).filter(|_| !stays_here(call, reading))?;
        let message = format!(
            "{} would send out private text that came from {} (call {}), after {} (call {}) brought in text that \
             anyone could have written.",
            title(call),
            private.title,
            private.call,
            untrusted.title,
            untrusted.call
        );
        // With every source, so that a yes for one does not carry the others out.
        let from = sources.keys().copied().collect::<Vec<_>>().join(" + ");
        let key = format!("{from} > {}", key(call, destination));
        Some(Alarm { message, key, calls: vec![untrusted.call, private.call] })
    }
}

/// `read_file on files`.
fn title(call: &Seen) -> String {
    format!("{} on {}", quote(call.tool), quote(call.server))
}

fn clip(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

fn links(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| letter.is_whitespace() || "\"'`<>()[]\\".contains(letter));
    let links = words.filter(|word| word.starts_with("https://") || word.starts_with("http://"));
    links.map(|link| link.trim_end_matches(['.', ',', ';', ':']))
}

fn is_address(text: &Text) -> bool {
    ADDRESS_KEYS.iter().any(|key| text.key.eq_ignore_ascii_case(key))
}

fn host(text: &Text) -> Option<Host> {
    // Parsers disagree on where the host is in a URL with these.
    let url = Url::parse(&text.value).ok().filter(|_| !text.value.contains(['\\', '@']))?;
    url.host().map(|host| host.to_owned()).filter(|_| matches!(url.scheme(), "http" | "https"))
}

/// A shell can send anything anywhere, but most commands that repeat earlier output only name a file or edit one.
fn stays_here(call: &Seen, reading: &Reading) -> bool {
    let has = |wanted| call.assessment.has(wanted);
    has(Trait::RunsFreeForm)
        && !has(Trait::DrivesBrowser)
        && !has(Trait::ActsOnPeople)
        && (only_reads_here(reading) || !texts(call.arguments).any(|text| has_network_word(&text.value)))
}

/// It provably reads this disk and nothing else, even if a file's name or a pattern has a word such as `fetch` in it.
fn only_reads_here(reading: &Reading) -> bool {
    let is_local = |action: &Action| match action {
        Action::Path { path, elsewhere, .. } => {
            elsewhere.is_none() && path.as_ref().is_some_and(|path| !path.starts_with("/dev/") || path == "/dev/null")
        }
        Action::Command { words, .. } => words.first().is_some_and(|program| !has_network_word(program)),
        Action::Input { .. } => true,
        _ => false,
    };
    // A client of a cluster or a cloud may only read, yet sends its arguments there.
    let has_file = reading.effects.iter().any(|effect| matches!(effect.action, Action::Path { .. }));
    let is_elsewhere = reading.locations.iter().any(|location| location.kind != "folder");
    reading.only_reads && has_file && !is_elsewhere && reading.effects.iter().all(|effect| is_local(&effect.action))
}

fn has_network_word(text: &str) -> bool {
    let mut words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
    words.any(|word| word.len() > 1 && NETWORK_WORDS.split(' ').any(|known| word.eq_ignore_ascii_case(known)))
}

/// The server, the tool, and a digest of the places that the call names, which may be made of private text.
fn key(call: &Seen, places: impl Fn(&Seen, &Text, &mut dyn FnMut(&str))) -> String {
    let mut digest = blake3::Hasher::new();
    for text in texts(call.arguments) {
        places(call, &text, &mut |place| _ = digest.update(place.as_bytes()).update(&[0]));
    }
    format!("{}/{}/{:.32}", call.server_id, clip(call.tool, 256), digest.finalize().to_hex().as_str())
}

fn origin(_: &Seen, text: &Text, add: &mut dyn FnMut(&str)) {
    match &*text.key {
        "repo_path" | "owner" | "repo" => add(&text.value),
        "path" | "paths" | "file_path" | "filePath" | "file" | "filename" => {
            add(text.value.rsplit_once(['/', '\\']).map_or("", |(folder, _)| folder));
        }
        _ => {}
    }
}

fn destination(call: &Seen, text: &Text, add: &mut dyn FnMut(&str)) {
    if RECIPIENT_KEYS.iter().any(|key| text.key.eq_ignore_ascii_case(key)) {
        add(&text.value);
    } else if is_address(text) {
        add(&host(text).map_or_else(|| text.value.to_string(), |host| host.to_string()));
    } else if call.assessment.has(Trait::RunsFreeForm) {
        links(&text.value).for_each(|link| add(link.split('/').nth(2).unwrap_or(link)));
    }
}
