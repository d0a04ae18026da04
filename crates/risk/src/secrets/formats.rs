//! The table of well-known formats, and the search for them in plain text.
//!
//! One small automaton finds the rules' prefixes, and a rule then reads a bounded stretch after its own. A set of
//! regular expressions would do the same with megabytes more.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Anchored, Input, Match, MatchKind, StartKind};

use super::encodings::is_base64;
use super::span::Span;
use super::values::{before_command, is_placeholder};

/// No format is shorter than this many bytes.
pub(super) const SHORTEST: usize = 16;
/// How far a rule looks for the parts of a URL, a field or a token.
const REACH: usize = 256;
/// A token with more claims than this is redacted without its signature, which may lie beyond a cut.
const LONG_CLAIMS: usize = 1024;

struct Rule {
    kind: &'static str,
    /// Separated by `|`, each of at least three bytes.
    prefixes: &'static str,
    shape: Shape,
    /// What follows a prefix in a made-up secret: `#N` stands for N mixed characters, `^N` upper case, `~N` hex.
    #[cfg_attr(not(test), expect(dead_code, reason = "the tests build their samples from it"))]
    sample: &'static str,
}

#[derive(Clone, Copy)]
enum Shape {
    /// At least so many letters and digits.
    Alnum(usize),
    /// At least so many letters, digits, `-`, `_` and inner dots, which look random.
    Token(usize),
    Hex(usize),
    /// Exactly so many capitals and digits.
    Upper(usize),
    /// The prefix is a label. After `=` or `:` comes a random value of at least this length.
    Labelled(usize),
    /// The rest of a URL's path, which is the credential.
    Path(usize),
    Jwt,
    Pem,
    UrlPassword,
}

const fn rule(kind: &'static str, prefixes: &'static str, shape: Shape, sample: &'static str) -> Rule {
    Rule { kind, prefixes, shape, sample }
}

use Shape::{Alnum, Hex, Labelled, Path, Token, Upper};

