//! Tells whether two of git's index files stage the same. `git status` rewrites the file to note times alone.
//!
//! The format is in git's `gitformat-index`.

/// ctime, mtime, device, inode, mode, owner, group and size.
const STAT: usize = 40;
const MODE: std::ops::Range<usize> = 24..28;
const EXTENDED: u8 = 0x40;

pub fn stage_the_same(one: &[u8], other: &[u8]) -> bool {
    // The file does not say whether its ids are SHA-1 or SHA-256.
    let staged = |index| digest(index, 20, |_| {}).or_else(|| digest(index, 32, |_| {}));
    staged(one).is_some_and(|one| Some(one) == staged(other))
}

/// Nothing if the file is damaged, or if some of its entries are elsewhere, as in a split index.
pub fn paths(index: &[u8]) -> Option<Vec<Vec<u8>>> {
    [20, 32].into_iter().find_map(|id_length| {
        let mut paths = Vec::new();
        digest(index, id_length, |path| paths.push(path.to_vec()))?;
        (!paths.iter().any(Vec::is_empty)).then_some(paths)
    })
}

/// Of each entry's mode, id, flags and path. An empty path is reported for entries that are kept elsewhere.
fn digest(index: &[u8], id_length: usize, mut on_path: impl FnMut(&[u8])) -> Option<blake3::Hash> {
    let mut rest = index.strip_prefix(b"DIRC")?;
    let version = number(&mut rest).filter(|version| (2..=4).contains(version))?;
    let (mut hasher, mut path) = (blake3::Hasher::new(), Vec::new());
    for _ in 0..number(&mut rest)? {
        let start = rest.len();
        hasher.update(&rest.split_off(..STAT)?[MODE]);
        let id_and_flags = rest.split_off(..id_length + 2)?;
        hasher.update(id_and_flags);
        if id_and_flags[id_length] & EXTENDED != 0 {
            hasher.update(rest.split_off(..2)?);
        }
        // Version 4 gives how much to take off the previous path, and then what to add.
        let kept = if version == 4 { path.len().checked_sub(offset(&mut rest)?)? } else { 0 };
        let length = rest.iter().position(|&byte| byte == 0)?;
        path.truncate(kept);
        path.extend(rest.split_off(..=length)?.iter().take(length));
        hasher.update(&path).update(&[0]);
        on_path(&path);
        let stated = usize::from(u16::from_be_bytes([id_and_flags[id_length], id_and_flags[id_length + 1]]) & 0xfff);
        (stated == path.len().min(0xfff)).then_some(())?;
        if version < 4 {
            let read = start - rest.len();
            rest.split_off(..read.next_multiple_of(8) - read)?;
        }
    }
    while rest.len() > id_length {
        let (name, length) = (rest.split_off(..4)?, number(&mut rest)?);
        let data = rest.split_off(..length as usize)?;
        // The others are caches. A split index has most of its entries behind `link`.
        if name[0].is_ascii_lowercase() {
            hasher.update(data);
            on_path(&[]);
        }
    }
    (rest.len() == id_length).then(|| hasher.finalize())
}

fn number(rest: &mut &[u8]) -> Option<u32> {
    Some(u32::from_be_bytes(rest.split_off(..4)?.try_into().ok()?))
}

fn offset(rest: &mut &[u8]) -> Option<usize> {
    let mut value = 0usize;
    loop {
        let byte = *rest.split_off_first()?;
        value = value.checked_mul(128)? | usize::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(value);
        }
        value = value.checked_add(1)?;
    }
}
