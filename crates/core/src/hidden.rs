//! Characters that a model reads and a person does not see.

use std::borrow::Cow;
use std::fmt::Write;

/// `text` with each hidden character written as an escape such as `\u{202e}`.
///
/// Line feeds and tabs stay, and so do the joiners and selectors that emoji and scripts such as Persian need.
pub fn visible(text: &str) -> Cow<'_, str> {
    let mut output = String::new();
    let mut copied = 0;
    for (at, letter) in hidden(text) {
        let _ = write!(output, "{}{}", text.get(copied..at).unwrap_or_default(), letter.escape_unicode());
        copied = at + letter.len_utf8();
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(output + text.get(copied..).unwrap_or_default()) }
}

/// Each hidden character with its offset.
pub fn hidden(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut flag_end = 0;
    text.char_indices().filter(move |&(at, letter)| {
        if letter == '🏴' {
            flag_end = at + flag_length(text.get(at..).unwrap_or_default());
        }
        at >= flag_end && is_invisible(letter) && !is_needed(text, at, letter)
    })
}

/// Controls, and Unicode's default-ignorable and line-separating characters.
pub fn is_invisible(letter: char) -> bool {
    letter.is_control() && !matches!(letter, '\n' | '\t')
        || matches!(u32::from(letter),
            0xAD | 0x34F | 0x61C | 0x115F | 0x1160 | 0x17B4 | 0x17B5 | 0x180B..=0x180F | 0x200B..=0x200F
            | 0x2028..=0x202E | 0x2060..=0x206F | 0x3164 | 0xFE00..=0xFE0F | 0xFEFF | 0xFFA0 | 0xFFF0..=0xFFFB
            | 0x1BCA0..=0x1BCA3 | 0x1D173..=0x1D17A | 0xE0000..=0xE0FFF)
}

/// One such character does a job beside the right neighbours. A row of them carries a message.
fn is_needed(text: &str, at: usize, letter: char) -> bool {
    let mut earlier = text.get(..at).unwrap_or_default().chars().rev();
    let before = earlier.next().unwrap_or(' ');
    let after = text.get(at + letter.len_utf8()..).and_then(|rest| rest.chars().next()).unwrap_or(' ');
    match letter {
        '\r' => after == '\n',
        '\u{fe0e}' | '\u{fe0f}' => is_symbol(before) || after == '\u{20e3}' && matches!(before, '0'..='9' | '#' | '*'),
        '\u{200d}' if is_symbol(after) => {
            is_symbol(before) || before == '\u{fe0f}' && earlier.next().is_some_and(is_symbol)
        }
        '\u{200c}' | '\u{200d}' => is_joining(before) && !is_invisible(after),
        '\u{200e}' | '\u{200f}' | '\u{61c}' => {
            (is_right_to_left(before) || is_right_to_left(after)) && !is_invisible(before) && !is_invisible(after)
        }
        _ => false,
    }
}

fn is_symbol(letter: char) -> bool {
    matches!(u32::from(letter),
        0xA9 | 0xAE | 0x203C | 0x2049 | 0x2122 | 0x2139 | 0x2190..=0x2BFF | 0x3030 | 0x303D | 0x3297 | 0x3299
        | 0x1F000..=0x1FAFF)
}

/// The Arabic and Indic scripts, where joiners choose a letter's form.
fn is_joining(letter: char) -> bool {
    is_right_to_left(letter) || matches!(u32::from(letter), 0x900..=0xDFF)
}

fn is_right_to_left(letter: char) -> bool {
    matches!(u32::from(letter), 0x590..=0x8FF | 0xFB1D..=0xFDFF | 0xFE70..=0xFEFC) && !is_invisible(letter)
}

/// The flags of England, Scotland and Wales are the only emoji spelled with tag characters.
fn flag_length(text: &str) -> usize {
    let tags = |region: &'static str| region.bytes().chain([0x7F]).map(|byte| 0xE0000 + u32::from(byte));
    let is_flag = |region| text.chars().skip(1).take(6).map(u32::from).eq(tags(region));
    if ["gbeng", "gbsct", "gbwls"].into_iter().any(is_flag) { 7 * 4 } else { 0 }
}

/// A short, single line of outside text that is safe to show.
pub fn quote(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(160)];
    let line = visible(start).replace(['\r', '\n', '\t'], " ");
    if start.len() < text.len() { line + "…" } else { line }
}