#[rustfmt::skip]
const RULES: &[Rule] = &[
    rule("GitHub token", "ghp_|gho_|ghu_|ghs_|ghr_", Alnum(30), "#36"),
    rule("GitHub token", "github_pat_", Token(40), "#22_#59"),
    rule("GitLab token", "glpat-|gldt-|glrt-|glptt-|gloas-", Token(20), "#20"),
    rule("AWS access key", "AKIA|ASIA|ABIA", Upper(16), "^16"),
    rule("AWS secret key", "aws_secret_access_key|AWS_SECRET_ACCESS_KEY|SecretAccessKey|secretAccessKey", Labelled(40), " = #20/#19"),
    rule("Azure storage key", "AccountKey|SharedAccessKey", Labelled(40), "=#86=="),
    rule("Google API key", "AIza", Token(35), "#20-#14"),
    rule("Google OAuth secret", "GOCSPX-|ya29.", Token(28), "#28"),
    rule("Anthropic key", "sk-ant-", Token(32), "api03-#93"),
    rule("OpenAI key", "sk-proj-|sk-svcacct-|sk-admin-", Token(32), "#40_#40"),
    rule("OpenRouter key", "sk-or-v1-", Hex(64), "~64"),
    rule("API key", "sk-", Alnum(32), "#48"),
    rule("Groq key", "gsk_", Alnum(48), "#52"),
    rule("xAI key", "xai-", Alnum(64), "#80"),
    rule("Perplexity key", "pplx-", Alnum(40), "#48"),
    rule("Hugging Face token", "hf_", Alnum(34), "#34"),
    rule("Replicate token", "r8_", Alnum(37), "#37"),
    rule("Stripe key", "sk_live_|rk_live_|sk_test_|rk_test_|whsec_", Alnum(20), "#24"),
    rule("Square token", "sq0atp-|sq0csp-", Token(22), "#22"),
    rule("Shopify token", "shpat_|shpca_|shppa_|shpss_", Hex(32), "~32"),
    rule("Slack token", "xoxb-|xoxp-|xoxa-|xoxr-|xoxs-|xoxc-|xoxe-|xapp-", Token(20), "1234567890-1234567890123-#24"),
    rule("Slack webhook", "hooks.slack.com/services/", Path(40), "T^9/B^9/#24"),
    rule("Discord webhook", "discord.com/api/webhooks/|discordapp.com/api/webhooks/", Path(60), "123456789012345678/#68"),
    rule("SendGrid key", "SG.", Token(66), "#22.#43"),
    rule("npm token", "npm_", Alnum(36), "#36"),
    rule("PyPI token", "pypi-AgE", Token(50), "#70"),
    rule("Docker token", "dckr_pat_|dckr_oat_", Token(24), "#27"),
    rule("DigitalOcean token", "dop_v1_|doo_v1_|dor_v1_", Hex(64), "~64"),
    rule("Supabase key", "sbp_", Hex(40), "~40"),
    rule("Supabase key", "sb_secret_", Token(24), "#22_#8"),
    rule("PlanetScale token", "pscale_tkn_|pscale_pw_", Token(32), "#43"),
    rule("Databricks token", "dapi", Hex(32), "~32"),
    rule("Netlify token", "nfp_", Alnum(36), "#36"),
    rule("Vault token", "hvs.|hvb.", Token(24), "#90"),
    rule("Doppler token", "dp.pt.|dp.st.|dp.sa.", Token(40), "#43"),
    rule("Tailscale key", "tskey-", Token(30), "auth-#12-#32"),
    rule("Grafana token", "glsa_|glc_", Token(32), "#32_~8"),
    rule("Sentry token", "sntrys_|sntryu_", Token(40), "~64"),
    rule("Atlassian token", "ATATT3", Token(60), "#180"),
    rule("Linear key", "lin_api_", Alnum(40), "#40"),
    rule("Notion token", "ntn_", Alnum(40), "#46"),
    rule("Figma token", "figd_", Token(36), "#40"),
    rule("Postman key", "PMAK-", Token(56), "~24-~34"),
    rule("age key", "AGE-SECRET-KEY-1", Upper(58), "^58"),
    rule("JSON web token", "eyJ", Shape::Jwt, "#20.eyJ#30.#43"),
    rule("private key", "-----BEGIN", Shape::Pem, " EC PRIVATE KEY-----\n#64\n#20==\n-----END EC PRIVATE KEY-----"),
    rule("bearer token", "Bearer|bearer", Labelled(20), " #32"),
    rule("credential", "access_token|refresh_token|client_secret|api_key|apikey|apiKey|API_KEY|_authToken", Labelled(20), "=#32"),
    rule("password in a URL", "://", Shape::UrlPassword, "admin:#12@db.example.com/app"),
];

static PREFIXES: LazyLock<(AhoCorasick, Vec<&Rule>)> = LazyLock::new(|| {
    let (prefixes, rules): (Vec<_>, Vec<_>) =
        RULES.iter().flat_map(|rule| rule.prefixes.split('|').map(move |prefix| (prefix, rule))).unzip();
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostLongest).start_kind(StartKind::Anchored).kind(Some(AhoCorasickKind::DFA));
    (builder.build(prefixes).expect("the table is small"), rules)
});

/// For each of a prefix's first three bytes, the rules that may have it there, as bits.
static OPENINGS: LazyLock<[[u64; 256]; 3]> = LazyLock::new(|| {
    let mut openings = [[0; 256]; 3];
    for (number, rule) in RULES.iter().enumerate() {
        for (place, byte) in rule.prefixes.split('|').flat_map(|prefix| prefix.bytes().take(3).enumerate()) {
            openings[place][usize::from(byte)] |= 1 << (number % 64);
        }
    }
    openings
});

/// The first prefix from `at` on. The table rules out most places, which is faster than having the automaton read them.
fn next_prefix(text: &[u8], at: usize) -> Option<Match> {
    let [first, second, third] = &*OPENINGS;
    let may_open = |bytes: &[u8]| first[bytes[0] as usize] & second[bytes[1] as usize] & third[bytes[2] as usize] != 0;
    let mut places = text.get(at..)?.windows(3).zip(at..).filter(|(bytes, _)| may_open(bytes));
    places.find_map(|(_, start)| prefix_at(text, start))
}

