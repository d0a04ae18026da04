//! Where the value after a label ends, and whether it is a secret rather than code or prose.
//!
//! A prompt shows redacted text. So a value ends before anything that a shell would run, even if a password with such
//! characters in it is then hidden only in part.

use super::encodings::json_escape;
use super::names::{Class, is_among, is_capitals};
use super::rewrite::MARKER;

const SHELL_MARKS: &[u8] = b";&|<>";
const LONGEST_PASSPHRASE: usize = 128;
const LONGEST_PIECE: usize = 64;
/// Types, constants and the words of forms and manuals.
const KEYWORDS: &str = "true false null nil none undefined empty yes off enabled disabled string str text bytes int \
    integer number bool boolean any unknown object varchar uint8array buffer required optional hidden redacted missing \
    invalid incorrect expired allow deny ask inherit default value option flag argument parameter and the for with \
    await new this self bearer basic";

/// How a value is written, from the surest sign of a literal to the least.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Quoted,
    /// `NAME=value` or `--name value`.
    Tight,
    /// Alone on its line, as in YAML, INI or a header.
    Line,
    /// Amid code or prose.
    Loose,
}

fn starts_substitution(text: &[u8]) -> bool {
    matches!(text, [b'$', b'(' | b'{', ..] | [b'$', b'I', b'F', b'S', ..])
}

/// How much of a value that has ends of its own, such as quotes, comes before a command. The quote after a label may
/// be one that closes a string, so what looks like a value can be the rest of a shell's line.
pub(super) fn before_command(value: &[u8]) -> usize {
    let is_command = |rest: &[u8]| {
        let piece = rest.split(|byte| SHELL_MARKS.contains(byte)).next().unwrap_or_default();
        let is_word = piece.len() > 1 && piece.iter().all(u8::is_ascii_lowercase);
        piece.iter().any(u8::is_ascii_whitespace)
            || matches!(piece, [b'/' | b'(', ..] | [b'.' | b'~', b'/', ..] | [b'{', .., b'}'])
            || is_word && piece.len() < rest.len() && !is_among(piece, "amp lt gt quot apos")
    };
    let starts = |at: usize| match value[at] {
        b'`' => value[at + 1..].contains(&b'`'),
        b'$' => starts_substitution(&value[at..]),
        mark => SHELL_MARKS.contains(&mark) && is_command(&value[at + 1..]),
    };
    (0..value.len()).find(|at| starts(*at)).unwrap_or(value.len())
}

fn ends_bare(text: &[u8]) -> bool {
    match text {
        [] | [..=b' ' | b'"' | b'\'' | b'`' | b'<' | b'>', ..] => true,
        [b'\\', ..] => json_escape(text).is_some(),
        _ => starts_substitution(text),
    }
}

/// The length of a value without quotes. It goes on over `;`, `&`, `|` or `,` only if no command or name follows.
pub(super) fn bare_length(text: &[u8]) -> usize {
    let is_mark = |at: usize| text.get(at).is_some_and(|byte| b";&|,".contains(byte));
    let piece_end = |from: usize, most: usize| (from..most).find(|at| is_mark(*at) || ends_bare(&text[*at..]));
    let mut end = piece_end(0, text.len()).unwrap_or(text.len());
    while end > 0
        && is_mark(end)
        && let Some(next) = piece_end(end + 1, (text.len() + 1).min(end + LONGEST_PIECE))
    {
        let piece = &text[end + 1..next];
        let stem = &piece[..piece.iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |last| last + 1)];
        let is_word = stem.len() > 1 && stem.iter().all(|byte| byte.is_ascii_alphabetic() || b"-_".contains(byte));
        let is_named = is_word && (stem.len() == piece.len() || !stem.iter().any(u8::is_ascii_uppercase));
        let has_arguments =
            text.get(next).is_some_and(|byte| b" \t<>$`".contains(byte)) && !text[next..].starts_with(b" #");
        if piece.is_empty() || is_named || has_arguments || piece.iter().any(|byte| b"=/.({".contains(byte)) {
            break;
        }
        end = next;
    }
    text[..end].iter().rposition(|byte| !b".)]}\\".contains(byte)).map_or(0, |last| last + 1)
}

pub(super) fn is_placeholder(value: &[u8]) -> bool {
    let is_variable = |name: &[u8]| name.iter().all(|byte| byte.is_ascii_uppercase() || *byte == b'_');
    matches!(value, [b'$', b'{' | b'(', ..] | [b'{', .., b'}'] | [b'<', .., b'>'] | b"%s" | b"[hidden]")
        || value.strip_prefix(b"$").is_some_and(is_variable)
        || value.starts_with(MARKER.as_bytes())
        || value.iter().all(|byte| matches!(byte, b'*' | b'x' | b'X' | b'.'))
}

fn is_identifier(value: &[u8]) -> bool {
    value.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.:-?".contains(byte))
}

fn pieces(value: &[u8]) -> impl Iterator<Item = &[u8]> {
    value.split(|byte| !byte.is_ascii_alphanumeric())
}

