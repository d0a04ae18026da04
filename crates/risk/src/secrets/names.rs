//! Tells from a variable's, header's, flag's or key's name whether its value is a secret.

/// What a name says of its value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Class {
    /// A person may have chosen it, so it can be any word.
    Password,
    Key,
    /// `token` or `secret` alone, which as often holds a coin's symbol or a secret's name.
    Vague,
    Cookies,
}

const KEY_KINDS: &str = "api secret private access account signing encryption master license licence app application \
    client auth service subscription admin shared refresh bearer session security bot id oauth csrf xsrf";
const PLAIN_KINDS: &str = "page next prev previous continuation pagination cursor progress sync resume cancellation \
    max eos bos pad public pub publishable primary foreign sort partition range hash row cache object storage \
    idempotency project issue";
const ACCOUNTS: &str = "db database smtp mail user admin root redis mysql auth";
/// `DB_PASSWORD_PROD` is a password, and `DB_PASSWORD_FILE` is not.
const VARIANTS: &str = "prod production dev staging test old new base value";
const PLACES: &str = "file path dir url endpoint id name type mode method var timeout sock";

pub(super) fn is_among(word: &[u8], list: &str) -> bool {
    list.split(' ').any(|listed| word.eq_ignore_ascii_case(listed.as_bytes()))
}

fn ends_with(name: &[u8], end: &str) -> bool {
    name.len().checked_sub(end.len()).is_some_and(|start| name[start..].eq_ignore_ascii_case(end.as_bytes()))
}

/// What comes before the last word, and that word. Words are parted by case or by anything but a letter.
pub(super) fn last_word(name: &[u8]) -> (&[u8], &[u8]) {
    let name = &name[..name.iter().rposition(u8::is_ascii_alphabetic).map_or(0, |last| last + 1)];
    let lower = name.iter().rev().take_while(|byte| byte.is_ascii_lowercase()).count();
    let most = if lower > 0 { 1 } else { usize::MAX };
    let upper = name.iter().rev().skip(lower).take(most).take_while(|byte| byte.is_ascii_uppercase()).count();
    name.split_at(name.len() - lower - upper)
}

pub(super) fn is_capitals(name: &[u8]) -> bool {
    !name.iter().any(u8::is_ascii_lowercase)
}

pub(super) fn classify(name: &[u8]) -> Option<Class> {
    let (rest, word) = last_word(name);
    class_of(rest, word).or_else(|| {
        let (rest, stem) = last_word(rest);
        class_of(rest, stem).filter(|class| *class != Class::Vague && is_among(word, VARIANTS))
    })
}

fn class_of(rest: &[u8], word: &[u8]) -> Option<Class> {
    let before = || last_word(rest).1;
    let is_variable = || is_capitals(word) && is_capitals(rest);
    let is = |wanted: &str| word.eq_ignore_ascii_case(wanted.as_bytes());
    let ends = |end| ends_with(word, end);
    // Every colon of a call comes here, so the last letter picks the few comparisons to make.
    match word.last()?.to_ascii_lowercase() {
        b'd' | b'e' if ends("password") || ends("passwd") || ends("passphrase") || is("pwd") => {
            (!is_among(before(), "no ask prompt")).then_some(Class::Password)
        }
        b's' | b'w' if is("pass") || is("pw") => {
            let is_password = is_variable() && !rest.is_empty() || is_among(before(), ACCOUNTS);
            Some(if is_password { Class::Password } else { Class::Vague })
        }
        b'n' if ends("token") => match before() {
            kind if is_among(kind, PLAIN_KINDS) => None,
            kind if is_variable() || is_among(kind, KEY_KINDS) => Some(Class::Key),
            _ => Some(Class::Vague),
        },
        b't' if ends("secret") => Some(if is_variable() || !before().is_empty() { Class::Key } else { Class::Vague }),
        b'y' if is("key") => match before() {
            kind if is_among(kind, KEY_KINDS) && !is_among(kind, "id") => Some(Class::Key),
            kind => (is_variable() && !is_among(kind, PLAIN_KINDS)).then_some(Class::Vague),
        },
        b'y' if ends("key") => is_among(&word[..word.len() - 3], KEY_KINDS).then_some(Class::Key),
        b'e' if is("cookie") => Some(Class::Cookies),
        b'e' if is("signature") => is_among(before(), "amz goog").then_some(Class::Vague),
        b'n' if is("authorization") => Some(Class::Key),
        b'h' | b'g' | b't' if is("auth") || is("sig") || is("jwt") || is("pat") => Some(Class::Vague),
        b'l' | b's' if is("credential") || is("credentials") => Some(Class::Vague),
        _ => None,
    }
}

/// Whether any of its words speaks of a secret, as in `AUTH_HEADER`, and the last does not say that it is elsewhere.
pub(super) fn hints_at_secret(name: &[u8]) -> bool {
    let words = std::iter::successors(Some(last_word(name)), |(rest, _)| Some(last_word(rest)));
    let mut words = words.map(|(_, word)| word).take_while(|word| !word.is_empty());
    !is_among(last_word(name).1, PLACES)
        && words.any(|word| class_of(b"", word).is_some() || is_among(word, "key bearer dsn"))
}