fn prefix_at(text: &[u8], start: usize) -> Option<Match> {
    PREFIXES.0.find(Input::new(text).range(start..).anchored(Anchored::Yes))
}

/// In `decoded` base64, whatever came before a secret may be noise, so a longer prefix need not start a word.
pub(super) fn search(text: &[u8], decoded: bool) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut at = 0;
    while let Some(prefix) = next_prefix(text, at)
        && let Some(rule) = PREFIXES.1.get(prefix.pattern().as_usize())
    {
        let before = prefix.start().checked_sub(1).and_then(|index| text.get(index)).copied();
        let found = read(rule, text, prefix.range(), before, decoded);
        let found = found.filter(|span| !is_documented_sample(&text[span.start..span.end]));
        // An uncertain span may hold a certain one.
        at = found.filter(|span| span.certain).map_or(prefix.start() + 1, |span| span.end);
        match (found, rule.shape) {
            (Some(key), Shape::Pem) => spans.extend(key_parts(text, key)),
            _ => spans.extend(found),
        }
    }
    spans
}

fn read(rule: &Rule, text: &[u8], prefix: Range<usize>, before: Option<u8>, decoded: bool) -> Option<Span> {
    let rest = text.get(prefix.end..)?;
    let span = |start, end: usize, certain| Span { start, end: prefix.end + end, kind: rule.kind, certain };
    let whole = |length| span(prefix.start, length, true);
    let part = |(range, certain): (Range<usize>, bool)| span(prefix.end + range.start, range.end, certain);
    // A short prefix, or one made of letters, also turns up inside words and inside base64.
    let is_distinctive = prefix.len() >= 4 && (decoded || text.get(prefix.clone())?.contains(&b'_'));
    let is_glued = !is_distinctive && before.is_some_and(|byte| byte.is_ascii_alphanumeric());
    let is_token = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.');
    match rule.shape {
        Alnum(_) | Token(_) | Hex(_) | Upper(_) if is_glued => None,
        Alnum(least) => body(rest, least, |byte| byte.is_ascii_alphanumeric(), is_filled_in).map(whole),
        Hex(least) => body(rest, least, |byte| byte.is_ascii_hexdigit(), is_filled_in).map(whole),
        Token(least) => {
            // Inside a long stretch of base64, `+` or `/` before a prefix of letters starts no word.
            let is_chance = !decoded
                && matches!(before, Some(b'+' | b'/'))
                && text.get(prefix.clone())?.iter().all(u8::is_ascii_alphanumeric);
            body(rest, least, is_token, |body| !is_chance && is_random(body)).map(whole)
        }
        Upper(length) => {
            let (key, after) = rest.split_at_checked(length)?;
            let is_key = key.iter().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit()) && is_filled_in(key);
            (is_key && (decoded || !after.first().is_some_and(u8::is_ascii_alphanumeric))).then(|| whole(length))
        }
        Path(least) => body(rest, least, is_base64, is_random).map(|length| part((0..length, true))),
        Labelled(least) => {
            let gap = rest.iter().take(8).take_while(|byte| b" =:\"'".contains(byte)).count();
            let is_part = |byte| is_base64(byte) || matches!(byte, b'.' | b'~');
            let is_value = |value: &[u8]| gap > 0 && is_random(value) && value.iter().any(u8::is_ascii_digit);
            let value = rest.get(gap..)?;
            let length = body(value, least, is_part, is_value)?;
            let length = length + value.iter().skip(length).take(2).take_while(|byte| **byte == b'=').count();
            // A value of a known format is better named by its own rule.
            let inner = prefix_at(value.get(..SHORTEST)?, 0);
            let inner = inner.and_then(|inner| PREFIXES.1.get(inner.pattern().as_usize()));
            Some(Span { kind: inner.unwrap_or(&rule).kind, ..part((gap..gap + length, true)) })
        }
        Shape::Jwt if before.is_some_and(|byte| is_token(byte) && !decoded) => None,
        Shape::Jwt => jwt(rest).map(|(length, is_signed)| span(prefix.start, length, is_signed)),
        Shape::Pem => pem(rest).map(whole),
        Shape::UrlPassword => url_password(rest).map(part),
    }
}

