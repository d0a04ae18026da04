//! Revisions that the first release stored in encodings that are no longer read.

/// The same bytes, unless they are a valid policy in UTF-32 or in UTF-16 without a mark. That comes back as UTF-8.
pub fn upgraded(revision: Vec<u8>) -> Vec<u8> {
    if toolbooth_core::text::decode(&revision).is_some() {
        return revision;
    }
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        char::decode_utf16(revision.as_chunks().0.iter().copied().map(unit)).map(Result::ok).collect()
    };
    let utf32 =
        |unit: fn([u8; 4]) -> u32| revision.as_chunks().0.iter().copied().map(unit).map(char::from_u32).collect();
    let readings: [Option<String>; 5] = [
        // It also took a NUL in a comment or a string.
        std::str::from_utf8(&revision).ok().map(|text| text.replace('\0', "\\u0000")),
        utf16(u16::from_le_bytes),
        utf16(u16::from_be_bytes),
        utf32(u32::from_le_bytes),
        utf32(u32::from_be_bytes),
    ];
    let valid = readings.into_iter().flatten().find_map(|text| crate::parse(text.as_bytes()).ok());
    valid.map_or(revision, |parsed| parsed.text.into_bytes())
}