/// Some stretch of it mixes digits and cases more than names do.
pub(super) fn has_random_piece(value: &[u8]) -> bool {
    pieces(value).filter(|piece| piece.len() >= 8).any(|piece| {
        let runs = || piece.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        let numbers = runs().filter(|run| run[0].is_ascii_digit()).count();
        let cases = piece.chunk_by(|a, b| a.is_ascii_uppercase() == b.is_ascii_uppercase()).count();
        numbers > 1 || runs().any(|run| run.len() > 3 && run[0].is_ascii_digit()) || cases * 2 > piece.len()
    })
}

/// It stands for a value, says where one is, or is a setting.
pub(super) fn is_no_value(value: &[u8]) -> bool {
    let is_path = match value {
        [b'~' | b'.', b'/', ..] | [b'.', b'.', b'/', ..] | [_, b':', b'\\' | b'/', ..] => true,
        // Base64 may start so too.
        [b'/', rest @ ..] => {
            !rest.iter().any(|byte| b"+=".contains(byte)) && (rest.contains(&b'/') || !has_random_piece(rest))
        }
        _ => false,
    };
    let is_variable = match value {
        [b'$', name @ ..] => is_identifier(name) && !has_random_piece(name),
        [b'%', name @ .., b'%'] => is_identifier(name),
        _ => matches!(value, [b'{', b'{', ..] | [b'#', b'{', ..] | [b'%', b'(', ..] | [b'%', b's', .., b'%', b's']),
    };
    is_path
        || is_variable
        || is_placeholder(value)
        || is_among(value, KEYWORDS)
        || memchr::memmem::find(value, b"://").is_some()
        || !has_random_piece(value) && pieces(value).any(|piece| is_among(piece, "your placeholder"))
}

fn mentions(value: &[u8], words: &str) -> bool {
    words.split(' ').any(|word| value.windows(word.len()).any(|part| part.eq_ignore_ascii_case(word.as_bytes())))
}

/// Several words, which are neither a sentence about a password nor a command's arguments.
fn is_passphrase(value: &[u8]) -> bool {
    value.len() <= LONGEST_PASSPHRASE
        && !mentions(value, "password passphrase token \" '")
        && value
            .split(u8::is_ascii_whitespace)
            .all(|word| word.first().is_some_and(|first| !b"-/~*.$+".contains(first)))
}

/// `value` may be only the start of a long one.
pub(super) fn is_secret(value: &[u8], class: Class, form: Form) -> bool {
    let is_binary = str::from_utf8(value).is_err_and(|error| error.error_len().is_some());
    if value.len() < if class == Class::Password { 3 } else { 6 } || is_binary || is_no_value(value) {
        return false;
    }
    if value.iter().any(u8::is_ascii_whitespace) {
        return matches!(class, Class::Password | Class::Key) && is_passphrase(value);
    }
    let has_digit = value.iter().any(u8::is_ascii_digit);
    // A call, an index or a literal of several values.
    if let Some(bracket) = value.iter().position(|byte| b"([{".contains(byte)).filter(|_| form != Form::Quoted) {
        let before = &value[..bracket];
        let is_code = before.iter().all(|byte| is_identifier(&[*byte]) || b"!&*$@".contains(byte));
        let is_name = before.len() > 2 && before.iter().all(|byte| byte.is_ascii_lowercase() || b"_.".contains(byte));
        if is_code && !has_random_piece(before) && (form == Form::Loose || !has_digit || is_name || bracket == 0) {
            return false;
        }
    }
    // A member of a module or an object, such as `ed25519.Ed25519PrivateKey`.
    let object = value.iter().position(|byte| *byte == b'.').map(|dot| &value[..dot]);
    if form == Form::Loose && object.is_some_and(|object| is_identifier(object) && !has_random_piece(object)) {
        return false;
    }
    if has_random_piece(value) {
        // The address of a coin is what a payment's prompt is about.
        return !(class == Class::Vague && value.len() == 42 && value.starts_with(b"0x"));
    }
    let name = &value[value.iter().take_while(|byte| b"&*!@".contains(byte)).count()..];
    let is_compound = name.len() < value.len()
        || name.iter().any(|byte| b"_.:".contains(byte))
        || name.windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let is_mixed = has_digit && value.len() >= 6 && !name.iter().any(|byte| b"_.:/".contains(byte));
    let is_symbol = |byte: &u8| b"@#$%^!".contains(byte) || has_digit && b"&;|+*=".contains(byte);
    let has_symbols = value.len() >= 8 && value.is_ascii() && name.iter().any(is_symbol);
    match (class, form) {
        (Class::Vague | Class::Cookies, Form::Loose) => false,
        (Class::Vague | Class::Cookies, _) => {
            is_mixed && value.iter().all(u8::is_ascii_alphanumeric) && value.iter().any(u8::is_ascii_alphabetic)
        }
        (_, Form::Quoted) => true,
        (_, Form::Tight) => {
            let is_reference = value.contains(&b'.') || value.contains(&b'_') && is_capitals(value);
            !(is_reference && is_identifier(value) && mentions(value, "pass key token secret env"))
        }
        (_, Form::Line) => {
            let is_word = !is_compound && value.len() > 3 && value.is_ascii();
            is_mixed || has_symbols || is_word && !is_among(value, "password passwd token secret")
        }
        (_, Form::Loose) => is_mixed || has_symbols,
    }
}