/// The length of the run at the start of `text`, when it is long enough and its beginning passes `is_secret`.
fn body(text: &[u8], least: usize, is_part: impl Fn(u8) -> bool, is_secret: impl Fn(&[u8]) -> bool) -> Option<usize> {
    let start = text.get(..text.iter().take(least.max(48)).take_while(|byte| is_part(**byte)).count())?;
    if start.len() < least || !is_secret(start) {
        return None;
    }
    let run = text.split(|byte| !is_part(*byte)).next()?;
    Some(run.iter().rposition(|byte| *byte != b'.')? + 1)
}

/// AWS ends the keys in its manuals so.
fn is_documented_sample(key: &[u8]) -> bool {
    key.len() == 20 && key.ends_with(b"EXAMPLE") || key.len() == 40 && key.ends_with(b"EXAMPLEKEY")
}

/// Documentation writes a key as a row of `x` or of zeros.
fn is_filled_in(body: &[u8]) -> bool {
    body.iter().any(|byte| !matches!(byte, b'x' | b'X' | b'0'))
}

/// Tells a key from words such as `your-api-key-goes-here` or `settings.OPENAI_API_KEY_2`.
fn is_random(body: &[u8]) -> bool {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let pieces = || body.split(|byte| !byte.is_ascii_alphanumeric());
    let changes = |piece: &[u8]| piece.chunk_by(|a, b| class(a) == class(b)).count().saturating_sub(1);
    let has_number =
        pieces().any(|piece| piece.len() >= 10 && piece.iter().any(u8::is_ascii_digit) && is_filled_in(piece));
    has_number || pieces().map(changes).sum::<usize>() * 5 >= body.len() * 2
}

/// Its length, and whether it is signed.
fn jwt(text: &[u8]) -> Option<(usize, bool)> {
    let run = |text: &[u8]| text.iter().take_while(|b| b.is_ascii_alphanumeric() || matches!(b, b'-' | b'_')).count();
    let header = run(text.get(..REACH * 2).unwrap_or(text));
    let claims = text.get(header..).filter(|_| header >= 8)?.strip_prefix(b".eyJ")?;
    let (claims, rest) = claims.split_at_checked(run(claims))?;
    let signature = rest.strip_prefix(b".").map_or(0, run);
    let length = text.len() - rest.len() + signature + usize::from(signature > 0);
    (signature >= 16 || claims.len() > LONG_CLAIMS).then_some((length, signature >= 16))
}

/// A key's armour counts only with a key in it: source code mentions the first line too.
fn pem(text: &[u8]) -> Option<usize> {
    let dashes = |text: &[u8], most: usize| memchr::memmem::find(text.get(..most).unwrap_or(text), b"-----");
    let label = dashes(text, 48)?;
    memchr::memmem::find(text.get(..label)?, b"PRIVATE")?;
    let rest = text.get(label + 5..)?;
    let footer = dashes(rest, rest.len());
    let (mut at, mut end) = (0, 0);
    for line in rest.get(..footer.unwrap_or(rest.len())).unwrap_or(rest).split(|byte| !is_base64(*byte)) {
        if at > end + REACH {
            break;
        }
        // The last line may be short.
        if line.len() >= 32 || end > 0 && at <= end + 2 && !line.is_empty() && is_random(line) {
            end = at + line.len();
        }
        at += line.len() + 1;
    }
    let closed =
        footer.and_then(|footer| Some(footer + 8 + dashes(rest.get(footer..)?.strip_prefix(b"-----END")?, 48)? + 5));
    (end > 0).then(|| label + 5 + closed.unwrap_or(end))
}

/// The key as one span. If other words stand between its lines, they may be a command, so only the lines count.
fn key_parts(text: &[u8], key: Span) -> Vec<Span> {
    let (mut at, mut lines, mut has_words) = (key.start, Vec::<Span>::new(), false);
    for piece in text[key.start..key.end].split(|byte| !is_base64(*byte)) {
        let (start, end) = (at, at + piece.len());
        at = end + 1;
        let ends_key = lines.last().is_some_and(|line| start <= line.end + 8) && is_random(piece) && piece.len() > 2;
        if piece.len() >= 32 && is_random(piece) || ends_key {
            lines.push(Span { start, end, ..key });
        } else {
            let is_word =
                piece.len() > 1 && piece.iter().all(|byte| byte.is_ascii_lowercase() || b"-_/".contains(byte));
            has_words |= is_word;
        }
    }
    if has_words && !lines.is_empty() { lines } else { vec![key] }
}

/// The password's place after `://`, and whether it is more than a stock one from a tutorial.
fn url_password(text: &[u8]) -> Option<(Range<usize>, bool)> {
    const STOCK: [&str; 9] = ["password", "pass", "passwd", "pwd", "secret", "changeme", "example", "postgres", "test"];
    let ends = |byte: &u8| byte.is_ascii_whitespace() || b"/?\"\\<>`".contains(byte);
    let authority = text.get(..REACH * 2).unwrap_or(text).split(ends).next()?;
    let login = authority.get(..authority.iter().rposition(|byte| *byte == b'@')?)?;
    let colon = login.iter().position(|byte| *byte == b':')?;
    let (user, password) = (login.get(..colon)?, login.get(colon + 1..)?);
    if is_placeholder(password) {
        return None;
    }
    let is_stock = password == user || STOCK.iter().any(|stock| password.eq_ignore_ascii_case(stock.as_bytes()));
    let length = before_command(password);
    (length > 0).then_some((colon + 1..colon + 1 + length, !is_stock))
}

#[cfg(test)]
mod tests {
    use base64::Engine;
    use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};

    use super::*;
    use crate::secrets::{find, redact};

    /// The sample, and its longest made-up part.
    fn expand(sample: &str) -> (String, String) {
        let mut longest = String::new();
        let pattern = regex::Regex::new(r"([#^~])(\d+)").unwrap();
        let text = pattern.replace_all(sample, |found: &regex::Captures| {
            let letters = match &found[1] {
                "#" => "q7RzK2mWx9TbV4nLc8Hd",
                "^" => "Q7RZK2MW5TBV4NLC",
                _ => "3f9a1c7e5b2d8046",
            };
            let part: String = letters.chars().cycle().take(found[2].parse().unwrap()).collect();
            if part.len() > longest.len() {
                longest.clone_from(&part);
            }
            part
        });
        (text.into_owned(), longest)
    }

    #[test]
    fn every_rule_finds_its_samples_in_every_encoding() {
        for rule in RULES {
            for prefix in rule.prefixes.split('|') {
                let (body, part) = expand(rule.sample);
                let plain = format!("use {prefix}{body} here");
                let json = serde_json::json!({ "text": plain.replace("use ", "use\n") }).to_string();
                let url: String = plain.bytes().map(|byte| format!("%{byte:02X}")).collect();
                let mut forms = vec![plain.clone(), json, url];
                for lead in ["", "a", "ab"] {
                    forms.push(BASE64_STANDARD.encode(format!("{lead}{plain}")));
                    forms.push(format!("id{lead}/{}", BASE64_URL_SAFE_NO_PAD.encode(&plain)));
                }
                for form in forms {
                    assert_eq!(find(&form).map(|secret| secret.kind), Some(rule.kind), "{form}");
                    let clean = redact(&form);
                    assert!(clean.contains(rule.kind) && !clean.contains(&part), "{form} became {clean}");
                    assert_eq!(redact(&clean), clean);
                }
            }
        }
    }
}
